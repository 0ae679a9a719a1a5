/* SPDX-License-Identifier: GPL-2.0 */
/* A node: a channel adapter, a switch or a router. Nodes are freed through RCU. */
#ifndef SOFTIB_FABRIC_NODE_H
#define SOFTIB_FABRIC_NODE_H

#include "fabric/port.h"

#define SOFTIB_MAX_NODE_PORTS		254
#define SOFTIB_DESCRIPTION_BYTES	64

#define SOFTIB_LFT_CAP			SOFTIB_LID_MULTICAST
#define SOFTIB_LFT_NO_PORT		0xff
#define SOFTIB_MFT_CAP			4096
#define SOFTIB_MFT_BLOCK_LIDS		32
#define SOFTIB_MFT_POSITION_PORTS	16
#define SOFTIB_MFT_BLOCK_BYTES		64
#define SOFTIB_SL_TO_VL_BYTES		8
#define SOFTIB_GUID_BYTES		8
#define SOFTIB_VL_ARB_ENTRIES		8
#define SOFTIB_VL_ARB_BYTES		(2 * SOFTIB_VL_ARB_ENTRIES)

#define SOFTIB_TABLE_CHUNK	1024U

/*
 * A sparse array of bytes, for the tables that a subnet manager programs. Only the chunks that
 * have been written take memory, and other bytes read as @blank. Writers exclude each other.
 * Readers need no lock, since nothing moves or is freed before the table is.
 */
struct softib_table {
	u8 **chunks;
	u32 size;
	u8 blank;
};

/* Returns NULL for a blank chunk. @offset must be below the table's size. */
static inline const u8 *softib_table_chunk(const struct softib_table *table, u32 offset)
{
	u8 **chunks = READ_ONCE(table->chunks);

	return chunks ? READ_ONCE(chunks[offset / SOFTIB_TABLE_CHUNK]) : NULL;
}

static inline u8 softib_table_byte(const struct softib_table *table, u32 offset)
{
	const u8 *chunk = softib_table_chunk(table, offset);

	return chunk ? READ_ONCE(chunk[offset % SOFTIB_TABLE_CHUNK]) : table->blank;
}

void softib_table_read(const struct softib_table *table, u32 offset, u8 *out, u32 len);
int softib_table_write(struct softib_table *table, u32 offset, const u8 *in, u32 len);

/* The values of NodeInfo. */
enum softib_node_type {
	SOFTIB_NODE_CA = 1,
	SOFTIB_NODE_SWITCH,
	SOFTIB_NODE_ROUTER,
};

enum softib_power {
	SOFTIB_POWER_ON,
	SOFTIB_POWER_OFF,
	SOFTIB_POWER_HUNG,	/* it forwards, but its management agents do nothing */
	SOFTIB_POWER_FAILED,	/* its links are down, but its device stays */
};

struct softib_node_identity {
	u64 node_guid;
	u64 system_guid;
	u32 vendor_id;
	u32 revision;
	u16 device_id;
	/* The description is padded with NULs, and has none if it fills the array. */
	char description[SOFTIB_DESCRIPTION_BYTES];
};

/* Of this, only the description changes while the node exists. */
struct softib_node_spec {
	struct softib_node_identity identity;
	u8 type;
	u8 port_count;
	bool enhanced_port0;
};

struct softib_node {
	struct softib_node_spec spec;
	struct softib_client __rcu *client;

	/* softib_state_lock guards these. A table holds its attribute's bytes, as on the wire. */
	struct softib_table linear, multicast;
	struct softib_table sl_to_vl, vl_arbitration, alias_guids;
	u16 linear_top;
	u8 packet_lifetime;
	bool port_state_changed;
	bool change_unread;	/* a link has changed since SwitchInfo was last read */
	bool led;
	bool removed;
	u8 power;
	u8 guid_cap;

	/* softib_config_lock guards these. */
	const char *name;
	struct hlist_node by_name, by_guid;

	struct rcu_head rcu;
	/* A switch's ports begin with port 0, others' with port 1. */
	struct softib_port ports[];
};

static inline bool softib_power_drives_links(enum softib_power power)
{
	return power == SOFTIB_POWER_ON || power == SOFTIB_POWER_HUNG;
}

static inline bool softib_node_is_switch(const struct softib_node *node)
{
	return node->spec.type == SOFTIB_NODE_SWITCH;
}

static inline u8 softib_node_port_count(const struct softib_node *node)
{
	return node->spec.port_count;
}

static inline u8 softib_node_first_port(const struct softib_node *node)
{
	return !softib_node_is_switch(node);
}

/* Returns the length of node->ports. */
static inline u32 softib_node_slots(const struct softib_node *node)
{
	return softib_node_port_count(node) + softib_node_is_switch(node);
}

/* Returns NULL if the node has no such port. */
static inline struct softib_port *softib_node_port(struct softib_node *node, u32 number)
{
	u32 slot = number - softib_node_first_port(node);

	return slot < softib_node_slots(node) ? &node->ports[slot] : NULL;
}

#define softib_for_each_port(port, node) \
	for ((port) = (node)->ports; (port) < (node)->ports + softib_node_slots(node); (port)++)

static inline u32 softib_port_slot(const struct softib_port *port)
{
	return port - port->node->ports;
}

static inline bool softib_port_is_end(const struct softib_port *port)
{
	return !softib_node_is_switch(port->node) || !port->number;
}

/* Returns the port that holds the addresses and the agents for @port. */
static inline struct softib_port *softib_end_port(struct softib_port *port)
{
	return softib_node_is_switch(port->node) ? port->node->ports : port;
}

static inline u32 softib_port_pkey_cap(const struct softib_port *port)
{
	return softib_port_is_end(port) ? SOFTIB_PKEY_TABLE_LEN : SOFTIB_SWITCH_PKEY_TABLE_LEN;
}

static inline u32 softib_mft_positions(const struct softib_node *node)
{
	return softib_node_port_count(node) / SOFTIB_MFT_POSITION_PORTS + 1;
}

static inline u32 softib_mft_offset(const struct softib_node *node, u32 block, u32 position)
{
	return (block * softib_mft_positions(node) + position) * SOFTIB_MFT_BLOCK_BYTES;
}

/* A switch has a map for each pair of ports, and other nodes one for each port. */
static inline u32 softib_sl_to_vl_offset(const struct softib_port *in,
					 const struct softib_port *out)
{
	u32 row = softib_node_is_switch(out->node) ? in->number : 0;

	return (row * softib_node_slots(out->node) + softib_port_slot(out)) * SOFTIB_SL_TO_VL_BYTES;
}

static inline u32 softib_vl_arbitration_offset(const struct softib_port *port, bool high)
{
	return (2 * softib_port_slot(port) + high) * SOFTIB_VL_ARB_BYTES;
}

static inline u32 softib_alias_guid_offset(const struct softib_port *port, u32 index)
{
	return (softib_port_slot(port) * SOFTIB_MAX_GUID_CAP + index) * SOFTIB_GUID_BYTES;
}

/* Most nodes have one port. They have a cache, because kmalloc() would round their size up. */
extern struct kmem_cache *softib_node_cache;
#define SOFTIB_CACHED_NODE_BYTES (sizeof(struct softib_node) + sizeof(struct softib_port))

struct softib_node *softib_node_alloc(const struct softib_node_spec *spec);
void softib_node_reset(struct softib_node *node);
void softib_node_free(struct softib_node *node);
u64 softib_port_guid(const struct softib_port *port, u32 index);

#endif /* SOFTIB_FABRIC_NODE_H */
