// SPDX-License-Identifier: GPL-2.0
/* A QP's packets enter a paced fabric at its static rate, and as congestion control allows. */
#include "fabric/drop.h"
#include "fabric/scheduler.h"

/* A responder cannot wait, but is asked for half of this at most, unless requests are repeated. */
#define OVERRUN_BYTES	(18 * SOFTIB_FLOW_BYTES)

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
	const u64 ns = softib_packet_ns(sched, hdr, softib_rate_mbps(flow->port->active));
	const u64 delay = softib_congestion_delay(flow->port, flow->index, hdr->sl, ns,
						  softib_scheduler_ticks(sched));

	return max(delay ? ns + delay : 0,
		   hdr->static_mbps ? softib_packet_ns(sched, hdr, hdr->static_mbps) : 0);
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
		flow->wake(flow);
	return NULL;
}

/* For a flow that is all zeroes. */
void softib_flow_init(struct softib_flow *flow, struct softib_ccti *index,
		      void (*wake)(struct softib_flow *flow))
{
	timerqueue_init(&flow->event.node);
	flow->event.run = flow_run;
	INIT_LIST_HEAD(&flow->packets);
	flow->index = index;
	flow->wake = wake;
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
	if (!flow->head && !timerqueue_node_queued(&flow->event.node))
		softib_event_in(sched, &flow->event, 0);
}

/* Leaves the packets to their port: they may belong to requests that have completed. */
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
