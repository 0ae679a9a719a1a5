// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "fabric/interface.h"
#include "quote.h"
#include "view.h"

/* Beyond this, only the cables that are out of the ordinary are listed. */
#define MAX_LISTED_CABLES	64

static void put_count(unsigned int count, const char *one, const char *many, const char *after)
{
	printf("%u %s%s", count, count == 1 ? one : many, after);
}

void view_counts(const struct topology *topo)
{
	put_count(topology_count(topo, NODE_SWITCH), "switch", "switches", ", ");
	put_count(topology_count(topo, NODE_CA), "CA", "CAs", ", ");
	if (topology_count(topo, NODE_ROUTER))
		put_count(topology_count(topo, NODE_ROUTER), "router", "routers", ", ");
	put_count(topology_count_cables(topo), "cable", "cables", "\n");
}

static void put_node(const struct node *node)
{
	put_plain(node->id);
	if (!strcmp(node->id, node->description))
		return;
	fputs(" \"", stdout);
	put_plain(node->description);
	putchar('"');
}

static void put_port(const struct port *port)
{
	put_node(port->node);
	printf(":%u", port->number);
}

static void put_live_port(const struct port *port)
{
	struct interface interface = interface_anywhere(port);

	printf("  port %u: %s, LID %u, GUID 0x%016" PRIx64, port->number,
	       port_state_name(port->state), port->lid, port->guid);
	if (interface.index)
		printf(", %s%s%s", interface.name, *interface.address ? " " : "",
		       interface.address);
	if (interface.in_netns)
		printf(" in netns %s", port->node->device);
	puts(port->is_master ? ", subnet manager" : port->is_sm ? ", standby subnet manager" : "");
}

static void put_attached(struct node *node)
{
	put_plain(node->device);
	if (strcmp(node->device, node->id) || strcmp(node->device, node->description)) {
		fputs(" is ", stdout);
		put_node(node);
	}
	putchar('\n');
	for_each_port(port, node) {
		if (port->state)
			put_live_port(port);
	}
}

void view_attached(const struct topology *topo)
{
	int last = NOT_ATTACHED;

	for_each_node(node, topo) {
		last = node->attached > last ? node->attached : last;
		if (node->device[0] && node->attached == NOT_ATTACHED)
			put_attached(node);
	}
	for (int number = 0; number <= last; number++) {
		struct node *node = topology_find_attached(topo, number);

		if (node)
			put_attached(node);
	}
}

static bool is_degraded(const struct port *port)
{
	const struct rate *best = &port->cable->best;

	return port->rate.width != best->width || port->rate.speed != best->speed;
}

static bool is_unusual(const struct port *port)
{
	const struct cable_status *cable = port->cable;
	bool unusual = cable->link_down || cable->captured || cable->remote[0] || is_degraded(port);

	for (enum fault fault = 0; fault < FAULT_SEED; fault++)
		unusual |= cable->faults[fault];
	return unusual;
}

static void put_faults(const struct cable_status *cable)
{
	char text[FAULT_TEXT_MAX];

	for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
		if (!cable->faults[fault])
			continue;
		format_fault(text, fault, cable->faults[fault]);
		printf(", %s %s%s", fault_name(fault), text,
		       fault == FAULT_DELAY ? " ms" : fault < FAULT_DELAY ? "%" : "");
	}
}

static void put_cable(const struct port *port)
{
	const struct cable_status *cable = port->cable;

	fputs("  ", stdout);
	put_port(port);
	fputs(" - ", stdout);
	if (port->peer)
		put_port(port->peer);
	else
		printf("%s (UDP from %s)", cable->remote, cable->local);
	printf(": %ux%s", port->rate.width, speed_name(port->rate.speed));
	if (is_degraded(port))
		printf(" (could be %ux%s)", cable->best.width, speed_name(cable->best.speed));
	printf(", %s", cable->link_down ? "link down" : port_state_name(cable->state));
	put_faults(cable);
	puts(cable->captured ? ", being captured" : "");
}

static void put_cables(const struct topology *topo)
{
	bool all = topology_count_cables(topo) <= MAX_LISTED_CABLES;
	unsigned int unlisted[STATE_COUNT] = {};

	puts("cables");
	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (port->cable && (all || is_unusual(port)))
				put_cable(port);
			else if (port->cable)
				unlisted[port->cable->state]++;
		}
	}
	for (enum port_state state = 0; state < STATE_COUNT; state++) {
		if (unlisted[state])
			printf("  %u without faults: %s\n", unlisted[state],
			       port_state_name(state));
	}
}

void view_summary(const struct topology *topo)
{
	view_counts(topo);
	view_attached(topo);
	put_cables(topo);
}
