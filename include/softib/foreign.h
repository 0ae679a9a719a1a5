/* SPDX-License-Identifier: GPL-2.0 */
/* Our clients of the IB core bind to every adapter, so they say what they do with real ones. */
#ifndef SOFTIB_FOREIGN_H
#define SOFTIB_FOREIGN_H

#include <linux/module.h>
#include <rdma/ib_verbs.h>

/* Logs whether this module serves a port, unless the port belongs to softib's own HCA. */
static inline void softib_log_foreign_port(struct ib_device *device, u32 port, bool served)
{
	if (strcmp(module_name(device->ops.owner), "softib"))
		ibdev_info(device, "%s %s port %u\n", KBUILD_MODNAME, served ? "serves" : "skips",
			   port);
}

#endif /* SOFTIB_FOREIGN_H */
