// SPDX-License-Identifier: GPL-2.0
/*
 * This file has the memory of rings. A user's ring is kernel pages that its process maps, within
 * that process's RLIMIT_MEMLOCK.
 *
 * A process can keep a ring's pages after its queue has gone, by not unmapping them, so they stay
 * charged to it as an orphan. Nothing tells us when it lets go: vm_operations of ours would keep
 * the module loaded for as long as the process likes. So orphans are checked from time to time,
 * and whenever the limit is about to refuse something.
 */

#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <softib/compat.h>

#include "verbs/ring.h"

#define ORPHAN_CHECK_INTERVAL	HZ

/* A ring that does not fit is refused, and never a reason to kill a process. */
#define RING_GFP	(__GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

struct softib_user_ring {
	void *memory;
	struct rdma_user_mmap_entry entry;
	struct mm_struct *mm;
	unsigned long pages;
	bool limited;			/* it had to fit the memlock limit */
	struct list_head link;		/* among the orphans */
};

static void check_orphans(struct work_struct *work);

static atomic_long_t pages_in_rings;
static LIST_HEAD(orphans);
static DEFINE_MUTEX(orphans_mutex);	/* guards orphans; a leaf */
static DECLARE_DELAYED_WORK(orphans_work, check_orphans);

/*
 * No memlock limit holds for root or the kernel, and max_cq queues of max_cqe would be terabytes.
 * So all rings together never take more memory than they leave available.
 */
static void *ring_memory_alloc(size_t bytes, gfp_t gfp)
{
	void *memory = NULL;

	if (atomic_long_add_return(PFN_UP(bytes), &pages_in_rings) + PFN_UP(bytes) <=
	    si_mem_available())
		memory = bytes < PAGE_SIZE ? kmalloc(bytes, gfp | RING_GFP) :
					     __vmalloc(bytes, gfp | RING_GFP);
	if (!memory)
		atomic_long_sub(PFN_UP(bytes), &pages_in_rings);
	return memory;
}

static void ring_memory_free(void *memory, size_t bytes)
{
	if (memory)
		atomic_long_sub(PFN_UP(bytes), &pages_in_rings);
	kvfree(memory);
}

static struct softib_user_ring *to_softib_user_ring(struct rdma_user_mmap_entry *entry)
{
	return container_of(entry, struct softib_user_ring, entry);
}

static struct page *user_ring_page(const struct softib_user_ring *ring, unsigned long index)
{
	return vmalloc_to_page(ring->memory + index * PAGE_SIZE);
}

static bool is_held_elsewhere(const struct softib_user_ring *ring)
{
	unsigned long i;

	for (i = 0; i < ring->pages; i++)
		if (page_count(user_ring_page(ring, i)) > 1)
			return true;
	return false;
}

static void user_ring_free(struct softib_user_ring *ring)
{
	ring_memory_free(ring->memory, ring->pages << PAGE_SHIFT);
	if (ring->mm) {
		atomic64_sub(ring->pages, &ring->mm->pinned_vm);
		mmdrop(ring->mm);
	}
	kfree(ring);
}

/* Frees the orphans of @mm, or with NULL of anyone, that have been let go. */
static void reap_orphans(const struct mm_struct *mm)
{
	struct softib_user_ring *ring, *next;

	lockdep_assert_held(&orphans_mutex);

	list_for_each_entry_safe(ring, next, &orphans, link) {
		if ((!mm || ring->mm == mm) && !is_held_elsewhere(ring)) {
			list_del(&ring->link);
			user_ring_free(ring);
		}
		cond_resched();
	}
}

static void check_orphans_later(void)
{
	queue_delayed_work(system_dfl_wq, &orphans_work, ORPHAN_CHECK_INTERVAL);
}

static void check_orphans(struct work_struct *work)
{
	mutex_lock(&orphans_mutex);
	reap_orphans(NULL);
	if (!list_empty(&orphans))
		check_orphans_later();
	mutex_unlock(&orphans_mutex);
}

static u64 memlock_pages(void)
{
	return rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
}

/* Call before charging @pages to the current process. */
void softib_user_rings_make_room(unsigned long pages)
{
	if (atomic64_read(&current->mm->pinned_vm) + pages <= memlock_pages())
		return;

	mutex_lock(&orphans_mutex);
	reap_orphans(current->mm);
	mutex_unlock(&orphans_mutex);
}

