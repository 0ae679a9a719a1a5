/* SPDX-License-Identifier: GPL-2.0 */
/* The NODE:PORT that a command acts on, in the running fabric. */
#ifndef SOFTIB_CMD_TARGET_H
#define SOFTIB_CMD_TARGET_H

#include "command.h"
#include "topology/model.h"

enum cabled {
	TARGET_CABLED,
	TARGET_FREE,
	TARGET_ANY,	/* also port 0 of a switch */
};

enum status target_act(char *operand, enum cabled need,
		       int (*act)(struct port *port, const void *context), const void *context);

#endif
