// SPDX-License-Identifier: GPL-2.0
/*
 * One DMA mistake in each case, always on softib0. They are safe only under
 * strict DMA. The cases check what a driver would see, and the script that runs
 * them checks the counters.
 */
#include <linux/sizes.h>

#include "link.h"

#define SIZE 6000

struct scene {
	struct ib_device *hca;
	struct link *link;
	struct buffer *mine, *peers;
};

static struct scene scene_create(struct test *t, enum dma_data_direction dir)
{
	struct scene s = { .hca = t->hca[0] };

	check(t, !ib_uses_virt_dma(s.hca));
	s.link = link_create(t, NULL);
	s.mine = buffer_create(t, &s.link->a, SIZE, dir);
	s.peers = buffer_create(t, &s.link->b, SZ_8K, DMA_BIDIRECTIONAL);
	return s;
}

static enum ib_wc_status send_mine(struct test *t, struct scene *s, u32 length)
{
	struct ib_sge receive = buffer_sge(s->peers, s->peers->size);

	post_receive(t, &s->link->b, &receive);
	return run_send(t, &s->link->a, buffer_sge(s->mine, length));
}

static enum ib_wc_status receive_mine(struct test *t, struct scene *s)
{
	struct ib_sge receive = buffer_sge(s->mine, SIZE);

	post_receive(t, &s->link->a, &receive);
	run_send(t, &s->link->b, buffer_sge(s->peers, SIZE));
	return next_completion(t, &s->link->a).status;
}

static void no_mistake(struct test *t)
{
	struct scene s = scene_create(t, DMA_FROM_DEVICE);

	check_eq(t, receive_mine(t, &s), IB_WC_SUCCESS);
	buffer_unmap(s.mine);
	check(t, !memcmp(s.mine->cpu, s.peers->cpu, SIZE));
}

static void read_without_sync(struct test *t)
{
	struct scene s = scene_create(t, DMA_FROM_DEVICE);

	check_eq(t, receive_mine(t, &s), IB_WC_SUCCESS);
	check(t, memcmp(s.mine->cpu, s.peers->cpu, 100));

	ib_dma_sync_single_for_cpu(s.hca, s.mine->dma + 4000, 200, DMA_FROM_DEVICE);
	check(t, !memcmp(s.mine->cpu + 4000, s.peers->cpu + 4000, 200));
	check(t, memcmp(s.mine->cpu + 3900, s.peers->cpu + 3900, 100));
	check(t, memcmp(s.mine->cpu + 4200, s.peers->cpu + 4200, 100));
}

static void write_without_sync(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);
	u8 old = s.mine->cpu[0];

	s.mine->cpu[0] = ~old;
	check_eq(t, send_mine(t, &s, SIZE), IB_WC_SUCCESS);
	check_eq(t, buffer_for_cpu(s.peers)[0], old);

	ib_dma_sync_single_for_device(s.hca, s.mine->dma, SIZE, DMA_TO_DEVICE);
	check_eq(t, send_mine(t, &s, SIZE), IB_WC_SUCCESS);
	check(t, !memcmp(buffer_for_cpu(s.peers), s.mine->cpu, SIZE));
}

static void send_after_unmap(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);

	buffer_unmap(s.mine);
	check_eq(t, send_mine(t, &s, SIZE), IB_WC_LOC_PROT_ERR);
}

/* What a receive ring does when it unmaps a slot's new buffer in place of its old one. */
static void receive_after_unmap(struct test *t)
{
	struct scene s = scene_create(t, DMA_FROM_DEVICE);

	buffer_unmap(s.mine);
	check_eq(t, receive_mine(t, &s), IB_WC_LOC_PROT_ERR);
}

static void send_virtual_address(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);

	buffer_unmap(s.mine);
	s.mine->dma = (uintptr_t)s.mine->cpu;
	check_eq(t, send_mine(t, &s, SIZE), IB_WC_LOC_PROT_ERR);
}

static void send_past_the_end(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);

	check_eq(t, send_mine(t, &s, SIZE + 1), IB_WC_LOC_PROT_ERR);
}

static void unmap_under_an_mr(struct test *t)
{
	struct scene s = scene_create(t, DMA_BIDIRECTIONAL);
	struct ib_mr *mr = buffer_expose(t, s.mine, ALL_ACCESS);

	check_eq(t, run_rdma(t, IB_WR_RDMA_READ, s.peers, SIZE, mr->iova, mr->rkey), IB_WC_SUCCESS);
	buffer_unmap(s.mine);
	check(t, run_rdma(t, IB_WR_RDMA_READ, s.peers, SIZE, mr->iova, mr->rkey) != IB_WC_SUCCESS);
}

static void receive_into_to_device(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);

	check_eq(t, receive_mine(t, &s), IB_WC_LOC_PROT_ERR);
}

static void send_from_from_device(struct test *t)
{
	struct scene s = scene_create(t, DMA_FROM_DEVICE);

	check_eq(t, send_mine(t, &s, SIZE), IB_WC_LOC_PROT_ERR);
}

