/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_QP_H
#define IPOIB_QP_H

#include <linux/completion.h>
#include <rdma/ib_cm.h>

struct ipoib_dev;

/* How often a sender retries when it finds the ring empty: the most short of forever. */
#define IPOIB_RNR_RETRIES 6

/* A queue pair of any kind. It is the ib_qp's context, so completions lead here. */
struct ipoib_qp {
	struct ib_qp *ib;
	struct ipoib_dev *priv;
	u32 first_psn;			/* of what the peer sends */
	bool started;			/* it has reached RTS and may hold work requests */
	bool failed;
	atomic_t sends;			/* in flight */
	unsigned long last_progress;	/* when one completed, or the first was posted */
	struct completion last_wqe;
};

void ipoib_qp_init(struct ipoib_qp *qp, struct ipoib_dev *priv);
int ipoib_qp_create(struct ipoib_qp *qp, struct ib_qp_init_attr *attr);
int ipoib_qp_start_connected(struct ipoib_qp *qp, struct ib_cm_id *id);
void ipoib_qp_fail(struct ipoib_qp *qp);
bool ipoib_qp_leave_srq(struct ipoib_qp *qp);
void ipoib_qp_stop(struct ipoib_qp *qp);
void ipoib_qp_destroy(struct ipoib_qp *qp);

#endif /* IPOIB_QP_H */
