// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "core_agent.h"

#define MAX_WAITING_SENDS	128

/*
 * The core holds back an agent's timed sends beyond a few, but exempts RMPP
 * segments if it knows that the client runs RMPP. Only an agent with a class
 * may say so. Without methods, the class routes no request to us.
 */
static struct ib_mad_agent *register_core_agent(const struct mad_core_pool *pool,
						struct ib_device *device,
						u32 port_num, enum ib_qp_type qp_type,
						struct ib_mad_reg_req *methods)
{
	struct ib_mad_reg_req no_methods = { .mgmt_class = IB_MGMT_CLASS_DEVICE_MGMT };
	bool rmpp = pool->rmpp && qp_type == IB_QPT_GSI;

	if (rmpp && !methods)
		methods = &no_methods;
	return ib_register_mad_agent(device, port_num, qp_type, methods,
				     rmpp ? IB_MGMT_RMPP_VERSION : 0, pool->sent, pool->received,
				     pool->context, rmpp ? IB_MAD_USER_RMPP : 0);
}

/* The caller has set the members from @rmpp on. */
int mad_core_pool_init(struct mad_core_pool *pool, struct ib_device *device, u32 port_num,
		       enum ib_qp_type qp_type, struct ib_mad_reg_req *methods)
{
	INIT_LIST_HEAD(&pool->extra);
	INIT_LIST_HEAD(&pool->open);
	list_add(&pool->main.open_entry, &pool->open);
	pool->main.core = register_core_agent(pool, device, port_num, qp_type, methods);
	return PTR_ERR_OR_ZERO(pool->main.core);
}

/* Waits for the core to return every send. Until it has, agents can still be put. */
void mad_core_pool_destroy(struct mad_core_pool *pool)
{
	struct mad_core_agent *member, *next;

	ib_unregister_mad_agent(pool->main.core);
	list_for_each_entry(member, &pool->extra, extra_entry)
		ib_unregister_mad_agent(member->core);
	list_for_each_entry_safe(member, next, &pool->extra, extra_entry)
		kfree(member);
}

static int grow_pool(struct mad_core_pool *pool)
{
	const struct ib_mad_agent *model = pool->main.core;
	struct mad_core_agent *member = kzalloc(sizeof(*member), GFP_KERNEL);
	int err;

	if (!member)
		return -ENOMEM;

	member->core = register_core_agent(pool, model->device, model->port_num, model->qp->qp_type,
					   NULL);
	err = PTR_ERR_OR_ZERO(member->core);
	if (err) {
		kfree(member);
		return err;
	}
	list_add(&member->extra_entry, &pool->extra);
	list_add(&member->open_entry, &pool->open);
	return 0;
}

/* Returns an agent with room for one more waiting send, or an ERR_PTR(). */
struct mad_core_agent *mad_core_agent_get(struct mad_core_pool *pool)
{
	int err = list_empty(&pool->open) ? grow_pool(pool) : 0;
	struct mad_core_agent *member;

	if (err)
		return ERR_PTR(err);

	member = list_first_entry(&pool->open, struct mad_core_agent, open_entry);
	if (++member->waiting == MAX_WAITING_SENDS)
		list_del(&member->open_entry);
	return member;
}

void mad_core_agent_put(struct mad_core_pool *pool, struct mad_core_agent *member)
{
	if (member->waiting-- < MAX_WAITING_SENDS)
		return;
	/* The main one comes first, so that a lightly loaded client's IDs have one high half. */
	if (member == &pool->main)
		list_add(&member->open_entry, &pool->open);
	else
		list_add_tail(&member->open_entry, &pool->open);
}
