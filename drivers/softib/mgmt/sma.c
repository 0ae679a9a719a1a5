// SPDX-License-Identifier: GPL-2.0
/*
 * The subnet management agent: what Get and Set do to a node. The handler of each attribute
 * applies a Set, and then reports the state. This file compiles in user space.
 */
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "mgmt/agents.h"

static u8 *smp_data(const struct softib_smp *smp)
{
	return smp->mad + SMP_DATA_OFFSET;
}

static bool smp_is_set(const struct softib_smp *smp)
{
	return iba_get(smp->mad, MADH_METHOD) == SOFTIB_METHOD_SET;
}

/* Empties the attribute, for the node's own values to be written into it. */
static u8 *smp_blank(const struct softib_smp *smp)
{
	return memset(smp_data(smp), 0, SMP_DATA_BYTES);
}

/* Returns the port that a modifier names. Except on a switch, 0 means the receiving port. */
static struct softib_port *smp_port(const struct softib_smp *smp, u32 number)
{
	struct softib_node *node = smp->in->node;

	return number || softib_node_is_switch(node) ? softib_node_port(node, number) : smp->in;
}

/* What a sender with the wrong M_Key may still do. */
enum mkey_protection {
	MKEY_READ_ALL,
	MKEY_READ_BUT_KEY,
};

static bool mkey_admits(struct softib_smp *smp)
{
	struct softib_end_info *end = &softib_end_port(smp->in)->end;

	/* An expired lease matters only to the next SMP, so it needs no timer. */
	if (end->mkey_expiry && smp->now >= end->mkey_expiry) {
		end->mkey_protection = MKEY_READ_ALL;
		end->mkey_expiry = 0;
	}

	if (!end->mkey || iba_get(smp->mad, SMP_MKEY) == end->mkey) {
		end->mkey_expiry = 0;
		return true;
	}
	if (iba_get(smp->mad, MADH_METHOD) == SOFTIB_METHOD_GET &&
	    end->mkey_protection <= MKEY_READ_BUT_KEY) {
		smp->hide_mkey = end->mkey_protection == MKEY_READ_BUT_KEY;
		return true;
	}

	softib_count_violation(&end->mkey_violations);
	if (end->mkey_lease && !end->mkey_expiry)
		end->mkey_expiry = smp->now + end->mkey_lease;
	return false;
}

static enum softib_mad_status node_description(struct softib_smp *smp)
{
	if (smp_is_set(smp))
		return SOFTIB_STATUS_UNSUPPORTED;
	memcpy(smp_data(smp), smp->in->node->spec.identity.description,
	       SOFTIB_DESCRIPTION_BYTES);
	return SOFTIB_STATUS_OK;
}

static enum softib_mad_status node_info(struct softib_smp *smp)
{
	const struct softib_node *node = smp->in->node;
	const struct softib_node_identity *identity = &node->spec.identity;
	u8 *data;

	if (smp_is_set(smp))
		return SOFTIB_STATUS_UNSUPPORTED;

	data = smp_blank(smp);
	iba_set(data, NODE_INFO_BASE_VERSION, MADH_VERSION_1);
	iba_set(data, NODE_INFO_CLASS_VERSION, MADH_VERSION_1);
	iba_set(data, NODE_INFO_TYPE, node->spec.type);
	iba_set(data, NODE_INFO_PORTS, node->spec.port_count);
	iba_set(data, NODE_INFO_SYSTEM_GUID, identity->system_guid);
	iba_set(data, NODE_INFO_NODE_GUID, identity->node_guid);
	iba_set(data, NODE_INFO_PORT_GUID, softib_end_port(smp->in)->end.guid);
	iba_set(data, NODE_INFO_PARTITION_CAP, SOFTIB_PKEY_TABLE_LEN);
	iba_set(data, NODE_INFO_DEVICE_ID, identity->device_id);
	iba_set(data, NODE_INFO_REVISION, identity->revision);
	iba_set(data, NODE_INFO_LOCAL_PORT, smp->in->number);
	iba_set(data, NODE_INFO_VENDOR_ID, identity->vendor_id);
	return SOFTIB_STATUS_OK;
}

