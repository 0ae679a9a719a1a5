// SPDX-License-Identifier: GPL-2.0

#include "proto/psn.h"
#include "transport/address.h"
#include "transport/burst.h"
#include "transport/completer.h"

/* None of this changes while the two mutexes are held and the route is current. */
static bool burst_may_start(const struct softib_qp *qp, const struct softib_qp *peer)
{
	const struct softib_responder *resp = &peer->resp;

	return qp->service == SOFTIB_RC && qp->req.unacked == qp->req.unsent &&
	       resp->established && !resp->message &&
	       resp->psn == (qp->req.seq & SOFTIB_PSN_MASK) &&
	       peer->attrs.access & IB_ACCESS_REMOTE_WRITE &&
	       softib_peer_matches(peer, &qp->req.segment.hdr) &&
	       !qp->key_user.keys->bounce && !peer->key_user.keys->bounce;
}

/* NULL unless the key allows @access to the range, and the range is in one piece. */
static __always_inline void *burst_memory(struct softib_hold *hold, const struct softib_qp *qp,
					  u32 key, u64 addr, u32 len, u32 access)
{
	u32 run = len;
	void *memory;

	if (softib_hold_begin(hold, &qp->key_user, key, addr, &run, access))
		return NULL;
	memory = softib_hold_memory(hold, qp->key_user.keys, addr, &run);
	return run == len ? memory : NULL;
}

/* Carries out the next request, which suits a burst, or returns false. The peer is open. */
bool softib_burst_write(struct softib_burst *burst, struct softib_qp *qp,
			const struct softib_send_wqe *wqe)
{
	struct softib_requester *req = &qp->req;
	struct softib_qp *peer = req->peer;
	const struct rxe_sge *sge = wqe->sge;
	const u32 len = wqe->length;
	const void *from = sge;
	void *to;

	if ((!burst->writes && !burst_may_start(qp, peer)) ||
	    softib_route_is_stale(&req->task.route) || !softib_qp_receives(peer))
		return false;
	if (!(wqe->flags & SOFTIB_WR_INLINE))
		from = burst_memory(&burst->source, qp, sge->lkey, sge->addr, len, 0);
	to = burst_memory(&burst->target, peer, wqe->remote.rkey, wqe->remote.va, len,
			  IB_ACCESS_REMOTE_WRITE);
	if (!from || !to)
		return false;

	softib_copy_in_order(to, from, len);
	burst->writes++;
	burst->bytes += ALIGN(len, 4);
	req->next++;
	return true;
}

static void burst_charge(struct softib_qp *qp, struct softib_task *task, struct softib_hdr *hdr,
			 enum softib_operation operation, u32 packets, u32 bytes)
{
	hdr->opcode = SOFTIB_RC | operation;
	softib_route_charge(&task->route, qp->port, packets,
			    bytes + packets * softib_hdr_overhead(hdr));
}

/* Leaves both QPs and all counters as that many segments would have. */
void softib_burst_end(struct softib_burst *burst, struct softib_qp *qp)
{
	struct softib_requester *req = &qp->req;
	struct softib_responder *resp = &req->peer->resp;
	const u32 writes = burst->writes;

	softib_hold_end(&burst->source);
	softib_hold_end(&burst->target);
	if (!writes)
		return;

	this_cpu_add(qp->transport->counters[qp->port_num]->activity[SOFTIB_DIRECT_SEGMENTS],
		     writes);
	burst_charge(qp, &req->task, &req->segment.hdr, SOFTIB_WRITE_ONLY, writes, burst->bytes);
	burst_charge(req->peer, &resp->task, &resp->reply.hdr, SOFTIB_ACKNOWLEDGE, writes, 0);

	resp->psn = softib_psn_add(resp->psn, writes);
	resp->msn += writes;
	resp->nak_sent = false;
	req->seq += writes;
	req->unsent = req->seq;
	softib_acknowledge(qp, req->seq);
}
