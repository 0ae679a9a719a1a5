// SPDX-License-Identifier: GPL-2.0
/* These are the rules for a work request's data. Its source may change while they read it. */

#include <linux/compiler.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "queue/work.h"

u64 softib_send_opcodes(enum softib_service service, bool user)
{
	u64 set = SOFTIB_WR_BIT(SEND) | SOFTIB_WR_BIT(SEND_IMM);

	if (service == SOFTIB_UD)
		return set;

	set |= SOFTIB_WR_BIT(WRITE) | SOFTIB_WR_BIT(WRITE_IMM) | SOFTIB_WR_BIT(LOCAL_INV);
	set |= user ? SOFTIB_WR_BIT(BIND_MW) : SOFTIB_WR_BIT(REG_MR);
	if (service == SOFTIB_UC)
		return set;

	set |= SOFTIB_WR_BIT(READ) | SOFTIB_WRS_ATOMIC | SOFTIB_WR_BIT(SEND_INV);
	if (user)
		set |= SOFTIB_WR_BIT(FLUSH) | SOFTIB_WR_BIT(ATOMIC_WRITE);
	return set;
}

size_t softib_send_wqe_size(const struct softib_send_rules *rules)
{
	const size_t sge = sizeof(struct softib_sge);
	const u32 inline_sges = (rules->max_inline + sge - 1) / sge;

	return sizeof(struct softib_send_wqe) + max(rules->max_sge, inline_sges) * sge;
}

static bool sge_continues(const struct softib_sge *last, const struct softib_sge *sge)
{
	return sge->key == last->key && sge->addr > last->addr &&
	       sge->addr - last->addr == last->length &&
	       (u64)last->length + sge->length <= SOFTIB_MAX_MESSAGE;
}

/* Drops empty entries and merges adjacent ones. Returns the bytes that they describe. */
static inline u64 copy_sges(struct softib_sge *to, const struct softib_sge *from, u32 count)
{
	struct softib_sge *last = NULL;
	u64 total = 0;
	u32 i;

	for (i = 0; i < count; i++) {
		struct softib_sge sge = {
			.addr = READ_ONCE(from[i].addr),
			.length = READ_ONCE(from[i].length),
			.key = READ_ONCE(from[i].key),
		};

		if (!sge.length)
			continue;
		total += sge.length;
		if (last && sge_continues(last, &sge)) {
			last->length += sge.length;
		} else {
			last = to++;
			*last = sge;
		}
	}
	return total;
}

static enum softib_reason set_length(struct softib_send_wqe *wqe, u32 length)
{
	if (softib_wr_among(wqe->opcode, SOFTIB_WRS_ATOMIC | SOFTIB_WR_BIT(ATOMIC_WRITE))) {
		if (length < SOFTIB_ATOMIC_BYTES)
			return SOFTIB_ERR_WR_ATOMIC_LENGTH;
		length = SOFTIB_ATOMIC_BYTES;
	}
	wqe->length = length;
	return SOFTIB_OK;
}

/* @data may already be in its place. */
enum softib_reason softib_send_wqe_set_inline(struct softib_send_wqe *wqe, const void *data,
					      u32 length, const struct softib_send_rules *rules)
{
	u32 most = rules->max_inline;

	if (wqe->opcode == SOFTIB_WR_ATOMIC_WRITE)
		most = max_t(u32, most, SOFTIB_ATOMIC_BYTES);
	if (length > most || softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		return SOFTIB_ERR_WR_INLINE;

	wqe->flags |= SOFTIB_WR_INLINE;
	memmove(wqe->sge, data, length);
	return set_length(wqe, length);
}

enum softib_reason softib_send_wqe_set_sges(struct softib_send_wqe *wqe,
					    const struct softib_sge *sges, u32 count,
					    const struct softib_send_rules *rules)
{
	u64 length;

	if (count > (wqe->opcode == SOFTIB_WR_READ ? rules->max_read_sge : rules->max_sge))
		return SOFTIB_ERR_WR_SGE_COUNT;
	length = copy_sges(wqe->sge, sges, count);
	if (length > rules->max_length)
		return SOFTIB_ERR_WR_TOO_LONG;
	return set_length(wqe, length);
}

void softib_recv_wqe_set_sges(struct softib_recv_wqe *wqe, const struct softib_sge *sges,
			      u32 count, u32 max_sge)
{
	if (count > max_sge) {
		wqe->error = SOFTIB_ERR_WR_SGE_COUNT;
		wqe->length = 0;
		return;
	}
	wqe->error = SOFTIB_OK;
	wqe->length = min_t(u64, copy_sges(wqe->sge, sges, count), SOFTIB_MAX_MESSAGE);
}