static enum softib_mad_status set_switch_info(struct softib_node *node, const u8 *data)
{
	u16 top = iba_get(data, SWITCH_LINEAR_TOP);

	if (top >= SOFTIB_LFT_CAP)
		return SOFTIB_STATUS_INVALID;
	WRITE_ONCE(node->linear_top, top);
	node->packet_lifetime = iba_get(data, SWITCH_LIFETIME);
	/*
	 * OpenSM reads this flag, then the ports, and clears it last. A link that changed in
	 * between would never be noticed, so that change is treated as if it followed the Set.
	 */
	if (iba_get(data, SWITCH_STATE_CHANGE) && !node->change_unread)
		node->port_state_changed = false;
	return SOFTIB_STATUS_OK;
}

static enum softib_mad_status switch_info(struct softib_smp *smp)
{
	enum softib_mad_status status = SOFTIB_STATUS_OK;
	struct softib_node *node = smp->in->node;
	u8 *data;

	if (!softib_node_is_switch(node))
		return SOFTIB_STATUS_UNSUPPORTED;
	if (smp_is_set(smp))
		status = set_switch_info(node, smp_data(smp));
	else
		node->change_unread = false;

	data = smp_blank(smp);
	iba_set(data, SWITCH_LINEAR_CAP, SOFTIB_LFT_CAP);
	iba_set(data, SWITCH_MULTICAST_CAP, SOFTIB_MFT_CAP);
	iba_set(data, SWITCH_LINEAR_TOP, node->linear_top);
	/* The switch has no default ports for LIDs that its tables do not cover. */
	iba_set(data, SWITCH_DEFAULT_PORTS, iba_field_max(SWITCH_DEFAULT_PORTS));
	iba_set(data, SWITCH_LIFETIME, node->packet_lifetime);
	iba_set(data, SWITCH_STATE_CHANGE, node->port_state_changed);
	iba_set(data, SWITCH_OPTIMIZED_SL_MAP, 1);
	iba_set(data, SWITCH_ENFORCEMENT_CAP, SOFTIB_SWITCH_PKEY_TABLE_LEN);
	iba_set(data, SWITCH_ENFORCES_IN, 1);
	iba_set(data, SWITCH_ENFORCES_OUT, 1);
	iba_set(data, SWITCH_ENHANCED_PORT0, node->spec.enhanced_port0);
	return status;
}

static enum softib_mad_status led_info(struct softib_smp *smp)
{
	struct softib_node *node = smp->in->node;

	if (smp_is_set(smp))
		node->led = iba_get(smp_data(smp), LED_INFO_MASK);
	iba_set(smp_blank(smp), LED_INFO_MASK, node->led);
	return SOFTIB_STATUS_OK;
}

static bool is_base_port0(const struct softib_port *port)
{
	return !port->number && !port->node->spec.enhanced_port0;
}

static void get_end_info(const struct softib_port *port, u8 *data, bool hide_mkey)
{
	const struct softib_end_info *end = &port->end;

	iba_set(data, PI_GUID_CAP, READ_ONCE(port->node->guid_cap));
	iba_set(data, PI_MKEY, hide_mkey ? 0 : end->mkey);
	iba_set(data, PI_GID_PREFIX, end->gid_prefix);
	iba_set(data, PI_LID, end->lid);
	iba_set(data, PI_SM_LID, end->sm_lid);
	iba_set(data, PI_CAPABILITIES, end->capabilities);
	iba_set(data, PI_MKEY_LEASE, end->mkey_lease);
	iba_set(data, PI_MKEY_PROTECTION, end->mkey_protection);
	iba_set(data, PI_LMC, end->lmc);
	iba_set(data, PI_SM_SL, end->sm_sl);
	iba_set(data, PI_MKEY_VIOLATIONS, end->mkey_violations);
	iba_set(data, PI_PKEY_VIOLATIONS, end->pkey_violations);
	iba_set(data, PI_QKEY_VIOLATIONS, end->qkey_violations);
	iba_set(data, PI_SUBNET_TIMEOUT, end->subnet_timeout);
	iba_set(data, PI_RESPONSE_TIME, SOFTIB_RESPONSE_TIME);
	iba_set(data, PI_CAPABILITIES2, CAP2_EVERY_END_PORT);
}

