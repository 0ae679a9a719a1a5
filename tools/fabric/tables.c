// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>

#include "configfs.h"
#include "os/file.h"
#include "os/report.h"
#include "topology/tables.h"

#define TABLES	CONFIGFS_ROOT "/tables"
#define TRIES	20

/* As configfs_snapshot(), and with what subnet managers have programmed into the nodes. */
int configfs_snapshot_tables(struct topology *topo)
{
	for (int tries = 0; tries < TRIES; tries++) {
		if (configfs_snapshot(topo))
			return -1;
		topo->tables = (uint8_t *)read_file(TABLES, SSIZE_MAX, &topo->tables_size);
		if (!topo->tables && errno != EAGAIN)
			return fail_errno("cannot read " TABLES);
		if (topo->tables && tables_parse(topo))
			return 0;
		topology_free(topo);
	}
	return fail("the fabric keeps changing; run \"softib wait\" first");
}
