// SPDX-License-Identifier: GPL-2.0

#include <linux/random.h>
#include <linux/slab.h>

#include "mem/bounce.h"
#include "mem/key.h"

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

static enum softib_reason key_check(const struct softib_key_user *user,
				    const struct softib_key *key,
				    u32 value, u64 addr, u32 len, u32 access)
{
	if (key->value != value || !READ_ONCE(key->valid))
		return SOFTIB_ERR_KEY_STALE;
	if (key->pd != user->pd)
		return SOFTIB_ERR_KEY_WRONG_PD;
	if (softib_key_is_window(key)) {
		if (!(access & SOFTIB_ACCESS_REMOTE))
			return SOFTIB_ERR_KEY_KIND;
		if (key->kind == SOFTIB_KEY_WINDOW_2 && key->qpn != user->qpn)
			return SOFTIB_ERR_KEY_WRONG_QP;
	}
	if (access & ~key->access)
		return SOFTIB_ERR_KEY_RIGHTS;
	return softib_key_covers(key, addr, len) ? SOFTIB_OK : SOFTIB_ERR_KEY_RANGE;
}

/* Holds the key @value if it allows @access, which is 0 for a local read, to the range. */
enum softib_reason softib_key_hold(const struct softib_key_user *user, u32 value, u64 addr, u32 len,
				   u32 access, struct softib_key **held)
{
	enum softib_reason reason = SOFTIB_OK;
	struct softib_key *key;

	rcu_read_lock();
	key = xa_load(&user->keys->table, value >> SOFTIB_KEY_TAG_BITS);
	if (!key)
		reason = SOFTIB_ERR_KEY_UNKNOWN;
	else if (!atomic_inc_not_zero(&key->holders))
		reason = SOFTIB_ERR_KEY_STALE;
	rcu_read_unlock();
	if (reason)
		return reason;

	reason = key_check(user, key, value, addr, len, access);
	if (reason)
		softib_key_release(key);
	else
		*held = key;
	return reason;
}

/* The address of a byte of a paged key. Cuts *@len to the pages that lie end to end there. */
static u64 contiguous_run(const struct softib_key *key, u64 addr, u32 *len)
{
	const u64 page_size = BIT_ULL(key->page_shift);
	const u64 position = key->offset + (addr - key->iova);
	const u64 *page = key->pages + (position >> key->page_shift);
	const u64 start = *page + (position & (page_size - 1));
	u64 end = *page + page_size;

	while (end - start < *len && *++page == end)
		end += page_size;
	*len = min_t(u64, *len, end - start);
	return start;
}

/*
 * The memory behind a range for which @key is held, with *@len cut to what is
 * contiguous. Under strict DMA this needs rcu_read_lock() for as long as the
 * memory is used, and returns NULL for a buffer that is not mapped.
 */
void *softib_key_memory(const struct softib_keys *keys, const struct softib_key *key, u64 addr,
			u32 *len, bool write)
{
	if (key->pages)
		addr = contiguous_run(key, addr, len);
	if (keys->bounce && key->dma_addresses)
		return softib_bounce_translate(keys->bounce, addr, len, write);
	return (void *)(uintptr_t)addr;
}
