/* SPDX-License-Identifier: GPL-2.0 */
/* What a UDP cable asks of the IP stack, for either address family. */
#ifndef SOFTIB_LINK_UDP_SOCKET_H
#define SOFTIB_LINK_UDP_SOCKET_H

#include "link/udp.h"

struct sk_buff;
struct socket;

struct socket *softib_socket_create(const struct softib_udp_config *config);
u32 softib_socket_room(const struct softib_udp_config *config);
int softib_socket_send(struct socket *sock, const struct softib_udp_config *config, void *bytes,
		       u32 len, u16 segment);
bool softib_socket_is_peer(const struct softib_udp_config *config, const struct sk_buff *skb);

#endif /* SOFTIB_LINK_UDP_SOCKET_H */
