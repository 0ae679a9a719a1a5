// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <endian.h>
#include <ifaddrs.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <string.h>

#include "host.h"
#include "interface.h"
#include "os/netlink.h"
#include "os/netns.h"

/* RFC 4391: flags and QP number, subnet prefix, port GUID. */
#define IPOIB_ADDRESS_LEN	20
#define IPOIB_GUID_OFFSET	12
/* IFF_LOWER_UP, which <net/if.h> lacks. */
#define FLAG_CARRIER		0x10000

/* NULL unless @entry is an IPoIB interface on the port with this GUID. */
const struct sockaddr_ll *link_on_port(const struct ifaddrs *entry, uint64_t guid)
{
	const struct sockaddr_ll *link = (const struct sockaddr_ll *)entry->ifa_addr;
	uint64_t wanted = htobe64(guid);

	if (!link || link->sll_family != AF_PACKET || link->sll_hatype != ARPHRD_INFINIBAND ||
	    link->sll_halen != IPOIB_ADDRESS_LEN)
		return NULL;
	/* The address runs on beyond the eight bytes that the structure declares. */
	return memcmp((const char *)link + offsetof(struct sockaddr_ll, sll_addr) +
		      IPOIB_GUID_OFFSET, &wanted, sizeof(wanted)) ? NULL : link;
}

static void find_address(struct interface *interface, const struct ifaddrs *entry)
{
	for (; entry; entry = entry->ifa_next) {
		const struct sockaddr_in *address = (const struct sockaddr_in *)entry->ifa_addr;
		const struct sockaddr_in *mask = (const struct sockaddr_in *)entry->ifa_netmask;

		if (!address || address->sin_family != AF_INET ||
		    strcmp(entry->ifa_name, interface->name))
			continue;
		snprintf(interface->address, sizeof(interface->address), "%s/%d",
			 inet_ntoa(address->sin_addr), __builtin_popcount(mask->sin_addr.s_addr));
		return;
	}
}

/* Looks in the current namespace. P_Key children have the GUID too, and do not count. */
struct interface interface_here(const struct port *port)
{
	struct interface found = {};
	struct ifaddrs *all;

	if (getifaddrs(&all))
		return found;
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		const struct sockaddr_ll *link = link_on_port(entry, port->guid);

		if (!link || link_has_parent(link->sll_ifindex))
			continue;
		found.index = link->sll_ifindex;
		found.is_up = entry->ifa_flags & IFF_UP;
		found.has_carrier = (entry->ifa_flags & FLAG_CARRIER) &&
				    (entry->ifa_flags & IFF_RUNNING);
		snprintf(found.name, sizeof(found.name), "%s", entry->ifa_name);
		find_address(&found, all);
		break;
	}
	freeifaddrs(all);
	return found;
}

/* The network namespace of @node's host, or else the one that "up --netns" names after it. */
int interface_open_home(const struct node *node)
{
	return host_of(node) ? host_open_netns(host_of(node)) : netns_open(first_name(node).text);
}

/* Looks there first, which only root can do. */
struct interface interface_anywhere(const struct port *port)
{
	struct interface found = {};

	if (!netns_enter(interface_open_home(port->node))) {
		found = interface_here(port);
		found.in_netns = found.index && !host_of(port->node);
		netns_leave();
	}
	return found.index ? found : interface_here(port);
}
