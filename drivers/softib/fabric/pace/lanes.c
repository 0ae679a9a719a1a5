// SPDX-License-Identifier: GPL-2.0
/*
 * The queues of a paced fabric. A QP's packets wait in a flow, and enter their port at the QP's
 * static rate and as congestion control allows. Each port has a lane for each VL.
 *
 * A packet in a switch waits in a lane of the port that it will leave by, and meanwhile takes up
 * the input buffer of the port that it came by, packet->at. One link alone fills an input buffer,
 * a packet at a time. So the sender's credits are simply the room in that buffer, and nothing
 * needs to be reserved for the packet on the wire.
 */
#include <linux/bitops.h>
#include <linux/slab.h>

#include "fabric/pace/model.h"
#include "link/cable.h"

/* An input buffer has 32 KiB for each VL. */
#define BUFFER_CREDITS		512
/* UDP cables, delayed cables and the packets of a destroyed QP ignore credits, up to this many. */
#define OVERRUN_CREDITS		(32 * BUFFER_CREDITS)
/*
 * A responder cannot wait for room in its flow, so its packets are dropped beyond this size. A
 * requester's window lets it ask for only half as much, unless it repeats its requests.
 */
#define OVERRUN_BYTES		(34 * SOFTIB_FLOW_BYTES)
/* PortXmitWait rises at least this often while a port waits. */
#define COUNT_WAIT_NS		100000000ULL
#define HOQ_LIFE_MAX		19
#define STALL_LIFETIMES		8

/* One VL of a port */
struct lane {
	struct list_head packets;	/* the first from each input port, so those take turns */
	u32 queued;			/* the size in credits of @packets and their followers */
	u32 buffered;			/* the credits of the input buffer that are in use */
	u64 head_since;			/* when the first of @packets became the first */
	u64 stalled_until;		/* until then, every packet for this lane is discarded */
	u8 discards;			/* packets in a row that outlived their lifetime */
};

/* A port has lanes from its first data packet until it is Down and its buffers are empty. */
struct softib_lanes {
	struct softib_event event;	/* the end of @sending, or the next look at what waits */
	struct softib_port *port;
	struct softib_packet *sending;	/* the packet on the wire, or NULL */
	unsigned long busy;		/* a bit for each lane that is in use or stalled */
	bool waiting;			/* there are packets, and none may go */
	u64 waiting_since;		/* PortXmitWait has been counted up to this time */
	struct softib_arbiter arbiter;
	struct lane vl[SOFTIB_DATA_VLS];
};

#define for_each_lane(lane, lanes) \
	for ((lane) = (lanes)->vl; (lane) < (lanes)->vl + SOFTIB_DATA_VLS; (lane)++)

static u32 packet_credits(const struct softib_packet *packet)
{
	return DIV_ROUND_UP(softib_packet_bytes(&packet->hdr), SOFTIB_CREDIT_BYTES);
}

static struct softib_packet *lane_head(struct lane *lane)
{
	return list_first_entry_or_null(&lane->packets, struct softib_packet, link);
}

/* Returns NULL if the far end is idle, or on another machine. */
static struct softib_lanes *lanes_of_peer(const struct softib_port *port)
{
	const struct softib_cable *cable = rcu_dereference(port->cable);
	const struct softib_port *peer = cable ? softib_cable_peer(cable, port) : NULL;

	return peer ? peer->lanes : NULL;
}

static u32 lane_credits(const struct softib_lanes *lanes, unsigned int vl)
{
	const struct softib_lanes *peer = lanes_of_peer(lanes->port);

	return BUFFER_CREDITS - (peer ? min_t(u32, peer->vl[vl].buffered, BUFFER_CREDITS) : 0);
}

static void lanes_free_if_down(struct softib_lanes *lanes)
{
	const struct lane *lane;

	if (softib_port_state(lanes->port) != SOFTIB_LINK_DOWN ||
	    softib_event_pending(&lanes->event))
		return;
	for_each_lane(lane, lanes)
		if (lane->buffered)
			return;
	lanes->port->lanes = NULL;
	kfree(lanes);
}

/* Frees the input buffer of a packet that has been sent or discarded. */
static void lanes_return_credits(struct softib_scheduler *sched, struct softib_packet *packet)
{
	struct softib_lanes *upstream;

	if (!packet->at)
		return;
	packet->at->lanes->vl[packet->in_vl].buffered -= packet_credits(packet);
	upstream = lanes_of_peer(packet->at);
	if (upstream && upstream->waiting)
		softib_event_in(sched, &upstream->event, 0);
	lanes_free_if_down(packet->at->lanes);
}

