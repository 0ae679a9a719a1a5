// SPDX-License-Identifier: GPL-2.0
/* This file creates and destroys QPs, and joins their queues to the transport. */

#include "verbs/qp.h"

static_assert((int)IB_WC_RNR_RETRY_EXC_ERR == SOFTIB_WC_RNR_RETRY_EXC_ERR);
static_assert((int)IB_EVENT_QP_LAST_WQE_REACHED == SOFTIB_EVENT_LAST_WQE);

static enum softib_reason qp_complete(struct softib_qp *qp, struct softib_cqe *cqe)
{
	struct softib_verbs_qp *vqp = softib_owner_of(qp);
	struct ib_qp *ibqp = &vqp->ibqp;
	struct softib_sq *sq = &vqp->sq;
	u32 slots;

	if (unlikely(cqe->reason == SOFTIB_ERR_INJECTED))
		cqe->status = vqp->injected_status;
	if (cqe->is_receive)
		return softib_cq_post(to_softib_cq(ibqp->recv_cq), ibqp, cqe,
				      ibqp->srq ? NULL : &vqp->rq.unpolled, 1);

	/*
	 * Only a completion frees slots: its own, and those of the unsignalled requests before it.
	 * They are free first, since whoever sees the completion may post again at once.
	 */
	slots = sq->fetched - softib_qp_active_sends(qp) - sq->ring.consumer;
	softib_ring_consume_to(&sq->ring, sq->ring.consumer + slots);
	return softib_cq_post(to_softib_cq(ibqp->send_cq), ibqp, cqe, &sq->unpolled, slots);
}

static void qp_event(struct softib_qp *qp, enum softib_qp_event event)
{
	struct softib_verbs_qp *vqp = softib_owner_of(qp);

	if (event == SOFTIB_EVENT_MIGRATED)
		vqp->path = vqp->alt;
	softib_events_raise(&vqp->events, (enum ib_event_type)event);
}

static const struct softib_qp_ops queue_ops = {
	.fetch_send = softib_fetch_send,
	.fetch_receive = softib_fetch_receive,
	.complete = qp_complete,
	.event = qp_event,
};

static void deliver_qp_event(struct softib_events *events, enum ib_event_type type)
{
	struct ib_qp *ibqp = &container_of(events, struct softib_verbs_qp, events)->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = type };

	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}

static bool is_special(enum ib_qp_type type)
{
	return type == IB_QPT_SMI || type == IB_QPT_GSI;
}

static enum softib_service service_of(enum ib_qp_type type)
{
	if (type == IB_QPT_RC)
		return SOFTIB_RC;
	return type == IB_QPT_UC ? SOFTIB_UC : SOFTIB_UD;
}

static int check_init(struct ib_device *ibdev, const struct ib_qp_init_attr *init, bool user)
{
	const enum ib_qp_type type = init->qp_type;
	u32 flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;

	if (type == IB_QPT_UD && !user && ibdev->attrs.kernel_cap_flags & IBK_UD_TSO)
		flags |= IB_QP_CREATE_IPOIB_UD_LSO;
	if (type != IB_QPT_RC && type != IB_QPT_UC && type != IB_QPT_UD &&
	    (user || !is_special(type)))
		return softib_refuse(ibdev, -EOPNOTSUPP, "no QP has the type %u", type);
	if (init->create_flags & ~flags || init->rwq_ind_tbl)
		return softib_refuse(ibdev, -EOPNOTSUPP, "no QP has the flags %#x, or work queues",
				     init->create_flags);
	if (!init->send_cq || !init->recv_cq)
		return softib_refuse(ibdev, -EINVAL, "a QP needs a send CQ and a receive CQ");
	if (is_special(type) && !rdma_is_port_valid(ibdev, init->port_num))
		return softib_refuse(ibdev, -EINVAL, "there is no port %u", init->port_num);
	return 0;
}

static int create_queues(struct softib_verbs_qp *vqp, const struct ib_qp_init_attr *init,
			 struct ib_udata *udata)
{
	struct ib_ucontext *context = softib_caller(udata);
	struct rxe_create_qp_resp resp = {};
	int err;

	err = softib_sq_create(vqp, init, service_of(init->qp_type), context, &resp.sq_mi);
	if (!err && !init->srq)
		err = softib_rq_create(vqp, &init->cap, context, &resp.rq_mi);
	return err ?: softib_answer(udata, &resp, sizeof(resp));
}

