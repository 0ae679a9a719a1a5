// SPDX-License-Identifier: GPL-2.0
/*
 * Packets move in their sender's context, under RCU and without locks. Nothing
 * recurses: whatever reaches a port joins a list, which is worked until empty.
 */

#include <linux/bitops.h>

#include "fabric/agent.h"
#include "fabric/cable.h"
#include "fabric/capture.h"
#include "fabric/directed.h"
#include "fabric/fault.h"
#include "fabric/forward.h"
#include "fabric/hop.h"
#include "fabric/packet.h"
#include "fabric/state.h"
#include "fabric/udp.h"
#include "proto/packet.h"

/**
 * struct journey - the travels of one packet, its copies and its response
 * @arrivals: packets that have reached a port
 * @budget: cables that they may still cross. A hop limit alone would let a
 *          multicast loop, or a loop with duplication, grow exponentially.
 */
struct journey {
	struct list_head arrivals;
	u32 budget;
};

static void discard(struct softib_port *port, enum softib_drop reason, struct softib_packet *packet)
{
	softib_drop_report(port, reason, &packet->hdr);
	if (reason == SOFTIB_DROP_OUTBOUND_PKEY || reason == SOFTIB_DROP_INBOUND_PKEY)
		softib_port_bad_pkey(port, &packet->hdr);
	softib_packet_free(packet);
}

static void count(struct softib_traffic *traffic, const struct softib_hdr *hdr)
{
	softib_traffic_add(traffic, hdr->dlid, 1, softib_packet_bytes(hdr));
}

static void enqueue(struct journey *journey, struct softib_port *in, struct softib_packet *packet,
		    bool for_end_port)
{
	packet->at = in;
	packet->for_end_port = for_end_port;
	list_add_tail(&packet->link, &journey->arrivals);
}

/* A packet in wire form reaches end @to of a cable. */
static void emerge(struct journey *journey, struct softib_cable *cable, unsigned int to,
		   struct softib_packet *packet)
{
	struct softib_port *in = cable->ends[to];
	int err;

	if (softib_port_state(in ?: cable->ends[0]) == SOFTIB_LINK_DOWN) {
		softib_packet_free(packet);
		return;
	}
	if (!in) {
		if (!softib_udp_send(cable->udp, packet))
			discard(cable->ends[0], SOFTIB_DROP_CONGESTION, packet);
		return;
	}

	err = softib_packet_decode(packet);
	softib_capture_tap(cable, in, packet, err ? SOFTIB_TAP_DAMAGED : SOFTIB_TAP_RECEIVED);
	if (err)
		discard(in, SOFTIB_DROP_DAMAGED, packet);
	else
		enqueue(journey, in, packet, false);
}

/* A packet in wire form enters a cable, towards end @to. */
static void carry(struct journey *journey, struct softib_cable *cable, unsigned int to,
		  struct softib_packet *packet)
{
	struct softib_port *sender = cable->ends[!to] ?: cable->ends[0];
	struct softib_fault *fault = softib_cable_fault(cable);
	struct softib_packet *next;
	LIST_HEAD(survivors);

	if (!fault) {
		emerge(journey, cable, to, packet);
		return;
	}
	if (!softib_fault_apply(fault, to, packet, &survivors))
		softib_drop_report(sender, SOFTIB_DROP_CONGESTION, NULL);
	list_for_each_entry_safe(packet, next, &survivors, link)
		emerge(journey, cable, to, packet);
}

/* The core asks the SA as soon as it knows its LID. That is no error of a port coming up. */
static bool is_premature(const struct softib_port *in, const struct softib_port *out,
			 const struct softib_hdr *hdr)
{
	return in == out && hdr->dest_qpn == SOFTIB_QPN_GSI &&
	       softib_port_state(out) != SOFTIB_LINK_DOWN;
}

