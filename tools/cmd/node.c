// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "command.h"
#include "fabric/configfs.h"
#include "fabric/host.h"
#include "fabric/network.h"
#include "opensm/opensm.h"
#include "os/journal.h"
#include "os/report.h"
#include "topology/name.h"

/* What "up" set up on an attached HCA goes with its power, and comes back as at a boot. */
static int set_power(struct node *node, enum power power)
{
	bool cycles = node->device[0] && (power == POWER_OFF) != (node->power == POWER_OFF) &&
		      journal_exists();

	if (cycles && (journal_reopen() || (power == POWER_OFF && daemon_stop_on(node))))
		return -1;
	if (configfs_set_node(node, "power", "%s", power_name(power)))
		return -1;
	if (!cycles)
		return 0;
	if (power == POWER_OFF)
		return host_show_devices(node);
	return network_place(node) ?: network_start(node) ?: opensm_start_missing(node);
}

static enum status run(int argc, char **argv)
{
	struct file_diag report = file_diag(NULL);
	struct topology live = {};
	enum power power = 0;
	struct node *node;
	int err;

	next_option(argc, argv, "", NULL);
	expect_operands(argc, argv, 2, 2);
	while (power < POWER_FAILED && strcmp(argv[optind + 1], power_name(power)))
		power++;
	if (power == POWER_FAILED)
		usage_error("expected off, on or hang, not \"%s\"", argv[optind + 1]);
	if (require_root() || configfs_snapshot(&live))
		return STATUS_FAILED;
	node = topology_lookup(&live, argv[optind], &report.diag);
	err = node ? set_power(node, power) : -1;
	topology_free(&live);
	return status_of(err);
}

const struct command command_node = {
	.name = "node",
	.summary = "switch a node off or on, or make it hang",
	.usage = "softib node NODE off|on|hang",
	.help = "  off   its links drop, and it loses its tables, LIDs and counters. An attached\n"
		"        HCA reports a fatal error and vanishes\n"
		"  hang  its links stay up and data flows, but its management agents are silent\n"
		"  on    ends either, or an injected device_fatal. An attached HCA returns with\n"
		"        its name and interfaces\n"
		"\n"
		"Example:\n"
		"  softib node spine01 off && softib wait\n",
	.run = run,
};
