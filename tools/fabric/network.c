// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "connectx.h"
#include "host.h"
#include "interface.h"
#include "network.h"
#include "os/journal.h"
#include "os/netlink.h"
#include "os/netns.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/attach.h"

/* softibN has the address 10.0.0.(N + 1)/24. */
#define FIRST_ADDRESS		0x0a000001U
#define PREFIX_LEN		24
#define LOOPBACK_INDEX		1
#define INTERFACE_SECONDS	60

/* The port whose interface is ibN. */
static struct port *main_port(struct node *node)
{
	return node_first_cabled_port(node) ?: node_first_port(node);
}

static void name_for(struct port *port, char name[IFNAMSIZ])
{
	const struct member *member = host_of(port->node);
	uint8_t number = member ? (int)member->slot : port->node->attached;

	if (port == main_port(port->node))
		snprintf(name, IFNAMSIZ, "ib%u", number);
	else
		snprintf(name, IFNAMSIZ, "ib%up%u", number, port->number);
}

static enum wait_result probe_interfaces(void *context)
{
	struct node *node = context;

	for_each_port(port, node) {
		if (!interface_anywhere(port).index)
			return WAIT_PENDING;
	}
	return WAIT_DONE;
}

static int await_interfaces(struct node *node)
{
	enum wait_result result = wait_until(probe_interfaces, node, INTERFACE_SECONDS);

	if (result == WAIT_PENDING)
		return fail("%s got no interface in this network namespace; dmesg may say why",
			    node->device);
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

static int give_names(struct node *node)
{
	for_each_port(port, node) {
		if (port != main_port(node) && give_name(port))
			return -1;
	}
	return give_name(main_port(node));
}

/* Where the device itself has moved, the kernel may have taken its interfaces along. */
static int move_interfaces(struct node *node, int netns)
{
	char name[IFNAMSIZ];

	for_each_port(port, node) {
		int index = interface_here(port).index;

		name_for(port, name);
		if (index && link_rename(index, name, netns))
			return -1;
	}
	return 0;
}

static bool is_isolated(const struct node *node)
{
	return host_of(node) || journal_has(CHANGE_NETNS, first_name(node).text);
}

static int in_home(struct node *node, int (*work)(struct node *node))
{
	int err;

	if (netns_enter(interface_open_home(node)))
		return fail_errno("cannot enter the network namespace of %s", node->device);
	err = work(node);
	return netns_leave() ?: err;
}

static int isolate(struct node *node)
{
	int netns = interface_open_home(node), err = 0;

	if (netns < 0 || (rdma_is_exclusive() && rdma_move(node->guid, netns)))
		err = fail_errno("cannot move %s to its network namespace", node->device);
	err = err ?: await_interfaces(node);
	if (!err && move_interfaces(node, netns))
		err = fail_errno("cannot move the interfaces of %s", node->device);
	close(netns);
	return err ?: in_home(node, give_names);
}

/* Gives a new device and its interfaces their names, in its host or namespace if it has one. */
int network_place(struct node *node)
{
	if (connectx_restore_name(node))
		return -1;
	if (node->attached == NOT_ATTACHED)
		return 0;
	if (!is_isolated(node))
		return await_interfaces(node) ?: give_names(node);
	return host_note_parent(node) ?: isolate(node) ?: host_show_devices(node);
}

static int start_interface(struct node *node)
{
	const struct member *member = host_of(node);
	uint32_t number = member ? host_ipoib_address(member) : FIRST_ADDRESS + node->attached;
	int index = interface_here(main_port(node)).index;

	if (link_set_up(LOOPBACK_INDEX) ||
	    link_add_address(index, (struct in_addr){ htonl(number) }, PREFIX_LEN) ||
	    link_set_up(index))
		return fail_errno("cannot bring up the interface of %s", node->device);
	return 0;
}

/* Follows network_place(). Only an interface in a host or namespace gets an address. */
int network_start(struct node *node)
{
	return is_isolated(node) ? in_home(node, start_interface) : 0;
}

/* Takes this process to where it can use @node's device. Prints nothing. */
int network_join(const struct node *node)
{
	if (host_of(node))
		return host_enter(host_of(node), HOST_NAMESPACES);
	if (rdma_find(node->guid) >= 0)
		return 0;
	return netns_enter(interface_open_home(node)) ?: netns_remount_sys();
}

/* A wait that resumes at the node for which it last had to pause. */
struct cursor {
	const struct topology *topo;
	struct node *node;
};

static enum wait_result probe_carrier(void *context)
{
	struct cursor *cursor = context;

	while (cursor->node) {
		for_each_port(port, cursor->node) {
			struct interface interface = interface_anywhere(port);

			if (port->state == STATE_ACTIVE && interface.is_up &&
			    !interface.has_carrier)
				return WAIT_PENDING;
		}
		cursor->node = topology_find_attached(cursor->topo, cursor->node->attached + 1);
	}
	return WAIT_DONE;
}

/* A partition plan may rightly keep a port out of IPoIB, so running out of time is no failure. */
int network_await_carrier(const struct topology *live, unsigned int seconds)
{
	struct cursor cursor = { live, topology_find_attached(live, 0) };
	enum wait_result result = wait_until(probe_carrier, &cursor, seconds);

	if (result == WAIT_PENDING)
		note("warning: %s is not in the broadcast group; check its partition and rate",
		     cursor.node->device);
	return result == WAIT_FAILED ? -1 : 0;
}
