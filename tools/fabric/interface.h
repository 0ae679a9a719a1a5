/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the IPoIB interface of a port. */
#ifndef SOFTIB_FABRIC_INTERFACE_H
#define SOFTIB_FABRIC_INTERFACE_H

#include <ifaddrs.h>
#include <net/if.h>
#include <netpacket/packet.h>

#include "topology/model.h"

struct interface {
	int index;				/* 0: there is none */
	char name[IFNAMSIZ];
	char address[sizeof("255.255.255.255/32")];	/* may be empty */
	bool is_up;
	bool has_carrier;
	bool in_netns;				/* the namespace that is named as its device */
};

const struct sockaddr_ll *link_on_port(const struct ifaddrs *entry, uint64_t guid);
int interface_open_home(const struct node *node);
struct interface interface_here(const struct port *port);
struct interface interface_anywhere(const struct port *port);

#endif
