// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon.h"
#include "fabric/build.h"
#include "fabric/configfs.h"
#include "opensm.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/attach.h"

/* Generous, for an emulated processor: the limit only ends a wait that is hopeless. */
#define SWEEP_BASE_SECONDS	90
#define SWEEP_NODES_PER_SECOND	4
#define PROGRESS_MS		3000
/* Within a phase, counting the ports of a large fabric may take this share of the time. */
#define PROGRESS_COST_DIVISOR	30
#define LOG_TAIL_LINES		5
#define ROUTED			" tables configured on all switches"

struct sweep {
	const struct topology *topo;
	char dir[sizeof(RUN_DIR "/subnet4294967295")];
	pid_t pid;
	uint64_t started;
	uint64_t next_progress;
	const char *phase;	/* that was last shown, or NULL */
};

static void quote_tail(const struct sweep *sweep, const char *file)
{
	char *text = read_text("%s/%s", sweep->dir, file), *at;
	int lines = 0;

	if (!text)
		return;
	for (at = text + strlen(text); at > text; at--) {
		if (at[-1] == '\n' && ++lines == LOG_TAIL_LINES)
			break;
	}
	while (at) {
		const char *line = strsep(&at, "\n");

		if (*line)
			note("  %s: %s", file, line);
	}
	free(text);
}

static int give_up(const struct sweep *sweep, const char *why)
{
	fail("%s; to look into it, use --no-sm and run opensm by hand", why);
	quote_tail(sweep, SM_OUTPUT);
	quote_tail(sweep, SM_LOG);
	return -1;
}

static const char *phase_in(const char *log)
{
	if (!log || !strstr(log, "Entering MASTER state"))
		return "discovering";
	return strstr(log, ROUTED) ? "loading tables" : "computing routes";
}

static void show_progress(struct sweep *sweep, const char *phase)
{
	unsigned int total = 0, found = 0, active = 0;
	uint64_t start = now_ms(), pause;
	struct topology live = {};

	if (sweep->phase && sweep->phase != phase)
		sweep->next_progress = 0;
	if (start < sweep->next_progress || configfs_snapshot(&live))
		return;
	sweep->phase = phase;
	for_each_node(node, &live) {
		for_each_end_port(port, node) {
			total += port->peer || !port->number;
			found += port->has_sm;
			active += port->peer && port->state == STATE_ACTIVE;
		}
	}
	topology_free(&live);
	progress("OpenSM is sweeping: %u s, %s, %u of %u LIDs assigned, %u CA ports active",
		 (unsigned int)((start - sweep->started) / MSEC_PER_SEC), phase, found, total,
		 active);
	pause = (now_ms() - start) * PROGRESS_COST_DIVISOR;
	sweep->next_progress = start + (pause > PROGRESS_MS ? pause : PROGRESS_MS);
}

/* Active ports are not enough: the SA refuses queries until the first sweep has ended. */
static enum wait_result probe_subnet(void *context)
{
	struct sweep *sweep = context;
	char *log = read_text("%s/" SM_LOG, sweep->dir);
	bool up = log && (strstr(log, "SUBNET UP") || strstr(log, "Entering STANDBY state"));
	const char *phase = phase_in(log);
	struct statvfs disk;

	free(log);
	if (up)
		return WAIT_DONE;
	if (!statvfs(sweep->dir, &disk) && disk.f_blocks && !disk.f_bfree)
		return fail("OpenSM cannot write its log: the file system of %s is full",
			    sweep->dir);
	if (waitpid(sweep->pid, NULL, WNOHANG))
		return give_up(sweep, "OpenSM has exited");
	show_progress(sweep, phase);
	return WAIT_PENDING;
}

static void pass_on(const struct sweep *sweep, const char *file, const char *marker)
{
	char *text = read_text("%s/%s", sweep->dir, file);

	for (char *at = text; at && (at = strstr(at, marker)); at++)
		note("warning: OpenSM: %.*s", (int)strcspn(at, "\n"), at);
	free(text);
}

/* When an engine does not suit the fabric, OpenSM takes minhop and says so only in its log. */
static void check_engine(const struct sweep *sweep, const char *wanted)
{
	char *log = read_text("%s/" SM_LOG, sweep->dir), *end = log ? strstr(log, ROUTED) : NULL;
	const char *used;

	if (end) {
		*end = '\0';
		used = strrchr(log, ' ');
		if (used && !strstr(wanted, used + 1))
			note("warning: OpenSM routed with %s, not %s; %s/" SM_LOG " says why",
			     used + 1, wanted, sweep->dir);
	}
	free(log);
}

