// SPDX-License-Identifier: GPL-2.0
/* The responder of a connected QP checks each request, carries it out, and prepares the reply. */

#include "transport/internal.h"

/* These are the fields of an FETH. */
#define FLUSH_GLOBAL		1
#define FLUSH_WHOLE_REGION	1

enum outcome {
	DONE,
	ABANDONED,		/* the sender's memory has gone, so it is as if nothing had come */
	PAGE_MISSING,
	NOT_READY,
	INVALID,
	DENIED,
	/* The rest are faults of the receive. */
	RECEIVE_TOO_SHORT,
	RECEIVE_UNUSABLE,
	INVALIDATE_FAILED,
};

/* This says what the requester is told, and how a receive that the request had taken ends. */
static const struct {
	u8 syndrome;
	enum softib_status status;
} failures[] = {
	[INVALID]		= { SOFTIB_NAK_INVALID_REQUEST, SOFTIB_WC_REM_INV_REQ_ERR },
	[DENIED]		= { SOFTIB_NAK_ACCESS, SOFTIB_WC_LOC_ACCESS_ERR },
	[RECEIVE_TOO_SHORT]	= { SOFTIB_NAK_INVALID_REQUEST, SOFTIB_WC_LOC_LEN_ERR },
	[RECEIVE_UNUSABLE]	= { SOFTIB_NAK_OPERATIONAL, SOFTIB_WC_LOC_PROT_ERR },
	[INVALIDATE_FAILED]	= { SOFTIB_NAK_ACCESS, SOFTIB_WC_MW_BIND_ERR },
};

static enum outcome refuse(struct softib_qp *qp, enum outcome outcome, enum softib_reason reason,
			   u32 detail)
{
	qp->resp.reason = reason;
	softib_report(qp, reason, detail);
	return outcome;
}

/* A request waits for a missing page. If that is slow, a reliable requester is told to wait. */
static enum outcome refuse_memory(struct softib_qp *qp, enum outcome outcome,
				  const struct softib_cursor *memory)
{
	if (memory->fault == SOFTIB_ERR_PAGE_WAIT) {
		if (qp->spec.service != SOFTIB_RC || !softib_pages_overdue(&qp->resp.task.memory))
			return PAGE_MISSING;
		outcome = NOT_READY;
	}
	return refuse(qp, outcome, memory->fault, softib_cursor_key(memory));
}

static void remote_cursor(struct softib_qp *qp, struct softib_cursor *cursor,
			  const struct softib_sge *range, u32 access)
{
	softib_cursor_sges(cursor, range, &qp->resp.task.memory, qp->spec.pd, access);
}

static enum outcome check_range(struct softib_qp *qp, const struct softib_sge *range, u32 access)
{
	struct softib_key_user *memory = &qp->resp.task.memory;
	enum softib_reason reason = softib_key_hold(memory, qp->spec.pd, range, access);

	return reason ? refuse(qp, DENIED, reason, range->key) : DONE;
}

static bool qp_allows(const struct softib_qp *qp, u32 access)
{
	if (!(qp->attrs.access & access))
		return false;
	if (access == SOFTIB_ACCESS_REMOTE_ATOMIC && !qp->transport->limits[SOFTIB_LIMIT_ATOMIC])
		return false;
	return access == SOFTIB_ACCESS_REMOTE_WRITE || qp->attrs.max_dest_rd_atomic;
}

static inline enum outcome read_reth(struct softib_qp *qp, const struct softib_hdr *hdr,
				     u32 access, struct softib_sge *range)
{
	if (!qp_allows(qp, access))
		return refuse(qp, INVALID, SOFTIB_ERR_QP_RIGHTS, access);
	if (hdr->dma_len > SOFTIB_MAX_MESSAGE)
		return refuse(qp, INVALID, SOFTIB_ERR_PACKET_LENGTH, hdr->dma_len);

	*range = (struct softib_sge){ .addr = hdr->va, .length = hdr->dma_len, .key = hdr->rkey };
	return DONE;
}

