// SPDX-License-Identifier: GPL-2.0

#include <linux/bottom_half.h>

#include "queue/cpu.h"
#include "queue/cq.h"

/* These two have each other's bits in the kernel. */
#define USER_WC_IP_CSUM_OK	BIT(2)
#define USER_WC_WITH_INVALIDATE	BIT(3)

/* The rest is for RoCE, and would double the size of a slot. */
#define KERNEL_WC_BYTES		offsetof(struct ib_wc, smac)

/* Completions that one run of a work item hands to their consumers */
#define POLL_BUDGET		256

int softib_cq_shape(struct softib_wq_geometry *geo, u32 cqe, bool user)
{
	return softib_cq_geometry(geo, cqe, user ? sizeof(struct ib_uverbs_wc) : KERNEL_WC_BYTES);
}

/*
 * Kernel consumers expect what an interrupt gives them: a handler that runs
 * outside every verb and lock, never twice at once, and after which the softirq
 * that it raises is served.
 */
static void notify_kernel(struct work_struct *work)
{
	struct softib_cq *cq = container_of(work, struct softib_cq, notify);

	local_bh_disable();
	cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	local_bh_enable();
}

static void deliver_cq_event(struct softib_events *events, enum ib_event_type type)
{
	struct ib_cq *ibcq = &container_of(events, struct softib_cq, events)->ibcq;
	struct ib_event event = { .device = ibcq->device, .element.cq = ibcq, .event = type };

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

/* The caller has created cq->ring. */
void softib_cq_init(struct softib_cq *cq, bool user, struct workqueue_struct *wq)
{
	cq->user = user;
	cq->wq = wq;
	spin_lock_init(&cq->lock);
	INIT_WORK(&cq->notify, notify_kernel);
	softib_events_init(&cq->events, user ? NULL : wq, deliver_cq_event);
}

static void poll_for_core(struct work_struct *work)
{
	struct softib_cq *cq = container_of(work, struct softib_cq, notify);

	ib_process_cq_direct(&cq->ibcq, POLL_BUDGET);
	if (softib_cq_arm(&cq->ibcq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS))
		queue_work(cq->wq, work);
}

/*
 * For an unused CQ that the core would poll from its unbound workqueue. It is polled from @wq
 * instead, where the thread that has posted a completion goes on to handle it. The core's
 * handler is never called, so nothing else polls.
 */
void softib_cq_poll_for_core(struct softib_cq *cq, struct workqueue_struct *wq)
{
	if (cq->polls_for_core || cq->ibcq.poll_ctx != IB_POLL_UNBOUND_WORKQUEUE)
		return;
	cq->polls_for_core = true;
	cq->wq = wq;
	INIT_WORK(&cq->notify, poll_for_core);
}

void softib_cq_cleanup(struct softib_cq *cq)
{
	cancel_work_sync(&cq->notify);
	softib_events_stop(&cq->events);
	softib_ring_destroy(&cq->ring);
}

static void write_user_wc(struct ib_uverbs_wc *to, const struct ib_wc *wc)
{
	u32 flags = wc->wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM);

	if (wc->wc_flags & IB_WC_WITH_INVALIDATE)
		flags |= USER_WC_WITH_INVALIDATE;
	if (wc->wc_flags & IB_WC_IP_CSUM_OK)
		flags |= USER_WC_IP_CSUM_OK;

	*to = (struct ib_uverbs_wc){
		.wr_id = wc->wr_id,
		.status = wc->status,
		.opcode = wc->opcode,
		.vendor_err = wc->vendor_err,
		.byte_len = wc->byte_len,
		.ex.imm_data = wc->ex.imm_data,
		.qp_num = wc->qp->qp_num,
		.src_qp = wc->src_qp,
		.wc_flags = flags,
		.pkey_index = wc->pkey_index,
		.slid = wc->slid,
		.sl = wc->sl,
		.dlid_path_bits = wc->dlid_path_bits,
		.port_num = wc->port_num,
	};
}

/* The core's own handlers for these only queue something, and need no work item before theirs. */
static bool handler_defers(const struct softib_cq *cq)
{
	return !cq->polls_for_core &&
	       (cq->user || cq->ibcq.poll_ctx == IB_POLL_WORKQUEUE ||
		cq->ibcq.poll_ctx == IB_POLL_UNBOUND_WORKQUEUE);
}

/* What arrives at QP1 may be part of a long transfer, whose two ends then get a CPU each. */
static void cq_notify(struct softib_cq *cq, const struct ib_wc *wc)
{
	if (!cq->ibcq.comp_handler)
		return;
	if (handler_defers(cq))
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	else if (wc->qp->qp_type == IB_QPT_GSI && wc->opcode == IB_WC_RECV)
		queue_work_on(softib_next_cpu(), cq->wq, &cq->notify);
	else
		queue_work(cq->wq, &cq->notify);
}

