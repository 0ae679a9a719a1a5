/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A packet in the fabric. It travels decoded, and is encoded in place only where its bytes matter:
 * for a fault, a capture or a UDP socket.
 */
#ifndef SOFTIB_LINK_PACKET_H
#define SOFTIB_LINK_PACKET_H

#include <linux/ktime.h>
#include <linux/types.h>

#include "proto/packet.h"

/* The headers and the payload are in one allocation. */
struct softib_packet {
	struct list_head link;	/* for the use of the packet's current owner */
	struct softib_hdr hdr;
	u8 *payload;		/* hdr.payload_len bytes, in @buffer */
	u8 *wire;		/* the encoded packet, in @buffer, or NULL */
	u16 wire_len;
	bool undecoded;		/* @wire has been received or damaged, so @hdr means nothing */
	u8 hops;		/* the switches passed, which bounds a forwarding loop */
	bool large;		/* the packet comes from the cache of full-sized ones */
	bool for_end_port;	/* the packet needs no more forwarding, only delivery */

	/* These three are used on a paced fabric. */
	u8 in_vl;			/* the VL by which the packet entered its switch */
	struct list_head followers;	/* the packets that came by the same port after it */
	struct softib_flow *flow;	/* the sender's queue, until the packet leaves its port */

	union {
		struct softib_port *at;	/* the port that has just received the packet */
		ktime_t due;		/* when a cable that holds the packet back lets it go */
	};
	u8 buffer[];
};

/* Sends the packets of delayed and UDP cables, and traps. It is safe during reclaim. */
extern struct workqueue_struct *softib_fabric_wq;

int softib_link_init(void);
void softib_link_exit(void);

struct softib_packet *softib_packet_alloc(u32 payload_len, gfp_t gfp);
struct softib_packet *softib_packet_clone(const struct softib_packet *packet, gfp_t gfp);
struct softib_packet *softib_packet_from_wire(const u8 *wire, u32 len, u8 hops);
void softib_packet_free(struct softib_packet *packet);
void softib_packet_free_list(struct list_head *packets);

void softib_packet_encode(struct softib_packet *packet);
int softib_packet_decode(struct softib_packet *packet);

#endif /* SOFTIB_LINK_PACKET_H */