/* Copies the payload to its place in the message. @on_fault is the outcome if that is unusable. */
static inline enum outcome place_payload(struct softib_qp *qp, struct softib_segment *request,
					 enum outcome on_fault)
{
	struct softib_cursor *to = &qp->resp.task.destination;

	softib_cursor_skip(to, qp->resp.received);
	if (!softib_cursor_open(to, request->hdr.payload_len) || !softib_place(qp, to, request))
		return to->fault ? refuse_memory(qp, on_fault, to) : ABANDONED;

	qp->resp.received += request->hdr.payload_len;
	return DONE;
}

/* The length is what the message carried: for a WRITE, whatever the receive's buffers are. */
static void deliver_message(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	struct softib_cqe cqe = { .byte_len = qp->resp.received, .src_qpn = qp->attrs.dest_qpn };

	softib_receive_done(qp, &cqe, hdr);
}

static enum outcome take_receive(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	if (!softib_receive_take(qp))
		return refuse(qp, NOT_READY, SOFTIB_ERR_NO_RECEIVE, hdr->psn);
	if (qp->resp.receive->error)
		return refuse(qp, RECEIVE_UNUSABLE, qp->resp.receive->error, 0);
	return DONE;
}

static enum outcome invalidate_for_peer(struct softib_qp *qp, struct softib_segment *request)
{
	const u32 key = request->hdr.invalidate_rkey;
	enum softib_reason reason;

	/* On the direct path this thread also holds the sender's key. */
	if (request->data.user)
		softib_key_release(request->data.user);
	reason = softib_key_invalidate(&qp->resp.task.memory, qp->spec.pd, key, true);
	return reason ? refuse(qp, INVALIDATE_FAILED, reason, key) : DONE;
}

static enum outcome execute_send(struct softib_qp *qp, struct softib_segment *request, u16 flags)
{
	const struct softib_recv_wqe *receive = qp->resp.receive;
	const struct softib_hdr *hdr = &request->hdr;
	enum outcome outcome = take_receive(qp, hdr);

	if (outcome)
		return outcome;
	if (hdr->payload_len > receive->length - qp->resp.received)
		return refuse(qp, RECEIVE_TOO_SHORT, SOFTIB_ERR_RECEIVE_TOO_SHORT, receive->length);

	outcome = place_payload(qp, request, RECEIVE_UNUSABLE);
	if (!outcome && flags & SOFTIB_HAS_IETH)
		outcome = invalidate_for_peer(qp, request);
	if (!outcome && flags & SOFTIB_IS_LAST)
		deliver_message(qp, hdr);
	return outcome;
}

static enum outcome execute_write(struct softib_qp *qp, struct softib_segment *request, u16 flags)
{
	const struct softib_hdr *hdr = &request->hdr;
	struct softib_responder *resp = &qp->resp;
	enum outcome outcome = DONE;
	u32 left;

	if (flags & SOFTIB_IS_FIRST) {
		outcome = read_reth(qp, hdr, SOFTIB_ACCESS_REMOTE_WRITE, &resp->target);
		/* No byte lands before the key has been checked for all of them. */
		if (!outcome && resp->target.length > hdr->payload_len)
			outcome = check_range(qp, &resp->target, SOFTIB_ACCESS_REMOTE_WRITE);
		if (outcome)
			return outcome;
	}

	left = resp->target.length - resp->received;
	if (flags & SOFTIB_IS_LAST ? hdr->payload_len != left : hdr->payload_len >= left)
		return refuse(qp, INVALID, SOFTIB_ERR_PACKET_LENGTH, hdr->payload_len);
	if (flags & SOFTIB_HAS_IMM)
		outcome = take_receive(qp, hdr);
	if (outcome)
		return outcome;

	remote_cursor(qp, &resp->task.destination, &resp->target, SOFTIB_ACCESS_REMOTE_WRITE);
	outcome = place_payload(qp, request, DENIED);
	if (!outcome && flags & SOFTIB_HAS_IMM)
		deliver_message(qp, hdr);
	return outcome;
}

