// SPDX-License-Identifier: GPL-2.0
#include <linux/rhashtable.h>
#include <linux/slab.h>

#include "agent.h"
#include "dispatch.h"
#include "reassembly.h"
#include "transaction.h"

/* The pool does not pass these on as they are, so what the core would check falls to us. */
static int check_attr(const struct softib_mad_agent_attr *attr)
{
	if (attr->flags & ~IB_MAD_USER_RMPP)
		return -EINVAL;
	if (attr->flags && !attr->methods)
		return -EINVAL;
	if (!attr->rmpp_version)
		return 0;
	if (attr->rmpp_version != IB_MGMT_RMPP_VERSION)
		return -EINVAL;
	return !attr->methods || ib_is_mad_class_rmpp(attr->methods->mgmt_class) ? 0 : -EINVAL;
}

static int open_pool(struct softib_mad_agent *agent, struct ib_device *device, u32 port_num,
		     const struct softib_mad_agent_attr *attr)
{
	int err;

	agent->pool.rmpp = attr->rmpp_version;
	agent->pool.sent = mad_dispatch_sent;
	agent->pool.received = mad_dispatch_received;
	agent->pool.context = agent;

	/* Packets can arrive before the core returns. */
	mutex_lock(&agent->lock);
	err = mad_core_pool_init(&agent->pool, device, port_num, attr->qp_type, attr->methods);
	mutex_unlock(&agent->lock);
	return err;
}

static int open_agent(struct softib_mad_agent *agent, struct ib_device *device, u32 port_num,
		      const struct softib_mad_agent_attr *attr)
{
	int err;

	agent->port = mad_port_get(device, port_num);
	if (!agent->port)
		return -ENOMEM;
	err = mad_transactions_init(agent);
	if (err)
		goto put_port;
	err = mad_reassemblies_init(agent);
	if (err)
		goto destroy_transactions;
	err = open_pool(agent, device, port_num, attr);
	if (err)
		goto destroy_reassemblies;
	return 0;

destroy_reassemblies:
	rhashtable_destroy(&agent->reassemblies);
destroy_transactions:
	rhashtable_destroy(&agent->transactions);
put_port:
	mad_port_put(agent->port);
	return err;
}

struct softib_mad_agent *softib_mad_register(struct ib_device *device, u32 port_num,
					     const struct softib_mad_agent_attr *attr)
{
	struct softib_mad_agent *agent;
	int err;

	if (!rdma_is_port_valid(device, port_num))
		return ERR_PTR(-ENODEV);
	/* Omni-Path's MADs have other sizes. */
	if (rdma_cap_opa_mad(device, port_num))
		return ERR_PTR(-EPROTONOSUPPORT);
	err = check_attr(attr);
	if (err)
		return ERR_PTR(err);

	agent = kzalloc(sizeof(*agent), GFP_KERNEL_ACCOUNT);
	if (!agent)
		return ERR_PTR(-ENOMEM);
	agent->ops = attr->ops;
	agent->context = attr->context;
	agent->rmpp_classes_only = attr->rmpp_version;
	agent->runs_rmpp = attr->rmpp_version && !(attr->flags & IB_MAD_USER_RMPP);
	mutex_init(&agent->lock);
	mad_timers_init(&agent->timers, &agent->lock);

	err = open_agent(agent, device, port_num, attr);
	if (err) {
		kfree(agent);
		return ERR_PTR(err);
	}
	return agent;
}
EXPORT_SYMBOL_GPL(softib_mad_register);

void softib_mad_unregister(struct softib_mad_agent *agent)
{
	struct mad_transaction *t, *next;

	mutex_lock(&agent->lock);
	agent->closing = true;
	list_for_each_entry_safe(t, next, &agent->transaction_list, entry) {
		mad_transaction_cancel(t);
		cond_resched();
	}
	mad_reassemblies_cancel(agent);
	mutex_unlock(&agent->lock);

	mad_timers_destroy(&agent->timers);
	mad_core_pool_destroy(&agent->pool);
	rhashtable_destroy(&agent->reassemblies);
	rhashtable_destroy(&agent->transactions);
	mad_port_put(agent->port);
	mutex_destroy(&agent->lock);
	kfree(agent);
}
EXPORT_SYMBOL_GPL(softib_mad_unregister);

static int check_message(const struct softib_mad_agent *agent, const struct softib_mad_msg *msg)
{
	u8 mgmt_class = msg->mad.mad_hdr.mgmt_class;

	if (msg->length < ib_get_mad_data_offset(mgmt_class))
		return -EINVAL;
	if (agent->rmpp_classes_only && !ib_is_mad_class_rmpp(mgmt_class))
		return -EINVAL;
	if (agent->runs_rmpp && mad_is_rmpp(&msg->mad))
		return 0;
	return msg->length > sizeof(msg->mad) ? -EINVAL : 0;
}

int softib_mad_send(struct softib_mad_agent *agent, struct softib_mad_msg *msg)
{
	int err = check_message(agent, msg);
	u32 window = 0;

	if (err)
		return err;

	mutex_lock(&agent->lock);
	if (agent->runs_rmpp && !mad_is_rmpp(&msg->mad))
		memset(&msg->mad.rmpp_hdr, 0, sizeof(msg->mad.rmpp_hdr));
	else if (agent->runs_rmpp && ib_response_mad(&msg->mad.mad_hdr))
		window = mad_reassembly_granted(agent, msg);
	err = mad_transaction_start(agent, to_mad_message(msg), window);
	mutex_unlock(&agent->lock);
	return err;
}
EXPORT_SYMBOL_GPL(softib_mad_send);

void softib_mad_cancel(struct softib_mad_agent *agent, struct softib_mad_msg *msg)
{
	struct mad_message *message = to_mad_message(msg);

	mutex_lock(&agent->lock);
	if (message->transaction)
		mad_transaction_cancel(message->transaction);
	mutex_unlock(&agent->lock);
}
EXPORT_SYMBOL_GPL(softib_mad_cancel);
