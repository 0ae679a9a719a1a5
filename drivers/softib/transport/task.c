// SPDX-License-Identifier: GPL-2.0
/* This is what both halves of a QP need: being woken, their waiting packets, and failing. */

#include <linux/sched.h>
#include <softib/compat.h>

#include "transport/internal.h"

/* Links are lossless, so this is far above what senders have in flight. */
#define INBOX_BYTES	SZ_16M

#define MAX_POLL_MS	128U

static enum hrtimer_restart task_timer_fired(struct hrtimer *timer)
{
	softib_task_kick(container_of(timer, struct softib_task, timer));
	return HRTIMER_NORESTART;
}

static void task_pages_came(struct softib_key_user *memory)
{
	softib_task_kick(container_of(memory, struct softib_task, memory));
}

static struct workqueue_struct *task_workqueue(const struct softib_qp *qp,
					       const struct softib_task *task)
{
	if (qp->spec.special_port && qp->spec.special_qpn == SOFTIB_QPN_SMI)
		return softib_smi_wq;
	if (!qp->spec.special_port && qp->spec.service == SOFTIB_UD && task == &qp->resp.task)
		return softib_datagram_wq;
	return softib_transport_wq;
}

/* The caller sets up the mutex and the work item, which gives each half its own lock classes. */
void softib_task_init(struct softib_qp *qp, struct softib_task *task)
{
	task->wq = task_workqueue(qp, task);
	hrtimer_setup(&task->timer, task_timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	spin_lock_init(&task->inbox.lock);
	INIT_LIST_HEAD(&task->inbox.packets);
	task->memory.keys = &qp->transport->keys;
	task->memory.wake = task_pages_came;
	INIT_LIST_HEAD(&task->memory.pinned);
}

void softib_task_reset(struct softib_task *task)
{
	lockdep_assert_held(&task->lock);

	softib_inbox_drain(&task->inbox, NULL, NULL);
	softib_pages_unpin(&task->memory, SOFTIB_UNPIN_ALL);
	task->poll_ms = 0;
}

/* The QP must be in RESET, where its work neither starts the timer nor queues itself again. */
void softib_task_stop(struct softib_task *task)
{
	hrtimer_cancel(&task->timer);
	cancel_work_sync(&task->work);
	softib_route_release(&task->route);
	mutex_destroy(&task->lock);
}

/* A timer that fires early does no harm, and leaving it is cheaper than moving it each time. */
void softib_task_run_by(struct softib_task *task, ktime_t when)
{
	struct hrtimer *timer = &task->timer;

	if (!hrtimer_is_queued(timer) || ktime_after(hrtimer_get_expires(timer), when))
		hrtimer_start(timer, when, HRTIMER_MODE_ABS);
}

/*
 * Runs the task again, to look for something that a user does without a doorbell. The interval
 * doubles each time, until the caller zeroes task->poll_ms.
 */
void softib_task_poll(struct softib_task *task)
{
	task->poll_ms = clamp(2 * task->poll_ms, 1U, MAX_POLL_MS);
	softib_task_run_by(task, ktime_add_ms(ktime_get(), task->poll_ms));
}

static u32 inbox_cost(const struct softib_packet *packet)
{
	return sizeof(*packet) + packet->hdr.payload_len;
}

/* Takes @packet, unless the inbox is full. */
bool softib_inbox_add(struct softib_inbox *inbox, struct softib_packet *packet)
{
	unsigned long flags;
	bool room;

	spin_lock_irqsave(&inbox->lock, flags);
	room = inbox->bytes < INBOX_BYTES;
	if (room) {
		list_add_tail(&packet->link, &inbox->packets);
		WRITE_ONCE(inbox->bytes, inbox->bytes + inbox_cost(packet));
	}
	spin_unlock_irqrestore(&inbox->lock, flags);
	return room;
}

/*
 * Offers each packet that waits now to @handle, if there is one, and frees it. If @handle returns
 * false, so does this, and that packet stays at the head of the inbox.
 */
bool softib_inbox_drain(struct softib_inbox *inbox,
			bool (*handle)(struct softib_qp *qp, struct softib_segment *segment),
			struct softib_qp *qp)
{
	struct softib_segment segment = { .from_packet = true };
	struct softib_packet *packet, *next;
	LIST_HEAD(packets);
	u32 handled = 0;

	spin_lock_irq(&inbox->lock);
	list_splice_init(&inbox->packets, &packets);
	spin_unlock_irq(&inbox->lock);

	list_for_each_entry_safe(packet, next, &packets, link) {
		segment.hdr = packet->hdr;
		softib_cursor_buffer(&segment.data, packet->payload);
		if (handle && !handle(qp, &segment))
			break;
		handled += inbox_cost(packet);
		list_del(&packet->link);
		softib_packet_free(packet);
		cond_resched();
	}

	spin_lock_irq(&inbox->lock);
	list_splice(&packets, &inbox->packets);
	WRITE_ONCE(inbox->bytes, inbox->bytes - handled);
	spin_unlock_irq(&inbox->lock);
	return list_empty(&packets);
}

/*
 * Enters the error state, and returns false if the QP was there already. The caller holds one of
 * the QP's mutexes, so a completion that it adds comes before that half's flush.
 */
bool softib_qp_fail(struct softib_qp *qp)
{
	lockdep_assert(lockdep_is_held(&qp->req.task.lock) || lockdep_is_held(&qp->resp.task.lock));

	if (xchg(&qp->state, SOFTIB_QP_ERR) == SOFTIB_QP_ERR)
		return false;

	softib_task_kick(&qp->req.task);
	softib_task_kick(&qp->resp.task);
	return true;
}

/* A QP whose completion is lost fails. */
void softib_qp_complete(struct softib_qp *qp, struct softib_cqe *cqe)
{
	enum softib_reason reason;

	cqe->port_num = qp->port_num;
	reason = qp->spec.ops->complete(qp, cqe);
	if (likely(!reason))
		return;

	softib_report(qp, reason, cqe->wr_id);
	if (softib_qp_fail(qp))
		softib_qp_announce(qp, SOFTIB_EVENT_FATAL);
}
