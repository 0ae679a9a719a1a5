/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bursts: runs of packets on the direct path that share the checks which cannot change between
 * them, the holds on their keys and one acknowledgment. They are RDMA WRITEs of one packet each,
 * or the datagrams of one large send. A burst takes only what succeeds. Anything else it leaves,
 * to travel as a segment and fail as one.
 */
#ifndef SOFTIB_TRANSPORT_BURST_H
#define SOFTIB_TRANSPORT_BURST_H

#include "transport/qp.h"

static inline bool softib_burst_suits(const struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	return wqe->opcode == SOFTIB_WR_WRITE && wqe->length - 1 < softib_qp_mtu(qp) &&
	       qp->service == SOFTIB_RC && !wqe->error && !(wqe->flags & SOFTIB_WR_FENCE) &&
	       (wqe->flags & SOFTIB_WR_INLINE || wqe->sge->length == wqe->length);
}

u32 softib_burst_writes(struct softib_qp *qp, const struct softib_send_wqe *wqe);
u32 softib_burst_datagrams(struct softib_qp *qp, struct softib_send_wqe *wqe, u32 offset);

#endif /* SOFTIB_TRANSPORT_BURST_H */
