/* SPDX-License-Identifier: GPL-2.0 */
/* Undoes what editors, shells and terminals do to a text file. */
#ifndef SOFTIB_TOPOLOGY_TEXT_H
#define SOFTIB_TOPOLOGY_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "diag.h"

#define TOPOLOGY_MAX_MIB	64
#define TOPOLOGY_MAX_BYTES	((size_t)TOPOLOGY_MAX_MIB << 20)

/* A file's lines, each ending in a NUL. */
struct lines {
	const char *first;
	const char *end;
	bool unterminated;	/* the last has no line end */
};

#define for_each_line(pos, lines) \
	for (const char *(pos) = (lines)->first; pos; pos = text_next_line(lines, pos))

/* How to read the files that a file includes. */
struct includer {
	const char *path;	/* of the main file */
	char *(*read)(const char *path, size_t *size);	/* NULL and errno on failure */
};

void text_remove_prefix(char *text);
struct lines text_split(char *text);
const char *text_next_line(const struct lines *lines, const char *line);
bool text_may_be_cut(const struct lines *lines, const char *line);
char *text_include(char *text, const struct includer *includer, struct diag *diag);
char *text_decode(const uint8_t *data, size_t size, struct diag *diag);
void text_make_utf8(char *out, const char *text);
size_t utf8_length(const char *text);

#endif
