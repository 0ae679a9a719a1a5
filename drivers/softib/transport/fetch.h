/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the next work request from its ring, and giving it its PSNs. None of this sleeps. */
#ifndef SOFTIB_TRANSPORT_FETCH_H
#define SOFTIB_TRANSPORT_FETCH_H

#include "proto/packet.h"
#include "transport/completion.h"

static __always_inline u32 softib_count_packets(const struct softib_qp *qp,
						const struct softib_send_wqe *wqe)
{
	if (softib_wr_among(wqe->opcode, SOFTIB_WRS_LOCAL))
		return 0;
	if (unlikely(wqe->opcode == SOFTIB_WR_LSO))
		return DIV_ROUND_UP(wqe->length, wqe->ud.lso->mss) ?: 1;
	return softib_psn_count(wqe->length, qp->attrs.mtu_shift);
}

static __always_inline struct softib_send_wqe *softib_fetch_wqe(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;
	struct softib_send_wqe *wqe;

	if (softib_qp_state(qp) != IB_QPS_RTS || !softib_sq_can_fetch(&qp->sq) ||
	    !softib_send_may_start(qp))
		return NULL;

	wqe = softib_sq_fetch(&qp->sq);
	if (unlikely(!qp->attrs.max_rd_atomic) && softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
		wqe->error = wqe->error ?: SOFTIB_ERR_NO_RD_ATOMIC;
	if (softib_request_injected(qp, false))
		wqe->error = SOFTIB_ERR_INJECTED;
	if (unlikely(wqe->error))
		softib_report(qp, wqe->error, wqe->wr_id);

	wqe->first_seq = req->unassigned;
	wqe->packets = softib_count_packets(qp, wqe);
	req->unassigned += wqe->packets;
	return wqe;
}

static __always_inline struct softib_send_wqe *softib_next_wqe(struct softib_qp *qp)
{
	if (qp->req.next != qp->sq.fetched)
		return softib_sq_wqe(&qp->sq, qp->req.next);
	return qp->strict ? NULL : softib_fetch_wqe(qp);
}

#endif /* SOFTIB_TRANSPORT_FETCH_H */
