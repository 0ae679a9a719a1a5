// SPDX-License-Identifier: GPL-2.0
/* This file has receive queues: a QP's own, and shared ones. */

#include "verbs/qp.h"
#include "verbs/wqe.h"

#define RECEIVE_STATUSES									\
	(BIT(IB_WC_LOC_LEN_ERR) | BIT(IB_WC_LOC_QP_OP_ERR) | BIT(IB_WC_LOC_PROT_ERR) |		\
	 BIT(IB_WC_WR_FLUSH_ERR) | BIT(IB_WC_LOC_ACCESS_ERR) | BIT(IB_WC_REM_INV_REQ_ERR) |	\
	 BIT(IB_WC_REM_ABORT_ERR) | BIT(IB_WC_FATAL_ERR) | BIT(IB_WC_GENERAL_ERR))

static struct softib_srq *to_softib_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct softib_srq, ibsrq);
}

struct softib_rq *softib_rq_of(struct softib_verbs_qp *vqp)
{
	return vqp->ibqp.srq ? &to_softib_srq(vqp->ibqp.srq)->rq : &vqp->rq;
}

/* Makes a ring for the depth and the SGEs in @sizes, and returns how many SGEs are granted. */
static int rq_create_ring(struct ib_device *ibdev, struct softib_ring *ring,
			  const struct softib_size sizes[2], struct ib_ucontext *context,
			  struct mminfo *info)
{
	const struct softib_size *depth = &sizes[0], *sges = &sizes[1];
	struct softib_wq_geometry geo;
	int err;

	err = softib_check_sizes(ibdev, sizes, 2);
	if (!err)
		err = softib_wq_geometry(&geo, SOFTIB_WQ_RECV, depth->value, sges->value, 0);
	if (!err)
		err = softib_ring_create(ring, &geo, context, info);
	if (err)
		return err;
	softib_ring_limit(ring, softib_grant(ibdev, depth->value, geo.depth, depth->limit));
	return softib_grant(ibdev, sges->value, geo.max_sge, sges->limit);
}

static void rq_init(struct softib_rq *rq, u32 max_sge)
{
	rq->max_sge = max_sge;
	rq->user = rq->ring.user;
	spin_lock_init(&rq->lock);
}

int softib_rq_create(struct softib_verbs_qp *vqp, const struct ib_qp_cap *cap,
		     struct ib_ucontext *context, struct mminfo *info)
{
	const struct softib_size sizes[] = {
		{ "max_recv_wr", cap->max_recv_wr, SOFTIB_LIMIT_QP_WR },
		{ "max_recv_sge", cap->max_recv_sge, SOFTIB_LIMIT_SGE },
	};
	const int sges = rq_create_ring(vqp->ibqp.device, &vqp->rq.ring, sizes, context, info);

	if (sges < 0)
		return sges;
	rq_init(&vqp->rq, sges);
	return softib_unpolled_init(&vqp->rq.unpolled, &vqp->rq.ring);
}

void softib_rq_discard(struct softib_rq *rq)
{
	spin_lock_irq(&rq->lock);
	softib_ring_consume_to(&rq->ring, rq->ring.consumer + softib_ring_filled(&rq->ring));
	rq->unpolled.count = 0;
	atomic_set(&rq->unpolled.requests, 0);
	spin_unlock_irq(&rq->lock);
}

bool softib_fetch_receive(struct softib_qp *qp, struct softib_recv_wqe *wqe)
{
	const bool flushing = softib_qp_state(qp) == SOFTIB_QP_ERR;
	struct softib_verbs_qp *vqp = softib_owner_of(qp);
	struct softib_rq *rq = softib_rq_of(vqp);
	struct softib_ring *ring = &rq->ring;
	bool below_limit;
	u32 filled;

	if (rq->unpolled.positions && !flushing &&
	    !softib_unpolled_allow(&rq->unpolled, qp->spec.receive_depth,
				   to_softib_cq(vqp->ibqp.recv_cq), 0))
		return false;

	spin_lock_irq(&rq->lock);
	filled = softib_ring_filled(ring);
	below_limit = filled && filled <= rq->limit;
	if (below_limit)
		rq->limit = 0;
	if (filled) {
		softib_recv_wqe_read(wqe, softib_ring_slot(ring, ring->consumer), rq->max_sge);
		softib_ring_consume_to(ring, ring->consumer + 1);
	}
	spin_unlock_irq(&rq->lock);

	if (below_limit)
		softib_events_raise(&to_softib_srq(vqp->ibqp.srq)->events,
				    IB_EVENT_SRQ_LIMIT_REACHED);
	if (filled && !flushing && softib_request_injected(qp, RECEIVE_STATUSES))
		wqe->error = SOFTIB_ERR_INJECTED;
	return filled;
}

