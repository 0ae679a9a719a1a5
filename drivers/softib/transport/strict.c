// SPDX-License-Identifier: GPL-2.0
#include <linux/crc32.h>
#include <linux/delay.h>
#include <linux/jhash.h>

#include "transport/strict.h"

/* Each delay is this, doubled up to five times: long enough for a program to see the effect. */
#define SHORTEST_DELAY_US	50
#define DELAY_STEPS		6

static u32 strict_delay_us(const struct softib_qp *qp, struct softib_task *task)
{
	const u32 random = jhash_3words(qp->qpn, task->draws++, task == &qp->req.task,
					qp->transport->strict_seed);

	return SHORTEST_DELAY_US << reciprocal_scale(random, DELAY_STEPS);
}

static void strict_pause(struct softib_qp *qp)
{
	fsleep(strict_delay_us(qp, &qp->resp.task));
}

/* When the requests that have just been posted may start. */
ktime_t softib_strict_start_time(struct softib_qp *qp)
{
	return ktime_add_us(ktime_get(), strict_delay_us(qp, &qp->req.task));
}

static u32 strict_add_crc(u32 crc, const u8 *bytes, u32 len, u32 position)
{
	return crc32_le(crc, bytes, len);
}

/* Of a send buffer's first segment. 0 where it may rightly change, or cannot be read. */
static u32 strict_checksum(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	const u32 len = min(wqe->length, SOFTIB_SEGMENT_BYTES);
	struct softib_cursor from;
	u32 crc = 1;

	if (!qp->sq.rules.user || wqe->error || wqe->flags & (SOFTIB_WR_INLINE | SOFTIB_WR_FENCE) ||
	    softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		return 0;
	softib_cursor_sges(&from, wqe->sge, &qp->key_user, 0);
	return softib_cursor_sum(&from, len, strict_add_crc, &crc) ? crc : 0;
}

/* For a request that has just been fetched. */
void softib_strict_remember(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	wqe->checksum = strict_checksum(qp, wqe);
}

static bool overlap(u64 a, u32 a_len, u64 b, u32 b_len)
{
	return a_len && b_len && a < b + b_len && b < a + a_len;
}

/* Compares the remote ranges, and the first local ones. */
static bool needs_fence(const struct softib_send_wqe *read, const struct softib_send_wqe *wqe)
{
	if (read->opcode != SOFTIB_WR_READ || !read->length || !wqe->length)
		return false;
	if (wqe->opcode <= SOFTIB_WR_WRITE_IMM && read->remote.rkey == wqe->remote.rkey &&
	    overlap(read->remote.va, read->length, wqe->remote.va, wqe->length))
		return true;
	return !(wqe->flags & SOFTIB_WR_INLINE) && read->sge->lkey == wqe->sge->lkey &&
	       overlap(read->sge->addr, read->sge->length, wqe->sge->addr, wqe->sge->length);
}

/* Reports the rules that a request has broken, as it is first sent. */
void softib_strict_inspect(struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	const u32 checksum = wqe->checksum ? strict_checksum(qp, wqe) : 0;
	u32 index;

	if (checksum && checksum != wqe->checksum)
		softib_report(qp, SOFTIB_ERR_BUFFER_REUSED, wqe->wr_id);
	if (softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		return;
	for (index = qp->sq.oldest; index != qp->req.next; index++) {
		if (needs_fence(softib_sq_wqe(&qp->sq, index), wqe)) {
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

/* Leaves the wrong bytes for a while where a SEND's first or last packet is about to go. */
void softib_strict_scribble(struct softib_qp *qp, struct softib_cursor to,
			    struct softib_segment *request)
{
	const u32 len = request->hdr.payload_len;
	struct softib_cursor from = request->data;

	if (!qp->rq->user || !len ||
	    !(softib_opcode_flags(request->hdr.opcode) & (SOFTIB_IS_FIRST | SOFTIB_IS_LAST)))
		return;
	invert(from.buffer, len);
	softib_copy(&to, &from, len);
	invert(from.buffer, len);
	strict_pause(qp);
}

static bool is_relaxed(const struct softib_qp *qp, const struct rxe_sge *range)
{
	struct softib_key *key;
	bool relaxed;

	if (softib_key_hold(&qp->key_user, range->lkey, range->addr, range->length,
			    IB_ACCESS_REMOTE_WRITE, &key))
		return false;
	relaxed = key->access & IB_ACCESS_RELAXED_ORDERING;
	softib_key_release(key);
	return relaxed;
}

/* As softib_copy(), for a packet of a WRITE. With relaxed ordering, the very end lands early. */
bool softib_strict_write(struct softib_qp *qp, struct softib_cursor *to,
			 struct softib_segment *request)
{
	const u32 len = request->hdr.payload_len, head = len / 2;
	struct softib_cursor tail_to = *to, tail_from = request->data;

	if (!head || !(softib_opcode_flags(request->hdr.opcode) & SOFTIB_IS_LAST) ||
	    !is_relaxed(qp, &qp->resp.target))
		return softib_copy(to, &request->data, len);

	softib_cursor_skip(&tail_to, head);
	softib_cursor_skip(&tail_from, head);
	if (!softib_copy(&tail_to, &tail_from, len - head)) {
		*to = tail_to;
		return false;
	}
	strict_pause(qp);
	return softib_copy(to, &request->data, head);
}

static enum softib_reason move_word(struct softib_qp *qp, const struct softib_hdr *hdr, u64 *word,
				    bool store)
{
	const struct rxe_sge range = { hdr->va, SOFTIB_ATOMIC_BYTES, hdr->rkey };
	struct softib_cursor memory, value;

	softib_cursor_sges(&memory, &range, &qp->key_user, IB_ACCESS_REMOTE_ATOMIC);
	softib_cursor_buffer(&value, word);
	softib_copy(store ? &memory : &value, store ? &value : &memory, range.length);
	return memory.fault;
}

/* A read, and some time later a write. Other atomics wait for that, but the CPU does not. */
enum softib_reason softib_strict_atomic(struct softib_qp *qp, const struct softib_hdr *hdr,
					u64 *original)
{
	static DEFINE_MUTEX(atomics_lock);
	const bool add = hdr->opcode == SOFTIB_FETCH_ADD;
	enum softib_reason reason;
	u64 word;

	mutex_lock(&atomics_lock);
	reason = move_word(qp, hdr, original, false);
	if (!reason && (add || *original == hdr->compare)) {
		strict_pause(qp);
		if (!move_word(qp, hdr, &word, false) && word != *original)
			softib_report(qp, SOFTIB_ERR_ATOMIC_RACE, hdr->va);
		word = hdr->swap_add + (add ? *original : 0);
		reason = move_word(qp, hdr, &word, true);
	}
	mutex_unlock(&atomics_lock);
	return reason;
}
