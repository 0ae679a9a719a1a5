// SPDX-License-Identifier: GPL-2.0

#include <linux/minmax.h>
#include <linux/string.h>

#include "mgmt/notice.h"
#include "mgmt/trap.h"
#include "proto/opcode.h"

enum trap_number {
	TRAP_LINK_STATE		= 128,
	TRAP_LINK_INTEGRITY	= 129,
	TRAP_LOCAL_CHANGE	= 144,
	TRAP_BAD_MKEY		= 256,
	TRAP_BAD_PKEY		= 257,
	TRAP_BAD_QKEY		= 258,
	TRAP_SWITCH_BAD_PKEY	= 259,
};

enum notice_type {
	NOTICE_URGENT		= 1,
	NOTICE_SECURITY		= 2,
	NOTICE_INFORMATION	= 4,
};

#define NOTICE_IS_GENERIC	IBA_FIELD(0, 1)
#define NOTICE_TYPE		IBA_FIELD(1, 7)
#define NOTICE_PRODUCER		IBA_FIELD(8, 24)
#define NOTICE_TRAP_NUMBER	IBA_FIELD(32, 16)
#define NOTICE_ISSUER_LID	IBA_FIELD(48, 16)

#define LINK_STATE_LID		IBA_FIELD(80, 16)

#define INTEGRITY_LID		IBA_FIELD(96, 16)
#define INTEGRITY_PORT		IBA_FIELD(112, 8)

#define CHANGE_LID		IBA_FIELD(96, 16)
#define CHANGE_OTHER		IBA_FIELD(127, 1)
#define CHANGE_CAPABILITIES	IBA_FIELD(128, 32)
#define CHANGE_DESCRIPTION	IBA_FIELD(175, 1)
#define CHANGE_CAPABILITIES2	IBA_FIELD(176, 16)

#define MKEY_SLID		IBA_FIELD(96, 16)
#define MKEY_DR_SLID		IBA_FIELD(112, 16)
#define MKEY_METHOD		IBA_FIELD(128, 8)
#define MKEY_ATTRIBUTE		IBA_FIELD(144, 16)
#define MKEY_MODIFIER		IBA_FIELD(160, 32)
#define MKEY_KEY		IBA_FIELD(192, 64)
#define MKEY_IS_DIRECTED	IBA_FIELD(264, 1)
#define MKEY_PATH_TRUNCATED	IBA_FIELD(265, 1)
#define MKEY_HOP_COUNT		IBA_FIELD(266, 6)
#define MKEY_PATH_OFFSET	34
#define MKEY_PATH_BYTES		30

/* Traps 257 to 259 */
#define KEY_SLID		IBA_FIELD(96, 16)
#define KEY_DLID		IBA_FIELD(112, 16)
#define KEY_KEY			IBA_FIELD(128, 32)
#define KEY_FLOW_OFFSET		20

/* What follows the key, whose width varies */
#define FLOW_SL			IBA_FIELD(0, 4)
#define FLOW_SOURCE_QPN		IBA_FIELD(8, 24)
#define FLOW_DEST_QPN		IBA_FIELD(40, 24)
#define FLOW_SGID_OFFSET	8
#define FLOW_DGID_OFFSET	24

/* Where trap 259 differs */
#define SWITCH_KEY_VALID	IBA_FIELD(80, 16)
#define SWITCH_KEY_PKEY		IBA_FIELD(128, 16)
#define SWITCH_KEY_FLOW_OFFSET	18
#define SWITCH_KEY_LID		IBA_FIELD(464, 16)
#define SWITCH_KEY_PORT		IBA_FIELD(480, 8)
#define VALID_LIDS_KEY_SL_QPNS	0xfc00
#define VALID_GIDS		0x0300

static void init_notice(struct softib_notice *notice, const struct softib_port *end,
			enum notice_type type, enum trap_number number)
{
	*notice = (struct softib_notice){ .number = number, .throttled = type == NOTICE_SECURITY };
	iba_set(notice->data, NOTICE_IS_GENERIC, 1);
	iba_set(notice->data, NOTICE_TYPE, type);
	iba_set(notice->data, NOTICE_PRODUCER, end->node->spec.type);
	iba_set(notice->data, NOTICE_TRAP_NUMBER, number);
	iba_set(notice->data, NOTICE_ISSUER_LID, end->end.lid);
}

/* A link of a switch has gone down or come up. */
void softib_notice_link_changed(struct softib_node *node)
{
	struct softib_port *end = softib_node_port(node, 0);
	struct softib_notice notice;

	init_notice(&notice, end, NOTICE_URGENT, TRAP_LINK_STATE);
	iba_set(notice.data, LINK_STATE_LID, end->end.lid);
	softib_trap_raise(end, &notice);
}

void softib_notice_link_integrity(struct softib_port *port)
{
	struct softib_port *end = softib_end_port(port);
	struct softib_notice notice;

	init_notice(&notice, end, NOTICE_URGENT, TRAP_LINK_INTEGRITY);
	iba_set(notice.data, INTEGRITY_LID, end->end.lid);
	iba_set(notice.data, INTEGRITY_PORT, port->number);
	softib_trap_raise(end, &notice);
}

