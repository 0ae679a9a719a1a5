/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that goes to stderr. */
#ifndef SOFTIB_OS_REPORT_H
#define SOFTIB_OS_REPORT_H

#include "topology/diag.h"

/* Prints the topology code's messages as "FILE:LINE: cause". */
struct file_diag {
	struct diag diag;
	const char *path;
	unsigned int warnings;
};

__printf(1, 2) void note(const char *format, ...);
__printf(1, 2) int fail(const char *format, ...);
__printf(1, 2) int fail_errno(const char *format, ...);
__printf(1, 2) void progress(const char *format, ...);
void progress_end(void);
struct file_diag file_diag(const char *path);
struct file_diag quiet_diag(void);

#endif
