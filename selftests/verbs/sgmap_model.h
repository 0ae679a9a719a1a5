/* SPDX-License-Identifier: GPL-2.0 */
/* The SG mapper against a model that places one byte at a time. */
#ifndef SOFTIB_SELFTESTS_VERBS_SGMAP_MODEL_H
#define SOFTIB_SELFTESTS_VERBS_SGMAP_MODEL_H

#include <assert.h>
#include <linux/scatterlist.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "mem/map_sg.h"

#define MODEL_ENTRIES	8
#define MODEL_PAGES	12

struct model {
	u64 pages[MODEL_PAGES];
	u32 max_pages, page_size, npages;
	u64 iova, length;
};

/* Appends the byte at @addr, if an HCA that walks the page list would find it there. */
static bool model_place(struct model *m, u64 addr)
{
	u64 iova = m->length ? m->iova : addr;
	u64 position = iova % m->page_size + m->length;
	u64 page = addr - position % m->page_size;
	u64 index = position / m->page_size;

	if (page % m->page_size || index == m->max_pages)
		return false;
	if (index == m->npages)
		m->pages[m->npages++] = page;
	if (m->pages[index] != page)
		return false;
	m->iova = iova;
	m->length++;
	return true;
}

static int model_map(struct model *m, const struct scatterlist *sg, int nents, unsigned int *offset)
{
	for (int i = 0; i < nents; i++, *offset = 0)
		for (; *offset < sg[i].length; ++*offset)
			if (!model_place(m, sg[i].address + *offset))
				return i;
	return nents;
}

static void take_list(struct input *in, struct scatterlist *sg, int nents, u32 page_size)
{
	u64 end = take(in, 1) % 4 ? take(in, 8) : -take(in, 1);

	for (int i = 0; i < nents; i++) {
		unsigned int shape = take(in, 1);

		sg[i].address = end;
		if (shape & 1)
			sg[i].address = (end + take(in, 2)) & -(u64)page_size;
		if (!(shape & 14))
			sg[i].address += take(in, 1);
		sg[i].length = take(in, 2) % (shape & 16 ? 4 * page_size : 4);
		if (shape & 96)
			sg[i].length += -(sg[i].address + sg[i].length) % page_size;
		end = sg[i].address + sg[i].length;
	}
}

/* Maps one list into as many MRs as it takes, and returns that number. */
static int check_sgmap(struct input in)
{
	u32 page_size = 1 << take(&in, 1) % 13, max_pages = 1 + take(&in, 1) % MODEL_PAGES;
	int nents = 1 + take(&in, 1) % MODEL_ENTRIES, done = 0, mrs = 0;
	u64 *pages = malloc(max_pages * sizeof(*pages));
	struct scatterlist sg[MODEL_ENTRIES];
	unsigned int offset = take(&in, 2);

	take_list(&in, sg, nents, page_size);
	for (offset %= sg[0].length + 1; done < nents; mrs++) {
		struct model want = { .max_pages = max_pages, .page_size = page_size };
		unsigned int want_offset = offset;
		int count = model_map(&want, sg + done, nents - done, &want_offset);
		struct softib_sgmap map;

		softib_sgmap_init(&map, pages, max_pages, page_size);
		assert(softib_map_sg(&map, sg + done, nents - done, &offset) == count);
		assert(offset == want_offset);
		assert(map.length == want.length && map.npages == want.npages);
		assert(!map.length || map.iova == want.iova);
		assert(!memcmp(pages, want.pages, map.npages * sizeof(*pages)));
		done += count;
		assert(map.length || done == nents);
	}
	free(pages);
	return mrs;
}

#endif
