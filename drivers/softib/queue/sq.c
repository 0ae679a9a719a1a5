// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>

#include "queue/sq.h"

/* Work requests that may await acknowledgment at once; a power of two */
#define RC_ACTIVE_WQES	32U

int softib_sq_create(struct softib_sq *sq, const struct softib_wq_geometry *geo,
		     enum softib_service service, struct ib_ucontext *context,
		     struct mminfo *info)
{
	const gfp_t gfp = context ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;

	sq->rules = (struct softib_send_rules){
		.opcodes = softib_send_opcodes(service, context),
		.max_sge = geo->max_sge,
		.max_read_sge = geo->max_sge,
		.max_length = SOFTIB_MAX_MESSAGE,
		.max_inline = geo->max_inline,
		.datagram = service == SOFTIB_UD,
		.user = context,
	};
	spin_lock_init(&sq->post_lock);

	sq->active_mask = service == SOFTIB_RC ? min(geo->depth, RC_ACTIVE_WQES - 1) : 0;
	sq->active_stride = softib_send_wqe_size(&sq->rules);
	sq->active = kvcalloc(sq->active_mask + 1, sq->active_stride, gfp);
	if (!sq->active)
		return -ENOMEM;
	return softib_ring_create(&sq->ring, geo, context, info) ?:
	       softib_unpolled_init(&sq->unpolled, &sq->ring);
}

/* Also undoes a failed softib_sq_create(). */
void softib_sq_destroy(struct softib_sq *sq)
{
	softib_ring_destroy(&sq->ring);
	kvfree(sq->unpolled.positions);
	kvfree(sq->active);
}

/* Forgets every work request, without completions. */
void softib_sq_discard(struct softib_sq *sq)
{
	softib_ring_discard(&sq->ring);
	sq->oldest = sq->ring.consumer;
	sq->fetched = sq->ring.consumer;
	sq->unpolled.count = 0;
}
