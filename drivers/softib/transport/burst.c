// SPDX-License-Identifier: GPL-2.0

#include "proto/packet.h"
#include "transport/burst.h"
#include "transport/completer.h"
#include "transport/completion.h"
#include "transport/datagram.h"
#include "transport/direct.h"
#include "transport/fetch.h"
#include "transport/offload.h"
#include "transport/peer.h"

#define MAX_DATAGRAMS	64

/*
 * Under RCU. NULL unless the key @value allows @access to the range, and the range is in one
 * piece that stays where it is. A burst holds one key on each side, from its first use on.
 */
static __always_inline void *burst_memory(struct softib_key **held,
					  const struct softib_key_user *user, u32 value, u64 addr,
					  u32 len, u32 access)
{
	struct softib_key *key = *held;
	u32 run = len;

	if (!key) {
		key = softib_key_find(user->keys, value);
		if (!key || !atomic_inc_not_zero(&key->holders))
			return NULL;
		*held = key;
	}
	if (key->mm || user->keys->bounce || softib_key_check(user, key, value, addr, len, access))
		return NULL;
	if (key->pages)
		addr = softib_key_run(key, addr, &run);
	return run == len ? (void *)(uintptr_t)addr : NULL;
}

static __always_inline void burst_release(struct softib_key *key)
{
	if (key)
		softib_key_release(key);
}

/* None of this changes while the two mutexes are held and the route is current. */
static bool burst_may_start(const struct softib_qp *qp, struct softib_qp *peer)
{
	const struct softib_responder *resp = &peer->resp;

	return qp->req.unacked == qp->req.unsent && softib_peer_is_ready(peer, qp) &&
	       resp->established && !resp->message &&
	       resp->psn == (qp->req.seq & SOFTIB_PSN_MASK) &&
	       peer->attrs.access & IB_ACCESS_REMOTE_WRITE &&
	       softib_peer_matches(peer, &qp->req.segment.hdr);
}

static __always_inline void burst_charge(const struct softib_task *task, struct softib_hdr *hdr,
					 enum softib_operation operation, u32 packets, u32 bytes)
{
	hdr->opcode = SOFTIB_RC | operation;
	softib_route_charge(&task->route, packets, bytes + packets * softib_hdr_overhead(hdr));
}

/* Leaves both QPs and all counters as that many segments would have. */
static void burst_acknowledge(struct softib_qp *qp, struct softib_qp *peer, u32 writes, u32 bytes)
{
	struct softib_requester *req = &qp->req;
	struct softib_responder *resp = &peer->resp;

	this_cpu_add(qp->transport->counters[qp->port_num]->activity[SOFTIB_DIRECT_SEGMENTS],
		     writes);
	burst_charge(&req->task, &req->segment.hdr, SOFTIB_WRITE_ONLY, writes, bytes);
	burst_charge(&resp->task, &resp->reply.hdr, SOFTIB_ACKNOWLEDGE, writes, 0);

	resp->psn = softib_psn_add(resp->psn, writes);
	resp->msn += writes;
	resp->nak_sent = false;
	req->seq += writes;
	req->unsent = req->seq;
	req->unacked = req->seq;
	while (writes--)
		softib_send_done(qp);
}

static u32 burst_run(struct softib_qp *qp, struct softib_qp *peer,
		     const struct softib_send_wqe *wqe)
{
	struct softib_key *source = NULL, *target = NULL;
	u32 writes = 0, bytes = 0;

	do {
		const struct rxe_sge *sge = wqe->sge;
		const u32 len = wqe->length;
		const void *from = sge;
		void *to;

		if (!(wqe->flags & SOFTIB_WR_INLINE))
			from = burst_memory(&source, &qp->key_user, sge->lkey, sge->addr, len, 0);
		to = burst_memory(&target, &peer->key_user, wqe->remote.rkey, wqe->remote.va, len,
				  IB_ACCESS_REMOTE_WRITE);
		if (!from || !to)
			break;
		softib_copy_in_order(to, from, len);
		writes++;
		bytes += ALIGN(len, 4);
		qp->req.next++;
		wqe = softib_next_wqe(qp);
	} while (wqe && softib_burst_suits(qp, wqe) && softib_qp_receives(peer) &&
		 !softib_route_is_stale(&qp->req.task.route));

	burst_release(source);
	burst_release(target);
	if (writes)
		burst_acknowledge(qp, peer, writes, bytes);
	return writes;
}

