// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "fabric/cabling.h"
#include "fabric/forward.h"
#include "fabric/init.h"
#include "fabric/pace.h"

int __init softib_fabric_init(const struct softib_agent_ops *agents)
{
	int err;

	softib_node_cache = kmem_cache_create("softib_node", SOFTIB_CACHED_NODE_BYTES, 0, 0, NULL);
	if (!softib_node_cache)
		return -ENOMEM;
	err = softib_cables_init();
	if (err)
		goto destroy_cache;
	softib_agents = agents;
	err = softib_pace_init(softib_forward_paced);
	if (err)
		goto exit_cables;
	err = softib_cabling_init();
	if (!err)
		return 0;

	softib_pace_exit();
exit_cables:
	softib_cables_exit();
destroy_cache:
	kmem_cache_destroy(softib_node_cache);
	return err;
}

/* After the last node has been removed. */
void softib_fabric_exit(void)
{
	softib_cabling_exit();
	softib_pace_exit();
	rcu_barrier();
	softib_cables_exit();
	kmem_cache_destroy(softib_node_cache);
}
