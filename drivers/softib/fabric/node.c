// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>
#include <linux/string.h>

#include "fabric/node.h"
#include "proto/mad.h"

struct kmem_cache *softib_node_cache;

static void init_tables(struct softib_node *node)
{
	u32 slots = softib_node_slots(node), rows = 1, end_ports = slots;
	u32 mft_blocks = SOFTIB_MFT_CAP / SOFTIB_MFT_BLOCK_LIDS;

	if (softib_node_is_switch(node)) {
		softib_table_init(&node->linear, SOFTIB_LFT_CAP, SOFTIB_LFT_NO_PORT);
		softib_table_init(&node->multicast, softib_mft_offset(node, mft_blocks, 0), 0);
		rows = slots;
		end_ports = 1;
	}
	softib_table_init(&node->sl_to_vl, rows * slots * SOFTIB_SL_TO_VL_BYTES, 0);
	softib_table_init(&node->vl_arbitration, slots * 2 * SOFTIB_VL_ARB_BYTES, 0);
	softib_table_init(&node->alias_guids,
			  end_ports * SOFTIB_GID_TABLE_LEN * SOFTIB_GUID_BYTES, 0);
}

static void init_end_port(struct softib_port *port)
{
	const struct softib_node_spec *spec = &port->node->spec;

	port->end.guid = spec->identity.node_guid + port->number;
	port->end.gid_prefix = SOFTIB_DEFAULT_GID_PREFIX;
	port->end.capabilities = CAP_EVERY_END_PORT;
	if (port->number) {
		port->end.capabilities |= CAP_CLIENT_REREGISTER;
		return;
	}

	port->end.capabilities |= CAP_EXTERNAL_PKEY_TRAP;
	/* A base port 0 has no link state for a subnet manager to advance. */
	port->state = spec->enhanced_port0 ? SOFTIB_LINK_INIT : SOFTIB_LINK_ACTIVE;
}

static void init_port(struct softib_port *port, struct softib_node *node)
{
	softib_port_init(port, node, port - node->ports + softib_node_first_port(node));
	if (softib_port_is_end(port))
		init_end_port(port);
}

/* Makes a node as it is at power-on, with no cables, or returns NULL. */
struct softib_node *softib_node_alloc(const struct softib_node_spec *spec)
{
	u32 slots = spec->port_count + (spec->type == SOFTIB_NODE_SWITCH);
	struct softib_node *node;
	struct softib_port *port;

	node = slots == 1 ? kmem_cache_zalloc(softib_node_cache, GFP_KERNEL) :
			    kvzalloc(struct_size(node, ports, slots), GFP_KERNEL);
	if (!node)
		return NULL;

	node->spec = *spec;
	init_tables(node);
	softib_for_each_port(port, node)
		init_port(port, node);
	return node;
}

static void free_port(struct softib_port *port)
{
	softib_traffic_destroy(&port->counters.xmit);
	softib_traffic_destroy(&port->counters.rcv);
	kfree(port->counters.offsets);
	kfree(port->congestion);
}

/* Forgets all but who the node is and how it is cabled. No packet may be in it. */
void softib_node_reset(struct softib_node *node)
{
	struct softib_port *port;

	softib_table_clear(&node->linear);
	softib_table_clear(&node->multicast);
	softib_table_clear(&node->sl_to_vl);
	softib_table_clear(&node->vl_arbitration);
	softib_table_clear(&node->alias_guids);
	node->linear_top = 0;
	node->packet_lifetime = 0;
	node->led = false;
	softib_for_each_port(port, node) {
		struct softib_rate supported = port->supported;
		u64 guid = port->end.guid;

		free_port(port);
		memset_startat(port, 0, counters);
		init_port(port, node);
		port->end.guid = guid;
		port->supported = supported;
		port->enabled = supported;
	}
}

void softib_node_free(struct softib_node *node)
{
	struct softib_port *port;

	softib_for_each_port(port, node)
		free_port(port);
	softib_table_destroy(&node->linear);
	softib_table_destroy(&node->multicast);
	softib_table_destroy(&node->sl_to_vl);
	softib_table_destroy(&node->vl_arbitration);
	softib_table_destroy(&node->alias_guids);
	if (softib_node_slots(node) == 1)
		kmem_cache_free(softib_node_cache, node);
	else
		kvfree(node);
}

/* An entry of an end port's GUID table: its own GUID, then the aliases, 0 where unset. */
u64 softib_port_guid(const struct softib_port *port, u32 index)
{
	u8 guid[SOFTIB_GUID_BYTES];

	if (!index)
		return port->end.guid;
	softib_table_read(&port->node->alias_guids, softib_alias_guid_offset(port, index), guid,
			  sizeof(guid));
	return iba_get(guid, GUID_INFO_GUID);
}