/*
 * Returns false once the queue has overflowed, after which it takes nothing more.
 * @position, unless NULL, gets what softib_cq_was_polled() takes.
 */
bool softib_cq_post(struct softib_cq *cq, const struct ib_wc *wc, bool solicited, u32 *position)
{
	unsigned long flags;
	bool fire, first;
	void *slot;

	spin_lock_irqsave(&cq->lock, flags);
	slot = softib_ring_slot(&cq->ring, cq->ring.producer);
	if (unlikely(softib_ring_used(&cq->ring) >= cq->ibcq.cqe || cq->overflowed)) {
		first = !cq->overflowed;
		cq->overflowed = true;
		spin_unlock_irqrestore(&cq->lock, flags);
		if (first)
			softib_events_raise(&cq->events, IB_EVENT_CQ_ERR);
		return false;
	}

	if (cq->user)
		write_user_wc(slot, wc);
	else
		memcpy(slot, wc, KERNEL_WC_BYTES);
	softib_ring_produce(&cq->ring, 1);
	cq->posted++;
	if (position)
		*position = cq->posted;

	fire = cq->armed & IB_CQ_NEXT_COMP || (cq->armed && (solicited || wc->status));
	if (fire)
		cq->armed = 0;
	spin_unlock_irqrestore(&cq->lock, flags);

	if (fire)
		cq_notify(cq, wc);
	return true;
}

/* As if it had overflowed. */
void softib_cq_fail(struct softib_cq *cq)
{
	spin_lock_irq(&cq->lock);
	cq->overflowed = true;
	spin_unlock_irq(&cq->lock);
	softib_events_raise(&cq->events, IB_EVENT_CQ_ERR);
}

bool __softib_cq_was_polled(struct softib_cq *cq, u32 position)
{
	unsigned long flags;
	bool polled;

	spin_lock_irqsave(&cq->lock, flags);
	WRITE_ONCE(cq->polled, cq->posted - softib_ring_used(&cq->ring));
	polled = cq->posted - position >= cq->posted - cq->polled;
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

int softib_cq_poll(struct ib_cq *ibcq, int count, struct ib_wc *wc)
{
	struct softib_cq *cq = to_softib_cq(ibcq);
	struct softib_ring *ring = &cq->ring;
	unsigned long flags;
	int i;

	if (cq->user || count < 0)
		return -EINVAL;

	spin_lock_irqsave(&cq->lock, flags);
	count = min_t(u32, count, softib_ring_filled(ring));
	for (i = 0; i < count; i++) {
		memcpy(&wc[i], softib_ring_slot(ring, ring->consumer + i), KERNEL_WC_BYTES);
		memset_startat(&wc[i], 0, smac);
	}
	softib_ring_consume_to(ring, ring->consumer + count);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

int softib_cq_arm(struct ib_cq *ibcq, enum ib_cq_notify_flags notify_flags)
{
	struct softib_cq *cq = to_softib_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= notify_flags & IB_CQ_SOLICITED_MASK;
	missed = notify_flags & IB_CQ_REPORT_MISSED_EVENTS && softib_ring_used(&cq->ring);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}

/* Moves the completions to @ring if @cqe hold them. @ring is left holding the ring to destroy. */
int softib_cq_swap_ring(struct softib_cq *cq, struct softib_ring *ring, u32 cqe)
{
	unsigned long flags;
	u32 used;
	int err;

	spin_lock_irqsave(&cq->lock, flags);
	used = softib_ring_used(&cq->ring);
	err = used > cqe ? -EINVAL :
			   softib_ring_move(ring, &cq->ring, cq->ring.producer - used, used);
	if (!err) {
		swap(cq->ring, *ring);
		cq->ibcq.cqe = cqe;
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return err;
}

/*
 * Removes a QP's completions from a kernel queue, where they point to it. Those
 * in a user queue must stay: the provider may be reading them.
 */
void softib_cq_forget(struct softib_cq *cq, const struct ib_qp *qp)
{
	struct softib_ring *ring = &cq->ring;
	unsigned long flags;
	u32 from, kept;

	if (cq->user)
		return;

	spin_lock_irqsave(&cq->lock, flags);
	kept = ring->producer;
	for (from = ring->producer; from != ring->consumer; from--) {
		const struct ib_wc *wc = softib_ring_slot(ring, from - 1);

		if (wc->qp != qp)
			memmove(softib_ring_slot(ring, --kept), wc, KERNEL_WC_BYTES);
	}
	softib_ring_consume_to(ring, kept);
	spin_unlock_irqrestore(&cq->lock, flags);
}

/*
 * Waits out a pending notification. ib_free_cq() stops the consumer's polling
 * before it calls us, so none may be left by the time the last QP is gone.
 */
void softib_cq_settle(struct softib_cq *cq)
{
	flush_work(&cq->notify);
}
