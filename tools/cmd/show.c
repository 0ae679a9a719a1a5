// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "command.h"
#include "fabric/configfs.h"
#include "fabric/host.h"
#include "fabric/names.h"
#include "view/view.h"

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "dot", no_argument, NULL, 'd' },
	{}
};

static int show(const struct topology *topo, int format)
{
	if (format == 'd')
		return view_dot(topo);
	if (format == 'j') {
		puts("{");
		view_json_hosts(topo, host_members());
		view_json_members(topo);
		puts("}");
	} else {
		view_summary(topo);
	}
	return 0;
}

static enum status run(int argc, char **argv)
{
	struct topology topo = {};
	int option, format = 0, err;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		if (format && format != option)
			usage_error("give either --json or --dot");
		format = option;
	}
	expect_operands(argc, argv, 0, 0);
	err = configfs_snapshot_load(&topo) ?: name_map_recall(&topo) ?: show(&topo, format);
	topology_free(&topo);
	return status_of(err);
}

const struct command command_show = {
	.name = "show",
	.summary = "describe the running fabric",
	.usage = "softib show [--json | --dot]",
	.help = "Describes the fabric as it is now, however it was built. Needs no root.\n"
		"A paced fabric is watched for a second, to find its busy and stalled links.\n"
		"\n"
		"  --json  every node and cable, as JSON\n"
		"  --dot   a Graphviz graph, folded if the fabric is large\n"
		"\n"
		"Examples:\n"
		"  softib show --json | jq '.nodes[] | select(.device) | .ports[0].lid'\n"
		"  softib show --dot | dot -Tsvg > fabric.svg\n",
	.run = run,
};
