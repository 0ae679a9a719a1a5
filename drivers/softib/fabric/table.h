/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sparse array of bytes, for the tables that a subnet manager programs. Only
 * the parts that have been written take memory. Writers exclude each other;
 * readers need no lock, since nothing moves or is freed before the table is.
 */
#ifndef SOFTIB_FABRIC_TABLE_H
#define SOFTIB_FABRIC_TABLE_H

#include <linux/rcupdate.h>
#include <linux/types.h>

#define SOFTIB_TABLE_CHUNK	1024U

struct softib_table {
	u8 **chunks;
	u32 size;
	u8 blank;
};

/* @offset must be below the table's size. */
static inline u8 softib_table_byte(const struct softib_table *table, u32 offset)
{
	u8 **chunks = READ_ONCE(table->chunks);
	u8 *chunk = chunks ? READ_ONCE(chunks[offset / SOFTIB_TABLE_CHUNK]) : NULL;

	return chunk ? READ_ONCE(chunk[offset % SOFTIB_TABLE_CHUNK]) : table->blank;
}

void softib_table_init(struct softib_table *table, u32 size, u8 blank);
void softib_table_destroy(struct softib_table *table);
void softib_table_clear(struct softib_table *table);
void softib_table_read(const struct softib_table *table, u32 offset, u8 *out, u32 len);
int softib_table_write(struct softib_table *table, u32 offset, const u8 *in, u32 len);

#endif /* SOFTIB_FABRIC_TABLE_H */
