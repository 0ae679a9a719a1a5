/* SPDX-License-Identifier: GPL-2.0 */
/* The packet path: cuts segments into packets, and takes packets from a port to a QP. */
#ifndef SOFTIB_TRANSPORT_PACKET_PATH_H
#define SOFTIB_TRANSPORT_PACKET_PATH_H

#include "transport/qp.h"

void softib_inbound_receive(struct softib_client *client, u8 port_num,
			    struct softib_packet *packet);
void softib_inbound_work(struct work_struct *work);

void softib_packetize(struct softib_qp *qp, struct softib_segment *segment);
void softib_answer_fecn(struct softib_qp *qp, const struct softib_hdr *marked);

#endif /* SOFTIB_TRANSPORT_PACKET_PATH_H */
