// SPDX-License-Identifier: GPL-2.0
/* A queue lies in the host's memory, in pages that the command which creates it lists. */

#include "connectx.h"

/* A queue's offset in its first page is given in 64ths of that page. */
#define LOG_OFFSET_STEPS	6

/*
 * Returns a command's status. The list of @pages goes up to @end, and must cover @bytes. The
 * caller frees buffer->pages with kvfree().
 */
int cx_buffer_init(struct cx_buffer *buffer, const __be64 *pages, const void *end, u32 log_page,
		   u32 page_offset, u64 bytes)
{
	const u8 shift = log_page + MLX5_ADAPTER_PAGE_SHIFT;
	u64 count, i;

	if (shift >= BITS_PER_LONG)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	buffer->page_shift = shift;
	buffer->offset = (u64)page_offset << (shift - LOG_OFFSET_STEPS);
	count = DIV_ROUND_UP(buffer->offset + bytes, BIT_ULL(shift));
	if ((const void *)(pages + count) > end)
		return MLX5_CMD_STAT_BAD_INP_LEN_ERR;

	buffer->pages = kvmalloc_array(count, sizeof(*buffer->pages), GFP_KERNEL);
	if (!buffer->pages)
		return MLX5_CMD_STAT_LIM_ERR;
	for (i = 0; i < count; i++)
		buffer->pages[i] = cx_memory(ALIGN_DOWN(be64_to_cpu(pages[i]),
							MLX5_ADAPTER_PAGE_SIZE));
	return MLX5_CMD_STAT_OK;
}

/* @len is at most a page. A user can place a queue so that its entries cross pages. */
void cx_buffer_read(const struct cx_buffer *buffer, u64 offset, void *to, u32 len)
{
	const u64 page_bytes = BIT_ULL(buffer->page_shift);
	const u64 in_page = (buffer->offset + offset) & (page_bytes - 1);
	const u32 first = min_t(u64, len, page_bytes - in_page);

	memcpy(to, cx_buffer_at(buffer, offset), first);
	if (first < len)
		memcpy(to + first, cx_buffer_at(buffer, offset + first), len - first);
}
