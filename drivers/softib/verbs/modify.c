// SPDX-License-Identifier: GPL-2.0
/* This file changes and reads a QP's attributes. A change is checked whole before it is made. */

#include "verbs/qp.h"

/* enum ib_mtu counts the doublings of 128 bytes. */
#define MTU_ENUM_SHIFT	7

static_assert((int)IB_QPS_ERR == SOFTIB_QP_ERR && (int)IB_MIG_ARMED == SOFTIB_ARMED);

#define ATTRIBUTE(name)	\
	[const_ilog2(IB_QP_##name)] = #name

static const char *const attribute_names[] = {
	ATTRIBUTE(STATE), ATTRIBUTE(CUR_STATE), ATTRIBUTE(EN_SQD_ASYNC_NOTIFY),
	ATTRIBUTE(ACCESS_FLAGS), ATTRIBUTE(PKEY_INDEX), ATTRIBUTE(PORT), ATTRIBUTE(QKEY),
	ATTRIBUTE(AV), ATTRIBUTE(PATH_MTU), ATTRIBUTE(TIMEOUT), ATTRIBUTE(RETRY_CNT),
	ATTRIBUTE(RNR_RETRY), ATTRIBUTE(RQ_PSN), ATTRIBUTE(MAX_QP_RD_ATOMIC), ATTRIBUTE(ALT_PATH),
	ATTRIBUTE(MIN_RNR_TIMER), ATTRIBUTE(SQ_PSN), ATTRIBUTE(MAX_DEST_RD_ATOMIC),
	ATTRIBUTE(PATH_MIG_STATE), ATTRIBUTE(CAP), ATTRIBUTE(DEST_QPN),
};

static const char *const state_names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };

static int check_values(struct ib_device *ibdev, const struct ib_qp_attr *attr, int mask)
{
	const u32 mtu = ib_mtu_int_to_enum(softib_limit(ibdev, SOFTIB_LIMIT_MTU));
	const struct {
		int field;
		u32 value, least, most;
	} checks[] = {
		{ IB_QP_STATE, attr->qp_state, 0, IB_QPS_ERR },
		{ IB_QP_PORT, attr->port_num, 1, ibdev->phys_port_cnt },
		{ IB_QP_PKEY_INDEX, attr->pkey_index, 0, SOFTIB_PKEY_TABLE_LEN - 1 },
		{ IB_QP_PATH_MTU, attr->path_mtu, IB_MTU_256, mtu },
		{ IB_QP_PATH_MIG_STATE, attr->path_mig_state, 0, IB_MIG_ARMED },
		{ IB_QP_DEST_QPN, attr->dest_qp_num, 0, SOFTIB_QPN_MULTICAST },
		{ IB_QP_TIMEOUT, attr->timeout, 0, SOFTIB_MAX_TIMER_CODE },
		{ IB_QP_MIN_RNR_TIMER, attr->min_rnr_timer, 0, SOFTIB_MAX_TIMER_CODE },
		{ IB_QP_RETRY_CNT, attr->retry_cnt, 0, SOFTIB_MAX_RETRY },
		{ IB_QP_RNR_RETRY, attr->rnr_retry, 0, SOFTIB_MAX_RETRY },
		{ IB_QP_MAX_QP_RD_ATOMIC, attr->max_rd_atomic, 0,
		  ibdev->attrs.max_qp_init_rd_atom },
		{ IB_QP_MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic, 0,
		  ibdev->attrs.max_qp_rd_atom },
		{ IB_QP_ALT_PATH, attr->alt_port_num, 1, ibdev->phys_port_cnt },
		{ IB_QP_ALT_PATH, attr->alt_pkey_index, 0, SOFTIB_PKEY_TABLE_LEN - 1 },
		{ IB_QP_ALT_PATH, attr->alt_timeout, 0, SOFTIB_MAX_TIMER_CODE },
	}, *check;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS ||
	    (mask & IB_QP_ALT_PATH && !softib_hca_can(ibdev, IB_DEVICE_AUTO_PATH_MIG)))
		return softib_refuse(ibdev, -EOPNOTSUPP, "no QP has all the attributes %#x", mask);
	for (check = checks; check < checks + ARRAY_SIZE(checks); check++)
		if (mask & check->field &&
		    (check->value < check->least || check->value > check->most))
			return softib_refuse(ibdev, -EINVAL, "QP_%s: %u is not from %u to %u",
					     attribute_names[__ffs(check->field)], check->value,
					     check->least, check->most);
	if ((mask & IB_QP_AV && softib_av_check(ibdev, &attr->ah_attr)) ||
	    (mask & IB_QP_ALT_PATH && softib_av_check(ibdev, &attr->alt_ah_attr)))
		return -EINVAL;
	return 0;
}

/* The core checks a transition's mask, but does not say which attribute it requires. */
static int required_mask(const struct ib_qp *ibqp, enum ib_qp_state from, enum ib_qp_state to)
{
	const bool reliable = ibqp->qp_type == IB_QPT_RC;
	const bool connected = reliable || ibqp->qp_type == IB_QPT_UC;
	int mask = 0;

	if (from == IB_QPS_RESET && to == IB_QPS_INIT) {
		mask = IB_QP_PKEY_INDEX | (connected ? IB_QP_ACCESS_FLAGS : IB_QP_QKEY);
		if (ibqp->qp_num > SOFTIB_QPN_GSI)
			mask |= IB_QP_PORT;
	} else if (from == IB_QPS_INIT && to == IB_QPS_RTR && connected) {
		mask = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
		if (reliable)
			mask |= IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	} else if (from == IB_QPS_RTR && to == IB_QPS_RTS) {
		mask = IB_QP_SQ_PSN;
		if (reliable)
			mask |= IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
				IB_QP_MAX_QP_RD_ATOMIC;
	}
	return mask;
}

