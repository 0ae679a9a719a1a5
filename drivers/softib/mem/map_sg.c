// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/log2.h>
#include <linux/scatterlist.h>

#include "mem/map_sg.h"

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
		offset += softib_sgmap_add(map, sg_dma_address(sg) + offset,
					   sg_dma_len(sg) - offset);
		if (offset < sg_dma_len(sg))
			break;
		offset = 0;
	}

	if (sg_offset)
		*sg_offset = offset;
	return done;
}
