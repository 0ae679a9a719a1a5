/* SPDX-License-Identifier: GPL-2.0 */
/* A cursor is a position in registered memory, or in a plain buffer. */
#ifndef SOFTIB_MEM_CURSOR_H
#define SOFTIB_MEM_CURSOR_H

#include <linux/string.h>

#include "mem/key.h"

/* A cursor does not know where its memory ends, so its user checks lengths first. */
struct softib_cursor {
	const struct softib_sge *sge;	/* NULL for a plain buffer */
	struct softib_key_user *user;
	const void *pd;
	u8 *buffer;
	u32 offset;			/* into the entry, or the buffer */
	u32 access;
	enum softib_reason fault;	/* why the memory could not be used */
};

static inline void softib_cursor_sges(struct softib_cursor *cursor, const struct softib_sge *sge,
				      struct softib_key_user *user, const void *pd, u32 access)
{
	cursor->sge = sge;
	cursor->user = user;
	cursor->pd = pd;
	cursor->offset = 0;
	cursor->access = access;
	cursor->fault = SOFTIB_OK;
}

static inline void softib_cursor_buffer(struct softib_cursor *cursor, void *buffer)
{
	softib_cursor_sges(cursor, NULL, NULL, NULL, 0);
	cursor->buffer = buffer;
}

/* Makes a cursor one over a plain buffer. Its user, who may hold a key, stays known. */
static inline void softib_cursor_flatten(struct softib_cursor *cursor, void *buffer)
{
	cursor->sge = NULL;
	cursor->buffer = buffer;
	cursor->offset = 0;
}

static inline void softib_cursor_skip(struct softib_cursor *cursor, u32 bytes)
{
	cursor->offset += bytes;
}

/* Returns the key at which the cursor met its fault. */
static inline u32 softib_cursor_key(const struct softib_cursor *cursor)
{
	return cursor->sge->key;
}

/* Such a function is shown the @len bytes that lie @position behind the first. */
typedef void softib_visit_fn(void *context, u8 *bytes, u32 len, u32 position);

bool softib_cursor_open(struct softib_cursor *cursor, u32 len);
bool softib_cursor_visit(struct softib_cursor *cursor, u32 len, softib_visit_fn *visit,
			 void *context);
bool softib_copy_pieces(struct softib_cursor *to, struct softib_cursor *from, u32 len);

/* Applications poll a message's last word to learn that it has arrived. */
static inline void softib_copy_in_order(u8 *to, const u8 *from, u32 len)
{
	const u32 body = len - sizeof(u64);

	if (len > sizeof(u64))
		memcpy(to, from, body);
	/* Whoever sees the last bytes sees all that came before them. */
	smp_wmb();
	if (len >= sizeof(u64))
		memcpy(to + body, from + body, sizeof(u64));
	else
		memcpy(to, from, len);
}

/*
 * Copies between open cursors, and advances both. This fails only if a key or a DMA mapping has
 * gone since, and then sets that cursor's fault.
 */
static inline bool softib_copy(struct softib_cursor *to, struct softib_cursor *from, u32 len)
{
	if (to->sge || from->sge)
		return softib_copy_pieces(to, from, len);

	softib_copy_in_order(to->buffer + to->offset, from->buffer + from->offset, len);
	to->offset += len;
	from->offset += len;
	return true;
}

#endif /* SOFTIB_MEM_CURSOR_H */
