// SPDX-License-Identifier: GPL-2.0
/* What the datagram QP and the QPs of connections have in common, and address handles. */
#include <linux/random.h>

#include "ipoib.h"

void ipoib_qp_init(struct ipoib_qp *qp, struct ipoib_dev *priv)
{
	qp->priv = priv;
	qp->first_psn = get_random_u32() & IPOIB_24_BITS;
	init_completion(&qp->last_wqe);
}

/* Asks the link work to replace @qp. This may be called in any context. */
void ipoib_qp_fail(struct ipoib_qp *qp)
{
	if (READ_ONCE(qp->failed))
		return;
	WRITE_ONCE(qp->failed, true);
	ipoib_kick(qp->priv);
}

static void qp_event(struct ib_event *event, void *context)
{
	struct ipoib_qp *qp = context;

	switch (event->event) {
	case IB_EVENT_QP_LAST_WQE_REACHED:
		complete(&qp->last_wqe);
		fallthrough;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		ipoib_qp_fail(qp);
		break;
	default:
		break;
	}
}

/* The caller fills in the type, the sizes and any SRQ. */
int ipoib_qp_create(struct ipoib_qp *qp, struct ib_cq *cq, struct ib_qp_init_attr *attr)
{
	struct ib_qp *ib;

	attr->event_handler = qp_event;
	attr->qp_context = qp;
	attr->send_cq = cq;
	attr->recv_cq = cq;
	attr->sq_sig_type = IB_SIGNAL_ALL_WR;
	ib = ib_create_qp(qp->priv->port->pd, attr);
	if (IS_ERR(ib))
		return PTR_ERR(ib);
	qp->ib = ib;
	return 0;
}

/*
 * Resets @qp, which receives and may send no more. Afterwards neither the
 * adapter nor NAPI refers to its work requests, and the caller takes back those
 * that have not completed. Nothing here waits for the adapter, which may be dead.
 *
 * ib_drain_qp() cannot be used. It needs a CQ that ib_core polls, and it posts
 * an RDMA write, which mlx5, mlx4 and mthca take for a datagram on a UD QP.
 */
void ipoib_qp_stop(struct ipoib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };

	WRITE_ONCE(qp->failed, true);
	/* NAPI must stop reposting first, and some drivers discard completions in a reset. */
	ipoib_channel_sync(qp->channel);
	ib_modify_qp(qp->ib, &attr, IB_QP_STATE);
	/* Other drivers leave them in the CQ. */
	ipoib_channel_sync(qp->channel);
}

/* Creates an address handle, and releases @attr. Returns NULL on failure. */
struct ipoib_ah *ipoib_ah_create(struct ib_pd *pd, struct rdma_ah_attr *attr)
{
	struct ib_ah *ib = rdma_create_ah(pd, attr, RDMA_CREATE_AH_SLEEPABLE);
	struct ipoib_ah *ah;

	rdma_destroy_ah_attr(attr);
	if (IS_ERR(ib))
		return NULL;

	ah = kmalloc(sizeof(*ah), GFP_KERNEL);
	if (!ah) {
		rdma_destroy_ah(ib, RDMA_DESTROY_AH_SLEEPABLE);
		return NULL;
	}
	ah->ib = ib;
	kref_init(&ah->ref);
	return ah;
}

static void ah_release(struct kref *ref)
{
	struct ipoib_ah *ah = container_of(ref, struct ipoib_ah, ref);

	rdma_destroy_ah(ah->ib, 0);
	kfree(ah);
}

/* Drops a reference to @ah, which may be NULL. This does not sleep. */
void ipoib_ah_put(struct ipoib_ah *ah)
{
	if (ah)
		kref_put(&ah->ref, ah_release);
}