static int rq_append(struct ib_device *ibdev, struct softib_rq *rq, bool shared,
		     const struct ib_recv_wr *wr)
{
	struct rxe_recv_wqe *slot = softib_ring_slot(&rq->ring, rq->ring.producer);
	const u32 depth = softib_ring_depth(&rq->ring);

	/* User space fills its ring itself. */
	if (rq->user)
		return -EINVAL;
	if ((u32)wr->num_sge > rq->max_sge)
		return softib_refuse(ibdev, -EINVAL, "a receive has %d SGEs, and its queue %u",
				     wr->num_sge, rq->max_sge);
	if (softib_ring_used(&rq->ring) == rq->ring.mask ||
	    (!shared && !atomic_add_unless(&rq->unpolled.requests, 1, depth)))
		return softib_refuse(ibdev, -ENOMEM,
				     "a receive keeps its slot until it has been polled");

	slot->wr_id = wr->wr_id;
	slot->dma.num_sge = wr->num_sge;
	memcpy(slot->dma.sge, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	softib_ring_produce(&rq->ring, 1);
	return 0;
}

/* Kernel consumers call this in any context. */
static int rq_post(struct ib_device *ibdev, struct softib_rq *rq, bool shared,
		   const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rq->lock, flags);
	while (wr && !(err = rq_append(ibdev, rq, shared, wr)))
		wr = wr->next;
	spin_unlock_irqrestore(&rq->lock, flags);
	if (err)
		*bad_wr = wr;
	return err;
}

static int post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	struct softib_verbs_qp *vqp = to_softib_verbs_qp(ibqp);
	int err;

	if (ibqp->srq || softib_qp_state(vqp->qp) == SOFTIB_QP_RESET) {
		*bad_wr = wr;
		return softib_refuse(ibqp->device, -EINVAL, "QP %#x is in RESET, or has an SRQ",
				     ibqp->qp_num);
	}

	/* The queue's lock orders this against a flush: it sees the request, or we see ERR. */
	err = rq_post(ibqp->device, &vqp->rq, false, wr, bad_wr);
	if (softib_qp_state(vqp->qp) == SOFTIB_QP_ERR)
		softib_task_kick(&vqp->qp->resp.task);
	return err;
}

static int post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return rq_post(ibsrq->device, &to_softib_srq(ibsrq)->rq, true, wr, bad_wr);
}

/*
 * Moves the requests to @ring and arms @limit: both or neither, and either may be NULL. @ring is
 * left holding the ring to destroy.
 */
int softib_rq_modify(struct softib_rq *rq, struct softib_ring *ring, const u32 *limit)
{
	u32 filled, new_limit;
	bool fits;

	spin_lock_irq(&rq->lock);
	filled = ring ? softib_ring_filled(&rq->ring) : 0;
	new_limit = limit ? *limit : rq->limit;
	fits = max(filled, new_limit) <= softib_ring_depth(ring ?: &rq->ring);
	if (fits)
		rq->limit = new_limit;
	if (fits && ring) {
		softib_ring_move(ring, &rq->ring, rq->ring.consumer, filled);
		swap(rq->ring, *ring);
	}
	spin_unlock_irq(&rq->lock);
	return fits ? 0 : -EINVAL;
}

static int srq_create_ring(struct ib_device *ibdev, struct softib_ring *ring, u32 max_wr,
			   u32 max_sge, struct ib_udata *udata, struct mminfo *info)
{
	const struct softib_size sizes[] = {
		{ "max_wr", max_wr, SOFTIB_LIMIT_SRQ_WR },
		{ "max_sge", max_sge, SOFTIB_LIMIT_SRQ_SGE },
	};

	if (!max_wr)
		return softib_refuse(ibdev, -EINVAL, "an SRQ needs at least one entry");
	return rq_create_ring(ibdev, ring, sizes, softib_caller(udata), info);
}

