/* SPDX-License-Identifier: GPL-2.0 */
/* Says in words why a verb or a key was refused, which an errno or a status cannot. */
#ifndef SOFTIB_MEM_EXPLAIN_H
#define SOFTIB_MEM_EXPLAIN_H

#include <linux/compiler.h>

struct ib_device;

__printf(2, 3) void softib_explain(const struct ib_device *ibdev, const char *fmt, ...);

/* Gives the reason, and evaluates to @err. */
#define softib_refuse(ibdev, err, ...)	(softib_explain(ibdev, __VA_ARGS__), (err))

#endif /* SOFTIB_MEM_EXPLAIN_H */
