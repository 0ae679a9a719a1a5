// SPDX-License-Identifier: GPL-2.0
/*
 * What we use of ib_core: its agents, and the single MADs that they send and receive.
 *
 * The core finds a reply's agent in constant time, but then walks all of that
 * agent's waiting sends. So each of our agents has a pool of the core's, and
 * registers another whenever they are all full, which keeps every walk short.
 */
#include <linux/slab.h>

#include "agent.h"

#define MAX_WAITING_SENDS	128
/* The core's send queue overflows without bound, and a peer can draw an ACK per packet. */
#define MAX_CONTROLS		512

/*
 * The core holds back an agent's timed sends beyond a few, but exempts RMPP
 * segments if it knows that the client runs RMPP. Only an agent with a class
 * may say so. Without methods, the class routes no request to us.
 */
static int register_core(struct softib_mad_agent *agent, struct mad_core_agent *member,
			 struct ib_device *device, u32 port_num, enum ib_qp_type qp_type,
			 struct ib_mad_reg_req *methods, ib_mad_send_handler sent,
			 ib_mad_recv_handler received)
{
	struct ib_mad_reg_req no_methods = { .mgmt_class = IB_MGMT_CLASS_DEVICE_MGMT };
	bool rmpp = agent->rmpp_classes_only && qp_type == IB_QPT_GSI;

	lockdep_assert_held(&agent->lock);
	if (rmpp && !methods)
		methods = &no_methods;
	member->core = ib_register_mad_agent(device, port_num, qp_type, methods,
					     rmpp ? IB_MGMT_RMPP_VERSION : 0, sent, received, agent,
					     rmpp ? IB_MAD_USER_RMPP : 0);
	if (IS_ERR(member->core))
		return PTR_ERR(member->core);
	list_add(&member->open_entry, &agent->open_cores);
	return 0;
}

int mad_cores_init(struct softib_mad_agent *agent, struct ib_device *device, u32 port_num,
		   const struct softib_mad_agent_attr *attr, ib_mad_send_handler sent,
		   ib_mad_recv_handler received)
{
	INIT_LIST_HEAD(&agent->extra_cores);
	INIT_LIST_HEAD(&agent->open_cores);
	return register_core(agent, &agent->main, device, port_num, attr->qp_type, attr->methods,
			     sent, received);
}

/* Waits for the core to return every send. Those still use the pool, so it is freed last. */
void mad_cores_destroy(struct softib_mad_agent *agent)
{
	struct mad_core_agent *member, *next;

	ib_unregister_mad_agent(agent->main.core);
	list_for_each_entry(member, &agent->extra_cores, extra_entry)
		ib_unregister_mad_agent(member->core);
	list_for_each_entry_safe(member, next, &agent->extra_cores, extra_entry)
		kfree(member);
}

static int grow_pool(struct softib_mad_agent *agent)
{
	struct mad_core_agent *member = kzalloc(sizeof(*member), GFP_KERNEL);
	const struct ib_mad_agent *model = agent->main.core;
	int err;

	if (!member)
		return -ENOMEM;
	err = register_core(agent, member, model->device, model->port_num, model->qp->qp_type, NULL,
			    model->send_handler, model->recv_handler);
	if (err)
		kfree(member);
	else
		list_add(&member->extra_entry, &agent->extra_cores);
	return err;
}

/* Returns a member of the pool that has room for one more waiting send, or an ERR_PTR(). */
struct mad_core_agent *mad_core_get(struct softib_mad_agent *agent)
{
	int err = list_empty(&agent->open_cores) ? grow_pool(agent) : 0;
	struct mad_core_agent *member;

	if (err)
		return ERR_PTR(err);

	member = list_first_entry(&agent->open_cores, struct mad_core_agent, open_entry);
	if (++member->waiting == MAX_WAITING_SENDS)
		list_del(&member->open_entry);
	return member;
}

void mad_core_put(struct softib_mad_agent *agent, struct mad_core_agent *member)
{
	if (member->waiting-- < MAX_WAITING_SENDS)
		return;
	/* The main one comes first, so that a lightly loaded client's IDs have one high half. */
	if (member == &agent->main)
		list_add(&member->open_entry, &agent->open_cores);
	else
		list_add_tail(&member->open_entry, &agent->open_cores);
}

static int parse_grh(struct softib_mad_addr *addr, const struct ib_mad_agent *core,
		     const struct ib_mad_recv_wc *received)
{
	const struct ib_global_route *route;
	struct rdma_ah_attr attr;
	int err;

	err = ib_init_ah_attr_from_wc(core->device, core->port_num, received->wc,
				      received->recv_buf.grh, &attr);
	if (err)
		return err;

	route = rdma_ah_read_grh(&attr);
	addr->global = true;
	addr->gid = route->dgid;
	addr->gid_index = route->sgid_index;
	addr->flow_label = route->flow_label;
	addr->traffic_class = route->traffic_class;
	addr->hop_limit = route->hop_limit;
	rdma_destroy_ah_attr(&attr);
	return 0;
}

