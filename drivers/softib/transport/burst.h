/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A burst: RDMA WRITEs of one packet each, that follow each other on the direct path. They share
 * the holds on their keys, one update of the counters and one acknowledgment. A burst takes only
 * what succeeds. Anything else it leaves untouched, to travel as a segment and fail as one.
 */
#ifndef SOFTIB_TRANSPORT_BURST_H
#define SOFTIB_TRANSPORT_BURST_H

#include "transport/qp.h"

/* Starts out zeroed. */
struct softib_burst {
	struct softib_hold source, target;
	u32 writes;
	u32 bytes;	/* of payload and padding */
};

static inline bool softib_burst_suits(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	return wqe->opcode == SOFTIB_WR_WRITE && wqe->length - 1 < softib_qp_mtu(qp) &&
	       !wqe->error && !(wqe->flags & SOFTIB_WR_FENCE) &&
	       (wqe->flags & SOFTIB_WR_INLINE || wqe->sge->length == wqe->length);
}

bool softib_burst_write(struct softib_burst *burst, struct softib_qp *qp,
			const struct softib_send_wqe *wqe);
void softib_burst_end(struct softib_burst *burst, struct softib_qp *qp);

#endif /* SOFTIB_TRANSPORT_BURST_H */
