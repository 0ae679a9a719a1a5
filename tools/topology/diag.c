// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "diag.h"

#define WARNINGS_MAX	1000

static __printf(4, 0) void emit(struct diag *diag, enum severity severity, unsigned int line,
				const char *format, va_list args)
{
	char message[DIAG_MESSAGE_MAX];

	vsnprintf(message, sizeof(message), format, args);
	diag->emit(diag, severity, line, message);
}

void diag_warn(struct diag *diag, unsigned int line, const char *format, ...)
{
	va_list args;

	if (++diag->warnings > WARNINGS_MAX) {
		if (diag->warnings == WARNINGS_MAX + 1)
			diag->emit(diag, DIAG_WARNING, 0, "further warnings are left out");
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
