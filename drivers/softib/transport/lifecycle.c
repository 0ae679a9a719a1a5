// SPDX-License-Identifier: GPL-2.0

#include <linux/log2.h>
#include <softib/compat.h>

#include "transport/completion.h"
#include "transport/lifecycle.h"
#include "transport/mcast.h"
#include "transport/packet_path.h"
#include "transport/requester.h"

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	softib_task_kick(container_of(timer, struct softib_task, timer));
	return HRTIMER_NORESTART;
}

/* The mutex and the work item are set up by the caller, to get a lock class for each half. */
static void prepare_task(struct softib_qp *qp, struct softib_task *task,
			 struct workqueue_struct *wq)
{
	task->wq = wq;
	hrtimer_setup(&task->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	softib_inbox_init(&task->inbox);
}

/* In RESET, the work neither starts the timer nor queues itself again. */
static void stop_task(struct softib_task *task)
{
	hrtimer_cancel(&task->timer);
	cancel_work_sync(&task->work);
	softib_inbox_drain(&task->inbox, NULL, NULL);
	softib_route_release(&task->route);
	mutex_destroy(&task->lock);
}

static void reset_attrs(struct softib_qp *qp)
{
	/* A datagram is always one packet, whatever the port's MTU. */
	qp->attrs = (struct softib_qp_attrs){ .mtu_shift = ilog2(SOFTIB_MAX_MTU) };
	WRITE_ONCE(qp->mig_state, IB_MIG_MIGRATED);
}

/* The caller has filled in the queues and the port. The QP starts in RESET. */
int softib_qp_start(struct softib_qp *qp, enum ib_qp_type type)
{
	struct workqueue_struct *wq = type == IB_QPT_SMI ? softib_smi_wq : softib_transport_wq;
	int err;

	/* One thread then takes an SMP across the fabric, and its answer up to the client. */
	if (type == IB_QPT_SMI)
		softib_cq_poll_for_core(qp->recv_cq, wq);

	mutex_init(&qp->req.task.lock);
	INIT_WORK(&qp->req.task.work, softib_requester_work);
	prepare_task(qp, &qp->req.task, wq);

	mutex_init(&qp->resp.task.lock);
	INIT_WORK(&qp->resp.task.work, softib_inbound_work);
	prepare_task(qp, &qp->resp.task, wq);

	softib_events_init(&qp->events, qp->sq.rules.user ? NULL : softib_transport_wq,
			   softib_qp_deliver_event);
	reset_attrs(qp);
	err = softib_qp_publish(qp, type);
	if (err)
		return err;

	qp->key_user = (struct softib_key_user){ &qp->transport->keys, qp->ibqp->pd, qp->qpn };
	qp->recv_key_user = (struct softib_key_user){ &qp->transport->keys, qp->rq->pd, qp->qpn };
	return 0;
}

/* Afterwards nothing runs for @qp, but RCU readers may still look at it. */
void softib_qp_stop(struct softib_qp *qp)
{
	/*
	 * The core's MAD layer destroys its QPs undrained, while a receive handler may be about
	 * to post to them. Handlers that start from now on see that the port is closed.
	 */
	if (qp->qpn <= SOFTIB_QPN_GSI)
		softib_cq_settle(qp->recv_cq);

	if (qp->service == SOFTIB_UD)
		softib_mcast_detach_all(qp);
	softib_qp_unpublish(qp);

	softib_qp_lock(qp);
	softib_qp_enter(qp, IB_QPS_RESET);
	softib_qp_unlock(qp);

	stop_task(&qp->req.task);
	stop_task(&qp->resp.task);
	softib_events_stop(&qp->events);
	softib_cq_settle(qp->send_cq);
	softib_cq_settle(qp->recv_cq);
}

void softib_qp_lock(struct softib_qp *qp)
{
	mutex_lock(&qp->req.task.lock);
	mutex_lock(&qp->resp.task.lock);
}

void softib_qp_unlock(struct softib_qp *qp)
{
	mutex_unlock(&qp->resp.task.lock);
	mutex_unlock(&qp->req.task.lock);
}

static void lifecycle_reset(struct softib_qp *qp)
{
	softib_inbox_drain(&qp->req.task.inbox, NULL, NULL);
	softib_inbox_drain(&qp->resp.task.inbox, NULL, NULL);
	softib_pacer_free(&qp->pacer);
	memset_startat(&qp->req, 0, unacked);
	memset_startat(&qp->resp, 0, psn);
	reset_attrs(qp);

	softib_sq_discard(&qp->sq);
	qp->req.next = qp->sq.fetched;
	if (!qp->rq->shared)
		softib_rq_discard(qp->rq);

	softib_cq_forget(qp->send_cq, qp->ibqp);
	if (qp->recv_cq != qp->send_cq)
		softib_cq_forget(qp->recv_cq, qp->ibqp);
}

/* Makes a transition that the caller has validated. */
void softib_qp_enter(struct softib_qp *qp, enum ib_qp_state state)
{
	const enum ib_qp_state old = qp->state;

	lockdep_assert_held(&qp->req.task.lock);
	lockdep_assert_held(&qp->resp.task.lock);

	/* Whoever posts a request after the flush has looked sees the new state. */
	smp_store_mb(qp->state, state);

	if (state == IB_QPS_RESET) {
		lifecycle_reset(qp);
	} else if (state == IB_QPS_ERR) {
		softib_send_flush(qp);
		softib_receive_flush(qp);
	} else if (old > IB_QPS_RTR && state != old) {
		qp->req.draining = state == IB_QPS_SQD;
		softib_task_kick(&qp->req.task);
	}
}

/* Waits for the core to finish with the MADs that it is handling. QP1 shares QP0's queue. */
void softib_transport_await_mad_handlers(struct softib_transport *transport)
{
	struct softib_qp *qp;
	unsigned int port;

	rdma_for_each_port(transport->ibdev, port) {
		rcu_read_lock();
		qp = softib_qp_get(transport, port, SOFTIB_QPN_SMI);
		rcu_read_unlock();
		if (!qp)
			continue;
		softib_cq_settle(qp->recv_cq);
		softib_qp_put(qp);
	}
}

/* Calls @visit for each QP, with both of its mutexes held. */
void softib_transport_visit_qps(struct softib_transport *transport,
				void (*visit)(struct softib_qp *qp, void *context),
				void *context)
{
	struct softib_qp *qp;
	unsigned long index;

	rcu_read_lock();
	xa_for_each(&transport->qps, index, qp) {
		if (!refcount_inc_not_zero(&qp->refs))
			continue;
		rcu_read_unlock();
		softib_qp_lock(qp);
		visit(qp, context);
		softib_qp_unlock(qp);
		softib_qp_put(qp);
		rcu_read_lock();
	}
	rcu_read_unlock();
}

/* Flushes the work of a locked QP, if it can have any. */
void softib_qp_abort(struct softib_qp *qp)
{
	if (qp->state != IB_QPS_RESET)
		softib_qp_enter(qp, IB_QPS_ERR);
}
