// SPDX-License-Identifier: GPL-2.0
/* Each message, node and cable is an object on a line of its own, so memory stays small. */
#include <inttypes.h>
#include <json-c/json.h>
#include <limits.h>
#include <stdlib.h>

#include "fabric/host.h"
#include "fabric/interface.h"
#include "quote.h"
#include "topology/name.h"
#include "topology/text.h"
#include "view.h"

/* An absent value is null. */
static void add_text(struct json_object *object, const char *key, const char *text)
{
	char valid[2 * PATH_MAX];

	if (text)
		text_make_utf8(valid, text);
	json_object_object_add(object, key, text ? json_object_new_string(valid) : NULL);
}

static void add_number(struct json_object *object, const char *key, uint64_t number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

static void add_decimal(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_double_s(strtod(text, NULL), text));
}

static void add_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

/* A string, since many JSON readers round numbers to 53 bits. */
static void add_guid(struct json_object *object, const char *key, uint64_t guid)
{
	char text[sizeof("0x0123456789abcdef")];

	snprintf(text, sizeof(text), "0x%016" PRIx64, guid);
	add_text(object, key, guid ? text : NULL);
}

static struct json_object *add_array(struct json_object *object, const char *key)
{
	struct json_object *array = json_object_new_array_ext(2);

	json_object_object_add(object, key, array);
	return array;
}

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

/* Prints and frees @object. */
static void put_object(const char *before, struct json_object *object)
{
	printf("%s%s", before, json_object_to_json_string_ext(object, JSON_C_TO_STRING_SPACED |
							      JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

static void put_element(bool first, struct json_object *object)
{
	put_object(first ? "\n    " : ",\n    ", object);
}

static struct json_object *describe_end_port(const struct port *port)
{
	struct json_object *object = json_object_new_object();
	struct interface interface = {};

	add_number(object, "port", port->number);
	add_guid(object, "guid", port->guid);
	add_number(object, "lid", port->lid);
	add_number(object, "lmc", port->lmc);
	if (!port->state)
		return object;
	if (port->node->device[0])
		interface = interface_anywhere(port);
	add_text(object, "state", port_state_name(port->state));
	add_flag(object, "subnet_manager", port->is_sm);
	add_text(object, "interface", unless_empty(interface.name));
	add_text(object, "netns", interface.in_netns ? first_name(port->node).text : NULL);
	add_text(object, "address", unless_empty(interface.address));
	add_flag(object, "master", port->is_master);
	return object;
}

static struct json_object *describe_node(struct node *node)
{
	struct json_object *object = json_object_new_object(), *ports;

	add_text(object, "id", node->id);
	add_text(object, "type", node_type_name(node->type));
	add_text(object, "description", node->description);
	if (node->mapped_name)
		add_text(object, "mapped_name", node->mapped_name);
	add_guid(object, "guid", node->guid);
	add_guid(object, "system_guid", node->system_guid);
	add_number(object, "vendor_id", node->vendor_id);
	add_number(object, "device_id", node->device_id);
	add_flag(object, "enhanced_port0", node->enhanced_port0);
	add_text(object, "device", unless_empty(node->device));
	add_number(object, "port_count", node->num_ports);
	ports = add_array(object, "ports");
	for_each_end_port(port, node)
		json_object_array_add(ports, describe_end_port(port));
	if (node_first_end_port(node)->state) {
		add_text(object, "power", power_name(node->power));
		add_text(object, "adapter",
			 node->device[0] ? adapter_name(node->options.adapter) : NULL);
	}
	if (node->subnet)
		add_number(object, "subnet", node->subnet);
	return object;
}

static struct json_object *name_port(const struct port *port)
{
	struct json_object *object = json_object_new_object();

	add_text(object, "node", port->node->id);
	add_number(object, "port", port->number);
	return object;
}

static struct json_object *describe_cable_end(const struct port *port)
{
	struct json_object *object = name_port(port);
	char ber[FAULT_TEXT_MAX];

	snprintf(ber, sizeof(ber), "%g", port->ber / BER_CERTAIN);
	if (port->ber)
		add_decimal(object, "ber", ber);
	if (port_cable(port) && port_cable(port)->mbps) {
		add_number(object, "busy", port->busy);
		add_number(object, "stalled", port->stalled);
	}
	return object;
}

static void add_status(struct json_object *object, const struct cable_status *cable)
{
	struct json_object *faults = json_object_new_object();
	char text[FAULT_TEXT_MAX];

	add_number(object, "max_width", cable->best.width);
	add_text(object, "max_speed", speed_name(cable->best.speed));
	add_text(object, "link", cable->link_down ? "down" : "up");
	add_text(object, "state", port_state_name(cable->state));
	add_flag(object, "captured", cable->captured);
	add_text(object, "local", unless_empty(cable->local));
	add_text(object, "remote", unless_empty(cable->remote));
	for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
		format_fault(text, fault, cable->faults[fault]);
		add_decimal(faults, fault_name(fault), text);
	}
	json_object_object_add(object, "faults", faults);
}

static struct json_object *describe_cable(const struct port *port)
{
	struct json_object *object = json_object_new_object(), *ends = add_array(object, "ends");

	json_object_array_add(ends, describe_cable_end(port));
	if (port->peer)
		json_object_array_add(ends, describe_cable_end(port->peer));
	add_number(object, "width", port->rate.width);
	add_text(object, "speed", speed_name(port->rate.speed));
	if (port->cable)
		add_status(object, port->cable);
	return object;
}

void view_json_message(bool first, enum severity severity, struct place place, const char *message)
{
	struct json_object *object = json_object_new_object();

	add_text(object, "severity", severity == DIAG_ERROR ? "error" : "warning");
	add_number(object, "line", place.line);
	if (place.path)
		add_text(object, "file", place.path);
	add_text(object, "message", message);
	put_element(first, object);
}

/* A member has the name that "up" gave its device, which may have been renamed since. */
static struct json_object *name_device(const struct topology *topo, const struct member *member)
{
	const int number = device_number(member->device);
	const struct node *node = topology_find_attached(topo, number);

	if (node && node->attached == number && node->device[0])
		return json_object_new_string(node->device);
	return json_object_new_string(member->device);
}

/* One more member for the top object. @members ends with one that has no device. */
void view_json_hosts(const struct topology *topo, const struct member *members)
{
	fputs("  \"hosts\": [", stdout);
	for (const struct member *first = members; first->device[0]; first++) {
		struct json_object *object, *devices;

		if (first->slot)
			continue;
		object = json_object_new_object();
		add_text(object, "name", first->host);
		devices = add_array(object, "devices");
		for (const struct member *member = first; member->device[0]; member++) {
			if (member->host_number == first->host_number)
				json_object_array_add(devices, name_device(topo, member));
		}
		put_element(!first->host_number, object);
	}
	fputs("\n  ],\n", stdout);
}

static void put_pace(const struct pace *pace)
{
	struct json_object *object = json_object_new_object();

	add_number(object, "divisor", pace->divisor);
	add_number(object, "late", pace->late);
	add_flag(object, "late_now", pace->late_now);
	put_object(",\n  \"pace\": ", object);
}

/* The members of the top object, without its braces. */
void view_json_members(const struct topology *topo)
{
	struct json_object *counts = json_object_new_object();
	unsigned int cables = 0;

	add_number(counts, "switches", topology_count(topo, NODE_SWITCH));
	add_number(counts, "cas", topology_count(topo, NODE_CA));
	add_number(counts, "routers", topology_count(topo, NODE_ROUTER));
	add_number(counts, "cables", topology_count_cables(topo));
	put_object("  \"counts\": ", counts);
	if (topo->strict_seed)
		printf(",\n  \"strict_seed\": %u", topo->strict_seed);
	if (topo->pace.divisor)
		put_pace(&topo->pace);
	fputs(",\n  \"nodes\": [", stdout);
	for_each_node(node, topo)
		put_element(!node->position, describe_node(node));
	fputs("\n  ],\n  \"cables\": [", stdout);
	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (port_leads_cable(port))
				put_element(!cables++, describe_cable(port));
		}
	}
	fputs("\n  ]\n", stdout);
}

