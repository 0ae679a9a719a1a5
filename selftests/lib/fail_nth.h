/* SPDX-License-Identifier: GPL-2.0 */
/* Makes one of this thread's allocations or user copies fail. Needs fault injection. */
#ifndef SOFTIB_SELFTESTS_FAIL_NTH_H
#define SOFTIB_SELFTESTS_FAIL_NTH_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline int fail_nth_open(void)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR);

	if (control < 0)
		err(2, "fail-nth");
	return control;
}

static inline void fail_nth_arm(int control, int nth)
{
	char text[16];

	if (pwrite(control, text, sprintf(text, "%d", nth), 0) < 0)
		err(1, "fail-nth");
}

/*
 * Returns whether the failure struck, and leaves errno as it was. A failure that is still to come
 * may hit either call here.
 */
static inline bool fail_nth_disarm(int control)
{
	int error = errno;
	char left[16] = "";
	bool struck = pread(control, left, sizeof(left) - 1, 0) > 0 && !atoi(left);

	if (pwrite(control, "0", 1, 0) < 0)
		fail_nth_arm(control, 0);
	errno = error;
	return struck;
}

#endif
