// SPDX-License-Identifier: GPL-2.0

#include "proto/packet.h"
#include "transport/address.h"
#include "transport/completion.h"
#include "transport/execute.h"
#include "transport/responder.h"

/* What the requester is told, and how a receive that the request had taken ends */
static const struct {
	u8 syndrome;
	enum ib_wc_status status;
} failures[] = {
	[SOFTIB_INVALID]		= { SOFTIB_NAK_INVALID_REQUEST, IB_WC_REM_INV_REQ_ERR },
	[SOFTIB_DENIED]			= { SOFTIB_NAK_ACCESS, IB_WC_LOC_ACCESS_ERR },
	[SOFTIB_RECEIVE_TOO_SHORT]	= { SOFTIB_NAK_INVALID_REQUEST, IB_WC_LOC_LEN_ERR },
	[SOFTIB_RECEIVE_UNUSABLE]	= { SOFTIB_NAK_OPERATIONAL, IB_WC_LOC_PROT_ERR },
	[SOFTIB_INVALIDATE_FAILED]	= { SOFTIB_NAK_ACCESS, IB_WC_MW_BIND_ERR },
};

static bool responder_reply(struct softib_qp *qp, enum softib_operation operation, u8 syndrome,
			    u32 psn)
{
	struct softib_segment *segment = &qp->resp.reply;

	segment->hdr.opcode = SOFTIB_RC | operation;
	segment->hdr.psn = psn;
	segment->hdr.syndrome = syndrome;
	segment->hdr.msn = qp->resp.msn & SOFTIB_PSN_MASK;
	segment->hdr.payload_len = 0;
	segment->data.fault = SOFTIB_OK;
	return true;
}

/* Acknowledges all that has been executed. */
void softib_respond_ack(struct softib_qp *qp)
{
	responder_reply(qp, SOFTIB_ACKNOWLEDGE, SOFTIB_ACK_NO_CREDITS,
			softib_psn_add(qp->resp.psn, SOFTIB_PSN_MASK));
}

static bool reply_read(struct softib_qp *qp, u32 psn)
{
	struct softib_responder *resp = &qp->resp;

	responder_reply(qp, SOFTIB_READ_RESPONSE_ONLY, SOFTIB_ACK_NO_CREDITS, psn);
	resp->reply.hdr.payload_len = resp->range.length;
	softib_cursor_sges(&resp->reply.data, &resp->range, &qp->key_user, IB_ACCESS_REMOTE_READ);
	return true;
}

/* A result that is no longer kept is one that the requester already has. */
static bool reply_atomic(struct softib_qp *qp, u32 psn)
{
	struct softib_responder *resp = &qp->resp;
	u8 age;

	for (age = 1; age <= SOFTIB_MAX_RD_ATOMIC; age++) {
		const struct softib_atomic_result *result =
			&resp->atomics[(u8)(resp->next_atomic - age) % SOFTIB_MAX_RD_ATOMIC];

		if (result->valid && result->psn == psn) {
			resp->reply.hdr.original = result->original;
			return responder_reply(qp, SOFTIB_ATOMIC_ACKNOWLEDGE, SOFTIB_ACK_NO_CREDITS,
					       psn);
		}
	}
	return false;
}

/* The error reaches this side's consumer once: through a receive, or else as an event. */
static bool reply_fatal(struct softib_qp *qp, enum softib_outcome outcome, u32 psn)
{
	const enum softib_reason reason = qp->resp.reason;
	const bool about_memory = outcome == SOFTIB_DENIED ||
				  reason == SOFTIB_ERR_ATOMIC_MISALIGNED;

	if (qp->resp.has_receive)
		softib_receive_failed(qp, failures[outcome].status, reason);
	else if (softib_qp_fail(qp))
		softib_qp_announce(qp, about_memory ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_REQ_ERR);
	return responder_reply(qp, SOFTIB_ACKNOWLEDGE, failures[outcome].syndrome, psn);
}

/* Replaces a READ's reply whose memory went away between the check and the copy. */
void softib_respond_read_failed(struct softib_qp *qp)
{
	struct softib_responder *resp = &qp->resp;

	softib_execute_fail(qp, SOFTIB_DENIED, resp->reply.data.fault, resp->range.lkey);
	reply_fatal(qp, SOFTIB_DENIED, resp->reply.hdr.psn);
}

static u32 psns_taken(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	return softib_psn_count(hdr->opcode == SOFTIB_READ_REQUEST ? hdr->dma_len :
								     hdr->payload_len,
				qp->attrs.mtu_shift);
}

