// SPDX-License-Identifier: GPL-2.0

#include "proto/packet.h"
#include "proto/psn.h"
#include "transport/address.h"
#include "transport/burst.h"
#include "transport/completer.h"
#include "transport/completion.h"
#include "transport/datagram.h"
#include "transport/offload.h"

#define MAX_DATAGRAMS	64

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
static __always_inline void *burst_memory(struct softib_hold *hold,
					  const struct softib_key_user *user, u32 key, u64 addr,
					  u32 len, u32 access)
{
	u32 run = len;
	void *memory;

	if (softib_hold_begin(hold, user, key, addr, &run, access))
		return NULL;
	memory = softib_hold_memory(hold, user->keys, addr, &run);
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
		from = burst_memory(&burst->source, &qp->key_user, sge->lkey, sge->addr, len, 0);
	to = burst_memory(&burst->target, &peer->key_user, wqe->remote.rkey, wqe->remote.va, len,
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

/* The memory for a datagram of @len bytes, if the next receive has it in its first entry. */
static u8 *burst_receive(struct softib_hold *hold, struct softib_qp *peer, u32 len)
{
	const struct softib_recv_wqe *receive = &peer->resp.receive;

	if (!softib_qp_receives(peer) || !softib_receive_take(peer) || receive->error ||
	    !receive->length || receive->sge->length < SOFTIB_GRH_BYTES + len)
		return NULL;
	return burst_memory(hold, &peer->recv_key_user, receive->sge->lkey,
			    receive->sge->addr + SOFTIB_GRH_BYTES, len, IB_ACCESS_LOCAL_WRITE);
}

/*
 * Puts the datagrams of a large send, from @offset on, straight into the open peer's receives.
 * qp->req.segment describes the first. Returns how many went.
 */
u32 softib_burst_datagrams(struct softib_qp *qp, struct softib_send_wqe *wqe, u32 offset)
{
	const struct softib_lso *lso = wqe->ud.lso;
	struct softib_requester *req = &qp->req;
	struct softib_hdr *hdr = &req->segment.hdr;
	struct softib_qp *peer = req->peer;
	struct softib_hold target = {};
	struct softib_cursor payload;
	u32 count = 0, len;
	u8 *to;

	if (peer->qpn <= SOFTIB_QPN_GSI || hdr->has_grh || hdr->qkey != peer->attrs.qkey ||
	    !softib_pkey_matches(peer, hdr) || peer->key_user.keys->bounce)
		return 0;

	while (offset < wqe->length && count < MAX_DATAGRAMS &&
	       !softib_route_is_stale(&req->task.route)) {
		len = min_t(u32, wqe->length - offset, lso->mss);
		hdr->payload_len = lso->header_len + len;
		to = burst_receive(&target, peer, hdr->payload_len);
		if (!to)
			break;
		softib_cursor_buffer(&payload, to + lso->header_len);
		if (!softib_copy(&payload, &req->segment.data, len) ||
		    !softib_offload_in_place(qp, wqe, offset, to, len))
			break;

		hdr->ip_checksum_ok = true;
		hdr->solicited = offset + len == wqe->length && wqe->flags & SOFTIB_WR_SOLICITED;
		softib_count(qp->transport, qp->port_num, SOFTIB_DIRECT_SEGMENTS);
		softib_route_charge(&req->task.route, qp->port, 1, softib_packet_bytes(hdr));
		softib_datagram_deliver(peer, hdr, peer->attrs.path.pkey_index);
		offset += len;
		count++;
	}
	softib_hold_end(&target);

	req->seq += count;
	req->unsent = req->seq;
	softib_acknowledge(qp, req->seq);
	return count;
}
