/* SPDX-License-Identifier: GPL-2.0 */
/* The direct path's cached walk of the forwarding tables. */
#ifndef SOFTIB_FABRIC_ROUTE_H
#define SOFTIB_FABRIC_ROUTE_H

#include "fabric/state.h"
#include "link/fault.h"

/*
 * Where packets with certain headers end up. A zeroed route is an empty cache, and
 * softib_route_release() makes it one again. Its owner serialises its use. It holds no references,
 * so @to, @tallies and @fault are valid only under RCU, while @generation is current.
 */
struct softib_route {
	u64 generation;			/* of the fabric that was walked */
	u64 key;			/* the header fields that the walk depended on */
	struct softib_port *from, *to;	/* @to is NULL if only packets can go that way */
	struct softib_tally __percpu **tallies;	/* of each port that the walk left or entered */
	struct softib_fault *fault;	/* of the one cable that may have a rare fault, or NULL */
	u8 fault_end;			/* the end of that cable to which the route leads */
	u16 length, capacity;		/* of @tallies */
	u16 mtu;			/* the smallest payload limit on the way, in bytes */
};

void softib_route_release(struct softib_route *route);
struct softib_port *softib_route_walk(struct softib_route *route, struct softib_port *from,
				      const struct softib_hdr *hdr);

static inline u64 softib_route_key(const struct softib_hdr *hdr)
{
	return (u64)hdr->vl << 56 | (u64)hdr->sl << 48 | (u64)hdr->pkey << 32 |
	       (u32)hdr->slid << 16 | hdr->dlid;
}

static inline bool softib_route_is_stale(const struct softib_route *route)
{
	return route->generation != atomic64_read(&softib_generation);
}

static inline bool softib_route_is_current(const struct softib_route *route,
					   const struct softib_port *from,
					   const struct softib_hdr *hdr)
{
	return !softib_route_is_stale(route) && route->key == softib_route_key(hdr) &&
	       route->from == from;
}

/**
 * softib_route_resolve() - find the port that a packet would reach untouched
 * @route: the cache
 * @from: the sending port
 * @hdr: the packet's headers
 *
 * Context: under rcu_read_lock(), which keeps the result valid.
 * Return: an Active port of an attached HCA, or NULL for every other outcome.
 * The caller then sends packets, so that only the forwarder drops and counts.
 */
static inline struct softib_port *softib_route_resolve(struct softib_route *route,
						       struct softib_port *from,
						       const struct softib_hdr *hdr)
{
	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "route resolved outside RCU");

	if (likely(softib_route_is_current(route, from, hdr)))
		return route->to;
	return softib_route_walk(route, from, hdr);
}

/**
 * softib_route_pass() - let traffic of the direct path pass, and count it at each port
 * @route: the route that it takes
 * @packets: how many packets it stands for
 * @bytes: their lengths from LRH to ICRC, summed
 *
 * Return: false, with nothing counted, if the fabric has changed or a fault would hit a packet.
 */
static inline bool softib_route_pass(const struct softib_route *route, u32 packets, u32 bytes)
{
	struct softib_tally __percpu *const *tallies = route->tallies;
	u32 i = route->length;
	bool passes;

	rcu_read_lock_sched();
	passes = !softib_route_is_stale(route) &&
		 (likely(!route->fault) ||
		  softib_fault_spares(route->fault, route->fault_end, packets, bytes));
	while (passes && i--)
		softib_tally_add(tallies[i], packets, bytes);
	rcu_read_unlock_sched();
	return passes;
}

#endif /* SOFTIB_FABRIC_ROUTE_H */