/* All that came before has been placed, and is visible to every CPU. No memory is persistent. */
static enum outcome execute_flush(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const struct softib_sge range = { hdr->va, hdr->dma_len, hdr->rkey };
	u32 access = SOFTIB_ACCESS_FLUSH_GLOBAL;

	qp->resp.source.length = 0;
	if (hdr->flush_level > FLUSH_WHOLE_REGION || !qp->attrs.max_dest_rd_atomic)
		return refuse(qp, INVALID, SOFTIB_ERR_QP_RIGHTS, hdr->opcode);
	if (hdr->flush_placement != FLUSH_GLOBAL)
		return refuse(qp, DENIED, SOFTIB_ERR_KEY_RIGHTS, hdr->rkey);
	if (hdr->flush_level == FLUSH_WHOLE_REGION)
		access |= SOFTIB_ACCESS_ANY_RANGE;
	return check_range(qp, &range, access);
}

/* Opens the reply's data. Whichever path moves the reply does the copying. */
static enum outcome execute_read(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	struct softib_responder *resp = &qp->resp;
	struct softib_cursor *data = &resp->reply.data;
	enum outcome outcome;

	remote_cursor(qp, data, &resp->source, SOFTIB_ACCESS_REMOTE_READ);
	if (hdr->opcode == SOFTIB_FLUSH)
		return execute_flush(qp, hdr);

	outcome = read_reth(qp, hdr, SOFTIB_ACCESS_REMOTE_READ, &resp->source);
	if (!outcome && !softib_cursor_open(data, resp->source.length))
		return refuse_memory(qp, DENIED, data);
	return outcome;
}

struct word_change {
	u8 opcode;
	u64 operand;
	u64 compare;
	u64 original;
	bool done;
};

static void change_word(void *context, u8 *bytes, u32 len, u32 position)
{
	struct word_change *change = context;
	atomic64_t *word = (atomic64_t *)bytes;

	/* A zero-based window can put an aligned address on unaligned memory. */
	if (len != SOFTIB_ATOMIC_BYTES || !IS_ALIGNED((uintptr_t)word, SOFTIB_ATOMIC_BYTES))
		return;

	if (change->opcode == SOFTIB_COMPARE_SWAP)
		change->original = atomic64_cmpxchg(word, change->compare, change->operand);
	else if (change->opcode == SOFTIB_FETCH_ADD)
		change->original = atomic64_fetch_add(change->operand, word);
	else
		change->original = atomic64_xchg(word, change->operand);
	change->done = true;
}

static enum outcome operate_on_word(struct softib_qp *qp, const struct softib_hdr *hdr, u32 access,
				    struct word_change *change)
{
	const struct softib_sge range = { hdr->va, SOFTIB_ATOMIC_BYTES, hdr->rkey };
	struct softib_cursor word;

	if (!qp_allows(qp, access))
		return refuse(qp, INVALID, SOFTIB_ERR_QP_RIGHTS, access);
	if (!IS_ALIGNED(hdr->va, SOFTIB_ATOMIC_BYTES))
		return refuse(qp, INVALID, SOFTIB_ERR_ATOMIC_MISALIGNED, hdr->va);

	remote_cursor(qp, &word, &range, access);
	if (!softib_cursor_open(&word, SOFTIB_ATOMIC_BYTES))
		return refuse_memory(qp, DENIED, &word);

	if (qp->strict && access == SOFTIB_ACCESS_REMOTE_ATOMIC)
		change->done = softib_strict_atomic(qp, &word, hdr, &change->original);
	else
		softib_cursor_visit(&word, SOFTIB_ATOMIC_BYTES, change_word, change);
	if (change->done)
		return DONE;
	return refuse(qp, DENIED, word.fault ?: SOFTIB_ERR_ATOMIC_MISALIGNED, hdr->rkey);
}

/* The result is kept, so that a repeated request is answered without running again. */
static enum outcome execute_atomic(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	struct word_change change = { hdr->opcode, hdr->swap_add, hdr->compare };
	enum outcome outcome = operate_on_word(qp, hdr, SOFTIB_ACCESS_REMOTE_ATOMIC, &change);
	struct softib_responder *resp = &qp->resp;

	if (!outcome)
		resp->atomics[resp->next_atomic++ % SOFTIB_MAX_RD_ATOMIC] =
			(struct softib_atomic_result){ change.original, hdr->psn, true };
	return outcome;
}

