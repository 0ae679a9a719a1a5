// SPDX-License-Identifier: GPL-2.0
/* The walk of the forwarding tables that the direct path caches. */
#include <linux/minmax.h>
#include <linux/slab.h>

#include "fabric/pace/pace.h"
#include "fabric/route.h"
#include "link/cable.h"

/* A route through one switch leaves two ports and enters two. */
#define FIRST_CAPACITY	4

/* A route may have one cable whose fault is rare. It asks that fault about each segment. */
static bool route_takes_cable(struct softib_route *route, const struct softib_cable *cable,
			      const struct softib_port *out)
{
	struct softib_fault *fault = softib_cable_fault(cable);

	if (!fault)
		return !softib_cable_needs_bytes(cable);
	if (route->fault || softib_cable_needs_bytes(cable) || !softib_fault_is_rare(fault))
		return false;
	route->fault = fault;
	route->fault_end = softib_cable_far_end(cable, out);
	return true;
}

/* Returns the port that a packet leaving by @out reaches untouched, or NULL. */
static struct softib_port *route_cross(struct softib_route *route, const struct softib_port *in,
				       const struct softib_port *out, const struct softib_hdr *hdr)
{
	const struct softib_cable *cable = rcu_dereference(out->cable);
	struct softib_port *peer;
	u8 vl;

	if (!cable || !route_takes_cable(route, cable, out) || softib_is_paced() ||
	    softib_egress_check(in, out, hdr, &vl) != SOFTIB_DROP_NONE)
		return NULL;
	peer = softib_cable_peer(cable, out);
	if (!softib_port_can_receive(peer, hdr) || !softib_inbound_pkey_ok(peer, hdr))
		return NULL;
	return peer;
}

static bool route_grow(struct softib_route *route)
{
	const u16 capacity = max(2 * route->capacity, FIRST_CAPACITY);
	struct softib_tally __percpu **tallies;

	tallies = krealloc_array(route->tallies, capacity, sizeof(*tallies),
				 GFP_ATOMIC | __GFP_NOWARN);
	if (!tallies)
		return false;
	route->tallies = tallies;
	route->capacity = capacity;
	return true;
}

/* Without memory the route is left stale, so that the next message tries again. */
static bool route_add(struct softib_route *route, struct softib_port *port,
		      enum softib_direction direction, const struct softib_hdr *hdr)
{
	struct softib_meter *meter = softib_meter_get(&port->counters, direction, hdr);
	struct softib_tally __percpu *tally = meter ? softib_meter_spread(meter) : NULL;

	if (!tally || (route->length == route->capacity && !route_grow(route))) {
		route->generation = 0;
		return false;
	}
	route->tallies[route->length++] = tally;
	return true;
}

static struct softib_port *find_end(struct softib_route *route, const struct softib_hdr *hdr)
{
	struct softib_port *in = route->from, *out = in;
	unsigned int switches;

	if (softib_port_has_lid(in, hdr->dlid))
		return in;

	for (switches = 0; switches <= SOFTIB_MAX_HOPS; switches++) {
		route->mtu = min(route->mtu, softib_port_mtu(out));
		in = route_cross(route, in, out, hdr);
		if (!in || !route_add(route, out, SOFTIB_XMIT, hdr) ||
		    !route_add(route, in, SOFTIB_RCV, hdr))
			break;
		if (!softib_node_is_switch(in->node))
			return in;
		out = softib_linear_lookup(in->node, hdr->dlid);
		if (!out || out == in)
			break;
	}
	return NULL;
}

/* Fills the cache afresh, and returns what softib_route_resolve() does. */
struct softib_port *softib_route_walk(struct softib_route *route, struct softib_port *from,
				      const struct softib_hdr *hdr)
{
	struct softib_port *to;

	/* The generation is read first, so a change during the walk leaves the route stale. */
	route->generation = atomic64_read_acquire(&softib_generation);
	route->key = softib_route_key(hdr);
	route->from = from;
	route->to = NULL;
	route->mtu = SOFTIB_MAX_MTU;
	route->length = 0;
	route->fault = NULL;
	if (softib_is_management(hdr) || hdr->dlid >= SOFTIB_LID_MULTICAST)
		return NULL;

	to = find_end(route, hdr);
	if (to && softib_port_has_lid(to, hdr->dlid) && softib_port_client(to) &&
	    softib_port_state(to) == SOFTIB_LINK_ACTIVE)
		route->to = to;
	return route->to;
}

void softib_route_release(struct softib_route *route)
{
	kfree(route->tallies);
	*route = (struct softib_route){};
}
