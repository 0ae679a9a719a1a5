// SPDX-License-Identifier: GPL-2.0
/*
 * Congestion control. Switches mark packets, adapters slow down their flows, and an agent on each
 * node lets a manager set both up.
 */
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "fabric/pace/model.h"

/* Threshold 15 marks a packet with one full packet queued behind it, 14 with two, and so on. */
#define THRESHOLD_STEPS		16
#define THRESHOLD_CREDITS	(SOFTIB_MAX_MTU / SOFTIB_CREDIT_BYTES)

/* Counts an event, and returns the log's oldest entry for the caller to overwrite. */
static u8 *congestion_log(struct softib_congestion *cc, u32 first, u32 bytes)
{
	iba_set(cc->log, CC_LOG_EVENTS, min_t(u32, iba_get(cc->log, CC_LOG_EVENTS) + 1, U16_MAX));
	cc->next_event %= (CC_LOG_BYTES - first) / bytes;
	return cc->log + first + cc->next_event++ * bytes;
}

/* Marking is random, because a fixed interval could always hit one of the flows on a port. */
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

/* Returns the index that governs a QP's packets on @sl, lowered for the time that has passed. */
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

/* Returns the pause that the table puts after a packet of a QP which takes @packet_ns to send. */
u64 softib_congestion_delay(struct softib_port *port, struct softib_ccti *of_qp, u8 sl,
			    u64 packet_ns, u64 ticks)
{
	struct softib_congestion *cc = port->congestion;
	const u8 *entry;

	if (!cc->ca.limit)
		return 0;
	entry = cc->ca.table[congestion_index(cc, of_qp, sl, ticks)->index];
	return (packet_ns >> iba_get(entry, CC_ENTRY_SHIFT)) * iba_get(entry, CC_ENTRY_MULTIPLIER);
}

/* The bits of a switch's Control_Map */
enum { SETS_VICTIMS, SETS_CREDITS, SETS_THRESHOLD, SETS_STARVATION, SETS_MARKING_RATE };

/* Checks a MAD's CC_Key. An expired lease matters only to the next MAD, so it needs no timer. */
static bool cca_admits(struct softib_congestion *cc, const u8 *mad, bool set, u64 seconds)
{
	const u64 key = iba_get(cc->key_info, CC_KEY_INFO_KEY);
	const u16 lease = iba_get(cc->key_info, CC_KEY_INFO_LEASE);
	u16 violations = iba_get(cc->key_info, CC_KEY_INFO_VIOLATIONS);

	if (cc->key_expiry && seconds >= cc->key_expiry)
		iba_set(cc->key_info, CC_KEY_INFO_PROTECT, 0);
	if (!key || iba_get(mad, CC_KEY) == key) {
		cc->key_expiry = 0;
		return true;
	}
	if (!set && !iba_get(cc->key_info, CC_KEY_INFO_PROTECT))
		return true;
	softib_count_violation(&violations);
	iba_set(cc->key_info, CC_KEY_INFO_VIOLATIONS, violations);
	if (lease && !cc->key_expiry)
		cc->key_expiry = seconds + lease;
	return false;
}

/* A manager can reset the count of violations by writing 0. Any other value is ignored. */
static void cca_set_key(struct softib_congestion *cc, u8 *data)
{
	if (iba_get(data, CC_KEY_INFO_VIOLATIONS))
		iba_set(data, CC_KEY_INFO_VIOLATIONS,
			iba_get(cc->key_info, CC_KEY_INFO_VIOLATIONS));
	memcpy(cc->key_info, data, sizeof(cc->key_info));
}

/* Reading the log clears its summary, and leaves the events. */
static void cca_read_log(struct softib_congestion *cc, bool is_switch, u8 *log, u64 ticks)
{
	memcpy(log, cc->log, sizeof(cc->log));
	iba_set(log, CC_LOG_TYPE, is_switch ? CC_LOG_TYPE_SWITCH : CC_LOG_TYPE_CA);
	iba_set(log, is_switch ? CC_SWITCH_LOG_TIME : CC_CA_LOG_TIME, ticks);
	memset(cc->log, 0, is_switch ? CC_SWITCH_LOG_FIRST : CC_CA_LOG_FIRST);
}

