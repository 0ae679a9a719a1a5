/* SPDX-License-Identifier: GPL-2.0 */
/* Completion queues. */
#ifndef SOFTIB_QUEUE_CQ_H
#define SOFTIB_QUEUE_CQ_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

#include "queue/event.h"
#include "queue/ring.h"

struct softib_cq {
	struct ib_cq ibcq;
	bool user;
	bool polls_for_core;	/* in place of calling its handler */
	struct workqueue_struct *wq;
	struct work_struct notify;	/* calls a kernel consumer's handler */
	struct softib_events events;
	struct list_head link;		/* among its HCA's */

	spinlock_t lock;		/* guards what follows; a leaf */
	struct softib_ring ring;
	u8 armed;			/* IB_CQ_SOLICITED, IB_CQ_NEXT_COMP, or neither */
	bool overflowed;
	u32 posted;			/* completions in all */
	u32 polled;			/* at least so many; may be read without the lock */
};

static inline struct softib_cq *to_softib_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct softib_cq, ibcq);
}

int softib_cq_shape(struct softib_wq_geometry *geo, u32 cqe, bool user);
void softib_cq_init(struct softib_cq *cq, bool user, struct workqueue_struct *wq);
void softib_cq_poll_for_core(struct softib_cq *cq, struct workqueue_struct *wq);
void softib_cq_cleanup(struct softib_cq *cq);
bool softib_cq_post(struct softib_cq *cq, const struct ib_wc *wc, bool solicited, u32 *position);
void softib_cq_fail(struct softib_cq *cq);
bool __softib_cq_was_polled(struct softib_cq *cq, u32 position);
int softib_cq_poll(struct ib_cq *ibcq, int count, struct ib_wc *wc);
int softib_cq_arm(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
int softib_cq_swap_ring(struct softib_cq *cq, struct softib_ring *ring, u32 cqe);
void softib_cq_forget(struct softib_cq *cq, const struct ib_qp *qp);
void softib_cq_settle(struct softib_cq *cq);

static inline bool softib_cq_was_polled(struct softib_cq *cq, u32 position)
{
	return (s32)(READ_ONCE(cq->polled) - position) >= 0 || __softib_cq_was_polled(cq, position);
}

#endif /* SOFTIB_QUEUE_CQ_H */
