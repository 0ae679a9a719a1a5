// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>

#include "adapter/registry.h"
#include "fabric/state.h"

/* softib_config_lock guards this. */
static const struct softib_adapter_ops *front_end;

/* With NULL, this unregisters the front end. */
void softib_adapter_register(const struct softib_adapter_ops *ops)
{
	mutex_lock(&softib_config_lock);
	front_end = ops;
	mutex_unlock(&softib_config_lock);
}

struct softib_adapter *softib_adapter_attach(struct softib_node *node, u8 vfs)
{
	struct softib_adapter *adapter;

	lockdep_assert_held(&softib_config_lock);

	if (!front_end || !try_module_get(front_end->owner))
		return ERR_PTR(softib_errorf(-ENODEV, "softib_connectx is not loaded"));
	adapter = front_end->attach(node, vfs);
	if (IS_ERR(adapter))
		module_put(front_end->owner);
	else
		adapter->ops = front_end;
	return adapter;
}

void softib_adapter_detach(struct softib_adapter *adapter)
{
	front_end->detach(adapter);
	module_put(front_end->owner);
}