static void lanes_release_flow(struct softib_scheduler *sched, struct softib_packet *packet)
{
	struct softib_flow *flow = packet->flow;

	if (!flow)
		return;
	packet->flow = NULL;
	flow->head = NULL;
	softib_event_in(sched, &flow->event, flow->gap);
}

static void lane_put(struct softib_scheduler *sched, struct lane *lane,
		     struct softib_packet *packet)
{
	struct softib_packet *first;

	if (!lane->queued)
		lane->head_since = sched->now;
	lane->queued += packet_credits(packet);
	INIT_LIST_HEAD(&packet->followers);
	list_for_each_entry(first, &lane->packets, link) {
		if (!packet->at)
			break;
		if (first->at == packet->at) {
			list_add_tail(&packet->link, &first->followers);
			return;
		}
	}
	list_add_tail(&packet->link, &lane->packets);
}

static struct softib_packet *lane_take(struct softib_scheduler *sched, struct lane *lane)
{
	struct softib_packet *packet = lane_head(lane), *next;

	next = list_first_entry_or_null(&packet->followers, struct softib_packet, link);
	if (next) {
		list_move_tail(&next->link, &lane->packets);
		list_splice(&packet->followers, &next->followers);
	}
	list_del(&packet->link);
	lane->queued -= packet_credits(packet);
	lane->head_since = sched->now;
	lanes_release_flow(sched, packet);
	return packet;
}

static void lanes_discard(struct softib_scheduler *sched, struct softib_lanes *lanes,
			  struct softib_packet *packet, enum softib_drop reason)
{
	softib_drop_report(lanes->port, reason, &packet->hdr);
	lanes_return_credits(sched, packet);
	softib_packet_free(packet);
}

/* Returns the head-of-queue lifetime, or 0 for none. Only switches have one. */
static u64 lanes_lifetime(const struct softib_scheduler *sched, const struct softib_port *port)
{
	const u8 life = READ_ONCE(port->hoq_life);

	if (!softib_node_is_switch(port->node) || life > HOQ_LIFE_MAX)
		return 0;
	return softib_stretch_ns(4096ULL << life, sched->divisor);
}

/* Discards what has waited too long. Returns the time until the lane needs another look, or 0. */
static u64 lane_expire(struct softib_scheduler *sched, struct softib_lanes *lanes,
		       struct lane *lane)
{
	const u64 lifetime = lane->queued ? lanes_lifetime(sched, lanes->port) : 0;

	if (lifetime && sched->now - lane->head_since >= lifetime) {
		lanes_discard(sched, lanes, lane_take(sched, lane), SOFTIB_DROP_HOQ_LIFETIME);
		lane->discards = lane->discards % U8_MAX + 1;
		if (lane->discards == READ_ONCE(lanes->port->vl_stall_count))
			lane->stalled_until = sched->now + STALL_LIFETIMES * lifetime;
	}
	if (lane->stalled_until > sched->now) {
		while (lane->queued)
			lanes_discard(sched, lanes, lane_take(sched, lane), SOFTIB_DROP_STALLED);
		lane->discards = 0;
		return lane->stalled_until - sched->now;
	}
	if (!lane->queued)
		return 0;
	return lifetime ? min(lane->head_since + lifetime - sched->now, COUNT_WAIT_NS) :
			  COUNT_WAIT_NS;
}

/* A tick of PortXmitWait is the time that the link takes for one word of PortXmitData. */
static void lanes_count_wait(const struct softib_scheduler *sched, struct softib_lanes *lanes)
{
	const u64 ns = sched->now - lanes->waiting_since;
	struct softib_port *port = lanes->port;

	if (lanes->waiting)
		softib_count_wait(&port->counters, div64_u64(ns * softib_rate_mbps(port->active),
							     32000ULL * sched->divisor));
	lanes->waiting = false;
	lanes->waiting_since = sched->now;
}

/* Returns the VL that sends next, or -ENOENT. @queued has a bit for each lane with packets. */
static int lanes_arbitrate(struct softib_lanes *lanes, unsigned long queued)
{
	const struct softib_port *port = lanes->port;
	const struct softib_table *table = &port->node->vl_arbitration;
	struct softib_arbitration tables;
	u8 ready[SOFTIB_DATA_VLS] = {};
	unsigned int vl;

	for_each_set_bit(vl, &queued, SOFTIB_DATA_VLS) {
		const u32 credits = packet_credits(lane_head(&lanes->vl[vl]));

		if (credits > lane_credits(lanes, vl))
			continue;
		/* With blank tables and no rival, there is nothing to arbitrate. */
		if (queued == BIT(vl) && !READ_ONCE(table->chunks))
			return vl;
		ready[vl] = credits;
	}
	softib_table_read(table, softib_vl_arbitration_offset(port, false), tables.low,
			  sizeof(tables.low));
	softib_table_read(table, softib_vl_arbitration_offset(port, true), tables.high,
			  sizeof(tables.high));
	tables.high_limit = READ_ONCE(port->vl_high_limit);
	return softib_arbitrate(&lanes->arbiter, &tables, ready);
}

