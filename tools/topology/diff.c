// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attach.h"
#include "diff.h"
#include "guid.h"
#include "name.h"
#include "snapshot.h"

static bool agrees(uint64_t wanted, uint64_t live)
{
	return !wanted || wanted == live;
}

/* All but the description is fixed while a node runs. A GUID that the file omits may be any. */
static bool is_same_hardware(struct node *wanted, const struct node *live)
{
	if (wanted->type != live->type || wanted->num_ports != live->num_ports ||
	    wanted->vendor_id != live->vendor_id || wanted->device_id != live->device_id ||
	    wanted->enhanced_port0 != live->enhanced_port0 || !agrees(wanted->guid, live->guid) ||
	    !agrees(wanted->system_guid, live->system_guid))
		return false;
	for_each_end_port(port, wanted) {
		if (!agrees(port->guid, live->ports[port->number].guid))
			return false;
	}
	return true;
}

void node_take_device(struct topology *topo, struct node *node, const char *device,
		      struct hca_options options)
{
	snprintf(node->device, sizeof(node->device), "%s", device);
	node->attached = device_number(device);
	node->options = options;
	topo->num_attached += !!*device;
}

static void pair(struct topology *topo, struct node *wanted, struct node *live)
{
	if (!live || live->twin || !is_same_hardware(wanted, live))
		return;
	wanted->twin = live;
	live->twin = wanted;
	wanted->guid = live->guid;
	wanted->system_guid = live->system_guid;
	for_each_end_port(port, wanted)
		port->guid = live->ports[port->number].guid;
	strcpy(wanted->name, live->name);
	strcpy(wanted->group, live->group);
	node_take_device(topo, wanted, live->device, live->options);
}

/* A node is known by its GUID, or by its id where the file gives none. */
static int pair_nodes(struct topology *live, struct topology *wanted, struct diag *diag)
{
	void *by_guid = NULL;
	int err = 0;

	for_each_node(node, live) {
		if (!err && !tsearch(&node->guid, &by_guid, compare_guids))
			err = diag_no_memory(diag);
	}
	for_each_node(node, wanted) {
		uint64_t **found = tfind(&node->guid, &by_guid, compare_guids);

		if (found)
			pair(wanted, node, container_of(*found, struct node, guid));
	}
	for_each_node(node, wanted) {
		if (!node->guid)
			pair(wanted, node, topology_find_id(live, node->id));
	}
	tree_free(by_guid);
	return err;
}

static bool could_replace(const struct node *node)
{
	return node && !node->twin && !node->device[0] && node->type == NODE_CA &&
	       node->num_ports <= ATTACH_MAX_PORTS;
}

/* The new CA with @old's id, else with its description, else at the end of its cable. */
static struct node *find_replacement(const struct topology *wanted, struct node *old)
{
	struct node *found = topology_find_id(wanted, old->id);
	const struct port *port = node_first_cabled_port(old);

	if (could_replace(found))
		return found;
	for_each_node(node, wanted) {
		if (could_replace(node) && !strcmp(node->description, old->description))
			return node;
	}
	if (!port || !port->peer->node->twin)
		return NULL;
	port = port->peer->node->twin->ports[port->peer->number].peer;
	return port && could_replace(port->node) ? port->node : NULL;
}

static int check_remote_cables(struct node *node, struct diag *diag)
{
	for_each_port(port, node) {
		if (port->peer || !port->cable ||
		    (node->twin && !node->twin->ports[port->number].peer))
			continue;
		return diag_error(diag, 0,
				  "%s:%u leads to another machine; first use \"softib cable --clear\"",
				  node->id, port->number);
	}
	return 0;
}

/* A new port keeps the file's LID unless a port that stays has it. */
static int drop_taken_lids(const struct topology *wanted, struct diag *diag)
{
	bool *taken = calloc(LID_MAX + 1 + (1 << LMC_MAX), sizeof(*taken));

	if (!taken)
		return diag_no_memory(diag);
	for_each_node(node, wanted) {
		if (!node->twin)
			continue;
		for_each_end_port(port, node->twin)
			memset(taken + port->lid, true, 1 << port->lmc);
	}
	for_each_node(node, wanted) {
		for_each_end_port(port, node) {
			if (memchr(taken + port->lid, true, 1 << port->lmc))
				port->lid = 0;
		}
	}
	free(taken);
	return 0;
}

static int name_new_nodes(const struct topology *live, const struct topology *wanted,
			  struct diag *diag)
{
	for_each_node(node, wanted) {
		const struct node *namesake = topology_find_id(live, node->id);

		if (node->twin)
			continue;
		if (namesake && namesake->twin)
			return diag_error(diag, node->line, "\"%s\" is the id under which %s runs",
					  node->id, namesake->twin->id);
		node_make_name(node);
	}
	return 0;
}

/*
 * Makes twins of the nodes that stay, and completes @wanted: GUIDs, names and devices. Fails for
 * whatever could not be carried out.
 */
int diff_match(struct topology *live, struct topology *wanted, uint64_t guid_base,
	       struct diag *diag)
{
	if (pair_nodes(live, wanted, diag))
		return -1;
	for_each_node(node, live) {
		struct node *replacement = NULL;

		if (check_remote_cables(node, diag))
			return -1;
		if (node->device[0] && !node->twin)
			replacement = find_replacement(wanted, node);
		if (replacement)
			node_take_device(wanted, replacement, node->device, node->options);
	}
	return topology_generate_guids(wanted, guid_base, diag) ?:
	       name_new_nodes(live, wanted, diag) ?: drop_taken_lids(wanted, diag);
}

/* Whether the other topology has the cable in @port too. */
static bool cable_stays(const struct port *port)
{
	const struct node *near = port->node->twin, *far = port->peer->node->twin;

	return near && far && near->ports[port->number].peer == &far->ports[port->peer->number] &&
	       rates_equal(port_best_rate(port), port_best_rate(&near->ports[port->number]));
}

static bool is_due(enum step step, const struct port *port)
{
	const struct node *node = port->node;

	if (step == STEP_UNPLUG || step == STEP_PLUG)
		return port->peer && port_leads_cable(port) && !cable_stays(port);
	if (port->number > 1)
		return false;
	if (step == STEP_DESCRIBE)
		return node->twin && strcmp(node->description, node->twin->description);
	if (step == STEP_ATTACH)
		return node->device[0] && !(node->twin && node->twin->device[0]);
	return !node->twin;
}

/* Calls @take for each step, until one fails. */
int diff_walk(const struct topology *live, const struct topology *wanted, step_fn *take,
	      void *context)
{
	for (enum step step = 0; step <= STEP_ATTACH; step++) {
		const struct topology *topo = step <= STEP_REMOVE ? live : wanted;

		for_each_node(node, topo) {
			for_each_port(port, node) {
				if (is_due(step, port) && take(step, port, context))
					return -1;
			}
		}
	}
	return 0;
}
