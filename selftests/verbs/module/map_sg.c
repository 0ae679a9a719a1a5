// SPDX-License-Identifier: GPL-2.0
/* ib_map_mr_sg(): offsets, gaps, page sizes and MRs that fill. */
#include <linux/sizes.h>

#include "link.h"
#include "mem/map_sg.h"

#define MAX_ENTRIES	8
#define MAX_PAGES	24
#define COMPARED_LISTS	10000
#define CHAINED_LISTS	24

struct dma_list {
	struct ib_device *hca;
	struct scatterlist sg[MAX_ENTRIES];
	int nents;
	bool mapped;
};

static void list_release(void *object)
{
	struct dma_list *list = object;

	if (list->mapped)
		ib_dma_unmap_sg(list->hca, list->sg, list->nents, DMA_TO_DEVICE);
}

static struct dma_list *list_create(struct test *t, struct ib_device *hca, int nents)
{
	struct dma_list *list = test_alloc(t, sizeof(*list), list_release);

	list->hca = hca;
	list->nents = nents;
	sg_init_table(list->sg, nents);
	return list;
}

static void list_map(struct test *t, struct dma_list *list)
{
	check_eq(t, ib_dma_map_sg(list->hca, list->sg, list->nents, DMA_TO_DEVICE), list->nents);
	list->mapped = true;
}

/* One 8 KiB entry and an offset of 6 KiB, read from the other HCA. */
static void offset_read(struct test *t)
{
	struct link *link = link_create(t, NULL);
	struct buffer *source = buffer_alloc(t, &link->b, SZ_8K);
	struct buffer *sink = buffer_create(t, &link->a, SZ_2K, DMA_FROM_DEVICE);
	struct dma_list *list = list_create(t, link->b.hca, 1);
	/* Room for one page, so the list cannot start at the entry's first. */
	struct ib_mr *mr = mr_create(t, link->b.pd, 1);
	unsigned int offset = 6 * SZ_1K;

	sg_set_buf(list->sg, source->cpu, SZ_8K);
	list_map(t, list);
	check_eq(t, ib_map_mr_sg(mr, list->sg, 1, &offset, SZ_4K), 1);
	check_eq(t, offset, 0);
	check_eq(t, mr->iova, sg_dma_address(list->sg) + 6 * SZ_1K);
	check_eq(t, mr->length, SZ_2K);

	check_eq(t, mr_register(t, &link->b, mr, IB_ACCESS_REMOTE_READ), IB_WC_SUCCESS);
	check_eq(t, run_rdma(t, IB_WR_RDMA_READ, sink, SZ_2K, mr->iova, mr->rkey), IB_WC_SUCCESS);
	check(t, !memcmp(buffer_for_cpu(sink), source->cpu + 6 * SZ_1K, SZ_2K));
	check_eq(t, run_rdma(t, IB_WR_RDMA_READ, sink, 1, mr->iova - 1, mr->rkey),
		 IB_WC_REM_ACCESS_ERR);

	test_note(t, "8192-byte entry, offset 6144: iova = entry + %llu, length %llu, bytes match",
		  mr->iova - sg_dma_address(list->sg), mr->length);
}

static void bad_arguments(struct test *t)
{
	struct link *link = link_create(t, NULL);
	struct buffer *buffer = buffer_alloc(t, &link->a, SZ_8K);
	struct dma_list *list = list_create(t, link->a.hca, 1);
	struct ib_mr *mr = mr_create(t, link->a.pd, 4);
	unsigned int offset = SZ_8K + 1;

	sg_set_buf(list->sg, buffer->cpu, SZ_8K);
	list_map(t, list);
	check_eq(t, ib_map_mr_sg(mr, list->sg, 1, &offset, SZ_4K), -EINVAL);
	check_eq(t, offset, SZ_8K + 1);
	check_eq(t, ib_map_mr_sg(mr, list->sg, 0, NULL, SZ_4K), -EINVAL);
	check_eq(t, ib_map_mr_sg(mr, list->sg, -1, NULL, SZ_4K), -EINVAL);
	check_eq(t, ib_map_mr_sg(mr, list->sg, 1, NULL, 0), -EINVAL);
	check_eq(t, ib_map_mr_sg(mr, list->sg, 1, NULL, 3 * SZ_4K), -EINVAL);
	check_eq(t, ib_map_mr_sg(mr, list->sg, 1, NULL, SZ_4K), 1);
}

/* A page size up to 64 KiB that the HCA advertises. */
static u32 random_page_size(struct test *t, const struct ib_device *hca)
{
	u32 size;

	check(t, hca->attrs.page_size_cap & (SZ_128K - 1) & ~(SZ_512 - 1) & ~PAGE_SIZE);
	do {
		size = SZ_512 << test_random(t, 8);
	} while (!(hca->attrs.page_size_cap & size));
	return size;
}

