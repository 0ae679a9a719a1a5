// SPDX-License-Identifier: GPL-2.0
/* A leak in a case of a host test fails that case. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <kselftest_harness.h>

/* Several, since a stale copy of a pointer on the stack hides its leak. */
#define LEAKS	16

static void *volatile latest;

/* Of a process that ends as the harness ends each case. */
static int status_after(int leaks)
{
	pid_t child = fork();
	int status = -1;

	if (!child) {
		close(STDERR_FILENO);
		while (leaks--)
			latest = malloc(1);
		_exit(0);
	}
	waitpid(child, &status, 0);
	return status;
}

TEST(a_leak_fails_its_process)
{
	ASSERT_EQ(0, status_after(0));
	ASSERT_NE(0, status_after(LEAKS));
}

TEST_HARNESS_MAIN
