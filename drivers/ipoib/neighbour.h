/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_NEIGHBOUR_H
#define IPOIB_NEIGHBOUR_H

#include "conn_tx.h"
#include "dest.h"

/* What becomes of a packet that wants a connection while there is none. */
enum ipoib_fallback {
	IPOIB_FALLBACK_NONE,	/* it waits */
	IPOIB_FALLBACK_SMALL,	/* an attempt has failed: it goes as a datagram if it fits */
	IPOIB_FALLBACK_ALL,	/* the peer refused: the path MTU is the datagram MTU */
};

struct ipoib_neigh {
	struct ipoib_dest dest;

	/* Under the transmit lock. */
	struct ipoib_conn_tx *ready_conn;
	enum ipoib_fallback fallback;

	/* The transmit routine sets these, and the work clears them. */
	bool wants_path;
	bool wants_conn;
	bool lowered_pmtu;		/* a packet was too large for the fallback */

	/* Written by the work. */
	unsigned long path_time;	/* when the SA last answered */
	bool path_suspect;
	struct sa_path_rec path;	/* valid if there is an address handle */
	struct ipoib_path_query *query;
	struct ipoib_backoff path_backoff;
	struct ipoib_conn_tx *conn;
	struct ipoib_backoff conn_backoff;
};

static inline struct ipoib_neigh *to_ipoib_neigh(struct ipoib_dest *dest)
{
	return container_of(dest, struct ipoib_neigh, dest);
}

struct ipoib_dest *ipoib_neigh_create(struct ipoib_dev *priv, const struct ipoib_addr *addr);
void ipoib_neighs_distrust(struct ipoib_dev *priv);
void ipoib_neighs_reconcile(struct ipoib_dev *priv);
void ipoib_neighs_flush(struct ipoib_dev *priv);

#endif /* IPOIB_NEIGHBOUR_H */
