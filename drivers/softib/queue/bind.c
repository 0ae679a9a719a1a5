// SPDX-License-Identifier: GPL-2.0

#include <linux/log2.h>
#include <linux/overflow.h>

#include "queue/bind.h"

#define REMOTE_CHANGE	(IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

/* Finds a key of the user's PD by its index alone. */
static enum softib_reason bind_find(const struct softib_key_user *user, u32 value,
				    struct softib_key **key)
{
	lockdep_assert_held(&user->keys->lock);

	*key = xa_load(&user->keys->table, value >> SOFTIB_KEY_TAG_BITS);
	if (!*key)
		return SOFTIB_ERR_KEY_UNKNOWN;
	return (*key)->pd == user->pd ? SOFTIB_OK : SOFTIB_ERR_KEY_WRONG_PD;
}

static void bind_retag(struct softib_key *key, u32 new_value)
{
	WRITE_ONCE(key->value,
		   (key->value & ~SOFTIB_KEY_TAG_MASK) | (new_value & SOFTIB_KEY_TAG_MASK));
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
	if (binding->access & REMOTE_CHANGE && !(binding->access & IB_ACCESS_LOCAL_WRITE))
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
	bind_retag(key, binding->new_key);
	softib_key_validate(key);
	return SOFTIB_OK;
}

enum softib_reason softib_key_register(const struct softib_key_user *user,
				       const struct softib_binding *binding)
{
	enum softib_reason reason;
	struct softib_key *key;

	mutex_lock(&user->keys->lock);
	reason = bind_find(user, binding->key, &key) ?: register_fast(key, binding);
	mutex_unlock(&user->keys->lock);
	return reason;
}

static enum softib_reason check_window(const struct softib_key *window,
				       const struct softib_binding *binding)
{
	if (!softib_key_is_window(window))
		return SOFTIB_ERR_KEY_KIND;
	if (window->kind == SOFTIB_KEY_WINDOW_1)
		return binding->access & IB_ZERO_BASED ? SOFTIB_ERR_KEY_KIND : SOFTIB_OK;
	if (window->valid)
		return SOFTIB_ERR_KEY_IN_USE;
	return binding->length ? SOFTIB_OK : SOFTIB_ERR_KEY_RANGE;
}

static enum softib_reason check_region(const struct softib_key *region,
				       const struct softib_binding *binding)
{
	if (region->kind != SOFTIB_KEY_USER)
		return SOFTIB_ERR_KEY_KIND;
	if (region->value != binding->region_key)
		return SOFTIB_ERR_KEY_STALE;
	if (!(region->access & IB_ACCESS_MW_BIND) ||
	    (binding->access & REMOTE_CHANGE && !(region->access & IB_ACCESS_LOCAL_WRITE)))
		return SOFTIB_ERR_KEY_RIGHTS;
	if (!softib_key_covers(region, binding->iova, binding->length))
		return SOFTIB_ERR_KEY_RANGE;
	return SOFTIB_OK;
}

/* A window borrows its region's page list, which stays for as long as the window is bound. */
static void open_window(struct softib_key *window, struct softib_key *region, u32 qpn,
			const struct softib_binding *binding)
{
	region->windows++;
	window->region = region;
	window->qpn = qpn;
	window->pages = region->pages;
	window->mm = region->mm;
	window->page_shift = region->page_shift;
	window->offset = region->offset + (binding->iova - region->iova);
	window->iova = binding->access & IB_ZERO_BASED ? 0 : binding->iova;
	window->length = binding->length;
	window->access = binding->access & SOFTIB_ACCESS_REMOTE;
	softib_key_validate(window);
}

/* A length of zero unbinds a window of type 1. */
enum softib_reason softib_key_bind(const struct softib_key_user *user,
				   const struct softib_binding *binding)
{
	struct softib_key *window, *region = NULL;
	enum softib_reason reason;

	mutex_lock(&user->keys->lock);
	reason = bind_find(user, binding->key, &window) ?: check_window(window, binding);
	if (!reason && binding->length)
		reason = bind_find(user, binding->region_key,
				   &region) ?: check_region(region, binding);
	if (!reason) {
		softib_key_revoke(user->keys, window);
		bind_retag(window, binding->new_key);
		if (region)
			open_window(window, region, user->qpn, binding);
	}
	mutex_unlock(&user->keys->lock);
	return reason;
}

static enum softib_reason check_invalidation(const struct softib_key_user *user,
					     const struct softib_key *key, u32 value, bool remote)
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
	if (remote && key->kind == SOFTIB_KEY_WINDOW_2 && key->qpn != user->qpn)
		return SOFTIB_ERR_KEY_WRONG_QP;
	return SOFTIB_OK;
}

enum softib_reason softib_key_invalidate(const struct softib_key_user *user, u32 value, bool remote)
{
	enum softib_reason reason;
	struct softib_key *key;

	mutex_lock(&user->keys->lock);
	reason = bind_find(user, value, &key) ?: check_invalidation(user, key, value, remote);
	if (!reason)
		softib_key_revoke(user->keys, key);
	mutex_unlock(&user->keys->lock);
	return reason;
}