static enum outcome execute_atomic_write(struct softib_qp *qp, struct softib_segment *request)
{
	const struct softib_hdr *hdr = &request->hdr;
	struct softib_cursor *to = &qp->resp.task.destination;
	struct word_change change = { hdr->opcode };

	if (hdr->payload_len != SOFTIB_ATOMIC_BYTES || hdr->dma_len != SOFTIB_ATOMIC_BYTES)
		return refuse(qp, INVALID, SOFTIB_ERR_PACKET_LENGTH, hdr->dma_len);

	softib_cursor_buffer(to, &change.operand);
	if (!softib_copy(to, &request->data, SOFTIB_ATOMIC_BYTES))
		return ABANDONED;
	return operate_on_word(qp, hdr, SOFTIB_ACCESS_REMOTE_WRITE, &change);
}

/* Every packet but a message's last is exactly one MTU, and only an ONLY may be empty. */
static bool length_fits(const struct softib_qp *qp, const struct softib_segment *request, u16 flags)
{
	const u32 len = request->hdr.payload_len;

	if (request->from_packet && len > softib_qp_mtu(qp))
		return false;
	if (!(flags & SOFTIB_IS_LAST))
		return len && IS_ALIGNED(len, softib_qp_mtu(qp));
	return len || flags & SOFTIB_IS_FIRST;
}

/* A request of XRC runs in the PD of the SRQ that it names. A receive keeps the one that it had. */
static bool select_srq(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const void *pd = qp->spec.ops->select_srq(qp, hdr->srqn);

	if (!pd)
		return false;
	qp->spec.pd = pd;
	if (!qp->resp.has_receive)
		qp->spec.receive_pd = pd;
	return true;
}

/* Executes the request that is next in sequence. */
static enum outcome execute(struct softib_qp *qp, struct softib_segment *request, u16 flags)
{
	const u16 kind = flags & (SOFTIB_IS_SEND | SOFTIB_IS_WRITE);
	const struct softib_hdr *hdr = &request->hdr;
	struct softib_responder *resp = &qp->resp;
	enum outcome outcome;

	if (!flags || resp->message != (flags & SOFTIB_IS_FIRST ? 0 : kind))
		return refuse(qp, INVALID, SOFTIB_ERR_OPCODE_SEQUENCE, hdr->opcode);
	if (!length_fits(qp, request, flags))
		return refuse(qp, INVALID, SOFTIB_ERR_PACKET_LENGTH, hdr->payload_len);
	if (request->unanswered && request->unanswered >= qp->attrs.max_dest_rd_atomic)
		return refuse(qp, INVALID, SOFTIB_ERR_DEST_RD_ATOMIC, request->unanswered + 1);
	if (hdr->xrc && !select_srq(qp, hdr))
		return refuse(qp, INVALID, SOFTIB_ERR_XRC_SRQ, hdr->srqn);

	if (flags & SOFTIB_IS_READ)
		return execute_read(qp, hdr);
	if (flags & SOFTIB_IS_ATOMIC)
		return execute_atomic(qp, hdr);
	if (flags & SOFTIB_IS_ATOMIC_WRITE)
		return execute_atomic_write(qp, request);

	if (flags & SOFTIB_IS_FIRST)
		resp->received = 0;
	if (flags & SOFTIB_IS_SEND)
		outcome = execute_send(qp, request, flags);
	else
		outcome = execute_write(qp, request, flags);
	if (!outcome)
		resp->message = flags & SOFTIB_IS_LAST ? 0 : kind;
	return outcome;
}

static enum softib_response reply_with(struct softib_qp *qp, enum softib_operation operation,
				       u8 syndrome, u32 psn)
{
	struct softib_hdr *hdr = &qp->resp.reply.hdr;

	hdr->opcode = SOFTIB_RC | operation;
	hdr->psn = psn;
	hdr->syndrome = syndrome;
	hdr->msn = qp->resp.msn & SOFTIB_PSN_MASK;
	hdr->payload_len = operation == SOFTIB_READ_RESPONSE_ONLY ? qp->resp.source.length : 0;
	return SOFTIB_REPLIED;
}

