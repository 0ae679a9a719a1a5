// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libmnl/libmnl.h>
#include <net/if.h>
#include <linux/rtnetlink.h>

#include "netlink.h"

#define ANSWER_MAX	8192

/* Each request has at most a few names and numbers, and its answer repeats it. */
static char buffer[ANSWER_MAX];

static struct nlmsghdr *begin(uint16_t type, uint16_t flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	return request;
}

static int submit(int bus, const struct nlmsghdr *request)
{
	struct mnl_socket *sock = mnl_socket_open2(bus, SOCK_CLOEXEC);
	ssize_t len;
	int cause;

	if (!sock)
		return -1;
	len = mnl_socket_sendto(sock, request, request->nlmsg_len);
	if (len >= 0)
		len = mnl_socket_recvfrom(sock, buffer, sizeof(buffer));
	if (len >= 0)
		len = mnl_cb_run(buffer, len, 0, 0, NULL, NULL);
	cause = errno;
	mnl_socket_close(sock);
	errno = cause;
	return len < 0 ? -1 : 0;
}

static struct ifinfomsg *put_link(struct nlmsghdr *request, int index)
{
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof(*link));

	link->ifi_index = index;
	return link;
}

/* The interface takes @name, in the namespace of the descriptor @netns unless that is negative. */
int link_rename(int index, const char *name, int netns)
{
	struct nlmsghdr *request = begin(RTM_SETLINK, 0);

	put_link(request, index);
	mnl_attr_put_strz(request, IFLA_IFNAME, name);
	if (netns >= 0)
		mnl_attr_put_u32(request, IFLA_NET_NS_FD, netns);
	return submit(NETLINK_ROUTE, request);
}

int link_set_up(int index)
{
	struct nlmsghdr *request = begin(RTM_SETLINK, 0);
	struct ifinfomsg *link = put_link(request, index);

	link->ifi_flags = IFF_UP;
	link->ifi_change = IFF_UP;
	return submit(NETLINK_ROUTE, request);
}

int link_add_address(int index, struct in_addr address, unsigned int prefix_len)
{
	struct nlmsghdr *request = begin(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE);
	struct ifaddrmsg *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	header->ifa_family = AF_INET;
	header->ifa_prefixlen = prefix_len;
	header->ifa_index = index;
	mnl_attr_put(request, IFA_LOCAL, sizeof(address), &address);
	return submit(NETLINK_ROUTE, request);
}
