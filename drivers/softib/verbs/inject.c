// SPDX-License-Identifier: GPL-2.0
#include "transport/lifecycle.h"
#include "transport/migration.h"
#include "verbs/hca.h"
#include "verbs/inject.h"
#include "verbs/srq.h"

struct request {
	enum ib_event_type type;
	u32 number;
	u32 hits;
};

/* "qp", "cq", "srq", or NULL for an event of the device or its ports. */
const char *softib_event_object(enum ib_event_type type)
{
	if (type == IB_EVENT_CQ_ERR)
		return "cq";
	if (type == IB_EVENT_SRQ_ERR || type == IB_EVENT_SRQ_LIMIT_REACHED)
		return "srq";
	return type <= IB_EVENT_PATH_MIG_ERR || type == IB_EVENT_QP_LAST_WQE_REACHED ? "qp" : NULL;
}

static bool is_chosen(const struct softib_qp *qp, u32 number)
{
	return number == SOFTIB_ANY_OBJECT ? softib_qp_can_recover(qp) :
					     qp->qpn == number && number > SOFTIB_QPN_GSI;
}

/* Returns false if the QP is in no state to have that event. */
static bool inject_into_qp(struct softib_qp *qp, enum ib_event_type type)
{
	switch (type) {
	case IB_EVENT_COMM_EST:
		qp->resp.established = true;
		fallthrough;
	case IB_EVENT_PATH_MIG_ERR:
		break;
	case IB_EVENT_SQ_DRAINED:
		if (qp->state != IB_QPS_RTS)
			return false;
		qp->attrs.announce_drained = true;
		softib_qp_enter(qp, IB_QPS_SQD);
		return true;
	case IB_EVENT_PATH_MIG:
		if (!qp->attrs.alt_port_num)
			return false;
		WRITE_ONCE(qp->mig_state, IB_MIG_ARMED);
		softib_migrate(qp);
		return true;
	case IB_EVENT_QP_LAST_WQE_REACHED:
		if (!qp->rq->shared)
			return false;
		qp->resp.last_wqe_announced = false;
		softib_qp_abort(qp);
		return true;
	default:
		softib_qp_fail(qp);
	}
	softib_qp_announce(qp, type);
	return true;
}

static void visit_qp(struct softib_qp *qp, void *context)
{
	struct request *request = context;

	if (is_chosen(qp, request->number) && qp->state != IB_QPS_RESET)
		request->hits += inject_into_qp(qp, request->type);
}

static void fail_user_of_queue(struct softib_qp *qp, void *context)
{
	const void *queue = context;

	if ((qp->send_cq == queue || qp->recv_cq == queue || qp->rq == queue) &&
	    qp->state != IB_QPS_RESET && softib_qp_fail(qp))
		softib_qp_announce(qp, IB_EVENT_QP_FATAL);
}

static void inject_into_cqs(struct softib_hca *hca, struct request *request)
{
	struct softib_cq *cq;

	list_for_each_entry(cq, &hca->cqs, link) {
		if (request->number == SOFTIB_ANY_OBJECT ? !cq->user :
							   cq->ibcq.res.id != request->number)
			continue;
		request->hits++;
		softib_cq_fail(cq);
		softib_transport_visit_qps(&hca->transport, fail_user_of_queue, cq);
	}
}

static void inject_into_srqs(struct softib_hca *hca, struct request *request)
{
	const u32 disarmed = 0;
	struct softib_srq *srq;

	list_for_each_entry(srq, &hca->srqs, link) {
		if (request->number == SOFTIB_ANY_OBJECT ? !srq->rq.user :
							   srq->ibsrq.res.id != request->number)
			continue;
		request->hits++;
		softib_rq_modify(&srq->rq, NULL, &disarmed);
		if (request->type == IB_EVENT_SRQ_ERR)
			WRITE_ONCE(srq->failed, true);
		softib_events_raise(&srq->events, request->type);
		if (request->type == IB_EVENT_SRQ_ERR)
			softib_transport_visit_qps(&hca->transport, fail_user_of_queue, &srq->rq);
	}
}

/* The core keeps a GID change to itself, unless it finds that the table has changed. */
static void tell_clients(struct ib_event *event)
{
	struct ib_event_handler *client;

	if (event->event != IB_EVENT_GID_CHANGE) {
		ib_dispatch_event(event);
		return;
	}
	down_read(&event->device->event_handler_rwsem);
	list_for_each_entry(client, &event->device->event_handler_list, list)
		client->handler(client, event);
	up_read(&event->device->event_handler_rwsem);
}

/* For an event of the ports this only tells the clients: their links are not ours to change. */
int softib_inject_event(struct softib_hca *hca, enum ib_event_type type, u32 number)
{
	struct ib_event event = { .device = &hca->ibdev, .event = type };
	struct request request = { .type = type, .number = number };
	const char *object = softib_event_object(type);

	if (!object) {
		rdma_for_each_port(&hca->ibdev, number) {
			event.element.port_num = number;
			tell_clients(&event);
		}
		return 0;
	}
	mutex_lock(&hca->queues_lock);
	if (!strcmp(object, "cq"))
		inject_into_cqs(hca, &request);
	else if (!strcmp(object, "srq"))
		inject_into_srqs(hca, &request);
	else
		softib_transport_visit_qps(&hca->transport, visit_qp, &request);
	mutex_unlock(&hca->queues_lock);
	if (request.hits)
		return 0;
	return softib_errorf(-ENOENT, "no %s%s is in a state to have this event",
			     object, number == SOFTIB_ANY_OBJECT ? "" : " of this number");
}

static void inject(struct softib_transport *transport, struct softib_injection *injection,
		   struct softib_injection value)
{
	spin_lock_irq(&transport->injection_lock);
	*injection = value;
	spin_unlock_irq(&transport->injection_lock);
}

/* Replaces any that has not struck yet. A @status of 0 leaves none. */
int softib_inject_status(struct softib_hca *hca, enum ib_wc_status status, u32 qpn, u32 after)
{
	struct softib_transport *transport = &hca->transport;
	const struct softib_qp *qp;
	bool exists;

	rcu_read_lock();
	qp = xa_load(&transport->qps, qpn);
	exists = qp && is_chosen(qp, qpn);
	rcu_read_unlock();
	if (!exists && qpn != SOFTIB_ANY_OBJECT)
		return softib_errorf(-ENOENT, "no qp has the number %u; see \"rdma resource\"",
				     qpn);
	inject(transport, &transport->failed_request,
	       (struct softib_injection){ status, qpn + 1, after });
	return 0;
}

/* Likewise. @verb is its place in SOFTIB_VERB_NAMES, and @error is positive. */
void softib_inject_failure(struct softib_hca *hca, unsigned int verb, int error, u32 after)
{
	inject(&hca->transport, &hca->transport.failed_verb,
	       (struct softib_injection){ error, verb + 1, after });
}
