// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the route from every CA port to every LID of every other. The ports that one switch
 * treats alike are followed together, so the work grows with leaves times LIDs, not with pairs.
 */
#include <stdlib.h>

#include "attach.h"
#include "audit.h"
#include "tables.h"

/* The kernel discards a packet that has passed more switches. */
#define MAX_SWITCHES	(2 * MAX_HOPS)

/* CA ports whose packets take the same ports and VLs, after their own cables. */
struct sources {
	struct port *ports[NODE_MAX_PORTS];
	unsigned int count;
};

/* The ports by which a packet leaves, from its source's on. */
struct route {
	struct port *ports[MAX_SWITCHES + 1];
	unsigned int length;
};

static unsigned int vl_of(const struct port *in, const struct port *out, unsigned int sl)
{
	const uint8_t *map = port_sl_map(in, out);

	if (!map)
		return 0;
	return sl % 2 ? map[sl / 2] & 0xf : map[sl / 2] >> 4;
}

static unsigned int sl_of(const struct port *source, unsigned int lid)
{
	const struct node *leaf = port_leaf(source);

	if (!leaf || !leaf->tables.path_sls)
		return 0;
	return lid < leaf->tables.path_sl_lids ? leaf->tables.path_sls[lid] : NO_PATH_SL;
}

/* The port by which a switch passes on what came by @in, or NULL. */
static struct port *relay(struct port *in, unsigned int lid)
{
	struct node *node = in->node;
	unsigned int number = lid < node->tables.linear_lids ? node->tables.linear[lid] : 0;

	if (!number || number > node->num_ports || number == in->number)
		return NULL;
	return &node->ports[number];
}

/*
 * Makes the decisions of the kernel's forwarder, and returns whether the packet arrives. One that
 * is discarded holds its buffers until then, so it too can be part of a credit loop.
 */
static bool follow(struct audit *audit, struct route *route, struct port *source,
		   const struct port *target, unsigned int lid)
{
	const unsigned int sl = sl_of(source, lid);
	struct port *in = source, *out = source;
	unsigned int vl = 0;

	for (route->length = 0; out && route->length <= MAX_SWITCHES; out = relay(in, lid)) {
		const unsigned int held_vl = vl;

		vl = vl_of(in, out, sl == NO_PATH_SL ? 0 : sl);
		if (out->tables.state != STATE_ACTIVE || vl >= out->tables.data_vls)
			return false;
		/* Nothing waits for the source's own cable, and an HCA always gives credit. */
		if (route->length > 1 && out->peer != target && sl != NO_PATH_SL)
			credit_add_wait(audit, in->peer, held_vl, (struct channel){ out, vl });
		route->ports[route->length++] = out;
		in = out->peer;
		/* The tables of another machine cannot be read, and are taken to be right. */
		if (!in)
			return out->cable;
		if (in->tables.state < STATE_ARMED)
			return false;
		if (in->node->type != NODE_SWITCH)
			return in == target;
	}
	return false;
}

/* Returns how many of @target's LIDs are reached. */
static unsigned int reach(struct audit *audit, const struct sources *sources, struct port *target)
{
	const unsigned int lids = 1U << target->lmc;
	const unsigned int senders = sources->count - (target->routes.leader == sources->ports[0]);
	unsigned int reached = 0;
	struct port *source;
	struct route route;

	if (!senders)
		return 0;
	source = sources->ports[sources->ports[0] == target];
	for (unsigned int i = 0; target->lid && i < lids; i++) {
		if (!follow(audit, &route, source, target, target->lid + i))
			continue;
		for (unsigned int hop = 1; hop < route.length; hop++)
			route.ports[hop]->routes.paths += senders;
		reached++;
	}
	audit->pairs += senders;
	if (reached < lids) {
		audit->unreachable_pairs += senders;
		target->routes.missed_by += senders;
		target->routes.missed_example = target->routes.missed_example ?: source;
	}
	return reached;
}

static void reach_all(struct audit *audit, const struct sources *sources, struct port **targets)
{
	const struct port *leader = sources->ports[0];
	uint64_t paths = 0;

	for (struct port **at = targets; *at; at++) {
		struct port *target = *at;
		unsigned int reached;

		if (target->routes.subnet != leader->routes.subnet)
			continue;
		reached = reach(audit, sources, target);
		paths += reached;
		/* Below, each source is credited with all these paths, but has none to itself. */
		if (target->routes.leader == leader)
			target->routes.paths -= reached;
	}
	for (unsigned int i = 0; i < sources->count; i++)
		sources->ports[i]->routes.paths += paths;
}

static bool have_same_maps(const uint8_t *a, const uint8_t *b, unsigned int count)
{
	return a && b ? !memcmp(a, b, count * SL_MAP_BYTES) : a == b;
}

/* For two CA ports on the switch @leaf. */
static bool are_alike(const struct port *a, const struct port *b, const struct node *leaf)
{
	return a->tables.state == b->tables.state && a->tables.data_vls == b->tables.data_vls &&
	       a->peer->tables.state == b->peer->tables.state &&
	       have_same_maps(port_sl_map(a, a), port_sl_map(b, b), 1) &&
	       have_same_maps(port_sl_map(a->peer, &leaf->ports[1]),
			      port_sl_map(b->peer, &leaf->ports[1]), leaf->num_ports);
}

