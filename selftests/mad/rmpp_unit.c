// SPDX-License-Identifier: GPL-2.0
/*
 * The two RMPP machines, joined by a simulated cable that loses, repeats and reorders.
 *
 * sources: drivers/mad/rmpp/protocol.c
 */
#include <errno.h>

#include "kselftest_harness.h"
#include "lib/random.h"

#include "mad/rmpp/protocol.h"

#define MAX_SEGMENTS	700
#define MAX_IN_FLIGHT	8192
#define SEGMENT_MS	100
#define NEVER		UINT64_MAX

static const u32 class_headers[] = { 40, 56, 64 };

struct flight {
	struct rmpp_header header;
	u64 arrival;
	bool to_receiver;
};

struct run {
	struct rmpp_tx_config tx_config;
	struct rmpp_rx_config rx_config;
	u32 loss, duplication, reordering;	/* percent */
	u32 lose_packet;			/* counted from 1, or 0 */
	uint64_t seed;

	struct rmpp_tx tx;
	struct rmpp_rx rx;
	u64 now;
	struct flight flights[MAX_IN_FLIGHT];	/* by arrival */
	u32 in_flight;
	bool stored[MAX_SEGMENTS + 1];

	u32 packets, data_packets, longest_burst, timeouts;
	u32 deliveries, violations;
};

static struct run *new_run(u32 header_bytes, u32 data_bytes, u32 window, u32 retries)
{
	static struct run run;

	memset(&run, 0, sizeof(run));
	run.tx_config = (struct rmpp_tx_config){
		.header_bytes = header_bytes,
		.length = header_bytes + data_bytes,
		.segment_ms = SEGMENT_MS,
		.total_ms = 1000000,
		.retries = retries,
	};
	run.rx_config = (struct rmpp_rx_config){
		.header_bytes = header_bytes,
		.max_length = UINT32_MAX,
		.window = window,
		.total_ms = 1000000,
		.linger_ms = 100 * SEGMENT_MS,
	};
	run.rx.state = RMPP_RX_CLOSED;
	return &run;
}

static bool chance(struct run *run, u32 percent)
{
	return random_below(&run->seed, 100) < percent;
}

static void launch(struct run *run, const struct rmpp_header *header, bool to_receiver)
{
	u64 arrival = run->now + 1;
	u32 i = run->in_flight;

	if (i == MAX_IN_FLIGHT) {
		run->violations++;
		return;
	}
	if (chance(run, run->reordering))
		arrival += random_below(&run->seed, 2 * SEGMENT_MS);
	for (run->in_flight++; i && run->flights[i - 1].arrival > arrival; i--)
		run->flights[i] = run->flights[i - 1];
	run->flights[i] = (struct flight){ *header, arrival, to_receiver };
}

static void transmit(struct run *run, const struct rmpp_header *header, bool to_receiver)
{
	run->violations += rmpp_check_header(header) != RMPP_OK;
	if (++run->packets == run->lose_packet || chance(run, run->loss))
		return;
	launch(run, header, to_receiver);
	if (chance(run, run->duplication))
		launch(run, header, to_receiver);
}

static void drain(struct run *run)
{
	struct rmpp_header header;
	u32 burst = 0;

	while (rmpp_tx_next(&run->tx, &header)) {
		burst += header.type == RMPP_DATA;
		transmit(run, &header, true);
	}
	run->data_packets += burst;
	if (burst > run->longest_burst)
		run->longest_burst = burst;
	while (rmpp_rx_next(&run->rx, &header))
		transmit(run, &header, false);
}

static void arrive_at_receiver(struct run *run, const struct rmpp_header *header)
{
	if (run->rx.state == RMPP_RX_CLOSED && header->type == RMPP_DATA && header->segment == 1) {
		rmpp_rx_start(&run->rx, &run->rx_config, run->now);
		memset(run->stored, 0, sizeof(run->stored));
	}
	if (!rmpp_rx_input(&run->rx, header, run->now))
		return;

	run->violations += run->stored[header->segment];
	run->stored[header->segment] = true;
	if (run->rx.state != RMPP_RX_COMPLETE)
		return;

	run->deliveries++;
	run->violations += run->rx.length != run->tx_config.length;
	for (u32 segment = 1; segment <= run->tx.count; segment++)
		run->violations += !run->stored[segment];
}

static bool step(struct run *run)
{
	u64 tx_due = run->tx.state == RMPP_TX_CLOSED ? NEVER : run->tx.deadline;
	u64 rx_due = run->rx.state == RMPP_RX_CLOSED ? NEVER : run->rx.deadline;
	struct flight next = run->flights[0];

	if (run->in_flight && next.arrival <= tx_due && next.arrival <= rx_due) {
		memmove(run->flights, run->flights + 1, --run->in_flight * sizeof(next));
		run->now = next.arrival;
		if (next.to_receiver)
			arrive_at_receiver(run, &next.header);
		else
			rmpp_tx_input(&run->tx, &next.header, run->now);
	} else if (tx_due < rx_due) {
		run->now = tx_due;
		run->timeouts++;
		rmpp_tx_expire(&run->tx, run->now);
	} else if (rx_due != NEVER) {
		run->now = rx_due;
		rmpp_rx_expire(&run->rx, run->now);
	} else {
		return false;
	}
	return true;
}

/* Ends only when both machines have closed and the cable is empty. */
static void simulate(struct run *run)
{
	rmpp_tx_start(&run->tx, &run->tx_config, run->now);
	do
		drain(run);
	while (step(run));
}

static bool succeeded(const struct run *run)
{
	return !run->tx.error && run->deliveries == 1 && !run->violations;
}

