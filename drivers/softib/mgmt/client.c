// SPDX-License-Identifier: GPL-2.0
/* An attached HCA reads and changes its node through these. */

#include "mgmt/client.h"
#include "mgmt/trap.h"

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

/* @mtu has PortInfo's encoding. */
void softib_node_limit_mtu(struct softib_node *node, u8 mtu)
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

/* Returns an index or -ENOENT. A port also answers to the default prefix. Does not sleep. */
int softib_port_find_gid(const struct softib_port *port, const u8 *gid)
{
	u64 prefix = iba_get(gid, GUID_INFO_GUID);
	u64 guid = softib_gid_guid(gid);
	int index;

	if (prefix != READ_ONCE(port->end.gid_prefix) && prefix != SOFTIB_DEFAULT_GID_PREFIX)
		return -ENOENT;
	for (index = 0; guid && index < SOFTIB_GID_TABLE_LEN; index++)
		if (softib_port_guid(port, index) == guid)
			return index;
	return -ENOENT;
}
