// SPDX-License-Identifier: GPL-2.0

#include <net/ip6_route.h>
#include <net/route.h>
#include <net/udp_tunnel.h>

#include "link/udp_socket.h"

/* A send that waits longer for buffer space is lost, so that closing is prompt. */
#define SEND_TIMEOUT	(HZ / 2)

static bool is_v4(const struct softib_udp_config *config)
{
	return config->local.any.sa_family == AF_INET;
}

/* The socket is bound but not connected, so the peer needs no route yet. */
struct socket *softib_socket_create(const struct softib_udp_config *config)
{
	struct udp_port_cfg port = {
		.family = config->local.any.sa_family,
		.use_udp_checksums = true,
		.use_udp6_tx_checksums = true,
		.use_udp6_rx_checksums = true,
		.ipv6_v6only = true,
	};
	struct socket *sock;
	int err;

	if (is_v4(config)) {
		port.local_ip = config->local.v4.sin_addr;
		port.local_udp_port = config->local.v4.sin_port;
#if IS_ENABLED(CONFIG_IPV6)
	} else {
		port.local_ip6 = config->local.v6.sin6_addr;
		port.local_udp_port = config->local.v6.sin6_port;
		port.bind_ifindex = config->local.v6.sin6_scope_id;
#endif
	}

	err = udp_sock_create(config->net, &port, &sock);
	if (err)
		return ERR_PTR(err);
	/* Storage traffic may be what memory reclaim is waiting for. */
	sock->sk->sk_allocation = GFP_NOIO;
	sock->sk->sk_sndtimeo = SEND_TIMEOUT;
	return sock;
}

static u32 room_v4(const struct softib_udp_config *config)
{
	struct flowi4 flow = {
		.daddr = config->remote.v4.sin_addr.s_addr,
		.saddr = config->local.v4.sin_addr.s_addr,
		.flowi4_proto = IPPROTO_UDP,
	};
	struct rtable *route = ip_route_output_key(config->net, &flow);
	u32 mtu;

	if (IS_ERR(route))
		return 0;
	mtu = dst_mtu(&route->dst);
	ip_rt_put(route);
	return mtu - sizeof(struct iphdr) - sizeof(struct udphdr);
}

static u32 room_v6(const struct softib_udp_config *config)
{
	struct flowi6 flow = {
		.daddr = config->remote.v6.sin6_addr,
		.saddr = config->local.v6.sin6_addr,
		.flowi6_oif = config->remote.v6.sin6_scope_id,
		.flowi6_proto = IPPROTO_UDP,
	};
	struct dst_entry *route = ip6_route_output(config->net, NULL, &flow);
	u32 room = 0;

	if (!route->error)
		room = dst_mtu(route) - sizeof(struct ipv6hdr) - sizeof(struct udphdr);
	dst_release(route);
	return room;
}

/* The largest datagram that reaches the peer in one piece, or 0 without a route. */
u32 softib_socket_room(const struct softib_udp_config *config)
{
	return is_v4(config) || !IS_ENABLED(CONFIG_IPV6) ? room_v4(config) : room_v6(config);
}

/* Sends one datagram to the peer or, with a @segment size, has the stack cut several. */
int softib_socket_send(struct socket *sock, const struct softib_udp_config *config, void *bytes,
		       u32 len, u16 segment)
{
	u8 control[CMSG_SPACE(sizeof(segment))] __aligned(sizeof(long)) = {};
	union softib_udp_address to = config->remote;
	struct msghdr msg = { .msg_name = &to, .msg_namelen = sizeof(to) };
	struct kvec vec = { .iov_base = bytes, .iov_len = len };
	struct cmsghdr *option = (struct cmsghdr *)control;

	if (segment) {
		option->cmsg_level = SOL_UDP;
		option->cmsg_type = UDP_SEGMENT;
		option->cmsg_len = CMSG_LEN(sizeof(segment));
		memcpy(CMSG_DATA(option), &segment, sizeof(segment));
		msg.msg_control = control;
		msg.msg_controllen = sizeof(control);
	}
	return kernel_sendmsg(sock, &msg, &vec, 1, len);
}

bool softib_socket_is_peer(const struct softib_udp_config *config, const struct sk_buff *skb)
{
	const union softib_udp_address *peer = &config->remote;

	if (is_v4(config))
		return udp_hdr(skb)->source == peer->v4.sin_port &&
		       ip_hdr(skb)->saddr == peer->v4.sin_addr.s_addr;
	return udp_hdr(skb)->source == peer->v6.sin6_port &&
	       ipv6_addr_equal(&ipv6_hdr(skb)->saddr, &peer->v6.sin6_addr);
}
