/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of a port and of an interface.
 *
 * Each interface has one work item, the link work, which alone creates and
 * destroys its paths, groups, connections and rings. Callbacks record what has
 * happened and kick it. The link work never takes RTNL, so ndo_stop can cancel
 * it and then tear everything down itself. Whatever needs RTNL is left to the
 * port work, for which nothing waits with RTNL held.
 *
 * The transmit routine finds a destination under RCU, and locks only that and the
 * send queue of one QP. So packets for different peers share no lock.
 *
 * Locks nest in this order: RTNL, the address list lock or a transmit queue's, a
 * destination's, and then any other spinlock.
 */
#ifndef IPOIB_H
#define IPOIB_H

#include <linux/netdevice.h>
#include <linux/rhashtable-types.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_cm.h>

#include "wire.h"

#define IPOIB_MAX_SEND_SGE	(1 + MAX_SKB_FRAGS)
#define IPOIB_MIN_QUEUE_SIZE	2U
#define IPOIB_MAX_QUEUE_SIZE	8192U

/* A channel has the number of its transmit queue. Those for connections follow this one. */
#define IPOIB_DATAGRAM_CHANNEL	0

/* The module's parameters, which main.c describes. */
extern struct ipoib_params {
	unsigned int send_queue_size;
	unsigned int recv_queue_size;
	unsigned int idle_timeout;
	unsigned int path_lifetime;
	int max_nonsrq_conn_qp;
	bool connected_mode;
	bool srq;
} ipoib_params;

struct ipoib_port {
	struct ib_device *ca;
	u32 num;
	struct ib_pd *pd;
	struct ib_sa_client *sa;
	u32 datagram_mtu;		/* the most that the port could carry */
	u32 connected_mtu;		/* 0 without connected mode */
	u32 max_message;
	u32 send_sge;			/* the most in one send */
	bool use_srq;			/* connections share one ring */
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

/* Bits of ipoib_dev.facts: what has happened since the link work last ran. */
enum ipoib_fact {
	IPOIB_FACT_PORT,	/* the port, its tables or its SM may have changed */
	IPOIB_FACT_GROUPS,	/* the multicast address list has changed */
};

/* The interface's place in the subnet. If it changes, all paths and groups are dropped. */
struct ipoib_identity {
	union ib_gid gid;
	union ib_gid broadcast;
	u32 lid;
	u16 pkey;
	u16 pkey_index;
};

/* What ethtool -L and -G set. */
struct ipoib_sizes {
	u32 channels;			/* for connections */
	u32 rx;				/* the most slots in a ring */
	u32 tx;				/* the most sends posted to a QP */
};

struct ipoib_channel {
	struct napi_struct napi;
	struct ipoib_dev *priv;
	u32 vector;
	struct ib_cq *cq;		/* NULL until a QP needs it */
	struct ipoib_rx_ring *ring;	/* the datagram QP's, or the one that connections share */
	struct ib_srq *srq;		/* belongs to a shared ring */
	unsigned int burst;		/* how often NAPI has found the CQ empty */
	int sync_left;			/* the most completions until NAPI signals @synced */
	struct completion synced;
	struct ib_wc wcs[16];
};

/* A queue pair of any kind. It is the context of its ib_qp, so a completion can find it. */
struct ipoib_qp {
	struct ib_qp *ib;
	struct ipoib_dev *priv;
	struct ipoib_channel *channel;
	u32 first_psn;			/* of what the peer sends */
	bool connected;			/* it is an RC QP that has reached RTS */
	bool failed;
	struct completion last_wqe;
};

/* An adapter may read an address handle until its last send completes, so sends hold one. */
struct ipoib_ah {
	struct ib_ah *ib;
	struct kref ref;
};

struct ipoib_tx_queue {
	struct ipoib_qp *qp;
	struct netdev_queue *txq;	/* NULL on a connection */
	u32 depth;
	struct delayed_work watch;
	spinlock_t lock;		/* protects what follows */
	struct list_head posted;
	struct list_head waiting;
	u32 nr_posted;
	u32 nr_waiting;
	u32 waiting_bytes;
	unsigned long last_progress;	/* when a send was last posted */
};

struct ipoib_datagram {
	struct ipoib_qp qp;
	struct ipoib_tx_queue tx;
	/* From the broadcast group. Until it is joined, the MTU is 0 and nothing is sent. */
	u32 mtu;
	u32 qkey;
};

struct ipoib_listener {
	struct ib_cm_id *id;
	spinlock_t lock;		/* protects requests */
	struct list_head requests;
	struct list_head accepted;
	bool slots_lost;		/* a shared ring has to be replaced */
};

struct ipoib_dev {
	struct net_device *dev;
	struct ipoib_port *port;
	struct ipoib_dev *parent;	/* NULL unless this is a P_Key child */
	struct list_head port_link;