static void get_rates(const struct softib_port *port, u8 *data)
{
	iba_set(data, PI_WIDTH_ENABLED, port->enabled.width);
	iba_set(data, PI_WIDTH_SUPPORTED, port->supported.width);
	iba_set(data, PI_WIDTH_ACTIVE, port->active.width);
	iba_set(data, PI_SPEED_SUPPORTED, port->supported.speed & SOFTIB_BASE_SPEEDS);
	iba_set(data, PI_SPEED_ENABLED, port->enabled.speed & SOFTIB_BASE_SPEEDS);
	/* A faster link shows as QDR to those who know only this field. */
	iba_set(data, PI_SPEED_ACTIVE, min_t(u16, port->active.speed, SOFTIB_QDR));
	/* Likewise, XDR shows as NDR. */
	iba_set(data, PI_EXT_SPEED_ACTIVE,
		min_t(u16, port->active.speed, SOFTIB_NDR) >> SOFTIB_EXT_SPEED_SHIFT);
	iba_set(data, PI_EXT_SPEED_SUPPORTED, port->supported.speed >> SOFTIB_EXT_SPEED_SHIFT);
	iba_set(data, PI_EXT_SPEED_ENABLED,
		(port->enabled.speed & SOFTIB_EXT_SPEEDS) >> SOFTIB_EXT_SPEED_SHIFT);
	iba_set(data, PI_XDR_ACTIVE, port->active.speed == SOFTIB_XDR);
	iba_set(data, PI_XDR_SUPPORTED, !!(port->supported.speed & SOFTIB_XDR));
	iba_set(data, PI_XDR_ENABLED, !!(port->enabled.speed & SOFTIB_XDR));
}

static void get_link(const struct softib_port *port, u8 *data)
{
	iba_set(data, PI_STATE, port->state);
	iba_set(data, PI_PHYS_STATE, softib_port_phys_state(port));
	iba_set(data, PI_LINK_DOWN_DEFAULT, port->link_down_default);
	iba_set(data, PI_NEIGHBOR_MTU, port->neighbor_mtu);
	iba_set(data, PI_VL_CAP, SOFTIB_VL_CAP);
	iba_set(data, PI_VL_HIGH_LIMIT, port->vl_high_limit);
	iba_set(data, PI_VL_ARB_HIGH_CAP, SOFTIB_VL_ARB_ENTRIES);
	iba_set(data, PI_VL_ARB_LOW_CAP, SOFTIB_VL_ARB_ENTRIES);
	iba_set(data, PI_MTU_CAP, port->mtu_cap);
	iba_set(data, PI_VL_STALL_COUNT, port->vl_stall_count);
	iba_set(data, PI_HOQ_LIFE, port->hoq_life);
	iba_set(data, PI_OPERATIONAL_VLS, port->operational_vls);
	iba_set(data, PI_ENFORCE_INBOUND, port->enforce_inbound);
	iba_set(data, PI_ENFORCE_OUTBOUND, port->enforce_outbound);
	iba_set(data, PI_PHY_ERRORS, port->phy_error_threshold);
	iba_set(data, PI_OVERRUN_ERRORS, port->overrun_threshold);
}

/* Replaces the bits of @group in @enabled, unless nothing is @wanted. */
static bool port_info_enable(u16 *enabled, u16 supported, u16 group, u16 wanted)
{
	if (!wanted)
		return true;
	*enabled = (*enabled & ~group) | (wanted & supported & group);
	return *enabled & group || !(supported & group);
}

