// SPDX-License-Identifier: GPL-2.0
#include <softib/tables.h>

#include "tables.h"

struct cursor {
	const uint8_t *at;
	size_t left;
};

/* Returns the next @len bytes, or NULL if there are fewer. */
static const uint8_t *take(struct cursor *cursor, size_t len)
{
	if (len > cursor->left)
		return NULL;
	cursor->left -= len;
	cursor->at += len;
	return cursor->at - len;
}

static bool take_record(struct cursor *cursor, void *record, size_t len)
{
	const uint8_t *bytes = take(cursor, len);

	return bytes && memcpy(record, bytes, len);
}

static bool take_port(struct cursor *cursor, struct port *port)
{
	struct softib_tables_port record;

	if (!take_record(cursor, &record, sizeof(record)))
		return false;
	port->tables = (struct port_tables){
		.pkeys = take(cursor, record.pkeys * sizeof(uint16_t)),
		.num_pkeys = record.pkeys,
		.state = record.state,
		.data_vls = record.data_vls,
	};
	return port->tables.pkeys;
}

static bool take_node(struct cursor *cursor, struct node *node)
{
	size_t first = node_first_end_port(node)->number, maps = node->num_ports;
	struct softib_tables_node record;

	if (node->type == NODE_SWITCH)
		maps = (maps + 1) * (maps + 1);
	if (!take_record(cursor, &record, sizeof(record)) || record.guid != node->guid)
		return false;
	if (record.sl_to_vl_bytes) {
		node->tables.sl_to_vl = take(cursor, record.sl_to_vl_bytes);
		if (!node->tables.sl_to_vl || record.sl_to_vl_bytes != maps * SL_MAP_BYTES)
			return false;
	}
	node->tables.linear = take(cursor, record.linear_bytes);
	node->tables.linear_lids = record.linear_bytes;
	for (size_t number = first; number <= node->num_ports; number++) {
		if (!take_port(cursor, &node->ports[number]))
			return false;
	}
	return node->tables.linear;
}

/* Points each node and port into @topo->tables. Fails if those are another fabric's. */
bool tables_parse(struct topology *topo)
{
	struct cursor cursor = { topo->tables, topo->tables_size };

	for_each_node(node, topo) {
		if (!take_node(&cursor, node))
			return false;
	}
	return !cursor.left;
}
