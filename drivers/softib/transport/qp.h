/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This is a queue pair as the transport keeps it, and all that a front end may do with one.
 *
 * A QP has two halves, the requester and the responder, each with a mutex and a work item. A
 * thread takes one requester's mutex, and then one responder's, of any QP. The attributes change
 * only under both of a QP's mutexes. States and events have the values of the verbs ABI.
 */
#ifndef SOFTIB_TRANSPORT_QP_H
#define SOFTIB_TRANSPORT_QP_H

#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/refcount.h>

#include "mem/cursor.h"
#include "mem/paging.h"
#include "transport/transport.h"

#define SOFTIB_MAX_RD_ATOMIC	16

enum softib_qp_state {
	SOFTIB_QP_RESET,
	SOFTIB_QP_INIT,
	SOFTIB_QP_RTR,
	SOFTIB_QP_RTS,
	SOFTIB_QP_SQD,
	SOFTIB_QP_SQE,
	SOFTIB_QP_ERR,
};

enum softib_migration {
	SOFTIB_MIGRATED,
	SOFTIB_REARM,
	SOFTIB_ARMED,
};

enum softib_qp_event {
	SOFTIB_EVENT_FATAL		= 1,
	SOFTIB_EVENT_REQUEST_ERROR	= 2,
	SOFTIB_EVENT_ACCESS_ERROR	= 3,
	SOFTIB_EVENT_ESTABLISHED	= 4,
	SOFTIB_EVENT_SQ_DRAINED		= 5,
	SOFTIB_EVENT_MIGRATED		= 6,
	SOFTIB_EVENT_MIGRATION_ERROR	= 7,
	SOFTIB_EVENT_LAST_WQE		= 16,
};

enum softib_fetched {
	SOFTIB_FETCHED_NONE,
	SOFTIB_FETCHED_LAST,	/* whoever posts another will have the requester run again */
	SOFTIB_FETCHED_MORE,
};

struct softib_qp;

/**
 * struct softib_qp_ops - the transport's way to a front end's queues
 * @fetch_send: decodes the next send request, if there is one. The requester is locked.
 * @fetch_receive: decodes the next receive, if there is one. The responder is locked.
 * @complete: delivers a completion, and returns why it was lost, if it was. Its half is locked.
 * @event: delivers an asynchronous event, in any context
 * @select_srq: for XRC, returns the PD of the SRQ that a request names, or NULL if the QP may not
 *              use it. A receive that is fetched next comes from there. The responder is locked.
 * @run_local: carries out a SOFTIB_WR_FRONT_END request. The requester is locked.
 *
 * Only the last may sleep.
 */
struct softib_qp_ops {
	enum softib_fetched (*fetch_send)(struct softib_qp *qp, struct softib_send_wqe *wqe);
	bool (*fetch_receive)(struct softib_qp *qp, struct softib_recv_wqe *wqe);
	enum softib_reason (*complete)(struct softib_qp *qp, struct softib_cqe *cqe);
	void (*event)(struct softib_qp *qp, enum softib_qp_event event);
	const void *(*select_srq)(struct softib_qp *qp, u32 srqn);
	enum softib_reason (*run_local)(struct softib_qp *qp, const struct softib_send_wqe *wqe);
};

/* A front end settles these when it creates a QP. Only the PDs of an XRC target change. */
struct softib_qp_spec {
	const struct softib_qp_ops *ops;
	void *owner;
	struct softib_vport *vport;	/* NULL unless the HCA has PCI functions */
	const void *pd;
	const void *receive_pd;		/* differs from pd with an SRQ of another PD */
	enum softib_service service;
	u32 send_depth;
	u32 send_wqe_size;
	u32 receive_depth;
	u32 receive_sges;
	u8 special_port;		/* the port of which it is QP0 or QP1, or 0 */
	u8 special_qpn;
	bool sends_as_gsi;		/* its datagrams name QP1 as their source */
	bool xrc;
	bool user;			/* its receives are posted without telling the transport */
	bool shared_receives;
	bool signal_all;
	bool block_loopback;
	bool checksums;
};

/*
 * A segment is a run of packets of one message, from hdr.psn on. It is the unit that requester and
 * responder exchange, whichever path moves it. One that came as a packet is only that packet.
 */
