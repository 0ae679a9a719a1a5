// SPDX-License-Identifier: GPL-2.0

#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <softib/compat.h>

#include "mem/explain.h"
#include "mem/hold.h"

/* Leaves out the keys that programs use by mistake: 0, and all ones. */
#define KEY_INDICES XA_LIMIT(1, (U32_MAX >> SOFTIB_KEY_TAG_BITS) - 1)

void softib_keys_init(struct softib_keys *keys)
{
	xa_init_flags(&keys->table, XA_FLAGS_ALLOC);
	mutex_init(&keys->lock);
}

void softib_keys_cleanup(struct softib_keys *keys)
{
	WARN_ON(!xa_empty(&keys->table));
	mutex_destroy(&keys->lock);
}

/* Until it is published, a key is freed with kfree(). */
struct softib_key *softib_key_alloc(enum softib_key_kind kind, const struct ib_pd *pd)
{
	struct softib_key *key = kzalloc(sizeof(*key), GFP_KERNEL_ACCOUNT);

	if (key) {
		key->kind = kind;
		key->pd = pd;
		key->dma_addresses = kind == SOFTIB_KEY_DMA || kind == SOFTIB_KEY_FAST;
	}
	return key;
}

/* Gives @key its value. Indices are reused as late as possible, so that stale keys fail. */
int softib_key_publish(struct softib_keys *keys, struct softib_key *key)
{
	u32 index;
	int err;

	err = xa_alloc_cyclic(&keys->table, &index, NULL, KEY_INDICES, &keys->next_index,
			      GFP_KERNEL);
	if (err < 0)
		return err;

	key->value = index << SOFTIB_KEY_TAG_BITS | (get_random_u32() & SOFTIB_KEY_TAG_MASK);
	if (key->kind == SOFTIB_KEY_DMA || key->kind == SOFTIB_KEY_USER)
		softib_key_validate(key);
	/* The slot is reserved, so this allocates nothing and cannot fail. */
	xa_store(&keys->table, index, key, GFP_KERNEL);
	softib_recent_add(&keys->recent, index, key);
	return 0;
}

/* Frees @key, but not its page lists; or returns -EBUSY while windows are bound to it. */
int softib_key_remove(struct softib_keys *keys, struct softib_key *key)
{
	mutex_lock(&keys->lock);
	if (key->windows) {
		mutex_unlock(&keys->lock);
		return -EBUSY;
	}
	xa_erase(&keys->table, key->value >> SOFTIB_KEY_TAG_BITS);
	softib_recent_remove(&keys->recent, key->value >> SOFTIB_KEY_TAG_BITS, key);
	softib_key_revoke(keys, key);
	mutex_unlock(&keys->lock);

	kfree_rcu(key, rcu);
	return 0;
}

void softib_key_validate(struct softib_key *key)
{
	WRITE_ONCE(key->valid, true);
	/* Whoever succeeds in holding the key sees all its fields. */
	atomic_set_release(&key->holders, 1);
}

/* Makes @key invalid, waits for the copies that hold it, and unbinds a window. */
void softib_key_revoke(struct softib_keys *keys, struct softib_key *key)
{
	lockdep_assert_held(&keys->lock);

	if (!key->valid)
		return;

	WRITE_ONCE(key->valid, false);
	if (!atomic_dec_and_test(&key->holders))
		wait_var_event(key, !atomic_read_acquire(&key->holders));

	if (key->region) {
		key->region->windows--;
		key->region = NULL;
	}
}

/* Holds the key @value if it allows @access, which is 0 for a local read, to the range. */
enum softib_reason softib_key_hold(const struct softib_key_user *user, u32 value, u64 addr, u32 len,
				   u32 access, struct softib_key **held)
{
	enum softib_reason reason = SOFTIB_OK;
	struct softib_key *key;

	rcu_read_lock();
	key = softib_key_find(user->keys, value);
	if (!key)
		reason = SOFTIB_ERR_KEY_UNKNOWN;
	else if (!atomic_inc_not_zero(&key->holders))
		reason = SOFTIB_ERR_KEY_STALE;
	rcu_read_unlock();
	if (reason)
		return reason;

	reason = softib_key_check(user, key, value, addr, len, access);
	if (likely(!reason)) {
		*held = key;
		return SOFTIB_OK;
	}
	softib_explain(user->pd->device,
		       "key %#x: %s: %u bytes at %#llx with access %#x, of %llu at %#llx with %#x",
		       value, softib_reasons[reason].counter, len, addr, access, key->length,
		       key->iova, key->access);
	softib_key_release(key);
	return reason;
}

/*
 * An on-demand region has no page table of its own, which could go stale. Each copy pins the
 * page that the process has at that address just then, as direct I/O does.
 */
bool softib_hold_page(struct softib_hold *hold, u64 addr, u32 *len)
{
	const struct softib_key *key = hold->key;
	const u64 user_addr = key->offset + (addr - key->iova);
	long pinned = 0;

	if (user_addr == (unsigned long)user_addr && mmget_not_zero(key->mm)) {
		/* With no way to drop the lock, userfaultfd fails the fault and does not wait. */
		mmap_read_lock(key->mm);
		pinned = pin_user_pages_remote(key->mm, user_addr & PAGE_MASK, 1,
					       hold->write ? FOLL_WRITE : 0, &hold->page, NULL);
		mmap_read_unlock(key->mm);
		mmput(key->mm);
	}
	*len = min_t(u32, *len, PAGE_SIZE - offset_in_page(user_addr));
	return pinned == 1;
}
