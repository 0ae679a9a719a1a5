/* SPDX-License-Identifier: GPL-2.0 */
/* From the command line to the topology that it means. */
#ifndef SOFTIB_CMD_LOAD_H
#define SOFTIB_CMD_LOAD_H

#include "topology/diag.h"
#include "topology/model.h"

/* Zero where the user said nothing. */
struct source {
	const char *path;
	const char *attach;
	const char *name_map;
	unsigned int hcas;
	bool hosts;
};

void source_check_usage(const struct source *source);
int source_parse(const char *path, struct topology *topo, struct diag *diag);
int source_load(const struct source *source, struct topology *topo, struct diag *diag);
int load_limits(const char *path, char *limits);
int random_guid_base(uint64_t *base);

#endif