static struct json_object *describe_loop(const struct credit_loop *loop)
{
	struct json_object *object = json_object_new_object(), *ports;

	add_number(object, "vl", loop->channels[0].vl);
	ports = add_array(object, "ports");
	for (unsigned int i = 0; i < loop->length; i++) {
		struct json_object *port = name_port(loop->channels[i].port);

		add_number(port, "vl", loop->channels[i].vl);
		json_object_array_add(ports, port);
	}
	return object;
}

static struct json_object *describe_partition(const struct partition *partition)
{
	struct json_object *object = json_object_new_object(), *full, *limited;

	add_number(object, "pkey", partition->pkey);
	full = add_array(object, "full");
	limited = add_array(object, "limited");
	for (unsigned int i = 0; i < partition->full + partition->limited; i++)
		json_object_array_add(i < partition->full ? full : limited,
				      name_port(partition->members[i].port));
	return object;
}

/* These two return NULL for a port that their list leaves out. */
static struct json_object *describe_unreachable(const struct port *port)
{
	struct json_object *object;

	if (!port->routes.missed_by)
		return NULL;
	object = name_port(port);
	add_number(object, "sources", port->routes.missed_by);
	json_object_object_add(object, "example", name_port(port->routes.missed_example));
	return object;
}

static struct json_object *describe_link(const struct port *port)
{
	struct json_object *object;

	if (!port_cable(port))
		return NULL;
	object = name_port(port);
	add_number(object, "paths", port->routes.paths);
	return object;
}

static void put_ports(const struct topology *topo, const char *key,
		      struct json_object *(*describe)(const struct port *port))
{
	unsigned int count = 0;

	printf("  \"%s\": [", key);
	for_each_node(node, topo) {
		for_each_port(port, node) {
			struct json_object *object = describe(port);

			if (object)
				put_element(!count++, object);
		}
	}
	fputs("\n  ],\n", stdout);
}

void view_json_audit(const struct topology *topo, const struct audit *audit, const char *engine)
{
	put_object("{\n  \"engine\": ", *engine ? json_object_new_string(engine) : NULL);
	printf(",\n  \"pairs\": %" PRIu64 ",\n  \"unreachable_pairs\": %" PRIu64 ",\n",
	       audit->pairs, audit->unreachable_pairs);
	put_ports(topo, "unreachable", describe_unreachable);
	fputs("  \"credit_loops\": [", stdout);
	for (unsigned int i = 0; i < audit->num_loops; i++)
		put_element(!i, describe_loop(&audit->loops[i]));
	fputs("\n  ],\n", stdout);
	put_ports(topo, "links", describe_link);
	fputs("  \"partitions\": [", stdout);
	for (unsigned int i = 0; i < audit->num_partitions; i++)
		put_element(!i, describe_partition(&audit->partitions[i]));
	fputs("\n  ]\n}\n", stdout);
}
