// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attach.h"
#include "host.h"
#include "name.h"

#define DEFAULT_SWITCH		"sw0"
#define DEFAULT_SWITCH_PORTS	36

static void attach(struct topology *topo, struct node *node)
{
	node->attached = topo->num_attached++;
	snprintf(node->device, sizeof(node->device), DEVICE_PREFIX "%d", node->attached);
}

/* One switch, with @hcas attached one-port CAs on its first ports. */
int topology_make_default(struct topology *topo, unsigned int hcas, struct diag *diag)
{
	unsigned int ports = hcas > DEFAULT_SWITCH_PORTS ? hcas : DEFAULT_SWITCH_PORTS;
	struct node *hub = topology_add(topo, NODE_SWITCH, DEFAULT_SWITCH, ports);

	if (!hub)
		return diag_no_memory(diag);
	for (unsigned int i = 0; i < hcas; i++) {
		char id[NODE_ID_MAX + 1];
		struct node *hca;

		snprintf(id, sizeof(id), DEVICE_PREFIX "%u", i);
		hca = topology_add(topo, NODE_CA, id, 1);
		if (!hca)
			return diag_no_memory(diag);
		port_connect(&hub->ports[i + 1], &hca->ports[1],
			     (struct rate){ WIDTH_DEFAULT, SPEED_DEFAULT });
		attach(topo, hca);
	}
	return 0;
}

static bool is_attachable(struct node *node)
{
	return node->type == NODE_CA && !node->device[0] && node->num_ports <= ATTACH_MAX_PORTS &&
	       node_first_cabled_port(node) && !node_is_aggregation(node);
}

/* Attaches the first cabled CAs: @count of them, or all if there are fewer. */
void topology_attach_first(struct topology *topo, unsigned int count)
{
	for_each_node(node, topo) {
		if (topo->num_attached < count && is_attachable(node))
			attach(topo, node);
	}
}

static int attach_checked(struct topology *topo, struct node *node, const char *name,
			  struct diag *diag)
{
	if (!node)
		return -1;
	if (node->type != NODE_CA)
		return diag_error(diag, node->line, "\"%s\" is a %s; only a CA can be attached",
				  name, node_type_name(node->type));
	if (node->attached != NOT_ATTACHED)
		return diag_error(diag, node->line, "\"%s\" is in the --attach list twice", name);
	if (node->num_ports > ATTACH_MAX_PORTS)
		return diag_error(diag, node->line, "\"%s\" has %u ports; at most %d can be used",
				  name, node->num_ports, ATTACH_MAX_PORTS);
	if (topo->num_attached == ATTACH_MAX_HCAS)
		return diag_error(diag, 0, "at most %d CAs can be attached", ATTACH_MAX_HCAS);
	attach(topo, node);
	return 0;
}

/* NULL if there is none. A name that is also a node's id or whole description means that node. */
static const struct node *host_named(const struct topology *topo, const char *name)
{
	const struct node *host = NULL;

	if (topology_find_id(topo, name))
		return NULL;
	for_each_node(node, topo) {
		if (!strcmp(node_title(node), name))
			return NULL;
		if (node_has_host_name(node, name))
			host = node->host;
	}
	return host;
}

static int attach_host(struct topology *topo, const struct node *host, struct diag *diag)
{
	for_each_node(node, topo) {
		if (node->host == host && attach_checked(topo, node, node->id, diag))
			return -1;
	}
	return 0;
}

static int attach_named(struct topology *topo, const char *name, struct diag *diag)
{
	const struct node *host = host_named(topo, name);

	if (host)
		return attach_host(topo, host, diag);
	return attach_checked(topo, topology_lookup(topo, name, diag), name, diag);
}

/* Attaches all CAs of the first @count hosts that have a cable. */
int topology_attach_hosts(struct topology *topo, unsigned int count, struct diag *diag)
{
	for_each_node(node, topo) {
		if (!count || !is_attachable(node))
			continue;
		if (attach_host(topo, node->host, diag))
			return -1;
		count--;
	}
	return 0;
}

/* @list is names with commas between them. */
int topology_attach_list(struct topology *topo, const char *list, struct diag *diag)
{
	char *copy = strdup(list), *rest = copy;
	int err = 0;

	if (!copy)
		return diag_no_memory(diag);
	while (rest && !err)
		err = attach_named(topo, strsep(&rest, ","), diag);
	free(copy);
	return err;
}

int topology_check_adapters(const struct topology *topo, struct diag *diag)
{
	for_each_node(node, topo) {
		if (node->device[0] && node->options.adapter == ADAPTER_CONNECTX &&
		    node->num_ports > 1)
			return diag_error(diag, node->line,
					  "\"%s\" has %u ports, and a connectx has only one",
					  node->id, node->num_ports);
	}
	return 0;
}
