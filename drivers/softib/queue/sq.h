/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Send queues. A work request moves from the ring into a small private array
 * when its turn comes, and is resent from there until it completes.
 */
#ifndef SOFTIB_QUEUE_SQ_H
#define SOFTIB_QUEUE_SQ_H

#include <linux/spinlock.h>
#include <rdma/ib_verbs.h>

#include "queue/ring.h"
#include "queue/unpolled.h"
#include "queue/wqe.h"

struct softib_sq {
	struct softib_send_rules rules;
	spinlock_t post_lock;		/* the kernel's producers; a leaf */
	int batch_credit;		/* of QP0, under that lock */
	struct softib_ring ring;

	/* The consumer's. The indices run free, and number the ring's slots too. */
	void *active;
	u32 active_mask;
	u32 active_stride;
	u32 oldest;			/* the first that has not completed */
	u32 fetched;			/* the first that is still only in the ring */
	struct softib_unpolled unpolled;
};

int softib_sq_create(struct softib_sq *sq, const struct softib_wq_geometry *geo,
		     enum softib_service service, struct ib_ucontext *context,
		     struct mminfo *info);
void softib_sq_destroy(struct softib_sq *sq);
void softib_sq_discard(struct softib_sq *sq);

static inline struct softib_send_wqe *softib_sq_wqe(const struct softib_sq *sq, u32 index)
{
	return sq->active + (index & sq->active_mask) * sq->active_stride;
}

static inline bool softib_sq_idle(const struct softib_sq *sq)
{
	return sq->oldest == sq->fetched;
}

static inline bool softib_sq_can_fetch(const struct softib_sq *sq)
{
	return sq->fetched - sq->oldest < min(sq->active_mask + 1, softib_ring_depth(&sq->ring)) &&
	       softib_ring_filled_from(&sq->ring, sq->fetched);
}

static inline struct softib_send_wqe *softib_sq_fetch(struct softib_sq *sq)
{
	struct softib_send_wqe *wqe = softib_sq_wqe(sq, sq->fetched);

	softib_send_wqe_read(wqe, softib_ring_slot(&sq->ring, sq->fetched++), &sq->rules);
	return wqe;
}

/*
 * As on hardware, only a completion frees slots: its own, and those of the
 * unsignalled requests before it.
 */
static inline void softib_sq_retire(struct softib_sq *sq, bool completes)
{
	sq->oldest++;
	if (completes)
		softib_ring_consume_to(&sq->ring, sq->oldest);
}

#endif /* SOFTIB_QUEUE_SQ_H */