/* An adapter's queues are pinned user memory. Ours count against the same limit. */
static int charge_memlock(struct softib_user_ring *ring)
{
	struct mm_struct *mm = current->mm;
	bool fits;

	softib_user_rings_make_room(ring->pages);
	fits = atomic64_add_return(ring->pages, &mm->pinned_vm) <= memlock_pages();
	if (!fits && !capable(CAP_IPC_LOCK)) {
		atomic64_sub(ring->pages, &mm->pinned_vm);
		return -ENOMEM;
	}
	mmgrab(mm);
	ring->mm = mm;
	ring->limited = fits && rlimit(RLIMIT_MEMLOCK) != RLIM_INFINITY;
	return 0;
}

/* Makes zeroed memory for the current process, and @info says where to map it. */
static struct softib_user_ring *user_ring_create(struct ib_ucontext *context, size_t bytes,
						 struct mminfo *info)
{
	struct softib_user_ring *ring;
	int err;

	ring = kzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);
	if (!ring)
		return ERR_PTR(-ENOMEM);

	bytes = PAGE_ALIGN(bytes);
	ring->pages = bytes >> PAGE_SHIFT;
	err = charge_memlock(ring);
	if (err)
		goto free;

	ring->memory = ring_memory_alloc(bytes, GFP_KERNEL_ACCOUNT);
	if (!ring->memory) {
		err = -ENOMEM;
		goto free;
	}

	err = rdma_user_mmap_entry_insert(context, &ring->entry, bytes);
	if (err)
		goto free;

	info->offset = rdma_user_mmap_get_offset(&ring->entry);
	info->size = bytes;
	return ring;

free:
	user_ring_free(ring);
	return ERR_PTR(err);
}

/* Makes a kernel ring, or with @context a user ring, and @info says where to map it. */
int softib_ring_create(struct softib_ring *ring, const struct softib_wq_geometry *geo,
		       struct ib_ucontext *context, struct mminfo *info)
{
	struct softib_user_ring *user;

	*ring = (struct softib_ring){ .mask = geo->mask, .stride_shift = geo->stride_shift };
	if (context) {
		user = user_ring_create(context, geo->bytes, info);
		if (IS_ERR(user))
			return PTR_ERR(user);
		ring->user = user;
		ring->buf = user->memory;
	} else {
		ring->bytes = geo->bytes;
		ring->buf = ring_memory_alloc(geo->bytes, GFP_KERNEL);
		if (!ring->buf)
			return -ENOMEM;
	}
	ring->buf->log2_elem_size = ring->stride_shift;
	ring->buf->index_mask = ring->mask;
	return 0;
}

/* This also takes a ring that is all zeroes, or whose creation has failed. */
void softib_ring_destroy(struct softib_ring *ring)
{
	/* The core calls softib_user_ring_release() once any mmap() in progress is done. */
	if (ring->user)
		rdma_user_mmap_entry_remove(&ring->user->entry);
	else
		ring_memory_free(ring->buf, ring->bytes);
}

/* Fills a new ring of the same stride with @count slots of @from, for a resize. */
void softib_ring_move(struct softib_ring *to, const struct softib_ring *from, u32 first, u32 count)
{
	u32 i;

	for (i = 0; i < count; i++)
		memcpy(softib_ring_slot(to, i), softib_ring_slot(from, first + i),
		       BIT(to->stride_shift));
	softib_ring_produce(to, count);
}

void softib_user_ring_release(struct rdma_user_mmap_entry *entry)
{
	struct softib_user_ring *ring = to_softib_user_ring(entry);

	/* Without a limit there is nothing to enforce, and orphans could pile up. */
	if (!ring->limited || !is_held_elsewhere(ring)) {
		user_ring_free(ring);
		return;
	}

	mutex_lock(&orphans_mutex);
	list_add_tail(&ring->link, &orphans);
	check_orphans_later();
	mutex_unlock(&orphans_mutex);
}

/*
 * The process gets its own references to the pages. They stay, detached from
 * everything, when the queue, the device or this module goes away under it.
 */
int softib_user_ring_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry;
	struct softib_user_ring *ring;
	unsigned long i;
	int err = 0;

	/* This also checks that the mapping is shared, and of the ring's exact size. */
	entry = rdma_user_mmap_entry_get(context, vma);
	if (!entry)
		return -EINVAL;

	ring = to_softib_user_ring(entry);
	/* As on hardware, a child cannot use the queue. It must not keep it charged, either. */
	vm_flags_set(vma, VM_DONTCOPY);
	for (i = 0; !err && i < ring->pages; i++)
		err = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE, user_ring_page(ring, i));
	rdma_user_mmap_entry_put(entry);
	return err;
}

/* Call when no device is left. */
void softib_user_rings_exit(void)
{
	struct softib_user_ring *ring, *next;

	cancel_delayed_work_sync(&orphans_work);
	list_for_each_entry_safe(ring, next, &orphans, link)
		user_ring_free(ring);
}
