// SPDX-License-Identifier: GPL-2.0
/* This file takes a receive for a message, and ends it: in success, in error, or in a flush. */

#include <linux/sched.h>

#include "transport/internal.h"

/*
 * Points the responder's destination at the start of its receive. A receive that an unfinished
 * message left behind serves the next one.
 */
bool softib_receive_take(struct softib_qp *qp)
{
	struct softib_responder *resp = &qp->resp;

	lockdep_assert_held(&resp->task.lock);

	if (!resp->has_receive)
		resp->has_receive = qp->spec.ops->fetch_receive(qp, resp->receive);
	softib_cursor_sges(&resp->task.destination, resp->receive->sge, &resp->task.memory,
			   qp->spec.receive_pd, SOFTIB_ACCESS_LOCAL_WRITE);
	return resp->has_receive;
}

static void receive_complete(struct softib_qp *qp, struct softib_cqe *cqe)
{
	lockdep_assert_held(&qp->resp.task.lock);

	cqe->wr_id = qp->resp.receive->wr_id;
	cqe->is_receive = true;
	qp->resp.has_receive = false;
	softib_qp_complete(qp, cqe);
}

/* Adds to @cqe what the message's last headers say, and delivers it. */
void softib_receive_done(struct softib_qp *qp, struct softib_cqe *cqe, const struct softib_hdr *hdr)
{
	const u16 flags = softib_opcode_flags(hdr->opcode);

	cqe->opcode = SOFTIB_WR_SEND;
	if (flags & SOFTIB_HAS_IMM) {
		cqe->opcode = flags & SOFTIB_IS_WRITE ? SOFTIB_WR_WRITE_IMM : SOFTIB_WR_SEND_IMM;
		cqe->imm = hdr->imm;
	} else if (flags & SOFTIB_HAS_IETH) {
		cqe->opcode = SOFTIB_WR_SEND_INV;
		cqe->invalidated_key = hdr->invalidate_rkey;
	}
	cqe->checksum_ok = hdr->ip_checksum_ok;
	cqe->solicited = hdr->solicited;
	cqe->slid = hdr->slid;
	cqe->sl = hdr->sl;
	receive_complete(qp, cqe);
}

void softib_receive_failed(struct softib_qp *qp, enum softib_status status,
			   enum softib_reason reason)
{
	struct softib_cqe cqe = { .status = status, .reason = reason, .opcode = SOFTIB_WR_SEND };

	softib_qp_fail(qp);
	receive_complete(qp, &cqe);
}

void softib_receive_flush(struct softib_qp *qp)
{
	struct softib_responder *resp = &qp->resp;
	u32 left;

	if (resp->has_receive)
		softib_receive_failed(qp, SOFTIB_WC_FLUSH_ERR, SOFTIB_OK);

	if (qp->spec.shared_receives) {
		if (!resp->last_wqe_announced)
			softib_qp_announce(qp, SOFTIB_EVENT_LAST_WQE);
		resp->last_wqe_announced = true;
		return;
	}

	for (left = qp->spec.receive_depth; left && softib_receive_take(qp); left--) {
		softib_receive_failed(qp, SOFTIB_WC_FLUSH_ERR, SOFTIB_OK);
		resp->task.poll_ms = 0;
		cond_resched();
	}
	/* User space posts receives without a doorbell, so late ones have to be looked for. */
	if (qp->spec.user)
		softib_task_poll(&resp->task);
}
