// SPDX-License-Identifier: GPL-2.0

#include <softib/compat.h>

#include "queue/cq.h"
#include "verbs/hca.h"

/* Creating and resizing have responses of the same layout. */
static int create_ring(struct softib_ring *ring, u32 cqe, struct ib_udata *udata)
{
	struct rxe_create_cq_resp resp = {};
	struct softib_wq_geometry geo;
	int err;

	err = softib_cq_shape(&geo, cqe, udata) ?:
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
		return -EOPNOTSUPP;

	err = softib_object_add(ibcq->device, SOFTIB_CQS);
	if (err)
		return err;

	err = create_ring(&cq->ring, attr->cqe, udata);
	if (err) {
		softib_object_drop(ibcq->device, SOFTIB_CQS);
		return err;
	}
	softib_cq_init(cq, udata, softib_transport_of(ibcq->device)->wq);
	ibcq->cqe = cq->ring.mask;
	return 0;
}

static int resize_cq(struct ib_cq *ibcq, SOFTIB_RESIZE_CQE cqe, struct ib_udata *udata)
{
	struct softib_ring ring;
	int err;

	err = create_ring(&ring, cqe, udata);
	if (err)
		return err;

	err = softib_cq_swap_ring(to_softib_cq(ibcq), &ring);
	softib_ring_destroy(&ring);
	return err;
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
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
