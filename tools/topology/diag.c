// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "diag.h"

#define WARNINGS_MAX	1000

static struct place locate(const struct diag *diag, unsigned int line)
{
	for (unsigned int i = diag->num_origins; line && i--;) {
		const struct origin *origin = &diag->origins[i];

		if (line >= origin->first)
			return (struct place){ origin->path, line - origin->first + origin->line };
	}
	return (struct place){ NULL, line };
}

/* "line 7", or "line 7 of FILE", for use in one message. */
const char *diag_line(const struct diag *diag, unsigned int line)
{
	struct place place = locate(diag, line);
	static char text[DIAG_MESSAGE_MAX];

	snprintf(text, sizeof(text), "line %u%s%s", place.line, diag->num_origins ? " of " : "",
		 place.path ?: diag->num_origins ? "the main file" : "");
	return text;
}

void diag_free(struct diag *diag)
{
	while (diag->num_origins)
		free(diag->origins[--diag->num_origins].path);
	free(diag->origins);
	diag->origins = NULL;
}

static __printf(4, 0) void emit(struct diag *diag, enum severity severity, unsigned int line,
				const char *format, va_list args)
{
	char message[DIAG_MESSAGE_MAX];

	vsnprintf(message, sizeof(message), format, args);
	diag->emit(diag, severity, locate(diag, line), message);
}

void diag_warn(struct diag *diag, unsigned int line, const char *format, ...)
{
	va_list args;

	if (++diag->warnings > WARNINGS_MAX) {
		if (diag->warnings == WARNINGS_MAX + 1)
			diag->emit(diag, DIAG_WARNING, (struct place){},
				   "further warnings are left out");
		return;
	}
	va_start(args, format);
	emit(diag, DIAG_WARNING, line, format, args);
	va_end(args);
}

/* Returns -1, for the caller to pass on. */
int diag_error(struct diag *diag, unsigned int line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	emit(diag, DIAG_ERROR, line, format, args);
	va_end(args);
	return -1;
}

int diag_no_memory(struct diag *diag)
{
	return diag_error(diag, 0, "out of memory");
}
