/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTIB_TRANSPORT_OFFLOAD_H
#define SOFTIB_TRANSPORT_OFFLOAD_H

#include "transport/qp.h"

/* Whether the segment at @offset has headers that the HCA is to complete. */
static inline bool softib_offload_applies(const struct softib_send_wqe *wqe, u32 offset)
{
	return unlikely(wqe->flags & SOFTIB_WR_IP_CSUM) &&
	       (!offset || wqe->opcode == SOFTIB_WR_LSO);
}

bool softib_offload_in_place(struct softib_qp *qp, const struct softib_send_wqe *wqe, u32 offset,
			     u8 *to, u32 len);
int softib_offload_prepare(struct softib_qp *qp);
bool softib_offload(struct softib_qp *qp, struct softib_send_wqe *wqe, u32 offset);

#endif /* SOFTIB_TRANSPORT_OFFLOAD_H */