/* The extent after one that ends at @end: touching it, or after a gap; aligned, or not. */
static void random_extent(struct test *t, u32 page_size, u32 end, u32 *start, u32 *length)
{
	*start = end;
	if (test_random(t, 2))
		*start = ALIGN(end + 1, page_size);
	if (!test_random(t, 8))
		*start += test_random(t, page_size);

	*length = 1 + test_random(t, test_random(t, 4) ? 2 * page_size : 64);
	if (test_random(t, 3))
		*length = ALIGN(*start + *length, page_size) - *start;
}

/* Registers as many MRs as the list needs, as SRP does, and reads each from the other end. */
static u32 read_in_pieces(struct test *t, struct link *link, struct dma_list *list,
			  unsigned int offset, u32 page_size, const u8 *want, struct buffer *sink)
{
	int done = 0;
	u32 total = 0;

	while (done < list->nents) {
		struct ib_mr *mr = mr_create(t, link->b.pd, 1 + test_random(t, 4));
		int n = ib_map_mr_sg(mr, &list->sg[done], list->nents - done, &offset, page_size);

		check(t, n >= 0 && mr->length);
		check_eq(t, mr_register(t, &link->b, mr, IB_ACCESS_REMOTE_READ), IB_WC_SUCCESS);
		check_eq(t, run_rdma(t, IB_WR_RDMA_READ, sink, mr->length, mr->iova, mr->rkey),
			 IB_WC_SUCCESS);
		check(t, !memcmp(buffer_for_cpu(sink), want + total, mr->length));
		total += mr->length;
		done += n;
	}
	return total;
}

static void chained_mrs(struct test *t)
{
	struct link *link = link_create(t, NULL);
	struct buffer *source = buffer_alloc(t, &link->b, SZ_2M);
	struct buffer *sink = buffer_create(t, &link->a, 4 * SZ_64K, DMA_FROM_DEVICE);
	u8 *flat = test_alloc(t, SZ_2M, NULL);
	int round, i;

	for (round = 0; round < CHAINED_LISTS; round++) {
		struct dma_list *list = list_create(t, link->b.hca, 1 + test_random(t, 6));
		u32 page_size = random_page_size(t, link->b.hca);
		u32 start = test_random(t, page_size), length = 0, total = 0, offset;

		test_context(t, "list %d, page size %u", round, page_size);
		for (i = 0; i < list->nents; i++) {
			random_extent(t, page_size, start + length, &start, &length);
			sg_set_buf(&list->sg[i], source->cpu + start, length);
			memcpy(flat + total, source->cpu + start, length);
			total += length;
		}
		list_map(t, list);
		offset = test_random(t, list->sg[0].length);
		check_eq(t, read_in_pieces(t, link, list, offset, page_size, flat + offset, sink),
			 total - offset);
	}
}

/* An MR of this type takes entries that start and end anywhere. Our own HCA has no such type. */
static void offset_and_gaps(struct test *t)
{
	struct link *link = link_create(t, NULL);
	struct buffer *source = buffer_alloc(t, &link->b, MAX_ENTRIES * SZ_16K);
	struct buffer *sink = buffer_create(t, &link->a, MAX_ENTRIES * SZ_8K, DMA_FROM_DEVICE);
	struct ib_mr *mr = mr_create_as(t, link->b.pd, IB_MR_TYPE_SG_GAPS, MAX_ENTRIES);
	struct dma_list *list = list_create(t, link->b.hca, MAX_ENTRIES);
	u8 *flat = test_alloc(t, sink->size, NULL);
	unsigned int total, skipped, offset, i;

	for (i = 0; i < MAX_ENTRIES; i++)
		sg_set_buf(&list->sg[i], source->cpu + i * SZ_16K + test_random(t, SZ_8K),
			   1 + test_random(t, SZ_8K));
	total = sg_copy_to_buffer(list->sg, MAX_ENTRIES, flat, sink->size);
	list_map(t, list);
	skipped = test_random(t, list->sg[0].length);
	offset = skipped;
	check_eq(t, ib_map_mr_sg(mr, list->sg, MAX_ENTRIES, &offset, PAGE_SIZE), MAX_ENTRIES);
	check_eq(t, mr->length, total - skipped);

	check_eq(t, mr_register(t, &link->b, mr, IB_ACCESS_REMOTE_READ), IB_WC_SUCCESS);
	check_eq(t, run_rdma(t, IB_WR_RDMA_READ, sink, mr->length, mr->iova, mr->rkey),
		 IB_WC_SUCCESS);
	check(t, !memcmp(buffer_for_cpu(sink), flat + skipped, mr->length));
}

