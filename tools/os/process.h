/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that outlive the command that starts them. */
#ifndef SOFTIB_OS_PROCESS_H
#define SOFTIB_OS_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* "PID START-TIME" names one process for as long as the machine runs. More words may follow. */
#define IDENTITY_MAX	32

void process_identify(pid_t pid, char identity[IDENTITY_MAX]);
int process_open(const char *identity);
bool process_runs(const char *identity);
int process_kill_fd(int pidfd);
int process_kill(const char *identity);
int process_detach(int output);

#endif
