// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libmnl/libmnl.h>
#include <net/if.h>
#include <string.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <rdma/rdma_netlink.h>

#include "netlink.h"

#define ANSWER_MAX	8192

/* A request has at most a few names and numbers. */
static char buffer[ANSWER_MAX];

static struct nlmsghdr *begin(uint16_t type, uint16_t flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	return request;
}

/* @take gets each message of the answer, if there is more to it than the status. */
static int exchange(int bus, const struct nlmsghdr *request, mnl_cb_t take, void *context)
{
	struct mnl_socket *sock = mnl_socket_open2(bus, SOCK_CLOEXEC);
	ssize_t len;
	int cause;

	if (!sock)
		return -1;
	len = mnl_socket_sendto(sock, request, request->nlmsg_len);
	while (len > 0) {
		len = mnl_socket_recvfrom(sock, buffer, sizeof(buffer));
		if (len > 0)
			len = mnl_cb_run(buffer, len, 0, 0, take, context);
	}
	cause = errno;
	mnl_socket_close(sock);
	errno = cause;
	return len < 0 ? -1 : 0;
}

static int submit(int bus, const struct nlmsghdr *request)
{
	return exchange(bus, request, NULL, NULL);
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

static int note_parent(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attribute;
	bool *has_parent = context;

	mnl_attr_for_each(attribute, message, sizeof(struct ifinfomsg)) {
		if (mnl_attr_get_type(attribute) == IFLA_LINK)
			*has_parent = true;
	}
	return MNL_CB_OK;
}

bool link_has_parent(int index)
{
	struct nlmsghdr *request = begin(RTM_GETLINK, 0);
	bool has_parent = false;

	put_link(request, index);
	exchange(NETLINK_ROUTE, request, note_parent, &has_parent);
	return has_parent;
}

static struct nlattr *begin_new_link(struct nlmsghdr *request, const char *name, const char *kind)
{
	struct nlattr *info;

	put_link(request, 0);
	mnl_attr_put_strz(request, IFLA_IFNAME, name);
	info = mnl_attr_nest_start(request, IFLA_LINKINFO);
	mnl_attr_put_strz(request, IFLA_INFO_KIND, kind);
	return info;
}

int link_add_bridge(const char *name)
{
	struct nlmsghdr *request = begin(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL);

	mnl_attr_nest_end(request, begin_new_link(request, name, "bridge"));
	return submit(NETLINK_ROUTE, request);
}

/* @name becomes a port of @bridge, and its other end is @peer in the namespace @netns. */
int link_add_veth(const char *name, int bridge, const char *peer, int netns)
{
	struct nlmsghdr *request = begin(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL);
	struct nlattr *info = begin_new_link(request, name, "veth");
	struct nlattr *data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
	struct nlattr *other = mnl_attr_nest_start(request, VETH_INFO_PEER);

	put_link(request, 0);
	mnl_attr_put_strz(request, IFLA_IFNAME, peer);
	mnl_attr_put_u32(request, IFLA_NET_NS_FD, netns);
	mnl_attr_nest_end(request, other);
	mnl_attr_nest_end(request, data);
	mnl_attr_nest_end(request, info);
	mnl_attr_put_u32(request, IFLA_MASTER, bridge);
	return submit(NETLINK_ROUTE, request);
}

static struct nlmsghdr *begin_rdma(uint16_t command, uint16_t flags)
{
	return begin(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags);
}

/* "rdma system set netns" */
int rdma_set_shared(bool shared)
{
	struct nlmsghdr *request = begin_rdma(RDMA_NLDEV_CMD_SYS_SET, 0);

	mnl_attr_put_u8(request, RDMA_NLDEV_SYS_ATTR_NETNS_MODE, shared);
	return submit(NETLINK_RDMA, request);
}

struct device_search {
	const char *name;
	int64_t index;
};

static int match_device(const struct nlmsghdr *message, void *context)
{
	struct device_search *search = context;
	const struct nlattr *attribute;
	uint32_t index = 0;

	mnl_attr_for_each(attribute, message, 0) {
		if (mnl_attr_get_type(attribute) == RDMA_NLDEV_ATTR_DEV_INDEX)
			index = mnl_attr_get_u32(attribute);
		if (mnl_attr_get_type(attribute) == RDMA_NLDEV_ATTR_DEV_NAME &&
		    !strcmp(mnl_attr_get_str(attribute), search->name))
			search->index = index;
	}
	return MNL_CB_OK;
}

/* "rdma dev set NAME netns", for a device that is in this namespace. Any other is left alone. */
int rdma_move(const char *name, int netns)
{
	struct device_search search = { name, -1 };
	struct nlmsghdr *request = begin_rdma(RDMA_NLDEV_CMD_GET, NLM_F_DUMP);

	if (exchange(NETLINK_RDMA, request, match_device, &search))
		return -1;
	if (search.index < 0)
		return 0;
	request = begin_rdma(RDMA_NLDEV_CMD_SET, 0);
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, search.index);
	mnl_attr_put_u32(request, RDMA_NLDEV_NET_NS_FD, netns);
	return submit(NETLINK_RDMA, request);
}
