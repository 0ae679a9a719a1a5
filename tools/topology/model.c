// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "scan.h"

#define VENDOR_MELLANOX		0x02c9
#define DEVICE_AGGREGATION	0xcf09

const char *node_type_name(enum node_type type)
{
	static const char *const names[NODE_TYPE_COUNT] = {
		[NODE_SWITCH] = "switch",
		[NODE_CA] = "ca",
		[NODE_ROUTER] = "router",
	};

	return names[type];
}

const char *port_state_name(enum port_state state)
{
	static const char *const names[STATE_COUNT] = {
		[STATE_UNKNOWN] = "unknown",
		[STATE_DOWN] = "down",
		[STATE_INIT] = "init",
		[STATE_ARMED] = "armed",
		[STATE_ACTIVE] = "active",
	};

	return names[state];
}

const char *power_name(enum power power)
{
	static const char *const names[POWER_COUNT] = { "on", "off", "hang", "failed" };

	return names[power];
}

const char *adapter_name(enum adapter adapter)
{
	static const char *const names[ADAPTER_COUNT] = { "softib", "connectx" };

	return names[adapter];
}

/* Returns ADAPTER_COUNT if there is none. */
enum adapter adapter_from_name(const char *name)
{
	enum adapter adapter = 0;

	while (adapter < ADAPTER_COUNT && strcmp(name, adapter_name(adapter)))
		adapter++;
	return adapter;
}

/* In any letter case. Returns -1 if there is none. */
int counter_from_name(const char *name, size_t len)
{
	int counter = SOFTIB_COUNTERS - 1;

	while (counter >= 0 && !span_is((struct span){ name, len }, softib_counter_name(counter)))
		counter--;
	return counter;
}

/* The name of its option, of its configfs attribute and of its JSON key. */
const char *fault_name(enum fault fault)
{
	static const char *const names[FAULT_COUNT] = {
		[FAULT_DROP] = "drop",
		[FAULT_CORRUPT] = "corrupt",
		[FAULT_DUPLICATE] = "duplicate",
		[FAULT_REORDER] = "reorder",
		[FAULT_DELAY] = "delay",
		[FAULT_SEED] = "seed",
	};

	return names[fault];
}

struct port *node_first_cabled_port(struct node *node)
{
	for_each_port(port, node) {
		if (port->peer)
			return port;
	}
	return NULL;
}

/* The reduction engine inside a switch, which shows as a CA but is no host. */
bool node_is_aggregation(const struct node *node)
{
	return (node->vendor_id == VENDOR_MELLANOX && node->device_id == DEVICE_AGGREGATION) ||
	       strstr(node->description, "Aggregation Node");
}

/* True for exactly one end of each cable, so that a walk over all ports meets it once. */
bool port_leads_cable(const struct port *port)
{
	const struct port *peer = port->peer;

	if (!peer)
		return port->cable;
	if (peer->node == port->node)
		return port->number < peer->number;
	return port->node->position < peer->node->position;
}

/* For the leading end of a cable in a running fabric. */
bool port_has_faults(const struct port *port)
{
	bool faulty = port->ber || (port->peer && port->peer->ber);

	for (enum fault fault = 0; fault < FAULT_SEED; fault++)
		faulty |= port->cable->faults[fault];
	return faulty;
}

void port_connect(struct port *a, struct port *b, struct rate rate)
{
	a->peer = b;
	b->peer = a;
	a->rate = rate;
	b->rate = rate;
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Makes room for one element after the @count that it has. NULL leaves @array as it was. */
void *array_grow(void *array, unsigned int count, size_t size)
{
	return count & (count + 1) ? array : reallocarray(array, 2 * count + 1, size);
}

static bool make_room(struct topology *topo)
{
	struct node **nodes = array_grow(topo->nodes, topo->num_nodes, sizeof(struct node *));

	topo->nodes = nodes ?: topo->nodes;
	return nodes;
}

/* The new node is described by its id and has no GUIDs. Returns NULL when out of memory. */
struct node *topology_add(struct topology *topo, enum node_type type, const char *id,
			  unsigned int num_ports)
{
	struct node *node = calloc(1, sizeof(*node) + (num_ports + 1) * sizeof(struct port));

	if (!node)
		return NULL;
	snprintf(node->id, sizeof(node->id), "%s", id);
	snprintf(node->description, sizeof(node->description), "%.*s", NODE_DESCRIPTION_MAX, id);
	if (!make_room(topo) || !tsearch(node, &topo->by_id, compare_ids)) {
		free(node);
		return NULL;
	}
	node->type = type;
	node->vendor_id = VENDOR_ID_NONE;
	node->attached = NOT_ATTACHED;
	node->num_ports = num_ports;
	for (unsigned int i = 0; i <= num_ports; i++) {
		node->ports[i].node = node;
		node->ports[i].number = i;
	}
	node->position = topo->num_nodes;
	topo->nodes[topo->num_nodes++] = node;
	topo->num_ports += num_ports;
	return node;
}

struct node *topology_find_id(const struct topology *topo, const char *id)
{
	struct node **found = tfind(id, &topo->by_id, compare_ids);

	return found ? *found : NULL;
}

/* The first of softib@number and those after it. */
struct node *topology_find_attached(const struct topology *topo, int number)
{
	struct node *first = NULL;

	for_each_node(node, topo) {
		if (node->attached >= number && (!first || node->attached < first->attached))
			first = node;
	}
	return first;
}

unsigned int topology_count(const struct topology *topo, enum node_type type)
{
	unsigned int count = 0;

	for_each_node(node, topo)
		count += node->type == type;
	return count;
}

unsigned int topology_count_cables(const struct topology *topo)
{
	unsigned int count = 0;

	for_each_node(node, topo) {
		for_each_port(port, node)
			count += port_leads_cable(port);
	}
	return count;
}

/* For a tree of pointers to GUIDs. */
int compare_guids(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static void keep(void *entry)
{
}

/* Frees a tree of tsearch(), and not what it points to. */
void tree_free(void *root)
{
	tdestroy(root, keep);
}

void topology_free(struct topology *topo)
{
	for_each_node(node, topo) {
		for_each_port(port, node)
			free(port->cable);
		free(node->mapped_name);
		free(node);
	}
	free(topo->tables);
	free(topo->name_map);
	free(topo->nodes);
	free(topo->actions);
	tree_free(topo->by_id);
	*topo = (struct topology){};
}
