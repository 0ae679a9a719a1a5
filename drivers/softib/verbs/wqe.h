/* SPDX-License-Identifier: GPL-2.0 */
/*
 * These decode the slots of the rxe ABI, and also compile in user space.
 *
 * The owner of a user ring can change a slot at any moment. So each byte of a slot is read once,
 * and only the private copy is ever checked or used.
 */
#ifndef SOFTIB_VERBS_WQE_H
#define SOFTIB_VERBS_WQE_H

#include <softib/wq.h>

#include "queue/work.h"

u8 softib_send_flags(u32 opcode, u32 flags, const struct softib_send_rules *rules);
void softib_send_wqe_read(struct softib_send_wqe *wqe, const struct rxe_send_wqe *slot,
			  const struct softib_send_rules *rules);
void softib_recv_wqe_read(struct softib_recv_wqe *wqe, const struct rxe_recv_wqe *slot,
			  u32 max_sge);

#endif /* SOFTIB_VERBS_WQE_H */
