// SPDX-License-Identifier: GPL-2.0
/* sources: drivers/softib/mem/map_sg.c */
#include "kselftest_harness.h"
#include "lib/random.h"
#include "sgmap_model.h"

#define LISTS 20000

TEST(offset_skips_a_whole_page)
{
	struct scatterlist sg = { 0x70000, 8192 };
	unsigned int offset = 6144;
	struct softib_sgmap map;
	u64 pages[2];

	softib_sgmap_init(&map, pages, 2, 4096);
	ASSERT_EQ(1, softib_map_sg(&map, &sg, 1, &offset));
	ASSERT_EQ(1, map.npages);
	ASSERT_EQ(0x71000, pages[0]);
	ASSERT_EQ(0x70000 + 6144, map.iova);
	ASSERT_EQ(2048, map.length);
	ASSERT_EQ(0, offset);
}

TEST(a_full_mr_says_where_to_carry_on)
{
	struct scatterlist sg = { 0x70100, 10000 };
	unsigned int offset = 10;
	struct softib_sgmap map;
	u64 page;

	softib_sgmap_init(&map, &page, 1, 4096);
	ASSERT_EQ(0, softib_map_sg(&map, &sg, 1, &offset));
	ASSERT_EQ(0xf00, offset);
	ASSERT_EQ(0xf00 - 10, map.length);
}

TEST(longer_than_4_gib)
{
	struct scatterlist sg[] = { { 1, 0xffffffff }, { 1ULL << 40, 0xffffffff } };
	struct softib_sgmap map;
	u64 pages[4];

	softib_sgmap_init(&map, pages, 4, 1U << 31);
	ASSERT_EQ(2, softib_map_sg(&map, sg, 2, NULL));
	ASSERT_EQ(2 * 0xffffffffULL, map.length);
	ASSERT_EQ((1ULL << 40) + (1U << 31), pages[3]);
}

TEST(bad_arguments)
{
	struct scatterlist sg = { 0, 100 };
	unsigned int offset = 101;
	struct softib_sgmap map;
	u64 page;

	softib_sgmap_init(&map, &page, 1, 4096);
	ASSERT_EQ(-EINVAL, softib_map_sg(&map, &sg, 1, &offset));
	ASSERT_EQ(-EINVAL, softib_map_sg(&map, &sg, 0, NULL));
	softib_sgmap_init(&map, &page, 1, 3000);
	ASSERT_EQ(-EINVAL, softib_map_sg(&map, &sg, 1, NULL));
	softib_sgmap_init(&map, &page, 0, 4096);
	ASSERT_EQ(-ENOMEM, softib_map_sg(&map, &sg, 1, NULL));
}

TEST(random_lists_match_the_model)
{
	uint64_t random = test_seed();
	uint8_t bytes[80];
	int chained = 0;

	for (int i = 0; i < LISTS; i++) {
		random_fill(&random, bytes, sizeof(bytes));
		chained += check_sgmap((struct input) { bytes, sizeof(bytes) }) > 1;
	}
	ASSERT_GT(chained, LISTS / 4);
	ASSERT_LT(chained, LISTS * 9 / 10);
}

TEST_HARNESS_MAIN