static void cca_set_switch(struct softib_congestion *cc, const u8 *data)
{
	/* Bit i of the map selects the bytes from starts[i] up to starts[i + 1]. */
	static const u8 starts[] = {
		CC_SWITCH_VICTIM_MASK, CC_SWITCH_CREDIT_MASK, CC_SWITCH_THRESHOLDS,
		CC_SWITCH_STARVATION, CC_SWITCH_MARKING, CC_SWITCH_BYTES
	};
	const u32 map = iba_get(data, CC_SWITCH_CONTROL_MAP);
	unsigned int i;

	iba_set(cc->sw.setting, CC_SWITCH_CONTROL_MAP, map);
	for (i = SETS_VICTIMS; i <= SETS_MARKING_RATE; i++)
		if (map & BIT(i))
			memcpy(cc->sw.setting + starts[i], data + starts[i],
			       starts[i + 1] - starts[i]);
	for (i = 0; i < ARRAY_SIZE(cc->sw.ports); i++) {
		u8 *port = cc->sw.ports[i];

		if (map & BIT(SETS_THRESHOLD)) {
			iba_set(port, CC_PORT_VALID, 1);
			iba_set(port, CC_PORT_THRESHOLD, iba_get(data, CC_SWITCH_THRESHOLD));
			iba_set(port, CC_PORT_PACKET_SIZE, iba_get(data, CC_SWITCH_PACKET_SIZE));
		}
		if (map & BIT(SETS_MARKING_RATE))
			iba_set(port, CC_PORT_MARKING_RATE, iba_get(data, CC_SWITCH_MARKING_RATE));
	}
}

static enum softib_mad_status cca_switch_ports(struct softib_congestion *cc, u8 ports, u32 block,
					       bool set, u8 *data)
{
	u32 count, i;

	if (block > ports / CC_BLOCK_PORTS)
		return SOFTIB_STATUS_INVALID;
	count = min_t(u32, ports + 1 - block * CC_BLOCK_PORTS, CC_BLOCK_PORTS);
	for (i = 0; i < count; i++, data += CC_PORT_BYTES) {
		u8 *port = cc->sw.ports[block * CC_BLOCK_PORTS + i];

		/* CongestionInfo does not offer credit starvation. */
		if (set && iba_get(data, CC_PORT_VALID) && !iba_get(data, CC_PORT_STARVATION))
			memcpy(port, data, CC_PORT_BYTES);
		memcpy(data, port, CC_PORT_BYTES);
	}
	return SOFTIB_STATUS_OK;
}

static void cca_set_ca(struct softib_congestion *cc, const u8 *data)
{
	const u16 map = iba_get(data, CC_CA_CONTROL_MAP);
	u8 *setting = cc->ca.setting;
	unsigned int sl;

	iba_set(setting, CC_CA_BY_SL, iba_get(data, CC_CA_BY_SL));
	iba_set(setting, CC_CA_CONTROL_MAP, iba_get(setting, CC_CA_CONTROL_MAP) | map);
	for (sl = 0; sl < CC_CA_SLS; sl++)
		if (map & BIT(sl))
			memcpy(setting + CC_CA_SL_OFFSET(sl), data + CC_CA_SL_OFFSET(sl),
			       CC_SL_BYTES);
}

static enum softib_mad_status cca_table(struct softib_congestion *cc, u32 block, bool set, u8 *data)
{
	const size_t bytes = CC_BLOCK_ENTRIES * CC_ENTRY_BYTES;

	if (block >= SOFTIB_CCT_ENTRIES / CC_BLOCK_ENTRIES ||
	    (set && iba_get(data, CC_TABLE_LIMIT) >= SOFTIB_CCT_ENTRIES))
		return SOFTIB_STATUS_INVALID;
	if (set) {
		cc->ca.limit = iba_get(data, CC_TABLE_LIMIT);
		memcpy((u8 *)cc->ca.table + block * bytes, data + CC_TABLE_FIRST, bytes);
	}
	iba_set(data, CC_TABLE_LIMIT, cc->ca.limit);
	memcpy(data + CC_TABLE_FIRST, (u8 *)cc->ca.table + block * bytes, bytes);
	return SOFTIB_STATUS_OK;
}

