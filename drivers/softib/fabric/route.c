// SPDX-License-Identifier: GPL-2.0

#include <linux/minmax.h>

#include "fabric/hop.h"
#include "fabric/pace.h"
#include "fabric/route.h"
#include "link/cable.h"

/* The port that receives a packet which leaves by @out, if nothing befalls it. */
static struct softib_port *route_cross(const struct softib_port *in, const struct softib_port *out,
				       const struct softib_hdr *hdr)
{
	const struct softib_cable *cable = rcu_dereference(out->cable);
	struct softib_port *peer;
	u8 vl;

	if (!cable || !softib_cable_is_plain(cable) || softib_is_paced() ||
	    softib_egress_check(in, out, hdr, &vl) != SOFTIB_DROP_NONE)
		return NULL;
	peer = softib_cable_peer(cable, out);
	if (!softib_port_can_receive(peer, hdr) || !softib_inbound_pkey_ok(peer, hdr))
		return NULL;
	return peer;
}

/* Without memory the route is left stale, so that the next message tries again. */
static bool route_add(struct softib_route *route, struct softib_traffic *traffic)
{
	struct softib_traffic_detail *detail = softib_traffic_prepare_direct(traffic);

	if (!detail) {
		route->generation = 0;
		return false;
	}
	route->traffic[route->ports++] = detail;
	return true;
}

static struct softib_port *find_end(struct softib_route *route, const struct softib_hdr *hdr)
{
	struct softib_port *in = route->from, *out = in;

	if (softib_port_has_lid(in, hdr->dlid))
		return in;

	while (route->ports < ARRAY_SIZE(route->traffic)) {
		route->mtu = min(route->mtu, softib_port_mtu(out));
		in = route_cross(in, out, hdr);
		if (!in || !route_add(route, &out->counters.xmit) ||
		    !route_add(route, &in->counters.rcv))
			break;
		if (!softib_node_is_switch(in->node))
			return in;
		out = softib_linear_lookup(in->node, hdr->dlid);
		if (!out || out == in)
			break;
	}
	return NULL;
}

/* The slow half of softib_route_resolve(). */
struct softib_port *softib_route_walk(struct softib_route *route, struct softib_port *from,
				      const struct softib_hdr *hdr)
{
	struct softib_port *to;

	/* Read first, so that a change during the walk leaves the result stale. */
	route->generation = atomic64_read_acquire(&softib_generation);
	route->key = softib_route_key(hdr);
	route->from = from;
	route->to = NULL;
	route->mtu = SOFTIB_MAX_MTU;
	route->sl = hdr->sl;
	route->ports = 0;
	if (softib_is_management(hdr) || hdr->dlid >= SOFTIB_LID_MULTICAST)
		return NULL;

	to = find_end(route, hdr);
	if (to && softib_port_has_lid(to, hdr->dlid) && softib_port_client(to) &&
	    softib_port_state(to) == SOFTIB_LINK_ACTIVE)
		route->to = to;
	return route->to;
}
