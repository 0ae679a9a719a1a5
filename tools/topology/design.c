// SPDX-License-Identifier: GPL-2.0
/* What all shapes share. They refer to a switch by the order in which they added it. */
#include <stdarg.h>
#include <stdio.h>

#include "design.h"

/* Locally administered, and outside the range that ib_cm keeps to itself. */
#define GUID_BASE	0x0600000000000000ULL
#define GUID_ROLE_SHIFT	40
#define GUID_INDEX_SHIFT 8
#define RAIL_BITS	8

static struct node *add_node(struct design *design, enum node_type type, const char *name,
			     unsigned int ports, enum role role, uint64_t index)
{
	struct node *node = design->out_of_memory ? NULL :
			    topology_add(design->topo, type, name, ports);

	design->out_of_memory = !node;
	if (!node)
		return NULL;
	node->guid = GUID_BASE | (uint64_t)role << GUID_ROLE_SHIFT | index << GUID_INDEX_SHIFT;
	node->system_guid = node->guid;
	node_first_end_port(node)->guid = node->guid + (type != NODE_SWITCH);
	return node;
}

void design_add_switch(struct design *design, enum role role, unsigned int index,
		       unsigned int ports, const char *format, ...)
{
	char name[NODE_DESCRIPTION_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	add_node(design, NODE_SWITCH, name, ports, role, index);
}

/* Hosts and rails count from 0. */
void design_add_adapter(struct design *design, unsigned int host, unsigned int rail,
			unsigned int leaf, unsigned int port)
{
	char name[NODE_DESCRIPTION_MAX];

	snprintf(name, sizeof(name), "node%03u HCA-%u", host + 1, rail + 1);
	add_node(design, NODE_CA, name, 1, ROLE_HOST, (host + 1) << RAIL_BITS | (rail + 1));
	design_connect(design, leaf, port, design->topo->num_nodes - 1, 1);
}

void design_connect(struct design *design, unsigned int a, unsigned int a_port, unsigned int b,
		    unsigned int b_port)
{
	struct node **nodes = design->topo->nodes;

	if (!design->out_of_memory)
		port_connect(&nodes[a]->ports[a_port], &nodes[b]->ports[b_port], design->rate);
}

/* Why it cannot be built, or NULL. */
const char *design_problem(struct design design)
{
	struct bill bill = design.shape->measure(&design);

	if (bill.problem)
		return bill.problem;
	if (bill.switch_ports > NODE_MAX_PORTS)
		return "a switch would need more than 254 ports";
	if (bill.switches + bill.adapters > TOPOLOGY_MAX_NODES)
		return "that is more nodes than a subnet's 49151 LIDs";
	if (bill.switches * bill.switch_ports + bill.adapters > TOPOLOGY_MAX_PORTS)
		return "that is more ports in all than the limit of 524288";
	if (bill.hops > MAX_HOPS)
		return "a subnet manager reaches no further than 63 hops";
	return NULL;
}

/* Fills an empty @topo with a design that has no problem. Fails only without memory. */
int design_build(struct design design, struct topology *topo)
{
	design.topo = topo;
	design.shape->measure(&design);
	design.shape->build(&design);
	return design.out_of_memory ? -1 : 0;
}
