// SPDX-License-Identifier: GPL-2.0
/* torus-2QoS has to be told the size of the torus, and which way each dimension runs. */
#include <inttypes.h>
#include <stdio.h>

#include "config.h"
#include "os/report.h"
#include "topology/design.h"

static bool find_position(const struct node *node, unsigned int at[TORUS_DIMENSIONS])
{
	return node->type == NODE_SWITCH &&
	       sscanf(node->description, TORUS_SWITCH, &at[0], &at[1], &at[2]) == TORUS_DIMENSIONS;
}

static void put_links(FILE *out, struct node *origin)
{
	unsigned int at[TORUS_DIMENSIONS];

	for_each_port(port, origin) {
		if (!port->peer || !find_position(port->peer->node, at))
			continue;
		for (int d = 0; d < TORUS_DIMENSIONS; d++) {
			if (at[d])
				fprintf(out, "%c%c_link %#" PRIx64 " %#" PRIx64 "\n", "xyz"[d],
					at[d] == 1 ? 'p' : 'm', origin->guid,
					port->peer->node->guid);
		}
	}
}

/* For a torus whose switches are described as "softib generate" does. Else it writes nothing. */
int sm_config_write_torus(const char *path, const struct topology *topo)
{
	unsigned int size[TORUS_DIMENSIONS] = {}, at[TORUS_DIMENSIONS];
	struct node *origin = NULL;
	FILE *out;

	for_each_node(node, topo) {
		if (!find_position(node, at))
			continue;
		for (int d = 0; d < TORUS_DIMENSIONS; d++)
			size[d] = at[d] < size[d] ? size[d] : at[d] + 1;
		origin = at[0] || at[1] || at[2] ? origin : node;
	}
	if (!origin)
		return 0;
	out = fopen(path, "we");
	if (!out)
		return fail_errno("cannot create %s", path);
	fputs("torus", out);
	/* A ring of two has only one cable. */
	for (int d = 0; d < TORUS_DIMENSIONS; d++)
		fprintf(out, " %u%s", size[d], size[d] == 2 ? "m" : "");
	fprintf(out, "\nportgroup_max_ports %u\n", origin->num_ports + 1);
	put_links(out, origin);
	return fclose(out) ? fail_errno("cannot write %s", path) : 0;
}
