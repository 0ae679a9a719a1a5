// SPDX-License-Identifier: GPL-2.0
/* This file creates a QP, moves it between states, and destroys it. */

#include <linux/log2.h>
#include <linux/slab.h>

#include "transport/internal.h"

#define ORDINARY_QPNS	XA_LIMIT(2 * (U8_MAX + 1), SOFTIB_QPN_MULTICAST - 1)

static void qp_reset_attrs(struct softib_qp *qp)
{
	/* A datagram is always one packet, whatever the port's MTU. */
	qp->attrs = (struct softib_qp_attrs){ .mtu_shift = ilog2(SOFTIB_MAX_MTU) };
	WRITE_ONCE(qp->migration, SOFTIB_MIGRATED);
}

static int qp_alloc_parts(struct softib_qp *qp)
{
	const struct softib_qp_spec *spec = &qp->spec;
	const gfp_t gfp = spec->user ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
	struct softib_requester *req = &qp->req;

	/* An unreliable request is done as soon as it has been sent. */
	req->max_active = 1;
	if (spec->service == SOFTIB_RC)
		req->max_active = min(spec->send_depth, SOFTIB_MAX_ACTIVE_SENDS);
	req->wqe_mask = roundup_pow_of_two(req->max_active) - 1;
	req->wqes = kvcalloc(req->wqe_mask + 1, spec->send_wqe_size, gfp);
	qp->resp.receive = kzalloc(struct_size(qp->resp.receive, sge, spec->receive_sges), gfp);
	if (!req->wqes || !qp->resp.receive)
		return -ENOMEM;

	/* Few programs ask for a checksum, so their QPs wait for the first request that does. */
	if (spec->checksums && !spec->user && softib_offload_prepare(qp))
		return -ENOMEM;
	return qp->transport->strict && !spec->special_port ? softib_strict_create(qp) : 0;
}

static void qp_free(struct softib_qp *qp)
{
	kfree(qp->strict);
	kfree(qp->req.frame);
	kfree(qp->resp.receive);
	kvfree(qp->req.wqes);
	kfree_rcu(qp, rcu);
}

/* Gives @qp its number, and lets traffic find it. */
static int qp_publish(struct softib_qp *qp)
{
	struct softib_transport *transport = qp->transport;

	refcount_set(&qp->refs, 1);
	init_completion(&qp->unused);
	if (!qp->spec.special_port)
		return xa_alloc_cyclic(&transport->qps, &qp->qpn, qp, ORDINARY_QPNS,
				       &transport->next_qpn, GFP_KERNEL);

	qp->qpn = qp->spec.special_qpn;
	return xa_insert(&transport->qps, softib_qp_own_index(qp), qp, GFP_KERNEL);
}

/* Returns a QP in RESET, or an ERR_PTR(). */
struct softib_qp *softib_qp_create(struct softib_transport *transport,
				   const struct softib_qp_spec *spec)
{
	struct softib_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);

	qp->transport = transport;
	qp->spec = *spec;
	mutex_init(&qp->req.task.lock);
	INIT_WORK(&qp->req.task.work, softib_requester_work);
	softib_task_init(qp, &qp->req.task);
	mutex_init(&qp->resp.task.lock);
	INIT_WORK(&qp->resp.task.work, softib_inbound_work);
	softib_task_init(qp, &qp->resp.task);
	softib_qp_set_port(qp, spec->special_port ?: 1);
	qp_reset_attrs(qp);

	err = qp_alloc_parts(qp);
	if (!err)
		err = qp_publish(qp);
	if (err < 0) {
		qp_free(qp);
		return ERR_PTR(err);
	}
	qp->req.task.memory.qpn = qp->qpn;
	qp->resp.task.memory.qpn = qp->qpn;
	return qp;
}

/* Once this has returned, none of the front end's operations is called for @qp. */
void softib_qp_destroy(struct softib_qp *qp)
{
	if (qp->spec.service == SOFTIB_UD)
		softib_mcast_detach_all(qp);
	xa_erase(&qp->transport->qps, softib_qp_own_index(qp));
	softib_qp_put(qp);
	wait_for_completion(&qp->unused);

	softib_qp_lock(qp);
	softib_qp_enter(qp, SOFTIB_QP_RESET);
	softib_qp_unlock(qp);

	softib_task_stop(&qp->req.task);
	softib_task_stop(&qp->resp.task);
	qp_free(qp);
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

static void qp_reset(struct softib_qp *qp)
{
	softib_task_reset(&qp->req.task);
	softib_task_reset(&qp->resp.task);
	softib_pacer_free(&qp->pacer);
	if (qp->strict)
		softib_strict_reset(qp);
	memset_startat(&qp->req, 0, oldest);
	memset_startat(&qp->resp, 0, psn);
	qp_reset_attrs(qp);
}

/* Makes a transition that the caller has validated. After RESET, the caller empties its queues. */
void softib_qp_enter(struct softib_qp *qp, enum softib_qp_state state)
{
	const enum softib_qp_state old = qp->state;

	lockdep_assert_held(&qp->req.task.lock);
	lockdep_assert_held(&qp->resp.task.lock);

	if (qp->strict)
		softib_strict_land(qp);
	/* Whoever posts a request after the flush has looked sees the new state. */
	smp_store_mb(qp->state, state);

	if (state == SOFTIB_QP_RESET) {
		qp_reset(qp);
	} else if (state == SOFTIB_QP_ERR) {
		softib_send_flush(qp);
		softib_receive_flush(qp);
	} else if (old > SOFTIB_QP_RTR && state != old) {
		qp->req.draining = state == SOFTIB_QP_SQD;
		softib_task_kick(&qp->req.task);
	}
}

/* Flushes the work of a locked QP, if it can have any. */
void softib_qp_abort(struct softib_qp *qp)
{
	if (qp->state != SOFTIB_QP_RESET)
		softib_qp_enter(qp, SOFTIB_QP_ERR);
}

/* Calls @visit for each QP, with both of its mutexes held. */
void softib_transport_visit_qps(struct softib_transport *transport,
				void (*visit)(struct softib_qp *qp, void *context), void *context)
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
