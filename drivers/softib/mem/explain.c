// SPDX-License-Identifier: GPL-2.0
#include "mem/explain.h"

#define CREATE_TRACE_POINTS
#include "mem/trace.h"

/* Gives the text as a trace event and as a debug message, in any context. */
void softib_explain(const struct device *dev, const char *fmt, ...)
{
	char text[SOFTIB_EXPLANATION_BYTES];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	trace_softib_refused(dev, text);
	dev_dbg_ratelimited(dev, "%s\n", text);
}