/* Works out what a Set would enable. Returns false if a field would have nothing supported. */
static bool wanted_rates(const struct softib_port *port, const u8 *data, struct softib_rate *rates)
{
	u8 ext = iba_get(data, PI_EXT_SPEED_ENABLED);
	struct softib_rate can = port->supported;

	*rates = port->enabled;
	if (ext == PI_EXT_SPEEDS_OFF) {
		rates->speed &= ~SOFTIB_EXT_SPEEDS;
		ext = 0;
	}
	return port_info_enable(&rates->width, can.width, can.width,
				iba_get(data, PI_WIDTH_ENABLED)) &&
	       port_info_enable(&rates->speed, can.speed, SOFTIB_BASE_SPEEDS,
				iba_get(data, PI_SPEED_ENABLED)) &&
	       port_info_enable(&rates->speed, can.speed, SOFTIB_EXT_SPEEDS,
				ext << SOFTIB_EXT_SPEED_SHIFT);
}

static bool may_enter(const struct softib_port *port, u8 state)
{
	if (state <= SOFTIB_LINK_DOWN)
		return true;
	if (state != SOFTIB_LINK_ARMED && state != SOFTIB_LINK_ACTIVE)
		return false;
	/* A port may stay in its state, since a manager repeats a Set if the response is lost. */
	return port->state == state - 1 || port->state == state;
}

static bool link_is_valid(const struct softib_port *port, const u8 *data)
{
	u8 mtu = iba_get(data, PI_NEIGHBOR_MTU);
	struct softib_rate rates;

	return may_enter(port, iba_get(data, PI_STATE)) &&
	       iba_get(data, PI_PHYS_STATE) <= SOFTIB_PHYS_DISABLED &&
	       iba_get(data, PI_LINK_DOWN_DEFAULT) <= SOFTIB_PHYS_POLLING &&
	       iba_get(data, PI_OPERATIONAL_VLS) <= SOFTIB_VL_CAP &&
	       mtu && mtu <= port->mtu_cap && wanted_rates(port, data, &rates);
}

static bool end_info_is_valid(const u8 *data)
{
	return iba_get(data, PI_LID) < SOFTIB_LID_MULTICAST &&
	       iba_get(data, PI_SM_LID) < SOFTIB_LID_MULTICAST;
}

static void note_events(struct softib_port *port, const u8 *data)
{
	const struct softib_end_info *end = &port->end;

	if (iba_get(data, PI_LID) != end->lid || iba_get(data, PI_LMC) != end->lmc)
		port->events |= BIT(SOFTIB_PORT_LID_CHANGE);
	if (iba_get(data, PI_SM_LID) != end->sm_lid || iba_get(data, PI_SM_SL) != end->sm_sl)
		port->events |= BIT(SOFTIB_PORT_SM_CHANGE);
	if (iba_get(data, PI_GID_PREFIX) != end->gid_prefix)
		port->events |= BIT(SOFTIB_PORT_GID_CHANGE);
	if (iba_get(data, PI_CLIENT_REREGISTER))
		port->events |= BIT(SOFTIB_PORT_REREGISTER);
}

static void set_end_info(struct softib_end_info *end, const u8 *data)
{
	end->mkey = iba_get(data, PI_MKEY);
	end->mkey_lease = iba_get(data, PI_MKEY_LEASE);
	end->mkey_protection = iba_get(data, PI_MKEY_PROTECTION);
	WRITE_ONCE(end->gid_prefix, iba_get(data, PI_GID_PREFIX));
	WRITE_ONCE(end->lid, iba_get(data, PI_LID));
	WRITE_ONCE(end->lmc, iba_get(data, PI_LMC));
	end->sm_lid = iba_get(data, PI_SM_LID);
	end->sm_sl = iba_get(data, PI_SM_SL);
	end->subnet_timeout = iba_get(data, PI_SUBNET_TIMEOUT);

	/* Managers write back what they last read, so only a zero is taken for a reset. */
	if (!iba_get(data, PI_MKEY_VIOLATIONS))
		end->mkey_violations = 0;
	if (!iba_get(data, PI_PKEY_VIOLATIONS))
		end->pkey_violations = 0;
	if (!iba_get(data, PI_QKEY_VIOLATIONS))
		end->qkey_violations = 0;
}

