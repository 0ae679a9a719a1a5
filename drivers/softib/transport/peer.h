/* SPDX-License-Identifier: GPL-2.0 */
/* Which QP the direct path reaches, and whether it may be used. Inline, as each post asks. */
#ifndef SOFTIB_TRANSPORT_PEER_H
#define SOFTIB_TRANSPORT_PEER_H

#include "transport/address.h"

static inline bool softib_route_fits(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	return (qp->service == SOFTIB_UD ? hdr->payload_len : softib_qp_mtu(qp)) <=
	       qp->req.task.route.mtu;
}

/* Under RCU. The QP that @hdr reaches on a clean route, with a reference, or NULL. */
static __always_inline struct softib_qp *softib_peer_get(struct softib_qp *qp,
							 const struct softib_hdr *hdr)
{
	struct softib_route *route = &qp->req.task.route;
	struct softib_client *client = NULL;
	struct softib_port *port;

	port = softib_route_resolve(route, qp->port, hdr);
	if (port && softib_route_fits(qp, hdr))
		client = softib_port_client(port);
	if (!client)
		return NULL;
	return softib_qp_get(to_softib_transport(client), softib_port_number(port), hdr->dest_qpn);
}

/* A reply follows the responder's own address, which need not lead back to the requester. */
static __always_inline bool softib_peer_replies(struct softib_qp *peer, const struct softib_qp *qp)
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
static inline bool softib_peer_migrates(const struct softib_qp *peer, const struct softib_qp *qp)
{
	const enum ib_mig_state state = READ_ONCE(qp->mig_state);

	return state == IB_MIG_REARM || state != READ_ONCE(peer->mig_state);
}

/* Whether @peer, whose responder is locked, takes segments from @qp. */
static __always_inline bool softib_peer_is_ready(struct softib_qp *peer, const struct softib_qp *qp)
{
	if (peer->service != qp->service || !softib_qp_receives(peer))
		return false;
	if (unlikely(qp->strict || peer->strict || softib_peer_migrates(peer, qp)))
		return false;
	if (qp->service != SOFTIB_UD && peer->attrs.mtu_shift != qp->attrs.mtu_shift)
		return false;
	if (qp->service == SOFTIB_RC)
		return softib_peer_replies(peer, qp);
	/* Without acknowledgments, this is how to know that nothing is overtaken. */
	return softib_inbox_empty(&peer->resp.task.inbox);
}

#endif /* SOFTIB_TRANSPORT_PEER_H */
