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

static void free_srq(struct softib_srq *srq)
{
	softib_events_stop(&srq->events);
	softib_rq_destroy(&srq->rq);
	softib_object_drop(srq->ibsrq.device, SOFTIB_SRQS);
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	softib_queue_unlist(ibsrq->device, &to_softib_srq(ibsrq)->link);
	free_srq(to_softib_srq(ibsrq));
	return 0;
}

/* Leaves in *@max_wr what is granted. */
static int srq_shape(struct ib_device *ibdev, struct softib_wq_geometry *geo, u32 *max_wr,
		     u32 max_sge)
{
	int err;

	if (!*max_wr)
		return softib_refuse(ibdev, -EINVAL, "an SRQ needs at least one entry");
	err = softib_check_limit(ibdev, "max_wr", *max_wr, SOFTIB_LIMIT_SRQ_WR) ?:
	      softib_check_limit(ibdev, "max_sge", max_sge, SOFTIB_LIMIT_SRQ_SGE) ?:
	      softib_wq_geometry(geo, SOFTIB_WQ_RECV, *max_wr, max_sge, 0);
	if (err)
		return err;
	geo->max_sge = softib_grant(ibdev, max_sge, geo->max_sge, SOFTIB_LIMIT_SRQ_SGE);
	*max_wr = softib_grant(ibdev, *max_wr, geo->depth, SOFTIB_LIMIT_SRQ_WR);
	return 0;
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct softib_srq *srq = to_softib_srq(ibsrq);
	struct ib_device *ibdev = ibsrq->device;
	struct rxe_create_srq_resp resp = {};
	struct softib_wq_geometry geo;
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return softib_refuse(ibdev, -EOPNOTSUPP, "no SRQ has the type %u", init->srq_type);
	err = srq_shape(ibdev, &geo, &init->attr.max_wr, init->attr.max_sge) ?:
	      softib_object_add(ibdev, SOFTIB_SRQS);
	if (err)
		return err;

	srq->rq.shared = &srq->events;
	softib_events_init(&srq->events, udata ? NULL : softib_transport_wq,
			   deliver_srq_event);
	err = softib_rq_create(&srq->rq, &geo, ibsrq->pd, softib_caller(udata), &resp.mi) ?:
	      softib_answer(udata, &resp, sizeof(resp));
	if (err) {
		free_srq(srq);
		return err;
	}
	softib_ring_limit(&srq->rq.ring, init->attr.max_wr);
	init->attr.max_sge = geo.max_sge;
	softib_queue_list(ibdev, &srq->link, &to_softib_hca(ibdev)->srqs);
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
	struct softib_rq *rq = softib_srq_queue(ibsrq);
	struct softib_wq_geometry geo;
	struct softib_ring ring;
	struct mminfo info = {};
	int err;

	if (!softib_hca_can(ibsrq->device, IB_DEVICE_SRQ_RESIZE))
		return -EINVAL;
	/* Asking for the granted entries again gives the same stride. */
	err = srq_shape(ibsrq->device, &geo, &max_wr, rq->max_sge) ?:
	      softib_ring_create(&ring, &geo, softib_caller(udata), &info);
	if (err)
		return err;
	softib_ring_limit(&ring, max_wr);
	err = tell_user(udata, &info) ?: softib_rq_modify(rq, &ring, limit);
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
		err = softib_rq_modify(softib_srq_queue(ibsrq), NULL, limit);
	if (err == -EINVAL)
		softib_explain(ibsrq->device,
			       "the SRQ cannot take max_wr %u and srq_limit %u, with the mask %#x",
			       attr->max_wr, attr->srq_limit, mask);
	return err;
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	softib_rq_query(softib_srq_queue(ibsrq), attr);
	return srq_check_alive(ibsrq);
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
