// SPDX-License-Identifier: GPL-2.0
/* The requester fetches send requests, cuts them into segments, and chooses each one's path. */

#include "transport/internal.h"

/* One turn copies about 1 MiB, or runs 256 small requests, and then lets others run. */
#define TURN_BUDGET		SZ_1M
#define MIN_STEP_COST		((u32)SZ_4K)
#define STALLED			0

/* One segment of a SEND or a WRITE carries at most this on the direct path. */
#define DIRECT_BYTES		((u32)SZ_512K)

/* On the packet path, an ACK is asked for at least this often. */
#define PACKETS_PER_ACK		32U
#define PACED_PACKETS_PER_ACK	8U

/* These are the operations for messages that fit one packet. */
static const u8 operations[] = {
	[SOFTIB_WR_WRITE]		= SOFTIB_WRITE_ONLY,
	[SOFTIB_WR_WRITE_IMM]		= SOFTIB_WRITE_ONLY_IMM,
	[SOFTIB_WR_SEND]		= SOFTIB_SEND_ONLY,
	[SOFTIB_WR_SEND_IMM]		= SOFTIB_SEND_ONLY_IMM,
	[SOFTIB_WR_SEND_INV]		= SOFTIB_SEND_ONLY_INV,
	[SOFTIB_WR_LSO]			= SOFTIB_SEND_ONLY,
	[SOFTIB_WR_READ]		= SOFTIB_READ_REQUEST,
	[SOFTIB_WR_COMPARE_SWAP]	= SOFTIB_COMPARE_SWAP,
	[SOFTIB_WR_FETCH_ADD]		= SOFTIB_FETCH_ADD,
	[SOFTIB_WR_FLUSH]		= SOFTIB_FLUSH,
	[SOFTIB_WR_ATOMIC_WRITE]	= SOFTIB_ATOMIC_WRITE,
};

void softib_requester_start(struct softib_qp *qp, u32 psn)
{
	struct softib_requester *req = &qp->req;

	req->unacked = psn;
	req->seq = psn;
	req->unsent = psn;
	req->unassigned = psn;
	req->window = SOFTIB_MAX_WINDOW;
}

static inline u32 count_packets(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	if (wqe->error || softib_wr_among(wqe->opcode, SOFTIB_WRS_LOCAL))
		return 0;
	if (unlikely(wqe->opcode == SOFTIB_WR_LSO))
		return max(DIV_ROUND_UP(wqe->length, wqe->ud.lso->mss), 1U);
	return softib_psn_count(wqe->length, qp->attrs.mtu_shift);
}

