// SPDX-License-Identifier: GPL-2.0

#include <linux/bottom_half.h>
#include <softib/compat.h>

#include "verbs/cq.h"

/* libibverbs and the kernel give these two flags each other's bits. */
#define USER_WC_IP_CSUM_OK	BIT(2)
#define USER_WC_WITH_INVALIDATE	BIT(3)

/* A kernel CQ has this in each slot. Polling it frees @slots of the work queue. */
struct kernel_cqe {
	struct softib_cqe cqe;
	struct ib_qp *qp;
	struct softib_unpolled *unpolled;
	u32 slots;
};

static const u8 send_wc_opcodes[] = {
	[SOFTIB_WR_WRITE]		= IB_WC_RDMA_WRITE,
	[SOFTIB_WR_WRITE_IMM]		= IB_WC_RDMA_WRITE,
	[SOFTIB_WR_SEND]		= IB_WC_SEND,
	[SOFTIB_WR_SEND_IMM]		= IB_WC_SEND,
	[SOFTIB_WR_SEND_INV]		= IB_WC_SEND,
	[SOFTIB_WR_LSO]			= IB_WC_LSO,
	[SOFTIB_WR_READ]		= IB_WC_RDMA_READ,
	[SOFTIB_WR_COMPARE_SWAP]	= IB_WC_COMP_SWAP,
	[SOFTIB_WR_FETCH_ADD]		= IB_WC_FETCH_ADD,
	[SOFTIB_WR_LOCAL_INV]		= IB_WC_LOCAL_INV,
	[SOFTIB_WR_BIND_MW]		= IB_WC_BIND_MW,
	[SOFTIB_WR_FLUSH]		= IB_WC_FLUSH,
	[SOFTIB_WR_ATOMIC_WRITE]	= IB_WC_ATOMIC_WRITE,
	[SOFTIB_WR_REG_MR]		= IB_WC_REG_MR,
};

static void deliver_events(struct work_struct *work)
{
	struct softib_events *events = container_of(work, struct softib_events, work);
	unsigned long pending = xchg(&events->pending, 0);
	unsigned int type;

	for_each_set_bit(type, &pending, BITS_PER_LONG)
		events->deliver(events, type);
}

/* When nothing can raise another event, the owner cancels events->work. */
void softib_events_init(struct softib_events *events, bool deferred,
			void (*deliver)(struct softib_events *events, enum ib_event_type type))
{
	events->deliver = deliver;
	events->deferred = deferred;
	INIT_WORK(&events->work, deliver_events);
}

void softib_events_raise(struct softib_events *events, enum ib_event_type type)
{
	if (events->deferred) {
		set_bit(type, &events->pending);
		queue_work(softib_transport_wq, &events->work);
	} else {
		events->deliver(events, type);
	}
}

int softib_unpolled_init(struct softib_unpolled *unpolled, const struct softib_ring *ring)
{
	if (!ring->user)
		return 0;
	unpolled->mask = ring->mask;
	unpolled->positions = kvcalloc(ring->mask + 1, sizeof(u32), GFP_KERNEL_ACCOUNT);
	return unpolled->positions ? 0 : -ENOMEM;
}

static inline void describe_wc(struct ib_wc *wc, struct ib_qp *qp, const struct softib_cqe *cqe)
{
	*wc = (struct ib_wc){
		.wr_id = cqe->wr_id,
		.status = cqe->status,
		.opcode = send_wc_opcodes[cqe->opcode],
		.vendor_err = cqe->reason,
		.byte_len = cqe->byte_len,
		.qp = qp,
		.ex.imm_data = cqe->imm,
		.src_qp = cqe->src_qpn,
		.slid = cqe->slid,
		.pkey_index = cqe->pkey_index,
		.sl = cqe->sl,
		.dlid_path_bits = cqe->path_bits,
		.port_num = cqe->port_num,
	};
	if (!cqe->is_receive)
		return;

	wc->opcode = cqe->opcode == SOFTIB_WR_WRITE_IMM ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV;
	if (cqe->opcode == SOFTIB_WR_SEND_INV)
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
	else if (cqe->opcode != SOFTIB_WR_SEND)
		wc->wc_flags = IB_WC_WITH_IMM;
	if (cqe->has_grh)
		wc->wc_flags |= IB_WC_GRH;
	if (cqe->checksum_ok)
		wc->wc_flags |= IB_WC_IP_CSUM_OK;
}