/* The second unmap must not take a newer mapping with it. */
static void unmap_twice(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);
	struct buffer *old = s.mine;

	buffer_unmap(old);
	s.mine = buffer_create(t, &s.link->a, SIZE, DMA_TO_DEVICE);
	buffer_unmap(old);
	check_eq(t, send_mine(t, &s, SIZE), IB_WC_SUCCESS);
}

static void unmap_in_the_middle(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);

	ib_dma_unmap_single(s.hca, s.mine->dma + 40, SIZE - 40, DMA_TO_DEVICE);
	check_eq(t, send_mine(t, &s, SIZE), IB_WC_SUCCESS);
}

static void unmap_wrong_size(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);

	ib_dma_unmap_single(s.hca, s.mine->dma, SIZE - 1, DMA_TO_DEVICE);
	s.mine->mapped = false;
}

static void unmap_wrong_direction(struct test *t)
{
	struct scene s = scene_create(t, DMA_FROM_DEVICE);

	ib_dma_unmap_single(s.hca, s.mine->dma, SIZE, DMA_TO_DEVICE);
	s.mine->mapped = false;
}

static void sync_after_unmap(struct test *t)
{
	struct scene s = scene_create(t, DMA_FROM_DEVICE);

	buffer_unmap(s.mine);
	buffer_for_cpu(s.mine);
}

static void sync_past_the_end(struct test *t)
{
	struct scene s = scene_create(t, DMA_FROM_DEVICE);

	ib_dma_sync_single_for_cpu(s.hca, s.mine->dma + 1, SIZE, DMA_FROM_DEVICE);
}

static void sync_wrong_direction(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);

	ib_dma_sync_single_for_cpu(s.hca, s.mine->dma, SIZE, DMA_FROM_DEVICE);
}

static void never_unmap(struct test *t)
{
	scene_create(t, DMA_FROM_DEVICE).mine->mapped = false;
}

/* For fail_every = 3: no QP, so the only other mappings are the MAD layer's. */
static void every_third_fails(struct test *t)
{
	struct buffer *buffer = buffer_alloc(t, NULL, SIZE);
	struct ib_device *hca = t->hca[0];
	int round, failures = 0;
	struct scatterlist sg;

	sg_init_one(&sg, buffer->cpu, SIZE);
	for (round = 0; round < 150; round++) {
		u64 addr = ib_dma_map_single(hca, buffer->cpu, SIZE, DMA_TO_DEVICE);

		if (ib_dma_mapping_error(hca, addr))
			failures++;
		else
			ib_dma_unmap_single(hca, addr, SIZE, DMA_TO_DEVICE);

		if (ib_dma_map_sg(hca, &sg, 1, DMA_TO_DEVICE))
			ib_dma_unmap_sg(hca, &sg, 1, DMA_TO_DEVICE);
		else
			failures++;
	}
	check(t, failures >= 90 && failures <= 110);
}

/* Two pages in reverse order. Returns how many entries came back, which sent them correctly. */
static int send_list(struct test *t)
{
	struct scene s = scene_create(t, DMA_TO_DEVICE);
	struct buffer *pages = buffer_alloc(t, &s.link->a, 2 * PAGE_SIZE);
	struct scatterlist sg[2];
	u32 sent = 0;
	int i, count;

	sg_init_table(sg, 2);
	sg_set_buf(&sg[0], pages->cpu + 2 * PAGE_SIZE - SZ_1K, SZ_1K);
	sg_set_buf(&sg[1], pages->cpu, SZ_1K);
	count = ib_dma_map_sg(s.hca, sg, 2, DMA_TO_DEVICE);
	for (i = 0; i < count; sent += sg_dma_len(&sg[i++])) {
		struct ib_sge to = buffer_sge(s.peers, sg_dma_len(&sg[i]));
		struct ib_sge from = buffer_sge(pages, to.length);

		to.addr += sent;
		post_receive(t, &s.link->b, &to);
		from.addr = sg_dma_address(&sg[i]);
		run_send(t, &s.link->a, from);
	}
	ib_dma_unmap_sg(s.hca, sg, 2, DMA_TO_DEVICE);
	check(t, !memcmp(buffer_for_cpu(s.peers), sg_virt(&sg[0]), SZ_1K));
	check(t, !memcmp(s.peers->cpu + SZ_1K, sg_virt(&sg[1]), SZ_1K));
	return count;
}

static void count_on_unmerged_entries(struct test *t)
{
	check_eq(t, send_list(t), 2);
}

const struct test_case dma_cases[] = {
	CASE(no_mistake),
	CASE(read_without_sync),
	CASE(write_without_sync),
	CASE(send_after_unmap),
	CASE(receive_after_unmap),
	CASE(send_virtual_address),
	CASE(send_past_the_end),
	CASE(unmap_under_an_mr),
	CASE(receive_into_to_device),
	CASE(send_from_from_device),
	CASE(unmap_twice),
	CASE(unmap_in_the_middle),
	CASE(unmap_wrong_size),
	CASE(unmap_wrong_direction),
	CASE(sync_after_unmap),
	CASE(sync_past_the_end),
	CASE(sync_wrong_direction),
	CASE(never_unmap),
	CASE(every_third_fails),
	CASE(count_on_unmerged_entries),
	{}
};
