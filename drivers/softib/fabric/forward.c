// SPDX-License-Identifier: GPL-2.0
/*
 * Packets move in their sender's context, under RCU and without locks. Nothing
 * recurses: whatever reaches a port joins a list, which is worked until empty.
 */

#include <linux/bitops.h>

#include "fabric/hop.h"
#include "fabric/pace/pace.h"
#include "fabric/state.h"
#include "link/cable.h"
#include "link/capture.h"
#include "link/fault.h"
#include "link/packet.h"
#include "link/udp.h"
#include "proto/mad.h"
#include "proto/packet.h"

/*
 * The travels of one packet, its copies and its response. They share a budget, because a hop limit
 * alone would let a multicast loop, or a loop with duplication, grow exponentially.
 */
struct journey {
	struct list_head arrivals;	/* packets that have reached a port */
	u32 budget;			/* how many more cables they may cross */
};

static void forward_discard(struct softib_port *port, enum softib_drop reason,
			    struct softib_packet *packet)
{
	softib_drop_report(port, reason, &packet->hdr);
	if (reason == SOFTIB_DROP_OUTBOUND_PKEY || reason == SOFTIB_DROP_INBOUND_PKEY)
		softib_agents->bad_pkey(port, &packet->hdr);
	softib_packet_free(packet);
}

static void forward_count(struct softib_port *port, enum softib_direction direction,
			  const struct softib_hdr *hdr)
{
	struct softib_meter *meter = softib_meter_get(&port->counters, direction, hdr);

	if (meter)
		softib_meter_add(meter, 1, softib_packet_bytes(hdr));
}

static void forward_enqueue(struct journey *journey, struct softib_port *in,
			    struct softib_packet *packet, bool for_end_port)
{
	packet->at = in;
	packet->for_end_port = for_end_port;
	list_add_tail(&packet->link, &journey->arrivals);
}

/* A packet reaches end @to of a cable that is not plain. */
static void forward_emerge(struct journey *journey, struct softib_cable *cable, unsigned int to,
			   struct softib_packet *packet)
{
	struct softib_port *in = cable->ends[to];
	int err;

	if (softib_port_state(in ? in : cable->ends[0]) == SOFTIB_LINK_DOWN) {
		softib_packet_free(packet);
		return;
	}
	if (!in) {
		softib_packet_encode(packet);
		if (!softib_udp_send(cable->udp, packet))
			forward_discard(cable->ends[0], SOFTIB_DROP_CONGESTION, packet);
		return;
	}

	err = softib_packet_decode(packet);
	softib_capture_tap(cable, in, packet, err ? SOFTIB_TAP_DAMAGED : SOFTIB_TAP_RECEIVED);
	if (!err) {
		/* The headers may change before the next cable. */
		packet->wire = NULL;
		forward_enqueue(journey, in, packet, false);
		return;
	}
	atomic_inc(&cable->damaged[to]);
	forward_discard(in, SOFTIB_DROP_DAMAGED, packet);
}

/* A packet enters a cable that is not plain, towards end @to. */
static void forward_carry(struct journey *journey, struct softib_cable *cable, unsigned int to,
			  struct softib_packet *packet)
{
	struct softib_port *sender = cable->ends[cable->udp ? 0 : !to];
	struct softib_fault *fault = softib_cable_fault(cable);
	struct softib_packet *next;
	LIST_HEAD(survivors);

	if (!fault) {
		forward_emerge(journey, cable, to, packet);
		return;
	}
	if (!softib_fault_apply(fault, to, packet, &survivors))
		softib_drop_report(sender, SOFTIB_DROP_CONGESTION, NULL);
	list_for_each_entry_safe(packet, next, &survivors, link)
		forward_emerge(journey, cable, to, packet);
}