static void write_user_wc(struct ib_uverbs_wc *to, struct ib_qp *qp, const struct softib_cqe *cqe)
{
	struct ib_wc wc;
	u32 flags;

	describe_wc(&wc, qp, cqe);
	flags = wc.wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM);
	if (wc.wc_flags & IB_WC_WITH_INVALIDATE)
		flags |= USER_WC_WITH_INVALIDATE;
	if (wc.wc_flags & IB_WC_IP_CSUM_OK)
		flags |= USER_WC_IP_CSUM_OK;

	*to = (struct ib_uverbs_wc){
		.wr_id = wc.wr_id,
		.status = wc.status,
		.opcode = wc.opcode,
		.vendor_err = wc.vendor_err,
		.byte_len = wc.byte_len,
		.ex.imm_data = wc.ex.imm_data,
		.qp_num = qp->qp_num,
		.src_qp = wc.src_qp,
		.wc_flags = flags,
		.pkey_index = wc.pkey_index,
		.slid = wc.slid,
		.sl = wc.sl,
		.dlid_path_bits = wc.dlid_path_bits,
		.port_num = wc.port_num,
	};
}

/*
 * Before rdma-core 55, ibv_end_poll() after an ibv_next_poll() that found nothing leaves the
 * consumer index one beyond the producer's. If the kernel runs before the next poll, it skips that
 * slot too, and all is well. Otherwise the program reads the slot behind it, which therefore holds
 * an error that names the cause, and not an old completion.
 */
static void guard_next_poll(struct softib_ring *ring, u32 waiting)
{
	struct ib_uverbs_wc *guard = softib_ring_slot(ring, ring->producer + 2);

	if (waiting + 1 < ring->mask)
		*guard = (struct ib_uverbs_wc){
			.status = IB_WC_GENERAL_ERR,
			.vendor_err = SOFTIB_ERR_CQ_NEXT_POLL,
		};
}

/* Returns how many completions wait to be polled, or U32_MAX if the consumer has run past them. */
static inline u32 cq_waiting(struct softib_cq *cq)
{
	u32 waiting = softib_ring_used(&cq->ring);

	lockdep_assert_held(&cq->lock);

	if (unlikely(waiting > cq->posted - cq->polled)) {
		if (waiting != cq->ring.mask)
			return U32_MAX;
		softib_ring_produce(&cq->ring, 1);
		waiting = 0;
	}
	WRITE_ONCE(cq->polled, cq->posted - waiting);
	return waiting;
}

/*
 * Kernel consumers expect what an interrupt gives them: a handler that runs outside every verb and
 * lock, never twice at once, and after which the softirq that it raises is served.
 */
static void notify_kernel(struct work_struct *work)
{
	struct softib_cq *cq = container_of(work, struct softib_cq, notify);

	local_bh_disable();
	cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	local_bh_enable();
}

/* The core's handlers for users and workqueues only queue something, in the last case per CPU. */
static bool may_notify_here(const struct softib_cq *cq)
{
	return cq->user || cq->ibcq.poll_ctx == IB_POLL_UNBOUND_WORKQUEUE ||
	       (cq->ibcq.poll_ctx == IB_POLL_WORKQUEUE && cq->cpu == raw_smp_processor_id());
}

static void cq_notify(struct softib_cq *cq)
{
	if (may_notify_here(cq))
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	else
		queue_work_on(cq->cpu, softib_transport_wq, &cq->notify);
}

/* Returns whether the consumer is to be notified. */
static bool cq_append(struct softib_cq *cq, const struct kernel_cqe *entry, u32 waiting)
{
	void *slot = softib_ring_slot(&cq->ring, cq->ring.producer);
	struct softib_unpolled *unpolled = entry->unpolled;

	cq->posted++;
	if (unpolled && unpolled->positions)
		unpolled->positions[unpolled->count++ & unpolled->mask] = cq->posted;
	if (cq->user) {
		write_user_wc(slot, entry->qp, &entry->cqe);
		guard_next_poll(&cq->ring, waiting);
	} else {
		memcpy(slot, entry, sizeof(*entry));
	}
	softib_ring_produce(&cq->ring, 1);

	if (!(cq->armed & IB_CQ_NEXT_COMP) &&
	    !(cq->armed && (entry->cqe.solicited || entry->cqe.status)))
		return false;
	cq->armed = 0;
	return true;
}