	/* Settings, written under RTNL. */
	u16 pkey;
	u16 sysfs_pkey;			/* as it was written to create_child, or 0 */
	u32 chosen_mtu;			/* 0 for the most that the link allows */
	bool connected;
	bool umcast;
	bool running;
	u16 coalesce_frames;
	u16 coalesce_usecs;
	struct ipoib_sizes sizes;
	u32 group_mtu;			/* the datagram MTU when there last was a carrier */

	/* Written by the link work. */
	struct delayed_work work;
	unsigned long facts;
	unsigned long next_run;
	bool online;			/* identity is valid and the datagram QP runs */
	struct ipoib_identity identity;
	struct ib_sa_mcmember_rec broadcast;
	struct list_head neighbours;
	struct list_head groups;

	spinlock_t lock;		/* serialises additions to the next five */
	struct rhashtable dests;
	struct list_head new_neighbours;
	struct list_head new_groups;
	u8 channel_of[1024];		/* by a hash of the peer's address */
	unsigned int nr_dealt;

	atomic_t nr_held;		/* at all destinations */
	struct sk_buff_head oversize;
	struct ipoib_channel *channels;
	struct ipoib_datagram ud;
	struct ipoib_listener listener;
	long __percpu *counters;
	struct dentry *paths_file;
	struct dentry *groups_file;
};

#define ipoib_for_each_channel(channel, priv)	\
	for (channel = (priv)->channels; channel < (priv)->channels + (priv)->dev->num_tx_queues; \
	     channel++)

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
	this_cpu_inc(priv->counters[counter]);
}

static inline void ipoib_count_add(struct ipoib_dev *priv, enum ipoib_counter counter, long n)
{
	this_cpu_add(priv->counters[counter], n);
}

static inline unsigned long ipoib_counter(const struct ipoib_dev *priv, enum ipoib_counter counter)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(priv->counters, cpu)[counter]);
	return sum;
}

static inline void ipoib_tx_drop(struct ipoib_dev *priv, struct sk_buff *skb)
{
	ipoib_count(priv, IPOIB_TX_DROPPED);
	dev_kfree_skb_any(skb);
}

static inline bool ipoib_may_transmit(const struct ipoib_dev *priv)
{
	/* Pairs with the store in datagram_publish(). */
	return smp_load_acquire(&priv->ud.mtu);
}

/* Makes the link work run soon. This may be called in any context. */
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

/* The link work calls this to run again no later than @when. */
static inline void ipoib_run_by(struct ipoib_dev *priv, unsigned long when)
{
	if (time_before(when, priv->next_run))
		priv->next_run = when;
}

/* Tells the link work whether @when has come. If it has not, the work runs again then. */
static inline bool ipoib_due(struct ipoib_dev *priv, unsigned long when)
{
	if (time_after_eq(jiffies, when))
		return true;
	ipoib_run_by(priv, when);
	return false;
}

static inline unsigned long ipoib_idle_timeout(void)
{
	return READ_ONCE(ipoib_params.idle_timeout) * (unsigned long)HZ;
}

/* channel.c */
int ipoib_channels_create(struct ipoib_dev *priv);
void ipoib_channels_destroy(struct ipoib_dev *priv);
struct ipoib_channel *ipoib_channel_of(struct ipoib_dev *priv, union ib_gid gid, u32 qpn);
int ipoib_channel_open(struct ipoib_channel *channel, u32 size);
void ipoib_channel_close(struct ipoib_channel *channel);
void ipoib_channel_sync(struct ipoib_channel *channel);

