// SPDX-License-Identifier: GPL-2.0
/* The completer ends send requests. It consumes their responses, and retries what gets none. */

#include <linux/sched.h>

#include "transport/internal.h"

/* This is 16.8 ms. A peer in software needs that long to be scheduled. */
#define MIN_TIMEOUT_CODE	12
/* The specification lets a timeout take up to four times its nominal value. */
#define MAX_BACKOFF_SHIFT	2
/* An unlimited RNR wait grows from 32 us to 8 ms. */
#define RNR_BACKOFF_NS		(16 * NSEC_PER_USEC)
#define MAX_RNR_BACKOFF_SHIFT	9

static struct softib_send_wqe *oldest_send(const struct softib_qp *qp)
{
	return softib_send_wqe(qp, qp->req.oldest);
}

static noinline void send_complete(struct softib_qp *qp, enum softib_status status,
				   enum softib_reason reason)
{
	const struct softib_send_wqe *wqe = oldest_send(qp);
	struct softib_cqe cqe = {
		.wr_id = wqe->wr_id,
		.status = status,
		.opcode = wqe->opcode,
		.reason = reason,
		.byte_len = status ? 0 : wqe->length,
	};

	qp->req.oldest++;
	softib_qp_complete(qp, &cqe);
}

void softib_send_done(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;

	lockdep_assert_held(&req->task.lock);

	if (req->next == req->oldest)
		req->next++;
	if (softib_send_is_signaled(qp, oldest_send(qp)))
		send_complete(qp, SOFTIB_WC_SUCCESS, SOFTIB_OK);
	else
		req->oldest++;
}

/* Flushes at most a queue's worth. Whoever posts more rings the doorbell again. */
void softib_send_flush(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;
	u32 left = qp->spec.send_depth;

	lockdep_assert_held(&req->task.lock);

	while (softib_qp_active_sends(qp))
		send_complete(qp, SOFTIB_WC_FLUSH_ERR, SOFTIB_OK);
	while (left-- && qp->spec.ops->fetch_send(qp, oldest_send(qp))) {
		req->fetched++;
		send_complete(qp, SOFTIB_WC_FLUSH_ERR, SOFTIB_OK);
		cond_resched();
	}

	/* Out of SQE, sending resumes behind a message that was cut short. */
	req->next = req->fetched;
	req->unacked = req->unassigned;
	req->seq = req->unassigned;
	req->unsent = req->unassigned;
	req->deadline = 0;
	req->on_wire = false;
	req->draining = false;
}

/* Only a reliable connection dies of this. The others keep receiving, in SQE. */
void softib_send_failed(struct softib_qp *qp, enum softib_status status, enum softib_reason reason)
{
	const enum softib_qp_state state = softib_qp_state(qp);

	lockdep_assert_held(&qp->req.task.lock);

	if (qp->spec.service == SOFTIB_RC)
		softib_qp_fail(qp);
	else if (state != SOFTIB_QP_ERR)
		cmpxchg(&qp->state, state, SOFTIB_QP_SQE);

	send_complete(qp, status, reason);
	softib_send_flush(qp);
}

static void completer_fail(struct softib_qp *qp, enum softib_status status,
			   enum softib_reason reason, u32 detail)
{
	softib_report(qp, reason, detail);
	softib_send_failed(qp, status, reason);
}

/* Records that all before @end, which lies within the oldest request, is done. */
static inline void completer_advance(struct softib_qp *qp, const struct softib_send_wqe *wqe,
				     u32 end)
{
	struct softib_requester *req = &qp->req;

	req->window = min(req->window + (end - req->unacked), SOFTIB_MAX_WINDOW);
	req->unacked = end;
	if (softib_seq_before(req->seq, end))
		req->seq = end;
	if (end == req->unsent)
		req->on_wire = false;
	req->deadline = 0;
	req->retries = 0;
	req->rnr_retries = 0;
	req->rnr_wait = false;
	req->rewound = false;

	if (end == wqe->first_seq + wqe->packets)
		softib_send_done(qp);
}

/*
 * Acknowledges everything before @end. Returns false if that would pass a READ or an atomic, whose
 * response must then have been lost.
 */
