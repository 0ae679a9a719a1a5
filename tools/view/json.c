// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "host/interface.h"
#include "quote.h"
#include "view.h"

/* Each of these adds a member to an object that already has one. Absent values are null. */
static void put_text(const char *key, const char *text)
{
	printf(", \"%s\": ", key);
	if (text)
		put_json_string(stdout, text);
	else
		fputs("null", stdout);
}

/* A string, since many JSON readers round numbers to 53 bits. */
static void put_guid(const char *key, uint64_t guid)
{
	char text[sizeof("0x0123456789abcdef")];

	snprintf(text, sizeof(text), "0x%016" PRIx64, guid);
	put_text(key, guid ? text : NULL);
}

static void put_flag(const char *key, bool flag)
{
	printf(", \"%s\": %s", key, flag ? "true" : "false");
}

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void put_end_port(const struct port *port)
{
	struct interface interface = {};

	printf("{\"port\": %u", port->number);
	put_guid("guid", port->guid);
	printf(", \"lid\": %u, \"lmc\": %u", port->lid, port->lmc);
	if (port->state) {
		put_text("state", port_state_name(port->state));
		put_flag("subnet_manager", port->is_sm);
		if (port->node->device[0])
			interface = interface_anywhere(port);
		put_text("interface", unless_empty(interface.name));
		put_text("netns", interface.in_netns ? port->node->device : NULL);
		put_text("address", unless_empty(interface.address));
		put_flag("master", port->is_master);
	}
	putchar('}');
}

static void put_node(struct node *node)
{
	fputs("{\"id\": ", stdout);
	put_json_string(stdout, node->id);
	put_text("type", node_type_name(node->type));
	put_text("description", node->description);
	put_guid("guid", node->guid);
	put_guid("system_guid", node->system_guid);
	printf(", \"vendor_id\": %u, \"device_id\": %u", node->vendor_id, node->device_id);
	put_flag("enhanced_port0", node->enhanced_port0);
	put_text("device", unless_empty(node->device));
	printf(", \"port_count\": %u, \"ports\": [", node->num_ports);
	for_each_end_port(port, node) {
		fputs(port->number > 1 ? ", " : "", stdout);
		put_end_port(port);
	}
	fputs("]}", stdout);
}

static void put_cable_end(const struct port *port)
{
	fputs("{\"node\": ", stdout);
	put_json_string(stdout, port->node->id);
	printf(", \"port\": %u}", port->number);
}

static void put_status(const struct cable_status *cable)
{
	printf(", \"max_width\": %u", cable->best.width);
	put_text("max_speed", speed_name(cable->best.speed));
	put_text("link", cable->link_down ? "down" : "up");
	put_text("state", port_state_name(cable->state));
	put_flag("captured", cable->captured);
	put_text("local", unless_empty(cable->local));
	put_text("remote", unless_empty(cable->remote));
	fputs(", \"faults\": {", stdout);
	for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
		printf("%s\"%s\": ", fault ? ", " : "", fault_name(fault));
		put_fault_value(fault, cable->faults[fault]);
	}
	putchar('}');
}

static void put_cable(const struct port *port)
{
	fputs("{\"ends\": [", stdout);
	put_cable_end(port);
	if (port->peer) {
		fputs(", ", stdout);
		put_cable_end(port->peer);
	}
	printf("], \"width\": %u", port->rate.width);
	put_text("speed", speed_name(port->rate.speed));
	if (port->cable)
		put_status(port->cable);
	putchar('}');
}

/* The members of the top object, without its braces. One node or cable to a line. */
void view_json_members(const struct topology *topo)
{
	const char *separator = "";

	printf("  \"counts\": {\"switches\": %u, \"cas\": %u, \"routers\": %u, \"cables\": %u},\n",
	       topology_count(topo, NODE_SWITCH), topology_count(topo, NODE_CA),
	       topology_count(topo, NODE_ROUTER), topology_count_cables(topo));
	fputs("  \"nodes\": [", stdout);
	for_each_node(node, topo) {
		fputs(node->position ? ",\n    " : "\n    ", stdout);
		put_node(node);
	}
	fputs("\n  ],\n  \"cables\": [", stdout);
	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (!port_leads_cable(port))
				continue;
			printf("%s\n    ", separator);
			put_cable(port);
			separator = ",";
		}
	}
	fputs("\n  ]\n", stdout);
}
