// SPDX-License-Identifier: GPL-2.0
/*
 * A directed route may have a LID-routed part before it and another after it.
 * The hop pointer is 0 in the first, counts the cables of the directed part,
 * and is one more than the hop count in the last. A response counts back.
 */

#include "mgmt/agents.h"

static const struct softib_step drop = { .kind = SOFTIB_STEP_DROP };
static const struct softib_step to_agent = { .kind = SOFTIB_STEP_AGENT };

static struct softib_step to_lid(u16 lid)
{
	return (struct softib_step){ .kind = SOFTIB_STEP_LID, .lid = lid };
}

static struct softib_step to_port(struct softib_port *port)
{
	if (!port || !port->number)
		return drop;
	return (struct softib_step){ .kind = SOFTIB_STEP_PORT, .port = port };
}

static struct softib_step directed_outward(struct softib_port *in, u8 *smp, u8 pointer, u8 count)
{
	bool is_switch = softib_node_is_switch(in->node);
	u16 dr_dlid = iba_get(smp, SMP_DR_DLID);

	if (pointer > count)
		return to_agent;

	if (pointer)
		smp[SMP_RETURN_PATH_OFFSET + pointer] = in->number;
	iba_set(smp, SMP_HOP_POINTER, ++pointer);
	if (pointer > count && dr_dlid == SOFTIB_LID_PERMISSIVE)
		return to_agent;
	if (!is_switch)
		return drop;
	if (pointer > count)
		return to_lid(dr_dlid);
	return to_port(softib_node_port(in->node, smp[SMP_INITIAL_PATH_OFFSET + pointer]));
}

static struct softib_step directed_homeward(struct softib_port *in, u8 *smp, u8 pointer)
{
	u16 dr_slid = iba_get(smp, SMP_DR_SLID);

	/* No manager runs on this node to take a response that ends here. */
	if (!pointer)
		return drop;

	iba_set(smp, SMP_HOP_POINTER, --pointer);
	if (pointer)
		return to_port(softib_node_port(in->node, smp[SMP_RETURN_PATH_OFFSET + pointer]));
	return dr_slid == SOFTIB_LID_PERMISSIVE ? drop : to_lid(dr_slid);
}

/* Advances an SMP that came by port @in. */
struct softib_step softib_directed_receive(struct softib_port *in, u8 *smp)
{
	u8 pointer = iba_get(smp, SMP_HOP_POINTER), count = iba_get(smp, SMP_HOP_COUNT);

	if (count > SMP_MAX_HOPS || pointer > count + 1)
		return drop;
	if (!iba_get(smp, SMP_RETURNING))
		return directed_outward(in, smp, pointer, count);
	return softib_node_is_switch(in->node) ? directed_homeward(in, smp, pointer) : drop;
}

/* Starts the response to an SMP that softib_directed_receive() gave to the agent. */
struct softib_step softib_directed_reply(struct softib_port *in, u8 *smp, u16 request_slid)
{
	struct softib_step step;

	if (iba_get(smp, SMP_DR_DLID) != SOFTIB_LID_PERMISSIVE)
		return to_lid(request_slid);

	step = directed_homeward(in, smp, iba_get(smp, SMP_HOP_POINTER));
	if (step.kind == SOFTIB_STEP_PORT && step.port != in && !softib_node_is_switch(in->node))
		return drop;
	return step;
}
