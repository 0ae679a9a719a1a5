/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue pair as the transport sees it: a requester and a responder, each with
 * a mutex and a work item. Lock order: one requester, then one responder of any
 * QP. The attributes change only under both of a QP's mutexes.
 */
#ifndef SOFTIB_TRANSPORT_QP_H
#define SOFTIB_TRANSPORT_QP_H

#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/refcount.h>

#include "queue/cq.h"
#include "queue/rq.h"
#include "queue/sq.h"
#include "transport/inbox.h"
#include "transport/segment.h"
#include "transport/transport.h"

#define SOFTIB_MAX_RD_ATOMIC	16

/* What a user does without a doorbell is looked for, at intervals that double up to this. */
#define SOFTIB_MAX_POLL_MS	128U

/* What runs one half of a QP */
struct softib_task {
	struct mutex lock;		/* guards the half that holds this */
	struct work_struct work;
	struct hrtimer timer;		/* only queues the work */
	struct workqueue_struct *wq;
	struct softib_inbox inbox;
	struct softib_route route;
	u32 draws;			/* random numbers taken, in strict mode */
};

struct softib_requester {
	struct softib_task task;
	struct softib_segment segment;
	struct softib_qp *peer;	/* during a turn: the latest on the direct path, still locked */
	u8 *frame;		/* one MTU, for packets whose checksums are offloaded */

	/*
	 * A reset zeroes everything from here on.
	 * Sequence numbers run free. Their low 24 bits are the PSNs.
	 */
	u32 unacked;		/* the oldest that awaits its response */
	u32 seq;		/* the next to send, or to send again */
	u32 unsent;		/* the first that was never sent */
	u32 unassigned;		/* the first that no work request has */
	u32 window;		/* how many packets may be in flight */
	ktime_t deadline;	/* of the ACK timeout or the RNR wait, or 0 */
	u8 retries;		/* since the last progress */
	u8 rnr_retries;
	bool rnr_wait;
	bool rewound;		/* already resending from unacked */
	bool on_wire;		/* something unacknowledged went out as packets */
	bool draining;		/* in SQD, with work still in flight */
	u32 next;		/* the work request that seq falls in */
	u32 hold_interval_ms;	/* while waiting for completions to be polled */
	ktime_t start_at;	/* in strict mode, of the requests that have been fetched, or 0 */
	u8 answered_in_turn;	/* READs and atomics that this turn has started since a fence */
};

struct softib_atomic_result {
	u64 original;
	u32 psn;
	bool valid;
};

struct softib_responder {
	struct softib_task task;
	struct softib_segment reply;
	struct rxe_sge range;		/* of the READ being answered */
	struct softib_recv_wqe receive;

	/* A reset zeroes everything from here on. */
	u32 psn;		/* the one expected */
	u32 msn;
	u16 message;		/* SOFTIB_IS_SEND or _WRITE in mid-message, or 0 */
	u32 received;		/* bytes of that message */
	struct rxe_sge target;	/* of that WRITE */
	enum softib_reason reason;	/* of the latest failure */
	u32 acks_owed;
	u8 unanswered;		/* new READs and atomics among the packets being handled */
	u64 read_end;		/* where a further piece of the last of them would start */
	struct softib_hdr late_read;	/* in strict mode, one that is not answered yet */
	bool has_late_read;
	u32 flush_interval_ms;
	bool has_receive;
	bool nak_sent;
	bool established;
	bool last_wqe_announced;
	u8 next_atomic;
	struct softib_atomic_result atomics[SOFTIB_MAX_RD_ATOMIC];
};

/* The way to a connected QP's peer */
struct softib_path {
	struct softib_av av;
	struct rdma_ah_attr ah_attr;	/* the same, for queries */
	u16 pkey_index;
	u8 timeout;
};

struct softib_qp_attrs {
	struct softib_path path, alt;
	u8 alt_port_num;		/* 0 while there is no alternate path */
	u32 dest_qpn;
	u32 qkey;
	u32 access;
	u8 mtu_shift;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	bool announce_drained;
};

struct softib_qp {
	struct softib_transport *transport;
	struct ib_qp *ibqp;
	u32 qpn;
	enum softib_service service;
	bool signal_all;
	bool block_loopback;
	bool strict;
	struct softib_cq *send_cq;
	struct softib_cq *recv_cq;
	struct softib_key_user key_user;
	struct softib_key_user recv_key_user;	/* differs with an SRQ of another PD */
	struct softib_rq *rq;		/* own_rq, or an SRQ's */

