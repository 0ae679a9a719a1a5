// SPDX-License-Identifier: GPL-2.0
/* This file is the receiving end of the packet path: it finds a QP, and runs its responder. */

#include "transport/internal.h"

/* One ACK answers up to this many requests for one, if they are waiting together. */
#define MAX_ACKS_COALESCED	8

static void inbound_enqueue(struct softib_qp *qp, struct softib_packet *packet, bool migrating)
{
	const u16 flags = softib_opcode_flags(packet->hdr.opcode);
	struct softib_task *task = flags & SOFTIB_IS_RESPONSE ? &qp->req.task : &qp->resp.task;

	softib_vport_count(qp->spec.vport, SOFTIB_RCV, &packet->hdr, 1,
			   softib_packet_bytes(&packet->hdr));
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

	if (qp->spec.block_loopback && hdr->src_qpn == qp->qpn &&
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
	if (qp->spec.service != SOFTIB_UD)
		hdr->src_qpn = READ_ONCE(qp->attrs.dest_qpn);
	softib_pacer_slow_down(&qp->pacer, READ_ONCE(qp->port), hdr, qp->spec.service);
}

/* Takes a packet that has reached a port. This runs under RCU, and may not sleep. */
void softib_transport_receive(struct softib_client *client, u8 port_num,
			      struct softib_packet *packet)
{
	struct softib_transport *transport = to_softib_transport(client);
	const struct softib_hdr *hdr = &packet->hdr;
	const enum softib_service service = hdr->opcode & SOFTIB_SERVICE_MASK;
	enum softib_arrival arrival = SOFTIB_ARRIVED_ASTRAY;
	struct softib_qp *qp = NULL;

	softib_count(transport, port_num, SOFTIB_RECEIVED_PACKETS);

	if (!softib_lid_is_multicast(hdr->dlid)) {
		qp = softib_qp_get(transport, port_num, hdr->vport, hdr->dest_qpn);
	} else if (service == SOFTIB_UD && hdr->has_grh && hdr->dest_qpn == SOFTIB_QPN_MULTICAST) {
		softib_mcast_for_each(transport, port_num, packet, enqueue_copy);
		softib_packet_free(packet);
		return;
	}

	if (qp && unlikely(hdr->becn))
		inbound_becn(qp, &packet->hdr);
	if (qp && qp->spec.service == service && qp->spec.xrc == hdr->xrc)
		arrival = softib_check_arrival(qp, port_num, hdr);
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

/* A WRITE is not acknowledged until all of it has landed. */
static bool bytes_are_held_back(struct softib_qp *qp)
{
	return unlikely(qp->strict) && softib_qp_receives(qp) && softib_strict_holds_back(qp);
}

static void land_late_bytes(struct softib_qp *qp)
{
	if (unlikely(qp->strict))
		softib_strict_land(qp);
}

/* If a READ's memory has gone meanwhile, the requester asks again and is then refused. */
static void send_reply(struct softib_qp *qp)
{
	land_late_bytes(qp);
	softib_address_peer(qp, &qp->resp.reply.hdr);
	softib_packetize(qp, &qp->resp.reply);
}

/* A strict responder lets WRITEs and SENDs pass a READ. Their ACK must survive its answer. */
static void answer_late_read(struct softib_qp *qp)
{
	const struct softib_hdr *read = qp->strict ? softib_strict_take_read(qp) : NULL;
	struct softib_hdr ack;

	if (likely(!read))
		return;
	ack = qp->resp.reply.hdr;
	if (softib_respond_read(qp, read) == SOFTIB_REPLIED)
		send_reply(qp);
	qp->resp.reply.hdr = ack;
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

/* Returns false if the packet has to wait for a page. */
static bool respond_to_packet(struct softib_qp *qp, struct softib_segment *request)
{
	const u16 flags = softib_opcode_flags(request->hdr.opcode);
	struct softib_responder *resp = &qp->resp;
	const struct softib_hdr *reply = &resp->reply.hdr;
	enum softib_response response;

	if (unlikely(request->hdr.fecn) && softib_qp_receives(qp))
		softib_answer_fecn(qp, &request->hdr);
	if ((flags & (SOFTIB_IS_WRITE | SOFTIB_HAS_IMM)) != SOFTIB_IS_WRITE)
		land_late_bytes(qp);
	request->unanswered = 0;
	if (flags & (SOFTIB_IS_READ | SOFTIB_IS_ATOMIC)) {
		answer_late_read(qp);
		count_unanswered(resp, request);
	}

	response = softib_respond(qp, request);
	if (response != SOFTIB_REPLIED)
		return response == SOFTIB_SILENT;

	if (unlikely(qp->strict) && reply->opcode == SOFTIB_READ_RESPONSE_ONLY) {
		softib_strict_delay_read(qp, &request->hdr);
		return true;
	}
	if (softib_reply_is_ack(reply)) {
		if (++resp->acks_owed < MAX_ACKS_COALESCED || bytes_are_held_back(qp))
			return true;
		resp->acks_owed = 0;
	}
	answer_late_read(qp);
	send_reply(qp);
	return true;
}

/* Places what has been held back, and sends the ACK that is owed. */
static void settle(struct softib_qp *qp)
{
	land_late_bytes(qp);
	if (!qp->resp.acks_owed)
		return;
	qp->resp.acks_owed = 0;
	softib_respond_ack(qp);
	send_reply(qp);
}

void softib_inbound_work(struct work_struct *work)
{
	struct softib_qp *qp = container_of(work, struct softib_qp, resp.task.work);
	struct softib_responder *resp = &qp->resp;

	mutex_lock(&resp->task.lock);
	resp->unanswered = 0;
	/* The page wakes this work. If it is slow, a reliable requester must hear of that. */
	if (!softib_inbox_drain(&resp->task.inbox, respond_to_packet, qp) &&
	    qp->spec.service == SOFTIB_RC)
		softib_task_run_by(&resp->task, ktime_add_ms(ktime_get(), SOFTIB_PAGE_PATIENCE_MS));
	answer_late_read(qp);
	if (!bytes_are_held_back(qp))
		settle(qp);
	if (softib_qp_state(qp) == SOFTIB_QP_ERR)
		softib_receive_flush(qp);
	softib_task_unlock(&resp->task);
}
