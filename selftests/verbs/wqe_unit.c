// SPDX-License-Identifier: GPL-2.0
/* sources: drivers/softib/verbs/wqe.c drivers/softib/queue/work.c */
#include "kselftest_harness.h"
#include "lib/random.h"
#include "wqe_model.h"

#define SLOTS 100000

static int count_accepted(bool (*check)(struct input in))
{
	uint64_t random = test_seed();
	uint8_t bytes[300];
	int accepted = 0;

	for (int i = 0; i < SLOTS; i++) {
		random_fill(&random, bytes, sizeof(bytes));
		accepted += check((struct input) { bytes, sizeof(bytes) });
	}
	return accepted;
}

TEST(random_send_slots_follow_the_rules)
{
	int accepted = count_accepted(check_send_wqe);

	ASSERT_GT(accepted, SLOTS / 5);
	ASSERT_LT(accepted, SLOTS * 4 / 5);
}

TEST(random_receive_slots_follow_the_rules)
{
	int accepted = count_accepted(check_recv_wqe);

	ASSERT_GT(accepted, SLOTS / 2);
	ASSERT_LT(accepted, SLOTS);
}

static void check_geometry(struct __test_metadata *_metadata, enum softib_wq_type type, u32 depth,
			   u32 sges, u32 bytes)
{
	size_t head = type == SOFTIB_WQ_RECV ? sizeof(struct rxe_recv_wqe) :
					       sizeof(struct rxe_send_wqe);
	u32 least_sges = sges ?: type == SOFTIB_WQ_SEND_RC;
	struct softib_wq_geometry geo, again;
	u64 stride;

	ASSERT_EQ(0, softib_wq_geometry(&geo, type, depth, sges, bytes));
	stride = 1 << geo.stride_shift;
	ASSERT_TRUE(geo.depth >= depth && geo.max_sge >= least_sges && geo.max_inline >= bytes);
	ASSERT_TRUE(head + geo.max_sge * sizeof(struct rxe_sge) <= stride);
	ASSERT_TRUE(head + geo.max_inline <= stride);
	ASSERT_TRUE(head + least_sges * sizeof(struct rxe_sge) > stride / 2 ||
		    head + bytes > stride / 2);
	ASSERT_EQ(sizeof(struct rxe_queue_buf) + (geo.depth + 1) * stride, geo.bytes);

	ASSERT_EQ(0, softib_wq_geometry(&again, type, geo.depth, geo.max_sge, geo.max_inline));
	ASSERT_EQ(0, memcmp(&geo, &again, sizeof(geo)));
}

TEST(every_geometry_is_the_least_that_fits_and_is_stable)
{
	uint64_t random = test_seed();

	for (int type = SOFTIB_WQ_SEND_RC; type <= SOFTIB_WQ_RECV; type++)
		for (u32 sges = 0; sges <= SOFTIB_MAX_SGE; sges++)
			for (u32 n = 0; n <= SOFTIB_MAX_INLINE; n++)
				check_geometry(_metadata, type,
					       SOFTIB_MAX_WR >> random_below(&random, 17), sges,
					       type == SOFTIB_WQ_RECV ? 0 : n);
}

TEST_HARNESS_MAIN
