// SPDX-License-Identifier: GPL-2.0
/*
 * An on-demand region has no page table of its own, which could go stale. Each segment pins the
 * pages that the process has just then, as direct I/O does.
 *
 * A missing page may take any time to come, from a suspended disk or a FUSE server. So the
 * transport pins only what is present, and a thread of its own takes each fault, holding no lock
 * and no key. It is a thread and not a work item, so that it can be killed when its QP goes.
 */

#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/userfaultfd_k.h>
#include <softib/compat.h>

#include "mem/paging.h"

/* One fault also brings in the pages behind the missing one, up to this much. */
#define MAX_RUN_BYTES	((u32)SZ_512K)

/**
 * struct page_run - consecutive pages of a process
 * @link: in its user's list
 * @mm: the process
 * @start: the address of the first page
 * @wanted: how many pages there is room for
 * @count: how many are pinned. It is 0 after a fault that has failed.
 * @write: whether the HCA may write them
 * @borrowed: whether they have plain references in place of pins
 * @used: whether a segment has had them
 * @pending: whether their fault is still under way. Nothing else may be read until it is over.
 * @since: when that fault began
 * @spawn: starts the fault's thread
 * @waiter: the user to wake, until it gives up. The thread then frees the run.
 * @thread: the fault's thread, while it can be killed
 * @pages: the pages
 */
struct page_run {
	struct list_head link;
	struct mm_struct *mm;
	unsigned long start;
	u32 wanted;
	u32 count;
	bool write;
	bool borrowed;
	bool used;
	bool pending;
	ktime_t since;
	struct work_struct spawn;
	struct softib_key_user *waiter;
	struct task_struct *thread;
	struct page *pages[];
};

/* This guards changes to @pending, @waiter and @thread once a fault has begun. */
static DEFINE_SPINLOCK(fault_lock);

/* Starting a thread may wait for memory, which the transport's own workers must not. */
static struct workqueue_struct *spawn_wq;

static struct page_run *run_alloc(struct mm_struct *mm, unsigned long addr, u32 len, bool write)
{
	const u32 wanted = PFN_UP(offset_in_page(addr) + min(len, MAX_RUN_BYTES));
	struct page_run *run = kzalloc(struct_size(run, pages, wanted), GFP_NOIO | __GFP_NOWARN);

	if (!run)
		return NULL;
	mmgrab(mm);
	run->mm = mm;
	run->start = addr & PAGE_MASK;
	run->wanted = wanted;
	run->write = write;
	return run;
}

static void run_free(struct page_run *run)
{
	if (run->borrowed)
		release_pages(run->pages, run->count);
	else
		unpin_user_pages_dirty_lock(run->pages, run->count, run->write);
	mmdrop(run->mm);
	kfree(run);
}

static void run_pin(struct page_run *run, u32 count, unsigned int flags, int *locked)
{
	long pinned = pin_user_pages_remote(run->mm, run->start, count,
					    flags | (run->write ? FOLL_WRITE : 0), run->pages,
					    locked);

	run->count = max(pinned, 0L);
}

static void run_pin_present(struct page_run *run)
{
	/* A process's own thread finds its pages without a lock. Reading them needs no pin. */
	if (run->mm == current->mm && !run->write) {
		const int found = get_user_pages_fast_only(run->start, run->wanted, 0, run->pages);

		run->count = max(found, 0);
		run->borrowed = found > 0;
	}
	if (run->count || !mmget_not_zero(run->mm))
		return;
	if (mmap_read_trylock(run->mm)) {
		run_pin(run, run->wanted, FOLL_NOFAULT, NULL);
		mmap_read_unlock(run->mm);
	}
	mmput_async(run->mm);
}

/*
 * A fault that may drop the mmap lock can also be killed. It would wait for userfaultfd as well,
 * which no adapter does, so such memory gets the other kind.
 */
static void run_fault_in(struct page_run *run)
{
	struct vm_area_struct *vma;
	int locked = 1;

	if (!mmget_not_zero(run->mm))
		return;
	if (!mmap_read_lock_killable(run->mm)) {
		vma = vma_lookup(run->mm, run->start);
		if (vma)
			run_pin(run, min_t(u64, run->wanted, PFN_DOWN(vma->vm_end - run->start)), 0,
				userfaultfd_armed(vma) ? NULL : &locked);
		if (locked)
			mmap_read_unlock(run->mm);
	}
	mmput_async(run->mm);
}

static void fault_end(struct page_run *run)
{
	struct softib_key_user *waiter;

	spin_lock(&fault_lock);
	waiter = run->waiter;
	run->thread = NULL;
	/* Whoever sees that the fault is over sees its pages. */
	smp_store_release(&run->pending, false);
	if (waiter)
		waiter->wake(waiter);
	spin_unlock(&fault_lock);
	if (!waiter)
		run_free(run);
}

static int fault_thread(void *data)
{
	struct page_run *run = data;
	bool wanted;

	allow_signal(SIGKILL);
	spin_lock(&fault_lock);
	run->thread = current;
	wanted = run->waiter;
	spin_unlock(&fault_lock);

	if (wanted)
		run_fault_in(run);
	fault_end(run);
	module_put_and_kthread_exit(0);
}

static void fault_spawn(struct work_struct *work)
{
	struct page_run *run = container_of(work, struct page_run, spawn);

	if (try_module_get(THIS_MODULE)) {
		if (!IS_ERR(kthread_run(fault_thread, run, "softib_fault")))
			return;
		module_put(THIS_MODULE);
	}
	fault_end(run);
}

