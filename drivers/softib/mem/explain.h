/* SPDX-License-Identifier: GPL-2.0 */
/* This says in words why a verb or a key was refused, which an errno or a status cannot. */
#ifndef SOFTIB_MEM_EXPLAIN_H
#define SOFTIB_MEM_EXPLAIN_H

#include <linux/device.h>

__printf(2, 3) void softib_explain(const struct device *dev, const char *fmt, ...);

#endif /* SOFTIB_MEM_EXPLAIN_H */
