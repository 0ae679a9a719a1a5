/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of a port and of an interface.
 *
 * Each interface has one work item, "the work", which alone creates and
 * destroys its paths, groups, connections and rings. Callbacks record a fact
 * and kick it. It never takes RTNL, so ndo_stop can wait for it and then tear
 * down in its place. Whatever needs RTNL is left to the port's work item, for
 * which nothing waits with RTNL held.
 *
 * What the transmit routine reads changes only under the lock of the
 * interface's one transmit queue, "the transmit lock".
 *
 * Order: RTNL, the address list lock, the transmit lock, leaf spinlocks.
 */
#ifndef IPOIB_DEV_H
#define IPOIB_DEV_H

#include <linux/llist.h>
#include <linux/netdevice.h>
#include <linux/rhashtable-types.h>
#include <linux/workqueue.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>

#include "qp.h"
#include "wire.h"

struct ipoib_port {
	struct ib_device *ca;
	u32 num;
	struct ib_pd *pd;
	struct ib_sa_client *sa;
	u32 datagram_mtu;		/* the most that the port could carry */
	u32 connected_mtu;		/* 0 without connected mode */
	u32 max_message;
	u32 send_sge;			/* the most in one send */
	u32 shared_slots;		/* 0 if each connection has a ring of its own */
	u32 max_conns;			/* that an interface accepts */
	struct list_head interfaces;	/* the parent first; RTNL or RCU */
	struct ib_event_handler events;
	atomic_t event_seen;
	struct work_struct work;
};

enum ipoib_counter {
	IPOIB_RX_PACKETS,
	IPOIB_TX_PACKETS,
	IPOIB_RX_BYTES,
	IPOIB_TX_BYTES,
	IPOIB_TX_ERRORS,
	IPOIB_RX_DROPPED,
	IPOIB_TX_DROPPED,
	IPOIB_RX_MULTICAST,
	IPOIB_RX_ERRORS,
	IPOIB_RX_COPIED,
	IPOIB_RX_CONNECTED,
	IPOIB_TX_CONNECTED,
	IPOIB_TX_OVERSIZE,
	IPOIB_TX_QUEUE_STOPS,
	IPOIB_PATH_QUERIES,
	IPOIB_CONNECT_FAILURES,
	IPOIB_LINK_RESETS,
	/* These four count what exists now. */
	IPOIB_NEIGHBOURS,
	IPOIB_GROUPS,
	IPOIB_TX_CONNECTIONS,
	IPOIB_RX_CONNECTIONS,
	IPOIB_NR_COUNTERS
};

/* Bits of ipoib_dev.facts: what has happened since the work last looked. */
enum ipoib_fact {
	IPOIB_FACT_PORT,	/* the port, its tables or its SM may have changed */
	IPOIB_FACT_GROUPS,	/* the multicast address list has changed */
	IPOIB_FACT_PMTU,	/* for the port's work: a peer that got datagrams has connected */
};

/* Who the interface is on the fabric. Nothing learnt under one identity survives it. */
struct ipoib_identity {
	union ib_gid gid;
	union ib_gid broadcast;
	u32 lid;
	u16 pkey;
	u16 pkey_index;
};

struct ipoib_tx_ring {
	struct ipoib_tx_slot *slots;
	struct llist_head free;		/* NAPI adds; taking needs the transmit lock */
	struct delayed_work watch;	/* kicks the work for as long as no slot is free */
};

struct ipoib_datagram {
	struct ipoib_qp qp;
	struct ipoib_rx_ring *ring;
	/* From the broadcast group, under the transmit lock. The MTU is 0 until it is joined. */
	u32 mtu;
	u32 qkey;
};

struct ipoib_listener {
	struct ib_cm_id *id;
	spinlock_t lock;		/* protects requests */
	struct list_head requests;
	struct list_head accepted;
	struct ipoib_rx_ring *shared_ring;
	bool slots_lost;		/* the shared ring has to be replaced */
};

struct ipoib_dev {
	struct net_device *dev;
	struct ipoib_port *port;
	struct ipoib_dev *parent;	/* NULL unless this is a P_Key child */
	struct list_head port_link;

