// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "fabric/configfs.h"
#include "fabric/names.h"
#include "os/report.h"
#include "target.h"
#include "topology/scan.h"

/* Cuts @operand down to NODE, which may itself hold colons. */
static uint64_t split_port(char *operand)
{
	char *colon = strrchr(operand, ':');
	const char *at = colon ? colon + 1 : "";
	uint64_t number;

	if (colon == operand || !scan_decimal(&at, &number) || *at)
		usage_error("expected NODE:PORT, such as softib0:1, not \"%s\"", operand);
	*colon = '\0';
	return number;
}

static struct port *find_port(struct topology *topo, const char *name, uint64_t number,
			      enum cabled need)
{
	struct node *node = fabric_find_node(topo, name);
	struct port *port;
	bool cabled;

	if (!node)
		return NULL;
	if (number > node->num_ports ||
	    (!number && (need != TARGET_ANY || node->type != NODE_SWITCH))) {
		fail("%s has no port %" PRIu64 "; its ports are 1 to %u", name, number,
		     node->num_ports);
		return NULL;
	}
	port = &node->ports[number];
	cabled = port->peer || port->cable;
	if (need == TARGET_ANY || need == (cabled ? TARGET_CABLED : TARGET_FREE))
		return port;
	fail("%s:%u %s; \"softib show\" lists the cables", name, port->number,
	     cabled ? "already has a cable" : "has no cable");
	return NULL;
}

enum status target_act(char *operand, enum cabled need,
		       int (*act)(struct port *port, const void *context), const void *context)
{
	uint64_t number = split_port(operand);
	struct topology topo = {};
	struct port *port;
	int err;

	if (require_root() || configfs_snapshot(&topo))
		return STATUS_FAILED;
	port = find_port(&topo, operand, number, need);
	err = port ? act(port, context) : -1;
	topology_free(&topo);
	return status_of(err);
}