int mad_packet_parse(struct mad_packet *packet, const struct ib_mad_agent *core,
		     const struct ib_mad_recv_wc *received)
{
	struct ib_rmpp_mad *mad = (struct ib_rmpp_mad *)received->recv_buf.mad;
	const struct ib_wc *wc = received->wc;

	*packet = (struct mad_packet){
		.mad = mad,
		.addr.qpn = wc->src_qp,
		.addr.lid = wc->slid,
		.addr.pkey_index = wc->pkey_index,
		.addr.sl = wc->sl,
		.addr.path_bits = wc->dlid_path_bits,
		.rmpp.version = mad->rmpp_hdr.rmpp_version,
		.rmpp.type = mad->rmpp_hdr.rmpp_type,
		.rmpp.flags = ib_get_rmpp_flags(&mad->rmpp_hdr),
		.rmpp.status = mad->rmpp_hdr.rmpp_status,
		.rmpp.segment = be32_to_cpu(mad->rmpp_hdr.seg_num),
		.rmpp.length = be32_to_cpu(mad->rmpp_hdr.paylen_newwin),
	};
	return wc->wc_flags & IB_WC_GRH ? parse_grh(&packet->addr, core, received) : 0;
}

/* Returns the key of the request or response with @hdr's ID that is exchanged with @peer. */
struct mad_key mad_key_of(const struct ib_mad_hdr *hdr, const struct softib_mad_addr *peer,
			  bool response)
{
	struct mad_key key = {
		.tid = hdr->tid,
		.mgmt_class = hdr->mgmt_class,
		.response = response,
	};

	if (peer->global)
		key.gid = peer->gid;
	else
		key.lid = peer->lid;
	return key;
}

void mad_put_rmpp_header(struct ib_rmpp_mad *mad, const struct rmpp_header *header)
{
	mad->rmpp_hdr = (struct ib_rmpp_hdr){
		.rmpp_version = header->version,
		.rmpp_type = header->type,
		.rmpp_rtime_flags = header->flags,
		.rmpp_status = header->status,
		.seg_num = cpu_to_be32(header->segment),
		.paylen_newwin = cpu_to_be32(header->length),
	};
}

struct ib_ah *mad_create_ah(const struct ib_mad_agent *core, const struct softib_mad_addr *addr)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(core->device, core->port_num) };
	union ib_gid gid = addr->gid;

	rdma_ah_set_port_num(&attr, core->port_num);
	rdma_ah_set_dlid(&attr, addr->lid);
	rdma_ah_set_path_bits(&attr, addr->path_bits);
	rdma_ah_set_sl(&attr, addr->sl);
	if (addr->global)
		rdma_ah_set_grh(&attr, &gid, addr->flow_label, addr->gid_index, addr->hop_limit,
				addr->traffic_class);
	/* Unlike rdma_create_ah(), this finds the MAC address on a RoCE port. */
	return rdma_create_user_ah(core->qp->pd, &attr, NULL);
}

/* Returns one zeroed MAD, or an ERR_PTR(). A control packet has no @owner. */
struct ib_mad_send_buf *mad_create_buffer(struct ib_mad_agent *core,
					  const struct softib_mad_addr *addr, struct ib_ah *ah,
					  struct mad_transaction *owner)
{
	struct ib_mad_send_buf *buffer;

	buffer = ib_create_send_mad(core, addr->qpn, addr->pkey_index, 0, IB_MGMT_MAD_HDR,
				    IB_MGMT_MAD_DATA, GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (!IS_ERR(buffer)) {
		buffer->ah = ah;
		buffer->context[0] = owner;
	}
	return buffer;
}

/*
 * Sends an ACK, STOP or ABORT that outlives its transfer. It bears @headers, the
 * transfer's own, with the R bit flipped if it goes in the @reverse direction.
 * A failure is a lost packet, which the peer's timers deal with.
 */
void mad_send_control(struct softib_mad_agent *agent, const struct softib_mad_addr *addr,
		      const void *headers, bool reverse, const struct rmpp_header *header)
{
	const struct ib_mad_hdr *hdr = headers;
	struct ib_mad_send_buf *buffer;
	struct ib_rmpp_mad *mad;
	struct ib_ah *ah;

	lockdep_assert_held(&agent->lock);
	if (agent->controls == MAX_CONTROLS)
		return;
	ah = mad_create_ah(agent->main.core, addr);
	if (IS_ERR(ah))
		return;
	buffer = mad_create_buffer(agent->main.core, addr, ah, NULL);
	if (IS_ERR(buffer)) {
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
		return;
	}

	memcpy(buffer->mad, headers, ib_get_mad_data_offset(hdr->mgmt_class));
	mad = buffer->mad;
	if (reverse)
		mad->mad_hdr.method ^= IB_MGMT_METHOD_RESP;
	mad_put_rmpp_header(mad, header);

	agent->controls++;
	if (ib_post_send_mad(buffer, NULL))
		mad_control_sent(agent, buffer);
}

/* Answers @packet with a STOP or an ABORT. */
void mad_send_stop_abort(struct softib_mad_agent *agent, const struct mad_packet *packet,
			 enum rmpp_status status)
{
	struct rmpp_header header = rmpp_make_stop_abort(status);

	mad_send_control(agent, &packet->addr, packet->mad, true, &header);
}

void mad_control_sent(struct softib_mad_agent *agent, struct ib_mad_send_buf *buffer)
{
	lockdep_assert_held(&agent->lock);
	agent->controls--;
	rdma_destroy_ah(buffer->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(buffer);
}