static void explain_mask(struct ib_qp *ibqp, enum ib_qp_state from, enum ib_qp_state to, int mask)
{
	const int required = required_mask(ibqp, from, to);
	const struct device *dev = &ibqp->device->dev;
	unsigned int bit;

	if (!ib_modify_qp_is_ok(from, to, ibqp->qp_type, required)) {
		softib_explain(dev, "QP %#x cannot go from %s to %s", ibqp->qp_num,
			       state_names[from], state_names[to]);
		return;
	}
	for (bit = 0; bit < ARRAY_SIZE(attribute_names); bit++) {
		const bool missing = required & ~mask & BIT(bit);

		if (missing || !ib_modify_qp_is_ok(from, to, ibqp->qp_type,
						   required | (mask & BIT(bit))))
			softib_explain(dev, "QP %#x, from %s to %s: QP_%s is %s", ibqp->qp_num,
				       state_names[from], state_names[to], attribute_names[bit],
				       missing ? "missing" : "not allowed");
	}
}

static int check_transition(struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask,
			    enum ib_qp_state from, enum ib_qp_state to)
{
	const struct softib_qp *qp = to_softib_verbs_qp(ibqp)->qp;
	struct ib_device *ibdev = ibqp->device;

	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != from)
		return softib_refuse(ibdev, -EINVAL, "QP %#x is in %s, and not in cur_qp_state",
				     qp->qpn, state_names[from]);
	if (!ib_modify_qp_is_ok(from, to, ibqp->qp_type, mask)) {
		explain_mask(ibqp, from, to, mask);
		return -EINVAL;
	}
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED &&
	    !(mask & IB_QP_ALT_PATH) && !qp->attrs.alt_port_num)
		return softib_refuse(ibdev, -EINVAL, "QP %#x has no alternate path", qp->qpn);
	/* The retry counts and the path must not change under work in flight. */
	if (from == IB_QPS_SQD && to == IB_QPS_SQD && softib_qp_active_sends(qp))
		return softib_refuse(ibdev, -EBUSY, "QP %#x is still draining", qp->qpn);
	if (to == IB_QPS_RESET || to == IB_QPS_ERR || !softib_qp_can_recover(qp))
		return 0;
	return softib_hca_check_alive(ibdev);
}

static void apply_path(struct softib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct softib_qp_attrs *attrs = &qp->attrs;

	if (mask & IB_QP_PORT)
		softib_qp_set_port(qp, attr->port_num);
	if (mask & IB_QP_AV)
		softib_av_set(&attrs->path.av, &softib_owner_of(qp)->path, &attr->ah_attr);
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
		softib_av_set(&alt->av, &softib_owner_of(qp)->alt, &attr->alt_ah_attr);
		alt->pkey_index = attr->alt_pkey_index;
		alt->timeout = attr->alt_timeout;
		WRITE_ONCE(qp->attrs.alt_port_num, attr->alt_port_num);
	}
	if (!(mask & IB_QP_PATH_MIG_STATE))
		return;
	if (attr->path_mig_state == IB_MIG_MIGRATED)
		softib_qp_migrate(qp);
	WRITE_ONCE(qp->migration, (enum softib_migration)attr->path_mig_state);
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
	struct softib_verbs_qp *vqp = to_softib_verbs_qp(ibqp);
	struct softib_qp *qp = vqp->qp;
	enum ib_qp_state from, to;
	int err;

	err = check_values(ibqp->device, attr, mask);
	if (err)
		return err;

	softib_qp_lock(qp);
	from = (enum ib_qp_state)qp->state;
	to = mask & IB_QP_STATE ? attr->qp_state : from;
	err = check_transition(ibqp, attr, mask, from, to);
	if (!err) {
		apply_path(qp, attr, mask);
		apply_transport(qp, attr, mask);
		apply_migration(qp, attr, mask);
		softib_qp_enter(qp, (enum softib_qp_state)to);
		if (to == IB_QPS_RESET)
			softib_qp_empty_queues(vqp);
	}
	softib_qp_unlock(qp);
	return err;
}

static void read_attrs(const struct softib_qp *qp, struct ib_qp_attr *attr)
{
	const struct softib_qp_attrs *attrs = &qp->attrs;

	*attr = (struct ib_qp_attr){
		.qp_state = (enum ib_qp_state)qp->state,
		.cur_qp_state = (enum ib_qp_state)qp->state,
		.sq_draining = qp->req.draining && softib_qp_active_sends(qp),
		.en_sqd_async_notify = attrs->announce_drained,
		.port_num = qp->port_num,
		.ah_attr = softib_owner_of(qp)->path,
		.pkey_index = attrs->path.pkey_index,
		.alt_port_num = attrs->alt_port_num,
		.alt_ah_attr = softib_owner_of(qp)->alt,
		.alt_pkey_index = attrs->alt.pkey_index,
		.alt_timeout = attrs->alt.timeout,
		.qkey = attrs->qkey,
		.path_mtu = attrs->mtu_shift - MTU_ENUM_SHIFT,
		.path_mig_state = (enum ib_mig_state)READ_ONCE(qp->migration),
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
	struct softib_qp *qp = to_softib_verbs_qp(ibqp)->qp;

	softib_qp_lock(qp);
	read_attrs(qp, attr);
	softib_qp_unlock(qp);
	softib_qp_granted(softib_owner_of(qp), &attr->cap);

	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->spec.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.create_flags = qp->spec.block_loopback ? IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK : 0,
		.port_num = attr->port_num,
	};
	return 0;
}

const struct ib_device_ops softib_modify_ops = {
	.modify_qp = modify_qp,
	.query_qp = query_qp,
};