static void transmit(struct journey *journey, struct softib_port *in, struct softib_port *out,
		     struct softib_packet *packet)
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
		discard(out, reason, packet);
		return;
	}

	journey->budget--;
	hdr->vl = vl;
	count(&out->xmit, hdr);
	if (softib_cable_is_plain(cable)) {
		enqueue(journey, softib_cable_peer(cable, out), packet, false);
		return;
	}
	softib_packet_encode(packet);
	softib_capture_tap(cable, out, packet, SOFTIB_TAP_SENT);
	carry(journey, cable, softib_cable_far_end(cable, out), packet);
}

/* No agent takes multicast, so port 0 gets no copy. */
static void replicate(struct journey *journey, struct softib_port *in, struct softib_packet *packet)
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
			/* Running one port behind saves the last one a copy. */
			copy = previous ? softib_packet_clone(packet, GFP_ATOMIC) : NULL;
			if (copy)
				transmit(journey, in, previous, copy);
			else if (previous)
				softib_drop_report(previous, SOFTIB_DROP_CONGESTION, &packet->hdr);
			previous = out;
		}
	}

	if (previous)
		transmit(journey, in, previous, packet);
	else
		softib_packet_free(packet);
}

/* Forwards a packet within a switch, by its DLID. */
static void relay(struct journey *journey, struct softib_port *in, struct softib_packet *packet)
{
	u16 dlid = packet->hdr.dlid;
	struct softib_port *out;

	if (packet->hops++ >= SOFTIB_MAX_HOPS) {
		discard(in, SOFTIB_DROP_LOOP, packet);
		return;
	}
	if (softib_lid_is_multicast(dlid)) {
		replicate(journey, in, packet);
		return;
	}

	out = softib_linear_lookup(in->node, dlid);
	if (out && !out->number && softib_port_has_lid(out, dlid))
		enqueue(journey, in, packet, true);
	else if (out && out->number && out != in)
		transmit(journey, in, out, packet);
	else
		discard(in, out == in ? SOFTIB_DROP_LOOP : SOFTIB_DROP_UNROUTED, packet);
}

/* Starts a packet from an end port. */
static void originate(struct journey *journey, struct softib_port *port,
		      struct softib_packet *packet)
{
	struct softib_hdr *hdr = &packet->hdr;
	struct softib_packet *copy;

	if (softib_node_is_switch(port->node)) {
		count(&port->xmit, hdr);
		relay(journey, port, packet);
		return;
	}
	if (softib_port_has_lid(port, hdr->dlid) &&
	    (softib_is_management(hdr) || softib_port_can_send(port, hdr))) {
		enqueue(journey, port, packet, true);
		return;
	}

	if (softib_lid_is_multicast(hdr->dlid) && softib_port_can_send(port, hdr)) {
		copy = softib_packet_clone(packet, GFP_ATOMIC);
		if (copy)
			enqueue(journey, port, copy, true);
	} else if (hdr->dlid == SOFTIB_LID_PERMISSIVE) {
		hdr->slid = SOFTIB_LID_PERMISSIVE;
	}
	transmit(journey, port, port, packet);
}

/* Sends a directed-route SMP on from the node that @in belongs to. */
static void take_step(struct journey *journey, struct softib_port *in, struct softib_step step,
		      struct softib_packet *packet)
{
	struct softib_port *end = softib_end_port(in);

	if (step.kind == SOFTIB_STEP_PORT) {
		packet->hdr.slid = SOFTIB_LID_PERMISSIVE;
		packet->hdr.dlid = SOFTIB_LID_PERMISSIVE;
		transmit(journey, end, step.port, packet);
	} else if (step.kind == SOFTIB_STEP_LID) {
		packet->hdr.slid = softib_port_lid(end);
		packet->hdr.dlid = step.lid;
		originate(journey, end, packet);
	} else {
		discard(in, SOFTIB_DROP_BAD_PATH, packet);
	}
}

static void route_directed(struct journey *journey, struct softib_port *in,
			   struct softib_packet *packet)
{
	struct softib_step step = softib_directed_receive(in, packet->payload);
	u16 slid = packet->hdr.slid;

	if (step.kind == SOFTIB_STEP_AGENT) {
		if (!softib_agent_answer(in, packet)) {
			softib_packet_free(packet);
			return;
		}
		step = softib_directed_reply(in, packet->payload, slid);
	}
	take_step(journey, in, step, packet);
}

