// SPDX-License-Identifier: GPL-2.0
/* This file is the sending end of the packet path. */

#include "link/capture.h"
#include "transport/internal.h"

/* Reclaim must not start I/O, which may need this QP. A packet without memory is a lost one. */
#define PACKET_GFP	(GFP_NOIO | __GFP_NOWARN)

static void flow_has_room(void *task)
{
	softib_task_kick(task);
}

static struct softib_flow *flow_of(struct softib_qp *qp, enum softib_flow_kind kind)
{
	return softib_pacer_flow(&qp->pacer, kind, flow_has_room, &qp->req.task);
}

static struct softib_packet *packetize_cut(struct softib_qp *qp, struct softib_segment *segment,
					   u32 offset, u32 len)
{
	const bool last = offset + len == segment->hdr.payload_len;
	struct softib_packet *packet = softib_packet_alloc(len, PACKET_GFP);
	struct softib_cursor to;

	if (!packet) {
		softib_report(qp, SOFTIB_ERR_NO_MEMORY, len);
		return NULL;
	}

	packet->hdr = segment->hdr;
	packet->hdr.opcode = softib_opcode_slice(segment->hdr.opcode, !offset, last);
	packet->hdr.psn = softib_psn_add(segment->hdr.psn, offset >> qp->attrs.mtu_shift);
	packet->hdr.payload_len = len;
	packet->hdr.solicited &= last;
	packet->hdr.ack_req &= last;
	if (segment == &qp->req.segment)
		packet->flow = flow_of(qp, SOFTIB_FLOW_REQUESTS);
	else
		packet->flow = flow_of(qp, SOFTIB_FLOW_RESPONSES);

	softib_cursor_buffer(&to, packet->payload);
	if (!len || softib_copy(&to, &segment->data, len))
		return packet;
	softib_packet_free(packet);
	return NULL;
}

/* Nothing sleeps between its packets, so that the receiver is woken once for the whole train. */
static void send_train(struct softib_qp *qp, struct list_head *train)
{
	struct softib_packet *packet, *next;

	list_for_each_entry_safe(packet, next, train, link) {
		softib_count(qp->transport, qp->port_num, SOFTIB_SENT_PACKETS);
		softib_vport_count(qp->spec.vport, SOFTIB_XMIT, &packet->hdr, 1,
				   softib_packet_bytes(&packet->hdr));
		softib_port_send(qp->port, packet);
	}
	INIT_LIST_HEAD(train);
	softib_capture_yield();
}

/* Sends @segment an MTU at a time. Stops, with segment->data.fault set, if its memory has gone. */
void softib_packetize(struct softib_qp *qp, struct softib_segment *segment)
{
	const u32 total = segment->hdr.payload_len;
	LIST_HEAD(train);
	u32 offset = 0;

	if (!segment->hdr.dlid)
		softib_report(qp, SOFTIB_ERR_DLID_ZERO, 0);

	do {
		u32 len = min(total - offset, softib_qp_mtu(qp));
		struct softib_packet *packet = packetize_cut(qp, segment, offset, len);

		if (!packet)
			break;
		list_add_tail(&packet->link, &train);
		offset += len;
		if (IS_ALIGNED(offset, SOFTIB_SEGMENT_BYTES))
			send_train(qp, &train);
	} while (offset < total);
	send_train(qp, &train);
}

/* Tells the sender of a packet that a switch has marked to slow down. */
void softib_answer_fecn(struct softib_qp *qp, const struct softib_hdr *marked)
{
	struct softib_packet *packet = softib_packet_alloc(SOFTIB_CNP_BYTES, PACKET_GFP);

	if (!packet)
		return;
	packet->hdr = (struct softib_hdr){
		.dlid = marked->slid,
		.slid = softib_port_lid(qp->port),
		.sl = marked->sl,
		.opcode = SOFTIB_CNP,
		.becn = true,
		.pkey = softib_port_pkey(qp->port, qp->attrs.path.pkey_index),
		.dest_qpn = qp->spec.service == SOFTIB_UD ? marked->src_qpn : qp->attrs.dest_qpn,
		.payload_len = SOFTIB_CNP_BYTES,
	};
	memset(packet->payload, 0, SOFTIB_CNP_BYTES);
	packet->flow = flow_of(qp, SOFTIB_FLOW_RESPONSES);
	softib_port_send(qp->port, packet);
}