static void set_link(struct softib_port *port, const u8 *data)
{
	u8 vls = iba_get(data, PI_OPERATIONAL_VLS);
	struct softib_rate rates;

	wanted_rates(port, data, &rates);
	port->enabled = rates;
	if (iba_get(data, PI_LINK_DOWN_DEFAULT))
		port->link_down_default = iba_get(data, PI_LINK_DOWN_DEFAULT);
	WRITE_ONCE(port->vl_high_limit, iba_get(data, PI_VL_HIGH_LIMIT));
	WRITE_ONCE(port->vl_stall_count, iba_get(data, PI_VL_STALL_COUNT));
	WRITE_ONCE(port->hoq_life, iba_get(data, PI_HOQ_LIFE));
	port->phy_error_threshold = iba_get(data, PI_PHY_ERRORS);
	port->overrun_threshold = iba_get(data, PI_OVERRUN_ERRORS);
	WRITE_ONCE(port->neighbor_mtu, iba_get(data, PI_NEIGHBOR_MTU));
	if (vls)
		WRITE_ONCE(port->operational_vls, vls);
	if (!softib_port_is_end(port)) {
		WRITE_ONCE(port->enforce_inbound, iba_get(data, PI_ENFORCE_INBOUND));
		WRITE_ONCE(port->enforce_outbound, iba_get(data, PI_ENFORCE_OUTBOUND));
	}
}

static void set_state(struct softib_smp *smp, struct softib_port *port, const u8 *data)
{
	u8 state = iba_get(data, PI_STATE), phys = iba_get(data, PI_PHYS_STATE);

	if (!port->number) {
		if (state)
			softib_port_set_state(port, state == SOFTIB_LINK_DOWN ? SOFTIB_LINK_INIT :
					      state);
		return;
	}

	/* Sleep is as good as Polling: the other end's polling would wake the port. */
	if (phys)
		WRITE_ONCE(port->disabled, phys == SOFTIB_PHYS_DISABLED);
	if (phys || state == SOFTIB_LINK_DOWN)
		smp->retrain(port);
	else if (state)
		softib_port_set_state(port, state);
}

/* Applies all of a Set or none of it. */
static enum softib_mad_status set_port_info(struct softib_smp *smp, struct softib_port *port)
{
	bool is_end = softib_port_is_end(port), has_link = !is_base_port0(port);
	const u8 *data = smp_data(smp);

	if ((is_end && !end_info_is_valid(data)) || (has_link && !link_is_valid(port, data)))
		return SOFTIB_STATUS_INVALID;

	if (is_end) {
		note_events(port, data);
		set_end_info(&port->end, data);
	}
	if (has_link) {
		set_link(port, data);
		set_state(smp, port, data);
	}
	smp->changed = port;
	return SOFTIB_STATUS_OK;
}

static enum softib_mad_status port_info(struct softib_smp *smp)
{
	struct softib_port *port = smp_port(smp, iba_get(smp->mad, MOD_PORT));
	enum softib_mad_status status = SOFTIB_STATUS_OK;
	u8 *data;

	if (!port)
		return SOFTIB_STATUS_INVALID;
	if (smp_is_set(smp))
		status = set_port_info(smp, port);

	data = smp_blank(smp);
	iba_set(data, PI_LOCAL_PORT, smp->in->number);
	if (softib_port_is_end(port))
		get_end_info(port, data, smp->hide_mkey);
	get_rates(port, data);
	get_link(port, data);
	return status;
}

static enum softib_mad_status mlnx_port_info(struct softib_smp *smp)
{
	struct softib_port *port = smp_port(smp, iba_get(smp->mad, MOD_PORT));
	u8 *data = smp_data(smp);

	if (!port)
		return SOFTIB_STATUS_INVALID;
	if (smp_is_set(smp)) {
		port->enabled.speed &= ~SOFTIB_FDR10;
		if (iba_get(data, MLNX_FDR10_ENABLED))
			port->enabled.speed |= port->supported.speed & SOFTIB_FDR10;
	}

