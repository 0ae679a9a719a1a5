// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "daemon.h"
#include "fabric/network.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/process.h"
#include "os/report.h"

#define EXIT_CANNOT_EXEC	127

/* "su" without a dash leaves these out of PATH. */
#define SYSTEM_PATH	"/usr/local/sbin:/usr/sbin:/sbin"

static char program[PATH_MAX];

static bool find_in(const char *dirs)
{
	while (dirs && *dirs) {
		int len = strcspn(dirs, ":");

		snprintf(program, sizeof(program), "%.*s/opensm", len, dirs);
		if (dirs[0] == '/' && !access(program, X_OK) && !path_exists("%s/", program))
			return true;
		dirs += len + (dirs[len] == ':');
	}
	return false;
}

int daemon_find(void)
{
	if (find_in(getenv("PATH")) || find_in(SYSTEM_PATH))
		return 0;
	return fail("opensm is not installed; install the opensm package, or use --no-sm.\n"
		    "Its service would manage real ports, so first run \"systemctl mask opensm\".");
}

static int create_in(const char *dir, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
}

/*
 * The child writes its own journal entry. It shares the journal's lock until it has done that,
 * so "down" cannot miss it even if the parent is killed at once.
 */
static void become_opensm(const char *dir, const struct port *port)
{
	char config[PATH_MAX], identity[IDENTITY_MAX];

	process_identify(getpid(), identity);
	if (journal_add(CHANGE_OPENSM, "%s %#" PRIx64, identity, port->node->guid))
		return;
	if (dprintf(create_in(dir, SM_PID), "%d\n", getpid()) < 0 || network_join(port->node) ||
	    chdir(dir) || process_detach(create_in(dir, SM_OUTPUT))) {
		fail_errno("cannot prepare for %s", program);
		return;
	}
	/* Otherwise its threads would preempt each other for every SMP. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){});
	setenv("OSM_CACHE_DIR", dir, 1);
	snprintf(config, sizeof(config), "%s/" SM_CONFIG, dir);
	execl(program, "opensm", "--config", config, NULL);
	fail_errno("cannot run %s", program);
}

pid_t daemon_start(const char *dir, const struct port *port)
{
	pid_t pid;

	if (daemon_find())
		return -1;
	pid = fork();
	if (pid < 0)
		return fail_errno("cannot start %s", program);
	if (pid)
		return pid;
	become_opensm(dir, port);
	_exit(EXIT_CANNOT_EXEC);
}

static uint64_t node_to_stop;

static int stop_if_on_node(const char *identity)
{
	uint64_t guid = strtoull(strrchr(identity, ' '), NULL, 0);

	return guid == node_to_stop ? process_kill(identity) : 0;
}

/* Stops those that we started on the ports of @node. */
int daemon_stop_on(const struct node *node)
{
	node_to_stop = node->guid;
	return journal_for_each(CHANGE_OPENSM, stop_if_on_node);
}

bool daemon_runs_in(const char *dir)
{
	char *pid = read_text("%s/" SM_PID, dir);
	bool runs = pid && path_exists("/proc/%s/exe", pid);

	free(pid);
	return runs;
}
