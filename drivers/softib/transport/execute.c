// SPDX-License-Identifier: GPL-2.0

#include <softib/compat.h>

#include "queue/bind.h"
#include "transport/completion.h"
#include "transport/execute.h"
#include "transport/strict.h"

/* The fields of an FETH */
#define FLUSH_GLOBAL		1
#define FLUSH_WHOLE_REGION	1

enum softib_outcome softib_execute_fail(struct softib_qp *qp, enum softib_outcome outcome,
					enum softib_reason reason, u32 detail)
{
	qp->resp.reason = reason;
	softib_report(qp, reason, detail);
	return outcome;
}

static bool qp_allows(const struct softib_qp *qp, u32 access)
{
	return qp->attrs.access & access &&
	       (access == IB_ACCESS_REMOTE_WRITE || qp->attrs.max_dest_rd_atomic);
}

/* An empty range needs no key. */
static enum softib_outcome check_range(struct softib_qp *qp, const struct rxe_sge *range,
				       u32 access)
{
	enum softib_reason reason;
	struct softib_key *key;

	if (!range->length)
		return SOFTIB_EXECUTED;

	reason = softib_key_hold(&qp->key_user, range->lkey, range->addr, range->length, access,
				 &key);
	if (reason)
		return softib_execute_fail(qp, SOFTIB_DENIED, reason, range->lkey);
	softib_key_release(key);
	return SOFTIB_EXECUTED;
}

static enum softib_outcome read_reth(struct softib_qp *qp, const struct softib_hdr *hdr,
				     u32 access, struct rxe_sge *range)
{
	if (!qp_allows(qp, access))
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_QP_RIGHTS, access);
	if (hdr->dma_len > SOFTIB_MAX_MESSAGE)
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_PACKET_LENGTH,
					   hdr->dma_len);

	*range = (struct rxe_sge){ .addr = hdr->va, .length = hdr->dma_len, .lkey = hdr->rkey };
	return SOFTIB_EXECUTED;
}

/* Copies the payload to its place in the message; @on_fault is the outcome if that fails here. */
static enum softib_outcome execute_place(struct softib_qp *qp, struct softib_segment *request,
					 struct softib_cursor *to, enum softib_outcome on_fault)
{
	const bool is_write = to->access == IB_ACCESS_REMOTE_WRITE;

	softib_cursor_skip(to, qp->resp.received);
	if (unlikely(qp->strict) && !is_write)
		softib_strict_scribble(qp, *to, request);
	if (unlikely(qp->strict) && is_write ? softib_strict_write(qp, to, request) :
	    softib_copy(to, &request->data, request->hdr.payload_len)) {
		qp->resp.received += request->hdr.payload_len;
		return SOFTIB_EXECUTED;
	}
	if (!to->fault)
		return SOFTIB_ABANDONED;
	return softib_execute_fail(qp, on_fault, to->fault, softib_cursor_key(to));
}

/* byte_len is what the message carried: for a WRITE, whatever the receive's buffers are. */
static void execute_deliver(struct softib_qp *qp, enum ib_wc_opcode opcode,
			    const struct softib_hdr *hdr)
{
	struct ib_wc wc = {
		.opcode = opcode,
		.byte_len = qp->resp.received,
		.src_qp = qp->attrs.dest_qpn,
	};

	softib_receive_done(qp, &wc, hdr);
}

static enum softib_outcome execute_send(struct softib_qp *qp, struct softib_segment *request,
					u16 flags)
{
	const struct softib_recv_wqe *receive = &qp->resp.receive;
	const struct softib_hdr *hdr = &request->hdr;
	enum softib_outcome outcome;
	enum softib_reason reason;
	struct softib_cursor to;

	if (!softib_receive_take(qp))
		return softib_execute_fail(qp, SOFTIB_NOT_READY, SOFTIB_ERR_NO_RECEIVE, hdr->psn);
	if (receive->error)
		return softib_execute_fail(qp, SOFTIB_RECEIVE_UNUSABLE, receive->error, 0);
	if (hdr->payload_len > receive->length - qp->resp.received)
		return softib_execute_fail(qp, SOFTIB_RECEIVE_TOO_SHORT,
					   SOFTIB_ERR_RECEIVE_TOO_SHORT, receive->length);

	softib_cursor_sges(&to, receive->sge, &qp->recv_key_user, IB_ACCESS_LOCAL_WRITE);
	outcome = execute_place(qp, request, &to, SOFTIB_RECEIVE_UNUSABLE);
	if (outcome || !(flags & SOFTIB_IS_LAST))
		return outcome;

	if (flags & SOFTIB_HAS_IETH) {
		reason = softib_key_invalidate(&qp->key_user, hdr->invalidate_rkey, true);
		if (reason)
			return softib_execute_fail(qp, SOFTIB_INVALIDATE_FAILED, reason,
						   hdr->invalidate_rkey);
	}
	execute_deliver(qp, IB_WC_RECV, hdr);
	return SOFTIB_EXECUTED;
}