/* Takes the next request from the front end, if there is room for it, and gives it its PSNs. */
static inline bool requester_fetch(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;
	struct softib_send_wqe *wqe = softib_send_wqe(qp, req->fetched);
	enum softib_fetched fetched;

	if (softib_qp_state(qp) != SOFTIB_QP_RTS || softib_qp_active_sends(qp) == req->max_active)
		return false;
	fetched = qp->spec.ops->fetch_send(qp, wqe);
	req->more = fetched == SOFTIB_FETCHED_MORE;
	if (fetched == SOFTIB_FETCHED_NONE)
		return false;

	if (unlikely(!qp->attrs.max_rd_atomic) && !wqe->error &&
	    softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		wqe->error = SOFTIB_ERR_NO_RD_ATOMIC;
	if (unlikely(wqe->error))
		softib_report(qp, wqe->error, wqe->wr_id);

	wqe->checksummed = false;
	wqe->first_seq = req->unassigned;
	wqe->packets = count_packets(qp, wqe);
	req->unassigned += wqe->packets;
	req->fetched++;
	return true;
}

static enum softib_status local_status(const struct softib_send_wqe *wqe)
{
	if (softib_wr_among(wqe->opcode, SOFTIB_WRS_LOCAL))
		return SOFTIB_WC_MW_BIND_ERR;

	switch (wqe->error) {
	case SOFTIB_ERR_WR_OPCODE:
	case SOFTIB_ERR_WR_SGE_COUNT:
	case SOFTIB_ERR_WR_ADDRESS_HANDLE:
	case SOFTIB_ERR_NO_RD_ATOMIC:
	case SOFTIB_ERR_NO_MEMORY:
		return SOFTIB_WC_LOC_QP_OP_ERR;
	case SOFTIB_ERR_WR_INLINE:
	case SOFTIB_ERR_WR_INLINE_LIST:
	case SOFTIB_ERR_WR_TOO_LONG:
	case SOFTIB_ERR_WR_ATOMIC_LENGTH:
	case SOFTIB_ERR_UD_ABOVE_MTU:
		return SOFTIB_WC_LOC_LEN_ERR;
	default:
		return SOFTIB_WC_LOC_PROT_ERR;
	}
}

static void change_key(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	struct softib_key_user *memory = &qp->req.task.memory;
	u32 key = wqe->binding.key;

	/* The open peer's responder may be holding this very key. */
	softib_direct_close(qp);
	if (wqe->opcode == SOFTIB_WR_REG_MR) {
		wqe->error = softib_key_register(memory, qp->spec.pd, &wqe->binding);
	} else if (wqe->opcode == SOFTIB_WR_BIND_MW) {
		wqe->error = softib_key_bind(memory, qp->spec.pd, &wqe->binding);
	} else if (wqe->opcode == SOFTIB_WR_FRONT_END) {
		wqe->error = qp->spec.ops->run_local(qp, wqe);
	} else {
		key = wqe->invalidate_key;
		wqe->error = softib_key_invalidate(memory, qp->spec.pd, key, false);
	}
	if (wqe->error)
		softib_report(qp, wqe->error, key);
}

/*
 * A request that changes a key, or that has failed, waits for all before it. They may need that
 * key again to be resent, and they complete first.
 */
static u32 finish_locally(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	if (qp->req.next != qp->req.oldest)
		return STALLED;

	if (!wqe->error)
		change_key(qp, wqe);
	if (wqe->error)
		softib_send_failed(qp, local_status(wqe), wqe->error);
	else
		softib_send_done(qp);
	return MIN_STEP_COST;
}

/* The next step finishes a request that cannot be sent. One that lacks a page waits instead. */
static u32 cannot_send(struct softib_qp *qp, struct softib_send_wqe *wqe, enum softib_reason reason)
{
	const struct softib_cursor *data = &qp->req.segment.data;

	if (reason == SOFTIB_ERR_PAGE_WAIT)
		return STALLED;
	wqe->error = reason;
	softib_report(qp, reason, data->fault == reason ? softib_cursor_key(data) : wqe->length);
	return MIN_STEP_COST;
}

/* Returns how many READ and atomic requests await their answers. */
static u32 answers_due(const struct softib_qp *qp)
{
	const u32 per_request = SOFTIB_SEGMENT_BYTES >> qp->attrs.mtu_shift;
	const struct softib_requester *req = &qp->req;
	u32 index, due = 0;

	for (index = req->oldest; index != req->next + 1; index++) {
		const struct softib_send_wqe *wqe = softib_send_wqe(qp, index);
		u32 answered = index == req->oldest ? req->unacked - wqe->first_seq : 0;
		u32 asked = index == req->next ? req->seq - wqe->first_seq : wqe->packets;

		if (softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED) && asked > answered)
			due += (asked - 1) / per_request - answered / per_request + 1;
	}
	return due;
}

static bool may_send(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	struct softib_pacer *pacer = READ_ONCE(qp->pacer);
	const struct softib_requester *req = &qp->req;

	if (pacer && !softib_pacer_has_room(pacer))
		return false;
	if (req->seq == req->unacked)
		return true;
	if (req->seq - req->unacked >= req->window)
		return false;
	if (wqe->flags & SOFTIB_WR_FENCE && req->seq == wqe->first_seq && answers_due(qp))
		return false;
	return !softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED) ||
	       answers_due(qp) < qp->attrs.max_rd_atomic;
}

