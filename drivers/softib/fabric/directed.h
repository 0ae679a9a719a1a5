/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Directed routing, for switches and for CAs that are not registered. The IB core
 * does it for the others.
 */
#ifndef SOFTIB_FABRIC_DIRECTED_H
#define SOFTIB_FABRIC_DIRECTED_H

#include "fabric/node.h"

/* Where an SMP goes next. */
struct softib_step {
	enum {
		SOFTIB_STEP_DROP,
		SOFTIB_STEP_AGENT,
		SOFTIB_STEP_PORT,
		SOFTIB_STEP_LID,
	} kind;
	union {
		struct softib_port *port;
		u16 lid;
	};
};

struct softib_step softib_directed_receive(struct softib_port *in, u8 *smp);
struct softib_step softib_directed_reply(struct softib_port *in, u8 *smp, u16 request_slid);

#endif /* SOFTIB_FABRIC_DIRECTED_H */
