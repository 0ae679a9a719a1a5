/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Directed routing, for switches and for CAs that are not registered. The IB core
 * does it for the others.
 */
#ifndef SOFTIB_MGMT_DIRECTED_H
#define SOFTIB_MGMT_DIRECTED_H

#include "fabric/hop.h"

struct softib_step softib_directed_receive(struct softib_port *in, u8 *smp);
struct softib_step softib_directed_reply(struct softib_port *in, u8 *smp, u16 request_slid);

#endif /* SOFTIB_MGMT_DIRECTED_H */
