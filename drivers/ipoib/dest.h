/* SPDX-License-Identifier: GPL-2.0 */
/* The destinations that an interface sends to: neighbours and multicast groups. */
#ifndef IPOIB_DEST_H
#define IPOIB_DEST_H

#include "ipoib.h"

/* A link-layer address that we send to: the common part of a neighbour and a group. */
struct ipoib_dest {
	struct rhash_head node;
	struct ipoib_addr addr __aligned(4);
	struct list_head link;
	struct rcu_head rcu;
	spinlock_t lock;		/* protects what follows */
	bool removed;
	struct ipoib_ah *ah;		/* NULL until the SA has answered */
	struct sk_buff_head held;
	unsigned long last_used;
	unsigned long created;
};

/* The pause between attempts at something that keeps failing: 1/16 s, doubling to 8 s. */
struct ipoib_backoff {
	unsigned int failures;
	unsigned long until;
};

#define IPOIB_BACKOFF_FIRST	(HZ / 16UL)
#define IPOIB_BACKOFF_DOUBLINGS	7U

static inline void ipoib_backoff_fail(struct ipoib_backoff *backoff)
{
	unsigned int doublings = min(backoff->failures, IPOIB_BACKOFF_DOUBLINGS);

	backoff->until = jiffies + (IPOIB_BACKOFF_FIRST << doublings);
	backoff->failures = doublings + 1;
}

static inline bool ipoib_backoff_over(struct ipoib_dev *priv, const struct ipoib_backoff *backoff)
{
	return !backoff->failures || ipoib_due(priv, backoff->until);
}

enum ipoib_conn_state {
	IPOIB_CONN_WAITING,
	IPOIB_CONN_READY,
	IPOIB_CONN_REFUSED,	/* the peer is there, but will take no connection now */
	IPOIB_CONN_FAILED,
};

/* A connection that we have opened to send to a neighbour. */
struct ipoib_conn_tx {
	struct ipoib_qp qp;
	struct ipoib_tx_queue tx;
	struct ib_cq *cq;
	struct ib_cm_id *id;
	u32 mtu;		/* from the peer's reply; 0 until then */
	bool refused;
};

/* What becomes of a packet that wants a connection while there is none. */
enum ipoib_fallback {
	IPOIB_FALLBACK_NONE,	/* it waits */
	IPOIB_FALLBACK_SMALL,	/* an attempt has failed: it goes as a datagram if it fits */
	IPOIB_FALLBACK_ALL,	/* the peer refused: the path MTU is the datagram MTU */
};

struct ipoib_neigh {
	struct ipoib_dest dest;

	/* Under the destination's lock. */
	struct ipoib_conn_tx *ready_conn;
	enum ipoib_fallback fallback;
	unsigned long probe_time;	/* of the latest ARP or neighbour discovery packet */
	unsigned int probes;		/* how many of those have followed each other closely */

	/* The transmit routine sets these, and the link work clears them. */
	bool wants_path;
	bool wants_conn;

	/* Written by the link work. */
	unsigned long path_time;	/* when the SA last answered */
	bool path_suspect;
	struct sa_path_rec path;	/* valid if there is an address handle */
	struct ipoib_path_query *query;
	struct ipoib_backoff path_backoff;
	struct ipoib_conn_tx *conn;
	struct ipoib_backoff conn_backoff;
};

/* Apart from @dest and @answer, a group belongs to the link work. */
struct ipoib_group {
	struct ipoib_dest dest;
	bool is_broadcast;
	bool listed;			/* in the address list at the last look */
	bool subscribed;		/* we receive it, and not only send to it */
	u16 attached_mlid;		/* 0 unless the datagram QP is attached */
	struct ib_sa_multicast *join;
	int answer;			/* to the join; its callback writes this */
	struct ipoib_backoff backoff;
	struct ipoib_dev *priv;
};

static inline struct ipoib_group *to_ipoib_group(struct ipoib_dest *dest)
{
	return container_of(dest, struct ipoib_group, dest);
}

static inline struct ipoib_neigh *to_ipoib_neigh(struct ipoib_dest *dest)
{
	return container_of(dest, struct ipoib_neigh, dest);
}

/* conn.c */
struct ipoib_conn_tx *ipoib_conn_tx_open(struct ipoib_dev *priv, struct sa_path_rec *path,
					 u32 ud_qpn);
enum ipoib_conn_state ipoib_conn_tx_advance(struct ipoib_conn_tx *conn);
void ipoib_conn_tx_close(struct ipoib_conn_tx *conn);

/* dest.c */
int ipoib_dests_create(struct ipoib_dev *priv);
void ipoib_dests_destroy(struct ipoib_dev *priv);
struct ipoib_dest *ipoib_dest_get(struct ipoib_dev *priv, const struct ipoib_addr *addr);
void ipoib_dests_adopt(struct ipoib_dev *priv, struct list_head *new, struct list_head *list);
void ipoib_dest_hold(struct ipoib_dev *priv, struct ipoib_dest *dest, struct sk_buff *skb);
void ipoib_dest_discard(struct ipoib_dev *priv, struct ipoib_dest *dest);
void ipoib_dest_remove(struct ipoib_dev *priv, struct ipoib_dest *dest);
bool ipoib_dests_crowded(const struct ipoib_dev *priv);
bool ipoib_dest_is_idle(struct ipoib_dev *priv, const struct ipoib_dest *dest);

/* xmit.c */
void ipoib_xmit_use_ah(struct ipoib_dev *priv, struct ipoib_dest *dest, struct ipoib_ah *ah);
void ipoib_xmit_use_conn(struct ipoib_dev *priv, struct ipoib_neigh *neigh,
			 struct ipoib_conn_tx *conn, enum ipoib_fallback fallback);

/* multicast.c */
void ipoib_groups_hurry(struct ipoib_dev *priv);
void ipoib_groups_reconcile(struct ipoib_dev *priv);
void ipoib_groups_flush(struct ipoib_dev *priv);

/* neighbour.c */
void ipoib_neighs_disconnect(struct ipoib_dev *priv);
void ipoib_neighs_distrust(struct ipoib_dev *priv);
void ipoib_neighs_reconcile(struct ipoib_dev *priv);
void ipoib_neighs_flush(struct ipoib_dev *priv);

#endif /* IPOIB_DEST_H */
