// SPDX-License-Identifier: GPL-2.0
/* Whether a QP may be modified as asked, and if not, why. */
#include "proto/packet.h"
#include "verbs/ah.h"
#include "verbs/hca.h"
#include "verbs/qp.h"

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

int softib_qp_check_values(struct ib_device *ibdev, const struct ib_qp_attr *attr, int mask)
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
	return (mask & IB_QP_AV ? softib_av_check(ibdev, &attr->ah_attr) : 0) ?:
	       mask & IB_QP_ALT_PATH ? softib_av_check(ibdev, &attr->alt_ah_attr) : 0;
}

/* The core keeps this to itself. */
static int required_mask(const struct softib_qp *qp, enum ib_qp_state to)
{
	const bool reliable = qp->service == SOFTIB_RC, datagram = qp->service == SOFTIB_UD;

	if (qp->state == IB_QPS_RESET && to == IB_QPS_INIT)
		return IB_QP_PKEY_INDEX | (qp->qpn > SOFTIB_QPN_GSI ? IB_QP_PORT : 0) |
		       (datagram ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS);
	if (qp->state == IB_QPS_INIT && to == IB_QPS_RTR && !datagram)
		return IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
		       (reliable ? IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER : 0);
	if (qp->state == IB_QPS_RTR && to == IB_QPS_RTS)
		return IB_QP_SQ_PSN | (reliable ? IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
						  IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC : 0);
	return 0;
}

static void explain_mask(const struct softib_qp *qp, enum ib_qp_state to, int mask)
{
	const char *from = state_names[qp->state];
	const int required = required_mask(qp, to);
	const enum ib_qp_type type = qp->ibqp->qp_type;
	unsigned int bit;

	if (!ib_modify_qp_is_ok(qp->state, to, type, required)) {
		softib_explain(qp->ibqp->device, "QP %#x cannot go from %s to %s", qp->qpn, from,
			       state_names[to]);
		return;
	}
	for (bit = 0; bit < ARRAY_SIZE(attribute_names); bit++)
		if (mask & BIT(bit) ?
		    !ib_modify_qp_is_ok(qp->state, to, type, required | BIT(bit)) :
		    required & BIT(bit))
			softib_explain(qp->ibqp->device, "QP %#x, from %s to %s: QP_%s is %s",
				       qp->qpn, from, state_names[to], attribute_names[bit],
				       mask & BIT(bit) ? "not allowed" : "missing");
}

int softib_qp_check_transition(const struct softib_qp *qp, const struct ib_qp_attr *attr, int mask,
			       enum ib_qp_state state)
{
	struct ib_device *ibdev = qp->ibqp->device;

	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state)
		return softib_refuse(ibdev, -EINVAL, "QP %#x is in %s, and not in cur_qp_state",
				     qp->qpn, state_names[qp->state]);
	if (!ib_modify_qp_is_ok(qp->state, state, qp->ibqp->qp_type, mask)) {
		explain_mask(qp, state, mask);
		return -EINVAL;
	}
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED &&
	    !(mask & IB_QP_ALT_PATH) && !qp->attrs.alt_port_num)
		return softib_refuse(ibdev, -EINVAL, "QP %#x has no alternate path", qp->qpn);
	/* The retry counts and the path must not change under work in flight. */
	if (qp->state == IB_QPS_SQD && state == IB_QPS_SQD && !softib_sq_idle(&qp->sq))
		return softib_refuse(ibdev, -EBUSY, "QP %#x is still draining", qp->qpn);
	if (state == IB_QPS_RESET || state == IB_QPS_ERR || !softib_qp_can_recover(qp))
		return 0;
	return softib_hca_check_alive(ibdev);
}