static void deliver_srq_event(struct softib_events *events, enum ib_event_type type)
{
	struct ib_srq *ibsrq = &container_of(events, struct softib_srq, events)->ibsrq;
	struct ib_event event = { .device = ibsrq->device, .element.srq = ibsrq, .event = type };

	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct softib_srq *srq = to_softib_srq(ibsrq);
	struct ib_device *ibdev = ibsrq->device;
	struct rxe_create_srq_resp resp = {};
	int err, sges;

	if (init->srq_type != IB_SRQT_BASIC)
		return softib_refuse(ibdev, -EOPNOTSUPP, "no SRQ has the type %u", init->srq_type);
	err = softib_object_add(ibdev, SOFTIB_SRQS);
	if (err)
		return err;

	sges = srq_create_ring(ibdev, &srq->rq.ring, init->attr.max_wr, init->attr.max_sge, udata,
			       &resp.mi);
	err = sges < 0 ? sges : softib_answer(udata, &resp, sizeof(resp));
	if (err) {
		softib_ring_destroy(&srq->rq.ring);
		softib_object_drop(ibdev, SOFTIB_SRQS);
		return err;
	}

	rq_init(&srq->rq, sges);
	softib_events_init(&srq->events, !udata, deliver_srq_event);
	init->attr.max_wr = softib_ring_depth(&srq->rq.ring);
	init->attr.max_sge = sges;
	softib_queue_list(ibdev, &srq->link, &to_softib_hca(ibdev)->srqs);
	return 0;
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct softib_srq *srq = to_softib_srq(ibsrq);

	softib_queue_unlist(ibsrq->device, &srq->link);
	cancel_work_sync(&srq->events.work);
	softib_ring_destroy(&srq->rq.ring);
	softib_object_drop(ibsrq->device, SOFTIB_SRQS);
	return 0;
}

/* This command has no response, so the provider passes an address for the new ring's place. */
static int tell_user(struct ib_udata *udata, const struct mminfo *info)
{
	struct rxe_modify_srq_cmd cmd;

	if (!udata)
		return 0;
	if (udata->inlen < sizeof(cmd))
		return -EINVAL;
	if (ib_copy_from_udata(&cmd, udata, sizeof(cmd)) ||
	    copy_to_user(u64_to_user_ptr(cmd.mmap_info_addr), info, sizeof(*info)))
		return -EFAULT;
	return 0;
}

static int srq_resize(struct ib_srq *ibsrq, u32 max_wr, const u32 *limit, struct ib_udata *udata)
{
	struct softib_rq *rq = &to_softib_srq(ibsrq)->rq;
	struct softib_ring ring;
	struct mminfo info = {};
	int err;

	if (!softib_hca_can(ibsrq->device, IB_DEVICE_SRQ_RESIZE))
		return -EINVAL;
	/* Asking for the granted entries again gives the same stride. */
	err = srq_create_ring(ibsrq->device, &ring, max_wr, rq->max_sge, udata, &info);
	if (err < 0)
		return err;
	err = tell_user(udata, &info);
	if (!err)
		err = softib_rq_modify(rq, &ring, limit);
	softib_ring_destroy(&ring);
	return err;
}

static int srq_check_alive(struct ib_srq *ibsrq)
{
	if (READ_ONCE(to_softib_srq(ibsrq)->failed))
		return softib_refuse(ibsrq->device, -EIO, "the SRQ has had an error");
	return softib_hca_check_alive(ibsrq->device);
}

static int modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	const u32 *limit = mask & IB_SRQ_LIMIT ? &attr->srq_limit : NULL;
	int err = mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT) ? -EINVAL : srq_check_alive(ibsrq);

	if (!err && mask & IB_SRQ_MAX_WR)
		err = srq_resize(ibsrq, attr->max_wr, limit, udata);
	else if (!err)
		err = softib_rq_modify(&to_softib_srq(ibsrq)->rq, NULL, limit);
	if (err == -EINVAL)
		softib_explain(&ibsrq->device->dev,
			       "the SRQ cannot take max_wr %u and srq_limit %u, with the mask %#x",
			       attr->max_wr, attr->srq_limit, mask);
	return err;
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct softib_rq *rq = &to_softib_srq(ibsrq)->rq;

	spin_lock_irq(&rq->lock);
	attr->max_wr = softib_ring_depth(&rq->ring);
	attr->max_sge = rq->max_sge;
	attr->srq_limit = rq->limit;
	spin_unlock_irq(&rq->lock);
	return srq_check_alive(ibsrq);
}

const struct ib_device_ops softib_recv_ops = {
	.post_recv = post_recv,
	.create_srq = create_srq,
	.modify_srq = modify_srq,
	.query_srq = query_srq,
	.destroy_srq = destroy_srq,
	.post_srq_recv = post_srq_recv,
	INIT_RDMA_OBJ_SIZE(ib_srq, softib_srq, ibsrq),
};
