// SPDX-License-Identifier: GPL-2.0

#include <linux/rcupdate.h>

#include "transport/copy.h"

/* Steps to the entry that holds the next byte, and cuts @len to what is left of it. */
static u32 copy_seek(struct softib_cursor *cursor, u32 len)
{
	if (!cursor->sge)
		return len;

	while (cursor->offset >= cursor->sge->length)
		cursor->offset -= cursor->sge++->length;
	return min(len, cursor->sge->length - cursor->offset);
}

/* A plain buffer needs no hold. May cut *@len. */
static __always_inline bool copy_hold(struct softib_cursor *cursor, struct softib_hold *hold,
				      u32 *len)
{
	const struct rxe_sge *sge = cursor->sge;

	if (sge)
		cursor->fault = softib_hold_begin(hold, cursor->user, sge->lkey,
						  sge->addr + cursor->offset, len, cursor->access);
	return !cursor->fault;
}

static __always_inline u8 *copy_memory(struct softib_cursor *cursor,
				       const struct softib_hold *hold, u32 *len)
{
	u8 *start;

	if (!cursor->sge)
		return cursor->buffer + cursor->offset;
	start = softib_hold_memory(hold, cursor->user->keys, cursor->sge->addr + cursor->offset,
				   len);
	if (!start)
		cursor->fault = SOFTIB_ERR_DMA_UNMAPPED;
	return start;
}

/* Copies within one entry on each side, a contiguous run at a time. */
static bool copy_held(struct softib_cursor *to, const struct softib_hold *to_hold,
		      struct softib_cursor *from, const struct softib_hold *from_hold, u32 len)
{
	u32 from_run = 0, to_run = 0;
	const u8 *source = NULL;
	u8 *target = NULL;

	while (len) {
		u32 run;

		if (!from_run) {
			from_run = len;
			source = copy_memory(from, from_hold, &from_run);
			if (!source)
				return false;
		}
		if (!to_run) {
			to_run = len;
			target = copy_memory(to, to_hold, &to_run);
			if (!target)
				return false;
		}

		run = min(from_run, to_run);
		if (run == len)
			softib_copy_in_order(target, source, run);
		else
			softib_memcpy(target, source, run);

		source += run;
		from_run -= run;
		from->offset += run;
		from->copied += run;
		target += run;
		to_run -= run;
		to->offset += run;
		len -= run;
	}
	return true;
}

/*
 * Copies @len bytes, at most a segment, and advances both cursors. On failure
 * one of them has its fault set.
 */
bool softib_copy(struct softib_cursor *to, struct softib_cursor *from, u32 len)
{
	struct softib_hold to_hold = {}, from_hold = {};
	bool ok = true;

	while (ok && len) {
		u32 piece = copy_seek(to, copy_seek(from, len));

		ok = copy_hold(from, &from_hold, &piece) && copy_hold(to, &to_hold, &piece);
		if (ok) {
			/* For the bounce buffers of strict DMA */
			rcu_read_lock();
			ok = copy_held(to, &to_hold, from, &from_hold, piece);
			rcu_read_unlock();
		}
		len -= piece;
	}
	softib_hold_end(&to_hold);
	softib_hold_end(&from_hold);
	return ok;
}

static bool check_held(struct softib_cursor *from, const struct softib_hold *hold, u32 len,
		       softib_sum_fn *add, u32 *sum)
{
	const u8 *source;
	u32 run;

	for (; len; len -= run) {
		run = len;
		source = copy_memory(from, hold, &run);
		if (!source)
			return false;
		if (add)
			*sum = add(*sum, source, run, from->copied);
		from->offset += run;
		from->copied += run;
	}
	return true;
}

/* Does to @from all that softib_copy() would, but only shows the bytes to @add, if given. */
bool softib_cursor_sum(struct softib_cursor *from, u32 len, softib_sum_fn *add, u32 *sum)
{
	struct softib_hold hold = {};
	bool ok = true;

	while (ok && len) {
		u32 piece = copy_seek(from, len);

		if (!copy_hold(from, &hold, &piece))
			return false;
		rcu_read_lock();
		ok = check_held(from, &hold, piece, add, sum);
		rcu_read_unlock();
		len -= piece;
	}
	softib_hold_end(&hold);
	return ok;
}
