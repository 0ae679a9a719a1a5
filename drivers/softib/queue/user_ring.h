/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of a user ring: kernel pages that a process maps, within its RLIMIT_MEMLOCK. */
#ifndef SOFTIB_QUEUE_USER_RING_H
#define SOFTIB_QUEUE_USER_RING_H

#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_rxe.h>

struct softib_user_ring {
	void *memory;

	/* private: */
	struct rdma_user_mmap_entry entry;
	struct mm_struct *mm;
	unsigned long pages;
	bool limited;			/* it had to fit the limit */
	struct list_head link;		/* among the orphans */
};

struct softib_user_ring *softib_user_ring_create(struct ib_ucontext *context, size_t bytes,
						 struct mminfo *info);
void softib_user_ring_destroy(struct softib_user_ring *ring);
int softib_user_ring_mmap(struct ib_ucontext *context, struct vm_area_struct *vma);
void softib_user_ring_release(struct rdma_user_mmap_entry *entry);
void softib_user_rings_make_room(unsigned long pages);
void softib_user_rings_exit(void);

#endif /* SOFTIB_QUEUE_USER_RING_H */
