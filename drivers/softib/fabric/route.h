/* SPDX-License-Identifier: GPL-2.0 */
/* The direct path's cached walk of the forwarding tables. */
#ifndef SOFTIB_FABRIC_ROUTE_H
#define SOFTIB_FABRIC_ROUTE_H

#include "fabric/state.h"

/**
 * struct softib_route - where packets with certain headers end up
 * @generation: of the fabric that was walked
 * @key: the header fields that the walk depended on
 * @from: where it began
 * @to: where it ended, or NULL. Valid under RCU while @generation is current.
 * @dlid: its destination
 * @mtu: the smallest payload limit on the way, in bytes
 * @sl: its service level
 * @cables: how many it crossed
 *
 * A zeroed route is an empty cache. It holds no reference, and its owner
 * serialises its use.
 */
struct softib_route {
	u64 generation;
	u64 key;
	struct softib_port *from, *to;
	u16 dlid;
	u16 mtu;
	u8 sl;
	u8 cables;
};

struct softib_port *softib_route_walk(struct softib_route *route, struct softib_port *from,
				      const struct softib_hdr *hdr);
void softib_route_charge(struct softib_route *route, struct softib_port *from, u32 packets,
			 u32 bytes);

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

#endif /* SOFTIB_FABRIC_ROUTE_H */
