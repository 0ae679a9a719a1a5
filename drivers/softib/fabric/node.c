// SPDX-License-Identifier: GPL-2.0
/* Nodes, their ports and their tables. This file compiles in user space. */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "fabric/node.h"
#include "proto/mad.h"

/* Tables are written as packets arrive, which may be in softirq context. */
#define TABLE_GFP	(GFP_ATOMIC | __GFP_NOWARN)

struct kmem_cache *softib_node_cache;
static u16 default_pkeys[SOFTIB_PKEY_TABLE_LEN] __ro_after_init = { SOFTIB_PKEY_DEFAULT };

static u32 chunk_count(const struct softib_table *table)
{
	return DIV_ROUND_UP(table->size, SOFTIB_TABLE_CHUNK);
}

static void table_init(struct softib_table *table, u32 size, u8 blank)
{
	*table = (struct softib_table){ .size = size, .blank = blank };
}

static void table_destroy(struct softib_table *table)
{
	u32 i;

	for (i = 0; table->chunks && i < chunk_count(table); i++)
		kfree(table->chunks[i]);
	kfree(table->chunks);
}

void softib_table_read(const struct softib_table *table, u32 offset, u8 *out, u32 len)
{
	u32 part;

	for (; len; offset += part, out += part, len -= part) {
		const u8 *chunk = softib_table_chunk(table, offset);

		part = min(len, SOFTIB_TABLE_CHUNK - offset % SOFTIB_TABLE_CHUNK);
		if (chunk)
			memcpy(out, chunk + offset % SOFTIB_TABLE_CHUNK, part);
		else
			memset(out, table->blank, part);
	}
}

static u8 *provide_chunk(struct softib_table *table, u32 index)
{
	u32 size = min(table->size, SOFTIB_TABLE_CHUNK);
	u8 **chunks = table->chunks;
	u8 *chunk;

	if (!chunks) {
		chunks = kcalloc(chunk_count(table), sizeof(*chunks), TABLE_GFP);
		if (!chunks)
			return NULL;
		/* Pairs with the dependent load in softib_table_chunk(). */
		smp_store_release(&table->chunks, chunks);
	}
	if (chunks[index])
		return chunks[index];

	chunk = kmalloc(size, TABLE_GFP);
	if (!chunk)
		return NULL;
	memset(chunk, table->blank, size);
	/* Pairs with the second load in softib_table_chunk(). */
	smp_store_release(&chunks[index], chunk);
	return chunk;
}

/* Writes all of a range that lies within one chunk, or returns -ENOMEM. */
int softib_table_write(struct softib_table *table, u32 offset, const u8 *in, u32 len)
{
	u8 *chunk = provide_chunk(table, offset / SOFTIB_TABLE_CHUNK);
	u32 i;

	if (!chunk)
		return -ENOMEM;
	for (i = 0; i < len; i++)
		WRITE_ONCE(chunk[offset % SOFTIB_TABLE_CHUNK + i], in[i]);
	return 0;
}

/* A port supports the rates up to that of the cable in it. */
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

/* Fails, with -ENOMEM, only at the first change to the port's table. */
int softib_port_set_pkey(struct softib_port *port, u16 index, u16 pkey)
{
	u32 used = max_t(u32, port->pkeys_used, index + 1);
	u16 *pkeys = port->pkeys;

	if (pkeys[index] == pkey)
		return 0;
	if (pkeys == default_pkeys) {
		pkeys = kmalloc(sizeof(default_pkeys), TABLE_GFP);
		if (!pkeys)
			return -ENOMEM;
		memcpy(pkeys, default_pkeys, sizeof(default_pkeys));
		/* Pairs with the dependent load in softib_port_pkey(). */
		smp_store_release(&port->pkeys, pkeys);
	}
	WRITE_ONCE(pkeys[index], pkey);
	while (used && !(pkeys[used - 1] & SOFTIB_PKEY_PARTITION))
		used--;
	WRITE_ONCE(port->pkeys_used, used);
	port->events |= BIT(SOFTIB_PORT_PKEY_CHANGE);
	return 0;
}

/* Returns the index for @pkey's partition, a full member's if there is one, or -ENOENT. */
static int find_partition(const struct softib_port *port, u16 pkey, bool need_full)
{
	int used = READ_ONCE(port->pkeys_used), limited = -ENOENT, i;

	if (!(pkey & SOFTIB_PKEY_PARTITION))
		return -ENOENT;
	for (i = 0; i < used; i++) {
		u16 entry = softib_port_pkey(port, i);

		if ((entry ^ pkey) & SOFTIB_PKEY_PARTITION)
			continue;
		if (entry & SOFTIB_PKEY_FULL_MEMBER)
			return i;
		if (!need_full && limited < 0)
			limited = i;
	}
	return limited;
}

