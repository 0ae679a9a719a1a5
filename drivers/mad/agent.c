// SPDX-License-Identifier: GPL-2.0
/* Agents: the calls that clients make, and the callbacks that ib_core makes. */
#include <linux/module.h>
#include <linux/rhashtable.h>
#include <linux/slab.h>

#include "agent.h"

/* Offers a message of one MAD to the client. @request, unless NULL, is what it answers. */
static void receive_single(struct softib_mad_agent *agent, const struct mad_packet *packet,
			   struct mad_transaction *request)
{
	struct mad_message *message = mad_message_from_wire(packet->mad, &packet->addr);
	int err = 0;

	if (!message) {
		err = -ENOBUFS;
	} else if (agent->ops->receive(agent->context, &message->msg)) {
		softib_mad_msg_free(&message->msg);
		err = -ENOBUFS;
	}
	if (request)
		mad_transaction_finish(request, err);
}

/* Takes an RMPP packet that belongs to no transfer. Only a direction switch has a use. */
static void receive_unclaimed(struct softib_mad_agent *agent, const struct mad_packet *packet)
{
	enum rmpp_status status = rmpp_check_header(&packet->rmpp);

	if (status != RMPP_OK)
		mad_send_stop_abort(agent, packet, status);
	else if (packet->rmpp.type == RMPP_ACK && !packet->rmpp.segment &&
		 !ib_response_mad(&packet->mad->mad_hdr))
		mad_reassembly_grant(agent, packet);
}

static void receive_rmpp(struct softib_mad_agent *agent, const struct mad_packet *packet)
{
	struct mad_transaction *t = mad_transaction_find(agent, packet);
	bool response = ib_response_mad(&packet->mad->mad_hdr);

	if (t && mad_transaction_is_refused_by(t, packet)) {
		receive_single(agent, packet, t);
		return;
	}
	if (mad_reassembly_input(agent, packet, response ? t : NULL))
		return;

	if (t)
		mad_transaction_input(t, packet);
	else
		receive_unclaimed(agent, packet);
}

/*
 * Returns the transaction whose wait @received ended, or NULL. With an SMP that
 * never left this port the core passes the sender's buffer, which may not be ours.
 */
static struct mad_transaction *find_match(const struct ib_mad_agent *core,
					  const struct ib_mad_send_buf *buffer,
					  const struct ib_mad_recv_wc *received)
{
	if (!buffer || buffer->mad_agent != core ||
	    !ib_response_mad(&received->recv_buf.mad->mad_hdr))
		return NULL;
	return buffer->context[0];
}

static void dispatch_receive(struct softib_mad_agent *agent, const struct ib_mad_agent *core,
			     const struct ib_mad_send_buf *buffer,
			     const struct ib_mad_recv_wc *received)
{
	struct mad_transaction *request = find_match(core, buffer, received);
	struct mad_packet packet;

	if (request)
		mad_transaction_matched(request, buffer);
	if (mad_packet_parse(&packet, core, received))
		return;

	if (agent->runs_rmpp && mad_is_rmpp(packet.mad))
		receive_rmpp(agent, &packet);
	else if (!request || request->message)
		receive_single(agent, &packet, request);
}

static void core_received(struct ib_mad_agent *core, struct ib_mad_send_buf *buffer,
			  struct ib_mad_recv_wc *received)
{
	struct softib_mad_agent *agent = core->context;

	mutex_lock(&agent->lock);
	if (!agent->closing)
		dispatch_receive(agent, core, buffer, received);
	mutex_unlock(&agent->lock);
	ib_free_recv_mad(received);
}

static void core_sent(struct ib_mad_agent *core, struct ib_mad_send_wc *wc)
{
	struct mad_transaction *t = wc->send_buf->context[0];
	struct softib_mad_agent *agent = core->context;

	mutex_lock(&agent->lock);
	if (t)
		mad_transaction_sent(t, wc);
	else
		mad_control_sent(agent, wc->send_buf);
	mutex_unlock(&agent->lock);
}

/* ib_core never sees these attributes as they were given, so we make its checks. */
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
	/* Packets can arrive before the core's registration returns. */
	mutex_lock(&agent->lock);
	err = mad_cores_init(agent, device, port_num, attr, core_sent, core_received);
	mutex_unlock(&agent->lock);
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
	mad_timers_init(agent);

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

	cancel_delayed_work_sync(&agent->timer_work);
	mad_cores_destroy(agent);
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

MODULE_DESCRIPTION("InfiniBand management datagram transactions and RMPP");
MODULE_LICENSE("GPL");
