// SPDX-License-Identifier: GPL-2.0
/*
 * When the stock ib_ipoib loses an interface, it destroys that interface's CQ without waiting for
 * its own worker, which is still destroying the connections. The CQ then leaks. So the interfaces
 * go down first, wherever they are, and the device stays until the connections have gone.
 */
#include "build.h"
#include "interface.h"
#include "network.h"
#include "os/module.h"
#include "os/netlink.h"
#include "os/netns.h"
#include "os/report.h"
#include "os/wait.h"

#define STOCK_IPOIB	"ib_ipoib"
#define DRAIN_SECONDS	60

struct drain {
	const struct topology *live;
	const struct node *only;
	bool pending;
};

static bool is_going(const struct drain *drain, const struct node *node)
{
	if (drain->only)
		return node == drain->only;
	return node->device[0] && fabric_is_our_group(node->group);
}

/* Returns whether @node has an interface among @all. */
static bool take_down(struct node *node, const struct ifaddrs *all)
{
	bool found = false;

	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		for_each_port(port, node) {
			const struct sockaddr_ll *link = link_on_port(entry, port->guid);

			if (link && (entry->ifa_flags & IFF_UP))
				link_set_down(link->sll_ifindex);
			found |= !!link;
		}
	}
	return found;
}

static void drain_here(void *context)
{
	struct drain *drain = context;
	struct ifaddrs *all;

	if (getifaddrs(&all))
		return;
	for_each_node(node, drain->live) {
		if (is_going(drain, node) && take_down(node, all))
			drain->pending |= rdma_has_rc_qp(node->guid, STOCK_IPOIB);
	}
	freeifaddrs(all);
}

static enum wait_result probe_drained(void *context)
{
	struct drain *drain = context;

	drain->pending = false;
	netns_for_each(drain_here, drain);
	/* In exclusive mode, an interface may have left its device behind. */
	for_each_node(node, drain->live) {
		if (is_going(drain, node) && rdma_is_exclusive())
			drain->pending |= rdma_has_rc_qp(node->guid, STOCK_IPOIB);
	}
	return drain->pending ? WAIT_PENDING : WAIT_DONE;
}

/* Prepares for the removal of @only's device or, if that is NULL, of all that "up" attached. */
void network_drain(const struct topology *live, const struct node *only)
{
	struct drain drain = { live, only };

	if (module_is_loaded(STOCK_IPOIB) &&
	    wait_until(probe_drained, &drain, DRAIN_SECONDS) == WAIT_PENDING)
		note("warning: " STOCK_IPOIB " has not closed its connections, and may leak a CQ");
}