/* Returns the index of the entry that admits a packet, or -ENOENT. One of the two must be full. */
int softib_port_find_pkey(const struct softib_port *port, u16 packet_pkey)
{
	return find_partition(port, packet_pkey, !(packet_pkey & SOFTIB_PKEY_FULL_MEMBER));
}

/* Returns whether a packet may carry this P_Key. A limited member may not claim to be full. */
bool softib_port_may_use_pkey(const struct softib_port *port, u16 packet_pkey)
{
	return find_partition(port, packet_pkey, packet_pkey & SOFTIB_PKEY_FULL_MEMBER) >= 0;
}

static void init_tables(struct softib_node *node)
{
	u32 slots = softib_node_slots(node), rows = 1, end_ports = slots;
	u32 mft_blocks = SOFTIB_MFT_CAP / SOFTIB_MFT_BLOCK_LIDS;

	if (softib_node_is_switch(node)) {
		table_init(&node->linear, SOFTIB_LFT_CAP, SOFTIB_LFT_NO_PORT);
		table_init(&node->multicast, softib_mft_offset(node, mft_blocks, 0), 0);
		rows = slots;
		end_ports = 1;
	}
	table_init(&node->sl_to_vl, rows * slots * SOFTIB_SL_TO_VL_BYTES, 0);
	table_init(&node->vl_arbitration, slots * 2 * SOFTIB_VL_ARB_BYTES, 0);
	table_init(&node->alias_guids, end_ports * SOFTIB_MAX_GUID_CAP * SOFTIB_GUID_BYTES, 0);
	node->guid_cap = SOFTIB_GID_TABLE_LEN;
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

/* Gives a port its state of power-on. */
static void init_port(struct softib_port *port)
{
	struct softib_node *node = port->node;

	memset_startat(port, 0, counters);
	port->number = softib_port_slot(port) + softib_node_first_port(node);
	port->state = SOFTIB_LINK_DOWN;
	port->link_down_default = SOFTIB_PHYS_POLLING;
	port->mtu_cap = SOFTIB_MTU_CAP;
	port->neighbor_mtu = SOFTIB_MTU_CAP;
	port->operational_vls = SOFTIB_VL_CAP;
	port->pkeys = default_pkeys;
	port->pkeys_used = 1;
	softib_port_set_rate(port, SOFTIB_DEFAULT_RATE);
	if (softib_port_is_end(port))
		init_end_port(port);
}

/* Makes a node as it is at power-on, with no cables, or returns NULL. */
struct softib_node *softib_node_alloc(const struct softib_node_spec *spec)
{
	const u32 slots = spec->port_count + (spec->type == SOFTIB_NODE_SWITCH);
	struct softib_node *node;
	struct softib_port *port;

	if (slots == 1)
		node = kmem_cache_zalloc(softib_node_cache, GFP_KERNEL);
	else
		node = kvzalloc(struct_size(node, ports, slots), GFP_KERNEL);
	if (!node)
		return NULL;

	node->spec = *spec;
	init_tables(node);
	softib_for_each_port(port, node) {
		port->node = node;
		init_port(port);
	}
	return node;
}

/* Frees all that the node has allocated since power-on. */
static void node_release(struct softib_node *node)
{
	struct softib_port *port;

	table_destroy(&node->linear);
	table_destroy(&node->multicast);
	table_destroy(&node->sl_to_vl);
	table_destroy(&node->vl_arbitration);
	table_destroy(&node->alias_guids);
	softib_for_each_port(port, node) {
		softib_counters_destroy(&port->counters);
		kfree(port->congestion);
		if (port->pkeys != default_pkeys)
			kfree(port->pkeys);
	}
}

/* Makes a node forget all but its identity and its cables. No packet may be in it. */
void softib_node_reset(struct softib_node *node)
{
	struct softib_port *port;

	node_release(node);
	init_tables(node);
	node->linear_top = 0;
	node->packet_lifetime = 0;
	node->led = false;
	softib_for_each_port(port, node) {
		struct softib_rate supported = port->supported;
		u64 guid = port->end.guid;

		init_port(port);
		port->end.guid = guid;
		port->supported = supported;
		port->enabled = supported;
	}
}

void softib_node_free(struct softib_node *node)
{
	node_release(node);
	if (softib_node_slots(node) == 1)
		kmem_cache_free(softib_node_cache, node);
	else
		kvfree(node);
}

/* Returns an end port's own GUID for index 0, and otherwise an alias, or 0 if that is unset. */
u64 softib_port_guid(const struct softib_port *port, u32 index)
{
	u8 guid[SOFTIB_GUID_BYTES];

	if (!index)
		return port->end.guid;
	softib_table_read(&port->node->alias_guids, softib_alias_guid_offset(port, index), guid,
			  sizeof(guid));
	return iba_get(guid, GUID_INFO_GUID);
}