const struct test_case gaps_cases[] = {
	CASE(offset_and_gaps),
	{}
};

struct outcome {
	struct ib_mr mr;
	u64 pages[MAX_PAGES];
	u32 npages, max_pages;
	unsigned int offset;
	int count;
	bool filled;
};

static int core_set_page(struct ib_mr *mr, u64 addr)
{
	struct outcome *core = container_of(mr, struct outcome, mr);

	core->filled = core->npages == core->max_pages;
	if (core->filled)
		return -ENOMEM;
	core->pages[core->npages++] = addr;
	return 0;
}

/* Checks that ib_map_mr_sg() on the HCA and the linked copy of the mapper agree. */
static void map_ours(struct test *t, struct ib_mr *mr, struct dma_list *list, struct outcome *ours)
{
	unsigned int offset = ours->offset;
	struct softib_sgmap map;

	softib_sgmap_init(&map, ours->pages, ours->max_pages, ours->mr.page_size);
	ours->count = softib_map_sg(&map, list->sg, list->nents, &ours->offset);
	ours->npages = map.npages;
	ours->mr.iova = map.iova;
	ours->mr.length = map.length;

	check_eq(t, ib_map_mr_sg(mr, list->sg, list->nents, &offset, map.page_size), ours->count);
	check_eq(t, offset, ours->offset);
	check_eq(t, mr->iova, map.iova);
	check_eq(t, mr->length, map.length);
}

/*
 * Returns whether the outcomes are the same. They may differ in one way: when
 * the MR fills within an entry, the core leaves the last listed page out of the
 * length and the offset, and we use it to its end.
 */
static bool compare_outcomes(struct test *t, const struct outcome *ours, const struct outcome *core)
{
	u32 page_size = ours->mr.page_size;

	check_eq(t, ours->mr.iova, core->mr.iova);
	check_eq(t, ours->npages, core->npages);
	check(t, !memcmp(ours->pages, core->pages, ours->npages * sizeof(u64)));
	if (ours->count == core->count && ours->offset == core->offset &&
	    ours->mr.length == core->mr.length)
		return true;

	check(t, core->filled);
	check_eq(t, (ours->mr.iova & (page_size - 1)) + ours->mr.length, ours->npages * page_size);
	check(t, ours->mr.length - core->mr.length <= page_size);
	check_eq(t, (u32)(ours->offset - core->offset), ours->mr.length - core->mr.length);
	check(t, ours->count == core->count || core->count == -ENOMEM);
	return false;
}

static void against_the_core(struct test *t)
{
	struct link *link = link_create(t, NULL);
	struct dma_list *list = list_create(t, link->a.hca, MAX_ENTRIES);
	struct outcome *ours = test_alloc(t, sizeof(*ours), NULL);
	struct outcome *core = test_alloc(t, sizeof(*core), NULL);
	struct ib_mr *mrs[MAX_PAGES];
	int round, i, same = 0;

	for (i = 0; i < MAX_PAGES; i++)
		mrs[i] = mr_create(t, link->a.pd, i + 1);

	for (round = 0; round < COMPARED_LISTS; round++) {
		u32 page_size = random_page_size(t, link->a.hca);
		u32 start = test_random(t, page_size), length = 0;

		test_context(t, "list %d", round);
		list->nents = 1 + test_random(t, MAX_ENTRIES);
		for (i = 0; i < list->nents; i++) {
			random_extent(t, page_size, start + length, &start, &length);
			sg_dma_address(&list->sg[i]) = SZ_1G + start;
			sg_dma_len(&list->sg[i]) = length;
		}
		*ours = (struct outcome) {
			.mr.page_size = page_size,
			.max_pages = 1 + test_random(t, MAX_PAGES),
			.offset = test_random(t, 2) * test_random(t, sg_dma_len(list->sg)),
		};
		*core = *ours;

		map_ours(t, mrs[ours->max_pages - 1], list, ours);
		core->count = ib_sg_to_pages(&core->mr, list->sg, list->nents, &core->offset,
					     core_set_page);
		same += compare_outcomes(t, ours, core);
	}
	test_note(t, "%d lists: %d identical, %d where ib_sg_to_pages() gives up its last page",
		  COMPARED_LISTS, same, COMPARED_LISTS - same);
}

const struct test_case map_sg_cases[] = {
	CASE(offset_read),
	CASE(bad_arguments),
	CASE(chained_mrs),
	CASE(against_the_core),
	{}
};
