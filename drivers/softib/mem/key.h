/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A memory key is what an lkey or rkey stands for: a region or a window.
 *
 * Whoever touches its memory holds the key. A key changes only while it is invalid, and
 * invalidating it waits for its holders. So once an invalidation has completed, the HCA no longer
 * touches that memory.
 */
#ifndef SOFTIB_MEM_KEY_H
#define SOFTIB_MEM_KEY_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/wait_bit.h>
#include <linux/xarray.h>

#include "queue/work.h"

/* This flag asks a key for rights alone, whatever the address and the length are. */
#define SOFTIB_ACCESS_ANY_RANGE	BIT(31)

enum softib_key_kind {
	SOFTIB_KEY_DMA,		/* covers every DMA address, for local use */
	SOFTIB_KEY_USER,
	SOFTIB_KEY_FAST,
	SOFTIB_KEY_WINDOW_1,
	SOFTIB_KEY_WINDOW_2,
};

/* Byte N of a key lies at the kernel address @base + N, in the first run whose @end is above N. */
struct softib_run {
	u64 base;
	u64 end;
};

struct softib_key {
	enum softib_key_kind kind;
	const void *pd;			/* identifies a protection domain, and is only compared */
	atomic_t holders;		/* its users, and one more while it is valid */
	bool valid;

	u32 value;
	u32 access;
	u64 iova;
	u64 length;
	/*
	 * Byte N lies at offset + N in these pages, which are kernel or DMA addresses. Without
	 * pages or runs, that sum is its address.
	 */
	u64 *pages;
	u64 offset;
	u8 page_shift;
	bool dma_addresses;
	/* A key for memory with gaps has runs in place of pages. */
	const struct softib_run *runs;
	u32 run_count;
	/* An on-demand key has no pages. Byte N lies at the address offset + N of this process. */
	struct mm_struct *mm;

	/* A fast registration copies its pages from this list, which ib_map_mr_sg() fills. */
	u64 *staged;
	u32 staged_count;
	struct hlist_head windows;	/* those that are bound to this region */
	struct hlist_node bound;	/* a window's place among them */
	u32 qpn;			/* the QP through which a window of type 2 was bound */

	struct rcu_head rcu;
};

/* These are the keys of one HCA. */
struct softib_keys {
	struct xarray table;
	u32 next_index;
	struct mutex lock;		/* guards every change to a published key */
	struct softib_bounce *bounce;	/* NULL without strict DMA */
	const struct device *dev;	/* names the HCA in messages */
};

/**
 * struct softib_key_user - one half of a QP, as it uses memory
 * @keys: its HCA's
 * @qpn: its QP's number
 * @held: the key that it used last, or NULL
 * @pinned: its runs of on-demand pages
 * @wake: called, under a spinlock, when pages that it had to wait for have come
 *
 * The key stays held from one request to the next, which saves looking it up again. Its user must
 * let go of it before it waits for a mutex, since that mutex's owner may be invalidating the key.
 */
struct softib_key_user {
	struct softib_keys *keys;
	u32 qpn;
	struct softib_key *held;
	struct list_head pinned;
	void (*wake)(struct softib_key_user *user);
};

void softib_keys_init(struct softib_keys *keys, const struct device *dev);
void softib_keys_cleanup(struct softib_keys *keys);

struct softib_key *softib_key_alloc(enum softib_key_kind kind, const void *pd);
int softib_key_publish(struct softib_keys *keys, struct softib_key *key);
int softib_key_remove(struct softib_keys *keys, struct softib_key *key);
bool softib_key_exists(struct softib_keys *keys, u32 value);

/* A front end that defines keys in its own way changes them between these, under the lock. */
void softib_key_make_invalid(struct softib_keys *keys, struct softib_key *key);
void softib_key_retag(struct softib_key *key, u32 new_value);
void softib_key_make_valid(struct softib_key *key);

enum softib_reason softib_key_register(struct softib_key_user *user, const void *pd,
				       const struct softib_binding *binding);
enum softib_reason softib_key_bind(struct softib_key_user *user, const void *pd,
				   const struct softib_binding *binding);
enum softib_reason softib_key_invalidate(struct softib_key_user *user, const void *pd, u32 value,
					 bool remote);

enum softib_reason softib_key_hold(struct softib_key_user *user, const void *pd,
				   const struct softib_sge *range, u32 access);

static inline void softib_key_release(struct softib_key_user *user)
{
	struct softib_key *key = user->held;

	user->held = NULL;
	if (key && atomic_dec_and_test(&key->holders))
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

/* Says whether the key that @user holds allows @access to @range. */
static inline enum softib_reason softib_key_check(const struct softib_key_user *user,
						  const void *pd, const struct softib_sge *range,
						  u32 access)
{
	const struct softib_key *key = user->held;

	if (!key || key->value != range->key || !READ_ONCE(key->valid))
		return SOFTIB_ERR_KEY_STALE;
	if (key->pd != pd)
		return SOFTIB_ERR_KEY_WRONG_PD;
	if (softib_key_is_window(key)) {
		if (!(access & SOFTIB_ACCESS_REMOTE))
			return SOFTIB_ERR_KEY_KIND;
		if (key->kind == SOFTIB_KEY_WINDOW_2 && key->qpn != user->qpn)
			return SOFTIB_ERR_KEY_WRONG_QP;
	}
	if (access & ~(key->access | SOFTIB_ACCESS_ANY_RANGE))
		return SOFTIB_ERR_KEY_RIGHTS;
	if (!softib_key_covers(key, range->addr, range->length) &&
	    !(access & SOFTIB_ACCESS_ANY_RANGE))
		return SOFTIB_ERR_KEY_RANGE;
	return SOFTIB_OK;
}

/* Returns where the byte at @addr lies in the key's pages or, on demand, in its process. */
static inline u64 softib_key_position(const struct softib_key *key, u64 addr)
{
	return key->offset + (addr - key->iova);
}

#endif /* SOFTIB_MEM_KEY_H */