/* Acknowledges all that has been executed. */
void softib_respond_ack(struct softib_qp *qp)
{
	reply_with(qp, SOFTIB_ACKNOWLEDGE, SOFTIB_ACK_NO_CREDITS,
		   softib_psn_add(qp->resp.psn, SOFTIB_PSN_MASK));
}

/* A result that is no longer kept is one that the requester already has. */
static enum softib_response reply_atomic(struct softib_qp *qp, u32 psn)
{
	struct softib_responder *resp = &qp->resp;
	u8 age;

	for (age = 1; age <= SOFTIB_MAX_RD_ATOMIC; age++) {
		const struct softib_atomic_result *result =
			&resp->atomics[(u8)(resp->next_atomic - age) % SOFTIB_MAX_RD_ATOMIC];

		if (result->valid && result->psn == psn) {
			resp->reply.hdr.original = result->original;
			return reply_with(qp, SOFTIB_ATOMIC_ACKNOWLEDGE, SOFTIB_ACK_NO_CREDITS,
					  psn);
		}
	}
	return SOFTIB_SILENT;
}

/* A fatal error reaches this side's consumer once: through a receive, or else as an event. */
static enum softib_response reply_failure(struct softib_qp *qp, enum outcome outcome, u32 psn)
{
	enum softib_qp_event event = SOFTIB_EVENT_REQUEST_ERROR;

	if (outcome == ABANDONED)
		return SOFTIB_SILENT;
	if (outcome == PAGE_MISSING)
		return SOFTIB_WAITING;
	if (outcome == NOT_READY)
		return reply_with(qp, SOFTIB_ACKNOWLEDGE, SOFTIB_AETH_RNR | qp->attrs.min_rnr_timer,
				  psn);

	if (outcome == DENIED || qp->resp.reason == SOFTIB_ERR_ATOMIC_MISALIGNED)
		event = SOFTIB_EVENT_ACCESS_ERROR;
	if (qp->resp.has_receive)
		softib_receive_failed(qp, failures[outcome].status, qp->resp.reason);
	else if (softib_qp_fail(qp))
		softib_qp_announce(qp, event);
	return reply_with(qp, SOFTIB_ACKNOWLEDGE, failures[outcome].syndrome, psn);
}

static u32 psns_taken(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const u32 bytes = hdr->opcode == SOFTIB_READ_REQUEST ? hdr->dma_len : hdr->payload_len;

	return softib_psn_count(bytes, qp->attrs.mtu_shift);
}

/* Answers a READ that has been counted already. */
enum softib_response softib_respond_read(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const enum outcome outcome = execute_read(qp, hdr);

	if (outcome)
		return reply_failure(qp, outcome, hdr->psn);
	return reply_with(qp, SOFTIB_READ_RESPONSE_ONLY, SOFTIB_ACK_NO_CREDITS, hdr->psn);
}

/* Only a READ runs again. Anything else just has its response repeated. */
static enum softib_response respond_duplicate(struct softib_qp *qp, const struct softib_hdr *hdr,
					      u16 flags)
{
	softib_report(qp, SOFTIB_ERR_DUPLICATE_REQUEST, hdr->psn);
	if (flags & SOFTIB_IS_ATOMIC)
		return reply_atomic(qp, hdr->psn);
	if (!(flags & SOFTIB_IS_READ)) {
		softib_respond_ack(qp);
		return SOFTIB_REPLIED;
	}
	if (psns_taken(qp, hdr) > softib_psn_diff(qp->resp.psn, hdr->psn) ||
	    (hdr->xrc && !select_srq(qp, hdr)))
		return SOFTIB_SILENT;
	return softib_respond_read(qp, hdr);
}

