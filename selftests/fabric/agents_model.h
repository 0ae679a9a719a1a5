/* SPDX-License-Identifier: GPL-2.0 */
/* Feeds MADs to a node's agents, and checks what must hold whatever they were. */
#ifndef SOFTIB_SELFTESTS_AGENTS_MODEL_H
#define SOFTIB_SELFTESTS_AGENTS_MODEL_H

#include <linux/slab.h>

#include "fabric/hop.h"
#include "fabric/pace/model.h"
#include "mgmt/agents.h"

/* A node whose links have all come up. */
static inline struct softib_node *make_node(enum softib_node_type type, u8 ports, bool enhanced)
{
	struct softib_node_spec spec = {
		.identity.node_guid = 0x1000,
		.type = type,
		.port_count = ports,
		.enhanced_port0 = enhanced,
	};
	struct softib_node *node = softib_node_alloc(&spec);

	for (u32 number = 1; number <= ports; number++)
		softib_node_port(node, number)->state = SOFTIB_LINK_INIT;
	return node;
}

static inline void retrain(struct softib_port *port)
{
	assert(port->number);
	softib_port_set_state(port, port->disabled ? SOFTIB_LINK_DOWN : SOFTIB_LINK_INIT);
}

static inline enum softib_mad_result run_smp(struct softib_port *in, u8 *mad, u64 now)
{
	struct softib_smp smp = {
		.in = in, .mad = mad, .now = now, .check_mkey = true, .retrain = retrain,
	};

	return softib_sma(&smp);
}

/* The data path shifts and indexes by these without looking. */
static inline void check_port(struct softib_port *in, struct softib_port *port)
{
	struct softib_hdr hdr = { .sl = 15, .pkey = 0x8001 };
	u8 vl;

	assert(port->state >= SOFTIB_LINK_DOWN && port->state <= SOFTIB_LINK_ACTIVE);
	assert(softib_port_mtu(port) >= 256 && softib_port_mtu(port) <= SOFTIB_MAX_MTU);
	assert(port->end.lid < SOFTIB_LID_MULTICAST && port->end.lmc <= SOFTIB_MAX_LMC);
	assert(port->pkeys_used <= softib_port_pkey_cap(port));
	assert(port->enabled.width && !(port->enabled.width & ~port->supported.width));
	assert(port->enabled.speed && !(port->enabled.speed & ~port->supported.speed));
	assert(!port->congestion || softib_node_is_switch(port->node) ||
	       port->congestion->ca.limit < SOFTIB_CCT_ENTRIES);
	assert(softib_egress_check(in, port, &hdr, &vl) != SOFTIB_DROP_NONE || vl < 8);
}

static inline void check_node(struct softib_port *in)
{
	struct softib_node *node = in->node;
	struct softib_port *port;

	softib_for_each_port(port, node)
		check_port(in, port);
	if (!softib_node_is_switch(node))
		return;
	assert(node->linear_top < SOFTIB_LFT_CAP);
	softib_linear_lookup(node, node->linear_top);
	softib_multicast_lookup(node, SOFTIB_LID_MULTICAST + SOFTIB_MFT_CAP - 1,
				softib_mft_positions(node) - 1);
}

static inline void check_step(struct softib_port *in, struct softib_step step)
{
	assert(step.kind != SOFTIB_STEP_PORT || (step.port->node == in->node && step.port->number));
}

/* Takes any SOFTIB_MAD_BYTES. Returns whether an agent answered without an error. */
static inline bool feed_mad(struct softib_port *in, const u8 *bytes, u64 now)
{
	u8 *mad = memcpy(malloc(SOFTIB_MAD_BYTES), bytes, SOFTIB_MAD_BYTES);
	bool directed = iba_get(mad, MADH_CLASS) == SOFTIB_CLASS_DIRECTED, good;
	struct softib_step step = { .kind = SOFTIB_STEP_AGENT };
	enum softib_mad_result result = SOFTIB_MAD_IGNORED;

	if (directed)
		step = softib_directed_receive(in, mad);
	if (iba_get(mad, MADH_CLASS) == SOFTIB_CLASS_CONGESTION)
		result = softib_cca(in, mad, now, now);
	else if (step.kind == SOFTIB_STEP_AGENT)
		result = softib_mad_is_smp(mad) ? run_smp(in, mad, now) : softib_pma(in, mad);
	if (directed && result == SOFTIB_MAD_ANSWERED)
		step = softib_directed_reply(in, mad, 1);

	check_step(in, step);
	check_node(in);
	assert(iba_get(mad, MADH_TID) == iba_get(bytes, MADH_TID));
	assert(result != SOFTIB_MAD_ANSWERED ||
	       iba_get(mad, MADH_METHOD) == SOFTIB_METHOD_GET_RESP);
	good = result == SOFTIB_MAD_ANSWERED && !(u8)iba_get(mad, MADH_STATUS);
	free(mad);
	return good;
}

#endif