/* Addresses the next segment, and leaves a peer open if the segment may go directly. */
static enum softib_reason choose_path(struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	struct softib_requester *req = &qp->req;
	enum softib_reason reason = SOFTIB_OK;

	/* A connection's address and its peer stay the same for the rest of the turn. */
	if (qp->spec.service != SOFTIB_UD && softib_direct_is_open(qp) && !req->on_wire)
		return SOFTIB_OK;

	if (qp->spec.service == SOFTIB_UD)
		reason = softib_datagram_address(qp, wqe, &req->segment.hdr);
	else
		softib_address_peer(qp, &req->segment.hdr);

	/* What was left to packets is repeated as packets. */
	if (reason || (req->on_wire && req->seq != req->unsent))
		softib_direct_close(qp);
	else
		softib_direct_open(qp);
	return reason;
}

/* Says whether the segment at @offset has headers that the HCA is to complete. */
static bool needs_offload(const struct softib_send_wqe *wqe, u32 offset)
{
	return unlikely(wqe->flags & SOFTIB_WR_IP_CSUM) &&
	       (!offset || wqe->opcode == SOFTIB_WR_LSO);
}

/* Returns how much of the message each of its packets carries. */
static u32 packet_length(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	return unlikely(wqe->opcode == SOFTIB_WR_LSO) ? wqe->ud.lso->mss : softib_qp_mtu(qp);
}

/*
 * Returns how much of a message the segment at @offset covers. A READ is asked for in pieces with
 * fixed ends, so that a repeated request never reaches beyond one that the responder has counted.
 */
static u32 segment_length(const struct softib_qp *qp, const struct softib_send_wqe *wqe, u32 offset)
{
	const struct softib_requester *req = &qp->req;
	const u32 left = wqe->length - offset;
	u32 packets;

	if (wqe->opcode == SOFTIB_WR_READ)
		return min(left, SOFTIB_SEGMENT_BYTES - offset % SOFTIB_SEGMENT_BYTES);
	if (needs_offload(wqe, offset))
		return min(left, packet_length(qp, wqe));
	if (req->peer)
		return min(left, DIRECT_BYTES);

	packets = softib_is_paced() ? PACED_PACKETS_PER_ACK : PACKETS_PER_ACK;
	packets = min(packets, req->window - (req->seq - req->unacked));
	return min3(left, SOFTIB_SEGMENT_BYTES, packets << qp->attrs.mtu_shift);
}

static void describe_remote(const struct softib_send_wqe *wqe, u32 offset, u32 len,
			    struct softib_hdr *hdr)
{
	hdr->va = wqe->remote.va + offset;
	hdr->rkey = wqe->remote.rkey;
	hdr->dma_len = wqe->opcode == SOFTIB_WR_READ ? len : wqe->length;
	if (wqe->opcode == SOFTIB_WR_COMPARE_SWAP) {
		hdr->swap_add = wqe->remote.swap;
		hdr->compare = wqe->remote.compare_add;
	} else if (wqe->opcode == SOFTIB_WR_FETCH_ADD) {
		hdr->swap_add = wqe->remote.compare_add;
		hdr->compare = 0;
	} else if (wqe->opcode == SOFTIB_WR_FLUSH) {
		hdr->dma_len = wqe->remote.flush_length;
		hdr->flush_level = wqe->remote.flush_level;
		hdr->flush_placement = wqe->remote.flush_placement;
	}
}

