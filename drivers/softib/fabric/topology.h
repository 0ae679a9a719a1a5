/* SPDX-License-Identifier: GPL-2.0 */
/* The set of nodes that make up the fabric. */
#ifndef SOFTIB_FABRIC_TOPOLOGY_H
#define SOFTIB_FABRIC_TOPOLOGY_H

#include "fabric/node.h"

/* A subnet has no more unicast LIDs. */
#define SOFTIB_MAX_NODES	(SOFTIB_LID_MULTICAST - 1)
#define SOFTIB_MAX_PORTS	524288
#define SOFTIB_MAX_NAME_BYTES	127

/* Under softib_config_lock. */
int softib_topology_add(struct softib_node *node, const char *name);
void softib_topology_remove(struct softib_node *node);
void softib_topology_set_power(struct softib_node *node, enum softib_power power);
void softib_topology_reset(struct softib_node *node);
struct softib_port *softib_topology_port(struct softib_node *node, const char *number);
struct softib_port *softib_topology_parse_port(char *text);

#endif /* SOFTIB_FABRIC_TOPOLOGY_H */
