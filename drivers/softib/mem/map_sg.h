/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This is the work behind ib_map_mr_sg(): it turns a scatterlist, from an offset on, into the page
 * list of a fast-registered MR. It also compiles in user space.
 */
#ifndef SOFTIB_MEM_MAP_SG_H
#define SOFTIB_MEM_MAP_SG_H

#include <linux/types.h>

struct scatterlist;

/**
 * struct softib_sgmap - a page list under construction
 * @pages: the DMA address of each page, aligned to @page_size
 * @max_pages: the room in @pages
 * @page_size: a power of two, which need not be PAGE_SIZE
 * @npages: the entries of @pages in use; each holds at least one mapped byte
 * @iova: the DMA address of the first byte
 * @length: the number of bytes mapped
 * @end: the DMA address just past the last byte
 *
 * Byte n is at pages[k / page_size] + k % page_size, where k = iova % page_size + n.
 */
struct softib_sgmap {
	u64 *pages;
	u32 max_pages;
	u32 page_size;
	u32 npages;
	u64 iova;
	u64 length;
	u64 end;
};

void softib_sgmap_init(struct softib_sgmap *map, u64 *pages, u32 max_pages, u32 page_size);
int softib_map_sg(struct softib_sgmap *map, struct scatterlist *sgl, int sg_nents,
		  unsigned int *sg_offset);

#endif /* SOFTIB_MEM_MAP_SG_H */
