// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "command.h"
#include "fabric/configfs.h"
#include "view/view.h"

static enum status run(int argc, char **argv)
{
	struct topology live = {};

	next_option(argc, argv, "", NULL);
	expect_operands(argc, argv, 0, 0);
	if (configfs_snapshot(&live))
		return STATUS_FAILED;
	puts("# softib save");
	view_ibnetdiscover(&live);
	topology_free(&live);
	return STATUS_DONE;
}

const struct command command_save = {
	.name = "save",
	.summary = "print the running fabric as a topology file",
	.usage = "softib save",
	.help = "Prints every node and cable in ibnetdiscover's format, for \"up\" or \"apply\".\n"
		"Incidents are left out: a pulled or degraded cable is listed as it was made.\n"
		"So are cables to other machines. Needs no root.\n"
		"\n"
		"Example:\n"
		"  softib save > fabric.txt && vi fabric.txt && softib apply fabric.txt\n",
	.run = run,
};
