// SPDX-License-Identifier: GPL-2.0
/*
 * The direct path is a call into the other QP's responder, and one copy. It serves only the clean
 * case. Whatever has to be dropped, delayed, captured or multiplied on its way goes as packets.
 */

#include "transport/internal.h"

static bool route_fits(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const u32 largest = qp->spec.service == SOFTIB_UD ? hdr->payload_len : softib_qp_mtu(qp);

	return largest <= qp->req.task.route.mtu;
}

/* Returns, with a reference, the QP that @hdr reaches on a clean route, unless it is strict. */
static struct softib_qp *peer_get(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	struct softib_client *client = NULL;
	struct softib_qp *peer = NULL;
	struct softib_port *port;

	rcu_read_lock();
	port = softib_route_resolve(&qp->req.task.route, qp->port, hdr);
	if (port && route_fits(qp, hdr))
		client = softib_port_client(port);
	if (client &&
	    !(hdr->dest_qpn == SOFTIB_QPN_GSI && to_softib_transport(client)->steers_mads))
		peer = softib_qp_get(to_softib_transport(client), softib_port_number(port), 0,
				     hdr->dest_qpn);
	rcu_read_unlock();
	if (!peer || !peer->strict)
		return peer;
	softib_qp_put(peer);
	return NULL;
}

/* A reply follows the responder's own address, which need not lead back to the requester. */
static bool peer_replies(struct softib_qp *peer, const struct softib_qp *qp)
{
	struct softib_route *route = &peer->resp.task.route;
	struct softib_hdr *hdr = &peer->resp.reply.hdr;

	softib_address_peer(peer, hdr);
	if (hdr->dest_qpn != qp->qpn || hdr->slid != qp->attrs.path.av.dlid)
		return false;

	if (unlikely(!softib_route_is_current(route, peer->port, hdr))) {
		rcu_read_lock();
		softib_route_walk(route, peer->port, hdr);
		rcu_read_unlock();
	}
	return route->to == qp->port && softib_qp_mtu(qp) <= route->mtu;
}

static bool peer_is_ready(struct softib_qp *peer, const struct softib_qp *qp)
{
	const enum softib_migration migration = READ_ONCE(qp->migration);
	const enum softib_service service = qp->spec.service;

	if (peer->spec.service != service || peer->spec.xrc != qp->spec.xrc ||
	    !softib_qp_receives(peer))
		return false;
	/* Only packets arm a QP, or make it follow its peer to another path. */
	if (migration == SOFTIB_REARM || migration != READ_ONCE(peer->migration))
		return false;
	if (service != SOFTIB_UD && peer->attrs.mtu_shift != qp->attrs.mtu_shift)
		return false;
	if (service == SOFTIB_RC)
		return peer_replies(peer, qp);
	/* Without acknowledgments, only an empty inbox shows that nothing is overtaken. */
	return softib_inbox_empty(&peer->resp.task.inbox);
}

/* Counts the packets that a segment stands for at each port, if the route lets them pass. */
static inline bool direct_charge(const struct softib_qp *qp, const struct softib_qp *to,
				 const struct softib_route *route, const struct softib_hdr *hdr)
{
	const u32 extensions = softib_opcodes[hdr->opcode].extension_bytes;
	const u32 packets = softib_psn_count(hdr->payload_len, qp->attrs.mtu_shift);
	u32 bytes = ALIGN(hdr->payload_len, 4) + extensions +
		    packets * (softib_hdr_overhead(hdr) - extensions);

	/* The AETH is the one extension header that both ends of a run carry. */
	if (packets > 1 && hdr->opcode == SOFTIB_READ_RESPONSE_ONLY)
		bytes += SOFTIB_AETH_BYTES;

	if (!softib_route_pass(route, packets, bytes))
		return false;
	softib_vport_count(qp->spec.vport, SOFTIB_XMIT, hdr, packets, bytes);
	softib_vport_count(to->spec.vport, SOFTIB_RCV, hdr, packets, bytes);
	return true;
}

/* Any reply acknowledges all that came before it. One that does not pass goes as packets. */
static inline bool direct_reply(struct softib_qp *qp, struct softib_qp *peer)
{
	peer->resp.acks_owed = 0;
	if (direct_charge(peer, qp, &peer->resp.task.route, &peer->resp.reply.hdr))
		return softib_completer_receive(qp, &peer->resp.reply);
	qp->req.on_wire = true;
	softib_packetize(peer, &peer->resp.reply);
	return true;
}

void softib_direct_collect_ack(struct softib_qp *qp)
{
	softib_respond_ack(qp->req.peer);
	direct_reply(qp, qp->req.peer);
}

void softib_direct_close(struct softib_qp *qp)
{
	struct softib_qp *peer = qp->req.peer;

	if (!peer)
		return;
	if (softib_direct_owes_ack(qp))
		softib_direct_collect_ack(qp);
	qp->req.peer = NULL;
	softib_task_unlock(&peer->resp.task);
	softib_qp_put(peer);
}

/*
 * Sets qp->req.peer to the QP that the next segment is addressed to, or to NULL if that has to go
 * as packets. The peer's responder stays locked for further segments, until softib_direct_close().
 */
void softib_direct_open(struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;
	const struct softib_hdr *hdr = &req->segment.hdr;

	lockdep_assert_held(&req->task.lock);

	if (unlikely(qp->strict))
		return;
	if (softib_direct_is_open(qp) && softib_route_is_current(&req->task.route, qp->port, hdr) &&
	    hdr->dest_qpn == req->peer->qpn && route_fits(qp, hdr))
		return;

	if (req->peer)
		softib_direct_close(qp);
	req->peer = peer_get(qp, hdr);
	if (!req->peer)
		return;
	softib_key_release(&req->task.memory);
	mutex_lock(&req->peer->resp.task.lock);
	if (!peer_is_ready(req->peer, qp))
		softib_direct_close(qp);
}

/*
 * Delivers the requester's segment to the open peer, and consumes the response. Returns false if
 * the segment has to be repeated as packets, which can wait for a page, take a new route or be hit.
 */
bool softib_direct_send(struct softib_qp *qp, bool ack_may_wait)
{
	struct softib_segment *segment = &qp->req.segment;
	struct softib_qp *peer = qp->req.peer;
	enum softib_response response;

	/* The counters come first, so that they are right when a completion is seen. */
	if (!direct_charge(qp, peer, &qp->req.task.route, &segment->hdr))
		return false;
	softib_count(qp->transport, qp->port_num, SOFTIB_DIRECT_SEGMENTS);

	response = softib_respond(peer, segment);
	if (response != SOFTIB_REPLIED)
		return response == SOFTIB_SILENT;
	if (!ack_may_wait || !softib_reply_is_ack(&peer->resp.reply.hdr))
		return direct_reply(qp, peer);
	peer->resp.acks_owed++;
	return true;
}
