// SPDX-License-Identifier: GPL-2.0

#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "mem/explain.h"
#include "mem/key.h"

/* A key's value is an index into the table, and a tag that its consumer may change. */
#define KEY_TAG_BITS	8
#define KEY_TAG_MASK	GENMASK(KEY_TAG_BITS - 1, 0)

/* This leaves out 0 and all ones, which programs use by mistake. */
#define KEY_INDICES	XA_LIMIT(1, (U32_MAX >> KEY_TAG_BITS) - 1)

#define REMOTE_CHANGE	(SOFTIB_ACCESS_REMOTE_WRITE | SOFTIB_ACCESS_REMOTE_ATOMIC)

void softib_keys_init(struct softib_keys *keys, const struct device *dev)
{
	keys->dev = dev;
	xa_init_flags(&keys->table, XA_FLAGS_ALLOC);
	mutex_init(&keys->lock);
}

void softib_keys_cleanup(struct softib_keys *keys)
{
	WARN_ON(!xa_empty(&keys->table));
	mutex_destroy(&keys->lock);
}

/* Until it is published, a key is freed with kfree(). */
struct softib_key *softib_key_alloc(enum softib_key_kind kind, const void *pd)
{
	struct softib_key *key = kzalloc(sizeof(*key), GFP_KERNEL_ACCOUNT);

	if (key) {
		key->kind = kind;
		key->pd = pd;
		key->dma_addresses = kind == SOFTIB_KEY_DMA || kind == SOFTIB_KEY_FAST;
	}
	return key;
}

void softib_key_make_valid(struct softib_key *key)
{
	WRITE_ONCE(key->valid, true);
	/* Whoever succeeds in holding the key sees all its fields. */
	atomic_set_release(&key->holders, 1);
}

/* Makes @key and the windows onto it invalid, waits for their holders, and unbinds them. */
void softib_key_make_invalid(struct softib_keys *keys, struct softib_key *key)
{
	lockdep_assert_held(&keys->lock);

	while (!hlist_empty(&key->windows))
		softib_key_make_invalid(keys, hlist_entry(key->windows.first, typeof(*key), bound));
	if (!key->valid)
		return;

	WRITE_ONCE(key->valid, false);
	if (!atomic_dec_and_test(&key->holders))
		wait_var_event(key, !atomic_read_acquire(&key->holders));
	hlist_del_init(&key->bound);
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

	key->value = index << KEY_TAG_BITS | (get_random_u32() & KEY_TAG_MASK);
	if (key->kind == SOFTIB_KEY_DMA || key->kind == SOFTIB_KEY_USER)
		softib_key_make_valid(key);
	/* The slot is reserved, so this allocates nothing and cannot fail. */
	xa_store(&keys->table, index, key, GFP_KERNEL);
	return 0;
}

/* Frees @key, but not its page lists. Returns -EBUSY while windows are bound to it. */
int softib_key_remove(struct softib_keys *keys, struct softib_key *key)
{
	mutex_lock(&keys->lock);
	if (!hlist_empty(&key->windows)) {
		mutex_unlock(&keys->lock);
		return -EBUSY;
	}
	xa_erase(&keys->table, key->value >> KEY_TAG_BITS);
	softib_key_make_invalid(keys, key);
	mutex_unlock(&keys->lock);

	kfree_rcu(key, rcu);
	return 0;
}

bool softib_key_exists(struct softib_keys *keys, u32 value)
{
	const struct softib_key *key;
	bool exists;

	rcu_read_lock();
	key = xa_load(&keys->table, value >> KEY_TAG_BITS);
	exists = key && READ_ONCE(key->value) == value;
	rcu_read_unlock();
	return exists;
}