bool softib_acknowledge(struct softib_qp *qp, u32 end)
{
	while (qp->req.unacked != end) {
		const struct softib_send_wqe *wqe = oldest_send(qp);
		u32 wqe_end = wqe->first_seq + wqe->packets;

		if (softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
			return false;
		completer_advance(qp, wqe, softib_seq_before(end, wqe_end) ? end : wqe_end);
	}
	return true;
}

static void completer_rewind(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;

	req->seq = req->unacked;
	req->next = req->oldest;
	req->rewound = true;
	req->deadline = 0;
}

static void completer_retry(struct softib_qp *qp, enum softib_reason reason)
{
	struct softib_requester *req = &qp->req;

	if (req->retries != qp->attrs.retry_cnt) {
		softib_report(qp, reason, req->unacked & SOFTIB_PSN_MASK);
		req->retries++;
		req->window = SOFTIB_MIN_WINDOW;
		completer_rewind(qp);
	} else if (softib_qp_is_armed(qp)) {
		/* The next run migrates, since this one may hold another QP's responder. */
		WRITE_ONCE(qp->migration_due, true);
		softib_task_kick(&req->task);
		completer_rewind(qp);
	} else {
		completer_fail(qp, SOFTIB_WC_RETRY_EXC_ERR, SOFTIB_ERR_RETRY_EXCEEDED,
			       qp->attrs.path.av.dlid);
	}
}

/* One loss shows in every reply behind it. Only the first of them starts a retry. */
static void noticed_loss(struct softib_qp *qp)
{
	if (!qp->req.rewound)
		completer_retry(qp, SOFTIB_ERR_RETRANSMIT);
}

/*
 * The responder names the least time to wait. Without a limit on retries, the wait grows: retrying
 * every few microseconds would starve the very thread that is about to post the receive.
 */
static void wait_for_receiver(struct softib_qp *qp, u8 timer_code)
{
	struct softib_requester *req = &qp->req;
	u64 delay = softib_rnr_delay_ns(timer_code);

	if (req->rnr_wait)
		return;

	if (qp->attrs.rnr_retry == SOFTIB_RNR_RETRY_FOREVER) {
		req->rnr_retries = min(req->rnr_retries + 1, MAX_RNR_BACKOFF_SHIFT);
		delay = max_t(u64, delay, RNR_BACKOFF_NS << req->rnr_retries);
	} else if (req->rnr_retries++ == qp->attrs.rnr_retry) {
		completer_fail(qp, SOFTIB_WC_RNR_RETRY_EXC_ERR, SOFTIB_ERR_RNR_EXCEEDED,
			       qp->attrs.rnr_retry);
		return;
	}
	softib_report(qp, SOFTIB_ERR_RNR_WAIT, timer_code);
	completer_rewind(qp);
	req->retries = 0;
	req->rnr_wait = true;
	req->deadline = ktime_add_ns(ktime_get(), delay);
}

/* A NAK names the request that it refuses, and acknowledges those before it. */
static void consume_nak(struct softib_qp *qp, u8 syndrome, u32 seq)
{
	const bool in_order = softib_acknowledge(qp, seq);
	const u32 psn = seq & SOFTIB_PSN_MASK;

	if (syndrome == SOFTIB_NAK_INVALID_REQUEST)
		completer_fail(qp, SOFTIB_WC_REM_INV_REQ_ERR, SOFTIB_ERR_REMOTE_INVALID, psn);
	else if (syndrome == SOFTIB_NAK_ACCESS)
		completer_fail(qp, SOFTIB_WC_REM_ACCESS_ERR, SOFTIB_ERR_REMOTE_ACCESS, psn);
	else if (syndrome == SOFTIB_NAK_OPERATIONAL)
		completer_fail(qp, SOFTIB_WC_REM_OP_ERR, SOFTIB_ERR_REMOTE_OPERATION, psn);
	else if (syndrome == SOFTIB_NAK_SEQUENCE || !in_order)
		noticed_loss(qp);
	else if ((syndrome & SOFTIB_AETH_KIND_MASK) == SOFTIB_AETH_RNR)
		wait_for_receiver(qp, syndrome & SOFTIB_AETH_VALUE_MASK);
	else
		completer_fail(qp, SOFTIB_WC_BAD_RESP_ERR, SOFTIB_ERR_BAD_RESPONSE, syndrome);
}

/* Copies an answer to the oldest request. Returns false if that has to be done again. */
static bool place_answer(struct softib_qp *qp, struct softib_cursor *from, u32 offset, u32 len)
{
	const struct softib_send_wqe *wqe = oldest_send(qp);
	struct softib_requester *req = &qp->req;
	struct softib_cursor *to = &req->task.destination;

	softib_cursor_sges(to, wqe->sge, &req->task.memory, qp->spec.pd, SOFTIB_ACCESS_LOCAL_WRITE);
	softib_cursor_skip(to, offset);
	if (softib_cursor_open(to, len) && softib_copy(to, from, len))
		completer_advance(qp, wqe,
				  req->unacked + softib_psn_count(len, qp->attrs.mtu_shift));
	else if (to->fault && to->fault != SOFTIB_ERR_PAGE_WAIT)
		completer_fail(qp, SOFTIB_WC_LOC_PROT_ERR, to->fault, softib_cursor_key(to));
	else
		return false;
	return true;
}

static bool consume_answer(struct softib_qp *qp, struct softib_segment *reply)
{
	const struct softib_send_wqe *wqe = oldest_send(qp);
	const u32 offset = (qp->req.unacked - wqe->first_seq) << qp->attrs.mtu_shift;
	u32 most = SOFTIB_SEGMENT_BYTES - offset % SOFTIB_SEGMENT_BYTES;

	if (reply->from_packet)
		most = softib_qp_mtu(qp);

	if (reply->hdr.opcode == SOFTIB_ATOMIC_ACKNOWLEDGE) {
		softib_cursor_buffer(&reply->data, &reply->hdr.original);
		if (softib_wr_among(wqe->opcode, SOFTIB_WRS_ATOMIC))
			return place_answer(qp, &reply->data, 0, SOFTIB_ATOMIC_BYTES);
	} else if (wqe->opcode == SOFTIB_WR_READ || wqe->opcode == SOFTIB_WR_FLUSH) {
		if (reply->hdr.payload_len == min(wqe->length - offset, most))
			return place_answer(qp, &reply->data, offset, reply->hdr.payload_len);
	}
	completer_fail(qp, SOFTIB_WC_BAD_RESP_ERR, SOFTIB_ERR_BAD_RESPONSE, reply->hdr.opcode);
	return true;
}

/*
 * Both paths bring every response here. Returns false if its data could not be placed yet, because
 * a page is missing or the responder's memory has gone.
 */
bool softib_completer_receive(struct softib_qp *qp, struct softib_segment *reply)
{
	const struct softib_hdr *hdr = &reply->hdr;
	struct softib_requester *req = &qp->req;
	const u32 seq = req->unacked + softib_psn_diff(hdr->psn, req->unacked);

	lockdep_assert_held(&req->task.lock);

	/* A response to what is done already, or was never sent, is ignored. */
	if (seq - req->unacked >= req->unsent - req->unacked)
		return true;

	if (hdr->opcode != SOFTIB_ACKNOWLEDGE) {
		if (softib_acknowledge(qp, seq))
			return consume_answer(qp, reply);
		noticed_loss(qp);
	} else if ((hdr->syndrome & SOFTIB_AETH_KIND_MASK) != SOFTIB_AETH_ACK) {
		consume_nak(qp, hdr->syndrome, seq);
	} else if (!softib_acknowledge(qp, seq + 1)) {
		noticed_loss(qp);
	}
	return true;
}

/* The caller has found a deadline set. */
void softib_completer_check_timeout(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;

	if (ktime_before(ktime_get(), req->deadline))
		return;

	if (req->rnr_wait) {
		req->deadline = 0;
		req->rnr_wait = false;
		req->rewound = false;
	} else if (softib_pacer_has_requests(READ_ONCE(qp->pacer)) ||
		   !softib_inbox_empty(&req->task.inbox)) {
		/* The request has not left the port yet, or its response waits for a page. */
		req->deadline = 0;
	} else {
		completer_retry(qp, SOFTIB_ERR_ACK_TIMEOUT);
	}
}

/* Makes sure that the requester runs again by the time an awaited response is overdue. */
void softib_completer_arm_timer(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;

	if (!req->deadline && qp->attrs.path.timeout) {
		u64 ns = max(softib_pace_timeout(softib_ack_timeout_ns(qp->attrs.path.timeout)),
			     softib_ack_timeout_ns(MIN_TIMEOUT_CODE));

		req->deadline = ktime_add_ns(ktime_get(),
					     ns << min_t(u8, req->retries, MAX_BACKOFF_SHIFT));
	}

	if (req->deadline)
		softib_task_run_by(&req->task, req->deadline);
}
