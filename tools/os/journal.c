// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"
#include "journal.h"
#include "report.h"

/* A later release must be able to take down what this one brought up: never rename these. */
static const char *const change_names[CHANGE_COUNT] = {
	[CHANGE_DISPLACED] = "displaced",
	[CHANGE_DEPENDENCY] = "dependency",
	[CHANGE_MODULE] = "module",
	[CHANGE_MOUNT] = "mount",
	[CHANGE_GROUP] = "group",
	[CHANGE_NETNS] = "netns",
	[CHANGE_OPENSM] = "opensm",
	[CHANGE_HOST] = "host",
	[CHANGE_EXCLUSIVE] = "exclusive",
	[CHANGE_SETTING] = "setting",
	[CHANGE_SYSCTL] = "sysctl",
};

static int journal = -1;

static int lock(void)
{
	if (!flock(journal, LOCK_EX | LOCK_NB))
		return 0;
	note("waiting for another softib command to finish");
	return flock(journal, LOCK_EX);
}

/* Creates the journal if there is none, and locks it until the program ends. */
int journal_open(void)
{
	struct stat status;

	for (;;) {
		if (mkdir(RUN_DIR, 0755) && errno != EEXIST)
			return fail_errno("cannot create " RUN_DIR);
		journal = open(JOURNAL, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
		if (journal < 0 && errno == ENOENT)
			continue;
		if (journal < 0 && errno == EROFS && path_exists(JOURNAL))
			return fail("this cannot be done from inside a host");
		if (journal < 0 || lock() || fstat(journal, &status))
			return fail_errno("cannot open " JOURNAL);
		if (status.st_nlink)
			return 0;
		/* The "down" that held the lock has removed this file. */
		close(journal);
	}
}

/* Whether "up" has made the fabric, or has begun to. */
bool journal_exists(void)
{
	return path_exists(JOURNAL);
}

/* For a command that changes what "up" made. */
int journal_reopen(void)
{
	if (journal_exists() && journal_open())
		return -1;
	if (journal >= 0 && !journal_is_empty())
		return 0;
	return fail("this needs a fabric that \"softib up\" has made");
}

bool journal_is_empty(void)
{
	return lseek(journal, 0, SEEK_END) == 0;
}

int journal_add(enum change change, const char *format, ...)
{
	char what[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	if (dprintf(journal, "%s %s\n", change_names[change], what) < 0)
		return fail_errno("cannot write " JOURNAL);
	return 0;
}

/* Calls @visit for each change of one kind, the latest first, and goes on after a failure. */
int journal_for_each(enum change change, int (*visit)(const char *what))
{
	char *text = read_text(JOURNAL), *line;
	int err = 0;

	if (!text)
		return fail_errno("cannot read " JOURNAL);
	do {
		char *end = strrchr(text, '\n'), *what;

		line = end ? end + 1 : text;
		what = line;
		if (!strcmp(strsep(&what, " "), change_names[change]) && what && visit(what))
			err = -1;
		if (end)
			*end = '\0';
	} while (line != text);
	free(text);
	return err;
}

bool journal_has(enum change change, const char *what)
{
	char *text = read_text(JOURNAL), *rest = text;
	bool found = false;

	while (rest && !found) {
		char *line = strsep(&rest, "\n");

		found = !strcmp(strsep(&line, " "), change_names[change]) && line &&
			!strcmp(line, what);
	}
	free(text);
	return found;
}

/* Takes all other files with it, except for those that are named @kept. That may be NULL. */
int journal_remove(const char *kept)
{
	return remove_tree(RUN_DIR, kept) ? fail_errno("cannot remove " RUN_DIR) : 0;
}
