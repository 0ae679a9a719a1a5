// SPDX-License-Identifier: GPL-2.0

#include <linux/rcupdate.h>

#include "transport/copy.h"

/* Applications poll a message's last bytes to learn that it has arrived. */
#define POLLED_BYTES	8U

/* Steps to the entry that holds the next byte, and cuts @len to what is left of it. */
static u32 copy_seek(struct softib_cursor *cursor, u32 len)
{
	if (!cursor->sge)
		return len;

	while (cursor->offset >= cursor->sge->length)
		cursor->offset -= cursor->sge++->length;
	return min(len, cursor->sge->length - cursor->offset);
}

/* A plain buffer has no key, and leaves *@key NULL. */
static bool copy_hold(struct softib_cursor *cursor, u32 len, struct softib_key **key)
{
	const struct rxe_sge *sge = cursor->sge;

	if (!sge)
		return true;

	cursor->fault = softib_key_hold(cursor->user, sge->lkey, sge->addr + cursor->offset, len,
					cursor->access, key);
	return !cursor->fault;
}

static u8 *copy_memory(struct softib_cursor *cursor, const struct softib_key *key, u32 *len,
		       bool write)
{
	u8 *start;

	if (!key)
		return cursor->buffer + cursor->offset;

	start = softib_key_memory(cursor->user->keys, key, cursor->sge->addr + cursor->offset, len,
				  write);
	if (!start)
		cursor->fault = SOFTIB_ERR_DMA_UNMAPPED;
	return start;
}

static void copy_in_order(u8 *to, const u8 *from, u32 len)
{
	u32 body = len - min(len, POLLED_BYTES);

	memcpy(to, from, body);
	/* Whoever sees the last bytes sees all that came before them. */
	smp_wmb();
	if (len >= POLLED_BYTES)
		memcpy(to + body, from + body, POLLED_BYTES);
	else
		memcpy(to, from, len);
}

/* Copies within one entry on each side, a contiguous run at a time. */
static bool copy_held(struct softib_cursor *to, const struct softib_key *to_key,
		      struct softib_cursor *from, const struct softib_key *from_key, u32 len)
{
	u32 from_run = 0, to_run = 0;
	const u8 *source = NULL;
	u8 *target = NULL;

	while (len) {
		u32 run;

		if (!from_run) {
			from_run = len;
			source = copy_memory(from, from_key, &from_run, false);
			if (!source)
				return false;
		}
		if (!to_run) {
			to_run = len;
			target = copy_memory(to, to_key, &to_run, true);
			if (!target)
				return false;
		}

		run = min(from_run, to_run);
		if (run == len)
			copy_in_order(target, source, run);
		else
			memcpy(target, source, run);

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
	bool ok = true;

	/* For the bounce buffers of strict DMA */
	rcu_read_lock();
	while (ok && len) {
		struct softib_key *from_key = NULL, *to_key = NULL;
		u32 piece = copy_seek(to, copy_seek(from, len));

		ok = copy_hold(from, piece, &from_key) && copy_hold(to, piece, &to_key) &&
		     copy_held(to, to_key, from, from_key, piece);
		if (to_key)
			softib_key_release(to_key);
		if (from_key)
			softib_key_release(from_key);
		len -= piece;
	}
	rcu_read_unlock();
	return ok;
}

static bool check_held(struct softib_cursor *from, const struct softib_key *key, u32 len)
{
	u32 run;

	for (; len; len -= run) {
		run = len;
		if (!copy_memory(from, key, &run, false))
			return false;
		from->offset += run;
		from->copied += run;
	}
	return true;
}

/* Does to @from all that softib_copy() would, but copies nothing. */
bool softib_cursor_check(struct softib_cursor *from, u32 len)
{
	bool ok = true;

	rcu_read_lock();
	while (ok && len) {
		struct softib_key *key = NULL;
		u32 piece = copy_seek(from, len);

		ok = copy_hold(from, piece, &key) && check_held(from, key, piece);
		if (key)
			softib_key_release(key);
		len -= piece;
	}
	rcu_read_unlock();
	return ok;
}
