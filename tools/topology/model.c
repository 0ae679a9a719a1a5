// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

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

static bool make_room(struct topology *topo)
{
	unsigned int capacity = 2 * topo->capacity + 1;
	struct node **nodes;

	if (topo->num_nodes < topo->capacity)
		return true;
	nodes = reallocarray(topo->nodes, capacity, sizeof(struct node *));
	if (!nodes)
		return false;
	topo->nodes = nodes;
	topo->capacity = capacity;
	return true;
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

struct node *topology_find_attached(const struct topology *topo, int number)
{
	for_each_node(node, topo) {
		if (node->attached == number)
			return node;
	}
	return NULL;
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
		free(node);
	}
	free(topo->nodes);
	tree_free(topo->by_id);
	*topo = (struct topology){};
}
