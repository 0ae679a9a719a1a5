/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The decisions that a packet meets at each port. The forwarder and the route cache both ask
 * here, so the two paths cannot disagree.
 */
#ifndef SOFTIB_FABRIC_HOP_H
#define SOFTIB_FABRIC_HOP_H

#include "fabric/node.h"

/* Why the fabric loses a packet */
enum softib_drop {
	SOFTIB_DROP_NONE,
	SOFTIB_DROP_PORT_NOT_ACTIVE,
	SOFTIB_DROP_TOO_LONG,
	SOFTIB_DROP_NO_VL,
	SOFTIB_DROP_OUTBOUND_PKEY,
	SOFTIB_DROP_INBOUND_PKEY,
	SOFTIB_DROP_CONGESTION,
	SOFTIB_DROP_STORM,
	SOFTIB_DROP_DAMAGED,
	SOFTIB_DROP_WRONG_LID,
	SOFTIB_DROP_WRONG_VL,
	SOFTIB_DROP_UNROUTED,
	SOFTIB_DROP_LOOP,
	SOFTIB_DROP_BAD_PATH,
	SOFTIB_DROP_HOQ_LIFETIME,
	SOFTIB_DROP_STALLED,
};

void softib_drop_report(struct softib_port *port, enum softib_drop reason,
			const struct softib_hdr *hdr);

/* This is twice the longest directed route. A packet that passes more switches is in a loop. */
#define SOFTIB_MAX_HOPS	126

/* Where a MAD goes after a node has looked at it. */
struct softib_step {
	enum {
		SOFTIB_STEP_DROP,	/* its directed route is invalid */
		SOFTIB_STEP_END,	/* it needs no response */
		SOFTIB_STEP_AGENT,	/* to the node's own agents */
		SOFTIB_STEP_REPLY,	/* it has become its response, with the headers for that */
		SOFTIB_STEP_PORT,
		SOFTIB_STEP_LID,
	} kind;
	union {
		struct softib_port *port;
		u16 lid;
	};
};

static inline bool softib_is_management(const struct softib_hdr *hdr)
{
	return hdr->vl == SOFTIB_VL_MANAGEMENT;
}

static inline bool softib_port_can_receive(const struct softib_port *port,
					   const struct softib_hdr *hdr)
{
	return softib_port_state(port) >=
	       (softib_is_management(hdr) ? SOFTIB_LINK_INIT : SOFTIB_LINK_ARMED);
}

static inline bool softib_port_can_send(const struct softib_port *port,
					const struct softib_hdr *hdr)
{
	return softib_port_state(port) >=
	       (softib_is_management(hdr) ? SOFTIB_LINK_INIT : SOFTIB_LINK_ACTIVE);
}

static inline bool softib_inbound_pkey_ok(const struct softib_port *in,
					  const struct softib_hdr *hdr)
{
	return !READ_ONCE(in->enforce_inbound) || softib_is_management(hdr) ||
	       softib_port_may_use_pkey(in, hdr->pkey);
}

/* Returns a switch's output port for a unicast LID, or NULL. */
static inline struct softib_port *softib_linear_lookup(struct softib_node *node, u16 dlid)
{
	if (dlid > READ_ONCE(node->linear_top))
		return NULL;
	return softib_node_port(node, softib_table_byte(&node->linear, dlid));
}

/* Returns a mask of output ports, in which bit n stands for port 16 * @position + n. */
static inline u16 softib_multicast_lookup(const struct softib_node *node, u16 dlid, u32 position)
{
	u32 index = dlid - SOFTIB_LID_MULTICAST, offset;

	if (index >= SOFTIB_MFT_CAP)
		return 0;
	offset = softib_mft_offset(node, index / SOFTIB_MFT_BLOCK_LIDS, position) +
		 index % SOFTIB_MFT_BLOCK_LIDS * sizeof(u16);
	return softib_table_byte(&node->multicast, offset) << 8 |
	       softib_table_byte(&node->multicast, offset + 1);
}

static inline u8 softib_sl_to_vl(const struct softib_port *in, const struct softib_port *out, u8 sl)
{
	u8 pair = softib_table_byte(&out->node->sl_to_vl,
				    softib_sl_to_vl_offset(in, out) + (sl & 0xf) / 2);

	return sl % 2 ? pair & 0xf : pair >> 4;
}

/**
 * softib_egress_check() - decide whether a packet may leave by a port
 * @in: the port by which it entered the node, or the end port that sends it
 * @out: the port in question
 * @hdr: its headers, whose length is not looked at
 * @vl: receives its virtual lane on the next cable
 *
 * Return: SOFTIB_DROP_NONE if it may, or else the reason.
 */
static inline enum softib_drop softib_egress_check(const struct softib_port *in,
						   const struct softib_port *out,
						   const struct softib_hdr *hdr, u8 *vl)
{
	*vl = hdr->vl;
	if (!softib_port_can_send(out, hdr))
		return SOFTIB_DROP_PORT_NOT_ACTIVE;
	if (softib_is_management(hdr))
		return SOFTIB_DROP_NONE;
	if (READ_ONCE(out->enforce_outbound) && softib_port_find_pkey(out, hdr->pkey) < 0)
		return SOFTIB_DROP_OUTBOUND_PKEY;

	*vl = softib_sl_to_vl(in, out, hdr->sl);
	if (*vl >= BIT(READ_ONCE(out->operational_vls) - 1))
		return SOFTIB_DROP_NO_VL;
	return SOFTIB_DROP_NONE;
}

#endif /* SOFTIB_FABRIC_HOP_H */
