// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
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
#include "fabric/host.h"
#include "opensm.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/process.h"
#include "os/report.h"
#include "os/wait.h"
#include "routing.h"
#include "topology/attach.h"

/* Generous, for an emulated processor: the limit only ends a wait that is hopeless. */
#define SWEEP_BASE_SECONDS	90
#define SWEEP_NODES_PER_SECOND	4
#define PROGRESS_MS		3000
/* Within a phase, counting the ports of a large fabric may take this share of the time. */
#define PROGRESS_COST_DIVISOR	30
#define LOG_TAIL_LINES		5
#define FAILED_LOG		SM_LOG ".failed"

/* The folder of one OpenSM. */
struct folder {
	unsigned int number;	/* from 1 */
	char path[sizeof(RUN_DIR "/subnet4294967295")];
};

static struct folder folder_numbered(unsigned int number)
{
	struct folder folder = { number, RUN_DIR };

	if (number > 1)
		snprintf(folder.path, sizeof(folder.path), RUN_DIR "/subnet%u", number);
	return folder;
}

#define for_each_folder(pos) \
	for (struct folder (pos) = folder_numbered(1); path_exists("%s", (pos).path); \
	     (pos) = folder_numbered((pos).number + 1))

struct sweep {
	const struct topology *topo;
	const struct port *port;
	const char *dir;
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
	return strstr(log, SM_LOG_ROUTED) ? "loading tables" : "computing routes";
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

	/* Without a link there is nothing to wait for. OpenSM looks again at each sweep. */
	up |= log && !port_is_linked(sweep->port) && strstr(log, "SM port is down");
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

/* Shows the lines that hold @marker, from there on. Returns whether there are any. */
static bool pass_on(const char *text, const char *marker, const char *heading)
{
	unsigned int count = 0;

	for (; text && count < LOG_TAIL_LINES && (text = strstr(text, marker)); text++, count++)
		note("%sOpenSM: %.*s", heading, (int)strcspn(text, "\n"), text);
	return count;
}

/* When an engine does not suit the fabric, OpenSM takes the next, and says so only in its log. */
static void check_engine(const char *dir, const char *log, const char *wanted)
{
	const char *end = log ? strstr(log, SM_LOG_ROUTED) : NULL, *used = end;
	int len = strcspn(wanted, ", \t");

	if (!end || !len)
		return;
	while (used > log && used[-1] != ' ')
		used--;
	if (end - used != len || strncmp(used, wanted, len))
		note("warning: OpenSM routed with %.*s, not %.*s; %s/" SM_LOG " says why",
		     (int)(end - used), used, len, wanted, dir);
}

/* OpenSM brings the subnet up whatever it has had to leave out. */
static int check_outcome(const char *dir)
{
	char *output = read_text("%s/" SM_OUTPUT, dir), *log = read_text("%s/" SM_LOG, dir);
	char *config = read_text("%s/" SM_CONFIG, dir);
	int err = 0;

	pass_on(output, "Unrecognized token", "warning: ");
	pass_on(output, "Invalid Cached Option", "warning: ");
	pass_on(log, "cannot parse", "warning: ");
	pass_on(log, "IP MC group", "warning: ");
	check_engine(dir, log, sm_setting(config, "routing_engine").value);
	if (pass_on(log, "PARSE ERROR", "") || pass_on(log, "Failed to set PKey", ""))
		err = fail("OpenSM could not set up the partitions");
	free(config);
	free(log);
	free(output);
	return err;
}

static void remove_in(const char *dir, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	unlink(path);
}

/* Starts the OpenSM whose configuration is in @dir, and waits for its first sweep. */
static int run_in(const char *dir, const struct topology *topo, const struct port *port)
{
	struct sweep sweep = { topo, port, dir };
	enum wait_result result;

	remove_in(dir, SM_LOG);
	sweep.pid = daemon_start(dir, port);
	if (sweep.pid < 0)
		return -1;
	sweep.started = now_ms();
	if (topo->num_nodes < PROGRESS_MIN_NODES)
		sweep.next_progress = sweep.started + 2 * PROGRESS_MS;
	result = wait_until(probe_subnet, &sweep,
			    SWEEP_BASE_SECONDS + topo->num_nodes / SWEEP_NODES_PER_SECOND);
	if (result == WAIT_PENDING)
		return give_up(&sweep, "OpenSM has not brought the subnet up in time");
	return result == WAIT_DONE ? check_outcome(dir) : -1;
}

/* The port of the OpenSM in @dir, even if that has lost its power. NULL once it was stopped. */
static struct port *port_of(const char *dir, const struct topology *topo)
{
	char *config = path_exists("%s/" SM_PID, dir) ? read_text("%s/" SM_CONFIG, dir) : NULL;
	uint64_t guid = strtoull(sm_setting(config, "guid").value, NULL, 0);

