// SPDX-License-Identifier: GPL-2.0
#include "command.h"
#include "fabric/names.h"
#include "opensm/routing.h"
#include "os/report.h"
#include "view/view.h"

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	{}
};

static enum status run(int argc, char **argv)
{
	struct file_diag report = file_diag(NULL);
	struct routing routing = {};
	struct topology topo = {};
	struct audit audit = {};
	bool json = false, failed;

	while (next_option(argc, argv, "", options) != -1)
		json = true;
	expect_operands(argc, argv, 0, 0);
	failed = routing_load(&routing, &topo) || name_map_recall(&topo) ||
		 audit_run(&audit, &topo, &report.diag);
	if (!failed && json)
		view_json_audit(&topo, &audit, routing.engine);
	else if (!failed)
		view_audit(&topo, &audit, routing.engine);
	failed |= audit.unreachable_pairs || audit.num_loops;
	audit_free(&audit);
	routing_free(&routing);
	topology_free(&topo);
	return status_of(failed);
}

const struct command command_audit = {
	.name = "audit",
	.summary = "check the routes between all CAs, and list the partitions",
	.usage = "softib audit [--json]",
	.help = "Follows the switches' tables from every CA port to every other, attached or not.\n"
		"Prints unreachable pairs, credit loops, the busiest links and the members of\n"
		"each partition. Sends no traffic, and needs no root. The status is 1 if it finds\n"
		"an unreachable pair or a credit loop.\n"
		"\n"
		"  --json  the same as JSON, with every link and every member\n"
		"\n"
		"Example:\n"
		"  softib node spine01 off && softib wait && softib audit\n",
	.run = run,
};
