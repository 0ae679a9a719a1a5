/* SPDX-License-Identifier: GPL-2.0 */
/* What the whole fabric shares: its locks, its generation, and its calls to the layers above. */
#ifndef SOFTIB_FABRIC_STATE_H
#define SOFTIB_FABRIC_STATE_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "fabric/hop.h"

struct softib_cable;
struct softib_packet;

/**
 * struct softib_client - what an attached HCA embeds
 * @ops: its callbacks
 * @registered: whether it answers queries. While it comes and goes, the node's agents answer
 *              SMPs as if it were not attached, so that no manager takes the node for dead. A
 *              ConnectX always leaves SMPs to them, as its firmware would answer those.
 */
struct softib_client {
	const struct softib_port_ops *ops;
	bool registered;
};

/**
 * struct softib_port_ops - the fabric's way up to an HCA
 * @receive: takes a packet that has reached the port
 * @event: reports a change in the port
 *
 * Both run under rcu_read_lock(), in process or softirq context, and may
 * neither sleep nor send.
 */
struct softib_port_ops {
	void (*receive)(struct softib_client *client, u8 port_num, struct softib_packet *packet);
	void (*event)(struct softib_client *client, u8 port_num, enum softib_port_event event);
};

/**
 * struct softib_agent_ops - the fabric's way up to the nodes' management agents
 * @receive: takes a MAD that no HCA does, and says where it goes next
 * @bad_pkey: counts and reports a packet that a port refused for its P_Key
 * @link_changed: a link of this switch has gone down or come up
 * @link_integrity: the port has passed its threshold of physical errors
 * @cancel_traps: the port must send no more
 *
 * None may sleep. The last three run under softib_state_lock.
 */
struct softib_agent_ops {
	struct softib_step (*receive)(struct softib_port *in, struct softib_packet *packet);
	void (*bad_pkey)(struct softib_port *port, const struct softib_hdr *hdr);
	void (*link_changed)(struct softib_node *node);
	void (*link_integrity)(struct softib_port *port);
	void (*cancel_traps)(struct softib_port *port);
};

extern const struct softib_agent_ops *softib_agents;

/* Serialises changes to the set of nodes and cables. The data path never takes it. */
extern struct mutex softib_config_lock;

/*
 * Serialises management: attributes, link training and traps. It is one lock,
 * since a link has two ends and a subnet has one manager. It disables interrupts.
 */
extern spinlock_t softib_state_lock;

/* The generation grows after every change that could alter a route. */
extern atomic64_t softib_generation;

/* This counts the ports of all nodes. It changes under softib_config_lock. */
extern u32 softib_port_total;

static inline void softib_routes_changed(void)
{
	/* The increment is fully ordered, so whoever sees the new generation sees the change. */
	atomic64_inc_return(&softib_generation);
}

/* Returns NULL unless the port's node is attached. The caller holds rcu_read_lock(). */
static inline struct softib_client *softib_port_client(const struct softib_port *port)
{
	return rcu_dereference(port->node->client);
}

/* forward.c moves packets from port to port. */
void softib_port_send(struct softib_port *port, struct softib_packet *packet);
void softib_forward_remote(struct softib_cable *cable, struct softib_packet *packet);
void softib_forward_paced(struct softib_port *out, struct softib_packet *packet);
void softib_forward_delayed(struct softib_cable *cable, unsigned int to,
			    struct softib_packet *packet);

/* A change that is refused leaves its reason as text, which an errno is too small to carry. */
__printf(1, 2) void softib_error_record(const char *fmt, ...);
ssize_t softib_error_read(char *page);

/* Records the reason, and evaluates to @err. */
#define softib_errorf(err, ...)		(softib_error_record(__VA_ARGS__), (err))
#define softib_error_no_memory()	softib_errorf(-ENOMEM, "out of kernel memory")

#endif /* SOFTIB_FABRIC_STATE_H */
