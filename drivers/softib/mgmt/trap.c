// SPDX-License-Identifier: GPL-2.0
/* Composes traps, sends them to the subnet manager, and repeats them until it represses them. */
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "fabric/state.h"
#include "link/packet.h"
#include "mgmt/trap.h"
#include "proto/mad.h"

struct softib_notice {
	u16 number;			/* a port has one of each number outstanding */
	bool throttled;			/* it does not replace an outstanding one */
	u8 data[SMP_DATA_BYTES];	/* the Notice attribute */
};

#define TRAP_INTERVAL	HZ
/* A manager that stays silent for longer will find the change when it sweeps. */
#define TRAP_SENDS	8

struct trap {
	struct list_head by_time;
	struct hlist_node by_port;
	struct softib_port *port;
	struct softib_notice notice;
	unsigned long due;
	u32 tid;
	u8 sends_left;
};

static void send_due_traps(struct work_struct *work);

/* softib_state_lock guards the queue, which is in the order of the traps' due times. */
static LIST_HEAD(queue);
static u32 last_tid;

static DECLARE_DELAYED_WORK(sender, send_due_traps);

static void trap_forget(struct trap *trap)
{
	list_del(&trap->by_time);
	hlist_del(&trap->by_port);
	kfree(trap);
}

static struct softib_packet *build_packet(const struct trap *trap)
{
	struct softib_packet *packet = softib_packet_alloc(SOFTIB_MAD_BYTES, GFP_ATOMIC);
	const struct softib_end_info *end = &trap->port->end;
	u8 *mad;

	if (!packet)
		return NULL;
	packet->hdr = (struct softib_hdr){
		.dlid = end->sm_lid,
		.slid = end->lid,
		.sl = end->sm_sl,
		.vl = SOFTIB_VL_MANAGEMENT,
		.opcode = SOFTIB_UD | SOFTIB_SEND_ONLY,
		.pkey = SOFTIB_PKEY_DEFAULT,
		.payload_len = SOFTIB_MAD_BYTES,
	};

	mad = memset(packet->payload, 0, SOFTIB_MAD_BYTES);
	iba_set(mad, MADH_BASE_VERSION, MADH_VERSION_1);
	iba_set(mad, MADH_CLASS, SOFTIB_CLASS_LID_ROUTED);
	iba_set(mad, MADH_CLASS_VERSION, MADH_VERSION_1);
	iba_set(mad, MADH_METHOD, SOFTIB_METHOD_TRAP);
	iba_set(mad, MADH_TID, trap->tid);
	iba_set(mad, MADH_ATTRIBUTE, SOFTIB_ATTR_NOTICE);
	memcpy(mad + SMP_DATA_OFFSET, trap->notice.data, SMP_DATA_BYTES);
	return packet;
}

/* Returns the first trap if it is due. Otherwise it schedules the sender for that time. */
static struct trap *first_due(void)
{
	struct trap *trap = list_first_entry_or_null(&queue, struct trap, by_time);
	unsigned long now = jiffies;

	if (!trap || time_after_eq(now, trap->due))
		return trap;
	queue_delayed_work(softib_fabric_wq, &sender, trap->due - now);
	return NULL;
}

static bool send_one(void)
{
	struct softib_packet *packet = NULL;
	struct softib_port *port = NULL;
	struct trap *trap;

	rcu_read_lock();
	spin_lock_irq(&softib_state_lock);
	trap = first_due();
	if (trap && trap->sends_left) {
		port = trap->port;
		packet = build_packet(trap);
		trap->sends_left--;
		trap->due = jiffies + TRAP_INTERVAL;
		list_move_tail(&trap->by_time, &queue);
	} else if (trap) {
		trap_forget(trap);
	}
	spin_unlock_irq(&softib_state_lock);

	if (packet)
		softib_port_send(port, packet);
	rcu_read_unlock();
	return trap;
}

static void send_due_traps(struct work_struct *work)
{
	while (send_one())
		cond_resched();
}

static struct trap *trap_find(struct softib_port *port, u16 number)
{
	struct trap *trap;

	hlist_for_each_entry(trap, &port->traps, by_port)
		if (trap->notice.number == number)
			return trap;
	return NULL;
}

/* Does nothing before the port has a manager, or without memory. */
static void softib_trap_raise(struct softib_port *port, const struct softib_notice *notice)
{
	struct trap *trap = trap_find(port, notice->number);

	lockdep_assert_held(&softib_state_lock);
	if (!port->end.sm_lid || !port->end.lid || port->node->removed ||
	    port->node->power != SOFTIB_POWER_ON)
		return;
	if (trap && notice->throttled)
		return;
	if (trap)
		trap_forget(trap);

	trap = kmalloc(sizeof(*trap), GFP_ATOMIC | __GFP_NOWARN);
	if (!trap)
		return;
	trap->port = port;
	trap->notice = *notice;
	trap->due = jiffies;
	trap->tid = ++last_tid;
	trap->sends_left = TRAP_SENDS;
	hlist_add_head(&trap->by_port, &port->traps);
	list_add(&trap->by_time, &queue);
	mod_delayed_work(softib_fabric_wq, &sender, 0);
}

/* A repressed trap stays queued until it is next due, and so throttles others of its number. */
void softib_trap_repress(struct softib_port *port, u64 tid)
{
	struct trap *trap;

	lockdep_assert_held(&softib_state_lock);
	hlist_for_each_entry(trap, &port->traps, by_port)
		if (trap->tid == tid)
			trap->sends_left = 0;
}

void softib_trap_cancel_all(struct softib_port *port)
{
	lockdep_assert_held(&softib_state_lock);
	while (!hlist_empty(&port->traps))
		trap_forget(hlist_entry(port->traps.first, struct trap, by_port));
}

/* The last node must be gone. */
void softib_trap_exit(void)
{
	cancel_delayed_work_sync(&sender);
}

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

/* These fields follow the key, whose width depends on the trap. */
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

/*
 * A switch that has no LID yet cannot report a link's change. It does so once the manager makes one
 * of its ports Active, since the routes to the manager exist by then.
 */
void softib_notice_unread_change(struct softib_port *port)
{
	if (port->node->change_unread && port->state == SOFTIB_LINK_ACTIVE && port->number &&
	    !trap_find(softib_end_port(port), TRAP_LINK_STATE))
		softib_notice_link_changed(port->node);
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

/* @port is an end port, or a switch's port that enforces partitions. */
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
