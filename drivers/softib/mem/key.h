/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory keys: what an lkey or rkey stands for, be it a region or a window.
 *
 * A key is held only for a copy, or for a burst of small ones. A key changes
 * only while it is invalid, and invalidating it waits for its holders. So once
 * an invalidation completes, the HCA no longer touches that memory.
 */
#ifndef SOFTIB_MEM_KEY_H
#define SOFTIB_MEM_KEY_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/wait_bit.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "mem/recent.h"
#include "proto/reason.h"

/* A key is an index into the table, and a tag that its consumer may change. */
#define SOFTIB_KEY_TAG_BITS	8
#define SOFTIB_KEY_TAG_MASK	GENMASK(SOFTIB_KEY_TAG_BITS - 1, 0)

#define SOFTIB_ACCESS_REMOTE \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

/* With the rights that are asked of a key: the address and the length mean nothing. */
#define SOFTIB_ACCESS_ANY_RANGE	BIT(31)

struct softib_bounce;

enum softib_key_kind {
	SOFTIB_KEY_DMA,		/* every DMA address, for local use */
	SOFTIB_KEY_USER,
	SOFTIB_KEY_FAST,
	SOFTIB_KEY_WINDOW_1,
	SOFTIB_KEY_WINDOW_2,
};

struct softib_key {
	enum softib_key_kind kind;
	const struct ib_pd *pd;
	atomic_t holders;		/* copies, and one for being valid */
	bool valid;

	u32 value;
	u32 access;
	u64 iova;
	u64 length;
	/* Byte N lies at offset + N in these pages: kernel addresses, or DMA addresses. */
	u64 *pages;
	u64 offset;
	u8 page_shift;
	bool dma_addresses;

	/* On demand there are no pages: byte N lies at the user address offset + N. */
	struct mm_struct *mm;

	/* A fast region: the list that ib_map_mr_sg() fills, latched by a registration */
	u64 *staged;
	u32 staged_count;
	/* A user region: how many windows are bound to it */
	u32 windows;
	/* A window: what it is bound to, and for type 2, through which QP */
	struct softib_key *region;
	u32 qpn;

	struct rcu_head rcu;
};

struct softib_keys {
	struct xarray table;
	struct softib_recent recent;
	u32 next_index;
	struct mutex lock;		/* guards every change to a published key */
	struct softib_bounce *bounce;	/* NULL without strict DMA */
};

/* On whose behalf a key is used */
struct softib_key_user {
	struct softib_keys *keys;
	const struct ib_pd *pd;
	u32 qpn;
};

void softib_keys_init(struct softib_keys *keys);
void softib_keys_cleanup(struct softib_keys *keys);

struct softib_key *softib_key_alloc(enum softib_key_kind kind, const struct ib_pd *pd);
int softib_key_publish(struct softib_keys *keys, struct softib_key *key);
int softib_key_remove(struct softib_keys *keys, struct softib_key *key);

void softib_key_validate(struct softib_key *key);
void softib_key_revoke(struct softib_keys *keys, struct softib_key *key);

enum softib_reason softib_key_hold(const struct softib_key_user *user, u32 value, u64 addr, u32 len,
				   u32 access, struct softib_key **held);

/* Under RCU. The key has the index of @value, but may be invalid or have another tag. */
static __always_inline struct softib_key *softib_key_find(struct softib_keys *keys, u32 value)
{
	const u32 index = value >> SOFTIB_KEY_TAG_BITS;
	struct softib_key *key = softib_recent_guess(&keys->recent, index);

	return key && READ_ONCE(key->value) == value ? key : xa_load(&keys->table, index);
}

static inline void softib_key_release(struct softib_key *key)
{
	if (atomic_dec_and_test(&key->holders))
		wake_up_var(key);
}

static inline bool softib_key_is_window(const struct softib_key *key)
{
	return key->kind == SOFTIB_KEY_WINDOW_1 || key->kind == SOFTIB_KEY_WINDOW_2;
}

static inline bool softib_key_covers(const struct softib_key *key, u64 addr, u64 len)
{
	return addr >= key->iova && len <= key->length && addr - key->iova <= key->length - len;
}

static __always_inline enum softib_reason
softib_key_check(const struct softib_key_user *user, const struct softib_key *key, u32 value,
		 u64 addr, u32 len, u32 access)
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
	if (access & ~(key->access | SOFTIB_ACCESS_ANY_RANGE))
		return SOFTIB_ERR_KEY_RIGHTS;
	return softib_key_covers(key, addr, len) || access & SOFTIB_ACCESS_ANY_RANGE ?
	       SOFTIB_OK : SOFTIB_ERR_KEY_RANGE;
}

#endif /* SOFTIB_MEM_KEY_H */