static enum softib_outcome begin_write(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	struct rxe_sge *target = &qp->resp.target;
	enum softib_outcome outcome = read_reth(qp, hdr, IB_ACCESS_REMOTE_WRITE, target);

	/* A single packet is checked by its copy. Of a longer WRITE, no byte lands unchecked. */
	if (outcome || target->length <= softib_qp_mtu(qp))
		return outcome;
	return check_range(qp, target, IB_ACCESS_REMOTE_WRITE);
}

static enum softib_outcome execute_write(struct softib_qp *qp, struct softib_segment *request,
					 u16 flags)
{
	const struct softib_hdr *hdr = &request->hdr;
	struct softib_responder *resp = &qp->resp;
	enum softib_outcome outcome;
	struct softib_cursor to;
	u32 left;

	if (flags & SOFTIB_IS_FIRST) {
		outcome = begin_write(qp, hdr);
		if (outcome)
			return outcome;
	}

	left = resp->target.length - resp->received;
	if (flags & SOFTIB_IS_LAST ? hdr->payload_len != left : hdr->payload_len >= left)
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_PACKET_LENGTH,
					   hdr->payload_len);
	if (flags & SOFTIB_HAS_IMM && !softib_receive_take(qp))
		return softib_execute_fail(qp, SOFTIB_NOT_READY, SOFTIB_ERR_NO_RECEIVE, hdr->psn);
	if (flags & SOFTIB_HAS_IMM && resp->receive.error == SOFTIB_ERR_INJECTED)
		return softib_execute_fail(qp, SOFTIB_RECEIVE_UNUSABLE, SOFTIB_ERR_INJECTED, 0);

	softib_cursor_sges(&to, &resp->target, &qp->key_user, IB_ACCESS_REMOTE_WRITE);
	outcome = execute_place(qp, request, &to, SOFTIB_DENIED);
	if (!outcome && flags & SOFTIB_HAS_IMM)
		execute_deliver(qp, IB_WC_RECV_RDMA_WITH_IMM, hdr);
	return outcome;
}

/* All that came before has been placed, and is visible to every CPU. No memory is persistent. */
static enum softib_outcome execute_flush(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	enum softib_reason reason = SOFTIB_ERR_KEY_RIGHTS;
	struct softib_key *key;

	qp->resp.range.length = 0;
	if (hdr->flush_level > FLUSH_WHOLE_REGION || !qp->attrs.max_dest_rd_atomic)
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_QP_RIGHTS, hdr->opcode);
	if (hdr->flush_placement == FLUSH_GLOBAL)
		reason = softib_key_hold(&qp->key_user, hdr->rkey, hdr->va, hdr->dma_len,
					 IB_ACCESS_FLUSH_GLOBAL |
					 (hdr->flush_level ? SOFTIB_ACCESS_ANY_RANGE : 0), &key);
	if (reason)
		return softib_execute_fail(qp, SOFTIB_DENIED, reason, hdr->rkey);
	softib_key_release(key);
	return SOFTIB_EXECUTED;
}

/* Leaves the range in resp.range. The path of the reply does the copying. */
enum softib_outcome softib_execute_read(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	if (hdr->opcode == SOFTIB_FLUSH)
		return execute_flush(qp, hdr);
	return read_reth(qp, hdr, IB_ACCESS_REMOTE_READ, &qp->resp.range) ?:
	       check_range(qp, &qp->resp.range, IB_ACCESS_REMOTE_READ);
}

static enum softib_reason change_word(atomic64_t *word, const struct softib_hdr *hdr, u64 operand,
				      u64 *original)
{
	if (!word)
		return SOFTIB_ERR_DMA_UNMAPPED;
	/* A zero-based window can put an aligned address on unaligned memory. */
	if (!IS_ALIGNED((uintptr_t)word, SOFTIB_ATOMIC_BYTES))
		return SOFTIB_ERR_ATOMIC_MISALIGNED;

	if (hdr->opcode == SOFTIB_COMPARE_SWAP)
		*original = atomic64_cmpxchg(word, hdr->compare, operand);
	else if (hdr->opcode == SOFTIB_FETCH_ADD)
		*original = atomic64_fetch_add(operand, word);
	else
		*original = atomic64_xchg(word, operand);
	return SOFTIB_OK;
}