static void gather_sources(struct sources *sources, struct port *leader)
{
	struct node *leaf = port_leaf(leader);

	sources->ports[0] = leader;
	sources->count = 1;
	leader->routes.leader = leader;
	if (!leaf)
		return;
	for_each_port(port, leaf) {
		struct port *other = port->peer;

		if (other && port_is_pair_end(other) && !other->routes.leader &&
		    are_alike(leader, other, leaf)) {
			other->routes.leader = leader;
			sources->ports[sources->count++] = other;
		}
	}
}

/*
 * A part of the cabling that has its own subnet manager is a subnet by design, such as one rail of
 * two, and no pair spans two subnets. A part without a manager is cut off from the first subnet.
 */
static int number_subnets(struct audit *audit, struct topology *topo, struct port **ends)
{
	int parts = topology_number_cabling(topo);
	unsigned int *subnets;

	if (parts < 0)
		return -1;
	for (struct port **at = ends; *at; at++) {
		struct port *port = *at;

		/* Two ports with no switch between them are a part of their own. */
		if (port_leaf(port))
			port->routes.subnet = port_leaf(port)->subnet;
		else if (port->peer->routes.subnet)
			port->routes.subnet = port->peer->routes.subnet;
		else
			port->routes.subnet = ++parts;
	}
	subnets = calloc(parts + 1, sizeof(*subnets));
	if (!subnets)
		return -1;
	for (struct port **at = ends; *at; at++) {
		if ((*at)->is_sm && !subnets[(*at)->routes.subnet])
			subnets[(*at)->routes.subnet] = ++audit->subnets;
	}
	for (struct port **at = ends; *at; at++)
		(*at)->routes.subnet = subnets[(*at)->routes.subnet] ?: 1;
	free(subnets);
	return 0;
}

/* By partition, then with full members first, then in the fabric's order. */
static uint64_t rank_of(const struct membership *member)
{
	uint64_t key = (member->pkey & PKEY_PARTITION) << 1 | !(member->pkey & PKEY_FULL_MEMBER);

	return key << 32 | member->port->node->position << 8 | member->port->number;
}

static int compare_members(const void *a, const void *b)
{
	return (rank_of(a) > rank_of(b)) - (rank_of(a) < rank_of(b));
}

static int list_partitions(struct audit *audit, struct port **ends)
{
	struct partition *partition = NULL;
	size_t count = 0;

	for (struct port **at = ends; *at; at++)
		count += (*at)->tables.num_pkeys;
	audit->memberships = calloc(count + 1, sizeof(*audit->memberships));
	audit->partitions = calloc(PKEY_PARTITION, sizeof(*audit->partitions));
	if (!audit->memberships || !audit->partitions)
		return -1;
	count = 0;
	for (struct port **at = ends; *at; at++) {
		/* Until a manager has configured a port, its P_Key is the factory's. */
		for (unsigned int i = 0; (*at)->has_sm && i < (*at)->tables.num_pkeys; i++) {
			audit->memberships[count] = (struct membership){ *at, port_pkey(*at, i) };
			count += !!(port_pkey(*at, i) & PKEY_PARTITION);
		}
	}
	qsort(audit->memberships, count, sizeof(*audit->memberships), compare_members);
	for (struct membership *at = audit->memberships; at < audit->memberships + count; at++) {
		if (!partition || partition->pkey != (at->pkey & PKEY_PARTITION)) {
			partition = &audit->partitions[audit->num_partitions++];
			*partition = (struct partition){ at->pkey & PKEY_PARTITION, at };
		}
		if (at->pkey & PKEY_FULL_MEMBER)
			partition->full++;
		else
			partition->limited++;
	}
	return 0;
}

/* Returns an array that ends with NULL, for the caller to free. */
static struct port **list_pair_ends(const struct topology *topo)
{
	struct port **ends = calloc(topo->num_ports + 1, sizeof(struct port *)), **at = ends;

	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (ends && port_is_pair_end(port))
				*at++ = port;
		}
	}
	return ends;
}

/* @topo has its tables. The caller frees the zeroed @audit, whatever the result. */
int audit_run(struct audit *audit, struct topology *topo, struct diag *diag)
{
	struct port **ends = list_pair_ends(topo);
	struct sources sources;

	audit->out_of_memory = !ends || number_subnets(audit, topo, ends) ||
			       list_partitions(audit, ends);
	for (struct port **at = ends; !audit->out_of_memory && *at; at++) {
		if ((*at)->routes.leader)
			continue;
		gather_sources(&sources, *at);
		reach_all(audit, &sources, ends);
	}
	free(ends);
	credit_find_loops(audit, topo);
	return audit->out_of_memory ? diag_no_memory(diag) : 0;
}

void audit_free(struct audit *audit)
{
	while (audit->num_loops)
		free(audit->loops[--audit->num_loops].channels);
	free(audit->loops);
	free(audit->memberships);
	free(audit->partitions);
}