/*
 * Carries out @wqe and those after it that suit a burst. Returns how many, which may be none.
 *
 * Like the doorbell, it starts a page, since under QEMU a branch to another page costs as much as
 * a call. A section of its own leaves no padding, which objtool would take for dead code.
 */
__section(".text.burst") __aligned(PAGE_SIZE)
u32 softib_burst_writes(struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	struct softib_qp *peer;
	u32 writes = 0;

	softib_direct_close(qp);
	rcu_read_lock();
	peer = softib_peer_get(qp, &qp->req.segment.hdr);
	if (peer && mutex_trylock(&peer->resp.task.lock)) {
		if (burst_may_start(qp, peer))
			writes = burst_run(qp, peer, wqe);
		mutex_unlock(&peer->resp.task.lock);
	}
	rcu_read_unlock();
	if (peer)
		softib_qp_put(peer);
	return writes;
}

/* The memory for a datagram of @len bytes, if the next receive has it in its first entry. */
static u8 *burst_receive(struct softib_key **held, struct softib_qp *peer, u32 len)
{
	const struct softib_recv_wqe *receive = &peer->resp.receive;

	if (!softib_qp_receives(peer) || !softib_receive_take(peer) || receive->error ||
	    !receive->length || receive->sge->length < SOFTIB_GRH_BYTES + len)
		return NULL;
	return burst_memory(held, &peer->recv_key_user, receive->sge->lkey,
			    receive->sge->addr + SOFTIB_GRH_BYTES, len, IB_ACCESS_LOCAL_WRITE);
}

/* Counts a datagram on its way, unless the way has changed. */
static bool burst_cross(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const struct softib_route *route = &qp->req.task.route;
	bool unchanged;

	rcu_read_lock();
	unchanged = !softib_route_is_stale(route);
	if (unchanged) {
		softib_count(qp->transport, qp->port_num, SOFTIB_DIRECT_SEGMENTS);
		softib_route_charge(route, 1, softib_packet_bytes(hdr));
	}
	rcu_read_unlock();
	return unchanged;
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
	struct softib_key *target = NULL;
	struct softib_cursor payload;
	u32 count = 0, len;
	u8 *to;

	if (peer->qpn <= SOFTIB_QPN_GSI || hdr->has_grh || hdr->qkey != peer->attrs.qkey ||
	    !softib_pkey_matches(peer, hdr))
		return 0;

	while (offset < wqe->length && count < MAX_DATAGRAMS) {
		len = min_t(u32, wqe->length - offset, lso->mss);
		hdr->payload_len = lso->header_len + len;
		rcu_read_lock();
		to = burst_receive(&target, peer, hdr->payload_len);
		rcu_read_unlock();
		if (!to)
			break;
		softib_cursor_buffer(&payload, to + lso->header_len);
		if (!softib_copy(&payload, &req->segment.data, len) ||
		    !softib_offload_in_place(qp, wqe, offset, to, len) || !burst_cross(qp, hdr))
			break;

		hdr->ip_checksum_ok = true;
		hdr->solicited = offset + len == wqe->length && wqe->flags & SOFTIB_WR_SOLICITED;
		softib_datagram_deliver(peer, hdr, peer->attrs.path.pkey_index);
		offset += len;
		count++;
	}
	burst_release(target);

	req->seq += count;
	req->unsent = req->seq;
	softib_acknowledge(qp, req->seq);
	return count;
}