/* An end port's capabilities have changed, or its node's description. */
void softib_notice_local_change(struct softib_port *port, bool description)
{
	struct softib_notice notice;

	init_notice(&notice, port, NOTICE_INFORMATION, TRAP_LOCAL_CHANGE);
	iba_set(notice.data, CHANGE_LID, port->end.lid);
	iba_set(notice.data, CHANGE_OTHER, description);
	iba_set(notice.data, CHANGE_DESCRIPTION, description);
	iba_set(notice.data, CHANGE_CAPABILITIES, port->end.capabilities);
	iba_set(notice.data, CHANGE_CAPABILITIES2, CAP2_EVERY_END_PORT);
	softib_trap_raise(port, &notice);
}

static void add_return_path(u8 *data, const u8 *smp)
{
	u32 hops = iba_get(smp, SMP_HOP_COUNT);

	iba_set(data, MKEY_DR_SLID, iba_get(smp, SMP_DR_SLID));
	iba_set(data, MKEY_IS_DIRECTED, 1);
	iba_set(data, MKEY_PATH_TRUNCATED, hops >= MKEY_PATH_BYTES);
	iba_set(data, MKEY_HOP_COUNT, hops);
	memcpy(data + MKEY_PATH_OFFSET, smp + SMP_RETURN_PATH_OFFSET,
	       min_t(u32, hops + 1, MKEY_PATH_BYTES));
}

void softib_notice_bad_mkey(struct softib_port *in, const u8 *smp, u16 slid)
{
	struct softib_port *end = softib_end_port(in);
	struct softib_notice notice;

	init_notice(&notice, end, NOTICE_SECURITY, TRAP_BAD_MKEY);
	iba_set(notice.data, MKEY_SLID, slid);
	iba_set(notice.data, MKEY_METHOD, iba_get(smp, MADH_METHOD));
	iba_set(notice.data, MKEY_ATTRIBUTE, iba_get(smp, MADH_ATTRIBUTE));
	iba_set(notice.data, MKEY_MODIFIER, iba_get(smp, MADH_MODIFIER));
	iba_set(notice.data, MKEY_KEY, iba_get(smp, SMP_MKEY));
	if (iba_get(smp, MADH_CLASS) == SOFTIB_CLASS_DIRECTED)
		add_return_path(notice.data, smp);
	softib_trap_raise(end, &notice);
}

static void init_key_notice(struct softib_notice *notice, const struct softib_port *end,
			    enum trap_number number, const struct softib_hdr *hdr)
{
	u8 *flow = notice->data +
		   (number == TRAP_SWITCH_BAD_PKEY ? SWITCH_KEY_FLOW_OFFSET : KEY_FLOW_OFFSET);

	init_notice(notice, end, NOTICE_SECURITY, number);
	iba_set(notice->data, KEY_SLID, hdr->slid);
	iba_set(notice->data, KEY_DLID, hdr->dlid);
	iba_set(flow, FLOW_SL, hdr->sl);
	iba_set(flow, FLOW_DEST_QPN, hdr->dest_qpn);
	if (softib_opcode_flags(hdr->opcode) & SOFTIB_HAS_DETH)
		iba_set(flow, FLOW_SOURCE_QPN, hdr->src_qpn);
	if (hdr->has_grh) {
		memcpy(flow + FLOW_SGID_OFFSET, hdr->grh.sgid, SOFTIB_GID_BYTES);
		memcpy(flow + FLOW_DGID_OFFSET, hdr->grh.dgid, SOFTIB_GID_BYTES);
	}
}

/* At an end port, or at a switch's port that enforces partitions. */
void softib_notice_bad_pkey(struct softib_port *port, const struct softib_hdr *hdr)
{
	struct softib_port *end = softib_end_port(port);
	struct softib_notice notice;

	if (port == end) {
		init_key_notice(&notice, end, TRAP_BAD_PKEY, hdr);
		iba_set(notice.data, KEY_KEY, hdr->pkey);
	} else {
		init_key_notice(&notice, end, TRAP_SWITCH_BAD_PKEY, hdr);
		iba_set(notice.data, SWITCH_KEY_VALID,
			VALID_LIDS_KEY_SL_QPNS | (hdr->has_grh ? VALID_GIDS : 0));
		iba_set(notice.data, SWITCH_KEY_PKEY, hdr->pkey);
		iba_set(notice.data, SWITCH_KEY_LID, end->end.lid);
		iba_set(notice.data, SWITCH_KEY_PORT, port->number);
	}
	softib_trap_raise(end, &notice);
}

void softib_notice_bad_qkey(struct softib_port *port, const struct softib_hdr *hdr)
{
	struct softib_notice notice;

	init_key_notice(&notice, port, TRAP_BAD_QKEY, hdr);
	iba_set(notice.data, KEY_KEY, hdr->qkey);
	softib_trap_raise(port, &notice);
}
