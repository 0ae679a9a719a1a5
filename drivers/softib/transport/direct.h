/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The direct path: a call into the other QP's responder, and one copy. It
 * serves only the clean case. Whatever has to be dropped, delayed, captured or
 * multiplied on its way goes as packets.
 */
#ifndef SOFTIB_TRANSPORT_DIRECT_H
#define SOFTIB_TRANSPORT_DIRECT_H

#include "transport/qp.h"

struct softib_qp *softib_direct_open(struct softib_qp *qp, const struct softib_hdr *hdr);
void softib_direct_send(struct softib_qp *qp, struct softib_qp *peer,
			struct softib_segment *segment);

static inline void softib_direct_close(struct softib_qp *qp)
{
	struct softib_qp *peer = qp->req.peer;

	if (!peer)
		return;
	qp->req.peer = NULL;
	mutex_unlock(&peer->resp.task.lock);
	softib_qp_put(peer);
}

#endif /* SOFTIB_TRANSPORT_DIRECT_H */
