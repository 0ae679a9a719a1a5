/* SPDX-License-Identifier: GPL-2.0 */
/* The transport's files share this. Each of them calls only those that are listed before it. */
#ifndef SOFTIB_TRANSPORT_INTERNAL_H
#define SOFTIB_TRANSPORT_INTERNAL_H

#include <linux/sizes.h>

#include "transport/qp.h"

/* One READ request asks for at most this, and no more is cut into packets in one go. */
#define SOFTIB_SEGMENT_BYTES	((u32)SZ_64K)

/* So many send requests may await their acknowledgments at once. */
#define SOFTIB_MAX_ACTIVE_SENDS	32U

/* The send window, in packets, falls to the minimum on a loss and grows with each ACK. */
#define SOFTIB_MIN_WINDOW	8U
#define SOFTIB_MAX_WINDOW	256U

enum softib_response {
	SOFTIB_SILENT,
	SOFTIB_REPLIED,		/* qp->resp.reply is to be sent */
	SOFTIB_WAITING,		/* the request needs a page, and is to be offered again */
};

static inline bool softib_seq_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static inline u32 softib_qp_mtu(const struct softib_qp *qp)
{
	return BIT(qp->attrs.mtu_shift);
}

static inline bool softib_qp_is_armed(const struct softib_qp *qp)
{
	return READ_ONCE(qp->migration) == SOFTIB_ARMED;
}

static inline struct softib_send_wqe *softib_send_wqe(const struct softib_qp *qp, u32 index)
{
	return qp->req.wqes + (index & qp->req.wqe_mask) * qp->spec.send_wqe_size;
}

static inline bool softib_send_is_signaled(const struct softib_qp *qp,
					   const struct softib_send_wqe *wqe)
{
	return qp->spec.signal_all || wqe->flags & SOFTIB_WR_SIGNALED;
}

static inline void softib_count(struct softib_transport *transport, u8 port_num,
				enum softib_activity counter)
{
	this_cpu_inc(transport->counters[port_num]->activity[counter]);
}

/* Both paths count a function's traffic here. @vport may be NULL. */
static inline void softib_vport_count(const struct softib_vport *vport,
				      enum softib_direction direction, const struct softib_hdr *hdr,
				      u32 packets, u32 bytes)
{
	u16 flags;

	if (!vport)
		return;
	softib_tally_add(&vport->traffic->tallies[direction][softib_lid_is_multicast(hdr->dlid)],
			 packets, bytes);
	flags = softib_opcode_flags(hdr->opcode);
	if (direction == SOFTIB_XMIT || !(flags & SOFTIB_IS_FIRST))
		return;
	if (flags & SOFTIB_IS_WRITE)
		this_cpu_inc(vport->traffic->writes);
	else if (flags & SOFTIB_IS_READ)
		this_cpu_inc(vport->traffic->reads);
	else if (flags & SOFTIB_IS_ATOMIC)
		this_cpu_inc(vport->traffic->atomics);
}

/* task.c */
void softib_task_init(struct softib_qp *qp, struct softib_task *task);
void softib_task_reset(struct softib_task *task);
void softib_task_stop(struct softib_task *task);
void softib_task_run_by(struct softib_task *task, ktime_t when);
bool softib_inbox_add(struct softib_inbox *inbox, struct softib_packet *packet);
bool softib_inbox_drain(struct softib_inbox *inbox,
			bool (*handle)(struct softib_qp *qp, struct softib_segment *segment),
			struct softib_qp *qp);
void softib_qp_complete(struct softib_qp *qp, struct softib_cqe *cqe);

static inline bool softib_inbox_empty(const struct softib_inbox *inbox)
{
	return !READ_ONCE(inbox->bytes);
}

/* path.c */
enum softib_arrival {
	SOFTIB_ARRIVED,
	SOFTIB_ARRIVED_MIGRATING,	/* by the alternate path, so the requester must run first */
	SOFTIB_ARRIVED_ASTRAY,
};

void softib_address_header(const struct softib_qp *qp, const struct softib_av *av, u16 pkey_index,
			   struct softib_hdr *hdr);
void softib_address_peer(const struct softib_qp *qp, struct softib_hdr *hdr);
bool softib_admit_gid(struct softib_qp *qp, const struct softib_hdr *hdr);
int softib_admit_pkey(struct softib_qp *qp, const struct softib_hdr *hdr);
bool softib_admit_peer(struct softib_qp *qp, const struct softib_hdr *hdr);
enum softib_arrival softib_check_arrival(struct softib_qp *qp, u8 port_num,
					 const struct softib_hdr *hdr);

static inline u16 softib_path_bits(const struct softib_port *port, u16 lid)
{
	return lid & (BIT(softib_port_lmc(port)) - 1);
}