static void forward_launch(struct journey *journey, struct softib_port *out,
			   struct softib_cable *cable, struct softib_packet *packet)
{
	packet->flow = NULL;
	forward_count(out, SOFTIB_XMIT, &packet->hdr);
	if (softib_cable_is_plain(cable)) {
		forward_enqueue(journey, softib_cable_peer(cable, out), packet, false);
		return;
	}
	softib_capture_tap(cable, out, packet, SOFTIB_TAP_SENT);
	forward_carry(journey, cable, softib_cable_far_end(cable, out), packet);
}

/* Management packets are never paced: they time out in real time, and must pass a deadlock. */
static bool is_for_managers(const struct softib_hdr *hdr)
{
	return softib_is_management(hdr) ||
	       (softib_opcode_flags(hdr->opcode) & SOFTIB_HAS_DETH &&
		min(hdr->dest_qpn, hdr->src_qpn) <= SOFTIB_QPN_GSI);
}

/* The IB core queries the SA before its port is Active. Those losses do not count as errors. */
static bool is_premature(const struct softib_port *in, const struct softib_port *out,
			 const struct softib_hdr *hdr)
{
	return in == out && hdr->dest_qpn == SOFTIB_QPN_GSI &&
	       softib_port_state(out) != SOFTIB_LINK_DOWN;
}

static void forward_transmit(struct journey *journey, struct softib_port *in,
			     struct softib_port *out, struct softib_packet *packet)
{
	struct softib_cable *cable = rcu_dereference(out->cable);
	struct softib_hdr *hdr = &packet->hdr;
	enum softib_drop reason;
	u8 vl;

	reason = softib_egress_check(in, out, hdr, &vl);
	if (!cable)
		reason = SOFTIB_DROP_PORT_NOT_ACTIVE;
	else if (hdr->payload_len > softib_port_mtu(out))
		reason = SOFTIB_DROP_TOO_LONG;
	else if (!journey->budget)
		reason = SOFTIB_DROP_STORM;
	if (reason == SOFTIB_DROP_PORT_NOT_ACTIVE && is_premature(in, out, hdr)) {
		softib_packet_free(packet);
		return;
	}
	if (reason != SOFTIB_DROP_NONE) {
		forward_discard(out, reason, packet);
		return;
	}

	journey->budget--;
	if (softib_is_paced() && !is_for_managers(hdr)) {
		softib_pace_send(in, out, vl, packet);
		return;
	}
	hdr->vl = vl;
	forward_launch(journey, out, cable, packet);
}

/* Copies a multicast packet to a switch's output ports. Port 0 has no use for one. */
static void forward_replicate(struct journey *journey, struct softib_port *in,
			      struct softib_packet *packet)
{
	struct softib_port *out, *previous = NULL;
	struct softib_node *node = in->node;
	struct softib_packet *copy;
	unsigned int position, bit;

	for (position = 0; position < softib_mft_positions(node); position++) {
		unsigned long ports = softib_multicast_lookup(node, packet->hdr.dlid, position);

		for_each_set_bit(bit, &ports, SOFTIB_MFT_POSITION_PORTS) {
			out = softib_node_port(node, position * SOFTIB_MFT_POSITION_PORTS + bit);
			if (!out || out == in || !out->number)
				continue;
			/* Sending lags by one port, so that the last gets the original. */
			copy = previous ? softib_packet_clone(packet, GFP_ATOMIC) : NULL;
			if (copy)
				forward_transmit(journey, in, previous, copy);
			else if (previous)
				softib_drop_report(previous, SOFTIB_DROP_CONGESTION, &packet->hdr);
			previous = out;
		}
	}

	if (previous)
		forward_transmit(journey, in, previous, packet);
	else
		softib_packet_free(packet);
}

/* Forwards a packet within a switch, by its DLID. */
static void forward_relay(struct journey *journey, struct softib_port *in,
			  struct softib_packet *packet)
{
	u16 dlid = packet->hdr.dlid;
	struct softib_port *out;