static void lanes_start(struct softib_scheduler *sched, struct softib_lanes *lanes, int vl)
{
	struct lane *lane = &lanes->vl[vl];
	struct softib_packet *packet = lane_take(sched, lane);
	struct softib_port *port = lanes->port;

	/* A port whose neighbour is filling up is a victim of congestion, and not its root. */
	if (lane->queued)
		softib_congestion_mark(port, &packet->hdr, lane->queued,
				       lane_credits(lanes, vl) < BUFFER_CREDITS / 2,
				       softib_scheduler_ticks(sched));
	else
		lanes->busy &= ~BIT(vl);
	lane->discards = 0;
	lanes->sending = packet;
	softib_event_in(sched, &lanes->event,
			softib_packet_ns(sched, &packet->hdr, softib_rate_mbps(port->active)));
}

static void lanes_choose(struct softib_scheduler *sched, struct softib_lanes *lanes)
{
	u64 soonest = U64_MAX;
	unsigned long queued = 0;
	int vl;

	lanes_count_wait(sched, lanes);
	for_each_set_bit(vl, &lanes->busy, SOFTIB_DATA_VLS) {
		const u64 next_look = lane_expire(sched, lanes, &lanes->vl[vl]);

		if (next_look)
			soonest = min(soonest, next_look);
		else
			lanes->busy &= ~BIT(vl);
		if (lanes->vl[vl].queued)
			queued |= BIT(vl);
	}
	vl = queued ? lanes_arbitrate(lanes, queued) : -ENOENT;
	lanes->waiting = queued && vl < 0;
	if (vl >= 0)
		lanes_start(sched, lanes, vl);
	else if (soonest != U64_MAX)
		softib_event_in(sched, &lanes->event, soonest);
}

/* The next packet is chosen in an event of its own, once this one is in the peer's buffer. */
static struct softib_packet *lanes_run(struct softib_scheduler *sched, struct softib_event *event)
{
	struct softib_lanes *lanes = container_of(event, struct softib_lanes, event);
	struct softib_packet *packet = lanes->sending;

	if (!packet) {
		lanes_choose(sched, lanes);
		return NULL;
	}
	lanes->sending = NULL;
	lanes_return_credits(sched, packet);
	packet->at = lanes->port;
	if (lanes->busy)
		softib_event_in(sched, event, 0);
	return packet;
}

static struct softib_lanes *lanes_provide(struct softib_port *port)
{
	struct softib_lanes *lanes = port->lanes;
	struct lane *lane;

	if (lanes)
		return lanes;
	lanes = kzalloc(sizeof(*lanes), GFP_ATOMIC | __GFP_NOWARN);
	if (!lanes)
		return NULL;
	softib_event_init(&lanes->event);
	lanes->event.run = lanes_run;
	lanes->port = port;
	for_each_lane(lane, lanes)
		INIT_LIST_HEAD(&lane->packets);
	port->lanes = lanes;
	return lanes;
}

static enum softib_drop lanes_admit(struct softib_port *out, const struct softib_packet *packet)
{
	struct softib_port *in = packet->at;
	u32 used;

	/* A port that has been flushed must not get lanes again: its node may be going. */
	if (softib_port_state(out) != SOFTIB_LINK_ACTIVE)
		return SOFTIB_DROP_PORT_NOT_ACTIVE;
	if (in && packet->in_vl >= SOFTIB_DATA_VLS)
		return SOFTIB_DROP_NO_VL;
	if (!lanes_provide(out) || (in && !lanes_provide(in)))
		return SOFTIB_DROP_CONGESTION;
	used = in ? in->lanes->vl[packet->in_vl].buffered : out->lanes->vl[packet->hdr.vl].queued;
	return packet->flow || used < OVERRUN_CREDITS ? SOFTIB_DROP_NONE : SOFTIB_DROP_CONGESTION;
}

/* Takes a packet that may leave by @out. packet->at is NULL if it starts there. */
void softib_lanes_add(struct softib_scheduler *sched, struct softib_port *out,
		      struct softib_packet *packet)
{
	const enum softib_drop reason = lanes_admit(out, packet);