/* The first folder in which no OpenSM runs, without the log of any that did. */
static void choose_dir(struct sweep *sweep)
{
	char log[sizeof(sweep->dir) + sizeof(SM_LOG)];

	strcpy(sweep->dir, RUN_DIR);
	for (unsigned int subnet = 2; daemon_runs_in(sweep->dir); subnet++)
		snprintf(sweep->dir, sizeof(sweep->dir), RUN_DIR "/subnet%u", subnet);
	mkdir(sweep->dir, 0755);
	snprintf(log, sizeof(log), "%s/" SM_LOG, sweep->dir);
	unlink(log);
}

static int manage(struct sweep *sweep, const struct port *port, const struct sm_options *options)
{
	const char *engine = options->texts[SM_OPTION_ENGINE];
	const struct topology *topo = sweep->topo;
	enum wait_result result;

	choose_dir(sweep);
	if (sm_config_write(sweep->dir, options, port, topo))
		return -1;
	sweep->pid = daemon_start(sweep->dir, port);
	if (sweep->pid < 0)
		return -1;
	sweep->started = now_ms();
	sweep->phase = NULL;
	sweep->next_progress = topo->num_nodes < PROGRESS_MIN_NODES ?
			       sweep->started + 2 * PROGRESS_MS : 0;
	result = wait_until(probe_subnet, sweep,
			    SWEEP_BASE_SECONDS + topo->num_nodes / SWEEP_NODES_PER_SECOND);
	if (result == WAIT_PENDING)
		return give_up(sweep, "OpenSM has not brought the subnet up in time");
	if (result == WAIT_FAILED)
		return -1;
	pass_on(sweep, SM_OUTPUT, "Unrecognized token");
	pass_on(sweep, SM_OUTPUT, "PARSE ERROR");
	if (engine)
		check_engine(sweep, engine);
	return 0;
}

static int manage_from(struct sweep *sweep, struct node *node, const struct sm_options *options)
{
	for_each_port(port, node) {
		if (port->wants_sm && manage(sweep, port, options))
			return -1;
		port->wants_sm = false;
	}
	return 0;
}

/* Runs one on each port that has wants_sm set, with the options that are kept. */
int opensm_start(const struct topology *topo)
{
	struct sweep sweep = { .topo = topo };
	struct sm_options options;
	int err = 0;

	sm_options_recall(&options);
	for_each_attached(node, topo)
		err = err ?: manage_from(&sweep, node, &options);
	for_each_node(node, topo)
		err = err ?: manage_from(&sweep, node, &options);
	sm_options_free(&options);
	return err;
}

/* Gives each subnet of the running fabric that has no manager one, if that would be on @only. */
int opensm_start_missing(const struct node *only)
{
	struct file_diag quiet = quiet_diag();
	struct topology live = {};
	int err;

	if (!sm_is_wanted())
		return 0;
	err = configfs_snapshot(&live) ?: topology_place_managers(&live, &quiet.diag);
	for_each_node(node, &live) {
		for_each_port(port, node)
			port->wants_sm &= !only || node->guid == only->guid;
	}
	err = err ?: opensm_start(&live);
	topology_free(&live);
	return err;
}

struct activation {
	struct topology *live;
	const struct port *late;
};

static enum wait_result probe_active(void *context)
{
	struct activation *activation = context;

	topology_free(activation->live);
	if (configfs_snapshot(activation->live))
		return WAIT_FAILED;
	for_each_attached(node, activation->live) {
		for_each_port(port, node) {
			activation->late = port;
			if (port->peer && port->state != STATE_ACTIVE)
				return WAIT_PENDING;
		}
	}
	return WAIT_DONE;
}

/* Leaves the running fabric in @live, which the caller frees whatever the result. */
int opensm_await_active(struct topology *live)
{
	struct activation activation = { live };
	enum wait_result result = wait_until(probe_active, &activation, SWEEP_BASE_SECONDS);

	if (result == WAIT_PENDING)
		return fail("OpenSM has not activated port %u of %s; check its configuration",
			    activation.late->number, activation.late->node->device);
	return result;
}
