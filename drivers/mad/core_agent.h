/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool of ib_core's agents. The core finds a reply's agent in constant
 * time, but then walks all of that agent's waiting sends. So when an agent has
 * its share of them we open another, and no walk is ever long.
 */
#ifndef SOFTIB_MAD_CORE_AGENT_H
#define SOFTIB_MAD_CORE_AGENT_H

#include <rdma/ib_mad.h>

struct mad_core_agent {
	struct ib_mad_agent *core;
	unsigned int waiting;
	struct list_head open_entry;	/* while it has room */
	struct list_head extra_entry;
};

struct mad_core_pool {
	struct mad_core_agent main;		/* receives the requests */
	struct list_head extra;
	struct list_head open;

	bool rmpp;
	ib_mad_send_handler sent;
	ib_mad_recv_handler received;
	void *context;
};

int mad_core_pool_init(struct mad_core_pool *pool, struct ib_device *device, u32 port_num,
		       enum ib_qp_type qp_type, struct ib_mad_reg_req *methods);
void mad_core_pool_destroy(struct mad_core_pool *pool);
struct mad_core_agent *mad_core_agent_get(struct mad_core_pool *pool);
void mad_core_agent_put(struct mad_core_pool *pool, struct mad_core_agent *member);

#endif /* SOFTIB_MAD_CORE_AGENT_H */
