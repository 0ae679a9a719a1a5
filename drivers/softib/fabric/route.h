/* SPDX-License-Identifier: GPL-2.0 */
/* The direct path's cached walk of the forwarding tables. */
#ifndef SOFTIB_FABRIC_ROUTE_H
#define SOFTIB_FABRIC_ROUTE_H

#include "fabric/state.h"

/* A longer route is left to packets. A QP has two, and must fit a page on a debug kernel. */
#define SOFTIB_ROUTE_CABLES	16

/**
 * struct softib_route - where packets with certain headers end up
 * @generation: of the fabric that was walked
 * @key: the header fields that the walk depended on
 * @from: where it began
 * @to: where it ended, or NULL. Valid under RCU while @generation is current.
 * @mtu: the smallest payload limit on the way, in bytes
 * @sl: its service level
 * @ports: how many it left and entered
 * @traffic: their counters, valid as long as @to
 *
 * A zeroed route is an empty cache. It holds no reference, and its owner
 * serialises its use.
 */
struct softib_route {
	u64 generation;
	u64 key;
	struct softib_port *from, *to;
	u16 mtu;
	u8 sl;
	u8 ports;
	struct softib_traffic_detail *traffic[2 * SOFTIB_ROUTE_CABLES];
};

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
static __always_inline void softib_route_charge(const struct softib_route *route, u32 packets,
						u32 bytes)
{
	const u32 ports = route->ports;
	u32 i;

	for (i = 0; i < ports; i++) {
		struct softib_direct_traffic __percpu *direct = route->traffic[i]->direct;

		this_cpu_add(direct->packets, packets);
		this_cpu_add(direct->bytes, bytes);
	}
	for (i = 0; unlikely(route->sl) && i < ports; i++)
		atomic64_add(bytes, &route->traffic[i]->sl_bytes[route->sl % SOFTIB_SLS]);
}

#endif /* SOFTIB_FABRIC_ROUTE_H */