	/* Either mutex is enough to enter ERR, and the requester's to enter SQE. */
	enum ib_qp_state state;
	struct softib_port *port;
	u8 port_num;
	struct softib_qp_attrs attrs;
	/* A packet may change it from REARM to ARMED, without a mutex. */
	enum ib_mig_state mig_state;
	bool migration_due;		/* for the requester to carry out */
	u8 injected_status;		/* of a request that fails with SOFTIB_ERR_INJECTED */

	struct softib_sq sq;
	struct softib_requester req;
	struct softib_rq own_rq;
	struct softib_responder resp;

	struct softib_events events;
	struct softib_pacer *pacer;
	refcount_t refs;
	struct completion unused;
	struct rcu_head rcu;
};

static inline enum ib_qp_state softib_qp_state(const struct softib_qp *qp)
{
	return READ_ONCE(qp->state);
}

static inline bool softib_qp_receives(const struct softib_qp *qp)
{
	return BIT(softib_qp_state(qp)) &
	       (BIT(IB_QPS_RTR) | BIT(IB_QPS_RTS) | BIT(IB_QPS_SQD) | BIT(IB_QPS_SQE));
}

static inline bool softib_qp_sends(const struct softib_qp *qp)
{
	return BIT(softib_qp_state(qp)) & (BIT(IB_QPS_RTS) | BIT(IB_QPS_SQD));
}

/* In the states before RTS, posting a send is an immediate error. */
static inline bool softib_qp_takes_sends(const struct softib_qp *qp)
{
	return softib_qp_state(qp) >= IB_QPS_RTS;
}

/* The kernel's datagram QPs have no way back from an error but the device's removal. */
static inline bool softib_qp_can_recover(const struct softib_qp *qp)
{
	return qp->service != SOFTIB_UD || qp->sq.rules.user;
}

static inline u32 softib_qp_mtu(const struct softib_qp *qp)
{
	return BIT(qp->attrs.mtu_shift);
}

static inline void softib_task_kick(struct softib_task *task)
{
	queue_work(task->wq, &task->work);
}

/* A timer that fires early does no harm, and is cheaper than moving it each time. */
static inline void softib_task_run_by(struct softib_task *task, ktime_t when)
{
	struct hrtimer *timer = &task->timer;

	if (!hrtimer_is_queued(timer) || ktime_after(hrtimer_get_expires(timer), when))
		hrtimer_start(timer, when, HRTIMER_MODE_ABS);
}

static inline void softib_qp_announce(struct softib_qp *qp, enum ib_event_type type)
{
	softib_events_raise(&qp->events, type);
}

static inline void softib_report(struct softib_qp *qp, enum softib_reason reason, u32 detail)
{
	softib_transport_report(qp->transport, READ_ONCE(qp->port_num), qp->qpn, reason, detail);
}

static inline u32 softib_qp_index(u8 port_num, u32 qpn)
{
	return qpn > SOFTIB_QPN_GSI ? qpn : 2 * port_num + qpn;
}

/* The QP that traffic for @qpn reaches on a port, with a reference, or NULL. */
static __always_inline struct softib_qp *
softib_qp_get(struct softib_transport *transport, u8 port_num, u32 qpn)
{
	struct softib_qp *qp;

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "QP look-up outside RCU");

	qp = softib_recent_guess(&transport->recent_qps, qpn);
	if (!qp || qp->qpn != qpn)
		qp = xa_load(&transport->qps, softib_qp_index(port_num, qpn));
	if (!qp || qp->qpn != qpn ||
	    (READ_ONCE(qp->port_num) != port_num && READ_ONCE(qp->attrs.alt_port_num) != port_num))
		return NULL;
	return refcount_inc_not_zero(&qp->refs) ? qp : NULL;
}

static inline void softib_qp_put(struct softib_qp *qp)
{
	if (refcount_dec_and_test(&qp->refs))
		complete(&qp->unused);
}

int softib_qp_publish(struct softib_qp *qp, enum ib_qp_type type);
void softib_qp_unpublish(struct softib_qp *qp);
void softib_qp_deliver_event(struct softib_events *events, enum ib_event_type type);
bool softib_qp_fail(struct softib_qp *qp);

#endif /* SOFTIB_TRANSPORT_QP_H */
