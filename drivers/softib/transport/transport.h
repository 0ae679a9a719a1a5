/* SPDX-License-Identifier: GPL-2.0 */
/* This is what the transport keeps for one HCA: its tables and its counters. */
#ifndef SOFTIB_TRANSPORT_TRANSPORT_H
#define SOFTIB_TRANSPORT_TRANSPORT_H

#include <linux/hashtable.h>
#include <linux/percpu.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <softib/limits.h>

#include "mem/key.h"
#include "mgmt/client.h"

#define SOFTIB_MCAST_HASH_BITS	6

enum softib_activity {
	SOFTIB_DIRECT_SEGMENTS,
	SOFTIB_SENT_PACKETS,
	SOFTIB_RECEIVED_PACKETS,
	SOFTIB_ACTIVITIES
};

struct softib_counters {
	u64 activity[SOFTIB_ACTIVITIES];
	u64 reasons[SOFTIB_REASONS];
};

/* This is one CPU's part of a function's traffic. */
struct softib_vport_traffic {
	struct softib_tally tallies[SOFTIB_DIRECTIONS][2];	/* unicast, and multicast */
	u32 writes, reads, atomics;				/* that have come to it */
};

/**
 * struct softib_vport - one of the PCI functions that share an HCA's port
 * @number: 0 for the physical function. Each has a QP0 and a QP1 of its own.
 * @guid: what a virtual function answers to, or 0 while it is down
 * @traffic: what it has sent and received
 * @reasons: its failures and drops
 */
struct softib_vport {
	u8 number;
	u64 guid;
	struct softib_vport_traffic __percpu *traffic;
	atomic_t reasons[SOFTIB_REASONS];
};

struct softib_transport {
	struct softib_client client;
	struct softib_node *node;
	const struct device *dev;	/* names the HCA in messages */
	struct softib_counters __percpu **counters;	/* by port number */

	struct softib_keys keys;
	u64 limits[SOFTIB_LIMITS];
	bool steers_mads;	/* its client picks a virtual port for each packet to QP1 */
	bool strict;
	u32 strict_seed;
	u32 last_logged[SOFTIB_REASONS];	/* in rate-limit intervals since boot */

	struct xarray qps;
	u32 next_qpn;

	struct mutex mcast_lock;	/* guards changes to what follows; readers use RCU */
	DECLARE_HASHTABLE(mcast, SOFTIB_MCAST_HASH_BITS);
	u32 mcast_count;
	u32 mcast_groups;
};

/* The second of these serves QP0, and the third the responders of ordinary datagram QPs. */
extern struct workqueue_struct *softib_transport_wq, *softib_smi_wq, *softib_datagram_wq;

static inline struct softib_transport *to_softib_transport(struct softib_client *client)
{
	return container_of(client, struct softib_transport, client);
}

int softib_workqueues_init(void);
void softib_workqueues_exit(void);
int softib_transport_init(struct softib_transport *transport, const struct device *dev,
			  struct softib_node *node);
void softib_transport_cleanup(struct softib_transport *transport);
void softib_transport_read_counters(const struct softib_transport *transport, u8 port_num,
				    struct softib_counters *sum);
void softib_transport_report(struct softib_transport *transport, u8 port_num, u32 qpn,
			     enum softib_reason reason, u32 detail);

/* inbound.c has the receive() of struct softib_port_ops. */
void softib_transport_receive(struct softib_client *client, u8 port_num,
			      struct softib_packet *packet);

#endif /* SOFTIB_TRANSPORT_TRANSPORT_H */
