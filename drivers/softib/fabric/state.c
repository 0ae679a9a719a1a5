// SPDX-License-Identifier: GPL-2.0
/* What the whole fabric shares. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "fabric/state.h"

/* state.h says what these two guard. */
DEFINE_MUTEX(softib_config_lock);
DEFINE_SPINLOCK(softib_state_lock);

/* The generation is never 0, because that marks an empty route. */
atomic64_t softib_generation = ATOMIC64_INIT(1);

u32 softib_port_total;
const struct softib_agent_ops *softib_agents __ro_after_init;

static DEFINE_MUTEX(reason_lock);
static char reason[512];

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

/* Writes the last reason as one line. */
ssize_t softib_error_read(char *page)
{
	ssize_t len;

	mutex_lock(&reason_lock);
	len = sprintf(page, "%s\n", reason);
	mutex_unlock(&reason_lock);
	return len;
}
