/* SPDX-License-Identifier: GPL-2.0 */
/* The socket of a cable to another machine. */
#ifndef SOFTIB_LINK_UDP_H
#define SOFTIB_LINK_UDP_H

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/socket.h>

struct net;
struct softib_cable;
struct softib_hello;
struct softib_packet;
struct softib_udp;

union softib_udp_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Both addresses are of one family. */
struct softib_udp_config {
	struct net *net;
	union softib_udp_address local, remote;
};

/**
 * struct softib_udp_ops - the cable's side of the socket
 * @receive: takes a packet in wire form, in softirq context
 * @hear: is given a hello, in softirq context
 * @speak: composes a hello, in process context
 */
struct softib_udp_ops {
	void (*receive)(struct softib_cable *cable, struct softib_packet *packet);
	void (*hear)(struct softib_cable *cable, const struct softib_hello *hello);
	void (*speak)(struct softib_cable *cable, struct softib_hello *hello);
};

struct softib_udp *softib_udp_open(const struct softib_udp_config *config,
				   const struct softib_udp_ops *ops, struct softib_cable *cable);
void softib_udp_start(struct softib_udp *udp);
void softib_udp_close(struct softib_udp *udp);
struct softib_cable *softib_udp_cable_in(const struct net *net);

bool softib_udp_send(struct softib_udp *udp, struct softib_packet *packet);
void softib_udp_say_hello(struct softib_udp *udp);

const struct softib_udp_config *softib_udp_config(const struct softib_udp *udp);
unsigned long softib_udp_dropped(const struct softib_udp *udp);

#endif /* SOFTIB_LINK_UDP_H */
