/* SPDX-License-Identifier: GPL-2.0 */
/* When, and on which CPU, the requester takes up what a kernel driver has posted. */
#ifndef SOFTIB_TRANSPORT_KICK_H
#define SOFTIB_TRANSPORT_KICK_H

#include "transport/qp.h"

void softib_kick_requester(struct softib_qp *qp, u64 bytes);

#endif /* SOFTIB_TRANSPORT_KICK_H */