/* qp.c */
void ipoib_qp_init(struct ipoib_qp *qp, struct ipoib_dev *priv);
int ipoib_qp_create(struct ipoib_qp *qp, struct ib_cq *cq, struct ib_qp_init_attr *attr);
void ipoib_qp_fail(struct ipoib_qp *qp);
void ipoib_qp_stop(struct ipoib_qp *qp);
struct ipoib_ah *ipoib_ah_create(struct ib_pd *pd, struct rdma_ah_attr *attr);
void ipoib_ah_put(struct ipoib_ah *ah);

/* tx_queue.c */
void ipoib_tx_init(struct ipoib_tx_queue *tx, struct ipoib_qp *qp, u32 depth,
		   struct netdev_queue *txq);
void ipoib_tx_send(struct ipoib_tx_queue *tx, struct sk_buff *skb, struct ipoib_ah *ah, u32 qpn);
void ipoib_tx_halt(struct ipoib_tx_queue *tx);
void ipoib_tx_reclaim(struct ipoib_tx_queue *tx);

/* datagram.c */
int ipoib_datagram_create(struct ipoib_dev *priv);
int ipoib_datagram_start(struct ipoib_dev *priv);
int ipoib_datagram_enable(struct ipoib_dev *priv, u32 qkey, u32 mtu);
void ipoib_datagram_disable(struct ipoib_dev *priv);
void ipoib_datagram_stop(struct ipoib_dev *priv);

/* conn.c */
void ipoib_conn_probe(struct ipoib_port *port);
int ipoib_conn_rx_listen(struct ipoib_dev *priv);
void ipoib_conn_rx_unlisten(struct ipoib_dev *priv);
void ipoib_conn_rx_reconcile(struct ipoib_dev *priv);
void ipoib_conn_rx_flush(struct ipoib_dev *priv);

/* xmit.c */
netdev_tx_t ipoib_xmit(struct sk_buff *skb, struct net_device *dev);
u16 ipoib_select_queue(struct net_device *dev, struct sk_buff *skb, struct net_device *sb_dev);
void ipoib_oversize_reconcile(struct ipoib_dev *priv);

/* link.c */
int ipoib_link_create(struct ipoib_dev *priv);
void ipoib_link_destroy(struct ipoib_dev *priv);
int ipoib_link_start(struct ipoib_dev *priv);
void ipoib_link_stop(struct ipoib_dev *priv);
int ipoib_link_resize(struct ipoib_dev *priv, const struct ipoib_sizes *sizes);
int ipoib_link_moderate(struct ipoib_dev *priv, u16 frames, u16 usecs);

/* netdev.c; all but the first two need RTNL */
struct net_device *ipoib_netdev_alloc(const char *name, unsigned char name_assign_type);
bool ipoib_netdev_is_ours(const struct net_device *dev);
int ipoib_netdev_register(struct net_device *dev, struct ipoib_port *port);
int ipoib_netdev_register_child(struct net_device *dev, struct ipoib_dev *parent, u16 pkey,
				struct netlink_ext_ack *extack);
int ipoib_check_mode(const struct ipoib_port *port, u16 mode, struct netlink_ext_ack *extack);
int ipoib_set_mode(struct ipoib_dev *priv, u16 mode, struct netlink_ext_ack *extack);
void ipoib_set_umcast(struct ipoib_dev *priv, bool umcast);
void ipoib_refresh_address(struct ipoib_dev *priv);
void ipoib_refresh_link(struct ipoib_dev *priv);

/* The interfaces to user space, each in the file of its name */
extern const struct ethtool_ops ipoib_ethtool_ops;
extern struct rtnl_link_ops ipoib_link_ops;
extern const struct attribute_group ipoib_sysfs_group;
void ipoib_debugfs_init(void);
void ipoib_debugfs_exit(void);

#endif /* IPOIB_H */
