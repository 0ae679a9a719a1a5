/* SPDX-License-Identifier: GPL-2.0 */
/* Completions and asynchronous events reach consumers through these. */
#ifndef SOFTIB_VERBS_CQ_H
#define SOFTIB_VERBS_CQ_H

#include "verbs/hca.h"
#include "verbs/ring.h"

/*
 * The events of a QP, CQ or SRQ arise inside verbs and under our locks. A kernel consumer's handler
 * may call a verb, so it runs from a work item. A user's handler only queues the event.
 */
struct softib_events {
	void (*deliver)(struct softib_events *events, enum ib_event_type type);
	bool deferred;
	struct work_struct work;
	unsigned long pending;		/* a bit for each enum ib_event_type */
};

/*
 * On hardware, a request keeps its slot in a work queue until its completion has been polled.
 *
 * A kernel consumer polls through us, so @requests counts exactly, and a post beyond it fails. A
 * user polls without a system call. Its ring is freed sooner, and a request that hardware would
 * have refused waits instead, until the CQ's consumer index has passed one of @positions.
 */
struct softib_unpolled {
	atomic_t requests;
	u32 *positions;		/* in the CQ, of the queue's latest completions */
	u32 mask;
	u64 count;		/* of all the queue's completions */
};

struct softib_cq {
	struct ib_cq ibcq;
	bool user;
	struct work_struct notify;	/* calls a kernel consumer's handler */
	unsigned int cpu;		/* of its completion vector, where that runs */
	struct softib_events events;
	struct list_head link;		/* among its HCA's */

	spinlock_t lock;		/* guards what follows; a leaf */
	struct softib_ring ring;
	u8 armed;			/* IB_CQ_SOLICITED, IB_CQ_NEXT_COMP, or neither */
	enum softib_reason failure;	/* once this is set, the CQ takes nothing more */
	u32 posted;			/* completions in all */
	u32 polled;			/* at least so many; may be read without the lock */
};

static inline struct softib_cq *to_softib_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct softib_cq, ibcq);
}

void softib_events_init(struct softib_events *events, bool deferred,
			void (*deliver)(struct softib_events *events, enum ib_event_type type));
void softib_events_raise(struct softib_events *events, enum ib_event_type type);

enum softib_reason softib_cq_post(struct softib_cq *cq, struct ib_qp *qp,
				  const struct softib_cqe *cqe, struct softib_unpolled *unpolled,
				  u32 slots);
void softib_cq_fail(struct softib_cq *cq);
void softib_cq_forget(struct softib_cq *cq, const struct ib_qp *qp);
void softib_cq_await_handlers(struct softib_cq *cq);
bool softib_cq_was_polled(struct softib_cq *cq, u32 position);
int softib_unpolled_init(struct softib_unpolled *unpolled, const struct softib_ring *ring);

/* Says whether a user's request may start, beside @active that have yet to complete. */
static inline bool softib_unpolled_allow(const struct softib_unpolled *unpolled, u32 depth,
					 struct softib_cq *cq, u32 active)
{
	const u64 ahead = unpolled->count + active;
	u32 position;

	if (ahead < depth)
		return true;
	position = unpolled->positions[(ahead - depth) & unpolled->mask];
	return (s32)(READ_ONCE(cq->polled) - position) >= 0 || softib_cq_was_polled(cq, position);
}

#endif /* SOFTIB_VERBS_CQ_H */