/* The completion ends @slots requests of the queue that @unpolled, if not NULL, belongs to. */
enum softib_reason softib_cq_post(struct softib_cq *cq, struct ib_qp *qp,
				  const struct softib_cqe *cqe, struct softib_unpolled *unpolled,
				  u32 slots)
{
	const struct kernel_cqe entry = { *cqe, qp, unpolled, slots };
	enum softib_reason earlier, failure;
	unsigned long flags;
	bool notify = false;
	u32 waiting;

	spin_lock_irqsave(&cq->lock, flags);
	earlier = cq->failure;
	waiting = cq_waiting(cq);
	if (unlikely(waiting >= cq->ibcq.cqe) && !earlier)
		cq->failure = waiting == U32_MAX ? SOFTIB_ERR_CQ_NEXT_POLL : SOFTIB_ERR_CQ_OVERFLOW;
	failure = cq->failure;
	if (likely(!failure))
		notify = cq_append(cq, &entry, waiting);
	spin_unlock_irqrestore(&cq->lock, flags);

	if (notify)
		cq_notify(cq);
	if (failure != earlier)
		softib_events_raise(&cq->events, IB_EVENT_CQ_ERR);
	return failure;
}

/* The CQ fails as if it had overflowed. */
void softib_cq_fail(struct softib_cq *cq)
{
	spin_lock_irq(&cq->lock);
	cq->failure = SOFTIB_ERR_CQ_OVERFLOW;
	spin_unlock_irq(&cq->lock);
	softib_events_raise(&cq->events, IB_EVENT_CQ_ERR);
}

/* A consumer that has run past its completions counts as having polled them all. */
bool softib_cq_was_polled(struct softib_cq *cq, u32 position)
{
	unsigned long flags;
	bool polled;

	spin_lock_irqsave(&cq->lock, flags);
	polled = cq_waiting(cq) == U32_MAX || cq->posted - position >= cq->posted - cq->polled;
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

/*
 * Removes a QP's completions from a kernel queue, where they point to it. Those in a user queue
 * must stay, since the provider may be reading them.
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
		const struct kernel_cqe *entry = softib_ring_slot(ring, from - 1);

		if (entry->qp != qp)
			memmove(softib_ring_slot(ring, --kept), entry, sizeof(*entry));
	}
	softib_ring_consume_to(ring, kept);
	spin_unlock_irqrestore(&cq->lock, flags);
}

/* Waits until the core's MAD layer has handled the completions of which it has been told. */
void softib_cq_await_handlers(struct softib_cq *cq)
{
	if (cq->ibcq.poll_ctx == IB_POLL_UNBOUND_WORKQUEUE)
		flush_work(&cq->ibcq.work);
}

static int poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc)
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
		const struct kernel_cqe *entry = softib_ring_slot(ring, ring->consumer + i);

		describe_wc(&wc[i], entry->qp, &entry->cqe);
		if (entry->unpolled)
			atomic_sub(entry->slots, &entry->unpolled->requests);
	}
	softib_ring_consume_to(ring, ring->consumer + count);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