static enum softib_response respond_out_of_sequence(struct softib_qp *qp,
						    const struct softib_hdr *hdr, u16 flags)
{
	struct softib_responder *resp = &qp->resp;

	if (softib_psn_diff(hdr->psn, resp->psn) < 0)
		return respond_duplicate(qp, hdr, flags);
	if (resp->nak_sent)
		return SOFTIB_SILENT;

	softib_report(qp, SOFTIB_ERR_OUT_OF_SEQUENCE, hdr->psn);
	resp->nak_sent = true;
	return reply_with(qp, SOFTIB_ACKNOWLEDGE, SOFTIB_NAK_SEQUENCE, resp->psn);
}

static enum softib_response finish_reliable(struct softib_qp *qp, const struct softib_hdr *hdr,
					    u16 flags, enum outcome outcome)
{
	struct softib_responder *resp = &qp->resp;

	/* After an RNR NAK, what is already on its way earns no sequence NAK. */
	resp->nak_sent = outcome == NOT_READY;
	if (outcome)
		return reply_failure(qp, outcome, hdr->psn);

	resp->psn = softib_psn_add(hdr->psn, psns_taken(qp, hdr));
	if (flags & SOFTIB_IS_LAST)
		resp->msn++;

	if (flags & SOFTIB_IS_READ)
		return reply_with(qp, SOFTIB_READ_RESPONSE_ONLY, SOFTIB_ACK_NO_CREDITS, hdr->psn);
	if (flags & SOFTIB_IS_ATOMIC)
		return reply_atomic(qp, hdr->psn);
	if (!hdr->ack_req)
		return SOFTIB_SILENT;
	softib_respond_ack(qp);
	return SOFTIB_REPLIED;
}

/* On UC, a gap loses the rest of that message, and the next FIRST starts afresh. */
static bool unreliable_continues(struct softib_qp *qp, const struct softib_hdr *hdr, u16 flags)
{
	struct softib_responder *resp = &qp->resp;

	if (hdr->psn != resp->psn)
		softib_report(qp, SOFTIB_ERR_OUT_OF_SEQUENCE, hdr->psn);
	if (hdr->psn != resp->psn || flags & SOFTIB_IS_FIRST)
		resp->message = 0;
	resp->psn = hdr->psn;
	return flags & SOFTIB_IS_FIRST || resp->message;
}

static enum softib_response finish_unreliable(struct softib_qp *qp, const struct softib_hdr *hdr,
					      enum outcome outcome)
{
	struct softib_responder *resp = &qp->resp;

	if (outcome == PAGE_MISSING)
		return SOFTIB_WAITING;

	resp->psn = softib_psn_add(hdr->psn, psns_taken(qp, hdr));
	if (outcome)
		resp->message = 0;
	if (outcome >= RECEIVE_TOO_SHORT)
		softib_receive_failed(qp, failures[outcome].status, resp->reason);
	return SOFTIB_SILENT;
}

/* Both paths bring every request here. */
enum softib_response softib_respond(struct softib_qp *qp, struct softib_segment *request)
{
	const struct softib_hdr *hdr = &request->hdr;
	const u16 flags = softib_opcode_flags(hdr->opcode);
	const bool reliable = qp->spec.service == SOFTIB_RC;
	enum outcome outcome;

	lockdep_assert_held(&qp->resp.task.lock);

	if (qp->spec.service == SOFTIB_UD)
		return softib_datagram_receive(qp, request);
	if (!softib_admit_peer(qp, hdr))
		return SOFTIB_SILENT;

	if (unlikely(!qp->resp.established)) {
		qp->resp.established = true;
		if (softib_qp_state(qp) == SOFTIB_QP_RTR)
			softib_qp_announce(qp, SOFTIB_EVENT_ESTABLISHED);
	}

	if (reliable && hdr->psn != qp->resp.psn)
		return respond_out_of_sequence(qp, hdr, flags);
	if (!reliable && !unreliable_continues(qp, hdr, flags))
		return finish_unreliable(qp, hdr, ABANDONED);

	outcome = execute(qp, request, flags);
	if (reliable)
		return finish_reliable(qp, hdr, flags, outcome);
	return finish_unreliable(qp, hdr, outcome);
}
