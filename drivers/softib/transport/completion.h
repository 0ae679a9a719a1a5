/* SPDX-License-Identifier: GPL-2.0 */
/* How work requests end: in success, in error, or in a flush. */
#ifndef SOFTIB_TRANSPORT_COMPLETION_H
#define SOFTIB_TRANSPORT_COMPLETION_H

#include "transport/qp.h"

bool __softib_request_injected(struct softib_qp *qp, bool is_receive);

/* Counts a request that is about to run, and says whether it is the one to fail. */
static inline bool softib_request_injected(struct softib_qp *qp, bool is_receive)
{
	return unlikely(READ_ONCE(qp->transport->failed_request.what)) &&
	       __softib_request_injected(qp, is_receive);
}

void softib_send_hold_back(struct softib_qp *qp);

static inline bool softib_send_may_start(struct softib_qp *qp)
{
	const struct softib_sq *sq = &qp->sq;

	if (!softib_unpolled_allow(&sq->unpolled, &sq->ring, qp->send_cq,
				   sq->fetched - sq->oldest)) {
		softib_send_hold_back(qp);
		return false;
	}
	qp->req.hold_interval_ms = 0;
	return true;
}

/* These act on the oldest send. */
void softib_send_done(struct softib_qp *qp);
void softib_send_failed(struct softib_qp *qp, enum ib_wc_status status, enum softib_reason reason);
void softib_send_flush(struct softib_qp *qp);

/* These act on the responder's current receive. */
bool softib_receive_take(struct softib_qp *qp);
void softib_receive_done(struct softib_qp *qp, struct ib_wc *wc, const struct softib_hdr *hdr);
void softib_receive_failed(struct softib_qp *qp, enum ib_wc_status status,
			   enum softib_reason reason);
void softib_receive_flush(struct softib_qp *qp);

#endif /* SOFTIB_TRANSPORT_COMPLETION_H */
