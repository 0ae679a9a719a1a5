// SPDX-License-Identifier: GPL-2.0
/* The life of a queue pair, as far as all three kinds share it. */
#include <linux/random.h>

#include "dev.h"

/* ib_cm would pause a sender that finds our ring empty for 655 ms. This is 10 ms. */
#define RNR_TIMER		IB_RNR_TIMER_010_24
#define LAST_WQE_TIMEOUT	(2 * HZ)

void ipoib_qp_init(struct ipoib_qp *qp, struct ipoib_dev *priv)
{
	qp->priv = priv;
	qp->first_psn = get_random_u32() & IPOIB_24_BITS;
	init_completion(&qp->last_wqe);
}

/* Asks the work to replace @qp. Any context. */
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
		ipoib_qp_fail(qp);
		complete(&qp->last_wqe);
		break;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		ipoib_qp_fail(qp);
		break;
	default:
		break;
	}
}

/* The caller fills in the type, the capabilities and any SRQ. */
int ipoib_qp_create(struct ipoib_qp *qp, struct ib_qp_init_attr *attr)
{
	struct ib_qp *ib;

	attr->event_handler = qp_event;
	attr->qp_context = qp;
	attr->send_cq = qp->priv->cq;
	attr->recv_cq = qp->priv->cq;
	attr->sq_sig_type = IB_SIGNAL_ALL_WR;
	ib = ib_create_qp(qp->priv->port->pd, attr);
	if (IS_ERR(ib))
		return PTR_ERR(ib);
	qp->ib = ib;
	return 0;
}

static int enter_state(struct ipoib_qp *qp, struct ib_cm_id *id, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask, err;

	err = ib_cm_init_qp_attr(id, &attr, &mask);
	if (err)
		return err;
	attr.qp_access_flags = 0;
	attr.min_rnr_timer = RNR_TIMER;
	attr.rq_psn = qp->first_psn;
	return ib_modify_qp(qp->ib, &attr, mask);
}

/* Takes an RC QP from RESET to RTS, with what @id has learnt from the peer. */
int ipoib_qp_start_connected(struct ipoib_qp *qp, struct ib_cm_id *id)
{
	int err;

	err = enter_state(qp, id, IB_QPS_INIT) ?:
	      enter_state(qp, id, IB_QPS_RTR) ?:
	      enter_state(qp, id, IB_QPS_RTS);
	qp->started = !err;
	return err;
}

/* Returns once NAPI has handled every completion that the CQ holds now. */
static void sync_with_napi(struct ipoib_dev *priv)
{
	reinit_completion(&priv->synced);
	/* Pairs with the load at the start of a poll. */
	smp_store_release(&priv->sync_left, priv->cq->cqe);
	local_bh_disable();
	napi_schedule(&priv->napi);
	local_bh_enable();
	wait_for_completion(&priv->synced);
}

/*
 * Makes @qp complete the receives that it has taken from its SRQ. Returns false
 * if the adapter does not confirm that, as a dead one will not.
 */
bool ipoib_qp_leave_srq(struct ipoib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	if (!qp->started)
		return true;
	return !ib_modify_qp(qp->ib, &attr, IB_QP_STATE) &&
	       wait_for_completion_timeout(&qp->last_wqe, LAST_WQE_TIMEOUT);
}

/*
 * Resets @qp, to which nothing may be sent any more. Afterwards neither the
 * adapter nor NAPI refers to its work requests, and the caller takes back those
 * that have not completed. Nothing here waits for the adapter, which may be dead.
 *
 * ib_drain_qp() cannot be used. It needs a CQ that ib_core polls, and it posts
 * an RDMA write, which mlx5, mlx4 and mthca take for a datagram on a UD QP.
 */
void ipoib_qp_stop(struct ipoib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };

	if (!qp->ib)
		return;
	qp->started = false;
	WRITE_ONCE(qp->failed, true);
	/* NAPI must stop reposting first. Some drivers also discard completions in a reset, */
	sync_with_napi(qp->priv);
	ib_modify_qp(qp->ib, &attr, IB_QP_STATE);
	/* and others leave them in the CQ. */
	sync_with_napi(qp->priv);
}

void ipoib_qp_destroy(struct ipoib_qp *qp)
{
	if (qp->ib)
		ib_destroy_qp(qp->ib);
}
