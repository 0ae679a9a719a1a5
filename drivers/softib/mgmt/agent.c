// SPDX-License-Identifier: GPL-2.0
/* Runs a node's agents under their locks, and stands in for QP0 and QP1 where needed. */
#include <linux/ktime.h>

#include "fabric/pace/pace.h"
#include "fabric/topology.h"
#include "link/packet.h"
#include "mgmt/agents.h"
#include "mgmt/client.h"
#include "mgmt/trap.h"

static enum softib_mad_result run_sma(struct softib_port *in, u8 *mad, u16 slid, bool check_mkey)
{
	struct softib_smp smp = {
		.in = in,
		.mad = mad,
		.now = ktime_get_seconds(),
		.check_mkey = check_mkey,
		.retrain = softib_link_retrain,
	};
	bool is_set = iba_get(mad, MADH_METHOD) == SOFTIB_METHOD_SET;
	enum softib_mad_result result;
	unsigned long flags;

	spin_lock_irqsave(&softib_state_lock, flags);
	result = softib_sma(&smp);
	if (smp.bad_mkey)
		softib_notice_bad_mkey(in, mad, slid);
	else if (result == SOFTIB_MAD_CONSUMED)
		softib_trap_repress(softib_end_port(in), iba_get(mad, MADH_TID));
	if (smp.changed)
		softib_notice_unread_change(smp.changed);
	spin_unlock_irqrestore(&softib_state_lock, flags);

	if (is_set && result == SOFTIB_MAD_ANSWERED)
		softib_routes_changed();
	if (smp.changed)
		softib_link_notify(smp.changed);
	return result;
}

static enum softib_mad_result run_pma(struct softib_port *in, u8 *mad)
{
	enum softib_mad_result result;
	unsigned long flags;

	spin_lock_irqsave(&softib_state_lock, flags);
	result = softib_pma(in, mad);
	spin_unlock_irqrestore(&softib_state_lock, flags);
	return result;
}

/**
 * softib_agent_process() - offer a MAD to a node's agents
 * @in: the port by which it came
 * @mad: its SOFTIB_MAD_BYTES, which any response replaces
 * @slid: where it came from
 * @check_mkey: false for a caller that is trusted
 *
 * Context: does not sleep.
 * Return: what became of it.
 */
enum softib_mad_result softib_agent_process(struct softib_port *in, u8 *mad, u16 slid,
					    bool check_mkey)
{
	const u8 class = iba_get(mad, MADH_CLASS);

	if (!softib_mad_is_smp(mad) && class != SOFTIB_CLASS_PERF &&
	    class != SOFTIB_CLASS_CONGESTION)
		return SOFTIB_MAD_IGNORED;
	/* SMInfo is for a manager, which is a program and does not hang with its node. */
	if (READ_ONCE(in->node->power) == SOFTIB_POWER_HUNG && softib_mad_is_get_or_set(mad) &&
	    iba_get(mad, MADH_ATTRIBUTE) != SOFTIB_ATTR_SM_INFO)
		return SOFTIB_MAD_CONSUMED;
	if (class == SOFTIB_CLASS_CONGESTION)
		return softib_pace_process_mad(in, mad);
	return softib_mad_is_smp(mad) ? run_sma(in, mad, slid, check_mkey) : run_pma(in, mad);
}

/* Checks what QP1 would, and leaves the port's own P_Key in @hdr for the response. */
static bool gsi_admits(struct softib_port *end, struct softib_hdr *hdr)
{
	int index = softib_port_find_pkey(end, hdr->pkey);

	if (!softib_port_can_send(end, hdr))
		return false;
	if (index < 0) {
		softib_port_bad_pkey(end, hdr);
		return false;
	}
	if (hdr->qkey != SOFTIB_GSI_QKEY) {
		softib_port_bad_qkey(end, hdr);
		return false;
	}
	hdr->pkey = softib_port_pkey(end, index);
	return true;
}

static void turn_around(struct softib_hdr *hdr)
{
	unsigned int i;

	swap(hdr->dlid, hdr->slid);
	swap(hdr->dest_qpn, hdr->src_qpn);
	for (i = 0; hdr->has_grh && i < SOFTIB_GID_BYTES; i++)
		swap(hdr->grh.dgid[i], hdr->grh.sgid[i]);
}

/* Stands in for QP0 and QP1. Returns true if @packet has become a response. */
static bool agent_answer(struct softib_port *in, struct softib_packet *packet)
{
	struct softib_hdr *hdr = &packet->hdr;
	bool on_qp0 = softib_is_management(hdr);
	enum softib_mad_result result;
	u8 *mad = packet->payload;

	if (on_qp0 != softib_mad_is_smp(mad) || softib_lid_is_multicast(hdr->dlid))
		return false;
	if (!on_qp0 && !gsi_admits(softib_end_port(in), hdr))
		return false;

	result = softib_agent_process(in, mad, hdr->slid, true);
	if (result == SOFTIB_MAD_IGNORED && softib_mad_is_get_or_set(mad))
		result = softib_mad_answer(mad, SOFTIB_STATUS_UNSUPPORTED);
	if (result != SOFTIB_MAD_ANSWERED)
		return false;

	turn_around(hdr);
	packet->hops = 0;
	return true;
}

static struct softib_step agent_receive(struct softib_port *in, struct softib_packet *packet)
{
	struct softib_step step = { .kind = SOFTIB_STEP_REPLY };
	u16 slid = packet->hdr.slid;
	u8 *mad = packet->payload;
	bool directed = softib_is_management(&packet->hdr) &&
			iba_get(mad, MADH_CLASS) == SOFTIB_CLASS_DIRECTED;

	if (directed) {
		step = softib_directed_receive(in, mad);
		if (step.kind != SOFTIB_STEP_AGENT)
			return step;
	}
	if (!agent_answer(in, packet))
		return (struct softib_step){ .kind = SOFTIB_STEP_END };
	return directed ? softib_directed_reply(in, mad, slid) : step;
}

/* Counts and reports a packet that @port refused for its P_Key. Does not sleep. */
void softib_port_bad_pkey(struct softib_port *port, const struct softib_hdr *hdr)
{
	unsigned long flags;

	spin_lock_irqsave(&softib_state_lock, flags);
	if (softib_port_is_end(port))
		softib_count_violation(&port->end.pkey_violations);
	softib_notice_bad_pkey(port, hdr);
	spin_unlock_irqrestore(&softib_state_lock, flags);
}

/* Counts and reports a packet that an end port refused for its Q_Key. Does not sleep. */
void softib_port_bad_qkey(struct softib_port *port, const struct softib_hdr *hdr)
{
	unsigned long flags;

	spin_lock_irqsave(&softib_state_lock, flags);
	softib_count_violation(&port->end.qkey_violations);
	softib_notice_bad_qkey(port, hdr);
	spin_unlock_irqrestore(&softib_state_lock, flags);
}

const struct softib_agent_ops softib_node_agents = {
	.receive = agent_receive,
	.bad_pkey = softib_port_bad_pkey,
	.link_changed = softib_notice_link_changed,
	.link_integrity = softib_notice_link_integrity,
	.cancel_traps = softib_trap_cancel_all,
};
