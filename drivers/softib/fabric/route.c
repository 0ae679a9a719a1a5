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

static struct softib_port *find_end(struct softib_route *route, const struct softib_hdr *hdr)
{
	struct softib_port *in = route->from, *out = in;

	if (softib_port_has_lid(in, hdr->dlid))
		return in;

	while (route->cables++ <= SOFTIB_MAX_HOPS) {
		route->mtu = min(route->mtu, softib_port_mtu(out));
		in = route_cross(in, out, hdr);
		if (!in || !softib_node_is_switch(in->node))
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
	*route = (struct softib_route){
		.generation = atomic64_read_acquire(&softib_generation),
		.key = softib_route_key(hdr),
		.from = from,
		.dlid = hdr->dlid,
		.sl = hdr->sl,
		.mtu = SOFTIB_MAX_MTU,
	};
	if (softib_is_management(hdr) || hdr->dlid >= SOFTIB_LID_MULTICAST)
		return NULL;

	to = find_end(route, hdr);
	if (to && softib_port_has_lid(to, hdr->dlid) && softib_port_client(to) &&
	    softib_port_state(to) == SOFTIB_LINK_ACTIVE)
		route->to = to;
	return route->to;
}

/**
 * softib_route_charge() - count traffic of the direct path at each port on its way
 * @route: the route that it took
 * @from: the sending port
 * @packets: how many packets it stands for
 * @bytes: their lengths from LRH to ICRC, summed
 *
 * Following the tables again costs no more than remembering the ports would.
 */
void softib_route_charge(struct softib_route *route, struct softib_port *from, u32 packets,
			 u32 bytes)
{
	struct softib_port *out = from, *in;
	const struct softib_cable *cable;
	u32 left = route->cables;

	rcu_read_lock();
	while (left-- && out) {
		cable = rcu_dereference(out->cable);
		if (!cable || cable->udp)
			break;
		in = softib_cable_peer(cable, out);
		softib_traffic_add(&out->counters.xmit, route->dlid, route->sl, packets, bytes);
		softib_traffic_add(&in->counters.rcv, route->dlid, route->sl, packets, bytes);
		if (!softib_node_is_switch(in->node))
			break;
		out = softib_linear_lookup(in->node, route->dlid);
	}
	rcu_read_unlock();
}
