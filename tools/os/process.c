// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "file.h"
#include "process.h"
#include "report.h"
#include "wait.h"

#define STAT_COMM_FIELD		2
#define STAT_START_FIELD	22
#define EXIT_SECONDS		60

/* 0 if it is gone. */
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

void process_identify(pid_t pid, char identity[IDENTITY_MAX])
{
	snprintf(identity, IDENTITY_MAX, "%d %llu", pid, start_time(pid));
}

/* Returns a pidfd. Prints nothing, and fails with ESRCH if the process is gone. */
int process_open(const char *identity)
{
	char *rest;
	pid_t pid = strtol(identity, &rest, 10);
	int pidfd = syscall(SYS_pidfd_open, pid, 0);

	if (pidfd >= 0 && start_time(pid) == strtoull(rest, NULL, 10))
		return pidfd;
	/* EINVAL and ENOENT: the id has passed to a thread. */
	if (pidfd >= 0 || errno == EINVAL || errno == ENOENT)
		errno = ESRCH;
	if (pidfd >= 0)
		close_keeping_errno(pidfd);
	return -1;
}

/* One that has exited does not, even if its parent has not noticed yet. */
bool process_runs(const char *identity)
{
	struct pollfd exited = { .fd = process_open(identity), .events = POLLIN };
	bool runs = exited.fd >= 0 && poll(&exited, 1, 0) != 1;

	if (exited.fd >= 0)
		close(exited.fd);
	return runs;
}

/* Waits until it has exited, and closes @pidfd. Prints nothing. */
int process_kill_fd(int pidfd)
{
	struct pollfd exited = { .fd = pidfd, .events = POLLIN };
	int err = syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0) && errno != ESRCH;

	if (!err && TEMP_FAILURE_RETRY(poll(&exited, 1, EXIT_SECONDS * MSEC_PER_SEC)) != 1) {
		errno = ETIMEDOUT;
		err = true;
	}
	if (!err)
		waitid(P_PIDFD, pidfd, &(siginfo_t){}, WEXITED | WNOHANG);
	close_keeping_errno(pidfd);
	return -err;
}

/* SIGKILL, as an orderly exit takes long and saves only what is about to be deleted. */
int process_kill(const char *identity)
{
	int pidfd = process_open(identity);

	if (pidfd < 0 ? errno == ESRCH : !process_kill_fd(pidfd))
		return 0;
	return fail_errno("cannot stop process %ld", strtol(identity, NULL, 10));
}

/*
 * For a child that is to stay. Closes the journal, and with it a share in its lock, and any pipe
 * that would keep a reader of our output waiting.
 */
int process_detach(int output)
{
	if (setsid() < 0 || dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0 ||
	    dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
		return -1;
	signal(SIGPIPE, SIG_DFL);
	return syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
}
