// SPDX-License-Identifier: GPL-2.0
/* ibsim's include "FILE": puts that file's lines in its place, and notes where each came from. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "scan.h"
#include "text.h"

#define MAX_DEPTH	16
#define MAX_INCLUDES	1000

struct expansion {
	const struct includer *includer;
	struct diag *diag;
	FILE *out;
	unsigned int lines;	/* written so far */
	unsigned int includes;
	size_t bytes;		/* read so far */
};

static bool scan_include(const char *at, struct span *name)
{
	if (!scan_literal(&at, "include"))
		return false;
	if (!scan_quoted(&at, name)) {
		if (skip_blanks(at) == at)
			return false;
		name->start = skip_blanks(at);
		name->len = strcspn(name->start, " \t#");
		at = name->start + name->len;
	}
	return name->len && (!*skip_blanks(at) || scan_literal(&at, "#"));
}

/* What is written next is @path's line @line. */
static int note_origin(struct expansion *expansion, const char *path, unsigned int line)
{
	struct diag *diag = expansion->diag;
	struct origin *origins = array_grow(diag->origins, diag->num_origins, sizeof(*origins));

	if (!origins)
		return diag_no_memory(diag);
	diag->origins = origins;
	origins[diag->num_origins++] = (struct origin){
		expansion->lines + 1, line, path ? strdup(path) : NULL
	};
	return 0;
}

static char *read_included(struct expansion *expansion, char *path)
{
	struct diag *diag = expansion->diag;
	struct origin *origins = diag->origins;
	unsigned int num_origins = diag->num_origins;
	size_t size;
	char *data = expansion->includer->read(path, &size), *text = NULL;

	if (!data) {
		diag_error(diag, expansion->lines, "cannot read %s: %s", path, strerror(errno));
		return NULL;
	}
	expansion->bytes += size;
	if (expansion->bytes > TOPOLOGY_MAX_BYTES) {
		diag_error(diag, expansion->lines,
			   "with this file, larger than the limit of %d MiB", TOPOLOGY_MAX_MIB);
	} else {
		/* The decoder counts that file's own lines. */
		diag->origins = &(struct origin){ 1, 1, path };
		diag->num_origins = 1;
		text = text_decode((const uint8_t *)data, size, diag);
		diag->origins = origins;
		diag->num_origins = num_origins;
	}
	free(data);
	return text;
}

static int expand(struct expansion *expansion, char *text, const char *path, unsigned int depth);

/* A relative name starts at the folder of the file that gives it. */
static int insert(struct expansion *expansion, const char *from, struct span name,
		  unsigned int depth)
{
	const char *slash = *name.start == '/' ? NULL : strrchr(from, '/');
	char path[PATH_MAX], *text;
	int err;

	if (depth > MAX_DEPTH || ++expansion->includes > MAX_INCLUDES)
		return diag_error(expansion->diag, expansion->lines,
				  "more than %d includes, or %d deep; does a file include itself?",
				  MAX_INCLUDES, MAX_DEPTH);
	snprintf(path, sizeof(path), "%.*s%.*s", slash ? (int)(slash - from) + 1 : 0, from,
		 (int)name.len, name.start);
	text = read_included(expansion, path);
	if (!text)
		return -1;
	err = note_origin(expansion, path, 1) ?: expand(expansion, text, path, depth);
	free(text);
	return err;
}

/* @path is NULL for the main file. */
static int expand(struct expansion *expansion, char *text, const char *path, unsigned int depth)
{
	struct lines lines = text_split(text);
	unsigned int number = 0;
	struct span name;

	for_each_line(line, &lines) {
		bool includes = scan_include(line, &name);

		fputs(includes ? "" : line, expansion->out);
		if (includes || path || !text_may_be_cut(&lines, line))
			fputc('\n', expansion->out);
		expansion->lines++;
		number++;
		if (includes &&
		    (insert(expansion, path ?: expansion->includer->path, name, depth + 1) ||
		     note_origin(expansion, path, number + 1)))
			return -1;
	}
	return 0;
}

/* Takes @text, and returns the whole for the caller to free, or NULL after an error. */
char *text_include(char *text, const struct includer *includer, struct diag *diag)
{
	struct expansion expansion = { includer, diag, .bytes = strlen(text) };
	char *whole = NULL;
	size_t size;
	int err;

	expansion.out = open_memstream(&whole, &size);
	err = expansion.out ? expand(&expansion, text, NULL, 0) : diag_no_memory(diag);
	if (expansion.out && fclose(expansion.out) && !err)
		err = diag_no_memory(diag);
	free(text);
	if (!err)
		return whole;
	free(whole);
	return NULL;
}
