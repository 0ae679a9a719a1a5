/* SPDX-License-Identifier: GPL-2.0 */
/* A cable, between two ports or from a port to another machine. Freed through RCU. */
#ifndef SOFTIB_LINK_CABLE_H
#define SOFTIB_LINK_CABLE_H

#include <linux/atomic.h>
#include <linux/rcupdate.h>

#include "link/rate.h"
#include "proto/tunnel.h"

struct softib_cable {
	struct softib_port *ends[2];	/* the second is NULL on a UDP cable */
	struct softib_udp *udp;		/* the socket that stands for the second end, or NULL */
	struct softib_capture __rcu *capture;
	struct softib_fault *fault;	/* made when it is first needed, and then kept */
	struct softib_noise *noise;	/* made at the first bit error ratio, and then kept */
	bool faulty;			/* @fault exists and has work to do */
	bool enabled;			/* the administrator has not taken the link down */
	struct softib_rate rate;	/* the most that the ports support */
	struct softib_rate limit;	/* the most that the link trains to */
	struct softib_training training;	/* for UDP, under softib_state_lock */
	atomic_long_t capture_dropped;	/* packets that the current or last capture missed */
	atomic_t damaged[2];		/* packets that each end has found damaged this second */
	struct rcu_head rcu;
};

/* Returns the index in cable->ends of the end that is not @port. */
static inline unsigned int softib_cable_far_end(const struct softib_cable *cable,
						const struct softib_port *port)
{
	return cable->ends[0] == port;
}

/* Returns NULL on a UDP cable. */
static inline struct softib_port *softib_cable_peer(const struct softib_cable *cable,
						    const struct softib_port *port)
{
	return cable->ends[softib_cable_far_end(cable, port)];
}

/* Returns NULL unless the cable has a fault now. */
static inline struct softib_fault *softib_cable_fault(const struct softib_cable *cable)
{
	/* Pairs with the release in softib_cable_set_fault(). */
	return smp_load_acquire(&cable->faulty) ? cable->fault : NULL;
}

/* Returns whether the cable reads the bytes of every packet. */
static inline bool softib_cable_needs_bytes(const struct softib_cable *cable)
{
	return cable->udp || rcu_access_pointer(cable->capture);
}

static inline bool softib_cable_is_plain(const struct softib_cable *cable)
{
	return !softib_cable_needs_bytes(cable) && !READ_ONCE(cable->faulty);
}

#endif /* SOFTIB_LINK_CABLE_H */
