/* SPDX-License-Identifier: GPL-2.0 */
/* Sends traps to the subnet manager, and repeats them until it represses them. */
#ifndef SOFTIB_MGMT_TRAP_H
#define SOFTIB_MGMT_TRAP_H

#include "fabric/node.h"
#include "proto/mad.h"

/**
 * struct softib_notice - what a trap says
 * @number: the trap's number. A port has at most one trap of each outstanding.
 * @throttled: a flood can cause it, so it yields to a recent one of its number.
 *             Otherwise it replaces that one.
 * @data: the Notice attribute
 */
struct softib_notice {
	u16 number;
	bool throttled;
	u8 data[SMP_DATA_BYTES];
};

void softib_trap_exit(void);

/* All under softib_state_lock, for end ports. */
void softib_trap_raise(struct softib_port *port, const struct softib_notice *notice);
void softib_trap_repress(struct softib_port *port, u64 tid);
void softib_trap_cancel_all(struct softib_port *port);

#endif /* SOFTIB_MGMT_TRAP_H */
