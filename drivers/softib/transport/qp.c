// SPDX-License-Identifier: GPL-2.0

#include "transport/qp.h"

/* Each port's QP0 and QP1 share the table with the others, below the first ordinary number. */
#define ORDINARY_QPNS	XA_LIMIT(2 * (U8_MAX + 1), SOFTIB_QPN_MULTICAST - 1)

/* Gives @qp its number, and lets traffic find it. */
int softib_qp_publish(struct softib_qp *qp, enum ib_qp_type type)
{
	struct softib_transport *transport = qp->transport;
	int err;

	refcount_set(&qp->refs, 1);
	init_completion(&qp->unused);

	if (type == IB_QPT_SMI || type == IB_QPT_GSI) {
		qp->qpn = type == IB_QPT_SMI ? SOFTIB_QPN_SMI : SOFTIB_QPN_GSI;
		return xa_insert(&transport->qps, softib_qp_index(qp->port_num, qp->qpn), qp,
				 GFP_KERNEL);
	}

	err = xa_alloc_cyclic(&transport->qps, &qp->qpn, qp, ORDINARY_QPNS, &transport->next_qpn,
			      GFP_KERNEL);
	if (err < 0)
		return err;
	softib_recent_add(&transport->recent_qps, qp->qpn, qp);
	return 0;
}

/* Returns once nobody who found @qp still uses it. */
void softib_qp_unpublish(struct softib_qp *qp)
{
	xa_erase(&qp->transport->qps, softib_qp_index(qp->port_num, qp->qpn));
	softib_recent_remove(&qp->transport->recent_qps, qp->qpn, qp);
	softib_qp_put(qp);
	wait_for_completion(&qp->unused);
}

void softib_qp_deliver_event(struct softib_events *events, enum ib_event_type type)
{
	struct ib_qp *ibqp = container_of(events, struct softib_qp, events)->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = type };

	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}

/*
 * Enters the error state, and returns whether that is news. The caller holds one
 * of the QP's mutexes, so a completion that it adds comes before that half's flush.
 */
bool softib_qp_fail(struct softib_qp *qp)
{
	lockdep_assert(lockdep_is_held(&qp->req.task.lock) || lockdep_is_held(&qp->resp.task.lock));

	if (xchg(&qp->state, IB_QPS_ERR) == IB_QPS_ERR)
		return false;

	softib_task_kick(&qp->req.task);
	softib_task_kick(&qp->resp.task);
	return true;
}
