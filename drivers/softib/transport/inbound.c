// SPDX-License-Identifier: GPL-2.0

#include "proto/packet.h"
#include "transport/address.h"
#include "transport/completion.h"
#include "transport/datagram.h"
#include "transport/mcast.h"
#include "transport/migration.h"
#include "transport/packet_path.h"
#include "transport/responder.h"

/* One ACK answers up to this many requests for one, if they are waiting together. */
#define MAX_ACKS_COALESCED	8

static void inbound_enqueue(struct softib_qp *qp, struct softib_packet *packet, bool migrating)
{
	const u16 flags = softib_opcode_flags(packet->hdr.opcode);
	struct softib_task *task = flags & SOFTIB_IS_RESPONSE ? &qp->req.task : &qp->resp.task;

	if (softib_inbox_add(&task->inbox, packet)) {
		softib_task_kick(migrating ? &qp->req.task : task);
	} else {
		softib_report(qp, SOFTIB_ERR_INBOX_FULL, packet->hdr.slid);
		softib_packet_free(packet);
	}
}

static void enqueue_copy(struct softib_qp *qp, const struct softib_packet *packet)
{
	const struct softib_hdr *hdr = &packet->hdr;
	struct softib_packet *copy;

	if (qp->block_loopback && hdr->src_qpn == qp->qpn &&
	    softib_port_has_lid(READ_ONCE(qp->port), hdr->slid))
		return;

	copy = softib_packet_clone(packet, GFP_ATOMIC | __GFP_NOWARN);
	if (copy)
		inbound_enqueue(qp, copy, false);
	else
		softib_report(qp, SOFTIB_ERR_NO_MEMORY, hdr->payload_len);
}

static void inbound_becn(struct softib_qp *qp, struct softib_hdr *hdr)
{
	if (qp->service != SOFTIB_UD)
		hdr->src_qpn = READ_ONCE(qp->attrs.dest_qpn);
	softib_pacer_slow_down(&qp->pacer, READ_ONCE(qp->port), hdr, qp->service);
}

/* The port operation: under RCU, in any context. Takes @packet. */
void softib_inbound_receive(struct softib_client *client, u8 port_num,
			    struct softib_packet *packet)
{
	struct softib_transport *transport = to_softib_transport(client);
	const struct softib_hdr *hdr = &packet->hdr;
	const enum softib_service service = hdr->opcode & SOFTIB_SERVICE_MASK;
	enum softib_arrival arrival = SOFTIB_ARRIVED_ASTRAY;
	struct softib_qp *qp = NULL;

	softib_count(transport, port_num, SOFTIB_RECEIVED_PACKETS);

	if (!softib_lid_is_multicast(hdr->dlid)) {
		qp = softib_qp_get(transport, port_num, hdr->dest_qpn);
	} else if (service == SOFTIB_UD && hdr->has_grh && hdr->dest_qpn == SOFTIB_QPN_MULTICAST) {
		softib_mcast_for_each(transport, port_num, packet, enqueue_copy);
		softib_packet_free(packet);
		return;
	}

	if (qp && unlikely(hdr->becn))
		inbound_becn(qp, &packet->hdr);
	if (qp && qp->service == service)
		arrival = softib_migration_receive(qp, port_num, hdr);
	if (arrival != SOFTIB_ARRIVED_ASTRAY) {
		inbound_enqueue(qp, packet, arrival == SOFTIB_ARRIVED_MIGRATING);
	} else if (hdr->opcode == SOFTIB_CNP) {
		softib_packet_free(packet);
	} else {
		softib_transport_report(transport, port_num, hdr->dest_qpn, SOFTIB_ERR_NO_SUCH_QP,
					hdr->slid);
		softib_packet_free(packet);
	}
	if (qp)
		softib_qp_put(qp);
}

static void send_reply(struct softib_qp *qp)
{
	struct softib_segment *reply = &qp->resp.reply;

	softib_address_peer(qp, &reply->hdr);
	softib_packetize(qp, reply);
	if (reply->data.fault) {
		softib_respond_read_failed(qp);
		softib_packetize(qp, reply);
	}
}

/* A strict responder lets WRITEs and SENDs pass a READ. This keeps the reply that is ready. */
static void answer_late_read(struct softib_qp *qp)
{
	struct softib_responder *resp = &qp->resp;
	struct softib_segment ready;

	if (likely(!resp->has_late_read))
		return;
	resp->has_late_read = false;
	ready = resp->reply;
	softib_respond_read(qp, &resp->late_read);
	send_reply(qp);
	resp->reply = ready;
}

/* Packets that wait together were in flight together. The pieces of a long READ count once. */
static void count_unanswered(struct softib_responder *resp, struct softib_segment *request)
{
	const struct softib_hdr *hdr = &request->hdr;

	if (hdr->psn != resp->psn)
		return;
	if (!resp->unanswered || hdr->va != resp->read_end)
		request->unanswered = resp->unanswered++;
	resp->read_end = hdr->dma_len == SOFTIB_SEGMENT_BYTES ? hdr->va + hdr->dma_len : U64_MAX;
}

static void respond_to_packet(void *context, struct softib_segment *request)
{
	const u16 flags = softib_opcode_flags(request->hdr.opcode);
	struct softib_qp *qp = context;
	struct softib_responder *resp = &qp->resp;
	const struct softib_hdr *reply = &resp->reply.hdr;

	if (unlikely(request->hdr.fecn) && softib_qp_receives(qp))
		softib_answer_fecn(qp, &request->hdr);
	if (qp->service == SOFTIB_UD) {
		softib_datagram_receive(qp, request);
		return;
	}
	request->unanswered = 0;
	if (flags & (SOFTIB_IS_READ | SOFTIB_IS_ATOMIC)) {
		answer_late_read(qp);
		count_unanswered(resp, request);
	}
	if (!softib_respond(qp, request))
		return;
	if (unlikely(qp->strict) && reply->opcode == SOFTIB_READ_RESPONSE_ONLY) {
		resp->late_read = request->hdr;
		resp->has_late_read = true;
		return;
	}
	if (reply->opcode == SOFTIB_ACKNOWLEDGE && reply->syndrome == SOFTIB_ACK_NO_CREDITS) {
		if (++resp->acks_owed < MAX_ACKS_COALESCED)
			return;
		resp->acks_owed = 0;
	}
	answer_late_read(qp);
	send_reply(qp);
}

void softib_inbound_work(struct work_struct *work)
{
	struct softib_qp *qp = container_of(work, struct softib_qp, resp.task.work);
	struct softib_responder *resp = &qp->resp;

	mutex_lock(&resp->task.lock);
	resp->unanswered = 0;
	softib_inbox_drain(&resp->task.inbox, respond_to_packet, qp);
	answer_late_read(qp);
	if (resp->acks_owed) {
		resp->acks_owed = 0;
		softib_respond_ack(qp);
		send_reply(qp);
	}
	if (softib_qp_state(qp) == IB_QPS_ERR)
		softib_receive_flush(qp);
	mutex_unlock(&resp->task.lock);
}