/* Fills in all but the address of the segment for @len bytes of @wqe, from @offset on. */
static enum softib_reason build_segment(struct softib_qp *qp, struct softib_send_wqe *wqe,
					u32 offset, u32 len)
{
	struct softib_segment *segment = &qp->req.segment;
	u8 opcode = qp->spec.service | operations[wqe->opcode];
	const u16 flags = softib_opcode_flags(opcode);
	const bool last = offset + len == wqe->length;
	struct softib_hdr *hdr = &segment->hdr;

	if (flags & SOFTIB_HAS_PAYLOAD && len != wqe->length && qp->spec.service != SOFTIB_UD)
		opcode = softib_opcode_slice(opcode, !offset, last);

	hdr->opcode = opcode;
	hdr->psn = qp->req.seq & SOFTIB_PSN_MASK;
	hdr->payload_len = flags & SOFTIB_HAS_PAYLOAD ? len : 0;
	hdr->ack_req = qp->spec.service == SOFTIB_RC;
	hdr->solicited = last && wqe->flags & SOFTIB_WR_SOLICITED &&
			 flags & (SOFTIB_IS_SEND | SOFTIB_HAS_IMM);
	hdr->ip_checksum_ok = wqe->checksummed;
	hdr->srqn = wqe->remote.srqn;
	hdr->imm = wqe->imm;
	hdr->invalidate_rkey = wqe->invalidate_key;
	if (!(flags & SOFTIB_IS_SEND))
		describe_remote(wqe, offset, len, hdr);

	softib_cursor_sges(&segment->data, wqe->sge, &qp->req.task.memory, qp->spec.pd,
			   SOFTIB_ACCESS_LOCAL_READ);
	if (wqe->flags & SOFTIB_WR_INLINE)
		softib_cursor_flatten(&segment->data, wqe->sge);
	softib_cursor_skip(&segment->data, offset);

	if (needs_offload(wqe, offset))
		return softib_offload(qp, wqe, offset);
	softib_cursor_open(&segment->data, hdr->payload_len);
	return segment->data.fault;
}

/*
 * The direct path answers each READ or atomic at once, whereas on hardware those of one turn would
 * be in flight together. This tells the responder how many, so that it can apply its limit.
 */
