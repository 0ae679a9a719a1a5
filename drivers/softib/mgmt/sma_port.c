// SPDX-License-Identifier: GPL-2.0
/* PortInfo, and Mellanox's extension of it for FDR10. */

#include <linux/minmax.h>

#include "mgmt/sma.h"

static bool is_base_port0(const struct softib_port *port)
{
	return !port->number && !port->node->spec.enhanced_port0;
}

static void get_end_info(const struct softib_end_info *end, u8 *data, bool hide_mkey)
{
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
	iba_set(data, PI_GUID_CAP, SOFTIB_GID_TABLE_LEN);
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
	iba_set(data, PI_SPEED_ACTIVE, port->active.speed & SOFTIB_BASE_SPEEDS ?: SOFTIB_QDR);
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

/* Works out what a Set would enable. False if it leaves a field with nothing supported. */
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
	/* Staying is allowed, since a manager repeats a Set whose response was lost. */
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
	port->link_down_default = iba_get(data, PI_LINK_DOWN_DEFAULT) ?: port->link_down_default;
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
	const u8 *data = softib_smp_data(smp);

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

enum softib_mad_status softib_sma_port_info(struct softib_smp *smp)
{
	struct softib_port *port = softib_smp_port(smp, iba_get(smp->mad, MOD_PORT));
	enum softib_mad_status status = SOFTIB_STATUS_OK;
	u8 *data;

	if (!port)
		return SOFTIB_STATUS_INVALID;
	if (softib_smp_is_set(smp))
		status = set_port_info(smp, port);

	data = softib_smp_blank(smp);
	iba_set(data, PI_LOCAL_PORT, smp->in->number);
	if (softib_port_is_end(port))
		get_end_info(&port->end, data, smp->hide_mkey);
	get_rates(port, data);
	get_link(port, data);
	return status;
}

enum softib_mad_status softib_sma_mlnx_port_info(struct softib_smp *smp)
{
	struct softib_port *port = softib_smp_port(smp, iba_get(smp->mad, MOD_PORT));
	u8 *data = softib_smp_data(smp);

	if (!port)
		return SOFTIB_STATUS_INVALID;
	if (softib_smp_is_set(smp)) {
		port->enabled.speed &= ~SOFTIB_FDR10;
		if (iba_get(data, MLNX_FDR10_ENABLED))
			port->enabled.speed |= port->supported.speed & SOFTIB_FDR10;
	}

	softib_smp_blank(smp);
	iba_set(data, MLNX_FDR10_SUPPORTED, !!(port->supported.speed & SOFTIB_FDR10));
	iba_set(data, MLNX_FDR10_ENABLED, !!(port->enabled.speed & SOFTIB_FDR10));
	iba_set(data, MLNX_FDR10_ACTIVE, port->active.speed == SOFTIB_FDR10);
	return SOFTIB_STATUS_OK;
}
