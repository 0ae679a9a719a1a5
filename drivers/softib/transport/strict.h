/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The liberties that the specification gives an adapter, and that a strict HCA takes. Its QPs use
 * only the packet path, on which a request does not wait for the response to the one before it.
 */
#ifndef SOFTIB_TRANSPORT_STRICT_H
#define SOFTIB_TRANSPORT_STRICT_H

#include "transport/qp.h"

ktime_t softib_strict_start_time(struct softib_qp *qp);
void softib_strict_remember(struct softib_qp *qp, struct softib_send_wqe *wqe);
void softib_strict_inspect(struct softib_qp *qp, const struct softib_send_wqe *wqe);

void softib_strict_scribble(struct softib_qp *qp, struct softib_cursor to,
			    struct softib_segment *request);
bool softib_strict_write(struct softib_qp *qp, struct softib_cursor *to,
			 struct softib_segment *request);
enum softib_reason softib_strict_atomic(struct softib_qp *qp, const struct softib_hdr *hdr,
					u64 *original);

#endif /* SOFTIB_TRANSPORT_STRICT_H */
