// SPDX-License-Identifier: GPL-2.0

#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "fabric/forward.h"
#include "fabric/state.h"
#include "link/cable.h"
#include "link/packet.h"
#include "mgmt/trap.h"
#include "proto/opcode.h"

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

/* Under softib_state_lock. The queue is in the order of the traps' due times. */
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

/* The first trap if it is due. If it is not, arranges to be run when it is. */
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
void softib_trap_raise(struct softib_port *port, const struct softib_notice *notice)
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

/* The trap stays until it is next due, which is what throttles the next one. */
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

/* After the last node is gone. */
void softib_trap_exit(void)
{
	cancel_delayed_work_sync(&sender);
}