	/* Settings, written under RTNL. */
	u16 pkey;
	u32 chosen_mtu;			/* 0 for the most that the link allows */
	bool connected;
	bool umcast;
	bool made_by_sysfs;
	bool running;

	/* Written by the work. */
	struct delayed_work work;
	unsigned long facts;
	unsigned long next_run;
	bool online;			/* identity is valid and the datagram QP runs */
	struct ipoib_identity identity;
	struct ib_sa_mcmember_rec broadcast;
	struct list_head neighbours;
	struct list_head groups;

	/* Under the transmit lock. */
	struct rhashtable dests;
	struct list_head new_neighbours;
	struct list_head new_groups;
	struct sk_buff_head backlog;	/* held packets whose wait is over */
	unsigned int nr_held;		/* in the backlog or at a destination */

	struct sk_buff_head oversize;
	struct ib_cq *cq;
	struct ib_wc *wcs;
	struct napi_struct napi;
	unsigned int burst;		/* how often NAPI has found the CQ empty */
	int sync_left;			/* the most completions to handle before @synced */
	struct completion synced;
	struct ipoib_tx_ring tx;
	struct ipoib_datagram ud;
	struct ipoib_listener listener;
	atomic_long_t counters[IPOIB_NR_COUNTERS];
	struct dentry *paths_file;
	struct dentry *groups_file;
};

static inline union ib_gid ipoib_dev_gid(const struct net_device *dev)
{
	return ipoib_addr_gid((const struct ipoib_addr *)dev->dev_addr);
}

static inline bool ipoib_port_has_gid(const struct ipoib_port *port, union ib_gid gid)
{
	const struct ib_gid_attr *attr;

	attr = rdma_find_gid_by_port(port->ca, &gid, IB_GID_TYPE_IB, port->num, NULL);
	if (IS_ERR(attr))
		return false;
	rdma_put_gid_attr(attr);
	return true;
}

static inline void ipoib_count(struct ipoib_dev *priv, enum ipoib_counter counter)
{
	atomic_long_inc(&priv->counters[counter]);
}

static inline void ipoib_count_add(struct ipoib_dev *priv, enum ipoib_counter counter, long n)
{
	atomic_long_add(n, &priv->counters[counter]);
}

static inline unsigned long ipoib_counter(const struct ipoib_dev *priv, enum ipoib_counter counter)
{
	return atomic_long_read(&priv->counters[counter]);
}

static inline void ipoib_tx_drop(struct ipoib_dev *priv, struct sk_buff *skb)
{
	ipoib_count(priv, IPOIB_TX_DROPPED);
	dev_kfree_skb_any(skb);
}

static inline struct netdev_queue *ipoib_txq(const struct ipoib_dev *priv)
{
	return netdev_get_tx_queue(priv->dev, 0);
}

static inline void ipoib_tx_lock(struct ipoib_dev *priv)
{
	__netif_tx_lock_bh(ipoib_txq(priv));
}

static inline void ipoib_tx_unlock(struct ipoib_dev *priv)
{
	__netif_tx_unlock_bh(ipoib_txq(priv));
}

#define ipoib_assert_tx_locked(priv) lockdep_assert_held(&ipoib_txq(priv)->_xmit_lock)

/* Makes the work run soon. Any context. */
static inline void ipoib_kick(struct ipoib_dev *priv)
{
	mod_delayed_work(system_dfl_wq, &priv->work, 0);
}

static inline void ipoib_report(struct ipoib_dev *priv, enum ipoib_fact fact)
{
	set_bit(fact, &priv->facts);
	if (READ_ONCE(priv->running))
		ipoib_kick(priv);
}

static inline void ipoib_port_kick(struct ipoib_port *port)
{
	queue_work(system_dfl_wq, &port->work);
}

/* For the work: makes it run again no later than @when. */
static inline void ipoib_run_by(struct ipoib_dev *priv, unsigned long when)
{
	if (time_before(when, priv->next_run))
		priv->next_run = when;
}

/* For the work: tells whether @when has come, and otherwise arranges to run then. */
static inline bool ipoib_due(struct ipoib_dev *priv, unsigned long when)
{
	if (time_after_eq(jiffies, when))
		return true;
	ipoib_run_by(priv, when);
	return false;
}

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

#endif /* IPOIB_DEV_H */
