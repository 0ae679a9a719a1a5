// SPDX-License-Identifier: GPL-2.0

#include "verbs/qp.h"

struct event_request {
	enum ib_event_type type;
	u32 number;
	u32 hits;
};

const char *const softib_target_names[] = {
	[SOFTIB_TARGET_QP] = "qp",
	[SOFTIB_TARGET_CQ] = "cq",
	[SOFTIB_TARGET_SRQ] = "srq",
};

enum softib_event_target softib_event_target(enum ib_event_type type)
{
	switch (type) {
	case IB_EVENT_CQ_ERR:
		return SOFTIB_TARGET_CQ;
	case IB_EVENT_SRQ_ERR:
	case IB_EVENT_SRQ_LIMIT_REACHED:
		return SOFTIB_TARGET_SRQ;
	case IB_EVENT_QP_FATAL ... IB_EVENT_PATH_MIG_ERR:
	case IB_EVENT_QP_LAST_WQE_REACHED:
		return SOFTIB_TARGET_QP;
	default:
		return SOFTIB_TARGET_DEVICE;
	}
}

static bool qp_is_chosen(const struct softib_qp *qp, u32 number)
{
	if (number == SOFTIB_ANY_OBJECT)
		return softib_qp_can_recover(qp);
	return qp->qpn == number && number > SOFTIB_QPN_GSI;
}

/* Without a number, only users' queues are hit. */
static bool queue_is_chosen(const struct rdma_restrack_entry *res, bool user, u32 number)
{
	return number == SOFTIB_ANY_OBJECT ? user : res->id == number;
}

/* Returns false if the QP is in no state to have that event. */
static bool inject_into_qp(struct softib_qp *qp, enum softib_qp_event event)
{
	switch (event) {
	case SOFTIB_EVENT_ESTABLISHED:
		qp->resp.established = true;
		break;
	case SOFTIB_EVENT_MIGRATION_ERROR:
		break;
	case SOFTIB_EVENT_SQ_DRAINED:
		if (qp->state != SOFTIB_QP_RTS)
			return false;
		qp->attrs.announce_drained = true;
		softib_qp_enter(qp, SOFTIB_QP_SQD);
		return true;
	case SOFTIB_EVENT_MIGRATED:
		if (!qp->attrs.alt_port_num)
			return false;
		WRITE_ONCE(qp->migration, SOFTIB_ARMED);
		softib_qp_migrate(qp);
		return true;
	case SOFTIB_EVENT_LAST_WQE:
		if (!qp->spec.shared_receives)
			return false;
		qp->resp.last_wqe_announced = false;
		softib_qp_abort(qp);
		return true;
	default:
		softib_qp_fail(qp);
	}
	softib_qp_announce(qp, event);
	return true;
}

static void visit_qp(struct softib_qp *qp, void *context)
{
	struct event_request *request = context;

	if (qp_is_chosen(qp, request->number) && qp->state != SOFTIB_QP_RESET)
		request->hits += inject_into_qp(qp, (enum softib_qp_event)request->type);
}

static void fail_user_of_queue(struct softib_qp *qp, void *queue)
{
	const struct ib_qp *ibqp = &softib_owner_of(qp)->ibqp;

	if (qp->state != SOFTIB_QP_RESET &&
	    (ibqp->send_cq == queue || ibqp->recv_cq == queue || ibqp->srq == queue) &&
	    softib_qp_fail(qp))
		softib_qp_announce(qp, SOFTIB_EVENT_FATAL);
}

static void inject_into_cqs(struct softib_hca *hca, struct event_request *request)
{
	struct softib_cq *cq;

	list_for_each_entry(cq, &hca->cqs, link) {
		if (!queue_is_chosen(&cq->ibcq.res, cq->user, request->number))
			continue;
		request->hits++;
		softib_cq_fail(cq);
		softib_transport_visit_qps(&hca->transport, fail_user_of_queue, &cq->ibcq);
	}
}

static void inject_into_srqs(struct softib_hca *hca, struct event_request *request)
{
	const u32 disarmed = 0;
	struct softib_srq *srq;

	list_for_each_entry(srq, &hca->srqs, link) {
		if (!queue_is_chosen(&srq->ibsrq.res, srq->rq.user, request->number))
			continue;
		request->hits++;
		softib_rq_modify(&srq->rq, NULL, &disarmed);
		if (request->type == IB_EVENT_SRQ_ERR)
			WRITE_ONCE(srq->failed, true);
		softib_events_raise(&srq->events, request->type);
		if (request->type == IB_EVENT_SRQ_ERR)
			softib_transport_visit_qps(&hca->transport, fail_user_of_queue,
						   &srq->ibsrq);
	}
}

/* This only tells the clients. The state of the ports is the subnet manager's to change. */
static int inject_into_ports(struct softib_hca *hca, enum ib_event_type type)
{
	struct ib_event event = { .device = &hca->ibdev, .event = type };

	if (type == IB_EVENT_GID_CHANGE)
		return softib_errorf(-EOPNOTSUPP, "%s; use client_reregister",
				     "the kernel tells no program of an InfiniBand port's gid_change");
	rdma_for_each_port(&hca->ibdev, event.element.port_num)
		ib_dispatch_event(&event);
	return 0;
}

int softib_inject_event(struct softib_hca *hca, enum ib_event_type type, u32 number)
{
	const enum softib_event_target target = softib_event_target(type);
	struct event_request request = { .type = type, .number = number };

	if (target == SOFTIB_TARGET_DEVICE)
		return inject_into_ports(hca, type);

	mutex_lock(&hca->queues_lock);
	if (target == SOFTIB_TARGET_CQ)
		inject_into_cqs(hca, &request);
	else if (target == SOFTIB_TARGET_SRQ)
		inject_into_srqs(hca, &request);
	else
		softib_transport_visit_qps(&hca->transport, visit_qp, &request);
	mutex_unlock(&hca->queues_lock);
	if (request.hits)
		return 0;
	return softib_errorf(-ENOENT, "no %s%s is in a state to have this event",
			     softib_target_names[target],
			     number == SOFTIB_ANY_OBJECT ? "" : " of this number");
}

static void injection_set(struct softib_injection *injection, u32 failure, u32 victim, u32 after)
{
	spin_lock_irq(&injection->lock);
	WRITE_ONCE(injection->failure, failure);
	injection->victim = victim;
	injection->after = after;
	spin_unlock_irq(&injection->lock);
}

/* Replaces any that has not struck yet. A @status of 0 leaves none. */
int softib_inject_status(struct softib_hca *hca, enum ib_wc_status status, u32 qpn, u32 after)
{
	const struct softib_qp *qp;
	bool exists;

	rcu_read_lock();
	qp = xa_load(&hca->transport.qps, qpn);
	exists = qp && qp_is_chosen(qp, qpn);
	rcu_read_unlock();
	if (!exists && qpn != SOFTIB_ANY_OBJECT)
		return softib_errorf(-ENOENT, "no qp has the number %u; see \"rdma resource\"",
				     qpn);
	injection_set(&hca->failed_request, status, qpn, after);
	return 0;
}

/* This also replaces the last. @verb is a place in SOFTIB_VERB_NAMES, and @error is positive. */
void softib_inject_failure(struct softib_hca *hca, unsigned int verb, int error, u32 after)
{
	injection_set(&hca->failed_verb, error, verb, after);
}
