// SPDX-License-Identifier: GPL-2.0
/*
 * A strict HCA takes the liberties that the specification gives an adapter. Its QPs use only the
 * packet path, on which a request does not wait for the response to the one before it.
 */

#include <linux/delay.h>
#include <linux/jhash.h>
#include <linux/slab.h>

#include "transport/internal.h"

/* Each delay is this, doubled up to five times: long enough for a program to see the effect. */
#define SHORTEST_DELAY_US	50
#define DELAY_STEPS		6
/* Late bytes wait this much more, since a watcher may run only once the responder's turn ends. */
#define WATCHER_WAKE_US		150

/* These bytes of a WRITE with relaxed ordering have yet to land at @to. */
struct late_bytes {
	struct list_head link;
	u8 *to;
	u32 len;
	u8 bytes[];
};

/* This is a copy of a send buffer's first segment, as it was posted. @len is 0 without one. */
struct snapshot {
	u8 *bytes;
	u32 len;
};

/**
 * struct softib_strict - what a strict QP keeps besides
 * @request_draws: how many random numbers the requester has taken
 * @started: the first request that may not start yet
 * @start_at: when those from there on may, or 0
 * @posted: for each request. Its memory serves later ones, until the QP is idle.
 * @response_draws: how many random numbers the responder has taken
 * @has_late_read: whether @late_read is waiting
 * @late_read: a READ that later WRITEs and SENDs may pass
 * @late_bytes: what later WRITEs to the same key may pass
 * @late_user: holds that key
 * @land_at: when those bytes are due
 */
struct softib_strict {
	u32 request_draws;
	u32 started;
	ktime_t start_at;
	struct snapshot posted[SOFTIB_MAX_ACTIVE_SENDS];

	u32 response_draws;
	bool has_late_read;
	struct softib_hdr late_read;
	struct list_head late_bytes;
	struct softib_key_user late_user;
	ktime_t land_at;
};

int softib_strict_create(struct softib_qp *qp)
{
	qp->strict = kzalloc(sizeof(*qp->strict), GFP_KERNEL_ACCOUNT);
	if (!qp->strict)
		return -ENOMEM;
	INIT_LIST_HEAD(&qp->strict->late_bytes);
	return 0;
}

static void snapshot_drop(struct snapshot *snapshot)
{
	kvfree(snapshot->bytes);
	*snapshot = (struct snapshot){};
}

/* Frees what was kept for the sake of further requests. */
void softib_strict_idle(struct softib_qp *qp)
{
	u32 index;

	for (index = 0; index < SOFTIB_MAX_ACTIVE_SENDS; index++)
		if (qp->strict->posted[index].len)
			snapshot_drop(&qp->strict->posted[index]);
}

