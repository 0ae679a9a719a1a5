/* SPDX-License-Identifier: GPL-2.0 */
/* OpenSM as a process that outlives "up", and that "down" finds again through the journal. */
#ifndef SOFTIB_OPENSM_DAEMON_H
#define SOFTIB_OPENSM_DAEMON_H

#include <limits.h>
#include <sys/types.h>

#define SM_OUTPUT	"opensm.out"

int daemon_find(char program[PATH_MAX]);
pid_t daemon_start(const char *program, const char *dir);
int daemon_stop(const char *identity);

#endif
