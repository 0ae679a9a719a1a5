/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring lies under every work and completion queue.
 *
 * User space can write all of a user ring, header included. So the geometry and
 * the kernel's own index live outside it, and the other side's index is masked
 * whenever it is read. Each side of a ring is serialised by its owner.
 */
#ifndef SOFTIB_VERBS_RING_H
#define SOFTIB_VERBS_RING_H

#include <rdma/ib_verbs.h>
#include <softib/wq.h>

struct softib_user_ring;

struct softib_ring {
	struct rxe_queue_buf *buf;
	u32 bytes;	/* of a kernel ring */
	u32 mask;
	u32 stride_shift;
	u32 withheld;	/* slots that the producer of a work queue is told are full */
	/* Each is used only where the kernel is on that side. */
	u32 producer;
	u32 consumer;
	struct softib_user_ring *user;	/* NULL for a kernel ring */
};

int softib_ring_create(struct softib_ring *ring, const struct softib_wq_geometry *geo,
		       struct ib_ucontext *context, struct mminfo *info);
void softib_ring_destroy(struct softib_ring *ring);
void softib_ring_move(struct softib_ring *to, const struct softib_ring *from, u32 first, u32 count);
int softib_user_ring_mmap(struct ib_ucontext *context, struct vm_area_struct *vma);
void softib_user_ring_release(struct rdma_user_mmap_entry *entry);
void softib_user_rings_make_room(unsigned long pages);
void softib_user_rings_exit(void);

static inline void *softib_ring_slot(const struct softib_ring *ring, u32 index)
{
	return ring->buf->data + ((size_t)(index & ring->mask) << ring->stride_shift);
}

/* Tells the consumer how many slots are filled, from @index on. */
static inline u32 softib_ring_filled_from(const struct softib_ring *ring, u32 index)
{
	/* Pairs with the producer's release: the slots below its index are written. */
	return (smp_load_acquire(&ring->buf->producer_index) - index) & ring->mask;
}

static inline u32 softib_ring_filled(const struct softib_ring *ring)
{
	return softib_ring_filled_from(ring, ring->consumer);
}

static inline void softib_ring_consume_to(struct softib_ring *ring, u32 index)
{
	ring->consumer = index;
	/* The slots have been read before the producer learns that they are free. */
	smp_store_release(&ring->buf->consumer_index, (index - ring->withheld) & ring->mask);
}

static inline u32 softib_ring_depth(const struct softib_ring *ring)
{
	return ring->mask - ring->withheld;
}

/* Makes a new work queue take no more than @depth requests. */
static inline void softib_ring_limit(struct softib_ring *ring, u32 depth)
{
	ring->withheld = ring->mask - clamp(depth, 1U, ring->mask);
	softib_ring_consume_to(ring, 0);
}

/* Tells the producer how many slots the consumer has yet to free. */
static inline u32 softib_ring_used(const struct softib_ring *ring)
{
	/* Pairs with the consumer's release: the slots below its index are read. */
	return (ring->producer - smp_load_acquire(&ring->buf->consumer_index)) & ring->mask;
}

static inline void softib_ring_produce(struct softib_ring *ring, u32 count)
{
	ring->producer += count;
	/* The slots are written before the consumer learns of them. */
	smp_store_release(&ring->buf->producer_index, ring->producer & ring->mask);
}

#endif /* SOFTIB_VERBS_RING_H */
