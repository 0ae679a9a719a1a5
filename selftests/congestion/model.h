/* SPDX-License-Identifier: GPL-2.0 */
/* Small fabrics around the product's scheduler, with tireless senders and a simulated clock. */
#ifndef SELFTESTS_CONGESTION_MODEL_H
#define SELFTESTS_CONGESTION_MODEL_H

#include <linux/slab.h>

#include "fabric/hop.h"
#include "fabric/pace/model.h"
#include "link/cable.h"

#define MAX_NODES	32
#define SWITCH_PORTS	12
/* 10 Mbit/s on 4xEDR */
#define DIVISOR		10000
#define SECOND		1000000000ULL
/* The size of each packet from LRH to ICRC, and the time that it takes on 4xEDR */
#define PACKET_BYTES	(8 + 12 + 4096 + 4)
#define PACKET_NS	((PACKET_BYTES + 2) * 800ULL)

#define EDR	((struct softib_rate){ SOFTIB_4X, SOFTIB_EDR })
#define EDR_1X	((struct softib_rate){ SOFTIB_1X, SOFTIB_EDR })
#define HDR	((struct softib_rate){ SOFTIB_4X, SOFTIB_HDR })

/* A CA with one QP. Its LID is its index in hosts[]. */
struct host {
	struct softib_port *port;
	struct softib_flow flow;
	struct softib_ccti ccti;
	struct softib_hdr hdr;		/* of what it sends; no DLID for nothing */
	u32 next_psn;			/* at its receiver */
	u32 delivered, gaps;
};

static struct softib_scheduler sched = {
	.divisor = DIVISOR,
	.immediate = LIST_HEAD_INIT(sched.immediate),
};

static struct host hosts[MAX_NODES];
static struct softib_node *nodes[MAX_NODES];
static struct softib_cable cables[MAX_NODES];
static u32 host_count, node_count, cable_count, packets_alive, drops[SOFTIB_DROP_STALLED + 1];
static u64 first_drop_at;

void softib_drop_report(struct softib_port *port, enum softib_drop reason,
			const struct softib_hdr *hdr)
{
	first_drop_at = first_drop_at ?: sched.now;
	drops[reason]++;
}

void softib_packet_free(struct softib_packet *packet)
{
	packets_alive--;
	free(packet);
}

static inline struct softib_node *add_node(enum softib_node_type type, u8 ports)
{
	struct softib_node *node = softib_node_alloc(&(struct softib_node_spec){
		.type = type, .port_count = ports
	});
	struct softib_port *port;

	node->linear_top = MAX_NODES;
	softib_for_each_port(port, node)
		port->hoq_life = 31;
	return nodes[node_count++] = node;
}

static inline struct softib_node *add_switch(void)
{
	return add_node(SOFTIB_NODE_SWITCH, SWITCH_PORTS);
}

static inline struct softib_port *free_port(struct softib_node *node)
{
	struct softib_port *port = softib_node_port(node, 1);

	while (port->cable)
		port++;
	return port;
}

/* Returns the port of @a. */
static inline struct softib_port *join(struct softib_node *a, struct softib_node *b,
				       struct softib_rate rate)
{
	struct softib_cable *cable = &cables[cable_count++];

	*cable = (struct softib_cable){ .ends = { free_port(a), free_port(b) } };
	for (int end = 0; end < 2; end++) {
		cable->ends[end]->cable = cable;
		cable->ends[end]->active = rate;
		cable->ends[end]->state = SOFTIB_LINK_ACTIVE;
	}
	return cable->ends[0];
}

static inline struct softib_port *peer_of(const struct softib_port *port)
{
	return softib_cable_peer(port->cable, port);
}

static inline void route(struct softib_port *out, const struct host *to)
{
	softib_table_write(&out->node->linear, to - hosts, &out->number, 1);
}

static inline void never_called(void *context)
{
	abort();
}

static inline struct host *add_host(struct softib_node *leaf)
{
	struct host *host = &hosts[++host_count];

	host->port = join(add_node(SOFTIB_NODE_CA, 1), leaf, EDR);
	host->hdr = (struct softib_hdr){
		.slid = host_count, .opcode = SOFTIB_WRITE_MIDDLE, .payload_len = 4096
	};
	softib_flow_init(&host->flow, &host->ccti, never_called, NULL);
	route(peer_of(host->port), host);
	return host;
}

/* Routes all that the switch does not know yet through this port. */
static inline void default_route(struct softib_port *out)
{
	for (u32 lid = 1; lid <= host_count; lid++)
		if (!softib_linear_lookup(out->node, lid))
			route(out, &hosts[lid]);
}

static inline void start(struct host *from, const struct host *to, u8 sl)
{
	from->hdr.dlid = to - hosts;
	from->hdr.sl = sl;
}