	smp_blank(smp);
	iba_set(data, MLNX_FDR10_SUPPORTED, !!(port->supported.speed & SOFTIB_FDR10));
	iba_set(data, MLNX_FDR10_ENABLED, !!(port->enabled.speed & SOFTIB_FDR10));
	iba_set(data, MLNX_FDR10_ACTIVE, port->active.speed == SOFTIB_FDR10);
	return SOFTIB_STATUS_OK;
}

/* Stores a Set's first @len bytes at @offset, and reports what is there. */
static enum softib_mad_status access_block(struct softib_smp *smp, struct softib_table *table,
					   u32 offset, u32 len)
{
	if (smp_is_set(smp) && softib_table_write(table, offset, smp_data(smp), len))
		return SOFTIB_STATUS_BUSY;
	softib_table_read(table, offset, smp_blank(smp), len);
	return SOFTIB_STATUS_OK;
}

static enum softib_mad_status guid_info(struct softib_smp *smp)
{
	struct softib_port *port = softib_end_port(smp->in);
	const u64 first = iba_get(smp->mad, MADH_MODIFIER) * SOFTIB_GID_TABLE_LEN;
	enum softib_mad_status status;

	if (first >= READ_ONCE(port->node->guid_cap))
		return SOFTIB_STATUS_INVALID;
	status = access_block(smp, &port->node->alias_guids, softib_alias_guid_offset(port, first),
			      SOFTIB_GID_TABLE_LEN * SOFTIB_GUID_BYTES);
	/* The first entry is read-only, so what is stored for it is never used. */
	if (!first)
		iba_set(smp_data(smp), GUID_INFO_GUID, port->end.guid);
	if (smp_is_set(smp) && status == SOFTIB_STATUS_OK) {
		port->events |= BIT(SOFTIB_PORT_GID_CHANGE);
		smp->changed = port;
	}
	return status;
}

/* Only on a switch does a table's modifier name a port. */
static struct softib_port *table_port(const struct softib_smp *smp, u32 number)
{
	return smp_port(smp, softib_node_is_switch(smp->in->node) ? number : 0);
}

static enum softib_mad_status pkey_table(struct softib_smp *smp)
{
	struct softib_port *port = table_port(smp, iba_get(smp->mad, MOD_PKEY_PORT));
	u32 first = iba_get(smp->mad, MOD_BLOCK) * PKEY_BLOCK_ENTRIES, i;
	u8 *data = smp_data(smp);

	if (!port || first >= softib_port_pkey_cap(port))
		return SOFTIB_STATUS_INVALID;
	if (smp_is_set(smp))
		smp->changed = port;
	for (i = first; i < first + PKEY_BLOCK_ENTRIES; i++, data += sizeof(u16)) {
		if (!smp_is_set(smp))
			iba_set(data, PKEY_TABLE_ENTRY, port->pkeys[i]);
		else if (softib_port_set_pkey(port, i, iba_get(data, PKEY_TABLE_ENTRY)))
			return SOFTIB_STATUS_BUSY;
	}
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
					 smp_data(smp), SOFTIB_SL_TO_VL_BYTES);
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

static enum softib_mad_status sl_to_vl(struct softib_smp *smp)
{
	struct softib_port *in = table_port(smp, iba_get(smp->mad, MOD_SL_TO_VL_IN_PORT));
	struct softib_port *out = table_port(smp, iba_get(smp->mad, MOD_PORT));
	struct softib_node *node = smp->in->node;

	if (!in || !out)
		return SOFTIB_STATUS_INVALID;
	if (softib_node_is_switch(node) && smp_is_set(smp) && set_switch_maps(smp, in, out))
		return SOFTIB_STATUS_BUSY;
	return access_block(smp, &node->sl_to_vl, softib_sl_to_vl_offset(in, out),
			    SOFTIB_SL_TO_VL_BYTES);
}

static enum softib_mad_status vl_arbitration(struct softib_smp *smp)
{
	struct softib_port *port = table_port(smp, iba_get(smp->mad, MOD_PORT));
	u32 block = iba_get(smp->mad, MOD_VL_ARB_BLOCK);

