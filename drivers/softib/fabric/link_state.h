/* SPDX-License-Identifier: GPL-2.0 */
/* The physical link: when the ports at a cable's ends go up and down. */
#ifndef SOFTIB_FABRIC_LINK_STATE_H
#define SOFTIB_FABRIC_LINK_STATE_H

#include "fabric/port.h"
#include "link/cable.h"

void softib_link_plug(struct softib_cable *cable);
void softib_link_unplug(struct softib_cable *cable);
void softib_link_enable(struct softib_cable *cable, bool enabled);

void softib_link_limit(struct softib_cable *cable, struct softib_rate limit);
void softib_link_retrain(struct softib_port *port);
void softib_link_notify(struct softib_port *port);

void softib_link_hear(struct softib_cable *cable, const struct softib_hello *hello);
void softib_link_speak(struct softib_cable *cable, struct softib_hello *hello);

#endif /* SOFTIB_FABRIC_LINK_STATE_H */
