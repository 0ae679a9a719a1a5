/* SPDX-License-Identifier: GPL-2.0 */
/* From a key and an address to memory. Inline, as it runs for each page of each copy. */
#ifndef SOFTIB_MEM_HOLD_H
#define SOFTIB_MEM_HOLD_H

#include <linux/mm.h>

#include "mem/bounce.h"
#include "mem/key.h"

/* A key that is held for a copy, and on demand, the page that the copy is in. Zeroed: none. */
struct softib_hold {
	struct softib_key *key;
	struct page *page;
	bool write;
};

bool softib_hold_page(struct softib_hold *hold, u64 addr, u32 *len);

/* The address of a byte of a paged key. Cuts *@len to the pages that lie end to end there. */
static __always_inline u64 softib_key_run(const struct softib_key *key, u64 addr, u32 *len)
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

static inline void softib_hold_end(struct softib_hold *hold)
{
	if (unlikely(hold->page))
		unpin_user_pages_dirty_lock(&hold->page, 1, hold->write);
	if (hold->key)
		softib_key_release(hold->key);
	*hold = (struct softib_hold){};
}

/*
 * As softib_key_hold(), for a range that will be touched, in place of what @hold had. A key that
 * it has already is checked again, but not looked up. It may sleep, and may cut *@len.
 */
static __always_inline enum softib_reason
softib_hold_begin(struct softib_hold *hold, const struct softib_key_user *user, u32 value,
		  u64 addr, u32 *len, u32 access)
{
	enum softib_reason reason;

	if (hold->key && !hold->page &&
	    !softib_key_check(user, hold->key, value, addr, *len, access))
		return SOFTIB_OK;

	softib_hold_end(hold);
	hold->write = access & ~IB_ACCESS_REMOTE_READ;
	reason = softib_key_hold(user, value, addr, *len, access, &hold->key);
	if (reason || likely(!hold->key->mm) || softib_hold_page(hold, addr, len))
		return reason;
	softib_hold_end(hold);
	return SOFTIB_ERR_PAGE_FAULT;
}

/*
 * The memory behind a part of the held range, with *@len cut to what is
 * contiguous. Under strict DMA this needs rcu_read_lock() for as long as the
 * memory is used, and returns NULL for a buffer that is not mapped.
 */
static __always_inline void *softib_hold_memory(const struct softib_hold *hold,
						const struct softib_keys *keys, u64 addr, u32 *len)
{
	const struct softib_key *key = hold->key;

	if (unlikely(hold->page))
		return page_address(hold->page) + offset_in_page(key->offset + (addr - key->iova));
	if (key->pages)
		addr = softib_key_run(key, addr, len);
	if (keys->bounce && key->dma_addresses)
		return softib_bounce_translate(keys->bounce, addr, len, hold->write);
	return (void *)(uintptr_t)addr;
}

#endif /* SOFTIB_MEM_HOLD_H */