static int create_transport_qp(struct softib_verbs_qp *vqp, const struct ib_qp_init_attr *init,
			       bool user)
{
	const struct softib_qp_spec spec = {
		.ops = &queue_ops,
		.owner = vqp,
		.pd = vqp->ibqp.pd,
		.receive_pd = init->srq ? init->srq->pd : vqp->ibqp.pd,
		.service = service_of(init->qp_type),
		.send_depth = softib_ring_depth(&vqp->sq.ring),
		.send_wqe_size = softib_send_wqe_size(&vqp->sq.rules),
		.receive_depth = softib_ring_depth(&vqp->rq.ring),
		.receive_sges = softib_rq_of(vqp)->max_sge,
		.special_port = is_special(init->qp_type) ? init->port_num : 0,
		.special_qpn = init->qp_type == IB_QPT_SMI ? SOFTIB_QPN_SMI : SOFTIB_QPN_GSI,
		.user = user,
		.shared_receives = init->srq,
		.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR,
		.block_loopback = init->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK,
		.checksums = vqp->sq.rules.checksums,
	};

	softib_events_init(&vqp->events, !user, deliver_qp_event);
	vqp->qp = softib_qp_create(softib_transport_of(vqp->ibqp.device), &spec);
	return PTR_ERR_OR_ZERO(vqp->qp);
}

static void free_queues(struct softib_verbs_qp *vqp)
{
	softib_ring_destroy(&vqp->sq.ring);
	softib_ring_destroy(&vqp->rq.ring);
	kvfree(vqp->sq.unpolled.positions);
	kvfree(vqp->rq.unpolled.positions);
	softib_object_drop(vqp->ibqp.device, SOFTIB_QPS);
}

void softib_qp_granted(const struct softib_verbs_qp *vqp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = softib_ring_depth(&vqp->sq.ring);
	cap->max_send_sge = vqp->sq.rules.max_sge;
	cap->max_inline_data = vqp->sq.rules.max_inline;
	cap->max_recv_wr = softib_ring_depth(&vqp->rq.ring);
	cap->max_recv_sge = vqp->rq.max_sge;
}

/* Forgets all requests and completions of a QP that the transport has reset or destroyed. */
void softib_qp_empty_queues(struct softib_verbs_qp *vqp)
{
	struct ib_qp *ibqp = &vqp->ibqp;

	softib_cq_forget(to_softib_cq(ibqp->send_cq), ibqp);
	if (ibqp->recv_cq != ibqp->send_cq)
		softib_cq_forget(to_softib_cq(ibqp->recv_cq), ibqp);
	softib_sq_discard(&vqp->sq);
	if (!ibqp->srq)
		softib_rq_discard(&vqp->rq);
	memset(&vqp->path, 0, sizeof(vqp->path));
	memset(&vqp->alt, 0, sizeof(vqp->alt));
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct softib_verbs_qp *vqp = to_softib_verbs_qp(ibqp);
	int err;

	err = check_init(ibqp->device, init, udata);
	if (!err)
		err = softib_object_add(ibqp->device, SOFTIB_QPS);
	if (err)
		return err;

	err = create_queues(vqp, init, udata);
	if (!err)
		err = create_transport_qp(vqp, init, udata);
	if (err) {
		free_queues(vqp);
		return err;
	}
	ibqp->qp_num = vqp->qp->qpn;
	softib_qp_granted(vqp, &init->cap);
	return 0;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct softib_verbs_qp *vqp = to_softib_verbs_qp(ibqp);

	/*
	 * The core's MAD layer destroys its QPs undrained, while a receive handler may be about to
	 * post to them. Handlers that start from now on see that the port is closed.
	 */
	if (is_special(ibqp->qp_type))
		softib_cq_await_handlers(to_softib_cq(ibqp->recv_cq));

	softib_qp_destroy(vqp->qp);
	softib_qp_empty_queues(vqp);
	cancel_work_sync(&vqp->events.work);
	/* ib_free_cq() stops a consumer's polling before it calls us, so nothing may be pending. */
	flush_work(&to_softib_cq(ibqp->send_cq)->notify);
	flush_work(&to_softib_cq(ibqp->recv_cq)->notify);
	free_queues(vqp);
	return 0;
}

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return softib_mcast_attach(to_softib_verbs_qp(ibqp)->qp, gid->raw, lid);
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return softib_mcast_detach(to_softib_verbs_qp(ibqp)->qp, gid->raw, lid);
}

const struct ib_device_ops softib_qp_ops = {
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
	INIT_RDMA_OBJ_SIZE(ib_qp, softib_verbs_qp, ibqp),
};
