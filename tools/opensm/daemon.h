/* SPDX-License-Identifier: GPL-2.0 */
/* OpenSM as a process that outlives "up", and that "down" finds again through the journal. */
#ifndef SOFTIB_OPENSM_DAEMON_H
#define SOFTIB_OPENSM_DAEMON_H

#include <sys/types.h>

#include "topology/model.h"

#define SM_OUTPUT	"opensm.out"
#define SM_PID		"opensm.pid"

int daemon_find(void);
pid_t daemon_start(const char *dir, const struct port *port);
int daemon_stop_on(const struct node *node);
bool daemon_runs_in(const char *dir);

#endif
