// SPDX-License-Identifier: GPL-2.0
#include "mem/explain.h"

#define CREATE_TRACE_POINTS
#include "mem/trace.h"

/* As a trace event and a debug message. Any context. */
void softib_explain(const struct ib_device *ibdev, const char *fmt, ...)
{
	char text[SOFTIB_EXPLANATION_BYTES];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	trace_softib_refused(ibdev, text);
	ibdev_dbg_ratelimited(ibdev, "%s\n", text);
}
