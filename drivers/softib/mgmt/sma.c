// SPDX-License-Identifier: GPL-2.0
/* M_Key checks, dispatch, and the attributes that describe a whole node. */

#include "mgmt/sma.h"

/* What a sender with the wrong M_Key may still do. */
enum mkey_protection {
	MKEY_READ_ALL,
	MKEY_READ_BUT_KEY,
};

static bool mkey_admits(struct softib_smp *smp)
{
	struct softib_end_info *end = &softib_end_port(smp->in)->end;

	/* Nobody can tell that the lease ran out before they ask, so it needs no timer. */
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
	if (softib_smp_is_set(smp))
		return SOFTIB_STATUS_UNSUPPORTED;
	memcpy(softib_smp_data(smp), smp->in->node->spec.identity.description,
	       SOFTIB_DESCRIPTION_BYTES);
	return SOFTIB_STATUS_OK;
}

static enum softib_mad_status node_info(struct softib_smp *smp)
{
	const struct softib_node *node = smp->in->node;
	const struct softib_node_identity *identity = &node->spec.identity;
	u8 *data;

	if (softib_smp_is_set(smp))
		return SOFTIB_STATUS_UNSUPPORTED;

	data = softib_smp_blank(smp);
	iba_set(data, NODE_INFO_BASE_VERSION, MADH_VERSION_1);
	iba_set(data, NODE_INFO_CLASS_VERSION, MADH_VERSION_1);
	iba_set(data, NODE_INFO_TYPE, node->spec.type);
	iba_set(data, NODE_INFO_PORTS, node->spec.port_count);
	iba_set(data, NODE_INFO_SYSTEM_GUID, identity->system_guid);
	iba_set(data, NODE_INFO_NODE_GUID, identity->node_guid);
	iba_set(data, NODE_INFO_PORT_GUID, softib_end_port(smp->in)->end.guid);
	iba_set(data, NODE_INFO_PARTITION_CAP, softib_node_pkey_cap(node));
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
	if (iba_get(data, SWITCH_STATE_CHANGE))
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
	if (softib_smp_is_set(smp))
		status = set_switch_info(node, softib_smp_data(smp));

	data = softib_smp_blank(smp);
	iba_set(data, SWITCH_LINEAR_CAP, SOFTIB_LFT_CAP);
	iba_set(data, SWITCH_MULTICAST_CAP, SOFTIB_MFT_CAP);
	iba_set(data, SWITCH_LINEAR_TOP, node->linear_top);
	/* What the tables do not cover goes to no port. */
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

	if (softib_smp_is_set(smp))
		node->led = iba_get(softib_smp_data(smp), LED_INFO_MASK);
	iba_set(softib_smp_blank(smp), LED_INFO_MASK, node->led);
	return SOFTIB_STATUS_OK;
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
		return softib_sma_guid_info(smp);
	case SOFTIB_ATTR_PORT_INFO:
		return softib_sma_port_info(smp);
	case SOFTIB_ATTR_PKEY_TABLE:
		return softib_sma_pkey_table(smp);
	case SOFTIB_ATTR_SL_TO_VL:
		return softib_sma_sl_to_vl(smp);
	case SOFTIB_ATTR_VL_ARBITRATION:
		return softib_sma_vl_arbitration(smp);
	case SOFTIB_ATTR_LINEAR_TABLE:
		return softib_sma_linear_table(smp);
	case SOFTIB_ATTR_MULTICAST_TABLE:
		return softib_sma_multicast_table(smp);
	case SOFTIB_ATTR_LED_INFO:
		return led_info(smp);
	case SOFTIB_ATTR_MLNX_PORT_INFO:
		return softib_sma_mlnx_port_info(smp);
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
