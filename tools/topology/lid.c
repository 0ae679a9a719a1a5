// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "lid.h"

#define DROPPED	"; the subnet manager will pick another"

/* What @port's own line says, which overrides what its peer's line said. */
void lid_offer(struct port *port, uint64_t lid, uint64_t lmc, struct diag *diag)
{
	if (lmc > LMC_MAX)
		diag_warn(diag, port->line, "LMC %" PRIu64 " is impossible; using 0", lmc);
	else
		port->lmc = lmc;

	if (lid > LID_MAX)
		diag_warn(diag, port->line, "LID %" PRIu64 " is not a unicast LID" DROPPED, lid);
	else if (lid)
		port->lid = lid;
}

static unsigned int line_of(const struct port *port)
{
	return port->line ?: port->node->line;
}

/* @owners has the line that holds each LID. */
static bool claim(const struct port *port, unsigned int *owners, struct diag *diag)
{
	unsigned int count = 1U << port->lmc;

	if (port->lid % count) {
		diag_warn(diag, line_of(port), "LID %u does not suit LMC %u" DROPPED,
			  port->lid, port->lmc);
		return false;
	}
	for (unsigned int lid = port->lid; lid < port->lid + count; lid++) {
		if (owners[lid]) {
			diag_warn(diag, line_of(port), "LID %u is also used on %s" DROPPED,
				  lid, diag_line(diag, owners[lid]));
			return false;
		}
	}
	for (unsigned int lid = port->lid; lid < port->lid + count; lid++)
		owners[lid] = line_of(port);
	return true;
}

/* A subnet has one LMC. It is the largest in the file, so that no port loses a LID. */
unsigned int topology_lmc(const struct topology *topo)
{
	unsigned int lmc = 0;

	for_each_node(node, topo) {
		for_each_end_port(port, node)
			lmc = port->lmc > lmc ? port->lmc : lmc;
	}
	return lmc;
}

static int check_lid_space(const struct topology *topo, struct diag *diag)
{
	unsigned int lmc = topology_lmc(topo), needed = 0;

	for_each_node(node, topo) {
		needed += node->type == NODE_SWITCH;
		for_each_end_port(port, node)
			needed += port->peer ? 1U << lmc : 0;
		if (needed > LID_MAX)
			return diag_error(diag, node->line,
					  "at LMC %u this node passes the limit of %d LIDs",
					  lmc, LID_MAX);
	}
	return 0;
}

int topology_settle_lids(struct topology *topo, struct diag *diag)
{
	unsigned int *owners = calloc(LID_MAX + 1, sizeof(*owners));

	if (!owners)
		return diag_no_memory(diag);
	for_each_node(node, topo) {
		for_each_end_port(port, node) {
			if (port->lid && !claim(port, owners, diag))
				port->lid = 0;
		}
	}
	free(owners);
	return check_lid_space(topo, diag);
}