static bool run_is_pending(const struct page_run *run)
{
	/* This pairs with the release in fault_end(). */
	return smp_load_acquire(&run->pending);
}

/* A run that has no page yet, or has failed, answers for its first page. */
static struct page_run *run_find(struct softib_key_user *user, unsigned long addr, bool write)
{
	struct page_run *run;

	list_for_each_entry(run, &user->pinned, link) {
		const u32 count = run_is_pending(run) ? 0 : run->count;

		if (run->mm == user->held->mm && run->write == write &&
		    PFN_DOWN(addr - run->start) < max(count, 1U))
			return run;
	}
	return NULL;
}

/* Pins what is present of @len bytes. If the first page is not, starts a fault for @ahead bytes. */
static struct page_run *run_add(struct softib_key_user *user, unsigned long addr, u32 len,
				u32 ahead, bool write)
{
	struct page_run *run = run_alloc(user->held->mm, addr, len, write);

	if (!run)
		return NULL;
	run_pin_present(run);
	if (!run->count) {
		run_free(run);
		run = run_alloc(user->held->mm, addr, ahead, write);
		if (!run)
			return NULL;
		run->pending = true;
		run->since = ktime_get();
		run->waiter = user;
		INIT_WORK(&run->spawn, fault_spawn);
		queue_work(spawn_wq, &run->spawn);
	}
	list_add(&run->link, &user->pinned);
	return run;
}

/**
 * softib_pages_pin() - make a range of the held on-demand key ready for softib_pages_map()
 * @user: the key's holder
 * @addr: the range's address in the process
 * @len: its length
 * @ahead: how much from @addr on the request may go on to use; at least @len
 * @write: whether the HCA will write it
 *
 * Return: SOFTIB_ERR_PAGE_WAIT if the caller is to try again once it has been woken.
 */
enum softib_reason softib_pages_pin(struct softib_key_user *user, u64 addr, u32 len, u32 ahead,
				    bool write)
{
	struct page_run *run;
	u32 done;

	if (addr + (len - 1) > ULONG_MAX)
		return SOFTIB_ERR_PAGE_FAULT;

	for (done = 0; done < len; done = run->start + run->count * PAGE_SIZE - addr) {
		run = run_find(user, addr + done, write);
		if (!run)
			run = run_add(user, addr + done, len - done, ahead - done, write);
		if (!run)
			return SOFTIB_ERR_NO_MEMORY;
		if (run_is_pending(run))
			return SOFTIB_ERR_PAGE_WAIT;
		run->used = true;
		if (!run->count)
			return SOFTIB_ERR_PAGE_FAULT;
	}
	return SOFTIB_OK;
}

/* Returns the pinned memory at @addr, and cuts *@len to the pages that adjoin there. */
void *softib_pages_map(struct softib_key_user *user, u64 addr, u32 *len, bool write)
{
	const struct page_run *run = run_find(user, addr, write);
	u32 first, next, size;

	if (!run || run_is_pending(run) || !run->count)
		return NULL;
	first = PFN_DOWN(addr - run->start);
	size = PAGE_SIZE - offset_in_page(addr);
	for (next = first + 1; size < *len && next < run->count; next++, size += PAGE_SIZE)
		if (page_to_pfn(run->pages[next]) != page_to_pfn(run->pages[next - 1]) + 1)
			break;
	*len = min(*len, size);
	return page_address(run->pages[first]) + offset_in_page(addr);
}

static void run_abandon(struct page_run *run)
{
	bool pending = false;

	list_del(&run->link);
	if (run->waiter) {
		spin_lock(&fault_lock);
		pending = run->pending;
		run->waiter = NULL;
		if (run->thread)
			send_sig(SIGKILL, run->thread, 1);
		spin_unlock(&fault_lock);
	}
	if (!pending)
		run_free(run);
}

void softib_pages_unpin(struct softib_key_user *user, enum softib_unpin which)
{
	struct page_run *run, *next;

	list_for_each_entry_safe(run, next, &user->pinned, link)
		if (run->used || which == SOFTIB_UNPIN_ALL ||
		    (which == SOFTIB_UNPIN_PRESENT && !run_is_pending(run) && run->count))
			run_abandon(run);
}

bool softib_pages_overdue(const struct softib_key_user *user)
{
	const struct page_run *run;

	list_for_each_entry(run, &user->pinned, link)
		if (run_is_pending(run) &&
		    ktime_ms_delta(ktime_get(), run->since) >= SOFTIB_PAGE_PATIENCE_MS)
			return true;
	return false;
}

/* Takes the faults of a range in the calling thread, which must hold no key. */
int softib_pages_prefetch(struct mm_struct *mm, u64 addr, u32 len, bool write)
{
	while (len) {
		struct page_run *run = run_alloc(mm, addr, len, write);
		u32 done = 0;

		if (!run)
			return -ENOMEM;
		run_fault_in(run);
		if (run->count)
			done = min_t(u64, len, run->count * PAGE_SIZE - offset_in_page(addr));
		run_free(run);
		if (!done)
			return -EFAULT;
		addr += done;
		len -= done;
	}
	return 0;
}

int softib_paging_init(void)
{
	spawn_wq = alloc_workqueue("softib_fault", WQ_UNBOUND, 0);
	return spawn_wq ? 0 : -ENOMEM;
}

void softib_paging_exit(void)
{
	destroy_workqueue(spawn_wq);
}