	if (reason != SOFTIB_DROP_NONE) {
		softib_drop_report(out, reason, &packet->hdr);
		lanes_release_flow(sched, packet);
		softib_packet_free(packet);
		return;
	}
	if (packet->at)
		packet->at->lanes->vl[packet->in_vl].buffered += packet_credits(packet);
	lane_put(sched, &out->lanes->vl[packet->hdr.vl], packet);
	out->lanes->busy |= BIT(packet->hdr.vl);
	if (!out->lanes->sending)
		softib_event_in(sched, &out->lanes->event, 0);
}

/* Discards what was to leave by a port that has gone down. What came by it stays. */
void softib_lanes_flush(struct softib_scheduler *sched, struct softib_port *port)
{
	struct softib_lanes *lanes = port->lanes;
	struct lane *lane;

	if (!lanes)
		return;
	lanes_count_wait(sched, lanes);
	if (lanes->sending)
		lanes_discard(sched, lanes, lanes->sending, SOFTIB_DROP_PORT_NOT_ACTIVE);
	lanes->sending = NULL;
	for_each_lane(lane, lanes) {
		while (lane->queued)
			lanes_discard(sched, lanes, lane_take(sched, lane),
				      SOFTIB_DROP_PORT_NOT_ACTIVE);
		lane->stalled_until = 0;
	}
	softib_event_cancel(sched, &lanes->event);
	lanes_free_if_down(lanes);
}

static struct softib_packet *flow_take(struct softib_flow *flow)
{
	struct softib_packet *packet = list_first_entry(&flow->packets, struct softib_packet, link);

	list_del(&packet->link);
	WRITE_ONCE(flow->bytes, flow->bytes - softib_packet_bytes(&packet->hdr));
	return packet;
}

static u64 flow_gap(const struct softib_scheduler *sched, const struct softib_flow *flow,
		    const struct softib_hdr *hdr)
{
	u64 ns, pause, gap = hdr->static_mbps ? softib_packet_ns(sched, hdr, hdr->static_mbps) : 0;

	if (!flow->port->congestion)
		return gap;
	ns = softib_packet_ns(sched, hdr, softib_rate_mbps(flow->port->active));
	pause = softib_congestion_delay(flow->port, flow->index, hdr->sl, ns,
					softib_scheduler_ticks(sched));
	return pause ? max(gap, ns + pause) : gap;
}

static struct softib_packet *flow_run(struct softib_scheduler *sched, struct softib_event *event)
{
	struct softib_flow *flow = container_of(event, struct softib_flow, event);

	if (!flow->bytes) {
		sched->late += READ_ONCE(flow->blocked);
		return NULL;
	}
	flow->head = flow_take(flow);
	flow->gap = flow_gap(sched, flow, &flow->head->hdr);
	softib_lanes_add(sched, flow->port, flow->head);
	if (READ_ONCE(flow->blocked) && flow->bytes < SOFTIB_FLOW_BYTES)
		flow->wake(flow->context);
	return NULL;
}

/* Prepares a flow that is all zeroes. */
void softib_flow_init(struct softib_flow *flow, struct softib_ccti *index,
		      void (*wake)(void *context), void *context)
{
	softib_event_init(&flow->event);
	flow->event.run = flow_run;
	INIT_LIST_HEAD(&flow->packets);
	flow->index = index;
	flow->wake = wake;
	flow->context = context;
}

/* Takes a packet of packet->flow, which may leave by @out. */
void softib_flow_add(struct softib_scheduler *sched, struct softib_port *out,
		     struct softib_packet *packet)
{
	struct softib_flow *flow = packet->flow;

	if (flow->port != out)
		softib_flow_end(sched, flow);
	if (flow->bytes >= OVERRUN_BYTES) {
		softib_drop_report(out, SOFTIB_DROP_CONGESTION, &packet->hdr);
		softib_packet_free(packet);
		return;
	}
	flow->port = out;
	list_add_tail(&packet->link, &flow->packets);
	WRITE_ONCE(flow->bytes, flow->bytes + softib_packet_bytes(&packet->hdr));
	if (!flow->head && !softib_event_pending(&flow->event))
		softib_event_in(sched, &flow->event, 0);
}

/* Empties a flow into its port's queue. Its packets' requests may have completed already. */
void softib_flow_end(struct softib_scheduler *sched, struct softib_flow *flow)
{
	if (flow->head)
		flow->head->flow = NULL;
	flow->head = NULL;
	while (flow->bytes) {
		struct softib_packet *packet = flow_take(flow);

		packet->flow = NULL;
		softib_lanes_add(sched, flow->port, packet);
	}
	softib_event_cancel(sched, &flow->event);
	flow->port = NULL;
	WRITE_ONCE(flow->blocked, false);
}
