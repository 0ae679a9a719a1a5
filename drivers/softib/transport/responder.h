/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The responder of a connected QP: it puts requests in sequence and gives each
 * its response. A reply is left in resp.reply, for the path to address and move.
 */
#ifndef SOFTIB_TRANSPORT_RESPONDER_H
#define SOFTIB_TRANSPORT_RESPONDER_H

#include "transport/qp.h"

bool softib_respond(struct softib_qp *qp, struct softib_segment *request);
bool softib_respond_read(struct softib_qp *qp, const struct softib_hdr *hdr);
void softib_respond_ack(struct softib_qp *qp);
void softib_respond_read_failed(struct softib_qp *qp);

#endif /* SOFTIB_TRANSPORT_RESPONDER_H */
