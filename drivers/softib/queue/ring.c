// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "queue/ring.h"
#include "queue/user_ring.h"

/* Makes a kernel ring, or with @context a user ring, and @info says where to map it. */
int softib_ring_create(struct softib_ring *ring, const struct softib_wq_geometry *geo,
		       struct ib_ucontext *context, struct mminfo *info)
{
	struct softib_user_ring *user;

	*ring = (struct softib_ring){ .mask = geo->depth, .stride_shift = geo->stride_shift };
	if (context) {
		user = softib_user_ring_create(context, geo->bytes, info);
		if (IS_ERR(user))
			return PTR_ERR(user);
		ring->user = user;
		ring->buf = user->memory;
	} else {
		/* Not kvzalloc(): the header makes every size just miss a power of two. */
		ring->buf = geo->bytes > PAGE_SIZE ? vzalloc(geo->bytes) :
						     kzalloc(geo->bytes, GFP_KERNEL);
		if (!ring->buf)
			return -ENOMEM;
	}
	ring->buf->log2_elem_size = ring->stride_shift;
	ring->buf->index_mask = ring->mask;
	return 0;
}

/* Also takes a ring that is all zeroes, or whose creation failed. */
void softib_ring_destroy(struct softib_ring *ring)
{
	if (ring->user)
		softib_user_ring_destroy(ring->user);
	else
		kvfree(ring->buf);
}

/* Fills a new ring of the same stride with @count slots of @from, for a resize. */
int softib_ring_move(struct softib_ring *to, const struct softib_ring *from, u32 first, u32 count)
{
	u32 i;

	if (count > softib_ring_depth(to))
		return -EINVAL;

	for (i = 0; i < count; i++)
		memcpy(softib_ring_slot(to, i), softib_ring_slot(from, first + i),
		       BIT(to->stride_shift));
	softib_ring_produce(to, count);
	return 0;
}
