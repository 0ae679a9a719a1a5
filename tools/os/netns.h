/* SPDX-License-Identifier: GPL-2.0 */
/* Named network namespaces, kept where "ip netns" keeps them. */
#ifndef SOFTIB_OS_NETNS_H
#define SOFTIB_OS_NETNS_H

#include <stdbool.h>

int netns_create(const char *name);
int netns_delete(const char *name);
int netns_open(const char *name);
int netns_enter(int fd);
int netns_leave(void);
void netns_for_each(void (*visit)(void *context), void *context);
int netns_remount_sys(void);
bool rdma_is_exclusive(void);

#endif
