// SPDX-License-Identifier: GPL-2.0
/* sources: drivers/connectx/wqe.c drivers/softib/queue/work.c */
#include "kselftest_harness.h"
#include "lib/random.h"
#include "wqe_model.h"

#define REQUESTS 50000

TEST(random_requests_are_refused_or_sound)
{
	uint64_t random = test_seed();
	uint8_t bytes[1200];
	int accepted = 0;

	for (int i = 0; i < REQUESTS; i++) {
		random_fill(&random, bytes, sizeof(bytes));
		accepted += check_send((struct input) { bytes, sizeof(bytes) });
		check_receive((struct input) { bytes, sizeof(bytes) });
	}
	ASSERT_GT(accepted, REQUESTS / 10);
	ASSERT_LT(accepted, REQUESTS * 9 / 10);
}

TEST_HARNESS_MAIN