static enum softib_mad_status cca_settings(struct softib_port *end, u8 *mad, bool set)
{
	const u16 attribute = iba_get(mad, MADH_ATTRIBUTE);
	const bool is_switch = softib_node_is_switch(end->node);
	const u32 block = iba_get(mad, MADH_MODIFIER);
	struct softib_congestion *cc = end->congestion;
	u8 *data = mad + CC_DATA_OFFSET;

	if (attribute == CC_ATTR_KEY_INFO) {
		if (set)
			cca_set_key(cc, data);
		memcpy(data, cc->key_info, sizeof(cc->key_info));
	} else if (attribute == CC_ATTR_SWITCH && is_switch) {
		if (set)
			cca_set_switch(cc, data);
		memcpy(data, cc->sw.setting, sizeof(cc->sw.setting));
	} else if (attribute == CC_ATTR_SWITCH_PORTS && is_switch) {
		return cca_switch_ports(cc, softib_node_port_count(end->node), block, set, data);
	} else if (attribute == CC_ATTR_CA && !is_switch) {
		if (set)
			cca_set_ca(cc, data);
		memcpy(data, cc->ca.setting, sizeof(cc->ca.setting));
	} else if (attribute == CC_ATTR_TABLE && !is_switch) {
		return cca_table(cc, block, set, data);
	} else {
		return SOFTIB_STATUS_UNSUPPORTED;
	}
	return SOFTIB_STATUS_OK;
}

static enum softib_mad_status cca_get(struct softib_port *end, u8 *mad, u64 ticks)
{
	u8 *data = memset(mad + CC_DATA_OFFSET, 0, CC_DATA_BYTES);

	switch (iba_get(mad, MADH_ATTRIBUTE)) {
	case SOFTIB_ATTR_CLASS_PORT_INFO:
		iba_set(data, CLASS_BASE_VERSION, MADH_VERSION_1);
		iba_set(data, CLASS_VERSION, CC_CLASS_VERSION);
		iba_set(data, CLASS_RESPONSE_TIME, SOFTIB_RESPONSE_TIME);
		return SOFTIB_STATUS_OK;
	case CC_ATTR_INFO:
		iba_set(data, CC_INFO_TABLE_BLOCKS, SOFTIB_CCT_ENTRIES / CC_BLOCK_ENTRIES);
		return SOFTIB_STATUS_OK;
	case CC_ATTR_LOG:
		cca_read_log(end->congestion, softib_node_is_switch(end->node), mad + CC_LOG_OFFSET,
			     ticks);
		return SOFTIB_STATUS_OK;
	case CC_ATTR_TIMESTAMP:
		iba_set(data, CC_TIMESTAMP, ticks);
		return SOFTIB_STATUS_OK;
	default:
		return cca_settings(end, mad, false);
	}
}

/* Answers a Get or a Set that came by port @in, in place. One with a wrong CC_Key is consumed. */
enum softib_mad_result softib_cca(struct softib_port *in, u8 *mad, u64 seconds, u64 ticks)
{
	const bool set = iba_get(mad, MADH_METHOD) == SOFTIB_METHOD_SET;
	struct softib_port *end = softib_end_port(in);

	if (!softib_mad_is_get_or_set(mad))
		return SOFTIB_MAD_IGNORED;
	/* libibmad sends version 1 with the same layout. */
	if (iba_get(mad, MADH_BASE_VERSION) != MADH_VERSION_1 ||
	    iba_get(mad, MADH_CLASS_VERSION) > CC_CLASS_VERSION)
		return softib_mad_answer(mad, SOFTIB_STATUS_BAD_VERSION);
	if (!end->congestion)
		end->congestion = kzalloc(sizeof(*end->congestion), GFP_ATOMIC | __GFP_NOWARN);
	if (!end->congestion)
		return softib_mad_answer(mad, SOFTIB_STATUS_BUSY);
	if (!cca_admits(end->congestion, mad, set, seconds))
		return SOFTIB_MAD_CONSUMED;
	return softib_mad_answer(mad, set ? cca_settings(end, mad, true) :
					    cca_get(end, mad, ticks));
}
