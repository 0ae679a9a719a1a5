// SPDX-License-Identifier: GPL-2.0

#include "proto/packet.h"
#include "queue/bind.h"
#include "transport/address.h"
#include "transport/burst.h"
#include "transport/completer.h"
#include "transport/completion.h"
#include "transport/datagram.h"
#include "transport/direct.h"
#include "transport/fetch.h"
#include "transport/migration.h"
#include "transport/offload.h"
#include "transport/packet_path.h"
#include "transport/requester.h"
#include "transport/strict.h"

/* One turn copies about 1 MiB, or runs 64 small requests, and then lets others run. */
#define TURN_BUDGET		SZ_1M
#define MIN_STEP_COST		((u32)SZ_16K)
#define STALLED			0

/* The most that one segment of a SEND or a WRITE carries on the direct path */
#define DIRECT_BYTES		((u32)SZ_512K)

/* On the packet path, an ACK is asked for at least this often. */
#define PACKETS_PER_ACK		32U
#define PACED_PACKETS_PER_ACK	8U

/* The operation of a message that fits one packet */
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

static enum ib_wc_status local_status(const struct softib_send_wqe *wqe)
{
	if (softib_wr_among(wqe->opcode, SOFTIB_WRS_LOCAL))
		return IB_WC_MW_BIND_ERR;

	switch (wqe->error) {
	case SOFTIB_ERR_WR_OPCODE:
	case SOFTIB_ERR_WR_SGE_COUNT:
	case SOFTIB_ERR_WR_ADDRESS_HANDLE:
	case SOFTIB_ERR_NO_RD_ATOMIC:
	case SOFTIB_ERR_NO_MEMORY:
		return IB_WC_LOC_QP_OP_ERR;
	case SOFTIB_ERR_WR_INLINE:
	case SOFTIB_ERR_WR_TOO_LONG:
	case SOFTIB_ERR_WR_ATOMIC_LENGTH:
	case SOFTIB_ERR_UD_ABOVE_MTU:
		return IB_WC_LOC_LEN_ERR;
	default:
		return IB_WC_LOC_PROT_ERR;
	}
}

static void change_key(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	u32 key = wqe->binding.key;

	if (wqe->opcode == SOFTIB_WR_REG_MR) {
		wqe->error = softib_key_register(&qp->key_user, &wqe->binding);
	} else if (wqe->opcode == SOFTIB_WR_BIND_MW) {
		wqe->error = softib_key_bind(&qp->key_user, &wqe->binding);
	} else {
		key = wqe->invalidate_key;
		wqe->error = softib_key_invalidate(&qp->key_user, key, false);
	}
	if (wqe->error)
		softib_report(qp, wqe->error, key);
}

/*
 * A request that changes a key, or that has failed, waits for all before it:
 * they may need that key again to be resent, and they complete first.
 */
static u32 finish_locally(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	if (qp->req.next != qp->sq.oldest)
		return STALLED;

	if (!wqe->error)
		change_key(qp, wqe);
	if (wqe->error)
		softib_send_failed(qp, local_status(wqe), wqe->error);
	else
		softib_send_done(qp);
	return MIN_STEP_COST;
}

/* How many READ and atomic requests await their answers. */
static u32 answers_due(const struct softib_qp *qp)
{
	const u32 per_request = SOFTIB_SEGMENT_BYTES >> qp->attrs.mtu_shift;
	const struct softib_requester *req = &qp->req;
	u32 index, due = 0;

	for (index = qp->sq.oldest; index != req->next + 1; index++) {
		const struct softib_send_wqe *wqe = softib_sq_wqe(&qp->sq, index);
		u32 answered = index == qp->sq.oldest ? req->unacked - wqe->first_seq : 0;
		u32 asked = index == req->next ? req->seq - wqe->first_seq : wqe->packets;

		if (softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED) && asked > answered)
			due += (asked - 1) / per_request - answered / per_request + 1;
	}
	return due;
}

