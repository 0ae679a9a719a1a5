// SPDX-License-Identifier: GPL-2.0
/*
 * A process can keep a ring's pages after its queue has gone, by not unmapping
 * them, so they stay charged to it as an orphan. Nothing tells us when it lets
 * go: vm_operations of ours would keep the module loaded for as long as the
 * process likes. So orphans are checked from time to time, and whenever the
 * limit is about to refuse something.
 */

#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <softib/compat.h>

#include "queue/mapping.h"

#define ORPHAN_CHECK_INTERVAL	HZ

static void check_orphans(struct work_struct *work);

static LIST_HEAD(orphans);
static DEFINE_MUTEX(orphans_mutex);	/* guards orphans; a leaf */
static DECLARE_DELAYED_WORK(orphans_work, check_orphans);

static struct softib_mapping *to_softib_mapping(struct rdma_user_mmap_entry *entry)
{
	return container_of(entry, struct softib_mapping, entry);
}

static struct page *mapping_page(const struct softib_mapping *mapping, unsigned long index)
{
	return vmalloc_to_page(mapping->memory + index * PAGE_SIZE);
}

static bool is_held_elsewhere(const struct softib_mapping *mapping)
{
	unsigned long i;

	for (i = 0; i < mapping->pages; i++)
		if (page_count(mapping_page(mapping, i)) > 1)
			return true;
	return false;
}

static void free_mapping(struct softib_mapping *mapping)
{
	vfree(mapping->memory);
	if (mapping->mm) {
		atomic64_sub(mapping->pages, &mapping->mm->pinned_vm);
		mmdrop(mapping->mm);
	}
	kfree(mapping);
}

/* Frees the orphans of @mm, or with NULL of anyone, that have been let go. */
static void reap_orphans(const struct mm_struct *mm)
{
	struct softib_mapping *mapping, *next;

	lockdep_assert_held(&orphans_mutex);

	list_for_each_entry_safe(mapping, next, &orphans, link) {
		if ((!mm || mapping->mm == mm) && !is_held_elsewhere(mapping)) {
			list_del(&mapping->link);
			free_mapping(mapping);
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
void softib_mappings_make_room(unsigned long pages)
{
	if (atomic64_read(&current->mm->pinned_vm) + pages <= memlock_pages())
		return;

	mutex_lock(&orphans_mutex);
	reap_orphans(current->mm);
	mutex_unlock(&orphans_mutex);
}

/* An adapter's queues are pinned user memory. Ours count against the same limit. */
static int charge_memlock(struct softib_mapping *mapping)
{
	struct mm_struct *mm = current->mm;
	bool fits;

	softib_mappings_make_room(mapping->pages);
	fits = atomic64_add_return(mapping->pages, &mm->pinned_vm) <= memlock_pages();
	if (!fits && !capable(CAP_IPC_LOCK)) {
		atomic64_sub(mapping->pages, &mm->pinned_vm);
		return -ENOMEM;
	}
	mmgrab(mm);
	mapping->mm = mm;
	mapping->limited = fits && rlimit(RLIMIT_MEMLOCK) != RLIM_INFINITY;
	return 0;
}

/* Makes zeroed memory for the current process, and @info says where to map it. */
struct softib_mapping *softib_mapping_create(struct ib_ucontext *context, size_t bytes,
					     struct mminfo *info)
{
	struct softib_mapping *mapping;
	int err;

	mapping = kzalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	if (!mapping)
		return ERR_PTR(-ENOMEM);

	bytes = PAGE_ALIGN(bytes);
	mapping->pages = bytes >> PAGE_SHIFT;
	err = charge_memlock(mapping);
	if (err)
		goto free;

	mapping->memory = __vmalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!mapping->memory) {
		err = -ENOMEM;
		goto free;
	}

	err = rdma_user_mmap_entry_insert(context, &mapping->entry, bytes);
	if (err)
		goto free;

	info->offset = rdma_user_mmap_get_offset(&mapping->entry);
	info->size = bytes;
	return mapping;

free:
	free_mapping(mapping);
	return ERR_PTR(err);
}

/* Leads to softib_mapping_release(), once any mmap() in progress is done. */
void softib_mapping_destroy(struct softib_mapping *mapping)
{
	rdma_user_mmap_entry_remove(&mapping->entry);
}

void softib_mapping_release(struct rdma_user_mmap_entry *entry)
{
	struct softib_mapping *mapping = to_softib_mapping(entry);

	/* Without a limit there is nothing to enforce, and orphans could pile up. */
	if (!mapping->limited || !is_held_elsewhere(mapping)) {
		free_mapping(mapping);
		return;
	}

	mutex_lock(&orphans_mutex);
	list_add_tail(&mapping->link, &orphans);
	check_orphans_later();
	mutex_unlock(&orphans_mutex);
}

/*
 * The process gets its own references to the pages. They stay, detached from
 * everything, when the queue, the device or this module goes away under it.
 */
int softib_mapping_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry;
	struct softib_mapping *mapping;
	unsigned long i;
	int err = 0;

	/* This also checks that the mapping is shared, and of the ring's exact size. */
	entry = rdma_user_mmap_entry_get(context, vma);
	if (!entry)
		return -EINVAL;

	mapping = to_softib_mapping(entry);
	for (i = 0; !err && i < mapping->pages; i++)
		err = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE, mapping_page(mapping, i));
	rdma_user_mmap_entry_put(entry);
	return err;
}

/* Call when no device is left. */
void softib_mappings_exit(void)
{
	struct softib_mapping *mapping, *next;

	cancel_delayed_work_sync(&orphans_work);
	list_for_each_entry_safe(mapping, next, &orphans, link)
		free_mapping(mapping);
}
