/* SPDX-License-Identifier: GPL-2.0 */
/* A cable, between two ports or from a port to another machine. Freed through RCU. */
#ifndef SOFTIB_LINK_CABLE_H
#define SOFTIB_LINK_CABLE_H

#include <linux/atomic.h>
#include <linux/rcupdate.h>

#include "link/rate.h"
#include "proto/tunnel.h"

/**
 * struct softib_cable - what joins two ends
 * @ends: its ports. The second is NULL on a UDP cable.
 * @udp: the socket that stands for the second end, or NULL
 * @capture: the running capture, or NULL
 * @fault: made when first needed, and then kept
 * @faulty: @fault exists and has work to do
 * @enabled: the administrator has not taken the link down
 * @rate: the most that its ports support
 * @limit: the most that it trains to, which is less if it is degraded
 * @training: a UDP cable's handshake, under softib_state_lock
 * @capture_dropped: packets that the current or last capture missed
 * @noise: for each end with bit errors, what it counts of them; else NULL
 * @damaged: packets that each end has found damaged, since that last looked
 * @rcu: for freeing
 */
struct softib_cable {
	struct softib_port *ends[2];
	struct softib_udp *udp;
	struct softib_capture __rcu *capture;
	struct softib_fault *fault;
	bool faulty;
	bool enabled;
	struct softib_rate rate, limit;
	struct softib_training training;
	atomic_long_t capture_dropped;
	struct softib_noise *noise[2];
	atomic_t damaged[2];
	struct rcu_head rcu;
};

/* The index in cable->ends of the end that is not @port. */
static inline unsigned int softib_cable_far_end(const struct softib_cable *cable,
						const struct softib_port *port)
{
	return cable->ends[0] == port;
}

/* NULL on a UDP cable. */
static inline struct softib_port *softib_cable_peer(const struct softib_cable *cable,
						    const struct softib_port *port)
{
	return cable->ends[softib_cable_far_end(cable, port)];
}

/* NULL unless the cable has a fault now. */
static inline struct softib_fault *softib_cable_fault(const struct softib_cable *cable)
{
	/* Pairs with the release in publish_fault(). */
	return smp_load_acquire(&cable->faulty) ? cable->fault : NULL;
}

/* Whether packets cross it decoded, so that the direct path may use it. */
static inline bool softib_cable_is_plain(const struct softib_cable *cable)
{
	return !cable->udp && !READ_ONCE(cable->faulty) && !rcu_access_pointer(cable->capture);
}

#endif /* SOFTIB_LINK_CABLE_H */
