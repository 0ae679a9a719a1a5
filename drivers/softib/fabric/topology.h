/* SPDX-License-Identifier: GPL-2.0 */
/* Builds and changes the fabric: its nodes, its cables, and the state of their links. */
#ifndef SOFTIB_FABRIC_TOPOLOGY_H
#define SOFTIB_FABRIC_TOPOLOGY_H

#include "fabric/state.h"
#include "link/cable.h"
#include "link/fault.h"

/* A subnet has no more unicast LIDs. */
#define SOFTIB_MAX_NODES	(SOFTIB_LID_MULTICAST - 1)
#define SOFTIB_MAX_PORTS	524288
#define SOFTIB_MAX_NAME_BYTES	127

struct softib_udp_config;

int softib_fabric_init(const struct softib_agent_ops *agents);
void softib_fabric_exit(void);
int softib_cabling_init(void);
void softib_cabling_exit(void);
int softib_capture_device_init(void);
void softib_capture_device_exit(void);

/* topology.c keeps the set of nodes, under softib_config_lock. */
int softib_topology_add(struct softib_node *node, const char *name);
void softib_topology_remove(struct softib_node *node);
void softib_topology_set_power(struct softib_node *node, enum softib_power power);
void softib_topology_reset(struct softib_node *node);
struct softib_port *softib_topology_port(struct softib_node *node, const char *number);
struct softib_port *softib_topology_parse_port(char *text);

/* cabling.c plugs and changes cables, under softib_config_lock. */
static inline struct softib_cable *softib_port_cable(const struct softib_port *port)
{
	return rcu_dereference_protected(port->cable, lockdep_is_held(&softib_config_lock));
}

struct softib_cable *softib_cable_require(const struct softib_port *port);
int softib_cable_connect(struct softib_port *a, struct softib_port *b, struct softib_rate rate);
int softib_cable_connect_udp(struct softib_port *port, const struct softib_udp_config *config,
			     struct softib_rate rate);
void softib_cable_disconnect(struct softib_cable *cable);
int softib_cable_set_fault(struct softib_cable *cable, enum softib_fault_setting setting,
			   u64 value);
int softib_cable_set_ber(struct softib_cable *cable, unsigned int end, u64 ber);

/* link_state.c takes links up and down. */
void softib_link_plug(struct softib_cable *cable);
void softib_link_unplug(struct softib_cable *cable);
void softib_link_enable(struct softib_cable *cable, bool enabled);

void softib_link_limit(struct softib_cable *cable, struct softib_rate limit);
void softib_link_retrain(struct softib_port *port);
void softib_link_notify(struct softib_port *port);

void softib_link_hear(struct softib_cable *cable, const struct softib_hello *hello);
void softib_link_speak(struct softib_cable *cable, struct softib_hello *hello);

#endif /* SOFTIB_FABRIC_TOPOLOGY_H */
