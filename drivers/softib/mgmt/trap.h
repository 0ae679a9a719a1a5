/* SPDX-License-Identifier: GPL-2.0 */
/* The traps that nodes raise. */
#ifndef SOFTIB_MGMT_TRAP_H
#define SOFTIB_MGMT_TRAP_H

#include "fabric/node.h"

void softib_trap_exit(void);

/* The callers of these hold softib_state_lock. */
void softib_trap_repress(struct softib_port *port, u64 tid);
void softib_trap_cancel_all(struct softib_port *port);
void softib_notice_link_changed(struct softib_node *node);
void softib_notice_unread_change(struct softib_port *port);
void softib_notice_link_integrity(struct softib_port *port);
void softib_notice_local_change(struct softib_port *port, bool description);
void softib_notice_bad_mkey(struct softib_port *in, const u8 *smp, u16 slid);
void softib_notice_bad_pkey(struct softib_port *port, const struct softib_hdr *hdr);
void softib_notice_bad_qkey(struct softib_port *port, const struct softib_hdr *hdr);

#endif /* SOFTIB_MGMT_TRAP_H */