	free(config);
	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (guid && node->device[0] && port->guid == guid)
				return port;
		}
	}
	return NULL;
}

/* Whether the OpenSM in @dir will be back with its HCA's power or link. */
static bool is_away(const char *dir, const struct topology *topo)
{
	const struct port *port = port_of(dir, topo);

	return port && !port_is_linked(port);
}

static int start_on(struct node *node, const struct topology *topo,
		    const struct sm_options *options)
{
	struct folder folder = folder_numbered(1);

	for_each_port(port, node) {
		if (!port->wants_sm)
			continue;
		while (daemon_runs_in(folder.path) || is_away(folder.path, topo))
			folder = folder_numbered(folder.number + 1);
		mkdir(folder.path, 0755);
		if (sm_config_write(folder.path, options, port, topo) ||
		    run_in(folder.path, topo, port))
			return -1;
		port->wants_sm = false;
	}
	return 0;
}

/* Follows sm_options_apply(), and runs one on each port that has wants_sm set. */
int opensm_start(const struct topology *topo, const struct sm_options *options)
{
	int err = topo->manager ? start_on(topo->manager, topo, options) : 0;

	for_each_attached(node, topo)
		err = err ?: start_on(node, topo, options);
	for_each_node(node, topo)
		err = err ?: start_on(node, topo, options);
	if (!err)
		routing_record_sls();
	return err;
}

/* Gives each subnet of the running fabric that has no manager one, if that would be on @only. */
int opensm_start_missing(const struct node *only)
{
	struct sm_options options = {};
	struct topology live = {};
	int err;

	if (!sm_is_wanted())
		return 0;
	sm_options_recall(&options);
	err = configfs_snapshot(&live) ?: sm_options_apply(&options, &live);
	for_each_node(node, &live) {
		for_each_port(port, node)
			port->wants_sm &= !only || node->guid == only->guid;
	}
	err = err ?: opensm_start(&live, &options);
	topology_free(&live);
	sm_options_free(&options);
	return err;
}

/* Starts again what ran on @node before it lost its power, even if it has no link yet. */
int opensm_resume(const struct node *node)
{
	struct topology live = {};
	int err = configfs_snapshot(&live);
	bool awaited = false;

	for_each_folder(folder) {
		const struct port *port = port_of(folder.path, &live);

		if (!err && port && port->node->guid == node->guid && !daemon_runs_in(folder.path))
			err = run_in(folder.path, &live, port);
		awaited |= is_away(folder.path, &live);
	}
	topology_free(&live);
	return err || awaited ? err : opensm_start_missing(node);
}

int opensm_stop(void)
{
	if (journal_for_each(CHANGE_OPENSM, process_kill))
		return -1;
	for_each_folder(folder)
		remove_in(folder.path, SM_PID);
	return 0;
}

/* All that can refuse while the old OpenSM still runs. */
static int plan_restart(struct sm_options *options, struct topology *live)
{
	bool placed = false;

	if (daemon_find() || configfs_snapshot(live))
		return -1;
	for_each_folder(folder) {
		struct port *port = port_of(folder.path, live);

		if (port && daemon_runs_in(folder.path))
			port->is_sm = false;
	}
	sm_options_recall(options);
	if (sm_options_apply(options, live))
		return -1;
	for_each_node(node, live) {
		for_each_port(port, node) {
			if (port->wants_sm && host_of(node) && host_check(host_of(node)))
				return -1;
			placed |= port->wants_sm;
		}
	}
	return placed ? 0 : fail("no attached port has a link to a subnet without a manager");
}

static void go_back(void)
{
	char log[PATH_MAX], kept[PATH_MAX];

	for_each_folder(folder) {
		snprintf(log, sizeof(log), "%s/" SM_LOG, folder.path);
		snprintf(kept, sizeof(kept), "%s/" FAILED_LOG, folder.path);
		if (path_exists("%s/" SM_PID, folder.path) && !rename(log, kept))
			note("OpenSM's log stays in %s", kept);
	}
	if (opensm_stop() || !sm_is_wanted())
		return;
	if (!opensm_start_missing(NULL))
		note("OpenSM runs again, with its earlier options");
}

/* The options are kept only once they have worked. */
int opensm_restart(struct sm_options *options)
{
	struct topology live = {};
	int err = plan_restart(options, &live);

	if (!err) {
		catch_interrupts();
		err = opensm_stop() ?: opensm_start(&live, options) ?: sm_options_keep(options);
		if (err)
			go_back();
	}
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
