// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying QPs, and their multicast attachments. */

#include <softib/compat.h>

#include "transport/lifecycle.h"
#include "transport/mcast.h"
#include "verbs/hca.h"
#include "verbs/qp.h"
#include "verbs/srq.h"

static bool is_special(enum ib_qp_type type)
{
	return type == IB_QPT_SMI || type == IB_QPT_GSI;
}

static int check_init(struct ib_qp *ibqp, const struct ib_qp_init_attr *init, bool user)
{
	const enum ib_qp_type type = init->qp_type;

	if (type != IB_QPT_RC && type != IB_QPT_UC && type != IB_QPT_UD &&
	    (user || !is_special(type)))
		return -EOPNOTSUPP;
	if (init->create_flags & ~IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq)
		return -EINVAL;
	if (is_special(type) && !rdma_is_port_valid(ibqp->device, init->port_num))
		return -EINVAL;
	return 0;
}

static int create_send_queue(struct softib_qp *qp, const struct ib_qp_cap *cap,
			     struct ib_ucontext *context, struct mminfo *info)
{
	const enum softib_wq_type type = qp->service == SOFTIB_RC ? SOFTIB_WQ_SEND_RC :
					 qp->service == SOFTIB_UC ? SOFTIB_WQ_SEND_UC :
								    SOFTIB_WQ_SEND_UD;
	struct softib_wq_geometry geo;
	int err;

	err = softib_wq_geometry(&geo, type, cap->max_send_wr, cap->max_send_sge,
				 cap->max_inline_data) ?:
	      softib_sq_create(&qp->sq, &geo, qp->service, context, info);

	/* Where the core cannot advertise it, it must not work either. */
	if (!(qp->transport->ibdev->attrs.device_cap_flags & IB_DEVICE_ATOMIC_WRITE))
		qp->sq.rules.opcodes &= ~SOFTIB_WR_BIT(ATOMIC_WRITE);
	return err;
}

static int create_recv_queue(struct softib_qp *qp, const struct ib_qp_init_attr *init,
			     struct ib_ucontext *context, struct mminfo *info)
{
	struct softib_wq_geometry geo;

	if (init->srq) {
		qp->rq = softib_srq_queue(init->srq);
		return 0;
	}

	qp->rq = &qp->own_rq;
	return softib_wq_geometry(&geo, SOFTIB_WQ_RECV, init->cap.max_recv_wr,
				  init->cap.max_recv_sge, 0) ?:
	       softib_rq_create(qp->rq, &geo, qp->ibqp->pd, context, info);
}

static struct softib_qp *alloc_qp(struct ib_qp *ibqp, const struct ib_qp_init_attr *init)
{
	struct softib_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);

	if (!qp)
		return NULL;

	qp->transport = softib_transport_of(ibqp->device);
	qp->ibqp = ibqp;
	qp->service = init->qp_type == IB_QPT_RC ? SOFTIB_RC :
		      init->qp_type == IB_QPT_UC ? SOFTIB_UC : SOFTIB_UD;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->block_loopback = init->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	qp->send_cq = to_softib_cq(init->send_cq);
	qp->recv_cq = to_softib_cq(init->recv_cq);
	softib_qp_set_port(qp, is_special(init->qp_type) ? init->port_num : 1);
	return qp;
}

static void free_qp(struct softib_qp *qp)
{
	softib_sq_destroy(&qp->sq);
	softib_rq_destroy(&qp->own_rq);
	kfree_rcu(qp, rcu);
}

void softib_qp_granted(const struct softib_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = qp->sq.ring.mask;
	cap->max_send_sge = qp->sq.rules.max_sge;
	cap->max_inline_data = qp->sq.rules.max_inline;
	cap->max_recv_wr = qp->own_rq.ring.mask;
	cap->max_recv_sge = qp->own_rq.max_sge;
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct ib_ucontext *context = softib_caller(udata);
	struct rxe_create_qp_resp resp = {};
	struct softib_qp *qp;
	int err;

	err = check_init(ibqp, init, udata) ?: softib_object_add(ibqp->device, SOFTIB_QPS);
	if (err)
		return err;

	qp = alloc_qp(ibqp, init);
	if (!qp) {
		err = -ENOMEM;
		goto drop;
	}

	err = create_send_queue(qp, &init->cap, context, &resp.sq_mi) ?:
	      create_recv_queue(qp, init, context, &resp.rq_mi) ?:
	      softib_answer(udata, &resp, sizeof(resp)) ?:
	      softib_qp_start(qp, init->qp_type);
	if (err)
		goto free;

	to_softib_verbs_qp(ibqp)->qp = qp;
	ibqp->qp_num = qp->qpn;
	softib_qp_granted(qp, &init->cap);
	return 0;

free:
	free_qp(qp);
drop:
	softib_object_drop(ibqp->device, SOFTIB_QPS);
	return err;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct softib_qp *qp = to_softib_qp(ibqp);

	softib_qp_stop(qp);
	free_qp(qp);
	softib_object_drop(ibqp->device, SOFTIB_QPS);
	return 0;
}

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return softib_mcast_attach(to_softib_qp(ibqp), gid, lid);
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return softib_mcast_detach(to_softib_qp(ibqp), gid, lid);
}

const struct ib_device_ops softib_qp_ops = {
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
	INIT_RDMA_OBJ_SIZE(ib_qp, softib_verbs_qp, ibqp),
};
