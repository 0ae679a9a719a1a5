/* SPDX-License-Identifier: GPL-2.0 */
/* This is how configfs reaches the front end that is a module of its own, softib_connectx. */
#ifndef SOFTIB_ADAPTER_REGISTRY_H
#define SOFTIB_ADAPTER_REGISTRY_H

#include "fabric/node.h"

/* Each virtual function takes one of its port's alias GUIDs. */
#define SOFTIB_MAX_VFS	(SOFTIB_MAX_GUID_CAP - 1)

struct softib_adapter {
	const struct softib_adapter_ops *ops;
};

/**
 * struct softib_adapter_ops - a front end's operations, which all run under softib_config_lock
 * @owner: its module, which is pinned while it has adapters
 * @attach: plugs an adapter for a node into this machine, or records why not
 * @detach: unplugs it
 * @fail: gives it a fatal error
 * @name: returns what this machine calls it now, valid until the next call
 */
struct softib_adapter_ops {
	struct module *owner;
	struct softib_adapter *(*attach)(struct softib_node *node, u8 vfs);
	void (*detach)(struct softib_adapter *adapter);
	void (*fail)(struct softib_adapter *adapter);
	const char *(*name)(struct softib_adapter *adapter);
};

void softib_adapter_register(const struct softib_adapter_ops *ops);
struct softib_adapter *softib_adapter_attach(struct softib_node *node, u8 vfs);
void softib_adapter_detach(struct softib_adapter *adapter);

#endif /* SOFTIB_ADAPTER_REGISTRY_H */
