// SPDX-License-Identifier: GPL-2.0

#include <linux/errno.h>

#include "fabric/port.h"

/* Makes a zeroed port as it is at power-on. */
void softib_port_init(struct softib_port *port, struct softib_node *node, u8 number)
{
	port->node = node;
	port->number = number;
	port->state = SOFTIB_LINK_DOWN;
	port->link_down_default = SOFTIB_PHYS_POLLING;
	port->mtu_cap = SOFTIB_MTU_CAP;
	port->neighbor_mtu = SOFTIB_MTU_CAP;
	port->operational_vls = SOFTIB_VL_CAP;
	port->pkeys[0] = SOFTIB_PKEY_DEFAULT;
	port->pkeys_used = 1;
	softib_port_set_rate(port, SOFTIB_DEFAULT_RATE);
}

/* A port is as fast as the cable in it. */
void softib_port_set_rate(struct softib_port *port, struct softib_rate best)
{
	port->supported = softib_rates_up_to(best);
	port->enabled = port->supported;
	port->active = best;
}

void softib_port_set_state(struct softib_port *port, enum softib_link_state state)
{
	if (state == port->state)
		return;
	if (state == SOFTIB_LINK_ACTIVE)
		port->events |= BIT(SOFTIB_PORT_ACTIVE);
	else if (port->state == SOFTIB_LINK_ACTIVE)
		port->events = (port->events & ~BIT(SOFTIB_PORT_ACTIVE)) | BIT(SOFTIB_PORT_ERROR);
	WRITE_ONCE(port->state, state);
}

/* The entry for @pkey's partition, a full member's if there is one, or -ENOENT. */
static int find_partition(const struct softib_port *port, u16 pkey, bool need_full)
{
	int used = READ_ONCE(port->pkeys_used), limited = -ENOENT, i;

	if (!(pkey & SOFTIB_PKEY_PARTITION))
		return -ENOENT;
	for (i = 0; i < used; i++) {
		u16 entry = READ_ONCE(port->pkeys[i]);

		if ((entry ^ pkey) & SOFTIB_PKEY_PARTITION)
			continue;
		if (entry & SOFTIB_PKEY_FULL_MEMBER)
			return i;
		if (!need_full && limited < 0)
			limited = i;
	}
	return limited;
}

/* The entry that admits a packet, or -ENOENT. Two limited members cannot talk. */
int softib_port_find_pkey(const struct softib_port *port, u16 packet_pkey)
{
	return find_partition(port, packet_pkey, !(packet_pkey & SOFTIB_PKEY_FULL_MEMBER));
}

/* Whether the holder of this table may send the packet: not as more of a member than it is. */
bool softib_port_may_use_pkey(const struct softib_port *port, u16 packet_pkey)
{
	return find_partition(port, packet_pkey, packet_pkey & SOFTIB_PKEY_FULL_MEMBER) >= 0;
}
