/* SPDX-License-Identifier: GPL-2.0 */
/* The tables that a subnet manager has programmed, as configfs's "tables" attribute gives them. */
#ifndef SOFTIB_TOPOLOGY_TABLES_H
#define SOFTIB_TOPOLOGY_TABLES_H

#include <string.h>

#include "model.h"

#define SL_MAP_BYTES		8
#define PKEY_FULL_MEMBER	0x8000
#define PKEY_PARTITION		0x7fff
/* In place of an SL: the subnet administrator offers no path. */
#define NO_PATH_SL		0xff

bool tables_parse(struct topology *topo);

static inline uint16_t port_pkey(const struct port *port, unsigned int index)
{
	uint16_t pkey;

	memcpy(&pkey, port->tables.pkeys + index * sizeof(pkey), sizeof(pkey));
	return pkey;
}

/* The SL-to-VL map for packets from @in to @out, or NULL. A CA's port is its own @in. */
static inline const uint8_t *port_sl_map(const struct port *in, const struct port *out)
{
	const struct node *node = out->node;
	unsigned int index = out->number - 1;

	if (node->type == NODE_SWITCH)
		index = in->number * (node->num_ports + 1) + out->number;
	return node->tables.sl_to_vl ? node->tables.sl_to_vl + index * SL_MAP_BYTES : NULL;
}

/* Whether it is a cabled port of a CA, and so one end of pairs. */
static inline bool port_is_pair_end(const struct port *port)
{
	return port->node->type == NODE_CA && port->peer;
}

/* The switch that such a port is cabled to, or NULL. */
static inline struct node *port_leaf(const struct port *port)
{
	return port->peer->node->type == NODE_SWITCH ? port->peer->node : NULL;
}

#endif
