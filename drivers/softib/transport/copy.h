/* SPDX-License-Identifier: GPL-2.0 */
/* Cursors over registered memory or a plain buffer, and the one copy between them. */
#ifndef SOFTIB_TRANSPORT_COPY_H
#define SOFTIB_TRANSPORT_COPY_H

#include "mem/emulator.h"
#include "mem/hold.h"
#include "queue/wqe.h"

/* A cursor does not know where its memory ends: its user checks lengths first. */
struct softib_cursor {
	const struct rxe_sge *sge;	/* NULL for a plain buffer */
	const struct softib_key_user *user;
	u8 *buffer;
	u32 offset;			/* into the entry, or the buffer */
	u32 copied;			/* in all */
	u32 access;
	enum softib_reason fault;	/* why a copy failed on this side */
};

static inline void softib_cursor_buffer(struct softib_cursor *cursor, void *buffer)
{
	*cursor = (struct softib_cursor){ .buffer = buffer };
}

static inline void softib_cursor_sges(struct softib_cursor *cursor, const struct rxe_sge *sge,
				      const struct softib_key_user *user, u32 access)
{
	*cursor = (struct softib_cursor){ .sge = sge, .user = user, .access = access };
}

static inline void softib_cursor_skip(struct softib_cursor *cursor, u32 bytes)
{
	cursor->offset += bytes;
}

/* The key on which a copy failed. */
static inline u32 softib_cursor_key(const struct softib_cursor *cursor)
{
	return cursor->sge->lkey;
}

/* Applications poll a message's last word to learn that it has arrived. */
static __always_inline void softib_copy_in_order(u8 *to, const u8 *from, u32 len)
{
	const u32 body = len - min_t(u32, len, sizeof(u64));

	softib_memcpy(to, from, body);
	/* Whoever sees the last bytes sees all that came before them. */
	smp_wmb();
	if (len >= sizeof(u64))
		memcpy(to + body, from + body, sizeof(u64));
	else
		memcpy(to, from, len);
}

/* Adds to @sum the @len bytes that lie at @position in a message. */
typedef u32 softib_sum_fn(u32 sum, const u8 *bytes, u32 len, u32 position);

bool softib_copy(struct softib_cursor *to, struct softib_cursor *from, u32 len);
bool softib_cursor_sum(struct softib_cursor *from, u32 len, softib_sum_fn *add, u32 *sum);

#endif /* SOFTIB_TRANSPORT_COPY_H */