static u8 count_overlapping(struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	struct softib_requester *req = &qp->req;
	u8 ahead;

	if (wqe->flags & SOFTIB_WR_FENCE)
		req->answered_in_turn = 0;
	if (!softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		return 0;
	ahead = min_t(u8, req->answered_in_turn, qp->attrs.max_rd_atomic - 1);
	req->answered_in_turn = ahead + 1;
	return ahead;
}

/* Nobody waits for the ACK of an unsignalled request, so that of a later one can stand for it. */
static bool ack_may_wait(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	return qp->req.more && !softib_send_is_signaled(qp, wqe) &&
	       qp->req.seq - qp->req.unacked < SOFTIB_MIN_WINDOW;
}

/* Sends the next segment of @wqe: to the open peer, or without one as packets. */
static u32 send_segment(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	struct softib_requester *req = &qp->req;
	const u32 index = req->next, seq = req->seq;
	const u32 offset = (seq - wqe->first_seq) * packet_length(qp, wqe);
	const u32 len = segment_length(qp, wqe, offset);
	const bool begins = !offset && seq == req->unsent;
	enum softib_reason reason;

	if (unlikely(qp->strict) && begins)
		softib_strict_inspect(qp, index);
	reason = build_segment(qp, wqe, offset, len);
	if (unlikely(reason))
		return cannot_send(qp, wqe, reason);
	req->segment.unanswered = begins ? count_overlapping(qp, wqe) : 0;

	/* A direct response comes back within the call, and must find the segment sent. */
	req->seq += softib_psn_count(len, qp->attrs.mtu_shift);
	if (softib_seq_before(req->unsent, req->seq))
		req->unsent = req->seq;
	if (offset + len == wqe->length)
		req->next++;

	if (!req->peer) {
		req->on_wire = true;
		softib_packetize(qp, &req->segment);
	} else if (!softib_direct_send(qp, ack_may_wait(qp, wqe))) {
		req->on_wire = true;
		req->seq = seq;
		req->next = index;
		return MIN_STEP_COST;
	}

	if (unlikely(req->segment.data.fault)) {
		req->next = index;
		return cannot_send(qp, wqe, req->segment.data.fault);
	}
	if (qp->spec.service != SOFTIB_RC)
		softib_acknowledge(qp, req->seq);
	return max(len, MIN_STEP_COST);
}

/* Returns what the step cost, or STALLED if it has to wait for a response, a link or a page. */
static u32 requester_step(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	enum softib_reason reason;

	if (unlikely(qp->strict) && !softib_strict_may_start(qp))
		return STALLED;
	if (wqe->error || !wqe->packets)
		return finish_locally(qp, wqe);
	if (!may_send(qp, wqe))
		return STALLED;

	reason = choose_path(qp, wqe);
	if (unlikely(reason))
		return cannot_send(qp, wqe, reason);
	/* The direct path resumes only when the last packets have been acknowledged. */
	if (qp->req.peer && qp->req.on_wire)
		return STALLED;
	return send_segment(qp, wqe);
}

static void send_turn(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;
	u32 spent = 0, cost;

	req->answered_in_turn = 0;
	req->more = true;
	while (softib_qp_sends(qp) && !req->rnr_wait && !READ_ONCE(qp->migration_due)) {
		if (req->next == req->fetched &&
		    (!req->more || qp->strict || !requester_fetch(qp))) {
			cost = STALLED;
		} else if (spent < TURN_BUDGET) {
			cost = requester_step(qp, softib_send_wqe(qp, req->next));
		} else {
			softib_task_kick(&req->task);
			break;
		}
		if (cost == STALLED) {
			if (!softib_direct_owes_ack(qp))
				break;
			softib_direct_collect_ack(qp);
		}
		spent += cost;
	}
	softib_direct_close(qp);
}

static bool consume_packet(struct softib_qp *qp, struct softib_segment *reply)
{
	if (!softib_admit_peer(qp, &reply->hdr))
		return true;
	if (unlikely(reply->hdr.fecn))
		softib_answer_fecn(qp, &reply->hdr);
	return softib_completer_receive(qp, reply);
}

/* Runs one turn. A front end may do this in the thread that has posted, to save a wake-up. */
void softib_requester_run(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;

	lockdep_assert_held(&req->task.lock);

	if (unlikely(READ_ONCE(qp->migration_due))) {
		mutex_lock(&qp->resp.task.lock);
		softib_qp_migrate(qp);
		mutex_unlock(&qp->resp.task.lock);
	}
	if (!softib_inbox_empty(&req->task.inbox))
		softib_inbox_drain(&req->task.inbox, consume_packet, qp);
	if (req->deadline && softib_qp_sends(qp))
		softib_completer_check_timeout(qp);

	send_turn(qp);
	/* A strict QP fetches requests as they are posted, and starts them after a delay. */
	while (unlikely(qp->strict) && requester_fetch(qp))
		softib_strict_fetched(qp, req->fetched - 1);
	if (unlikely(qp->strict) && !softib_qp_active_sends(qp))
		softib_strict_idle(qp);

	if (softib_qp_sends(qp)) {
		if (req->unacked != req->unsent)
			softib_completer_arm_timer(qp);
	} else if (softib_qp_takes_sends(qp)) {
		softib_send_flush(qp);
	}

	if (req->draining && !softib_qp_active_sends(qp)) {
		req->draining = false;
		if (qp->attrs.announce_drained)
			softib_qp_announce(qp, SOFTIB_EVENT_SQ_DRAINED);
	}
}

void softib_requester_work(struct work_struct *work)
{
	struct softib_qp *qp = container_of(work, struct softib_qp, req.task.work);

	mutex_lock(&qp->req.task.lock);
	softib_requester_run(qp);
	softib_task_unlock(&qp->req.task);
}