/* Makes @user hold the key of @range in place of its last, if that key allows @access. */
enum softib_reason softib_key_hold(struct softib_key_user *user, const void *pd,
				   const struct softib_sge *range, u32 access)
{
	enum softib_reason reason;
	struct softib_key *key;

	softib_key_release(user);
	rcu_read_lock_sched();
	key = xa_load(&user->keys->table, range->key >> KEY_TAG_BITS);
	if (key && atomic_inc_not_zero(&key->holders))
		user->held = key;
	rcu_read_unlock_sched();
	if (!user->held)
		return key ? SOFTIB_ERR_KEY_STALE : SOFTIB_ERR_KEY_UNKNOWN;

	reason = softib_key_check(user, pd, range, access);
	if (likely(!reason))
		return SOFTIB_OK;
	softib_explain(user->keys->dev,
		       "key %#x: %s: %u bytes at %#llx with access %#x, of %llu at %#llx with %#x",
		       range->key, softib_reasons[reason].counter, range->length, range->addr,
		       access, key->length, key->iova, key->access);
	softib_key_release(user);
	return reason;
}

static void keys_lock(struct softib_key_user *user)
{
	softib_key_release(user);
	mutex_lock(&user->keys->lock);
}

/* Finds a key by its index alone, whatever its tag is. */
static enum softib_reason key_find(struct softib_keys *keys, const void *pd, u32 value,
				   struct softib_key **key)
{
	lockdep_assert_held(&keys->lock);

	*key = xa_load(&keys->table, value >> KEY_TAG_BITS);
	if (!*key)
		return SOFTIB_ERR_KEY_UNKNOWN;
	return (*key)->pd == pd ? SOFTIB_OK : SOFTIB_ERR_KEY_WRONG_PD;
}

void softib_key_retag(struct softib_key *key, u32 new_value)
{
	WRITE_ONCE(key->value, (key->value & ~KEY_TAG_MASK) | (new_value & KEY_TAG_MASK));
}

static enum softib_reason register_fast(struct softib_key *key,
					const struct softib_binding *binding)
{
	const u64 offset = binding->iova & (binding->page_size - 1);
	const u32 count = READ_ONCE(key->staged_count);
	u64 end;

	if (key->kind != SOFTIB_KEY_FAST)
		return SOFTIB_ERR_KEY_KIND;
	if (key->valid)
		return SOFTIB_ERR_KEY_IN_USE;
	if (binding->access & REMOTE_CHANGE && !(binding->access & SOFTIB_ACCESS_LOCAL_WRITE))
		return SOFTIB_ERR_KEY_RIGHTS;
	if (!is_power_of_2(binding->page_size) ||
	    check_add_overflow(offset, binding->length, &end) ||
	    end > (u64)count * binding->page_size)
		return SOFTIB_ERR_KEY_RANGE;

	/* The consumer may map the region anew while this registration is still in use. */
	memcpy(key->pages, key->staged, count * sizeof(*key->pages));
	key->page_shift = ilog2(binding->page_size);
	key->offset = offset;
	key->iova = binding->iova;
	key->length = binding->length;
	key->access = binding->access;
	softib_key_retag(key, binding->new_key);
	softib_key_make_valid(key);
	return SOFTIB_OK;
}

enum softib_reason softib_key_register(struct softib_key_user *user, const void *pd,
				       const struct softib_binding *binding)
{
	enum softib_reason reason;
	struct softib_key *key;

	keys_lock(user);
	reason = key_find(user->keys, pd, binding->key, &key);
	if (!reason)
		reason = register_fast(key, binding);
	mutex_unlock(&user->keys->lock);
	return reason;
}

static enum softib_reason find_window(struct softib_keys *keys, const void *pd,
				      const struct softib_binding *binding,
				      struct softib_key **window)
{
	enum softib_reason reason = key_find(keys, pd, binding->key, window);

	if (reason)
		return reason;
	if ((*window)->kind == SOFTIB_KEY_WINDOW_1 && !(binding->access & SOFTIB_ACCESS_ZERO_BASED))
		return SOFTIB_OK;
	if ((*window)->kind != SOFTIB_KEY_WINDOW_2)
		return SOFTIB_ERR_KEY_KIND;
	if ((*window)->valid)
		return SOFTIB_ERR_KEY_IN_USE;
	return binding->length ? SOFTIB_OK : SOFTIB_ERR_KEY_RANGE;
}

