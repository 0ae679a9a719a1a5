// SPDX-License-Identifier: GPL-2.0
/*
 * A strict HCA takes the liberties that the specification gives an adapter. Its QPs use only the
 * packet path, on which a request does not wait for the response to the one before it.
 */

#include <linux/crc32.h>
#include <linux/delay.h>
#include <linux/jhash.h>
#include <linux/slab.h>

#include "transport/internal.h"

/* Each delay is this, doubled up to five times: long enough for a program to see the effect. */
#define SHORTEST_DELAY_US	50
#define DELAY_STEPS		6

/**
 * struct softib_strict - what a strict QP keeps besides
 * @request_draws: how many random numbers the requester has taken
 * @start_at: when the requests that have been fetched may start, or 0
 * @checksums: of each active request's data as it was posted, or 0
 * @response_draws: how many random numbers the responder has taken
 * @has_late_read: whether @late_read is waiting
 * @late_read: a READ that later WRITEs and SENDs may pass
 */
struct softib_strict {
	u32 request_draws;
	ktime_t start_at;
	u32 checksums[SOFTIB_MAX_ACTIVE_SENDS];

	u32 response_draws;
	bool has_late_read;
	struct softib_hdr late_read;
};

int softib_strict_create(struct softib_qp *qp)
{
	qp->strict = kzalloc(sizeof(*qp->strict), GFP_KERNEL_ACCOUNT);
	return qp->strict ? 0 : -ENOMEM;
}

void softib_strict_reset(struct softib_qp *qp)
{
	qp->strict->start_at = 0;
	qp->strict->has_late_read = false;
}

static u32 strict_delay_us(const struct softib_qp *qp, u32 *draws)
{
	const bool for_requester = draws == &qp->strict->request_draws;
	const u32 random = jhash_3words(qp->qpn, (*draws)++, for_requester,
					qp->transport->strict_seed);

	return SHORTEST_DELAY_US << reciprocal_scale(random, DELAY_STEPS);
}

static void strict_pause(struct softib_qp *qp)
{
	fsleep(strict_delay_us(qp, &qp->strict->response_draws));
}

static void strict_add_crc(void *context, u8 *bytes, u32 len, u32 position)
{
	u32 *crc = context;

	*crc = crc32_le(*crc, bytes, len);
}

