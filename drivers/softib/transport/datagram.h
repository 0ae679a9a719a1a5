/* SPDX-License-Identifier: GPL-2.0 */
/* Unreliable datagrams, those of QP0 and QP1 included. */
#ifndef SOFTIB_TRANSPORT_DATAGRAM_H
#define SOFTIB_TRANSPORT_DATAGRAM_H

#include "transport/qp.h"

enum softib_reason softib_datagram_address(struct softib_qp *qp, struct softib_send_wqe *wqe,
					   struct softib_hdr *hdr);
void softib_datagram_deliver(struct softib_qp *qp, const struct softib_hdr *hdr, u16 pkey_index);
void softib_datagram_receive(struct softib_qp *qp, struct softib_segment *datagram);

#endif /* SOFTIB_TRANSPORT_DATAGRAM_H */
