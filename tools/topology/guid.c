// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <search.h>

#include "guid.h"

/*
 * Node GUIDs and port GUIDs are separate name spaces: most adapters give their first port the
 * node's own GUID. Each is a tree of pointers to the GUIDs, in their nodes and ports.
 */
struct guids {
	void *nodes;
	void *ports;
	struct diag *diag;
	uint64_t next;
};

static int add(struct guids *guids, void **tree, uint64_t *guid, unsigned int line)
{
	bool of_node = tree == &guids->nodes;
	const struct node *owner;
	uint64_t **held;

	if (!*guid)
		return 0;
	held = tsearch(guid, tree, compare_guids);
	if (!held)
		return diag_no_memory(guids->diag);
	if (*held == guid)
		return 0;
	owner = of_node ? container_of(*held, struct node, guid) :
			  container_of(*held, struct port, guid)->node;
	return diag_error(guids->diag, line,
			  "%s GUID 0x%016" PRIx64 " is repeated: \"%s\" on %s has it",
			  of_node ? "node" : "port", *guid, owner->id,
			  diag_line(guids->diag, owner->line));
}

static int collect(struct guids *guids, const struct topology *topo)
{
	for_each_node(node, topo) {
		if (add(guids, &guids->nodes, &node->guid, node->line))
			return -1;
		for_each_end_port(port, node) {
			if (add(guids, &guids->ports, &port->guid, port->line ?: node->line))
				return -1;
		}
	}
	return 0;
}

static void release(struct guids *guids)
{
	tree_free(guids->nodes);
	tree_free(guids->ports);
}

int topology_check_guids(const struct topology *topo, struct diag *diag)
{
	struct guids guids = { .diag = diag };
	int err = collect(&guids, topo);

	release(&guids);
	return err;
}

static bool is_unused(const struct guids *guids, uint64_t guid)
{
	return guid && guid != UINT64_MAX && !tfind(&guid, &guids->nodes, compare_guids) &&
	       !tfind(&guid, &guids->ports, compare_guids);
}

static uint64_t fresh(struct guids *guids)
{
	while (!is_unused(guids, guids->next))
		guids->next++;
	return guids->next;
}

static int complete(struct guids *guids, struct node *node)
{
	node->guid = node->guid ?: fresh(guids);
	if (add(guids, &guids->nodes, &node->guid, node->line))
		return -1;
	node->system_guid = node->system_guid ?: node->guid;
	for_each_end_port(port, node) {
		if (port->guid)
			continue;
		if (node->type == NODE_SWITCH && !tfind(&node->guid, &guids->ports, compare_guids))
			port->guid = node->guid;
		else
			port->guid = fresh(guids);
		if (add(guids, &guids->ports, &port->guid, node->line))
			return -1;
	}
	return 0;
}

/* Fills in every missing GUID, counting up from @base and stepping over those in use. */
int topology_generate_guids(struct topology *topo, uint64_t base, struct diag *diag)
{
	struct guids guids = { .diag = diag, .next = base };
	int err = collect(&guids, topo);

	for_each_node(node, topo)
		err = err ?: complete(&guids, node);
	release(&guids);
	return err;
}
