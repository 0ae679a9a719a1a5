// SPDX-License-Identifier: GPL-2.0

#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "fabric/table.h"

/* Tables are written as packets arrive. */
#define TABLE_GFP	(GFP_ATOMIC | __GFP_NOWARN)

static u32 chunk_count(const struct softib_table *table)
{
	return DIV_ROUND_UP(table->size, SOFTIB_TABLE_CHUNK);
}

/* Every byte reads as @blank until it is written. */
void softib_table_init(struct softib_table *table, u32 size, u8 blank)
{
	*table = (struct softib_table){ .size = size, .blank = blank };
}

void softib_table_destroy(struct softib_table *table)
{
	u32 i;

	for (i = 0; table->chunks && i < chunk_count(table); i++)
		kfree(table->chunks[i]);
	kfree(table->chunks);
}

/* Only while nothing reads it. */
void softib_table_clear(struct softib_table *table)
{
	u32 i;

	for (i = 0; table->chunks && i < chunk_count(table); i++)
		if (table->chunks[i])
			memset(table->chunks[i], table->blank,
			       min(table->size, SOFTIB_TABLE_CHUNK));
}

void softib_table_read(const struct softib_table *table, u32 offset, u8 *out, u32 len)
{
	while (len--)
		*out++ = softib_table_byte(table, offset++);
}

static u8 *provide_chunk(struct softib_table *table, u32 index)
{
	u32 size = min(table->size, SOFTIB_TABLE_CHUNK);
	u8 **chunks = table->chunks;
	u8 *chunk;

	if (!chunks) {
		chunks = kcalloc(chunk_count(table), sizeof(*chunks), TABLE_GFP);
		if (!chunks)
			return NULL;
		/* Pairs with the dependent loads in softib_table_byte(). */
		smp_store_release(&table->chunks, chunks);
	}
	if (chunks[index])
		return chunks[index];

	chunk = kmalloc(size, TABLE_GFP);
	if (!chunk)
		return NULL;
	memset(chunk, table->blank, size);
	/* As above. */
	smp_store_release(&chunks[index], chunk);
	return chunk;
}

/* Writes all of a range that lies within one chunk, or returns -ENOMEM. */
int softib_table_write(struct softib_table *table, u32 offset, const u8 *in, u32 len)
{
	u8 *chunk = provide_chunk(table, offset / SOFTIB_TABLE_CHUNK);
	u32 i;

	if (!chunk)
		return -ENOMEM;
	for (i = 0; i < len; i++)
		WRITE_ONCE(chunk[offset % SOFTIB_TABLE_CHUNK + i], in[i]);
	return 0;
}