struct softib_segment {
	struct softib_hdr hdr;
	struct softib_cursor data;
	bool from_packet;
	u8 unanswered;		/* READs and atomics that were in flight ahead of it */
};

/* An inbox holds the packets that wait for one half to run. */
struct softib_inbox {
	spinlock_t lock;	/* guards what follows; a leaf */
	struct list_head packets;
	u32 bytes;
};

/* A task runs one half of a QP. */
struct softib_task {
	struct mutex lock;	/* guards the half that embeds this */
	struct work_struct work;
	struct hrtimer timer;	/* only queues the work */
	struct workqueue_struct *wq;
	u32 poll_ms;		/* the last interval of softib_task_poll() */
	struct softib_inbox inbox;
	struct softib_route route;
	struct softib_key_user memory;
	struct softib_cursor destination;	/* where the payload that has just come goes */
};

/* A request moves from the front end's queue into @wqes, and is resent from there. */
struct softib_requester {
	struct softib_task task;
	struct softib_segment segment;
	struct softib_qp *peer;	/* the QP that the direct path has locked for this turn */
	u8 *frame;		/* holds a packet while its checksums are computed */
	void *wqes;
	u32 wqe_mask;
	u32 max_active;

	/* A reset zeroes everything from here on. These indices of requests run free. */
	u32 oldest;		/* the first that has not completed */
	u32 next;		/* the one that seq falls in */
	u32 fetched;		/* the first that only the front end has */

	/* Sequence numbers run free too. Their low 24 bits are the PSNs. */
	u32 unacked;		/* the oldest that awaits its response */
	u32 seq;		/* the next to send, or to send again */
	u32 unsent;		/* the first that was never sent */
	u32 unassigned;		/* the first that no request has */
	u32 window;		/* how many packets may be in flight */
	ktime_t deadline;	/* of the ACK timeout or the RNR wait, or 0 */
	u8 retries;		/* since the last progress */
	u8 rnr_retries;
	u8 answered_in_turn;	/* READs and atomics that this turn has started since a fence */
	bool more;		/* the front end may have further requests for this turn */
	bool rnr_wait;
	bool rewound;		/* it is already resending from unacked */
	bool on_wire;		/* something unacknowledged is left to the packet path */
	bool draining;		/* it is in SQD, and has not announced that it is drained */
};

struct softib_atomic_result {
	u64 original;
	u32 psn;
	bool valid;
};

struct softib_responder {
	struct softib_task task;
	struct softib_segment reply;
	struct softib_sge source;	/* of the READ that is being answered */
	struct softib_recv_wqe *receive;

	/* A reset zeroes everything from here on. */
	u32 psn;			/* the one expected */
	u32 msn;
	u16 message;			/* SOFTIB_IS_SEND or _WRITE in mid-message, or 0 */
	u32 received;			/* bytes of that message */
	struct softib_sge target;	/* of that WRITE */
	enum softib_reason reason;	/* of the latest failure */
	u32 acks_owed;
	u8 unanswered;			/* new READs and atomics among the waiting packets */
	u64 read_end;			/* where a further piece of the last of them would start */
	bool has_receive;
	bool nak_sent;
	bool established;
	bool last_wqe_announced;
	u8 next_atomic;
	struct softib_atomic_result atomics[SOFTIB_MAX_RD_ATOMIC];
};

/* A path is the way to a connected QP's peer. */
struct softib_path {
	struct softib_av av;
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
	struct softib_qp_spec spec;
	u32 qpn;
	struct softib_strict *strict;	/* NULL unless the HCA is strict */
	struct softib_pacer *pacer;	/* NULL until the QP sends on a paced fabric */

	/* Either mutex is enough to enter ERR, and the requester's to enter SQE. */
	enum softib_qp_state state;
	struct softib_port *port;
	u8 port_num;
	struct softib_qp_attrs attrs;
	/* A packet may change this from REARM to ARMED, without a mutex. */
	enum softib_migration migration;
	bool migration_due;		/* the requester is to carry it out */

	struct softib_requester req;
	struct softib_responder resp;

	refcount_t refs;
	struct completion unused;
	struct rcu_head rcu;
};

