// SPDX-License-Identifier: GPL-2.0

#include <linux/rcupdate.h>

#include "mem/bounce.h"
#include "mem/cursor.h"
#include "mem/paging.h"

static bool cursor_writes(const struct softib_cursor *cursor)
{
	return cursor->access & ~SOFTIB_ACCESS_REMOTE_READ;
}

/* Holds the key of the next byte, and leaves in @piece what its entry has of @len bytes. */
static inline bool cursor_hold(struct softib_cursor *cursor, u32 len, struct softib_sge *piece)
{
	while (cursor->offset >= cursor->sge->length)
		cursor->offset -= cursor->sge++->length;

	piece->addr = cursor->sge->addr + cursor->offset;
	piece->length = min(len, cursor->sge->length - cursor->offset);
	piece->key = cursor->sge->key;
	if (softib_key_check(cursor->user, cursor->pd, piece, cursor->access))
		cursor->fault = softib_key_hold(cursor->user, cursor->pd, piece, cursor->access);
	return !cursor->fault;
}

static u64 runs_translate(const struct softib_key *key, u64 position, u32 *len)
{
	const struct softib_run *run = key->runs;
	u32 count;

	for (count = key->run_count; count > 1; count -= count / 2)
		if (run[count / 2 - 1].end <= position)
			run += count / 2;
	*len = min_t(u64, *len, run->end - position);
	return run->base + position;
}

/* Returns the kernel or DMA address of @addr, and cuts *@len to the pages that adjoin there. */
static inline u64 key_translate(const struct softib_key *key, u64 addr, u32 *len)
{
	const u64 position = softib_key_position(key, addr);
	const u64 page_size = BIT_ULL(key->page_shift);
	const u64 *page;
	u64 start, end;

	if (!key->pages)
		return key->runs ? runs_translate(key, position, len) : position;

	page = key->pages + (position >> key->page_shift);
	start = *page + (position & (page_size - 1));
	end = *page + page_size;
	while (end - start < *len && *++page == end)
		end += page_size;
	*len = min_t(u64, *len, end - start);
	return start;
}

/* Returns the memory at an open cursor, and cuts *@len to what is contiguous. */
static u8 *cursor_map(struct softib_cursor *cursor, u32 *len)
{
	const struct softib_key *key;
	struct softib_sge piece;
	u8 *memory;
	u64 addr;

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "bounce buffers are freed by RCU");

	if (!cursor->sge)
		return cursor->buffer + cursor->offset;
	if (!cursor_hold(cursor, *len, &piece))
		return NULL;

	key = cursor->user->held;
	*len = piece.length;
	if (key->mm) {
		memory = softib_pages_map(cursor->user, softib_key_position(key, piece.addr), len,
					  cursor_writes(cursor));
		if (!memory)
			cursor->fault = SOFTIB_ERR_PAGE_FAULT;
		return memory;
	}

	addr = key_translate(key, piece.addr, len);
	if (!key->dma_addresses || !cursor->user->keys->bounce)
		return (u8 *)(uintptr_t)addr;
	memory = softib_bounce_translate(cursor->user->keys->bounce, addr, len,
					 cursor_writes(cursor));
	if (!memory)
		cursor->fault = SOFTIB_ERR_DMA_UNMAPPED;
	return memory;
}

/* Shows @visit, if there is one, the next @len bytes of an open cursor, and moves past them. */
bool softib_cursor_visit(struct softib_cursor *cursor, u32 len, softib_visit_fn *visit,
			 void *context)
{
	u32 done, run;
	u8 *memory;

	rcu_read_lock();
	for (done = 0; done < len; done += run) {
		run = len - done;
		memory = cursor_map(cursor, &run);
		if (!memory)
			break;
		if (visit)
			visit(context, memory, run, done);
		cursor->offset += run;
	}
	rcu_read_unlock();
	return done == len;
}

/* Checks every entry's key, pins on-demand pages, and under strict DMA checks every mapping. */
static noinline bool cursor_open_pieces(struct softib_cursor *cursor, u32 len)
{
	struct softib_key_user *user = cursor->user;
	struct softib_cursor walk = *cursor;
	struct softib_sge piece;
	u32 left;

	softib_pages_unpin(user, SOFTIB_UNPIN_USED);
	for (left = len; left && cursor_hold(&walk, left, &piece); left -= piece.length) {
		if (user->held->mm)
			walk.fault = softib_pages_pin(user,
						      softib_key_position(user->held, piece.addr),
						      piece.length, walk.sge->length - walk.offset,
						      cursor_writes(cursor));
		if (walk.fault)
			break;
		walk.offset += piece.length;
	}
	if (!walk.fault && user->keys->bounce) {
		walk = *cursor;
		softib_cursor_visit(&walk, len, NULL, NULL);
	}
	if (walk.fault)
		*cursor = walk;
	return !cursor->fault;
}

/**
 * softib_cursor_open() - check that the next bytes may be used, and make them ready
 * @cursor: the cursor
 * @len: how many bytes
 *
 * They stay ready until the cursor's user opens another cursor, or lets go of its key. Memory that
 * is all in one piece becomes a plain buffer. This never waits for a page.
 *
 * Return: false with @cursor->fault set, which may be SOFTIB_ERR_PAGE_WAIT.
 */
bool softib_cursor_open(struct softib_cursor *cursor, u32 len)
{
	const struct softib_key *key;
	struct softib_sge piece;
	u64 addr;

	if (!cursor->sge || !len)
		return true;
	if (!cursor_hold(cursor, len, &piece))
		return false;

	key = cursor->user->held;
	if (piece.length < len || key->mm || (key->dma_addresses && cursor->user->keys->bounce))
		return cursor_open_pieces(cursor, len);

	addr = key_translate(key, piece.addr, &piece.length);
	if (piece.length == len)
		softib_cursor_flatten(cursor, (void *)(uintptr_t)addr);
	return true;
}

bool softib_copy_pieces(struct softib_cursor *to, struct softib_cursor *from, u32 len)
{
	u32 from_run = 0, to_run = 0, run;
	u8 *source = NULL, *target = NULL;

	rcu_read_lock();
	for (; len; len -= run) {
		if (!from_run) {
			from_run = len;
			source = cursor_map(from, &from_run);
		}
		if (source && !to_run) {
			to_run = len;
			target = cursor_map(to, &to_run);
		}
		if (!source || !target)
			break;

		run = min(from_run, to_run);
		if (run == len)
			softib_copy_in_order(target, source, run);
		else
			memcpy(target, source, run);

		source += run;
		from_run -= run;
		from->offset += run;
		target += run;
		to_run -= run;
		to->offset += run;
	}
	rcu_read_unlock();
	return !len;
}
