/* SPDX-License-Identifier: GPL-2.0 */
/* The packet path: moves packets from port to port, and drops and counts. */
#ifndef SOFTIB_FABRIC_FORWARD_H
#define SOFTIB_FABRIC_FORWARD_H

#include <linux/types.h>

struct softib_cable;
struct softib_packet;
struct softib_port;

void softib_port_send(struct softib_port *port, struct softib_packet *packet);
void softib_forward_remote(struct softib_cable *cable, struct softib_packet *packet);
void softib_forward_paced(struct softib_port *out, struct softib_packet *packet);
void softib_forward_delayed(struct softib_cable *cable, unsigned int to,
			    struct softib_packet *packet);

#endif /* SOFTIB_FABRIC_FORWARD_H */