static inline enum softib_qp_state softib_qp_state(const struct softib_qp *qp)
{
	return READ_ONCE(qp->state);
}

static inline bool softib_qp_receives(const struct softib_qp *qp)
{
	const enum softib_qp_state state = softib_qp_state(qp);

	return state >= SOFTIB_QP_RTR && state <= SOFTIB_QP_SQE;
}

static inline bool softib_qp_sends(const struct softib_qp *qp)
{
	const enum softib_qp_state state = softib_qp_state(qp);

	return state == SOFTIB_QP_RTS || state == SOFTIB_QP_SQD;
}

/* In the states before RTS, posting a send is an immediate error. */
static inline bool softib_qp_takes_sends(const struct softib_qp *qp)
{
	return softib_qp_state(qp) >= SOFTIB_QP_RTS;
}

/* Returns how many send requests have been fetched, and have not completed. */
static inline u32 softib_qp_active_sends(const struct softib_qp *qp)
{
	return qp->req.fetched - qp->req.oldest;
}

static inline void softib_report(struct softib_qp *qp, enum softib_reason reason, u32 detail)
{
	if (qp->spec.vport)
		atomic_inc(&qp->spec.vport->reasons[reason]);
	softib_transport_report(qp->transport, READ_ONCE(qp->port_num), qp->qpn, reason, detail);
}

static inline void softib_qp_announce(struct softib_qp *qp, enum softib_qp_event event)
{
	qp->spec.ops->event(qp, event);
}

static inline void softib_task_kick(struct softib_task *task)
{
	queue_work(task->wq, &task->work);
}

static inline void softib_task_unlock(struct softib_task *task)
{
	softib_key_release(&task->memory);
	if (unlikely(!list_empty(&task->memory.pinned)))
		softib_pages_unpin(&task->memory, SOFTIB_UNPIN_PRESENT);
	mutex_unlock(&task->lock);
}

/*
 * In the table, each port's QP0 and QP1 lie below the first ordinary number. An HCA with virtual
 * ports has only one physical port.
 */
static inline u32 softib_qp_index(u8 port_num, u8 vport, u32 qpn)
{
	return qpn > SOFTIB_QPN_GSI ? qpn : 2 * (port_num + vport) + qpn;
}

/* Returns a number that no other QP of the HCA has, even for a QP0 or a QP1. */
static inline u32 softib_qp_own_index(const struct softib_qp *qp)
{
	return softib_qp_index(qp->port_num, qp->spec.vport ? qp->spec.vport->number : 0, qp->qpn);
}

/* Returns, with a reference, the QP that traffic for @qpn reaches on a port, or NULL. */
static inline struct softib_qp *softib_qp_get(struct softib_transport *transport, u8 port_num,
					      u8 vport, u32 qpn)
{
	struct softib_qp *qp = xa_load(&transport->qps, softib_qp_index(port_num, vport, qpn));

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "QP look-up outside RCU");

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

/* qp.c */
struct softib_qp *softib_qp_create(struct softib_transport *transport,
				   const struct softib_qp_spec *spec);
void softib_qp_destroy(struct softib_qp *qp);
void softib_qp_lock(struct softib_qp *qp);
void softib_qp_unlock(struct softib_qp *qp);
void softib_qp_enter(struct softib_qp *qp, enum softib_qp_state state);
void softib_qp_abort(struct softib_qp *qp);
void softib_transport_visit_qps(struct softib_transport *transport,
				void (*visit)(struct softib_qp *qp, void *context), void *context);

/* requester.c */
void softib_requester_start(struct softib_qp *qp, u32 psn);
void softib_requester_run(struct softib_qp *qp);

/* task.c */
void softib_task_poll(struct softib_task *task);
bool softib_qp_fail(struct softib_qp *qp);

/* path.c */
void softib_qp_set_port(struct softib_qp *qp, u8 port_num);
void softib_qp_migrate(struct softib_qp *qp);

/* mcast.c */
int softib_mcast_attach(struct softib_qp *qp, const u8 *gid, u16 lid);
int softib_mcast_detach(struct softib_qp *qp, const u8 *gid, u16 lid);

#endif /* SOFTIB_TRANSPORT_QP_H */
