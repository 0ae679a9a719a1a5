/* SPDX-License-Identifier: GPL-2.0 */
/* The requester's half of reliability: it consumes responses, and their absence. */
#ifndef SOFTIB_TRANSPORT_COMPLETER_H
#define SOFTIB_TRANSPORT_COMPLETER_H

#include "transport/qp.h"

/* The send window, in packets. It falls to the minimum on a loss, and grows with each ACK. */
#define SOFTIB_MIN_WINDOW	8U
#define SOFTIB_MAX_WINDOW	128U

static inline bool softib_seq_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

bool softib_acknowledge(struct softib_qp *qp, u32 end);
void softib_completer_receive(struct softib_qp *qp, struct softib_segment *reply);
void softib_completer_check_timeout(struct softib_qp *qp);
void softib_completer_arm_timer(struct softib_qp *qp);

#endif /* SOFTIB_TRANSPORT_COMPLETER_H */
