// SPDX-License-Identifier: GPL-2.0

#include "proto/psn.h"
#include "transport/address.h"
#include "transport/completer.h"
#include "transport/datagram.h"
#include "transport/direct.h"
#include "transport/responder.h"

static bool fits_route(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	return (qp->service == SOFTIB_UD ? hdr->payload_len : softib_qp_mtu(qp)) <=
	       qp->req.task.route.mtu;
}

static struct softib_qp *find_peer(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	struct softib_route *route = &qp->req.task.route;
	struct softib_client *client = NULL;
	struct softib_qp *peer = NULL;
	struct softib_port *port;

	rcu_read_lock();
	port = softib_route_resolve(route, qp->port, hdr);
	if (port && fits_route(qp, hdr))
		client = softib_port_client(port);
	if (client)
		peer = softib_qp_get(to_softib_transport(client), softib_port_number(port),
				     hdr->dest_qpn);
	rcu_read_unlock();
	return peer;
}

/* A reply follows the responder's own address, which need not lead back to the requester. */
static bool replies_directly(struct softib_qp *peer, const struct softib_qp *qp)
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

/* Packets arm a QP, and make it follow its peer. */
static bool is_changing_path(const struct softib_qp *peer, const struct softib_qp *qp)
{
	const enum ib_mig_state state = READ_ONCE(qp->mig_state);

	return state == IB_MIG_REARM || state != READ_ONCE(peer->mig_state);
}

static bool takes_segments(struct softib_qp *peer, const struct softib_qp *qp)
{
	if (peer->service != qp->service || !softib_qp_receives(peer))
		return false;
	if (unlikely(qp->strict || peer->strict || is_changing_path(peer, qp)))
		return false;
	if (qp->service != SOFTIB_UD && peer->attrs.mtu_shift != qp->attrs.mtu_shift)
		return false;
	if (qp->service == SOFTIB_RC)
		return replies_directly(peer, qp);
	/* Without acknowledgments, this is how to know that nothing is overtaken. */
	return softib_inbox_empty(&peer->resp.task.inbox);
}

static bool still_reaches(const struct softib_qp *qp, const struct softib_qp *peer,
			  const struct softib_hdr *hdr)
{
	const struct softib_route *route = &qp->req.task.route;

	return softib_route_is_current(route, qp->port, hdr) && route->to == peer->port &&
	       hdr->dest_qpn == peer->qpn && fits_route(qp, hdr);
}

/*
 * Returns the QP that @hdr addresses, or NULL to send packets. Its responder stays
 * locked for the next segment, until softib_direct_close().
 */
struct softib_qp *softib_direct_open(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	struct softib_requester *req = &qp->req;

	lockdep_assert_held(&req->task.lock);

	if (!req->peer || !still_reaches(qp, req->peer, hdr)) {
		softib_direct_close(qp);
		req->peer = find_peer(qp, hdr);
		if (!req->peer)
			return NULL;
		mutex_lock(&req->peer->resp.task.lock);
	}
	if (!takes_segments(req->peer, qp))
		softib_direct_close(qp);
	return req->peer;
}

void softib_direct_close(struct softib_qp *qp)
{
	struct softib_qp *peer = qp->req.peer;

	if (!peer)
		return;
	qp->req.peer = NULL;
	mutex_unlock(&peer->resp.task.lock);
	softib_qp_put(peer);
}

/* Charges each hop with the packets that the segment stands for. */
static void direct_charge(struct softib_qp *qp, struct softib_task *task,
			  const struct softib_hdr *hdr)
{
	const u32 extensions = softib_opcodes[hdr->opcode].extension_bytes;
	const u32 packets = softib_psn_count(hdr->payload_len, qp->attrs.mtu_shift);
	u32 bytes = ALIGN(hdr->payload_len, 4) + extensions +
		    packets * (softib_hdr_overhead(hdr) - extensions);

	/* The one extension header that both ends of a run carry */
	if (packets > 1 && hdr->opcode == SOFTIB_READ_RESPONSE_ONLY)
		bytes += SOFTIB_AETH_BYTES;
	softib_route_charge(&task->route, qp->port, packets, bytes);
}

/* Delivers @segment and consumes its response, unless it ends with segment->data.fault set. */
void softib_direct_send(struct softib_qp *qp, struct softib_qp *peer,
			struct softib_segment *segment)
{
	struct softib_segment *reply = &peer->resp.reply;
	bool replied = false;

	/* The counters come first, so that they are right when a completion is seen. */
	softib_count(qp->transport, qp->port_num, SOFTIB_DIRECT_SEGMENTS);
	direct_charge(qp, &qp->req.task, &segment->hdr);

	if (qp->service == SOFTIB_UD)
		softib_datagram_receive(peer, segment);
	else
		replied = softib_respond(peer, segment);
	if (!softib_segment_readable(segment) || !replied)
		return;

	direct_charge(peer, &peer->resp.task, &reply->hdr);
	softib_completer_receive(qp, reply);
	if (unlikely(reply->data.fault)) {
		softib_respond_read_failed(peer);
		softib_completer_receive(qp, reply);
	}
}
