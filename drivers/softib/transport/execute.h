/* SPDX-License-Identifier: GPL-2.0 */
/* What a connected QP's responder does to memory and receives for one request. */
#ifndef SOFTIB_TRANSPORT_EXECUTE_H
#define SOFTIB_TRANSPORT_EXECUTE_H

#include "transport/qp.h"

enum softib_outcome {
	SOFTIB_EXECUTED,
	SOFTIB_ABANDONED,	/* the sender's own memory failed: as if nothing had come */
	SOFTIB_NOT_READY,
	SOFTIB_INVALID,
	SOFTIB_DENIED,
	/* These are the fault of the receive. */
	SOFTIB_RECEIVE_TOO_SHORT,
	SOFTIB_RECEIVE_UNUSABLE,
	SOFTIB_INVALIDATE_FAILED,
};

enum softib_outcome softib_execute(struct softib_qp *qp, struct softib_segment *request);
enum softib_outcome softib_execute_read(struct softib_qp *qp, const struct softib_hdr *hdr);
enum softib_outcome softib_execute_fail(struct softib_qp *qp, enum softib_outcome outcome,
					enum softib_reason reason, u32 detail);

#endif /* SOFTIB_TRANSPORT_EXECUTE_H */
