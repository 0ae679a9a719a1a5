// SPDX-License-Identifier: GPL-2.0
#include "transport/migration.h"

static bool came_by(const struct softib_path *path, u8 path_port, u8 port_num,
		    const struct softib_hdr *hdr)
{
	return path_port == port_num && READ_ONCE(path->av.dlid) == hdr->slid;
}

/* Looks at a packet before it is queued, in any context. */
enum softib_arrival softib_migration_receive(struct softib_qp *qp, u8 port_num,
					     const struct softib_hdr *hdr)
{
	const struct softib_qp_attrs *attrs = &qp->attrs;
	const u8 own_port = READ_ONCE(qp->port_num);

	if (unlikely(softib_qp_is_armed(qp)) && hdr->migrated) {
		if (came_by(&attrs->alt, READ_ONCE(attrs->alt_port_num), port_num, hdr)) {
			WRITE_ONCE(qp->migration_due, true);
			return SOFTIB_ARRIVED_MIGRATING;
		}
		/* A peer on the primary path has merely not been armed yet. */
		if (!came_by(&attrs->path, own_port, port_num, hdr)) {
			softib_qp_announce(qp, IB_EVENT_PATH_MIG_ERR);
			return SOFTIB_ARRIVED_ASTRAY;
		}
	}
	if (own_port != port_num)
		return SOFTIB_ARRIVED_ASTRAY;
	if (unlikely(READ_ONCE(qp->mig_state) == IB_MIG_REARM) && !hdr->migrated)
		cmpxchg(&qp->mig_state, IB_MIG_REARM, IB_MIG_ARMED);
	return SOFTIB_ARRIVED;
}

void softib_qp_set_port(struct softib_qp *qp, u8 port_num)
{
	WRITE_ONCE(qp->port, softib_node_port(qp->transport->node, port_num));
	WRITE_ONCE(qp->port_num, port_num);
	softib_route_release(&qp->req.task.route);
	softib_route_release(&qp->resp.task.route);
}

/* Makes an armed QP's alternate path its primary one. What was lost is resent after a timeout. */
void softib_migrate(struct softib_qp *qp)
{
	struct softib_qp_attrs *attrs = &qp->attrs;

	lockdep_assert_held(&qp->req.task.lock);
	lockdep_assert_held(&qp->resp.task.lock);
	WRITE_ONCE(qp->migration_due, false);
	if (!softib_qp_is_armed(qp))
		return;
	attrs->path = attrs->alt;
	softib_qp_set_port(qp, attrs->alt_port_num);
	WRITE_ONCE(qp->mig_state, IB_MIG_MIGRATED);
	WRITE_ONCE(attrs->alt_port_num, 0);
	qp->req.retries = 0;
	softib_qp_announce(qp, IB_EVENT_PATH_MIG);
	softib_task_kick(&qp->resp.task);
}