/* Maps each SL to the VL of its number, everywhere, and gives VLs 0 and 1 these low weights. */
static inline void program_qos(u8 weight0, u8 weight1)
{
	const u8 map[] = { 0x01, 0x23, 0x45, 0x67, 0, 0, 0, 0 }, low[] = { 0, weight0, 1, weight1 };
	struct softib_port *in, *out;

	for (struct softib_node **node = nodes; *node; node++) {
		softib_for_each_port(out, *node) {
			softib_table_write(&out->node->vl_arbitration,
					   softib_vl_arbitration_offset(out, false), low,
					   sizeof(low));
			softib_for_each_port(in, *node)
				softib_table_write(&out->node->sl_to_vl,
						   softib_sl_to_vl_offset(in, out), map,
						   sizeof(map));
		}
	}
}

static inline void transmit(struct softib_port *in, struct softib_port *out,
			    struct softib_packet *packet)
{
	packet->at = in == out ? NULL : in;
	packet->in_vl = packet->hdr.vl;
	packet->hdr.vl = softib_sl_to_vl(in, out, packet->hdr.sl);
	(packet->flow ? softib_flow_add : softib_lanes_add)(&sched, out, packet);
}

static inline void send_packet(struct host *host, const struct softib_hdr *hdr, bool in_flow)
{
	struct softib_packet *packet = calloc(1, sizeof(*packet));

	packets_alive++;
	packet->hdr = *hdr;
	packet->flow = in_flow ? &host->flow : NULL;
	transmit(host->port, host->port, packet);
}

static inline void deliver(const struct softib_hdr *hdr)
{
	struct host *from = &hosts[hdr->slid], *to = &hosts[hdr->dlid];

	if (hdr->becn) {
		softib_congestion_notify(to->port, &to->ccti, hdr, SOFTIB_RC,
					 softib_scheduler_ticks(&sched));
		return;
	}
	from->delivered++;
	from->gaps += hdr->psn != from->next_psn;
	from->next_psn = hdr->psn + 1;
	if (hdr->fecn)
		send_packet(to, &(struct softib_hdr){
			.dlid = hdr->slid, .opcode = SOFTIB_CNP, .becn = true, .sl = hdr->sl,
			.payload_len = SOFTIB_CNP_BYTES
		}, false);
}

static inline void run_for(u64 ns)
{
	const u64 end = sched.now + ns;

	for (;;) {
		struct softib_packet *packet;
		struct softib_port *in;

		for (struct host *host = hosts + 1; host->port; host++)
			for (; host->hdr.dlid && host->flow.bytes < SOFTIB_FLOW_BYTES;
			     host->hdr.psn++)
				send_packet(host, &host->hdr, true);
		if (softib_scheduler_next(&sched) > end)
			break;
		packet = softib_scheduler_step(&sched);
		if (!packet)
			continue;
		in = peer_of(packet->at);
		if (softib_node_is_switch(in->node)) {
			transmit(in, softib_linear_lookup(in->node, packet->hdr.dlid), packet);
		} else {
			deliver(&packet->hdr);
			softib_packet_free(packet);
		}
	}
	sched.now = end;
}

/* Lets the queues settle, and then counts what arrives while 4xEDR could carry so many. */
static inline void measure(u32 packets)
{
	run_for(600 * PACKET_NS);
	for (struct host *host = hosts + 1; host->port; host++)
		host->delivered = 0;
	run_for(packets * PACKET_NS);
}

static inline u64 waited(const struct softib_port *port)
{
	return softib_counter_read(&port->counters, SOFTIB_XMIT_WAIT);
}

/* Sets a congestion control attribute, as a manager would. */
static inline void cc_set(struct softib_port *port, u16 attribute, u32 block, const u8 *data)
{
	u8 mad[SOFTIB_MAD_BYTES] = { 1, SOFTIB_CLASS_CONGESTION, 2, SOFTIB_METHOD_SET };

	iba_set(mad, MADH_ATTRIBUTE, attribute);
	iba_set(mad, MADH_MODIFIER, block);
	memcpy(mad + CC_DATA_OFFSET, data, CC_DATA_BYTES);
	assert(softib_cca(port, mad, 1, 0) == SOFTIB_MAD_ANSWERED && !iba_get(mad, MADH_STATUS));
}

/* Takes every link down, and ends every QP. Nothing may be left of the model after that. */
static inline void dismantle(void)
{
	struct softib_port *port;

	for (struct softib_node **node = nodes; *node; node++) {
		softib_for_each_port(port, *node) {
			port->state = SOFTIB_LINK_DOWN;
			softib_lanes_flush(&sched, port);
		}
	}
	for (struct host *host = hosts + 1; host->port; host++)
		softib_flow_end(&sched, &host->flow);
	for (struct softib_node **node = nodes; *node; node++)
		softib_for_each_port(port, *node)
			assert(!port->lanes);
	assert(!packets_alive && softib_scheduler_next(&sched) == U64_MAX);
}

#endif
