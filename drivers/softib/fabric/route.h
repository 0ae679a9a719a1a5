/* SPDX-License-Identifier: GPL-2.0 */
/* The direct path's cached walk of the forwarding tables. */
#ifndef SOFTIB_FABRIC_ROUTE_H
#define SOFTIB_FABRIC_ROUTE_H

#include "fabric/state.h"

/*
 * Where packets with certain headers end up. A zeroed route is an empty cache, and
 * softib_route_release() makes it one again. Its owner serialises its use. It holds no references,
 * so @to and @meters are valid only under RCU, while @generation is current.
 */
struct softib_route {
	u64 generation;			/* of the fabric that was walked */
	u64 key;			/* the header fields that the walk depended on */
	struct softib_port *from, *to;	/* @to is NULL if only packets can go that way */
	struct softib_meter **meters;	/* of each port that the walk left or entered */
	u16 length, capacity;		/* of @meters */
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
 * softib_route_charge() - count traffic of the direct path at each port on its way
 * @route: the route that it takes
 * @packets: how many packets it stands for
 * @bytes: their lengths from LRH to ICRC, summed
 *
 * Context: under the rcu_read_lock() in which @route was found current.
 */
static inline void softib_route_charge(const struct softib_route *route, u32 packets, u32 bytes)
{
	struct softib_meter *const *meters = route->meters;
	u32 i = route->length;

	while (i--)
		softib_meter_add(meters[i], packets, bytes);
}

#endif /* SOFTIB_FABRIC_ROUTE_H */