static bool is_mad(const struct softib_hdr *hdr)
{
	return hdr->opcode == (SOFTIB_UD | SOFTIB_SEND_ONLY) && hdr->dest_qpn <= SOFTIB_QPN_GSI &&
	       hdr->payload_len == SOFTIB_MAD_BYTES;
}

static bool is_subnet_query(const struct softib_packet *packet)
{
	return is_mad(&packet->hdr) && softib_is_management(&packet->hdr) &&
	       softib_mad_is_get_or_set(packet->payload);
}

/* Gives a packet that came by @in to its node's client, or else to its agents. */
static void deliver(struct journey *journey, struct softib_port *in, struct softib_packet *packet)
{
	struct softib_client *client = softib_port_client(in);
	struct softib_port *end = softib_end_port(in);
	const struct softib_hdr *hdr = &packet->hdr;
	bool for_qp0 = hdr->dest_qpn == SOFTIB_QPN_SMI;

	if (softib_is_management(hdr) != for_qp0) {
		discard(in, SOFTIB_DROP_WRONG_VL, packet);
		return;
	}
	if (client && (READ_ONCE(client->registered) || !is_subnet_query(packet))) {
		client->ops->receive(client, in->number, packet);
		return;
	}

	if (end != in && hdr->dlid != SOFTIB_LID_PERMISSIVE)
		count(&end->rcv, hdr);
	if (!is_mad(hdr))
		softib_packet_free(packet);
	else if (for_qp0 && softib_get(packet->payload, MADH_CLASS) == SOFTIB_CLASS_DIRECTED)
		route_directed(journey, in, packet);
	else if (softib_agent_answer(in, packet))
		originate(journey, end, packet);
	else
		softib_packet_free(packet);
}

/* A packet has come off the cable in port @in. */
static void receive(struct journey *journey, struct softib_port *in, struct softib_packet *packet)
{
	const struct softib_hdr *hdr = &packet->hdr;

	if (!softib_port_can_receive(in, hdr)) {
		softib_packet_free(packet);
		return;
	}

	count(&in->rcv, hdr);
	if (!softib_inbound_pkey_ok(in, hdr))
		discard(in, SOFTIB_DROP_INBOUND_PKEY, packet);
	else if (softib_is_management(hdr) && hdr->dlid == SOFTIB_LID_PERMISSIVE)
		deliver(journey, in, packet);
	else if (softib_node_is_switch(in->node))
		relay(journey, in, packet);
	else if (softib_port_has_lid(in, hdr->dlid) || softib_lid_is_multicast(hdr->dlid))
		deliver(journey, in, packet);
	else
		discard(in, SOFTIB_DROP_WRONG_LID, packet);
}

static void begin(struct journey *journey) __acquires(RCU)
{
	INIT_LIST_HEAD(&journey->arrivals);
	/* Enough for a multicast to every port, or for a request and its response. */
	journey->budget = READ_ONCE(softib_port_total) + 4 * SOFTIB_MAX_HOPS;
	rcu_read_lock();
}

static void finish(struct journey *journey) __releases(RCU)
{
	struct softib_packet *packet;

	while (!list_empty(&journey->arrivals)) {
		packet = list_first_entry(&journey->arrivals, struct softib_packet, link);
		list_del(&packet->link);
		if (packet->for_end_port)
			deliver(journey, packet->at, packet);
		else
			receive(journey, packet->at, packet);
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

	begin(&journey);
	packet->hops = 0;
	originate(&journey, port, packet);
	finish(&journey);
}

/* Takes a packet in wire form from the far end of a UDP cable. */
void softib_forward_remote(struct softib_cable *cable, struct softib_packet *packet)
{
	struct journey journey;

	begin(&journey);
	carry(&journey, cable, 0, packet);
	finish(&journey);
}

/* Takes a packet in wire form that a fault has held back on its way to end @to. */
void softib_forward_delayed(struct softib_cable *cable, unsigned int to,
			    struct softib_packet *packet)
{
	struct journey journey;

	begin(&journey);
	emerge(&journey, cable, to, packet);
	finish(&journey);
}
