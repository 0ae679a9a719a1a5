// SPDX-License-Identifier: GPL-2.0

#include <softib/compat.h>

#include "transport/completion.h"

#define RECEIVE_STATUSES									\
	(BIT(IB_WC_LOC_LEN_ERR) | BIT(IB_WC_LOC_QP_OP_ERR) | BIT(IB_WC_LOC_PROT_ERR) |		\
	 BIT(IB_WC_WR_FLUSH_ERR) | BIT(IB_WC_LOC_ACCESS_ERR) | BIT(IB_WC_REM_INV_REQ_ERR) |	\
	 BIT(IB_WC_REM_ABORT_ERR) | BIT(IB_WC_FATAL_ERR) | BIT(IB_WC_GENERAL_ERR))

static const u8 wc_opcodes[] = {
	[SOFTIB_WR_WRITE]		= IB_WC_RDMA_WRITE,
	[SOFTIB_WR_WRITE_IMM]		= IB_WC_RDMA_WRITE,
	[SOFTIB_WR_SEND]		= IB_WC_SEND,
	[SOFTIB_WR_SEND_IMM]		= IB_WC_SEND,
	[SOFTIB_WR_SEND_INV]		= IB_WC_SEND,
	[SOFTIB_WR_LSO]			= IB_WC_LSO,
	[SOFTIB_WR_READ]		= IB_WC_RDMA_READ,
	[SOFTIB_WR_COMPARE_SWAP]	= IB_WC_COMP_SWAP,
	[SOFTIB_WR_FETCH_ADD]		= IB_WC_FETCH_ADD,
	[SOFTIB_WR_LOCAL_INV]		= IB_WC_LOCAL_INV,
	[SOFTIB_WR_BIND_MW]		= IB_WC_BIND_MW,
	[SOFTIB_WR_FLUSH]		= IB_WC_FLUSH,
	[SOFTIB_WR_ATOMIC_WRITE]	= IB_WC_ATOMIC_WRITE,
	[SOFTIB_WR_REG_MR]		= IB_WC_REG_MR,
};

static void completion_post(struct softib_qp *qp, struct softib_cq *cq, struct ib_wc *wc,
			    bool solicited, u32 *position)
{
	wc->qp = qp->ibqp;
	wc->port_num = qp->port_num;
	if (unlikely(wc->vendor_err == SOFTIB_ERR_INJECTED))
		wc->status = qp->injected_status;
	if (likely(softib_cq_post(cq, wc, solicited, position)))
		return;

	softib_report(qp, SOFTIB_ERR_CQ_OVERFLOW, cq->ibcq.cqe);
	if (softib_qp_fail(qp))
		softib_qp_announce(qp, IB_EVENT_QP_FATAL);
}

static void complete_send(struct softib_qp *qp, enum ib_wc_status status,
			  enum softib_reason reason)
{
	const struct softib_send_wqe *wqe = softib_sq_wqe(&qp->sq, qp->sq.oldest);
	struct ib_wc wc = {
		.wr_id = wqe->wr_id,
		.status = status,
		.opcode = wc_opcodes[wqe->opcode],
		.vendor_err = reason,
		.byte_len = status ? 0 : wqe->length,
	};

	/* The slot is free first: whoever sees the completion may post again at once. */
	softib_sq_retire(&qp->sq, true);
	completion_post(qp, qp->send_cq, &wc, false,
			softib_unpolled_add(&qp->sq.unpolled, &qp->sq.ring));
}

bool __softib_request_injected(struct softib_qp *qp, bool is_receive)
{
	struct softib_injection *injection = &qp->transport->failed_request;
	u32 status;

	if (!softib_qp_can_recover(qp) && !READ_ONCE(injection->only))
		return false;
	status = __softib_injected(qp->transport, injection, qp->qpn,
				   is_receive ? RECEIVE_STATUSES : U32_MAX);
	if (status)
		qp->injected_status = status;
	return status;
}

/* Nothing tells us of a poll, so the requester looks again, at growing intervals. */
void softib_send_hold_back(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;

	req->hold_interval_ms = clamp(2 * req->hold_interval_ms, 1U, SOFTIB_MAX_POLL_MS);
	softib_task_run_by(&req->task, ktime_add_ms(ktime_get(), req->hold_interval_ms));
}

void softib_send_done(struct softib_qp *qp)
{
	const struct softib_send_wqe *wqe = softib_sq_wqe(&qp->sq, qp->sq.oldest);

	lockdep_assert_held(&qp->req.task.lock);

	if (qp->req.next == qp->sq.oldest)
		qp->req.next++;
	if (qp->signal_all || wqe->flags & SOFTIB_WR_SIGNALED)
		complete_send(qp, IB_WC_SUCCESS, SOFTIB_OK);
	else
		softib_sq_retire(&qp->sq, false);
}

