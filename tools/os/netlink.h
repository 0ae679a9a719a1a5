/* SPDX-License-Identifier: GPL-2.0 */
/* Changes to the current network namespace's interfaces and RDMA devices. Failures leave errno. */
#ifndef SOFTIB_OS_NETLINK_H
#define SOFTIB_OS_NETLINK_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

int link_rename(int index, const char *name, int netns);
int link_set_up(int index);
int link_set_down(int index);
int link_delete(int index);
int link_add_address(int index, struct in_addr address, unsigned int prefix_len);
bool link_has_parent(int index);
int link_add_bridge(const char *name);
int link_add_veth(const char *name, int bridge, const char *peer, int netns);
int rdma_set_shared(bool shared);
int64_t rdma_find(uint64_t guid);
int rdma_rename(uint64_t guid, const char *name);
int rdma_move(uint64_t guid, int netns);
bool rdma_has_rc_qp(uint64_t guid, const char *module);

#endif
