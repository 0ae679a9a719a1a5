// SPDX-License-Identifier: GPL-2.0
/*
 * The core may hold back an agent's sends while many of them await a response:
 * 16 for the SA class. It exempts its own RMPP, and so ours must be exempt too.
 */
#include "kselftest_harness.h"

#include "mad/lib/parameters.h"
#include "mad/lib/umad.h"

/* Enough for a second lane, and for more than any lane's allowance. */
#define REQUESTS	300
#define LENGTH		1000
#define WAIT_MS		10000

FIXTURE(crowd) {};

FIXTURE_VARIANT(crowd) {
	enum agent_flags flags;
	int length;
};

FIXTURE_VARIANT_ADD(crowd, kernel_rmpp) { KERNEL_RMPP, LENGTH };
FIXTURE_VARIANT_ADD(crowd, user_rmpp) { USER_RMPP, MAD_BYTES };

FIXTURE_SETUP(crowd)
{
	override_parameter("softib_mad", "segment_timeout_ms", PATIENCE_MS);
	override_parameter("softib_mad", "total_timeout_ms", 10 * PATIENCE_MS);
}

FIXTURE_TEARDOWN(crowd)
{
	restore_parameters();
}

/* The last request is a plain one. The peer answers none. */
TEST_F_TIMEOUT(crowd, waiting_requests_hold_up_no_other, 300)
{
	int peer = open_agent("softib1", CLASS_SA, SERVER | variant->flags);
	int ours = open_agent("softib0", CLASS_SA, variant->flags);

	for (int tid = 0; tid <= REQUESTS; tid++) {
		int length = tid < REQUESTS ? variant->length : MAD_BYTES;
		struct message *request = new_message(CLASS_SA, METHOD_SET, tid,
						      port_attribute("softib1", "lid"), length);
		struct message *heard;

		request->hdr.timeout_ms = 10 * PATIENCE_MS;
		if (tid == REQUESTS)
			request->rmpp_flags = 0;
		ASSERT_EQ(0, send_message(ours, request, length));
		heard = receive_message(peer, WAIT_MS, NULL);
		ASSERT_NE(NULL, heard) TH_LOG("request %d was held back", tid);
		ASSERT_EQ(tid, low_tid(heard));
		free(heard);
		free(request);
	}
}

TEST_HARNESS_MAIN
