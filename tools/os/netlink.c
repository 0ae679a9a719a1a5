// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libmnl/libmnl.h>
#include <net/if.h>
#include <string.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <rdma/ib_user_ioctl_verbs.h>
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

static int link_set_state(int index, unsigned int up)
{
	struct nlmsghdr *request = begin(RTM_SETLINK, 0);
	struct ifinfomsg *link = put_link(request, index);

	link->ifi_flags = up;
	link->ifi_change = IFF_UP;
	return submit(NETLINK_ROUTE, request);
}

int link_set_up(int index)
{
	return link_set_state(index, IFF_UP);
}

int link_set_down(int index)
{
	return link_set_state(index, 0);
}

int link_delete(int index)
{
	struct nlmsghdr *request = begin(RTM_DELLINK, 0);

	put_link(request, index);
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
	uint64_t guid;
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
		if (mnl_attr_get_type(attribute) == RDMA_NLDEV_ATTR_NODE_GUID &&
		    mnl_attr_get_u64(attribute) == search->guid)
			search->index = index;
	}
	return MNL_CB_OK;
}

/* The index of the device with this node GUID, or -1 if this namespace has none. */
int64_t rdma_find(uint64_t guid)
{
	struct device_search search = { guid, -1 };

	exchange(NETLINK_RDMA, begin_rdma(RDMA_NLDEV_CMD_GET, NLM_F_DUMP), match_device, &search);
	return search.index;
}

/* "rdma dev set NAME name" */
int rdma_rename(uint64_t guid, const char *name)
{
	int64_t index = rdma_find(guid);
	struct nlmsghdr *request = begin_rdma(RDMA_NLDEV_CMD_SET, 0);

	if (index < 0) {
		errno = ENODEV;
		return -1;
	}
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, index);
	mnl_attr_put_strz(request, RDMA_NLDEV_ATTR_DEV_NAME, name);
	return submit(NETLINK_RDMA, request);
}

/* "rdma dev set NAME netns", for a device that is in this namespace. Any other is left alone. */
int rdma_move(uint64_t guid, int netns)
{
	int64_t index = rdma_find(guid);
	struct nlmsghdr *request = begin_rdma(RDMA_NLDEV_CMD_SET, 0);

	if (index < 0)
		return 0;
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, index);
	mnl_attr_put_u32(request, RDMA_NLDEV_NET_NS_FD, netns);
	return submit(NETLINK_RDMA, request);
}

struct qp_search {
	const char *module;
	bool found;
};

static bool is_rc_qp_of(const struct nlattr *qp, const char *module)
{
	const struct nlattr *field;
	bool is_rc = false, is_owned = false;

	mnl_attr_for_each_nested(field, qp) {
		if (mnl_attr_get_type(field) == RDMA_NLDEV_ATTR_RES_TYPE)
			is_rc = mnl_attr_get_u8(field) == IB_UVERBS_QPT_RC;
		if (mnl_attr_get_type(field) == RDMA_NLDEV_ATTR_RES_KERN_NAME)
			is_owned = !strcmp(mnl_attr_get_str(field), module);
	}
	return is_rc && is_owned;
}

static int match_qps(const struct nlmsghdr *message, void *context)
{
	struct qp_search *search = context;
	const struct nlattr *table, *qp;

	mnl_attr_for_each(table, message, 0) {
		if (mnl_attr_get_type(table) != RDMA_NLDEV_ATTR_RES_QP)
			continue;
		mnl_attr_for_each_nested(qp, table)
			search->found |= is_rc_qp_of(qp, search->module);
	}
	return MNL_CB_OK;
}

/* Whether @module has an RC QP on the device with this node GUID, if that is in this namespace. */
bool rdma_has_rc_qp(uint64_t guid, const char *module)
{
	struct qp_search search = { module };
	int64_t index = rdma_find(guid);
	struct nlmsghdr *request = begin_rdma(RDMA_NLDEV_CMD_RES_QP_GET, NLM_F_DUMP);

	if (index < 0)
		return false;
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, index);
	exchange(NETLINK_RDMA, request, match_qps, &search);
	return search.found;
}
