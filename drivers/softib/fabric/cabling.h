/* SPDX-License-Identifier: GPL-2.0 */
/* Plugs, unplugs and changes cables. All of it needs softib_config_lock. */
#ifndef SOFTIB_FABRIC_CABLING_H
#define SOFTIB_FABRIC_CABLING_H

#include "fabric/state.h"
#include "link/cable.h"
#include "link/fault.h"

struct softib_udp_config;

/* NULL if the port has none. */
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

/* noise.c */
int softib_noise_set(struct softib_cable *cable, unsigned int end, u64 ber);
void softib_noise_exit(void);

/* These two take the lock themselves, if they need it. */
int softib_cabling_init(void);
void softib_cabling_exit(void);

#endif /* SOFTIB_FABRIC_CABLING_H */
