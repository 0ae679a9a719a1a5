// SPDX-License-Identifier: GPL-2.0

#include <softib/compat.h>

#include "queue/cq.h"
#include "verbs/hca.h"

/* Creating and resizing have responses of the same layout. */
static int create_ring(struct ib_device *ibdev, struct softib_ring *ring, u32 cqe,
		       struct ib_udata *udata)
{
	struct rxe_create_cq_resp resp = {};
	struct softib_wq_geometry geo;
	int err;

	if (!cqe)
		return softib_refuse(ibdev, -EINVAL, "a CQ needs at least one entry");
	err = softib_check_limit(ibdev, "cqe", cqe, SOFTIB_LIMIT_CQE) ?:
	      softib_cq_shape(&geo, cqe, udata) ?:
	      softib_ring_create(ring, &geo, softib_caller(udata), &resp.mi);
	if (err)
		return err;

	err = softib_answer(udata, &resp, sizeof(resp));
	if (err)
		softib_ring_destroy(ring);
	return err;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     SOFTIB_CREATE_CQ_ARG *arg)
{
	struct ib_udata *udata = softib_create_cq_udata(arg);
	struct softib_cq *cq = to_softib_cq(ibcq);
	int err;

	if (attr->flags)
		return softib_refuse(ibcq->device, -EOPNOTSUPP, "no CQ has the flags %#x",
				     attr->flags);

	err = softib_object_add(ibcq->device, SOFTIB_CQS);
	if (err)
		return err;

	err = create_ring(ibcq->device, &cq->ring, attr->cqe, udata);
	if (err) {
		softib_object_drop(ibcq->device, SOFTIB_CQS);
		return err;
	}
	softib_cq_init(cq, udata, softib_transport_wq);
	ibcq->cqe = softib_grant(ibcq->device, attr->cqe, cq->ring.mask, SOFTIB_LIMIT_CQE);
	softib_queue_list(ibcq->device, &cq->link, &to_softib_hca(ibcq->device)->cqs);
	return 0;
}

static int resize_cq(struct ib_cq *ibcq, SOFTIB_RESIZE_CQE cqe, struct ib_udata *udata)
{
	struct softib_ring ring;
	int err;

	err = softib_hca_check_alive(ibcq->device) ?: create_ring(ibcq->device, &ring, cqe, udata);
	if (err)
		return err;

	err = softib_cq_swap_ring(to_softib_cq(ibcq), &ring,
				  softib_grant(ibcq->device, cqe, ring.mask, SOFTIB_LIMIT_CQE));
	if (err)
		softib_explain(ibcq->device, "the CQ holds more than %u completions", cqe);
	softib_ring_destroy(&ring);
	return err;
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	softib_queue_unlist(ibcq->device, &to_softib_cq(ibcq)->link);
	softib_cq_cleanup(to_softib_cq(ibcq));
	softib_object_drop(ibcq->device, SOFTIB_CQS);
	return 0;
}

const struct ib_device_ops softib_cq_ops = {
	.create_cq = create_cq,
	.resize_user_cq = resize_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = softib_cq_poll,
	.req_notify_cq = softib_cq_arm,
	INIT_RDMA_OBJ_SIZE(ib_cq, softib_cq, ibcq),
};
