/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a QP, moving it between states, and stopping it. */
#ifndef SOFTIB_TRANSPORT_LIFECYCLE_H
#define SOFTIB_TRANSPORT_LIFECYCLE_H

#include "transport/qp.h"

int softib_qp_start(struct softib_qp *qp, enum ib_qp_type type);
void softib_qp_stop(struct softib_qp *qp);
void softib_qp_lock(struct softib_qp *qp);
void softib_qp_unlock(struct softib_qp *qp);
void softib_qp_enter(struct softib_qp *qp, enum ib_qp_state state);
void softib_transport_await_mad_handlers(struct softib_transport *transport);
void softib_transport_visit_qps(struct softib_transport *transport,
				void (*visit)(struct softib_qp *qp, void *context),
				void *context);
void softib_qp_abort(struct softib_qp *qp);

#endif /* SOFTIB_TRANSPORT_LIFECYCLE_H */
