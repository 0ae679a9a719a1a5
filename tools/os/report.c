// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "report.h"

#define MAX_WARNINGS	20
#define ERASE_LINE	"\r\033[K"

/* A terminal's last line holds progress, which the next message replaces. */
static bool progress_shown;

void progress_end(void)
{
	if (progress_shown)
		fputs(ERASE_LINE, stderr);
	progress_shown = false;
}

static __printf(1, 0) void begin_message(const char *format, va_list args)
{
	progress_end();
	fputs("softib: ", stderr);
	vfprintf(stderr, format, args);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	begin_message(format, args);
	va_end(args);
	fputc('\n', stderr);
}

/* Returns -1, for the caller to pass on. */
int fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	begin_message(format, args);
	va_end(args);
	fputc('\n', stderr);
	return -1;
}

/* Adds errno's text. Returns -1. */
int fail_errno(const char *format, ...)
{
	const char *cause = strerror(errno);
	va_list args;

	va_start(args, format);
	begin_message(format, args);
	va_end(args);
	fprintf(stderr, ": %s\n", cause);
	return -1;
}

void progress(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	begin_message(format, args);
	va_end(args);
	progress_shown = isatty(STDERR_FILENO);
	if (!progress_shown)
		fputc('\n', stderr);
	fflush(stderr);
}

static void print_diag(struct diag *diag, enum severity severity, struct place place,
		       const char *message)
{
	struct file_diag *file = (struct file_diag *)diag;

	if (severity == DIAG_WARNING && ++file->warnings > MAX_WARNINGS) {
		if (file->warnings == MAX_WARNINGS + 1)
			note("more warnings follow; \"softib check --json\" lists them all");
		return;
	}
	if (!file->path)
		fputs("softib:", stderr);
	else if (place.line)
		fprintf(stderr, "%s:%u:", place.path ?: file->path, place.line);
	else
		fprintf(stderr, "%s:", file->path);
	fprintf(stderr, " %s%s\n", severity == DIAG_WARNING ? "warning: " : "", message);
}

/* @path is NULL where the topology comes from no file. */
struct file_diag file_diag(const char *path)
{
	return (struct file_diag){ .diag.emit = print_diag, .path = path };
}

/* Prints only errors. */
struct file_diag quiet_diag(void)
{
	return (struct file_diag){ .diag.emit = print_diag, .warnings = MAX_WARNINGS + 1 };
}
