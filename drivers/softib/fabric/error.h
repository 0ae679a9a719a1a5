/* SPDX-License-Identifier: GPL-2.0 */
/* The reason for the last refused change, which an errno is too small to carry. */
#ifndef SOFTIB_FABRIC_ERROR_H
#define SOFTIB_FABRIC_ERROR_H

#include <linux/errno.h>
#include <linux/types.h>

#define SOFTIB_ERROR_BYTES	512

__printf(1, 2) void softib_error_record(const char *fmt, ...);
ssize_t softib_error_read(char *buf);

/* Records the reason, and evaluates to @err. */
#define softib_errorf(err, ...)	(softib_error_record(__VA_ARGS__), (err))
#define softib_error_no_memory()	softib_errorf(-ENOMEM, "out of kernel memory")

#endif /* SOFTIB_FABRIC_ERROR_H */