static bool may_send(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	const struct softib_requester *req = &qp->req;

	if (req->seq == req->unacked)
		return true;
	if (req->seq - req->unacked >= req->window)
		return false;
	if (wqe->flags & SOFTIB_WR_FENCE && req->seq == wqe->first_seq && answers_due(qp))
		return false;
	return !softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED) ||
	       answers_due(qp) < qp->attrs.max_rd_atomic;
}

/* How much of the message each of its packets carries. */
static u32 packet_length(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	return unlikely(wqe->opcode == SOFTIB_WR_LSO) ? wqe->ud.lso->mss : softib_qp_mtu(qp);
}

/*
 * How much of a message the segment at @offset covers. A READ is asked for in
 * pieces with fixed ends, so that a repeated request never reaches beyond the
 * one that the responder has counted.
 */
static u32 segment_length(const struct softib_qp *qp, const struct softib_send_wqe *wqe,
			  u32 offset, bool direct)
{
	const struct softib_requester *req = &qp->req;
	const u32 per_ack = softib_is_paced() ? PACED_PACKETS_PER_ACK : PACKETS_PER_ACK;
	u32 most = SOFTIB_SEGMENT_BYTES;

	if (wqe->opcode == SOFTIB_WR_READ)
		most -= offset % SOFTIB_SEGMENT_BYTES;
	else if (softib_offload_applies(wqe, offset))
		most = packet_length(qp, wqe);
	else if (direct)
		most = DIRECT_BYTES;
	else
		most = min(most, min(req->window - (req->seq - req->unacked), per_ack)
				 << qp->attrs.mtu_shift);
	return min(wqe->length - offset, most);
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
static void requester_describe(struct softib_qp *qp, struct softib_send_wqe *wqe, u32 offset,
			       u32 len)
{
	struct softib_segment *segment = &qp->req.segment;
	struct softib_hdr *hdr = &segment->hdr;
	u8 opcode = qp->service | operations[wqe->opcode];
	u16 flags = softib_opcode_flags(opcode);
	const bool last = offset + len == wqe->length;

	if (flags & SOFTIB_HAS_PAYLOAD && len != wqe->length && qp->service != SOFTIB_UD)
		opcode = softib_opcode_slice(opcode, !offset, last);

	hdr->opcode = opcode;
	hdr->psn = qp->req.seq & SOFTIB_PSN_MASK;
	hdr->payload_len = flags & SOFTIB_HAS_PAYLOAD ? len : 0;
	hdr->ack_req = qp->service == SOFTIB_RC;
	hdr->solicited = last && wqe->flags & SOFTIB_WR_SOLICITED &&
			 flags & (SOFTIB_IS_SEND | SOFTIB_HAS_IMM);
	hdr->ip_checksum_ok = wqe->checksummed;
	hdr->imm = wqe->imm;
	hdr->invalidate_rkey = wqe->invalidate_key;
	if (!(flags & SOFTIB_IS_SEND))
		describe_remote(wqe, offset, len, hdr);

	if (wqe->flags & SOFTIB_WR_INLINE)
		softib_cursor_buffer(&segment->data, wqe->sge);
	else
		softib_cursor_sges(&segment->data, wqe->sge, &qp->key_user, 0);
	softib_cursor_skip(&segment->data, offset);
}

/* The direct path answers each request at once. On hardware, those of one turn would overlap. */
static void requester_begin(struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	struct softib_requester *req = &qp->req;

	if (unlikely(qp->strict))
		softib_strict_inspect(qp, wqe);
	if (wqe->flags & SOFTIB_WR_FENCE)
		req->answered_in_turn = 0;
	if (!softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		return;
	req->segment.unanswered = min_t(u8, req->answered_in_turn, qp->attrs.max_rd_atomic - 1);
	req->answered_in_turn = req->segment.unanswered + 1;
}

static void requester_send(struct softib_qp *qp, struct softib_qp *peer)
{
	if (peer) {
		softib_direct_send(qp, peer, &qp->req.segment);
	} else {
		qp->req.on_wire = true;
		softib_packetize(qp, &qp->req.segment);
	}
}

/* Sends @wqe's next segment: to @peer, or without one, as packets. */
static u32 requester_emit(struct softib_qp *qp, struct softib_send_wqe *wqe, struct softib_qp *peer)
{
	struct softib_requester *req = &qp->req;
	struct softib_segment *segment = &req->segment;
	const u32 offset = (req->seq - wqe->first_seq) * packet_length(qp, wqe);
	const u32 len = segment_length(qp, wqe, offset, peer);
	const u32 index = req->next;

	requester_describe(qp, wqe, offset, len);
	segment->unanswered = 0;
	if (!offset && req->seq == req->unsent)
		requester_begin(qp, wqe);

	/* A direct response comes back within the call, and must find the segment sent. */
	req->seq += softib_psn_count(len, qp->attrs.mtu_shift);
	if (softib_seq_before(req->unsent, req->seq))
		req->unsent = req->seq;
	if (offset + len == wqe->length)
		req->next++;

	if (!softib_offload_applies(wqe, offset) || softib_offload(qp, wqe, offset))
		requester_send(qp, peer);

	if (unlikely(segment->data.fault)) {
		wqe->error = segment->data.fault;
		softib_report(qp, wqe->error, softib_cursor_key(&segment->data));
		req->next = index;
	} else if (qp->service != SOFTIB_RC) {
		softib_acknowledge(qp, req->seq);
	}
	return max(len, MIN_STEP_COST);
}

/*
 * The direct path reads a payload only after the peer has acted on its header,
 * so a request with a bad key is left to packets. A WRITE from one entry takes no
 * receive, and is checked by its copy before a byte lands. What has its checksum
 * offloaded is read before anything is sent.
 */
static bool may_go_directly(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	const struct rxe_sge *sge = wqe->sge;
	struct softib_key *key;
	u32 left;

	if (wqe->flags & SOFTIB_WR_INLINE || softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED) ||
	    wqe->opcode == SOFTIB_WR_LSO || wqe->checksummed ||
	    (wqe->opcode == SOFTIB_WR_WRITE && sge->length == wqe->length))
		return true;

	for (left = wqe->length; left; left -= sge++->length) {
		if (!sge->length)
			continue;
		if (softib_key_hold(&qp->key_user, sge->lkey, sge->addr, sge->length, 0, &key))
			return false;
		softib_key_release(key);
	}
	return true;
}

/* Returns how many datagrams, from the next of @wqe on, went to the open peer as a burst. */
static u32 requester_burst(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	const u32 offset = (qp->req.seq - wqe->first_seq) * packet_length(qp, wqe);

	requester_describe(qp, wqe, offset, 0);
	return softib_burst_datagrams(qp, wqe, offset);
}

static noinline u32 requester_transmit(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	struct softib_requester *req = &qp->req;
	struct softib_qp *peer = NULL;
	u32 sent = 0;

	/* What went out as packets is repeated as packets. */
	if ((!req->on_wire || req->seq == req->unsent) && may_go_directly(qp, wqe))
		peer = softib_direct_open(qp, &req->segment.hdr);
	else
		softib_direct_close(qp);

	/* The way back to the direct path is to let the last packets be acknowledged. */
	if (peer && req->on_wire)
		return STALLED;
	if (peer && unlikely(wqe->opcode == SOFTIB_WR_LSO) && softib_offload_applies(wqe, 0))
		sent = requester_burst(qp, wqe);
	return sent ? sent * MIN_STEP_COST : requester_emit(qp, wqe, peer);
}

/* Returns what the step cost, or STALLED if it has to wait for a response, or for its link. */
static __always_inline u32 requester_step(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	struct softib_hdr *hdr = &qp->req.segment.hdr;
	u32 writes;

	if (softib_offload_applies(wqe, 0) && !wqe->error && softib_offload_prepare(qp)) {
		wqe->error = SOFTIB_ERR_NO_MEMORY;
		softib_report(qp, wqe->error, wqe->wr_id);
	}
	if (wqe->error || !wqe->packets)
		return finish_locally(qp, wqe);
	if (!softib_pacer_has_room(READ_ONCE(qp->pacer)))
		return STALLED;

	if (qp->service == SOFTIB_UD) {
		wqe->error = softib_datagram_address(qp, wqe, hdr);
		if (wqe->error) {
			softib_report(qp, wqe->error, wqe->length);
			return finish_locally(qp, wqe);
		}
	} else {
		softib_address_peer(qp, hdr);
		writes = softib_burst_suits(qp, wqe) ? softib_burst_writes(qp, wqe) : 0;
		if (writes)
			return writes * MIN_STEP_COST;
		if (!may_send(qp, wqe))
			return STALLED;
	}
	return requester_transmit(qp, wqe);
}

static __always_inline void send_turn(struct softib_qp *qp)
{
	struct softib_send_wqe *wqe;
	u32 spent = 0, cost;

	qp->req.start_at = 0;
	qp->req.answered_in_turn = 0;
	while (softib_qp_sends(qp) && !qp->req.rnr_wait && !READ_ONCE(qp->migration_due) &&
	       (wqe = softib_next_wqe(qp))) {
		if (spent >= TURN_BUDGET) {
			softib_task_kick(&qp->req.task);
			break;
		}
		cost = requester_step(qp, wqe);
		if (cost == STALLED)
			break;
		spent += cost;
	}
	softib_direct_close(qp);
}

/* In strict mode, requests are fetched as they are posted, and start together after a delay. */
static noinline void strict_fetch(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;
	struct softib_send_wqe *wqe;

	while ((wqe = softib_fetch_wqe(qp))) {
		softib_strict_remember(qp, wqe);
		req->start_at = req->start_at ?: softib_strict_start_time(qp);
	}
	if (req->start_at)
		softib_task_run_by(&req->task, req->start_at);
}

static void consume_packet(void *context, struct softib_segment *reply)
{
	struct softib_qp *qp = context;

	if (!softib_admit_peer(qp, &reply->hdr))
		return;
	if (unlikely(reply->hdr.fecn))
		softib_answer_fecn(qp, &reply->hdr);
	softib_completer_receive(qp, reply);
}

static __always_inline void requester_run(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;

	lockdep_assert_held(&req->task.lock);

	if (unlikely(READ_ONCE(qp->migration_due))) {
		mutex_lock(&qp->resp.task.lock);
		softib_migrate(qp);
		mutex_unlock(&qp->resp.task.lock);
	}
	if (!softib_inbox_empty(&req->task.inbox))
		softib_inbox_drain(&req->task.inbox, consume_packet, qp);
	if (req->deadline && softib_qp_sends(qp))
		softib_completer_check_timeout(qp);

	if (likely(!qp->strict) || !ktime_before(ktime_get(), req->start_at))
		send_turn(qp);
	if (unlikely(qp->strict))
		strict_fetch(qp);

	if (softib_qp_sends(qp)) {
		if (req->unacked != req->unsent)
			softib_completer_arm_timer(qp);
	} else if (softib_qp_takes_sends(qp)) {
		softib_send_flush(qp);
	}

	if (req->draining && softib_sq_idle(&qp->sq)) {
		req->draining = false;
		if (qp->attrs.announce_drained)
			softib_qp_announce(qp, IB_EVENT_SQ_DRAINED);
	}
}

/* User space has filled slots. Its own thread does the first turn of the work. */
__section(".text.doorbell") __aligned(PAGE_SIZE)
int softib_requester_doorbell(struct softib_qp *qp)
{
	int err = 0;

	mutex_lock(&qp->req.task.lock);
	if (softib_qp_takes_sends(qp)) {
		requester_run(qp);
	} else {
		/* The post fails, so these must not go out later. */
		softib_sq_discard(&qp->sq);
		qp->req.next = qp->sq.fetched;
		err = -EINVAL;
	}
	mutex_unlock(&qp->req.task.lock);
	return err;
}

void softib_requester_work(struct work_struct *work)
{
	struct softib_qp *qp = container_of(work, struct softib_qp, req.task.work);

	mutex_lock(&qp->req.task.lock);
	requester_run(qp);
	mutex_unlock(&qp->req.task.lock);
}
