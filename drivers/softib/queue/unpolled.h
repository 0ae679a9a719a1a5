/* SPDX-License-Identifier: GPL-2.0 */
/*
 * On hardware a slot is taken until its completion has been polled, so a queue never has more of
 * those than it is deep. Our rings are freed sooner, as nothing tells us of a poll. So a request
 * that hardware would have refused waits instead, and this says which.
 */
#ifndef SOFTIB_QUEUE_UNPOLLED_H
#define SOFTIB_QUEUE_UNPOLLED_H

#include <linux/slab.h>

#include "queue/cq.h"

struct softib_unpolled {
	u32 *positions;		/* in the CQ, of a ring's worth of completions */
	u64 count;		/* of all the queue's completions */
};

static inline int softib_unpolled_init(struct softib_unpolled *unpolled,
				       const struct softib_ring *ring)
{
	unpolled->positions = kvcalloc(ring->mask + 1, sizeof(*unpolled->positions),
				       ring->user ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);
	return unpolled->positions ? 0 : -ENOMEM;
}

/* For softib_cq_post(). */
static inline u32 *softib_unpolled_add(struct softib_unpolled *unpolled,
				       const struct softib_ring *ring)
{
	return &unpolled->positions[unpolled->count++ & ring->mask];
}

/* Whether another request may start, beside @active that have yet to complete. */
static inline bool softib_unpolled_allow(const struct softib_unpolled *unpolled,
					 const struct softib_ring *ring, struct softib_cq *cq,
					 u32 active)
{
	const u64 ahead = unpolled->count + active;
	const u32 depth = softib_ring_depth(ring);

	return ahead < depth ||
	       softib_cq_was_polled(cq, unpolled->positions[(ahead - depth) & ring->mask]);
}

#endif /* SOFTIB_QUEUE_UNPOLLED_H */
