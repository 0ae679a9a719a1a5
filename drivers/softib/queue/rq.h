/* SPDX-License-Identifier: GPL-2.0 */
/* Receive queues: a QP's own, or a shared one. */
#ifndef SOFTIB_QUEUE_RQ_H
#define SOFTIB_QUEUE_RQ_H

#include <linux/spinlock.h>
#include <rdma/ib_verbs.h>

#include "queue/event.h"
#include "queue/ring.h"
#include "queue/unpolled.h"
#include "queue/wqe.h"

struct softib_rq {
	const struct ib_pd *pd;		/* of the keys in its work requests */
	struct softib_events *shared;	/* an SRQ's; NULL for a QP's own */
	u32 max_sge;
	bool user;
	struct softib_unpolled unpolled;	/* of a QP's own, under its responder's mutex */

	spinlock_t lock;		/* guards what follows; a leaf */
	struct softib_ring ring;
	u32 limit;			/* an SRQ's armed limit, or 0 */
};

int softib_rq_create(struct softib_rq *rq, const struct softib_wq_geometry *geo,
		     const struct ib_pd *pd, struct ib_ucontext *context, struct mminfo *info);
void softib_rq_destroy(struct softib_rq *rq);
int softib_rq_post(struct softib_rq *rq, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr);
bool softib_rq_take(struct softib_rq *rq, struct softib_recv_wqe *wqe);
void softib_rq_discard(struct softib_rq *rq);
int softib_rq_modify(struct softib_rq *rq, struct softib_ring *ring, const u32 *limit);
void softib_rq_query(struct softib_rq *rq, struct ib_srq_attr *attr);

#endif /* SOFTIB_QUEUE_RQ_H */