static enum softib_reason hold_and_change(struct softib_qp *qp, const struct softib_hdr *hdr,
					  u32 access, u64 operand, u64 *original)
{
	u32 len = SOFTIB_ATOMIC_BYTES;
	struct softib_hold hold = {};
	enum softib_reason reason;
	atomic64_t *word;

	reason = softib_hold_begin(&hold, &qp->key_user, hdr->rkey, hdr->va, &len, access);
	if (reason)
		return reason;
	rcu_read_lock();
	word = softib_hold_memory(&hold, qp->key_user.keys, hdr->va, &len);
	reason = change_word(len == SOFTIB_ATOMIC_BYTES ? word : NULL, hdr, operand, original);
	rcu_read_unlock();
	softib_hold_end(&hold);
	return reason;
}

static enum softib_outcome operate_on_word(struct softib_qp *qp, const struct softib_hdr *hdr,
					   u32 access, u64 operand, u64 *original)
{
	const bool is_atomic = access == IB_ACCESS_REMOTE_ATOMIC;
	enum softib_reason reason;

	if (!qp_allows(qp, access) || (is_atomic && !qp->transport->limits[SOFTIB_LIMIT_ATOMIC]))
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_QP_RIGHTS, access);
	if (!IS_ALIGNED(hdr->va, SOFTIB_ATOMIC_BYTES))
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_ATOMIC_MISALIGNED,
					   hdr->va);
	reason = qp->strict && is_atomic ? softib_strict_atomic(qp, hdr, original) :
					   hold_and_change(qp, hdr, access, operand, original);
	return reason ? softib_execute_fail(qp, SOFTIB_DENIED, reason, hdr->rkey) : SOFTIB_EXECUTED;
}

/* The result is kept, so that a repeated request is answered without running again. */
static enum softib_outcome execute_atomic(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	struct softib_responder *resp = &qp->resp;
	enum softib_outcome outcome;
	u64 original;

	outcome = operate_on_word(qp, hdr, IB_ACCESS_REMOTE_ATOMIC, hdr->swap_add, &original);
	if (!outcome)
		resp->atomics[resp->next_atomic++ % SOFTIB_MAX_RD_ATOMIC] =
			(struct softib_atomic_result){ original, hdr->psn, true };
	return outcome;
}

static enum softib_outcome execute_atomic_write(struct softib_qp *qp,
						struct softib_segment *request)
{
	const struct softib_hdr *hdr = &request->hdr;
	struct softib_cursor to;
	u64 value, original;

	if (hdr->payload_len != sizeof(value) || hdr->dma_len != sizeof(value))
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_PACKET_LENGTH,
					   hdr->dma_len);

	softib_cursor_buffer(&to, &value);
	if (!softib_copy(&to, &request->data, sizeof(value)))
		return SOFTIB_ABANDONED;
	return operate_on_word(qp, hdr, IB_ACCESS_REMOTE_WRITE, value, &original);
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

static enum softib_outcome execute_request(struct softib_qp *qp, struct softib_segment *request)
{
	const struct softib_hdr *hdr = &request->hdr;
	const u16 flags = softib_opcode_flags(hdr->opcode);
	const u16 kind = flags & (SOFTIB_IS_SEND | SOFTIB_IS_WRITE);
	struct softib_responder *resp = &qp->resp;
	enum softib_outcome outcome;

	if (!flags || resp->message != (flags & SOFTIB_IS_FIRST ? 0 : kind))
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_OPCODE_SEQUENCE,
					   hdr->opcode);
	if (!length_fits(qp, request, flags))
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_PACKET_LENGTH,
					   hdr->payload_len);

	if (request->unanswered && request->unanswered >= qp->attrs.max_dest_rd_atomic)
		return softib_execute_fail(qp, SOFTIB_INVALID, SOFTIB_ERR_DEST_RD_ATOMIC,
					   request->unanswered + 1);
	if (flags & SOFTIB_IS_READ)
		return softib_execute_read(qp, hdr);
	if (flags & SOFTIB_IS_ATOMIC)
		return execute_atomic(qp, hdr);
	if (flags & SOFTIB_IS_ATOMIC_WRITE)
		return execute_atomic_write(qp, request);

	if (flags & SOFTIB_IS_FIRST)
		resp->received = 0;
	outcome = flags & SOFTIB_IS_SEND ? execute_send(qp, request, flags) :
					   execute_write(qp, request, flags);
	if (!outcome)
		resp->message = flags & SOFTIB_IS_LAST ? 0 : kind;
	return outcome;
}

/* Executes the request that is next in sequence. */
enum softib_outcome softib_execute(struct softib_qp *qp, struct softib_segment *request)
{
	enum softib_outcome outcome;

	lockdep_assert_held(&qp->resp.task.lock);

	outcome = execute_request(qp, request);
	return outcome && !softib_segment_readable(request) ? SOFTIB_ABANDONED : outcome;
}