static int req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify_flags)
{
	struct softib_cq *cq = to_softib_cq(ibcq);
	unsigned long flags;
	u32 waiting;

	if (!ibcq->comp_handler) {
		ibdev_warn_ratelimited(ibcq->device, "a CQ with no handler cannot be armed\n");
		return -EINVAL;
	}
	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= notify_flags & IB_CQ_SOLICITED_MASK;
	waiting = cq_waiting(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return notify_flags & IB_CQ_REPORT_MISSED_EVENTS && waiting;
}

/* Returns how many entries are granted. Creating and resizing have responses of one layout. */
static int cq_create_ring(struct ib_device *ibdev, struct softib_ring *ring, u32 cqe,
			  struct ib_udata *udata)
{
	const struct softib_size size = { "cqe", cqe, SOFTIB_LIMIT_CQE };
	struct rxe_create_cq_resp resp = {};
	struct softib_wq_geometry geo;
	int err;

	err = softib_check_sizes(ibdev, &size, 1);
	if (err)
		return err;
	if (softib_cq_geometry(&geo, cqe,
			       udata ? sizeof(struct ib_uverbs_wc) : sizeof(struct kernel_cqe)))
		return softib_refuse(ibdev, -EINVAL, "a CQ needs at least one entry");

	err = softib_ring_create(ring, &geo, softib_caller(udata), &resp.mi);
	if (err)
		return err;
	err = softib_answer(udata, &resp, sizeof(resp));
	if (err) {
		softib_ring_destroy(ring);
		return err;
	}
	return softib_grant(ibdev, cqe, geo.depth, SOFTIB_LIMIT_CQE);
}

static void deliver_cq_event(struct softib_events *events, enum ib_event_type type)
{
	struct ib_cq *ibcq = &container_of(events, struct softib_cq, events)->ibcq;
	struct ib_event event = { .device = ibcq->device, .element.cq = ibcq, .event = type };

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     SOFTIB_CREATE_CQ_ARG *arg)
{
	struct ib_udata *udata = softib_create_cq_udata(arg);
	struct softib_cq *cq = to_softib_cq(ibcq);
	int err, granted;

	if (attr->flags)
		return softib_refuse(ibcq->device, -EOPNOTSUPP, "no CQ has the flags %#x",
				     attr->flags);
	if (attr->comp_vector >= ibcq->device->num_comp_vectors)
		return softib_refuse(ibcq->device, -EINVAL, "there is no completion vector %u",
				     attr->comp_vector);
	err = softib_object_add(ibcq->device, SOFTIB_CQS);
	if (err)
		return err;
	granted = cq_create_ring(ibcq->device, &cq->ring, attr->cqe, udata);
	if (granted < 0) {
		softib_object_drop(ibcq->device, SOFTIB_CQS);
		return granted;
	}

	ibcq->cqe = granted;
	cq->user = udata;
	cq->cpu = cpumask_local_spread(attr->comp_vector, NUMA_NO_NODE);
	spin_lock_init(&cq->lock);
	INIT_WORK(&cq->notify, notify_kernel);
	softib_events_init(&cq->events, !udata, deliver_cq_event);
	softib_queue_list(ibcq->device, &cq->link, &to_softib_hca(ibcq->device)->cqs);
	return 0;
}

static int resize_cq(struct ib_cq *ibcq, SOFTIB_RESIZE_CQE cqe, struct ib_udata *udata)
{
	struct softib_cq *cq = to_softib_cq(ibcq);
	struct softib_ring ring;
	int err, granted;
	u32 waiting;

	err = softib_hca_check_alive(ibcq->device);
	if (err)
		return err;
	granted = cq_create_ring(ibcq->device, &ring, cqe, udata);
	if (granted < 0)
		return granted;

	spin_lock_irq(&cq->lock);
	waiting = cq_waiting(cq);
	if (waiting <= granted) {
		softib_ring_move(&ring, &cq->ring, cq->ring.producer - waiting, waiting);
		swap(cq->ring, ring);
		ibcq->cqe = granted;
	}
	spin_unlock_irq(&cq->lock);

	softib_ring_destroy(&ring);
	if (waiting > granted)
		return softib_refuse(ibcq->device, -EINVAL, "the CQ holds more than %u completions",
				     cqe);
	return 0;
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct softib_cq *cq = to_softib_cq(ibcq);

	softib_queue_unlist(ibcq->device, &cq->link);
	cancel_work_sync(&cq->notify);
	cancel_work_sync(&cq->events.work);
	softib_ring_destroy(&cq->ring);
	softib_object_drop(ibcq->device, SOFTIB_CQS);
	return 0;
}

const struct ib_device_ops softib_cq_ops = {
	.create_cq = create_cq,
	.resize_user_cq = resize_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, softib_cq, ibcq),
};
