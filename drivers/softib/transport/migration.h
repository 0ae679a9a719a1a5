/* SPDX-License-Identifier: GPL-2.0 */
/* Automatic path migration. A packet's MigReq bit says that its sender is in the Migrated state. */
#ifndef SOFTIB_TRANSPORT_MIGRATION_H
#define SOFTIB_TRANSPORT_MIGRATION_H

#include "transport/qp.h"

enum softib_arrival {
	SOFTIB_ARRIVED,
	SOFTIB_ARRIVED_MIGRATING,	/* by the alternate path: the requester must run first */
	SOFTIB_ARRIVED_ASTRAY,
};

enum softib_arrival softib_migration_receive(struct softib_qp *qp, u8 port_num,
					     const struct softib_hdr *hdr);
void softib_qp_set_port(struct softib_qp *qp, u8 port_num);
void softib_migrate(struct softib_qp *qp);

static inline bool softib_qp_is_armed(const struct softib_qp *qp)
{
	return READ_ONCE(qp->mig_state) == IB_MIG_ARMED;
}

/* The requester does it in its next run, since it may hold another QP's responder now. */
static inline void softib_migrate_soon(struct softib_qp *qp)
{
	WRITE_ONCE(qp->migration_due, true);
	softib_task_kick(&qp->req.task);
}

#endif /* SOFTIB_TRANSPORT_MIGRATION_H */
