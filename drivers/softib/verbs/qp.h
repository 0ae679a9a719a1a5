/* SPDX-License-Identifier: GPL-2.0 */
/* This is the front end's part of a QP: its rings, and its place in the IB core. */
#ifndef SOFTIB_VERBS_QP_H
#define SOFTIB_VERBS_QP_H

#include "verbs/cq.h"

struct softib_sq {
	struct softib_send_rules rules;
	spinlock_t post_lock;		/* serialises the kernel's producers; a leaf */
	struct softib_ring ring;
	u32 fetched;			/* the first slot that the transport has not read */
	struct softib_unpolled unpolled;
};

/* A receive queue is a QP's own, or a shared one. */
struct softib_rq {
	u32 max_sge;
	bool user;
	struct softib_unpolled unpolled;	/* only for a QP's own */

	spinlock_t lock;		/* guards what follows; a leaf */
	struct softib_ring ring;
	u32 limit;			/* an SRQ's armed limit, or 0 */
};

struct softib_srq {
	struct ib_srq ibsrq;
	struct softib_rq rq;
	struct softib_events events;
	struct list_head link;		/* among its HCA's */
	bool failed;
};

/* The core frees this at once, whereas the transport's QP has to outlast RCU readers. */
struct softib_verbs_qp {
	struct ib_qp ibqp;
	struct softib_qp *qp;
	struct softib_sq sq;
	struct softib_rq rq;		/* unused with an SRQ */
	struct softib_events events;
	struct rdma_ah_attr path, alt;	/* what a query answers */
	u8 injected_status;		/* of a request that fails with SOFTIB_ERR_INJECTED */
};

static inline struct softib_verbs_qp *to_softib_verbs_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct softib_verbs_qp, ibqp);
}

static inline struct softib_verbs_qp *softib_owner_of(const struct softib_qp *qp)
{
	return qp->spec.owner;
}

/* The kernel's datagram QPs have no way back from an error but the device's removal. */
static inline bool softib_qp_can_recover(const struct softib_qp *qp)
{
	return qp->spec.service != SOFTIB_UD || qp->spec.user;
}

/* Counts a request that is about to run, and says whether it is to fail with one of @statuses. */
static inline bool softib_request_injected(struct softib_qp *qp, u32 statuses)
{
	struct softib_verbs_qp *vqp = softib_owner_of(qp);
	struct softib_injection *injection = &to_softib_hca(vqp->ibqp.device)->failed_request;
	u32 status;

	if (!softib_injection_waits(injection))
		return false;
	status = softib_injection_strike(injection, qp->qpn, !softib_qp_can_recover(qp), statuses);
	if (status)
		vqp->injected_status = status;
	return status;
}

/* send.c */
int softib_sq_create(struct softib_verbs_qp *vqp, const struct ib_qp_init_attr *init,
		     enum softib_service service, struct ib_ucontext *context, struct mminfo *info);
void softib_sq_discard(struct softib_sq *sq);
enum softib_fetched softib_fetch_send(struct softib_qp *qp, struct softib_send_wqe *wqe);

/* recv.c */
int softib_rq_create(struct softib_verbs_qp *vqp, const struct ib_qp_cap *cap,
		     struct ib_ucontext *context, struct mminfo *info);
void softib_rq_discard(struct softib_rq *rq);
int softib_rq_modify(struct softib_rq *rq, struct softib_ring *ring, const u32 *limit);
struct softib_rq *softib_rq_of(struct softib_verbs_qp *vqp);
bool softib_fetch_receive(struct softib_qp *qp, struct softib_recv_wqe *wqe);

/* qp.c */
void softib_qp_granted(const struct softib_verbs_qp *vqp, struct ib_qp_cap *cap);
void softib_qp_empty_queues(struct softib_verbs_qp *vqp);

#endif /* SOFTIB_VERBS_QP_H */
