/* SPDX-License-Identifier: GPL-2.0 */
/* How the topology code, which does no I/O, tells its caller what is wrong. */
#ifndef SOFTIB_TOPOLOGY_DIAG_H
#define SOFTIB_TOPOLOGY_DIAG_H

#include <stddef.h>

#ifndef __printf
#define __printf(string, first) __attribute__((__format__(__printf__, string, first)))
#endif

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#endif
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

#define DIAG_MESSAGE_MAX	1024

enum severity {
	DIAG_WARNING,
	DIAG_ERROR,
};

/* From line @first on, the text with its includes is that of @path from its own line @line on. */
struct origin {
	unsigned int first;
	unsigned int line;
	char *path;		/* NULL for the main file */
};

struct place {
	const char *path;	/* NULL for the main file */
	unsigned int line;	/* 0 for what concerns no line */
};

struct diag {
	/* Work stops at the first error. */
	void (*emit)(struct diag *diag, enum severity severity, struct place place,
		     const char *message);
	unsigned int warnings;
	struct origin *origins;
	unsigned int num_origins;
};

__printf(3, 4) void diag_warn(struct diag *diag, unsigned int line, const char *format, ...);
__printf(3, 4) int diag_error(struct diag *diag, unsigned int line, const char *format, ...);
const char *diag_line(const struct diag *diag, unsigned int line);
void diag_free(struct diag *diag);
int diag_no_memory(struct diag *diag);

#endif
