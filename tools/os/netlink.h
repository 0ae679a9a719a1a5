/* SPDX-License-Identifier: GPL-2.0 */
/* Changes to an interface of the current network namespace. A failure leaves errno. */
#ifndef SOFTIB_OS_NETLINK_H
#define SOFTIB_OS_NETLINK_H

#include <netinet/in.h>

int link_rename(int index, const char *name, int netns);
int link_set_up(int index);
int link_add_address(int index, struct in_addr address, unsigned int prefix_len);

#endif