static bool respond_expected(struct softib_qp *qp, struct softib_segment *request, u16 flags)
{
	const enum softib_outcome outcome = softib_execute(qp, request);
	const struct softib_hdr *hdr = &request->hdr;
	struct softib_responder *resp = &qp->resp;

	/* After an RNR NAK, what is already on its way earns no sequence NAK. */
	resp->nak_sent = outcome == SOFTIB_NOT_READY;
	if (outcome == SOFTIB_NOT_READY)
		return responder_reply(qp, SOFTIB_ACKNOWLEDGE,
				       SOFTIB_AETH_RNR | qp->attrs.min_rnr_timer, hdr->psn);
	if (outcome == SOFTIB_ABANDONED)
		return false;
	if (outcome)
		return reply_fatal(qp, outcome, hdr->psn);

	resp->psn = softib_psn_add(hdr->psn, psns_taken(qp, hdr));
	if (flags & SOFTIB_IS_LAST)
		resp->msn++;

	if (flags & SOFTIB_IS_READ)
		return reply_read(qp, hdr->psn);
	if (flags & SOFTIB_IS_ATOMIC)
		return reply_atomic(qp, hdr->psn);
	if (hdr->ack_req)
		softib_respond_ack(qp);
	return hdr->ack_req;
}

/* Answers a READ that has been counted already. */
bool softib_respond_read(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const enum softib_outcome outcome = softib_execute_read(qp, hdr);

	return outcome ? reply_fatal(qp, outcome, hdr->psn) : reply_read(qp, hdr->psn);
}

/* Only a READ runs again. Anything else just has its response repeated. */
static bool respond_duplicate(struct softib_qp *qp, const struct softib_hdr *hdr, u16 flags)
{
	softib_report(qp, SOFTIB_ERR_DUPLICATE_REQUEST, hdr->psn);
	if (flags & SOFTIB_IS_ATOMIC)
		return reply_atomic(qp, hdr->psn);
	if (!(flags & SOFTIB_IS_READ)) {
		softib_respond_ack(qp);
		return true;
	}

	return psns_taken(qp, hdr) <= softib_psn_diff(qp->resp.psn, hdr->psn) &&
	       softib_respond_read(qp, hdr);
}

static bool respond_reliable(struct softib_qp *qp, struct softib_segment *request, u16 flags)
{
	struct softib_responder *resp = &qp->resp;
	const s32 ahead = softib_psn_diff(request->hdr.psn, resp->psn);

	if (likely(!ahead))
		return respond_expected(qp, request, flags);
	if (ahead < 0)
		return respond_duplicate(qp, &request->hdr, flags);
	if (resp->nak_sent)
		return false;

	softib_report(qp, SOFTIB_ERR_OUT_OF_SEQUENCE, request->hdr.psn);
	resp->nak_sent = true;
	return responder_reply(qp, SOFTIB_ACKNOWLEDGE, SOFTIB_NAK_SEQUENCE, resp->psn);
}

/* Any gap or refusal loses the rest of that message, and the next FIRST starts afresh. */
static void respond_unreliable(struct softib_qp *qp, struct softib_segment *request, u16 flags)
{
	const struct softib_hdr *hdr = &request->hdr;
	struct softib_responder *resp = &qp->resp;
	enum softib_outcome outcome;

	if (hdr->psn != resp->psn) {
		softib_report(qp, SOFTIB_ERR_OUT_OF_SEQUENCE, hdr->psn);
		resp->message = 0;
	}
	resp->psn = softib_psn_add(hdr->psn, psns_taken(qp, hdr));

	if (flags & SOFTIB_IS_FIRST)
		resp->message = 0;
	else if (!resp->message)
		return;

	outcome = softib_execute(qp, request);
	if (outcome)
		resp->message = 0;
	if (outcome >= SOFTIB_RECEIVE_TOO_SHORT)
		softib_receive_failed(qp, failures[outcome].status, resp->reason);
}

/* Returns whether there is a reply. */
bool softib_respond(struct softib_qp *qp, struct softib_segment *request)
{
	const u16 flags = softib_opcode_flags(request->hdr.opcode);

	lockdep_assert_held(&qp->resp.task.lock);

	if (!softib_admit_peer(qp, &request->hdr))
		return false;

	if (unlikely(!qp->resp.established)) {
		qp->resp.established = true;
		if (softib_qp_state(qp) == IB_QPS_RTR)
			softib_qp_announce(qp, IB_EVENT_COMM_EST);
	}

	if (qp->service == SOFTIB_RC)
		return respond_reliable(qp, request, flags);
	respond_unreliable(qp, request, flags);
	return false;
}
