// SPDX-License-Identifier: GPL-2.0

#include <linux/kernel.h>
#include <linux/mutex.h>
#include <linux/string.h>

#include "fabric/error.h"

static DEFINE_MUTEX(reason_lock);
static char reason[SOFTIB_ERROR_BYTES];

void softib_error_record(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	mutex_lock(&reason_lock);
	vsnprintf(reason, sizeof(reason), fmt, args);
	strreplace(reason, '\n', ' ');
	mutex_unlock(&reason_lock);
	va_end(args);
}

/* Writes one line into @buf, which has room for SOFTIB_ERROR_BYTES and a newline. */
ssize_t softib_error_read(char *buf)
{
	ssize_t len;

	mutex_lock(&reason_lock);
	len = sprintf(buf, "%s\n", reason);
	mutex_unlock(&reason_lock);
	return len;
}
