/* SPDX-License-Identifier: GPL-2.0 */
/* What the transport keeps for one HCA: its tables and its counters. */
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

/* A failure that is to befall one request or verb */
struct softib_injection {
	u32 what;	/* a status or an errno; 0 for none */
	u32 only;	/* the one QP or kind of object that counts, plus 1; 0 for all */
	u32 after;	/* how many are let through first */
};

struct softib_transport {
	struct softib_client client;
	struct softib_node *node;
	struct ib_device *ibdev;
	struct softib_counters __percpu **counters;	/* by port number */

	struct softib_keys keys;
	u64 limits[SOFTIB_LIMITS];
	u32 strict_seed;		/* 0 unless it is strict */
	u32 last_told[SOFTIB_REASONS];	/* when each was logged, in intervals */

	spinlock_t injection_lock;	/* guards the next two; a leaf */
	struct softib_injection failed_request, failed_verb;

	struct xarray qps;
	struct softib_recent recent_qps;	/* but for QP0 and QP1 */
	u32 next_qpn;
	struct xarray addresses;	/* struct softib_user_address, by ah_num */
	u32 next_address;

	struct mutex mcast_lock;	/* guards changes to what follows; readers use RCU */
	DECLARE_HASHTABLE(mcast, SOFTIB_MCAST_HASH_BITS);
	u32 mcast_count;
	u32 mcast_groups;
};

/* The second serves QP0, and the CQ that it shares with QP1. */
extern struct workqueue_struct *softib_transport_wq, *softib_smi_wq;

static inline struct softib_transport *to_softib_transport(struct softib_client *client)
{
	return container_of(client, struct softib_transport, client);
}

static inline void softib_count(struct softib_transport *transport, u8 port_num,
				enum softib_activity counter)
{
	this_cpu_inc(transport->counters[port_num]->activity[counter]);
}

u32 __softib_injected(struct softib_transport *transport, struct softib_injection *injection,
		      u32 which, u32 possible);

/* Counts a request or a verb, and returns what befalls it, or 0. @possible is a mask of those. */
static inline u32 softib_injected(struct softib_transport *transport,
				  struct softib_injection *injection, u32 which, u32 possible)
{
	return unlikely(READ_ONCE(injection->what)) ?
	       __softib_injected(transport, injection, which, possible) : 0;
}

int softib_workqueues_init(void);
void softib_workqueues_exit(void);
int softib_transport_init(struct softib_transport *transport, struct ib_device *ibdev,
			  struct softib_node *node);
void softib_transport_cleanup(struct softib_transport *transport);
void softib_transport_read_counters(const struct softib_transport *transport, u8 port_num,
				    struct softib_counters *sum);
void softib_transport_report(struct softib_transport *transport, u8 port_num, u32 qpn,
			     enum softib_reason reason, u32 detail);

#endif /* SOFTIB_TRANSPORT_TRANSPORT_H */
