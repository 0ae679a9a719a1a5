// SPDX-License-Identifier: GPL-2.0
/* The attributes that are blocks of a table. */

#include <linux/errno.h>

#include "mgmt/sma.h"

/* Stores a Set's first @len bytes at @offset, and reports what is there. */
static enum softib_mad_status access_block(struct softib_smp *smp, struct softib_table *table,
					   u32 offset, u32 len)
{
	if (softib_smp_is_set(smp) && softib_table_write(table, offset, softib_smp_data(smp), len))
		return SOFTIB_STATUS_BUSY;
	softib_table_read(table, offset, softib_smp_blank(smp), len);
	return SOFTIB_STATUS_OK;
}

enum softib_mad_status softib_sma_guid_info(struct softib_smp *smp)
{
	struct softib_port *port = softib_end_port(smp->in);
	enum softib_mad_status status;

	if (iba_get(smp->mad, MADH_MODIFIER))
		return SOFTIB_STATUS_INVALID;
	status = access_block(smp, &port->node->alias_guids, softib_alias_guid_offset(port, 0),
			      SOFTIB_GID_TABLE_LEN * SOFTIB_GUID_BYTES);
	/* The first entry is read-only, so what is stored for it is never used. */
	iba_set(softib_smp_data(smp), GUID_INFO_GUID, port->end.guid);
	if (softib_smp_is_set(smp) && status == SOFTIB_STATUS_OK) {
		port->events |= BIT(SOFTIB_PORT_GID_CHANGE);
		smp->changed = port;
	}
	return status;
}

static void set_pkeys(struct softib_port *port, u32 first, const u8 *data)
{
	u32 used = SOFTIB_PKEY_TABLE_LEN, i;

	for (i = 0; i < PKEY_BLOCK_ENTRIES; i++) {
		u16 pkey = iba_get(data + i * sizeof(pkey), PKEY_TABLE_ENTRY);

		if (pkey != port->pkeys[first + i])
			port->events |= BIT(SOFTIB_PORT_PKEY_CHANGE);
		WRITE_ONCE(port->pkeys[first + i], pkey);
	}
	while (used && !(port->pkeys[used - 1] & SOFTIB_PKEY_PARTITION))
		used--;
	WRITE_ONCE(port->pkeys_used, used);
}

/* On other nodes than switches, a table's modifier names no port. */
static struct softib_port *table_port(const struct softib_smp *smp, u32 number)
{
	return softib_smp_port(smp, softib_node_is_switch(smp->in->node) ? number : 0);
}

enum softib_mad_status softib_sma_pkey_table(struct softib_smp *smp)
{
	struct softib_port *port = table_port(smp, iba_get(smp->mad, MOD_PKEY_PORT));
	u32 first = iba_get(smp->mad, MOD_BLOCK) * PKEY_BLOCK_ENTRIES, i;
	u8 *data = softib_smp_data(smp);

	if (!port || first >= softib_node_pkey_cap(port->node))
		return SOFTIB_STATUS_INVALID;
	if (softib_smp_is_set(smp)) {
		set_pkeys(port, first, data);
		smp->changed = port;
	}
	for (i = 0; i < PKEY_BLOCK_ENTRIES; i++)
		iba_set(data + i * sizeof(u16), PKEY_TABLE_ENTRY, port->pkeys[first + i]);
	return SOFTIB_STATUS_OK;
}

static int set_maps_from(const struct softib_smp *smp, struct softib_port *in,
			 struct softib_port *out)
{
	struct softib_node *node = out->node;
	struct softib_port *last = out;
	int err = 0;

	if (iba_get(smp->mad, MOD_SL_TO_VL_ALL_OUT)) {
		out = node->ports;
		last = softib_node_port(node, softib_node_port_count(node));
	}
	for (; out <= last && !err; out++)
		err = softib_table_write(&node->sl_to_vl, softib_sl_to_vl_offset(in, out),
					 softib_smp_data(smp), SOFTIB_SL_TO_VL_BYTES);
	return err;
}

/* A switch takes one map for all input ports, all output ports, or both. */
static int set_switch_maps(const struct softib_smp *smp, struct softib_port *in,
			   struct softib_port *out)
{
	if (!iba_get(smp->mad, MOD_SL_TO_VL_ALL_IN))
		return set_maps_from(smp, in, out);
	softib_for_each_port(in, out->node)
		if (set_maps_from(smp, in, out))
			return -ENOMEM;
	return 0;
}

enum softib_mad_status softib_sma_sl_to_vl(struct softib_smp *smp)
{
	struct softib_port *in = table_port(smp, iba_get(smp->mad, MOD_SL_TO_VL_IN_PORT));
	struct softib_port *out = table_port(smp, iba_get(smp->mad, MOD_PORT));
	struct softib_node *node = smp->in->node;

	if (!in || !out)
		return SOFTIB_STATUS_INVALID;
	if (softib_node_is_switch(node) && softib_smp_is_set(smp) && set_switch_maps(smp, in, out))
		return SOFTIB_STATUS_BUSY;
	return access_block(smp, &node->sl_to_vl, softib_sl_to_vl_offset(in, out),
			    SOFTIB_SL_TO_VL_BYTES);
}

enum softib_mad_status softib_sma_vl_arbitration(struct softib_smp *smp)
{
	struct softib_port *port = table_port(smp, iba_get(smp->mad, MOD_PORT));
	u32 block = iba_get(smp->mad, MOD_VL_ARB_BLOCK);

	if (!port || (block != VL_ARB_BLOCK_LOW && block != VL_ARB_BLOCK_HIGH))
		return SOFTIB_STATUS_INVALID;
	return access_block(smp, &port->node->vl_arbitration,
			    softib_vl_arbitration_offset(port, block == VL_ARB_BLOCK_HIGH),
			    SOFTIB_VL_ARB_BYTES);
}

enum softib_mad_status softib_sma_linear_table(struct softib_smp *smp)
{
	u32 block = iba_get(smp->mad, MADH_MODIFIER);
	struct softib_node *node = smp->in->node;

	if (!softib_node_is_switch(node))
		return SOFTIB_STATUS_UNSUPPORTED;
	if (block >= SOFTIB_LFT_CAP / SMP_DATA_BYTES)
		return SOFTIB_STATUS_INVALID;
	return access_block(smp, &node->linear, block * SMP_DATA_BYTES, SMP_DATA_BYTES);
}

enum softib_mad_status softib_sma_multicast_table(struct softib_smp *smp)
{
	u32 position = iba_get(smp->mad, MOD_MFT_POSITION);
	u32 block = iba_get(smp->mad, MOD_MFT_BLOCK);
	struct softib_node *node = smp->in->node;

	if (!softib_node_is_switch(node))
		return SOFTIB_STATUS_UNSUPPORTED;
	if (block >= SOFTIB_MFT_CAP / SOFTIB_MFT_BLOCK_LIDS ||
	    position >= softib_mft_positions(node))
		return SOFTIB_STATUS_INVALID;
	return access_block(smp, &node->multicast, softib_mft_offset(node, block, position),
			    SOFTIB_MFT_BLOCK_BYTES);
}
