// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "interface.h"
#include "network.h"
#include "os/netlink.h"
#include "os/netns.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/attach.h"

/* softibN has the address 10.0.0.(N + 1)/24. */
#define FIRST_ADDRESS		0x0a000001
#define PREFIX_LEN		24
#define LOOPBACK_INDEX		1
#define INTERFACE_SECONDS	60
#define CARRIER_SECONDS		30

/* A wait that resumes at the node for which it last had to pause. */
struct cursor {
	const struct topology *topo;
	struct node *node;
};

/* The port whose interface is ibN. */
static struct port *main_port(struct node *node)
{
	return node_first_cabled_port(node) ?: node_first_port(node);
}

static void name_for(struct port *port, char name[IFNAMSIZ])
{
	uint8_t number = port->node->attached;

	if (port == main_port(port->node))
		snprintf(name, IFNAMSIZ, "ib%u", number);
	else
		snprintf(name, IFNAMSIZ, "ib%up%u", number, port->number);
}

static void advance(struct cursor *cursor)
{
	cursor->node = topology_find_attached(cursor->topo, cursor->node->attached + 1);
}

static enum wait_result probe_interfaces(void *context)
{
	for (struct cursor *cursor = context; cursor->node; advance(cursor)) {
		for_each_port(port, cursor->node) {
			if (!interface_here(port).index)
				return WAIT_PENDING;
		}
	}
	return WAIT_DONE;
}

int network_await_interfaces(const struct topology *topo)
{
	struct cursor cursor = { topo, topology_find_attached(topo, 0) };
	enum wait_result result = wait_until(probe_interfaces, &cursor, INTERFACE_SECONDS);

	if (result == WAIT_PENDING)
		return fail("%s got no interface in this network namespace; dmesg may say why",
			    cursor.node->device);
	return result;
}

static int give_name(struct port *port)
{
	struct interface interface = interface_here(port);
	char name[IFNAMSIZ];

	name_for(port, name);
	if (!strcmp(interface.name, name) || !link_rename(interface.index, name, -1))
		return 0;
	if (errno != EEXIST && errno != EBUSY)
		return fail_errno("cannot rename %s to %s", interface.name, name);
	note("the name %s is taken, so %s's interface is %s", name, port->node->device,
	     interface.name);
	return 0;
}

/*
 * The kernel numbers interfaces by port, not by adapter. Each wanted number is at most the present
 * one, so in this order every name is free by the time that it is needed.
 */
int network_name(const struct topology *topo)
{
	for_each_attached(node, topo) {
		for_each_port(port, node) {
			if (port != main_port(node) && give_name(port))
				return -1;
		}
		if (give_name(main_port(node)))
			return -1;
	}
	return 0;
}

static int isolate(struct node *node)
{
	int netns = netns_open(node->device), err = 0;
	char name[IFNAMSIZ];

	if (netns < 0)
		return fail_errno("cannot open network namespace %s", node->device);
	for_each_port(port, node) {
		name_for(port, name);
		if (!err && link_rename(interface_here(port).index, name, netns))
			err = fail_errno("cannot move %s to network namespace %s", name,
					 node->device);
	}
	close(netns);
	return err;
}

int network_isolate(const struct topology *topo)
{
	for_each_attached(node, topo) {
		if (check_interrupt() || netns_create(node->device) || isolate(node))
			return -1;
	}
	return 0;
}

static int start(struct node *node)
{
	struct in_addr address = { htonl(FIRST_ADDRESS + node->attached) };
	int index = interface_here(main_port(node)).index;

	if (link_set_up(LOOPBACK_INDEX) || link_add_address(index, address, PREFIX_LEN) ||
	    link_set_up(index))
		return fail_errno("cannot bring up ib%d", node->attached);
	return 0;
}

/* Follows network_isolate(). */
int network_start(const struct topology *topo)
{
	for_each_attached(node, topo) {
		int err;

		if (netns_enter(node->device))
			return fail_errno("cannot enter network namespace %s", node->device);
		err = start(node);
		if (netns_leave() || err)
			return -1;
	}
	return 0;
}

static enum wait_result probe_carrier(void *context)
{
	for (struct cursor *cursor = context; cursor->node; advance(cursor)) {
		struct port *port = node_first_cabled_port(cursor->node);

		if (port && !interface_anywhere(port).has_carrier)
			return WAIT_PENDING;
	}
	return WAIT_DONE;
}

/* A partition plan may rightly keep a port out of IPoIB, so running out of time is no failure. */
int network_await_carrier(const struct topology *topo)
{
	struct cursor cursor = { topo, topology_find_attached(topo, 0) };
	enum wait_result result = wait_until(probe_carrier, &cursor, CARRIER_SECONDS);

	if (result == WAIT_PENDING)
		note("warning: ib%d is not in the broadcast group; check its partition and rate",
		     cursor.node->attached);
	return result == WAIT_FAILED ? -1 : 0;
}