	if (packet->hops++ >= SOFTIB_MAX_HOPS) {
		forward_discard(in, SOFTIB_DROP_LOOP, packet);
		return;
	}
	if (softib_lid_is_multicast(dlid)) {
		forward_replicate(journey, in, packet);
		return;
	}

	out = softib_linear_lookup(in->node, dlid);
	if (out && !out->number && softib_port_has_lid(out, dlid))
		forward_enqueue(journey, in, packet, true);
	else if (out && out->number && out != in)
		forward_transmit(journey, in, out, packet);
	else
		forward_discard(in, out == in ? SOFTIB_DROP_LOOP : SOFTIB_DROP_UNROUTED, packet);
}

/* Starts a packet from an end port. */
static void forward_originate(struct journey *journey, struct softib_port *port,
			      struct softib_packet *packet)
{
	struct softib_hdr *hdr = &packet->hdr;
	struct softib_packet *copy;

	if (softib_node_is_switch(port->node)) {
		forward_count(port, SOFTIB_XMIT, hdr);
		forward_relay(journey, port, packet);
		return;
	}
	if (softib_port_has_lid(port, hdr->dlid) &&
	    (softib_is_management(hdr) || softib_port_can_send(port, hdr))) {
		forward_enqueue(journey, port, packet, true);
		return;
	}

	if (softib_lid_is_multicast(hdr->dlid) && softib_port_can_send(port, hdr)) {
		copy = softib_packet_clone(packet, GFP_ATOMIC);
		if (copy)
			forward_enqueue(journey, port, copy, true);
	} else if (hdr->dlid == SOFTIB_LID_PERMISSIVE) {
		hdr->slid = SOFTIB_LID_PERMISSIVE;
	}
	forward_transmit(journey, port, port, packet);
}

/* Offers a MAD to the agents of the node that @in belongs to, and sends on what they leave. */
static void forward_mad(struct journey *journey, struct softib_port *in,
			struct softib_packet *packet)
{
	struct softib_step step = softib_agents->receive(in, packet);
	struct softib_port *end = softib_end_port(in);

	switch (step.kind) {
	case SOFTIB_STEP_PORT:
		packet->hdr.slid = SOFTIB_LID_PERMISSIVE;
		packet->hdr.dlid = SOFTIB_LID_PERMISSIVE;
		forward_transmit(journey, end, step.port, packet);
		break;
	case SOFTIB_STEP_LID:
		packet->hdr.slid = softib_port_lid(end);
		packet->hdr.dlid = step.lid;
		fallthrough;
	case SOFTIB_STEP_REPLY:
		forward_originate(journey, end, packet);
		break;
	case SOFTIB_STEP_DROP:
		forward_discard(in, SOFTIB_DROP_BAD_PATH, packet);
		break;
	default:
		softib_packet_free(packet);
	}
}

static bool is_mad(const struct softib_hdr *hdr)
{
	return hdr->opcode == (SOFTIB_UD | SOFTIB_SEND_ONLY) && hdr->dest_qpn <= SOFTIB_QPN_GSI &&
	       hdr->payload_len == SOFTIB_MAD_BYTES;
}

/* SMInfo is for a manager, and every other query is for the node's agent. */
static bool is_subnet_query(const struct softib_packet *packet)
{
	return is_mad(&packet->hdr) && softib_is_management(&packet->hdr) &&
	       softib_mad_is_get_or_set(packet->payload) &&
	       iba_get(packet->payload, MADH_ATTRIBUTE) != SOFTIB_ATTR_SM_INFO;
}

/* Gives a packet that came by @in to its node's client, or else to its agents. */
static void forward_deliver(struct journey *journey, struct softib_port *in,
			    struct softib_packet *packet)
{
	struct softib_client *client = softib_port_client(in);
	struct softib_port *end = softib_end_port(in);
	const struct softib_hdr *hdr = &packet->hdr;
	bool for_qp0 = hdr->dest_qpn == SOFTIB_QPN_SMI;

