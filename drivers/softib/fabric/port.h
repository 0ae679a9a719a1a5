/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port. An end port has addresses: it is port 0 of a switch, or any port of
 * another node.
 *
 * Writers hold softib_state_lock. The data path reads single fields without it.
 */
#ifndef SOFTIB_FABRIC_PORT_H
#define SOFTIB_FABRIC_PORT_H

#include <linux/rcupdate.h>

#include "fabric/counters.h"
#include "link/rate.h"

/* An end port has the P_Keys of a ConnectX. Other ports have those of a Mellanox switch. */
#define SOFTIB_PKEY_TABLE_LEN		128
#define SOFTIB_SWITCH_PKEY_TABLE_LEN	32
/* GUIDInfo has one block. An HCA with virtual functions has a second, for their GUIDs. */
#define SOFTIB_GID_TABLE_LEN		8
#define SOFTIB_MAX_GUID_CAP		16

#define SOFTIB_PKEY_FULL_MEMBER		0x8000
#define SOFTIB_PKEY_PARTITION		0x7fff
#define SOFTIB_PKEY_DEFAULT		0xffff
#define SOFTIB_DEFAULT_GID_PREFIX	0xfe80000000000000ULL
#define SOFTIB_MAX_LMC			7

/* In PortInfo's encodings: 4096 bytes, and VLs 0 to 7. */
#define SOFTIB_MTU_CAP			5
#define SOFTIB_VL_CAP			4

/* The values of PortInfo and of enum ib_port_state. */
enum softib_link_state {
	SOFTIB_LINK_DOWN = 1,
	SOFTIB_LINK_INIT,
	SOFTIB_LINK_ARMED,
	SOFTIB_LINK_ACTIVE,
};

/* The values of PortInfo and of enum ib_port_phys_state. */
enum softib_phys_state {
	SOFTIB_PHYS_SLEEP = 1,
	SOFTIB_PHYS_POLLING = 2,
	SOFTIB_PHYS_DISABLED = 3,
	SOFTIB_PHYS_LINK_UP = 5,
};

/* Events that are pending together reach the client in this order. */
enum softib_port_event {
	SOFTIB_PORT_ERROR,
	SOFTIB_PORT_LID_CHANGE,
	SOFTIB_PORT_PKEY_CHANGE,
	SOFTIB_PORT_GID_CHANGE,
	SOFTIB_PORT_SM_CHANGE,
	SOFTIB_PORT_REREGISTER,
	SOFTIB_PORT_ACTIVE,
};

/* The part of PortInfo that only an end port has. */
struct softib_end_info {
	u64 guid;
	u64 gid_prefix;
	u64 mkey;
	u64 mkey_expiry;	/* in seconds, or 0 while the lease is not running out */
	u32 capabilities;
	u16 lid;
	u16 sm_lid;
	u16 mkey_lease;
	u16 mkey_violations;
	u16 pkey_violations;
	u16 qkey_violations;
	u8 lmc;
	u8 sm_sl;
	u8 mkey_protection;
	u8 subnet_timeout;
};

/* What few ports need is behind pointers, so that a 36-port switch fits in 16 KiB. */
struct softib_port {
	struct softib_node *node;
	struct softib_cable __rcu *cable;
	/* All that follows is lost with the power. */
	struct softib_port_counters counters;

	u8 number;
	u8 state;
	u8 mtu_cap;
	u8 neighbor_mtu;
	u8 operational_vls;
	bool enforce_inbound;
	bool enforce_outbound;
	bool disabled;
	struct softib_rate supported, enabled, active;
	u8 phy_error_threshold;

	u8 vl_high_limit;
	u8 vl_stall_count;
	u8 hoq_life;
	/* These two are kept only for the subnet manager to read back. */
	u8 link_down_default;
	u8 overrun_threshold;

	u8 events;		/* a bit for each event that the client has yet to hear of */
	u8 pkeys_used;		/* the entries of @pkeys from this one on are empty */
	u16 *pkeys;		/* shared with other ports until an entry is changed */

	struct softib_end_info end;
	struct hlist_head traps;

	/* The pacing lock guards these two, which are NULL until they are needed. */
	struct softib_lanes *lanes;
	struct softib_congestion *congestion;
};

static inline u8 softib_port_number(const struct softib_port *port)
{
	return port->number;
}

static inline u8 softib_port_state(const struct softib_port *port)
{
	return READ_ONCE(port->state);
}

static inline u8 softib_port_phys_state(const struct softib_port *port)
{
	if (softib_port_state(port) != SOFTIB_LINK_DOWN)
		return SOFTIB_PHYS_LINK_UP;
	return READ_ONCE(port->disabled) ? SOFTIB_PHYS_DISABLED : SOFTIB_PHYS_POLLING;
}

static inline u16 softib_port_lid(const struct softib_port *port)
{
	return READ_ONCE(port->end.lid);
}

static inline u8 softib_port_lmc(const struct softib_port *port)
{
	return READ_ONCE(port->end.lmc);
}

static inline bool softib_port_has_lid(const struct softib_port *port, u16 lid)
{
	u16 base = softib_port_lid(port);

	return base && !((base ^ lid) >> softib_port_lmc(port));
}

/* Returns the largest payload that the port sends, in bytes. */
static inline u16 softib_port_mtu(const struct softib_port *port)
{
	return 128 << READ_ONCE(port->neighbor_mtu);
}

/* Returns 0 for an index beyond the table. */
static inline u16 softib_port_pkey(const struct softib_port *port, u16 index)
{
	return index < SOFTIB_PKEY_TABLE_LEN ? READ_ONCE(READ_ONCE(port->pkeys)[index]) : 0;
}

static inline void softib_count_violation(u16 *counter)
{
	if (*counter < SOFTIB_ERROR_COUNTER_MAX)
		WRITE_ONCE(*counter, *counter + 1);
}

void softib_port_set_rate(struct softib_port *port, struct softib_rate best);
void softib_port_set_state(struct softib_port *port, enum softib_link_state state);
int softib_port_set_pkey(struct softib_port *port, u16 index, u16 pkey);
int softib_port_find_pkey(const struct softib_port *port, u16 packet_pkey);
bool softib_port_may_use_pkey(const struct softib_port *port, u16 packet_pkey);

#endif /* SOFTIB_FABRIC_PORT_H */
