// SPDX-License-Identifier: GPL-2.0
#include "fabric/cabling.h"
#include "fabric/init.h"

int __init softib_fabric_init(const struct softib_agent_ops *agents)
{
	int err = softib_cables_init();

	if (err)
		return err;
	softib_agents = agents;
	err = softib_cabling_init();
	if (err)
		softib_cables_exit();
	return err;
}

/* After the last node has been removed. */
void softib_fabric_exit(void)
{
	softib_cabling_exit();
	rcu_barrier();
	softib_cables_exit();
}
