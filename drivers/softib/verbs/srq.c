// SPDX-License-Identifier: GPL-2.0

#include "verbs/hca.h"
#include "verbs/srq.h"

static void deliver_srq_event(struct softib_events *events, enum ib_event_type type)
{
	struct ib_srq *ibsrq = &container_of(events, struct softib_srq, events)->ibsrq;
	struct ib_event event = { .device = ibsrq->device, .element.srq = ibsrq, .event = type };

	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	softib_events_stop(softib_srq_queue(ibsrq)->shared);
	softib_rq_destroy(softib_srq_queue(ibsrq));
	softib_object_drop(ibsrq->device, SOFTIB_SRQS);
	return 0;
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct softib_rq *rq = softib_srq_queue(ibsrq);
	struct rxe_create_srq_resp resp = {};
	struct softib_wq_geometry geo;
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	if (!init->attr.max_wr)
		return -EINVAL;

	err = softib_wq_geometry(&geo, SOFTIB_WQ_RECV, init->attr.max_wr, init->attr.max_sge, 0) ?:
	      softib_object_add(ibsrq->device, SOFTIB_SRQS);
	if (err)
		return err;

	rq->shared = &container_of(ibsrq, struct softib_srq, ibsrq)->events;
	softib_events_init(rq->shared, udata ? NULL : softib_transport_of(ibsrq->device)->wq,
			   deliver_srq_event);
	err = softib_rq_create(rq, &geo, ibsrq->pd, softib_caller(udata), &resp.mi) ?:
	      softib_answer(udata, &resp, sizeof(resp));
	if (err) {
		destroy_srq(ibsrq, udata);
		return err;
	}
	init->attr.max_wr = geo.depth;
	init->attr.max_sge = geo.max_sge;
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

static int srq_resize(struct softib_rq *rq, u32 max_wr, const u32 *limit, struct ib_udata *udata)
{
	struct softib_wq_geometry geo;
	struct softib_ring ring;
	struct mminfo info = {};
	int err;

	if (!max_wr)
		return -EINVAL;

	/* Asking for the granted entries again gives the same stride. */
	err = softib_wq_geometry(&geo, SOFTIB_WQ_RECV, max_wr, rq->max_sge, 0) ?:
	      softib_ring_create(&ring, &geo, softib_caller(udata), &info);
	if (err)
		return err;

	err = tell_user(udata, &info) ?: softib_rq_modify(rq, &ring, limit);
	softib_ring_destroy(&ring);
	return err;
}

static int modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	const u32 *limit = mask & IB_SRQ_LIMIT ? &attr->srq_limit : NULL;
	struct softib_rq *rq = softib_srq_queue(ibsrq);

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EINVAL;
	if (mask & IB_SRQ_MAX_WR)
		return srq_resize(rq, attr->max_wr, limit, udata);
	return softib_rq_modify(rq, NULL, limit);
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	softib_rq_query(softib_srq_queue(ibsrq), attr);
	return 0;
}

static int post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return softib_rq_post(softib_srq_queue(ibsrq), wr, bad_wr);
}

const struct ib_device_ops softib_srq_ops = {
	.create_srq = create_srq,
	.modify_srq = modify_srq,
	.query_srq = query_srq,
	.destroy_srq = destroy_srq,
	.post_srq_recv = post_srq_recv,
	INIT_RDMA_OBJ_SIZE(ib_srq, softib_srq, ibsrq),
};
