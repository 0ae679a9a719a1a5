// SPDX-License-Identifier: GPL-2.0
/* Changing and reading a QP's attributes. A change is checked whole before any of it is made. */

#include "proto/packet.h"
#include "transport/lifecycle.h"
#include "transport/migration.h"
#include "transport/requester.h"
#include "verbs/ah.h"
#include "verbs/hca.h"
#include "verbs/qp.h"

/* enum ib_mtu counts the doublings of 128 bytes. */
#define MTU_ENUM_SHIFT	7

static void apply_path(struct softib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct softib_qp_attrs *attrs = &qp->attrs;

	if (mask & IB_QP_PORT)
		softib_qp_set_port(qp, attr->port_num);
	if (mask & IB_QP_AV)
		softib_av_set(&attrs->path.av, &attrs->path.ah_attr, &attr->ah_attr);
	if (mask & IB_QP_PKEY_INDEX)
		attrs->path.pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		attrs->qkey = attr->qkey;
	if (mask & IB_QP_PATH_MTU)
		attrs->mtu_shift = attr->path_mtu + MTU_ENUM_SHIFT;
	if (mask & IB_QP_DEST_QPN)
		attrs->dest_qpn = attr->dest_qp_num;
}

static void apply_migration(struct softib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct softib_path *alt = &qp->attrs.alt;

	if (mask & IB_QP_ALT_PATH) {
		softib_av_set(&alt->av, &alt->ah_attr, &attr->alt_ah_attr);
		alt->pkey_index = attr->alt_pkey_index;
		alt->timeout = attr->alt_timeout;
		WRITE_ONCE(qp->attrs.alt_port_num, attr->alt_port_num);
	}
	if (!(mask & IB_QP_PATH_MIG_STATE))
		return;
	if (attr->path_mig_state == IB_MIG_MIGRATED)
		softib_migrate(qp);
	WRITE_ONCE(qp->mig_state, attr->path_mig_state);
}

static void apply_transport(struct softib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct softib_qp_attrs *attrs = &qp->attrs;

	if (mask & IB_QP_SQ_PSN)
		softib_requester_start(qp, attr->sq_psn & SOFTIB_PSN_MASK);
	if (mask & IB_QP_RQ_PSN)
		qp->resp.psn = attr->rq_psn & SOFTIB_PSN_MASK;
	if (mask & IB_QP_ACCESS_FLAGS)
		attrs->access = attr->qp_access_flags;
	if (mask & IB_QP_TIMEOUT)
		attrs->path.timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		attrs->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		attrs->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		attrs->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		attrs->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		attrs->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	attrs->announce_drained = mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify;
}

static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct softib_qp *qp = to_softib_qp(ibqp);
	enum ib_qp_state state;
	int err;

	err = softib_qp_check_values(ibqp->device, attr, mask);
	if (err)
		return err;

	softib_qp_lock(qp);
	state = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	err = softib_qp_check_transition(qp, attr, mask, state);
	if (!err) {
		apply_path(qp, attr, mask);
		apply_transport(qp, attr, mask);
		apply_migration(qp, attr, mask);
		softib_qp_enter(qp, state);
	}
	softib_qp_unlock(qp);
	return err;
}

static void read_attrs(const struct softib_qp *qp, struct ib_qp_attr *attr)
{
	const struct softib_qp_attrs *attrs = &qp->attrs;

	*attr = (struct ib_qp_attr){
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.sq_draining = qp->req.draining && !softib_sq_idle(&qp->sq),
		.en_sqd_async_notify = attrs->announce_drained,
		.port_num = qp->port_num,
		.ah_attr = attrs->path.ah_attr,
		.pkey_index = attrs->path.pkey_index,
		.alt_port_num = attrs->alt_port_num,
		.alt_ah_attr = attrs->alt.ah_attr,
		.alt_pkey_index = attrs->alt.pkey_index,
		.alt_timeout = attrs->alt.timeout,
		.qkey = attrs->qkey,
		.path_mtu = attrs->mtu_shift - MTU_ENUM_SHIFT,
		.path_mig_state = READ_ONCE(qp->mig_state),
		.dest_qp_num = attrs->dest_qpn,
		.sq_psn = qp->req.unsent & SOFTIB_PSN_MASK,
		.rq_psn = qp->resp.psn,
		.qp_access_flags = attrs->access,
		.timeout = attrs->path.timeout,
		.retry_cnt = attrs->retry_cnt,
		.rnr_retry = attrs->rnr_retry,
		.min_rnr_timer = attrs->min_rnr_timer,
		.max_rd_atomic = attrs->max_rd_atomic,
		.max_dest_rd_atomic = attrs->max_dest_rd_atomic,
	};
}

static int query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	struct softib_qp *qp = to_softib_qp(ibqp);

	softib_qp_lock(qp);
	read_attrs(qp, attr);
	softib_qp_unlock(qp);
	softib_qp_granted(qp, &attr->cap);

	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.create_flags = qp->block_loopback ? IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK : 0,
		.port_num = attr->port_num,
	};
	return 0;
}

const struct ib_device_ops softib_qp_attr_ops = {
	.modify_qp = modify_qp,
	.query_qp = query_qp,
};
