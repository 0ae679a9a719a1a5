/* SPDX-License-Identifier: GPL-2.0 */
/* The requester: it turns work requests into segments, and picks each one's path. */
#ifndef SOFTIB_TRANSPORT_REQUESTER_H
#define SOFTIB_TRANSPORT_REQUESTER_H

#include "transport/qp.h"

void softib_requester_start(struct softib_qp *qp, u32 psn);
int softib_requester_doorbell(struct softib_qp *qp);
void softib_requester_work(struct work_struct *work);

#endif /* SOFTIB_TRANSPORT_REQUESTER_H */
