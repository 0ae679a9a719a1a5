/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_RX_RING_H
#define IPOIB_RX_RING_H

#include "ipoib.h"

/* A message up to this long is copied out, and its slot keeps the buffer. */
#define IPOIB_COPYBREAK		256U
#define IPOIB_MAX_RX_PAGES	DIV_ROUND_UP(IPOIB_CONNECTED_MTU, PAGE_SIZE)

/* One kind of ring. Each of its buffers is a head followed by single pages. */
struct ipoib_rx_shape {
	unsigned int nr_slots;
	unsigned int first_slots;	/* filled at once; the others as bursts need them */
	unsigned int head_len;		/* at least IPOIB_COPYBREAK */
	unsigned int nr_pages;
	unsigned int min_len;		/* of a valid message */
	bool checksums;			/* IB_WC_IP_CSUM_OK has a meaning on these QPs */
	/* Takes a received message, of which at least min_len bytes are linear. */
	void (*receive)(struct ipoib_qp *qp, struct sk_buff *skb, const struct ib_wc *wc);
};

/* The pages that a buffer needs after its head to hold @len bytes. */
static inline unsigned int ipoib_rx_pages(unsigned int head_len, unsigned int len)
{
	return len > head_len ? DIV_ROUND_UP(len - head_len, PAGE_SIZE) : 0;
}

struct ipoib_rx_ring *ipoib_rx_ring_create(struct ipoib_channel *channel,
					   const struct ipoib_rx_shape *shape);
int ipoib_rx_ring_post_to_qp(struct ipoib_rx_ring *ring, struct ipoib_qp *qp);
struct ib_srq *ipoib_rx_ring_post_to_srq(struct ipoib_rx_ring *ring);
void ipoib_rx_ring_destroy(struct ipoib_rx_ring *ring);
void ipoib_rx_deliver(struct ipoib_channel *channel, struct sk_buff *skb);

#endif /* IPOIB_RX_RING_H */
