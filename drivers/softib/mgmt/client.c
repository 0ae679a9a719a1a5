// SPDX-License-Identifier: GPL-2.0
/* The fabric's state in the IB core's terms. */

#include <softib/compat.h>

#include "mgmt/client.h"
#include "mgmt/trap.h"

static_assert(sizeof(struct ib_mad) == SOFTIB_MAD_BYTES);

/* Attaches an HCA to the node. With NULL it detaches one, and waits for its running callbacks. */
void softib_node_set_client(struct softib_node *node, struct softib_client *client)
{
	struct softib_port *port;

	rcu_assign_pointer(node->client, client);
	softib_routes_changed();
	if (client)
		return;

	synchronize_rcu();
	softib_for_each_port(port, node)
		softib_port_modify_caps(port, 0, CAP_OF_SOFTWARE);
}

void softib_node_limit_mtu(struct softib_node *node, enum ib_mtu mtu)
{
	struct softib_port *port;

	spin_lock_irq(&softib_state_lock);
	softib_for_each_port(port, node) {
		WRITE_ONCE(port->mtu_cap, mtu);
		WRITE_ONCE(port->neighbor_mtu, min(port->neighbor_mtu, port->mtu_cap));
	}
	spin_unlock_irq(&softib_state_lock);
}

void softib_node_identify(const struct softib_node *node, struct softib_node_identity *identity)
{
	unsigned long flags;

	spin_lock_irqsave(&softib_state_lock, flags);
	*identity = node->spec.identity;
	spin_unlock_irqrestore(&softib_state_lock, flags);
}

/* Copies SOFTIB_DESCRIPTION_BYTES from @description, and tells the subnet manager. */
void softib_node_set_description(struct softib_node *node, const char *description)
{
	struct softib_port *port;
	unsigned long flags;

	spin_lock_irqsave(&softib_state_lock, flags);
	memcpy(node->spec.identity.description, description, SOFTIB_DESCRIPTION_BYTES);
	softib_for_each_port(port, node)
		softib_notice_local_change(port, true);
	spin_unlock_irqrestore(&softib_state_lock, flags);
}

/* The whole of an ib_device's process_mad(). Returns IB_MAD_RESULT_* bits. */
int softib_node_process_mad(struct softib_node *node, u8 port_num, int mad_flags,
			    const struct ib_wc *in_wc, const struct ib_mad *in, struct ib_mad *out)
{
	struct softib_port *port = softib_node_port(node, port_num);
	u16 slid = in_wc ? ib_lid_cpu16(in_wc->slid) : SOFTIB_LID_PERMISSIVE;

	if (!port)
		return IB_MAD_RESULT_FAILURE;

	*out = *in;
	switch (softib_agent_process(port, (u8 *)out, slid, !(mad_flags & IB_MAD_IGNORE_MKEY))) {
	case SOFTIB_MAD_ANSWERED:
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	case SOFTIB_MAD_CONSUMED:
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	default:
		return IB_MAD_RESULT_SUCCESS;
	}
}

/* Fills in all but max_msg_sz. Does not sleep. */
void softib_port_query(const struct softib_port *port, struct ib_port_attr *attr)
{
	const struct softib_end_info *end = &port->end;
	unsigned long flags;

	attr->max_mtu = READ_ONCE(port->mtu_cap);
	attr->phys_mtu = ib_mtu_enum_to_int(attr->max_mtu);
	attr->max_vl_num = SOFTIB_VL_CAP;
	attr->gid_tbl_len = SOFTIB_GID_TABLE_LEN;
	attr->pkey_tbl_len = SOFTIB_PKEY_TABLE_LEN;
	attr->port_cap_flags2 = CAP2_EVERY_END_PORT;

	spin_lock_irqsave(&softib_state_lock, flags);
	attr->state = port->state;
	attr->phys_state = softib_port_phys_state(port);
	attr->active_mtu = port->neighbor_mtu;
	attr->active_width = port->active.width;
	attr->active_speed = min_t(u16, port->active.speed, SOFTIB_CORE_MAX_SPEED);
	attr->subnet_prefix = end->gid_prefix;
	attr->port_cap_flags = end->capabilities;
	attr->bad_pkey_cntr = end->pkey_violations;
	attr->qkey_viol_cntr = end->qkey_violations;
	attr->lid = end->lid;
	attr->lmc = end->lmc;
	attr->sm_lid = end->sm_lid;
	attr->sm_sl = end->sm_sl;
	attr->subnet_timeout = end->subnet_timeout;
	spin_unlock_irqrestore(&softib_state_lock, flags);
}

/* Changes software's capabilities, and tells the subnet manager. The hardware's are fixed. */
int softib_port_modify_caps(struct softib_port *port, u32 set, u32 clear)
{
	unsigned long flags;
	u32 old;

	if ((set | clear) & ~CAP_OF_SOFTWARE)
		return -EOPNOTSUPP;

	spin_lock_irqsave(&softib_state_lock, flags);
	old = port->end.capabilities;
	port->end.capabilities = (old | set) & ~clear;
	if (port->end.capabilities != old)
		softib_notice_local_change(port, false);
	spin_unlock_irqrestore(&softib_state_lock, flags);
	return 0;
}

/* An unset entry is all zero. Any context. */
int softib_port_gid(const struct softib_port *port, u16 index, union ib_gid *gid)
{
	u64 guid;

	if (index >= SOFTIB_GID_TABLE_LEN)
		return -EINVAL;
	guid = softib_port_guid(port, index);
	gid->global.subnet_prefix = cpu_to_be64(guid ? READ_ONCE(port->end.gid_prefix) : 0);
	gid->global.interface_id = cpu_to_be64(guid);
	return 0;
}

/* Returns an index or -ENOENT. A port also answers to the default prefix. Does not sleep. */
int softib_port_find_gid(const struct softib_port *port, const u8 *gid)
{
	u64 prefix = iba_get(gid, GUID_INFO_GUID);
	u64 guid = iba_get(gid + SOFTIB_GUID_BYTES, GUID_INFO_GUID);
	int index;

	if (prefix != READ_ONCE(port->end.gid_prefix) && prefix != SOFTIB_DEFAULT_GID_PREFIX)
		return -ENOENT;
	for (index = 0; guid && index < SOFTIB_GID_TABLE_LEN; index++)
		if (softib_port_guid(port, index) == guid)
			return index;
	return -ENOENT;
}
