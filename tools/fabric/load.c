// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "configfs.h"

#define WORD_BITS	32

/* A node that has lost its power counts from 0 again. */
static uint8_t percent(uint64_t before, uint64_t after, double most)
{
	double share = after > before ? (after - before) / most : 0;

	return share < 1 ? 100 * share + 0.5 : 100;
}

static void compare_node(struct node *node, const struct node *before, double words_per_mbps)
{
	for_each_port(port, node) {
		const struct cable_status *cable = port_cable(port);
		const struct port *old = &before->ports[port->number];

		if (!cable || !cable->mbps)
			continue;
		port->busy = percent(old->sent, port->sent, cable->mbps * words_per_mbps);
		port->stalled = percent(old->waited, port->waited, cable->mbps * words_per_mbps);
	}
}

/* As configfs_snapshot(), but watches a paced fabric for a second to find each port's load. */
int configfs_snapshot_load(struct topology *topo)
{
	struct topology before = {};
	int err = configfs_snapshot(topo);

	if (err || !topo->pace.divisor)
		return err;
	before = *topo;
	*topo = (struct topology){};
	sleep(1);
	err = configfs_snapshot(topo);
	topo->pace.late_now = topo->pace.late > before.pace.late;
	for_each_node(node, topo) {
		const struct node *old = topology_find_id(&before, node->id);

		if (old && old->num_ports == node->num_ports)
			compare_node(node, old, 1e3 * (topo->pace.ms - before.pace.ms) / WORD_BITS /
						before.pace.divisor);
	}
	topology_free(&before);
	return err;
}
