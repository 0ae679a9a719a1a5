// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "names.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/report.h"
#include "topology/name.h"

/* The node name map that "up" was given, for later commands. */
#define KEPT_NAME_MAP	RUN_DIR "/node-name-map"

int name_map_keep(const struct topology *topo)
{
	if (topo->name_map && write_text(KEPT_NAME_MAP, 0644, topo->name_map))
		return fail_errno("cannot write " KEPT_NAME_MAP);
	return 0;
}

/* Gives the nodes their mapped names, unless they have them. */
int name_map_recall(struct topology *topo)
{
	struct file_diag quiet = quiet_diag();
	char *text;
	int err;

	if (topo->name_map)
		return 0;
	text = read_text(KEPT_NAME_MAP);
	if (!text)
		return errno == ENOENT ? 0 : fail_errno("cannot read " KEPT_NAME_MAP);
	err = topology_map_names(topo, (uint8_t *)text, strlen(text), &quiet.diag);
	free(text);
	return err;
}

/* The device of a running host that has only one, or NULL. "up" may have made its name up. */
static const char *only_device_of(const char *host)
{
	const char *device = NULL;

	for (const struct member *member = host_members(); member->device[0]; member++) {
		if (!strcasecmp(member->host, host))
			device = member->slot ? NULL : member->device;
	}
	return device;
}

/* Finds what a user means by NODE. Returns NULL after an error. */
struct node *fabric_find_node(struct topology *topo, const char *name)
{
	struct file_diag report = file_diag(NULL);

	if (name_map_recall(topo))
		return NULL;
	if (!topology_find_id(topo, name))
		name = only_device_of(name) ?: name;
	return topology_lookup(topo, name, &report.diag);
}
