/* SPDX-License-Identifier: GPL-2.0 */
/* Named network namespaces, kept where "ip netns" keeps them. */
#ifndef SOFTIB_OS_NETNS_H
#define SOFTIB_OS_NETNS_H

int netns_create(const char *name);
int netns_delete(const char *name);
int netns_open(const char *name);
int netns_enter(const char *name);
int netns_leave(void);

#endif
