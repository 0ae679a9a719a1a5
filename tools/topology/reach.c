// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "attach.h"

struct search {
	struct diag *diag;
	unsigned int *hops;	/* by node position; 0 until a cable has led there */
	struct node **queue;	/* switches */
	unsigned int head, tail;
};

/* Crosses the cable in @port, as the @hops'th of a route. Only a switch leads further. */
static int cross(struct search *search, const struct port *port, unsigned int hops)
{
	struct node *node = port->peer ? port->peer->node : NULL;

	if (!node)
		return 0;
	if (node->type == NODE_SWITCH && search->hops[node->position])
		return 0;
	if (hops > MAX_HOPS)
		return diag_error(search->diag, node->line,
				  "\"%s\" is more than %d hops from the subnet manager",
				  node->id, MAX_HOPS);
	search->hops[node->position] = hops;
	if (node->type == NODE_SWITCH)
		search->queue[search->tail++] = node;
	return 0;
}

static int explore(struct search *search, const struct port *start)
{
	if (cross(search, start, 1))
		return -1;
	while (search->head < search->tail) {
		struct node *node = search->queue[search->head++];

		for_each_port(port, node) {
			if (cross(search, port, search->hops[node->position] + 1))
				return -1;
		}
	}
	return 0;
}

static bool is_managed(const struct search *search, const struct port *port)
{
	const struct port *peer = port->peer;

	if (peer->node->type == NODE_SWITCH)
		return search->hops[peer->node->position];
	return port->is_sm || port->wants_sm || peer->is_sm || peer->wants_sm;
}

static int manage_from(struct search *search, struct node *node)
{
	for_each_port(port, node) {
		if (!port->peer || !port_is_linked(port) || is_managed(search, port))
			continue;
		port->wants_sm = true;
		if (explore(search, port))
			return -1;
	}
	return 0;
}

static int explore_all(struct search *search, const struct topology *topo)
{
	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (port->is_sm && explore(search, port))
				return -1;
		}
	}
	if (topo->manager && manage_from(search, topo->manager))
		return -1;
	for_each_attached(node, topo) {
		if (manage_from(search, node))
			return -1;
	}
	/* Devices that have been renamed */
	for_each_node(node, topo) {
		if (node->device[0] && manage_from(search, node))
			return -1;
	}
	return 0;
}

static void warn_unreached(const struct search *search, const struct topology *topo)
{
	if (!topo->num_attached) {
		diag_warn(search->diag, 0, "there is no cabled CA to attach");
		return;
	}
	for_each_node(node, topo) {
		if (node->device[0] && !node_first_cabled_port(node))
			diag_warn(search->diag, node->line, "\"%s\" has no cable", node->id);
		if (!node->device[0] && !search->hops[node->position])
			diag_warn(search->diag, node->line,
				  "the attached HCAs cannot reach \"%s\"", node->id);
	}
}

/*
 * Sets wants_sm on the first attached port of each subnet that has no manager. There is more than
 * one subnet where only CAs, which forward nothing, join the parts of a fabric.
 */
int topology_place_managers(struct topology *topo, struct diag *diag)
{
	struct search search = {
		.diag = diag,
		.hops = calloc(topo->num_nodes, sizeof(unsigned int)),
		.queue = calloc(topo->num_nodes, sizeof(struct node *)),
	};
	int err = search.hops && search.queue ? explore_all(&search, topo) : diag_no_memory(diag);

	if (!err)
		warn_unreached(&search, topo);
	free(search.hops);
	free(search.queue);
	return err;
}

static bool is_switch_of_subnet(const struct node *node, bool as_cabled)
{
	return node->type == NODE_SWITCH && (as_cabled || node->power == POWER_ON);
}

static int number_switches(struct topology *topo, bool as_cabled)
{
	struct node **stack = calloc(topo->num_nodes + 1, sizeof(struct node *));
	unsigned int depth = 0;
	int count = 0;

	if (!stack)
		return -1;
	for_each_node(start, topo) {
		if (!is_switch_of_subnet(start, as_cabled) || start->subnet)
			continue;
		start->subnet = ++count;
		for (struct node *node = start; node; node = depth ? stack[--depth] : NULL) {
			for_each_port(port, node) {
				struct node *next = port->peer ? port->peer->node : NULL;

				if (!next || !is_switch_of_subnet(next, as_cabled) ||
				    next->subnet || !(as_cabled || port_is_linked(port)))
					continue;
				next->subnet = count;
				stack[depth++] = next;
			}
		}
	}
	free(stack);
	return count;
}

/*
 * Gives the same number to the switches that links join, and returns the highest, or -1 without
 * memory. A switch that is off or hangs is in no subnet.
 */
int topology_number_subnets(struct topology *topo)
{
	return number_switches(topo, false);
}

/* The same, as if every link were up and every switch on. */
int topology_number_cabling(struct topology *topo)
{
	return number_switches(topo, true);
}