	if (!port || (block != VL_ARB_BLOCK_LOW && block != VL_ARB_BLOCK_HIGH))
		return SOFTIB_STATUS_INVALID;
	return access_block(smp, &port->node->vl_arbitration,
			    softib_vl_arbitration_offset(port, block == VL_ARB_BLOCK_HIGH),
			    SOFTIB_VL_ARB_BYTES);
}

static enum softib_mad_status linear_table(struct softib_smp *smp)
{
	u32 block = iba_get(smp->mad, MADH_MODIFIER);
	struct softib_node *node = smp->in->node;

	if (!softib_node_is_switch(node))
		return SOFTIB_STATUS_UNSUPPORTED;
	if (block >= SOFTIB_LFT_CAP / SMP_DATA_BYTES)
		return SOFTIB_STATUS_INVALID;
	return access_block(smp, &node->linear, block * SMP_DATA_BYTES, SMP_DATA_BYTES);
}

static enum softib_mad_status multicast_table(struct softib_smp *smp)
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

static enum softib_mad_status sma_dispatch(struct softib_smp *smp)
{
	switch (iba_get(smp->mad, MADH_ATTRIBUTE)) {
	case SOFTIB_ATTR_NODE_DESCRIPTION:
		return node_description(smp);
	case SOFTIB_ATTR_NODE_INFO:
		return node_info(smp);
	case SOFTIB_ATTR_SWITCH_INFO:
		return switch_info(smp);
	case SOFTIB_ATTR_GUID_INFO:
		return guid_info(smp);
	case SOFTIB_ATTR_PORT_INFO:
		return port_info(smp);
	case SOFTIB_ATTR_PKEY_TABLE:
		return pkey_table(smp);
	case SOFTIB_ATTR_SL_TO_VL:
		return sl_to_vl(smp);
	case SOFTIB_ATTR_VL_ARBITRATION:
		return vl_arbitration(smp);
	case SOFTIB_ATTR_LINEAR_TABLE:
		return linear_table(smp);
	case SOFTIB_ATTR_MULTICAST_TABLE:
		return multicast_table(smp);
	case SOFTIB_ATTR_LED_INFO:
		return led_info(smp);
	case SOFTIB_ATTR_MLNX_PORT_INFO:
		return mlnx_port_info(smp);
	default:
		return SOFTIB_STATUS_UNSUPPORTED;
	}
}

static enum softib_mad_result sma_answer(u8 *mad, enum softib_mad_status status)
{
	softib_mad_answer(mad, status);
	if (iba_get(mad, MADH_CLASS) == SOFTIB_CLASS_DIRECTED)
		iba_set(mad, SMP_RETURNING, 1);
	return SOFTIB_MAD_ANSWERED;
}

/**
 * softib_sma() - handle an SMP that has reached its node
 * @smp: the SMP, with its result fields zeroed
 *
 * Return: SOFTIB_MAD_CONSUMED for a bad M_Key and for an admitted TrapRepress.
 * Traps, responses, and SMInfo where a manager could run, are ignored.
 */
enum softib_mad_result softib_sma(struct softib_smp *smp)
{
	bool repress = iba_get(smp->mad, MADH_METHOD) == SOFTIB_METHOD_REPRESS;

	if (!repress && !softib_mad_is_get_or_set(smp->mad))
		return SOFTIB_MAD_IGNORED;
	if (iba_get(smp->mad, MADH_ATTRIBUTE) == SOFTIB_ATTR_SM_INFO &&
	    rcu_access_pointer(smp->in->node->client))
		return SOFTIB_MAD_IGNORED;

	smp->bad_mkey = smp->check_mkey && !mkey_admits(smp);
	if (smp->bad_mkey || repress)
		return SOFTIB_MAD_CONSUMED;
	if (!softib_mad_is_version_1(smp->mad))
		return sma_answer(smp->mad, SOFTIB_STATUS_BAD_VERSION);
	return sma_answer(smp->mad, sma_dispatch(smp));
}
