// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "daemon.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/report.h"
#include "os/wait.h"

#define STAT_COMM_FIELD		2
#define STAT_START_FIELD	22
#define EXIT_SECONDS		60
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
	return fail("opensm is not installed; install the opensm package, or use --no-sm");
}

/* With the process id, this names one process for as long as the machine runs. 0: it is gone. */
static unsigned long long start_time(pid_t pid)
{
	char *stat = read_text("/proc/%d/stat", pid), *at = stat ? strrchr(stat, ')') : NULL;
	unsigned long long ticks;

	for (int field = STAT_COMM_FIELD; at && field < STAT_START_FIELD; field++)
		at = strchr(at + 1, ' ');
	ticks = at ? strtoull(at, NULL, 10) : 0;
	free(stat);
	return ticks;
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
	int input = open("/dev/null", O_RDONLY), output = create_in(dir, SM_OUTPUT);
	char config[PATH_MAX];

	if (journal_add(CHANGE_OPENSM, "%d %llu %#" PRIx64, getpid(), start_time(getpid()),
			port->node->guid))
		return;
	if (dprintf(create_in(dir, SM_PID), "%d\n", getpid()) < 0 || setsid() < 0 ||
	    dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
	    dup2(output, STDERR_FILENO) < 0 || chdir(dir)) {
		fail_errno("cannot prepare for %s", program);
		return;
	}
	/* Drops that lock, and any pipe that would keep a reader of our output waiting. */
	syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
	signal(SIGPIPE, SIG_DFL);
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

/* SIGKILL, as an orderly exit takes long and saves only what is about to be deleted. */
static int kill_and_wait(int pidfd, pid_t pid)
{
	struct pollfd exited = { .fd = pidfd, .events = POLLIN };

	if (syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0) && errno != ESRCH)
		return fail_errno("cannot stop OpenSM, process %d", pid);
	if (TEMP_FAILURE_RETRY(poll(&exited, 1, EXIT_SECONDS * MSEC_PER_SEC)) != 1)
		return fail("OpenSM, process %d, does not exit", pid);
	waitpid(pid, NULL, WNOHANG);
	return 0;
}

/* @identity is the journal's entry. */
int daemon_stop(const char *identity)
{
	char *rest;
	pid_t pid = strtol(identity, &rest, 10);
	int pidfd = syscall(SYS_pidfd_open, pid, 0), err = 0;

	/* EINVAL and ENOENT: the id has passed to a thread. */
	if (pidfd < 0 && (errno == ESRCH || errno == EINVAL || errno == ENOENT))
		return 0;
	if (pidfd < 0)
		return fail_errno("cannot stop OpenSM, process %d", pid);
	if (start_time(pid) == strtoull(rest, NULL, 10))
		err = kill_and_wait(pidfd, pid);
	close(pidfd);
	return err;
}

static uint64_t node_to_stop;

static int stop_if_on_node(const char *identity)
{
	return strtoull(strrchr(identity, ' '), NULL, 0) == node_to_stop ? daemon_stop(identity) : 0;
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