void softib_strict_reset(struct softib_qp *qp)
{
	softib_strict_idle(qp);
	qp->strict->started = 0;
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

/* Opens a send buffer's first segment, and returns its length. That is 0 if it may change. */
static u32 strict_open(struct softib_qp *qp, const struct softib_send_wqe *wqe,
		       struct softib_cursor *data)
{
	const u32 len = min(wqe->length, SOFTIB_SEGMENT_BYTES);

	if (!qp->spec.user || wqe->error || wqe->flags & (SOFTIB_WR_INLINE | SOFTIB_WR_FENCE) ||
	    softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		return 0;
	softib_cursor_sges(data, wqe->sge, &qp->req.task.memory, qp->spec.pd,
			   SOFTIB_ACCESS_LOCAL_READ);
	return softib_cursor_open(data, len) ? len : 0;
}

static void snapshot_take(struct softib_qp *qp, u32 index)
{
	struct snapshot *snapshot = &qp->strict->posted[index % SOFTIB_MAX_ACTIVE_SENDS];
	struct softib_cursor from, to;
	const u32 len = strict_open(qp, softib_send_wqe(qp, index), &from);

	if (len != snapshot->len) {
		snapshot_drop(snapshot);
		snapshot->bytes = kvmalloc(len, GFP_NOIO | __GFP_ACCOUNT | __GFP_NOWARN);
		snapshot->len = len;
	}
	softib_cursor_buffer(&to, snapshot->bytes);
	if (!len || !snapshot->bytes || !softib_copy(&to, &from, len))
		snapshot_drop(snapshot);
}

struct comparison {
	const u8 *posted;
	bool differs;
};

static void compare(void *context, u8 *bytes, u32 len, u32 position)
{
	struct comparison *with = context;

	if (memcmp(bytes, with->posted + position, len))
		with->differs = true;
}

/* Lets the requests before @end start, if their time has come. */
static void strict_release(struct softib_strict *strict, u32 end)
{
	if (ktime_before(ktime_get(), strict->start_at))
		return;
	strict->started = end;
	strict->start_at = 0;
}

/* Notes the data of a request that has just been fetched, and puts off its start. */
void softib_strict_fetched(struct softib_qp *qp, u32 index)
{
	struct softib_strict *strict = qp->strict;

	snapshot_take(qp, index);
	strict_release(strict, index);
	if (!strict->start_at)
		strict->start_at = ktime_add_us(ktime_get(),
						strict_delay_us(qp, &strict->request_draws));
	softib_task_run_by(&qp->req.task, strict->start_at);
}

/* Says whether the requester's next request has waited long enough. */
bool softib_strict_may_start(struct softib_qp *qp)
{
	strict_release(qp->strict, qp->req.fetched);
	if (softib_seq_before(qp->req.next, qp->strict->started))
		return true;
	softib_task_run_by(&qp->req.task, qp->strict->start_at);
	return false;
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
	struct snapshot *snapshot = &qp->strict->posted[index % SOFTIB_MAX_ACTIVE_SENDS];
	const struct softib_send_wqe *wqe = softib_send_wqe(qp, index);
	struct comparison with = { snapshot->bytes };
	struct softib_cursor data;
	u32 earlier;

	if (with.posted)
		softib_cursor_visit(&data, strict_open(qp, wqe, &data), compare, &with);
	if (with.differs) {
		softib_report(qp, SOFTIB_ERR_BUFFER_REUSED, wqe->wr_id);
		snapshot_drop(snapshot);
	}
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

/* Says whether bytes are held back that are not due. If so, the responder runs when they are. */
bool softib_strict_holds_back(struct softib_qp *qp)
{
	const struct softib_strict *strict = qp->strict;

	if (!strict->late_user.held || !ktime_before(ktime_get(), strict->land_at))
		return false;
	softib_task_run_by(&qp->resp.task, strict->land_at);
	return true;
}

/* Waits until the bytes that have been held back are due, and places them. */
void softib_strict_land(struct softib_qp *qp)
{
	struct softib_strict *strict = qp->strict;
	struct late_bytes *late, *next;
	s64 left_us;

	if (!strict->late_user.held)
		return;
	left_us = ktime_us_delta(strict->land_at, ktime_get());
	if (left_us > 0)
		fsleep(left_us);
	list_for_each_entry_safe(late, next, &strict->late_bytes, link) {
		memcpy(late->to, late->bytes, late->len);
		kfree(late);
	}
	INIT_LIST_HEAD(&strict->late_bytes);
	softib_key_release(&strict->late_user);
}

struct hold_back {
	struct list_head *list;
	const u8 *payload;
};

static void hold_back(void *context, u8 *bytes, u32 len, u32 position)
{
	struct late_bytes *late = kmalloc(struct_size(late, bytes, len), GFP_NOWAIT | __GFP_NOWARN);
	const struct hold_back *from = context;

	memcpy(late ? late->bytes : bytes, from->payload + position, len);
	if (!late)
		return;
	late->to = bytes;
	late->len = len;
	list_add_tail(&late->link, from->list);
}

/* Places the second half of a packet, and holds back the first. */
static bool strict_place_backwards(struct softib_qp *qp, struct softib_cursor *to,
				   struct softib_cursor *from, u32 len, bool completes)
{
	struct softib_strict *strict = qp->strict;
	struct hold_back head = { &strict->late_bytes, from->buffer };
	struct softib_key *key = to->user->held;
	bool placed;

	if (!strict->late_user.held) {
		atomic_inc(&key->holders);
		strict->late_user.held = key;
		strict->land_at = ktime_add_us(ktime_get(), WATCHER_WAKE_US +
					       strict_delay_us(qp, &strict->response_draws));
	}
	softib_cursor_skip(from, len / 2);
	placed = softib_cursor_visit(to, len / 2, hold_back, &head) &&
		 softib_copy(to, from, len - len / 2);
	/* On-demand pages are pinned only until the next packet. */
	if (completes || key->mm)
		softib_strict_land(qp);
	return placed;
}

/* Copies a packet's payload, in a way that misleads a program which watches the memory. */
bool softib_strict_place(struct softib_qp *qp, struct softib_cursor *to,
			 struct softib_segment *request)
{
	const u16 flags = softib_opcode_flags(request->hdr.opcode);
	const struct softib_key *key = qp->resp.task.memory.held;
	const u32 len = request->hdr.payload_len;

	if (key != qp->strict->late_user.held)
		softib_strict_land(qp);
	if (flags & SOFTIB_IS_SEND && flags & (SOFTIB_IS_FIRST | SOFTIB_IS_LAST) && len &&
	    qp->spec.user)
		strict_scribble(qp, *to, request->data, len);
	/* Nobody can watch a bounce buffer, and it may be freed during a pause. */
	if (flags & SOFTIB_IS_WRITE && flags & SOFTIB_IS_LAST && len > 1 &&
	    key->access & SOFTIB_ACCESS_RELAXED_ORDERING && !key->dma_addresses)
		return strict_place_backwards(qp, to, &request->data, len, flags & SOFTIB_HAS_IMM);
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
