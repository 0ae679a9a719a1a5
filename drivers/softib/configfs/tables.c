// SPDX-License-Identifier: GPL-2.0
/* The "tables" attribute: what subnet managers have programmed into every live node. */

#include <linux/sched.h>
#include <linux/string.h>
#include <softib/tables.h>

#include "configfs/item.h"

/* Like snprintf(), it goes on counting once the buffer is full. */
struct tables_dump {
	u8 *buf;
	size_t size, len;
};

/* Returns where the next @len bytes go, or NULL if they do not fit. */
static u8 *tables_reserve(struct tables_dump *dump, size_t len)
{
	dump->len += len;
	return dump->buf && dump->len <= dump->size ? dump->buf + dump->len - len : NULL;
}

static void tables_put(struct tables_dump *dump, const void *data, size_t len)
{
	u8 *room = tables_reserve(dump, len);

	if (room)
		memcpy(room, data, len);
}

static void tables_put_table(struct tables_dump *dump, const struct softib_table *table, u32 len)
{
	u8 *room = tables_reserve(dump, len);

	if (room)
		softib_table_read(table, 0, room, len);
}

static void tables_put_port(struct tables_dump *dump, const struct softib_port *port)
{
	const struct softib_tables_port record = {
		.state = softib_port_state(port),
		.data_vls = BIT(READ_ONCE(port->operational_vls) - 1),
		.pkeys = READ_ONCE(port->pkeys_used),
	};
	unsigned int i;

	tables_put(dump, &record, sizeof(record));
	for (i = 0; i < record.pkeys; i++) {
		u16 pkey = softib_port_pkey(port, i);

		tables_put(dump, &pkey, sizeof(pkey));
	}
}

static void tables_put_node(struct tables_dump *dump, struct softib_node *node)
{
	struct softib_tables_node record = { .guid = node->spec.identity.node_guid };
	struct softib_port *port;

	if (READ_ONCE(node->sl_to_vl.chunks))
		record.sl_to_vl_bytes = node->sl_to_vl.size;
	if (softib_node_is_switch(node))
		record.linear_bytes = min(READ_ONCE(node->linear_top) + 1U, node->linear.size);
	tables_put(dump, &record, sizeof(record));
	tables_put_table(dump, &node->sl_to_vl, record.sl_to_vl_bytes);
	tables_put_table(dump, &node->linear, record.linear_bytes);
	softib_for_each_port(port, node)
		tables_put_port(dump, port);
}

/**
 * softib_tables_read() - the read() of a binary attribute
 * @buf: NULL to ask for the size
 * @size: what that call returned
 *
 * Return: the size, or -EAGAIN if it has changed since it was asked for.
 */
ssize_t softib_tables_read(void *buf, size_t size)
{
	struct tables_dump dump = { .buf = buf, .size = size };
	struct softib_item *item;

	mutex_lock(&softib_config_lock);
	list_for_each_entry(item, &softib_live_items, live_link) {
		tables_put_node(&dump, item->node);
		cond_resched();
	}
	mutex_unlock(&softib_config_lock);
	return buf && dump.len != size ? -EAGAIN : dump.len;
}
