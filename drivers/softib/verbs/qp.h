/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTIB_VERBS_QP_H
#define SOFTIB_VERBS_QP_H

#include "transport/qp.h"

/* The core frees this at once, whereas the transport's QP has to outlast RCU readers. */
struct softib_verbs_qp {
	struct ib_qp ibqp;
	struct softib_qp *qp;
};

static inline struct softib_verbs_qp *to_softib_verbs_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct softib_verbs_qp, ibqp);
}

static inline struct softib_qp *to_softib_qp(struct ib_qp *ibqp)
{
	return to_softib_verbs_qp(ibqp)->qp;
}

void softib_qp_granted(const struct softib_qp *qp, struct ib_qp_cap *cap);
int softib_qp_check_values(struct ib_device *ibdev, const struct ib_qp_attr *attr, int mask);
int softib_qp_check_transition(const struct softib_qp *qp, const struct ib_qp_attr *attr, int mask,
			       enum ib_qp_state state);

#endif /* SOFTIB_VERBS_QP_H */
