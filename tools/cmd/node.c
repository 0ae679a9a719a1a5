// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "fabric/build.h"
#include "fabric/configfs.h"
#include "fabric/connectx.h"
#include "fabric/host.h"
#include "fabric/names.h"
#include "fabric/network.h"
#include "opensm/opensm.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/attach.h"
#include "topology/name.h"

/*
 * Exists until softibN is back in its place, so that a second "on" can finish a killed one. It
 * holds the name that a ConnectX is to get back.
 */
#define BOOTING	RUN_DIR "/booting%d"

static int write_power(const struct node *node, enum power power)
{
	return configfs_set_node(node, "power", "%s", power_name(power));
}

/* What "up" set up on an attached HCA goes with its power. */
static int shut_down(const struct topology *live, const struct node *node)
{
	network_drain(live, node);
	return daemon_stop_on(node) ?: write_power(node, POWER_OFF) ?: host_show_devices(node);
}

static int begin_boot(struct node *node, char booting[PATH_MAX])
{
	char *name = read_text(BOOTING, node->attached);

	if (name)
		snprintf(node->options.last_name, sizeof(node->options.last_name), "%s", name);
	free(name);
	snprintf(booting, PATH_MAX, BOOTING, node->attached);
	if (write_text(booting, 0644, node->options.last_name))
		return fail_errno("cannot write %s", booting);
	return 0;
}

static int finish_boot(struct node *node, const char *booting)
{
	if (network_place(node) || network_start(node) || opensm_resume(node))
		return -1;
	unlink(booting);
	return 0;
}

static int boot(struct node *node, enum power power)
{
	char booting[PATH_MAX];

	return begin_boot(node, booting) ?: write_power(node, power) ?: finish_boot(node, booting);
}

/* The driver recovers a ConnectX by itself, but knows nothing of its name, host or OpenSM. */
int crash_connectx(struct node *node)
{
	char booting[PATH_MAX];

	if (!journal_exists())
		return connectx_crash(node) ?: connectx_restore_name(node);
	if (journal_reopen() || begin_boot(node, booting) || daemon_stop_on(node) ||
	    connectx_crash(node))
		return -1;
	ignore_interrupts();
	return finish_boot(node, booting);
}

/* Whether @node has power once the host of @asked has restarted. */
static bool restarts_with(const struct node *node, const struct node *asked)
{
	return host_of(node) && host_of(node)->host_number == host_of(asked)->host_number &&
	       (node == asked || node->power != POWER_OFF);
}

static int restart_host(const struct topology *live, const struct node *asked, enum power power)
{
	int err = 0;

	for_each_attached(node, live) {
		if (restarts_with(node, asked))
			err = err ?: shut_down(live, node);
	}
	err = err ?: host_restart(host_of(asked));
	for_each_attached(node, live) {
		if (restarts_with(node, asked))
			err = err ?: boot(node, node == asked ? power : POWER_ON);
	}
	return err;
}

static int set_power(const struct topology *live, struct node *node, enum power power)
{
	bool is_down = node->power == POWER_OFF || path_exists(BOOTING, node->attached);
	bool has_lost_host = host_of(node) && !host_runs(host_of(node));
	bool has_lost_driver = node->options.adapter == ADAPTER_CONNECTX &&
			       is_pci_address(node->device);

	if (!node->device[0] ||
	    (power != POWER_OFF && !is_down && !has_lost_host && !has_lost_driver))
		return write_power(node, power);
	/* The fabric was made by hand. */
	if (!journal_exists()) {
		network_drain(live, node);
		if (power == POWER_OFF)
			return write_power(node, power);
		return (has_lost_driver ? write_power(node, POWER_OFF) : 0) ?:
		       write_power(node, power) ?: connectx_restore_name(node);
	}
	if (journal_reopen())
		return -1;
	/* Stopping halfway would leave the HCA outside its host. */
	ignore_interrupts();
	if (power == POWER_OFF)
		return shut_down(live, node);
	if (has_lost_host)
		return restart_host(live, node, power);
	return (has_lost_driver ? shut_down(live, node) : 0) ?: boot(node, power);
}

static bool runs_a_manager(struct node *node)
{
	for_each_port(port, node) {
		if (port->is_sm)
			return true;
	}
	return false;
}

static enum status run(int argc, char **argv)
{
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
	node = fabric_find_node(&live, argv[optind]);
	err = node ? set_power(&live, node, power) : -1;
	progress_end();
	if (!err && power != POWER_ON)
		fabric_warn_if_cut_off(runs_a_manager(node) ? node : NULL);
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
		"        its name and interfaces. If its host is down, the host restarts\n"
		"\n"
		"Example:\n"
		"  softib node spine01 off && softib wait\n",
	.run = run,
};