static enum softib_reason find_region(struct softib_keys *keys, const void *pd,
				      const struct softib_binding *binding,
				      struct softib_key **region)
{
	enum softib_reason reason = key_find(keys, pd, binding->region_key, region);
	u32 needed = SOFTIB_ACCESS_MW_BIND;

	if (reason)
		return reason;
	if ((*region)->kind != SOFTIB_KEY_USER)
		return SOFTIB_ERR_KEY_KIND;
	if (!(*region)->valid || (*region)->value != binding->region_key)
		return SOFTIB_ERR_KEY_STALE;
	if (binding->access & REMOTE_CHANGE)
		needed |= SOFTIB_ACCESS_LOCAL_WRITE;
	if (needed & ~(*region)->access)
		return SOFTIB_ERR_KEY_RIGHTS;
	if (!softib_key_covers(*region, binding->iova, binding->length))
		return SOFTIB_ERR_KEY_RANGE;
	return SOFTIB_OK;
}

/* A window borrows its region's page list, which stays for as long as the window is bound. */
static void open_window(struct softib_key *window, struct softib_key *region, u32 qpn,
			const struct softib_binding *binding)
{
	hlist_add_head(&window->bound, &region->windows);
	window->qpn = qpn;
	window->pages = region->pages;
	window->mm = region->mm;
	window->page_shift = region->page_shift;
	window->offset = softib_key_position(region, binding->iova);
	window->iova = binding->access & SOFTIB_ACCESS_ZERO_BASED ? 0 : binding->iova;
	window->length = binding->length;
	window->access = binding->access & SOFTIB_ACCESS_REMOTE;
	softib_key_make_valid(window);
}

/* A length of zero unbinds a window of type 1. */
enum softib_reason softib_key_bind(struct softib_key_user *user, const void *pd,
				   const struct softib_binding *binding)
{
	struct softib_key *window, *region = NULL;
	enum softib_reason reason;

	keys_lock(user);
	reason = find_window(user->keys, pd, binding, &window);
	if (!reason && binding->length)
		reason = find_region(user->keys, pd, binding, &region);
	if (!reason) {
		softib_key_make_invalid(user->keys, window);
		softib_key_retag(window, binding->new_key);
		if (region)
			open_window(window, region, user->qpn, binding);
	}
	mutex_unlock(&user->keys->lock);
	return reason;
}

static enum softib_reason check_invalidation(const struct softib_key *key, u32 qpn, u32 value,
					     bool remote)
{
	if (key->kind != SOFTIB_KEY_FAST && key->kind != SOFTIB_KEY_WINDOW_2)
		return SOFTIB_ERR_KEY_KIND;
	/* Invalidating a key that is already free is allowed, and does nothing. */
	if (!key->valid)
		return SOFTIB_OK;
	if (key->value != value)
		return SOFTIB_ERR_KEY_STALE;
	if (remote && !(key->access & SOFTIB_ACCESS_REMOTE))
		return SOFTIB_ERR_KEY_RIGHTS;
	if (remote && key->kind == SOFTIB_KEY_WINDOW_2 && key->qpn != qpn)
		return SOFTIB_ERR_KEY_WRONG_QP;
	return SOFTIB_OK;
}

enum softib_reason softib_key_invalidate(struct softib_key_user *user, const void *pd, u32 value,
					 bool remote)
{
	enum softib_reason reason;
	struct softib_key *key;

	keys_lock(user);
	reason = key_find(user->keys, pd, value, &key);
	if (!reason)
		reason = check_invalidation(key, user->qpn, value, remote);
	if (!reason)
		softib_key_make_invalid(user->keys, key);
	mutex_unlock(&user->keys->lock);
	return reason;
}
