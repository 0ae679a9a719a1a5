/* SPDX-License-Identifier: GPL-2.0 */
/* What has to be done to a running fabric to make it a file's. */
#ifndef SOFTIB_TOPOLOGY_DIFF_H
#define SOFTIB_TOPOLOGY_DIFF_H

#include "diag.h"
#include "model.h"

/* In the order in which they are taken. The first two name what is running. */
enum step {
	STEP_UNPLUG,
	STEP_REMOVE,
	STEP_ADD,
	STEP_DESCRIBE,
	STEP_PLUG,
	STEP_ATTACH,
};

/* @port is a cable's leading end, or else any port of the node. */
typedef int step_fn(enum step step, struct port *port, void *context);

int diff_match(struct topology *live, struct topology *wanted, uint64_t guid_base,
	       struct diag *diag);
int diff_walk(const struct topology *live, const struct topology *wanted, step_fn *take,
	      void *context);
void node_take_device(struct topology *topo, struct node *node, const char *device,
		      struct hca_options options);

#endif
