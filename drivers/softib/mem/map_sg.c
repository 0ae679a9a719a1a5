// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/log2.h>
#include <linux/scatterlist.h>

#include "mem/map_sg.h"

void softib_sgmap_init(struct softib_sgmap *map, u64 *pages, u32 max_pages, u32 page_size)
{
	*map = (struct softib_sgmap) {
		.pages = pages,
		.max_pages = max_pages,
		.page_size = page_size,
	};
}

static u32 page_offset_of(const struct softib_sgmap *map, u64 addr)
{
	return addr & (map->page_size - 1);
}

/* A page list can jump only from the end of one page to the start of another. */
static bool can_follow(const struct softib_sgmap *map, u64 addr)
{
	return addr == map->end || (!page_offset_of(map, map->end) && !page_offset_of(map, addr));
}

/*
 * Appends as much of a run of bytes as the page list can describe, and returns how many. That is
 * less than @len if the list has filled, and 0 if the run would leave a gap.
 */
static u32 sgmap_add(struct softib_sgmap *map, u64 addr, u32 len)
{
	u32 taken = 0;

	if (!map->length)
		map->iova = addr;
	else if (!can_follow(map, addr))
		return 0;

	while (taken < len) {
		u32 offset = page_offset_of(map, addr);
		u32 step = map->page_size - offset;

		/* Any other byte in mid-page continues the page listed last. */
		if (!offset || !map->length) {
			if (map->npages == map->max_pages)
				break;
			map->pages[map->npages++] = addr - offset;
		}

		if (step > len - taken)
			step = len - taken;
		taken += step;
		addr += step;
		map->length += step;
		map->end = addr;
	}
	return taken;
}

/**
 * softib_map_sg - map the longest prefix of a scatterlist that one MR can describe
 * @map: an empty page list
 * @sgl: the DMA-mapped list
 * @sg_nents: its number of entries
 * @sg_offset: may be NULL. On entry, the bytes to skip in the first entry. On
 *	return, the bytes already mapped or skipped in the first entry not counted.
 *
 * Return: the number of entries mapped to their end, which is 0 if the MR filled
 * within the first; -EINVAL for an empty list, an offset beyond the first entry
 * or a page size that is no power of two; -ENOMEM if @map has no room at all.
 */
int softib_map_sg(struct softib_sgmap *map, struct scatterlist *sgl, int sg_nents,
		  unsigned int *sg_offset)
{
	unsigned int offset = sg_offset ? *sg_offset : 0;
	struct scatterlist *sg;
	int done;

	if (sg_nents < 1 || offset > sg_dma_len(sgl) || !is_power_of_2(map->page_size))
		return -EINVAL;
	if (!map->max_pages)
		return -ENOMEM;

	for_each_sg(sgl, sg, sg_nents, done) {
		offset += sgmap_add(map, sg_dma_address(sg) + offset, sg_dma_len(sg) - offset);
		if (offset < sg_dma_len(sg))
			break;
		offset = 0;
	}

	if (sg_offset)
		*sg_offset = offset;
	return done;
}