/* mcast.c */
void softib_mcast_detach_all(struct softib_qp *qp);
void softib_mcast_for_each(struct softib_transport *transport, u8 port_num,
			   const struct softib_packet *packet,
			   void (*deliver)(struct softib_qp *qp,
					   const struct softib_packet *packet));

/* strict.c. Only a QP that has qp->strict calls the others. */
int softib_strict_create(struct softib_qp *qp);
void softib_strict_idle(struct softib_qp *qp);
void softib_strict_reset(struct softib_qp *qp);
void softib_strict_fetched(struct softib_qp *qp, u32 index);
bool softib_strict_may_start(struct softib_qp *qp);
void softib_strict_inspect(struct softib_qp *qp, u32 index);
bool softib_strict_place(struct softib_qp *qp, struct softib_cursor *to,
			 struct softib_segment *request);
bool softib_strict_holds_back(struct softib_qp *qp);
void softib_strict_land(struct softib_qp *qp);
bool softib_strict_atomic(struct softib_qp *qp, struct softib_cursor *word,
			  const struct softib_hdr *hdr, u64 *original);
void softib_strict_delay_read(struct softib_qp *qp, const struct softib_hdr *hdr);
const struct softib_hdr *softib_strict_take_read(struct softib_qp *qp);

/* offload.c */
int softib_offload_prepare(struct softib_qp *qp);
enum softib_reason softib_offload(struct softib_qp *qp, struct softib_send_wqe *wqe, u32 offset);

/* packet.c */
void softib_packetize(struct softib_qp *qp, struct softib_segment *segment);
void softib_answer_fecn(struct softib_qp *qp, const struct softib_hdr *marked);

/* receive.c. These act on the responder's current receive. */
bool softib_receive_take(struct softib_qp *qp);
void softib_receive_done(struct softib_qp *qp, struct softib_cqe *cqe,
			 const struct softib_hdr *hdr);
void softib_receive_failed(struct softib_qp *qp, enum softib_status status,
			   enum softib_reason reason);
void softib_receive_flush(struct softib_qp *qp);

/* Copies a request's payload to an open cursor. */
static inline bool softib_place(struct softib_qp *qp, struct softib_cursor *to,
				struct softib_segment *request)
{
	if (unlikely(qp->strict))
		return softib_strict_place(qp, to, request);
	return softib_copy(to, &request->data, request->hdr.payload_len);
}

/* datagram.c */
enum softib_reason softib_datagram_address(struct softib_qp *qp, const struct softib_send_wqe *wqe,
					   struct softib_hdr *hdr);
enum softib_response softib_datagram_receive(struct softib_qp *qp, struct softib_segment *datagram);

/* responder.c */
enum softib_response softib_respond(struct softib_qp *qp, struct softib_segment *request);
enum softib_response softib_respond_read(struct softib_qp *qp, const struct softib_hdr *hdr);
void softib_respond_ack(struct softib_qp *qp);

static inline bool softib_reply_is_ack(const struct softib_hdr *reply)
{
	return reply->opcode == SOFTIB_ACKNOWLEDGE && reply->syndrome == SOFTIB_ACK_NO_CREDITS;
}

/* completer.c. The first three act on the oldest send request. */
void softib_send_done(struct softib_qp *qp);
void softib_send_failed(struct softib_qp *qp, enum softib_status status, enum softib_reason reason);
void softib_send_flush(struct softib_qp *qp);
bool softib_acknowledge(struct softib_qp *qp, u32 end);
bool softib_completer_receive(struct softib_qp *qp, struct softib_segment *reply);
void softib_completer_check_timeout(struct softib_qp *qp);
void softib_completer_arm_timer(struct softib_qp *qp);

/* direct.c */
void softib_direct_open(struct softib_qp *qp);
void softib_direct_close(struct softib_qp *qp);
bool softib_direct_send(struct softib_qp *qp, bool ack_may_wait);
void softib_direct_collect_ack(struct softib_qp *qp);

static inline bool softib_direct_owes_ack(const struct softib_qp *qp)
{
	return qp->req.peer && qp->req.peer->resp.acks_owed;
}

/* Says whether the peer that the last segment went to is still locked, ready and in reach. */
static inline bool softib_direct_is_open(const struct softib_qp *qp)
{
	return qp->req.peer && softib_qp_receives(qp->req.peer) &&
	       !softib_route_is_stale(&qp->req.task.route);
}

/* requester.c and inbound.c */
void softib_requester_work(struct work_struct *work);
void softib_inbound_work(struct work_struct *work);

#endif /* SOFTIB_TRANSPORT_INTERNAL_H */