	if (softib_is_management(hdr) != for_qp0) {
		forward_discard(in, SOFTIB_DROP_WRONG_VL, packet);
		return;
	}
	if (client && (READ_ONCE(client->registered) || !is_subnet_query(packet))) {
		client->ops->receive(client, in->number, packet);
		return;
	}

	if (end != in && hdr->dlid != SOFTIB_LID_PERMISSIVE)
		forward_count(end, SOFTIB_RCV, hdr);
	if (is_mad(hdr))
		forward_mad(journey, in, packet);
	else
		softib_packet_free(packet);
}

/* A packet has come off the cable in port @in. */
static void forward_receive(struct journey *journey, struct softib_port *in,
			    struct softib_packet *packet)
{
	const struct softib_hdr *hdr = &packet->hdr;

	if (!softib_port_can_receive(in, hdr)) {
		softib_packet_free(packet);
		return;
	}

	forward_count(in, SOFTIB_RCV, hdr);
	if (!softib_inbound_pkey_ok(in, hdr))
		forward_discard(in, SOFTIB_DROP_INBOUND_PKEY, packet);
	else if (softib_is_management(hdr) && hdr->dlid == SOFTIB_LID_PERMISSIVE)
		forward_deliver(journey, in, packet);
	else if (softib_node_is_switch(in->node))
		forward_relay(journey, in, packet);
	else if (softib_port_has_lid(in, hdr->dlid) || softib_lid_is_multicast(hdr->dlid))
		forward_deliver(journey, in, packet);
	else
		forward_discard(in, SOFTIB_DROP_WRONG_LID, packet);
}

static void forward_begin(struct journey *journey) __acquires(RCU)
{
	INIT_LIST_HEAD(&journey->arrivals);
	/* The budget is enough for a multicast to every port, or a request and its response. */
	journey->budget = READ_ONCE(softib_port_total) + 4 * SOFTIB_MAX_HOPS;
	rcu_read_lock();
}

static void forward_finish(struct journey *journey) __releases(RCU)
{
	struct softib_packet *packet;

	while (!list_empty(&journey->arrivals)) {
		packet = list_first_entry(&journey->arrivals, struct softib_packet, link);
		list_del(&packet->link);
		if (packet->for_end_port)
			forward_deliver(journey, packet->at, packet);
		else
			forward_receive(journey, packet->at, packet);
	}
	rcu_read_unlock();
}

/**
 * softib_port_send() - carry a packet as far as it gets
 * @port: the end port that sends it
 * @packet: the packet, which the fabric takes. Its VL is 15 from QP0, and else 0.
 *
 * Context: process context; does not sleep.
 */
void softib_port_send(struct softib_port *port, struct softib_packet *packet)
{
	struct journey journey;

	forward_begin(&journey);
	packet->hops = 0;
	forward_originate(&journey, port, packet);
	forward_finish(&journey);
}

/* Takes an undecoded packet from the far end of a UDP cable. */
void softib_forward_remote(struct softib_cable *cable, struct softib_packet *packet)
{
	struct journey journey;

	forward_begin(&journey);
	forward_carry(&journey, cable, 0, packet);
	forward_finish(&journey);
}

/* Takes a packet that a fault has held back on its way to end @to. */
void softib_forward_delayed(struct softib_cable *cable, unsigned int to,
			    struct softib_packet *packet)
{
	struct journey journey;

	forward_begin(&journey);
	forward_emerge(&journey, cable, to, packet);
	forward_finish(&journey);
}

/* Takes a packet that a paced port has finished sending. */
void softib_forward_paced(struct softib_port *out, struct softib_packet *packet)
{
	struct softib_cable *cable;
	struct journey journey;

	forward_begin(&journey);
	cable = rcu_dereference(out->cable);
	if (cable)
		forward_launch(&journey, out, cable, packet);
	else
		softib_packet_free(packet);
	forward_finish(&journey);
}
