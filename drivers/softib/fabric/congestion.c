// SPDX-License-Identifier: GPL-2.0
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "fabric/congestion.h"
#include "proto/packet.h"

/* The highest threshold marks with one full packet behind, and each lower one with one more. */
#define THRESHOLD_STEPS		16
#define THRESHOLD_CREDITS	(SOFTIB_MAX_MTU / SOFTIB_CREDIT_BYTES)

/* Counts an event, and returns the place for it, which is that of the oldest. */
static u8 *congestion_log(struct softib_congestion *cc, u32 first, u32 bytes)
{
	iba_set(cc->log, CC_LOG_EVENTS, min_t(u32, iba_get(cc->log, CC_LOG_EVENTS) + 1, U16_MAX));
	cc->next_event %= (CC_LOG_BYTES - first) / bytes;
	return cc->log + first + cc->next_event++ * bytes;
}

/* At random: a fixed interval could keep hitting the same one of several flows that take turns. */
static bool congestion_chance(struct softib_congestion *cc, u32 between)
{
	cc->sw.random = cc->sw.random * 1103515245 + 12345;
	return !((u64)cc->sw.random * (between + 1) >> 32);
}

/**
 * softib_congestion_mark() - set FECN in a packet that leaves a congested port of a switch
 * @port: any port
 * @hdr: the packet's headers
 * @queued: the credits of the packets behind it on its VL
 * @victim: the port lacks credits, so the cause is further on
 * @ticks: the time
 */
void softib_congestion_mark(struct softib_port *port, struct softib_hdr *hdr, u32 queued,
			    bool victim, u64 ticks)
{
	struct softib_congestion *cc = softib_end_port(port)->congestion;
	const u8 byte = CC_PORT_MASK_BYTE(port->number), bit = BIT(port->number % 8);
	const u8 *setting;
	u8 threshold, *event;

	if (!cc || softib_port_is_end(port) || hdr->opcode == SOFTIB_CNP)
		return;
	setting = cc->sw.ports[port->number];
	threshold = iba_get(setting, CC_PORT_THRESHOLD);
	if (!threshold || queued < (THRESHOLD_STEPS - threshold) * THRESHOLD_CREDITS ||
	    (victim && !(cc->sw.setting[CC_SWITCH_VICTIM_MASK + byte] & bit)) ||
	    softib_packet_bytes(hdr) / SOFTIB_CREDIT_BYTES <
		iba_get(setting, CC_PORT_PACKET_SIZE) ||
	    !congestion_chance(cc, iba_get(setting, CC_PORT_MARKING_RATE)))
		return;

	hdr->fecn = true;
	cc->log[CC_SWITCH_LOG_PORTS + byte] |= bit;
	event = congestion_log(cc, CC_SWITCH_LOG_FIRST, CC_SWITCH_EVENT_BYTES);
	iba_set(event, CC_SWITCH_EVENT_SLID, hdr->slid);
	iba_set(event, CC_SWITCH_EVENT_DLID, hdr->dlid);
	iba_set(event, CC_SWITCH_EVENT_SL, hdr->sl);
	iba_set(event, CC_SWITCH_EVENT_TIME, ticks);
}

/* The index that governs a QP's packets on @sl, brought up to date. That needs no timer. */
static struct softib_ccti *congestion_index(struct softib_congestion *cc, struct softib_ccti *of_qp,
					    u8 sl, u64 ticks)
{
	struct softib_ccti *ccti = iba_get(cc->ca.setting, CC_CA_BY_SL) ? &cc->ca.by_sl[sl] : of_qp;
	const u8 *setting = cc->ca.setting + CC_CA_SL_OFFSET(sl);
	const u32 timer = iba_get(setting, CC_SL_TIMER);

	if (timer)
		ccti->index -= min_t(u64, div_u64(ticks, timer) - div_u64(ccti->ticks, timer),
				     ccti->index);
	ccti->index = min_t(u16, max_t(u16, ccti->index, iba_get(setting, CC_SL_MIN)),
			    cc->ca.limit);
	ccti->ticks = ticks;
	return ccti;
}

/* A packet with BECN has reached a QP. hdr->src_qpn is that QP's peer, if it has one. */
void softib_congestion_notify(struct softib_port *port, struct softib_ccti *of_qp,
			      const struct softib_hdr *hdr, enum softib_service service, u64 ticks)
{
	struct softib_congestion *cc = port->congestion;
	struct softib_ccti *ccti;
	const u8 *setting;
	u8 trigger, *event;
	u16 before;

	if (!cc)
		return;
	setting = cc->ca.setting + CC_CA_SL_OFFSET(hdr->sl);
	ccti = congestion_index(cc, of_qp, hdr->sl, ticks);
	before = ccti->index;
	ccti->index = min_t(u16, before + iba_get(setting, CC_SL_INCREASE), cc->ca.limit);
	trigger = iba_get(setting, CC_SL_TRIGGER);
	if (before >= trigger || ccti->index < trigger)
		return;

	iba_set(cc->log, CC_CA_LOG_SLS, iba_get(cc->log, CC_CA_LOG_SLS) | BIT(hdr->sl));
	event = congestion_log(cc, CC_CA_LOG_FIRST, CC_CA_EVENT_BYTES);
	iba_set(event, CC_CA_EVENT_QPN, hdr->dest_qpn);
	iba_set(event, CC_CA_EVENT_SL, hdr->sl);
	iba_set(event, CC_CA_EVENT_SERVICE, service >> SOFTIB_SERVICE_SHIFT);
	iba_set(event, CC_CA_EVENT_PEER_QPN, hdr->src_qpn);
	iba_set(event, CC_CA_EVENT_LID, hdr->dlid);
	iba_set(event, CC_CA_EVENT_PEER_LID, hdr->slid);
	iba_set(event, CC_CA_EVENT_TIME, ticks);
}

/* The pause that the table puts after a packet of a QP which takes @packet_ns to send. */
u64 softib_congestion_delay(struct softib_port *port, struct softib_ccti *of_qp, u8 sl,
			    u64 packet_ns, u64 ticks)
{
	struct softib_congestion *cc = port->congestion;
	const u8 *entry;

	if (!cc || !cc->ca.limit)
		return 0;
	entry = cc->ca.table[congestion_index(cc, of_qp, sl, ticks)->index];
	return (packet_ns >> iba_get(entry, CC_ENTRY_SHIFT)) * iba_get(entry, CC_ENTRY_MULTIPLIER);
}