TEST(every_length_arrives_with_no_packet_repeated)
{
	for (int class = 0; class < 3; class++)
		for (u32 bytes = 0; bytes < 1500; bytes++) {
			u32 per_segment = rmpp_segment_bytes(class_headers[class]);
			struct run *run = new_run(class_headers[class], bytes, 4, 0);

			simulate(run);
			ASSERT_TRUE(succeeded(run));
			ASSERT_EQ(bytes ? (bytes + per_segment - 1) / per_segment : 1,
				  run->data_packets);
		}
}

TEST(a_whole_window_is_sent_at_once)
{
	for (u32 window = 1; window <= RMPP_MAX_WINDOW; window++) {
		struct run *run = new_run(56, 300 * 200, window, 0);

		simulate(run);
		ASSERT_TRUE(succeeded(run));
		ASSERT_EQ(window, run->longest_burst);
		ASSERT_EQ(300, run->data_packets);
	}
}

TEST(one_retry_survives_the_loss_of_any_one_packet)
{
	for (u32 lost = 1; lost < 400; lost++) {
		struct run *run = new_run(56, 300 * 200, 16, 1);

		run->lose_packet = lost;
		simulate(run);
		ASSERT_TRUE(succeeded(run));
	}
}

TEST(a_hole_is_repaired_with_one_segment_and_no_timeout)
{
	struct run *run = new_run(56, 300 * 200, 64, 0);

	run->lose_packet = 20;
	simulate(run);
	EXPECT_TRUE(succeeded(run));
	EXPECT_EQ(0, run->timeouts);
	EXPECT_EQ(301, run->data_packets);
}

static struct run *random_run(uint64_t *seed, u32 worst_percent, u32 retries)
{
	u32 header_bytes = class_headers[random_below(seed, 3)];
	u32 bytes = random_below(seed, MAX_SEGMENTS * 192) >> random_below(seed, 8);
	u32 window = 1 + random_below(seed, RMPP_MAX_WINDOW);
	struct run *run = new_run(header_bytes, bytes, window, retries);

	run->loss = random_below(seed, worst_percent);
	run->duplication = random_below(seed, worst_percent);
	run->reordering = random_below(seed, worst_percent);
	run->seed = random_u64(seed);
	return run;
}

TEST(enough_retries_always_deliver_once)
{
	uint64_t seed = test_seed();

	for (int i = 0; i < 1500; i++) {
		struct run *run = random_run(&seed, 20, 50);

		simulate(run);
		ASSERT_TRUE(succeeded(run))
			TH_LOG("run %d, error %d", i, run->tx.error);
	}
}

TEST(a_bad_cable_delivers_once_or_fails_cleanly)
{
	uint64_t seed = test_seed();
	int failures = 0;

	for (int i = 0; i < 1500; i++) {
		struct run *run = random_run(&seed, 60, i % 4);

		simulate(run);
		ASSERT_EQ(0, run->violations);
		ASSERT_LE(run->deliveries, 1);
		ASSERT_TRUE(run->tx.error || run->deliveries);
		failures += !!run->tx.error;
	}
	EXPECT_GT(failures, 100);
	EXPECT_LT(failures, 1400);
}

TEST(a_message_beyond_the_limit_is_stopped_at_its_first_segment)
{
	struct run *run = new_run(56, 10000, 16, 3);

	run->rx_config.max_length = run->tx_config.length - 1;
	simulate(run);
	EXPECT_EQ(-EREMOTEIO, run->tx.error);
	EXPECT_EQ(-EMSGSIZE, run->rx.error);
	EXPECT_EQ(1, run->data_packets);

	run = new_run(56, 10000, 16, 3);
	run->rx_config.max_length = run->tx_config.length;
	simulate(run);
	EXPECT_TRUE(succeeded(run));
}

TEST(either_total_timeout_ends_both_sides)
{
	struct run *run = new_run(56, 300 * 200, 1, 3);

	run->tx_config.total_ms = 50;
	simulate(run);
	EXPECT_EQ(-ETIMEDOUT, run->tx.error);
	EXPECT_EQ(-ECONNABORTED, run->rx.error);

	run = new_run(56, 300 * 200, 1, 3);
	run->rx_config.total_ms = 50;
	simulate(run);
	EXPECT_EQ(-ECONNABORTED, run->tx.error);
	EXPECT_EQ(-ETIMEDOUT, run->rx.error);
}

TEST(a_shut_window_is_probed_with_a_duplicate)
{
	struct rmpp_header header, ack = rmpp_make_header(RMPP_ACK, 1, 1);
	struct run *run = new_run(56, 1000, 1, 1);

	rmpp_tx_start(&run->tx, &run->tx_config, 0);
	ASSERT_TRUE(rmpp_tx_next(&run->tx, &header));
	rmpp_tx_input(&run->tx, &ack, 0);
	ASSERT_FALSE(rmpp_tx_next(&run->tx, &header));
	rmpp_tx_expire(&run->tx, SEGMENT_MS);
	ASSERT_TRUE(rmpp_tx_next(&run->tx, &header));
	EXPECT_EQ(1, header.segment);
	EXPECT_FALSE(rmpp_tx_next(&run->tx, &header));
}

TEST(a_segment_beyond_the_window_is_not_stored)
{
	struct rmpp_header data = rmpp_make_header(RMPP_DATA, 2, 0);
	struct run *run = new_run(56, 1000, 16, 1);

	rmpp_rx_start(&run->rx, &run->rx_config, 0);
	EXPECT_FALSE(rmpp_rx_input(&run->rx, &data, 0));
	EXPECT_EQ(RMPP_RX_RECEIVING, run->rx.state);
}

TEST_HARNESS_MAIN