/* Sums a send buffer's first segment. Returns 0 if that may rightly change, or cannot be read. */
static u32 strict_checksum(struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	const u32 len = min(wqe->length, SOFTIB_SEGMENT_BYTES);
	struct softib_cursor from;
	u32 crc = 1;

	if (!qp->spec.user || wqe->error || wqe->flags & (SOFTIB_WR_INLINE | SOFTIB_WR_FENCE) ||
	    softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		return 0;
	softib_cursor_sges(&from, wqe->sge, &qp->req.task.memory, qp->spec.pd,
			   SOFTIB_ACCESS_LOCAL_READ);
	if (!softib_cursor_open(&from, len) ||
	    !softib_cursor_visit(&from, len, strict_add_crc, &crc))
		return 0;
	return crc;
}

/* Notes the data of a request that has just been fetched, and puts off its start. */
void softib_strict_fetched(struct softib_qp *qp, u32 index)
{
	struct softib_strict *strict = qp->strict;

	strict->checksums[index % SOFTIB_MAX_ACTIVE_SENDS] =
		strict_checksum(qp, softib_send_wqe(qp, index));
	if (!strict->start_at)
		strict->start_at = ktime_add_us(ktime_get(),
						strict_delay_us(qp, &strict->request_draws));
	softib_task_run_by(&qp->req.task, strict->start_at);
}

bool softib_strict_may_start(struct softib_qp *qp)
{
	if (ktime_before(ktime_get(), qp->strict->start_at)) {
		softib_task_run_by(&qp->req.task, qp->strict->start_at);
		return false;
	}
	qp->strict->start_at = 0;
	return true;
}

static bool overlap(u64 a, u32 a_len, u64 b, u32 b_len)
{
	return a < b + b_len && b < a + a_len;
}

/* Compares the remote ranges, and the first local ones. */
static bool needs_fence(const struct softib_send_wqe *read, const struct softib_send_wqe *wqe)
{
	const u64 writes = SOFTIB_WR_BIT(WRITE) | SOFTIB_WR_BIT(WRITE_IMM);

	if (read->opcode != SOFTIB_WR_READ || !read->length || !wqe->length)
		return false;
	if (softib_wr_among(wqe->opcode, writes) && read->remote.rkey == wqe->remote.rkey &&
	    overlap(read->remote.va, read->length, wqe->remote.va, wqe->length))
		return true;
	return !(wqe->flags & SOFTIB_WR_INLINE) && read->sge->key == wqe->sge->key &&
	       overlap(read->sge->addr, read->sge->length, wqe->sge->addr, wqe->sge->length);
}

/* Reports the rules that a request has broken, as it is first sent. */
void softib_strict_inspect(struct softib_qp *qp, u32 index)
{
	const u32 posted = qp->strict->checksums[index % SOFTIB_MAX_ACTIVE_SENDS];
	const struct softib_send_wqe *wqe = softib_send_wqe(qp, index);
	const u32 now = posted ? strict_checksum(qp, wqe) : 0;
	u32 earlier;

	if (now && now != posted)
		softib_report(qp, SOFTIB_ERR_BUFFER_REUSED, wqe->wr_id);
	if (softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		return;
	for (earlier = qp->req.oldest; earlier != index; earlier++) {
		if (needs_fence(softib_send_wqe(qp, earlier), wqe)) {
			softib_report(qp, SOFTIB_ERR_FENCE_MISSING, wqe->wr_id);
			return;
		}
	}
}

static void invert(u8 *bytes, u32 len)
{
	while (len--)
		bytes[len] = ~bytes[len];
}

/* Leaves the wrong bytes for a while where a packet is about to go. */
static void strict_scribble(struct softib_qp *qp, struct softib_cursor to,
			    struct softib_cursor from, u32 len)
{
	invert(from.buffer, len);
	softib_copy(&to, &from, len);
	invert(from.buffer, len);
	strict_pause(qp);
}

/* Places the second half of a packet some time before the first. */
static bool strict_place_backwards(struct softib_qp *qp, struct softib_cursor *to,
				   struct softib_cursor *from, u32 len)
{
	struct softib_cursor tail_to = *to, tail_from = *from;
	const u32 head = len / 2;

	softib_cursor_skip(&tail_to, head);
	softib_cursor_skip(&tail_from, head);
	if (!softib_copy(&tail_to, &tail_from, len - head)) {
		*to = tail_to;
		return false;
	}
	strict_pause(qp);
	return softib_copy(to, from, head);
}

/* Copies a packet's payload, in a way that misleads a program which watches the memory. */
bool softib_strict_place(struct softib_qp *qp, struct softib_cursor *to,
			 struct softib_segment *request)
{
	const u16 flags = softib_opcode_flags(request->hdr.opcode);
	const u32 len = request->hdr.payload_len;

	if (flags & SOFTIB_IS_SEND && flags & (SOFTIB_IS_FIRST | SOFTIB_IS_LAST) && len &&
	    qp->spec.user)
		strict_scribble(qp, *to, request->data, len);
	if (flags & SOFTIB_IS_WRITE && flags & SOFTIB_IS_LAST && len > 1 &&
	    to->user->held->access & SOFTIB_ACCESS_RELAXED_ORDERING)
		return strict_place_backwards(qp, to, &request->data, len);
	return softib_copy(to, &request->data, len);
}

/* This leaves the open cursor @word where it is. */
static bool move_word(struct softib_cursor *word, u64 *value, bool store)
{
	struct softib_cursor memory = *word, buffer;

	softib_cursor_buffer(&buffer, value);
	if (store)
		softib_copy(&memory, &buffer, sizeof(*value));
	else
		softib_copy(&buffer, &memory, sizeof(*value));
	word->fault = memory.fault;
	return !word->fault;
}

/* An atomic reads, and later writes. Other atomics wait for that, but the CPU does not. */
bool softib_strict_atomic(struct softib_qp *qp, struct softib_cursor *word,
			  const struct softib_hdr *hdr, u64 *original)
{
	/* A key may be held while waiting for this mutex, since its owner changes no key. */
	static DEFINE_MUTEX(atomics_lock);
	const bool add = hdr->opcode == SOFTIB_FETCH_ADD;
	u64 value;

	mutex_lock(&atomics_lock);
	if (move_word(word, original, false) && (add || *original == hdr->compare)) {
		strict_pause(qp);
		if (move_word(word, &value, false) && value != *original)
			softib_report(qp, SOFTIB_ERR_ATOMIC_RACE, hdr->va);
		value = hdr->swap_add + (add ? *original : 0);
		move_word(word, &value, true);
	}
	mutex_unlock(&atomics_lock);
	return !word->fault;
}

void softib_strict_delay_read(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	qp->strict->late_read = *hdr;
	qp->strict->has_late_read = true;
}

/* Returns the READ that was delayed, once, or NULL. */
const struct softib_hdr *softib_strict_take_read(struct softib_qp *qp)
{
	if (!qp->strict->has_late_read)
		return NULL;
	qp->strict->has_late_read = false;
	return &qp->strict->late_read;
}
