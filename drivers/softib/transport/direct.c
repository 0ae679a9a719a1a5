// SPDX-License-Identifier: GPL-2.0

#include "proto/packet.h"
#include "transport/completer.h"
#include "transport/datagram.h"
#include "transport/direct.h"
#include "transport/peer.h"
#include "transport/responder.h"

static bool still_reaches(const struct softib_qp *qp, const struct softib_qp *peer,
			  const struct softib_hdr *hdr)
{
	const struct softib_route *route = &qp->req.task.route;

	return softib_route_is_current(route, qp->port, hdr) && route->to == peer->port &&
	       hdr->dest_qpn == peer->qpn && softib_route_fits(qp, hdr);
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
		rcu_read_lock();
		req->peer = softib_peer_get(qp, hdr);
		rcu_read_unlock();
		if (!req->peer)
			return NULL;
		mutex_lock(&req->peer->resp.task.lock);
	}
	if (!softib_peer_is_ready(req->peer, qp))
		softib_direct_close(qp);
	return req->peer;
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
	rcu_read_lock();
	/* The fabric may have changed since the peer was found. */
	softib_route_resolve(&task->route, qp->port, hdr);
	softib_route_charge(&task->route, packets, bytes);
	rcu_read_unlock();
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