/* Only a reliable connection dies of this. The others keep receiving, in SQE. */
void softib_send_failed(struct softib_qp *qp, enum ib_wc_status status, enum softib_reason reason)
{
	enum ib_qp_state state = softib_qp_state(qp);

	lockdep_assert_held(&qp->req.task.lock);

	if (qp->service == SOFTIB_RC)
		softib_qp_fail(qp);
	else if (state != IB_QPS_ERR)
		cmpxchg(&qp->state, state, IB_QPS_SQE);

	complete_send(qp, status, reason);
	softib_send_flush(qp);
}

/* Flushes what is there now. Whoever posts more rings the doorbell again. */
void softib_send_flush(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;
	struct softib_sq *sq = &qp->sq;
	u32 waiting = softib_ring_filled_from(&sq->ring, sq->fetched);

	lockdep_assert_held(&req->task.lock);

	while (!softib_sq_idle(sq))
		complete_send(qp, IB_WC_WR_FLUSH_ERR, SOFTIB_OK);
	while (waiting--) {
		softib_sq_fetch(sq);
		complete_send(qp, IB_WC_WR_FLUSH_ERR, SOFTIB_OK);
		cond_resched();
	}

	/* Out of SQE, sending resumes behind a message that was cut short. */
	req->next = sq->fetched;
	req->unacked = req->unassigned;
	req->seq = req->unassigned;
	req->unsent = req->unassigned;
	req->deadline = 0;
	req->on_wire = false;
	req->draining = false;
}

/* A receive that an unfinished message left behind serves the next one. */
bool softib_receive_take(struct softib_qp *qp)
{
	struct softib_responder *resp = &qp->resp;
	struct softib_rq *rq = qp->rq;

	lockdep_assert_held(&resp->task.lock);

	if (resp->has_receive)
		return true;
	if (!rq->shared && !softib_unpolled_allow(&rq->unpolled, &rq->ring, qp->recv_cq, 0))
		return false;
	resp->has_receive = softib_rq_take(rq, &resp->receive);
	if (resp->has_receive && softib_request_injected(qp, true))
		resp->receive.error = SOFTIB_ERR_INJECTED;
	return resp->has_receive;
}

static void complete_receive(struct softib_qp *qp, struct ib_wc *wc, bool solicited)
{
	struct softib_rq *rq = qp->rq;

	lockdep_assert_held(&qp->resp.task.lock);

	wc->wr_id = qp->resp.receive.wr_id;
	qp->resp.has_receive = false;
	completion_post(qp, qp->recv_cq, wc, solicited,
			rq->shared ? NULL : softib_unpolled_add(&rq->unpolled, &rq->ring));
}

/* Adds to @wc what the message's last headers say, and posts it. */
void softib_receive_done(struct softib_qp *qp, struct ib_wc *wc, const struct softib_hdr *hdr)
{
	const u16 flags = softib_opcode_flags(hdr->opcode);

	if (flags & SOFTIB_HAS_IMM) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = hdr->imm;
	} else if (flags & SOFTIB_HAS_IETH) {
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = hdr->invalidate_rkey;
	}
	if (hdr->ip_checksum_ok)
		wc->wc_flags |= IB_WC_IP_CSUM_OK;
	wc->slid = hdr->slid;
	wc->sl = hdr->sl;
	complete_receive(qp, wc, hdr->solicited);
}

void softib_receive_failed(struct softib_qp *qp, enum ib_wc_status status,
			   enum softib_reason reason)
{
	struct ib_wc wc = { .status = status, .opcode = IB_WC_RECV, .vendor_err = reason };

	softib_qp_fail(qp);
	complete_receive(qp, &wc, false);
}

/* User space posts receives without a doorbell, so late ones have to be looked for. */
static void watch_for_receives(struct softib_qp *qp, bool found_some)
{
	struct softib_responder *resp = &qp->resp;
	u32 interval = found_some ? 0 : 2 * resp->flush_interval_ms;

	resp->flush_interval_ms = clamp(interval, 1U, SOFTIB_MAX_POLL_MS);
	hrtimer_start(&resp->task.timer, ms_to_ktime(resp->flush_interval_ms), HRTIMER_MODE_REL);
}

void softib_receive_flush(struct softib_qp *qp)
{
	struct softib_responder *resp = &qp->resp;
	u32 flushed = 0;

	if (resp->has_receive)
		softib_receive_failed(qp, IB_WC_WR_FLUSH_ERR, SOFTIB_OK);

	if (qp->rq->shared) {
		if (!resp->last_wqe_announced)
			softib_qp_announce(qp, IB_EVENT_QP_LAST_WQE_REACHED);
		resp->last_wqe_announced = true;
		return;
	}

	while (flushed < qp->rq->ring.mask && softib_rq_take(qp->rq, &resp->receive)) {
		softib_receive_failed(qp, IB_WC_WR_FLUSH_ERR, SOFTIB_OK);
		flushed++;
		cond_resched();
	}
	if (qp->rq->user)
		watch_for_receives(qp, flushed);
}
