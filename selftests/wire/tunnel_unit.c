// SPDX-License-Identifier: GPL-2.0
/* sources: drivers/softib/proto/tunnel.c */
#include "kselftest_harness.h"
#include <linux/minmax.h>

#include "lib/random.h"
#include "proto/tunnel.h"

#define BATCH_BYTES 20000

static u32 delivered, damaged, last_number;
static struct softib_hello heard;

/* A packet's number decides its length and its bytes. */
static u32 make_packet(u32 number, u8 *wire)
{
	uint64_t seed = number;
	u32 span = number % 2 ? 40 : SOFTIB_MAX_WIRE_BYTES - SOFTIB_MIN_WIRE_BYTES + 1;
	u32 len = SOFTIB_MIN_WIRE_BYTES + random_below(&seed, span);

	random_fill(&seed, wire, len);
	memcpy(wire, &number, sizeof(number));
	return len;
}

static void got_packet(struct softib_tunnel_reader *reader, const u8 *wire, u32 len, u8 hops)
{
	u8 expected[SOFTIB_MAX_WIRE_BYTES];

	memcpy(&last_number, wire, sizeof(last_number));
	delivered++;
	damaged += make_packet(last_number, expected) != len || memcmp(wire, expected, len) ||
		   hops != (u8)last_number;
}

static void got_hello(struct softib_tunnel_reader *reader, const struct softib_hello *hello)
{
	heard = *hello;
}

/* Sends packets 0 to @count - 1, losing or repeating @percent of the datagrams each. */
static bool send_stream(uint64_t *seed, u32 count, u32 percent)
{
	struct softib_tunnel_reader reader = { .packet = got_packet };
	struct softib_tunnel_writer writer = { .buffer = malloc(BATCH_BYTES), .sequence = 65000 };
	u8 wire[SOFTIB_MAX_WIRE_BYTES];
	bool all_read = true;

	writer.capacity = BATCH_BYTES;
	for (u32 number = 0; number < count;) {
		u32 size = 512 + random_below(seed, 2000);

		writer.len = 0;
		writer.datagram_bytes = size;
		while (number < count &&
		       softib_tunnel_write(&writer, wire, make_packet(number, wire), number))
			number++;

		for (u32 at = 0; at < writer.len; at += size) {
			u32 dice = random_below(seed, 100);

			for (int copies = (dice >= percent) + (dice >= 100 - percent); copies--;)
				all_read &= softib_tunnel_read(&reader, writer.buffer + at,
							       min(size, writer.len - at));
		}
	}
	free(writer.buffer);
	return all_read;
}

TEST(a_sound_path_delivers_every_packet)
{
	uint64_t seed = test_seed();

	ASSERT_TRUE(send_stream(&seed, 20000, 0));
	ASSERT_EQ(20000, delivered);
	ASSERT_EQ(19999, last_number);
	ASSERT_EQ(0, damaged);
}

TEST(a_lossy_path_loses_whole_packets_only)
{
	uint64_t seed = test_seed();

	ASSERT_TRUE(send_stream(&seed, 20000, 10));
	ASSERT_GT(delivered, 14000);
	ASSERT_LT(delivered, 19500);
	ASSERT_EQ(0, damaged);
}

TEST(a_hello_has_the_documented_bytes)
{
	static const u8 expected[] = "IB\1\1\0\x14\0\0\0\0\1\2\3\4\5\6\7\x8\x3\x3f";
	struct softib_hello hello = { 0x01020304, 0x05060708, 0x03, 0x3f };
	struct softib_tunnel_reader reader = { .hello = got_hello };
	u8 datagram[SOFTIB_TUNNEL_HELLO_BYTES];

	softib_tunnel_write_hello(&hello, datagram);
	ASSERT_EQ(0, memcmp(datagram, expected, sizeof(datagram)));
	for (u32 len = 0; len < sizeof(datagram); len++)
		ASSERT_FALSE(softib_tunnel_read(&reader, datagram, len));
	ASSERT_EQ(0, heard.session);
	ASSERT_TRUE(softib_tunnel_read(&reader, datagram, sizeof(datagram)));
	ASSERT_EQ(hello.echo, heard.echo);
	ASSERT_EQ(hello.speeds, heard.speeds);
}

TEST(nonsense_is_refused)
{
	static const char bad[][16] = {
		"XB\1\2\0\x10\0\0\0\x0a\0\x20",		/* magic */
		"IB\2\2\0\x10\0\0\0\x0a\0\x20",		/* version */
		"IB\1\3\0\x10\0\0\0\x0a\0\x20",		/* type */
		"IB\1\2\0\x11\0\0\0\x0a\0\x20",		/* truncated */
		"IB\1\2\0\x10\0\0\0\x09\0\x20",		/* starts in the header */
		"IB\1\2\0\x10\0\0\0\x10\0\x20",		/* starts beyond the end */
		"IB\1\2\0\x10\0\0\0\x0a\0\x02",		/* too short a packet */
		"IB\1\2\0\x10\0\0\0\x0a\xff\xff",	/* too long a packet */
	};
	static const char good[16] = "IB\1\2\0\x10\0\0\0\x0a\0\x20";
	struct softib_tunnel_reader reader = {};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ASSERT_FALSE(softib_tunnel_read(&reader, (const u8 *)bad[i], sizeof(bad[i])));
	ASSERT_TRUE(softib_tunnel_read(&reader, (const u8 *)good, sizeof(good)));
}

static void say(const struct softib_training *from, struct softib_training *to, u32 now)
{
	softib_training_hear(to, &(struct softib_hello){ from->session, from->peer }, now);
}

static void converse(struct softib_training *ends, u32 now)
{
	for (int i = 0; i < 6; i++)
		say(&ends[i % 2], &ends[!(i % 2)], now);
}

TEST(training_recovers_from_anything_and_both_ends_notice)
{
	struct softib_training ends[2] = { { .session = 7 }, { .session = 0xfffffff0 } };
	uint64_t seed = test_seed();
	u32 now = 0xffff0000;

	for (int round = 0; round < 10000; round++) {
		u32 before[2];

		converse(ends, now);
		ASSERT_TRUE(ends[0].up && ends[1].up);
		before[0] = ends[0].session;
		before[1] = ends[1].session;

		for (int events = random_below(&seed, 8); events--;) {
			int end = random_below(&seed, 2), what = random_below(&seed, 4);

			now += random_below(&seed, SOFTIB_HELLO_TIMEOUT_MS);
			if (what == 0)
				softib_training_restart(&ends[end]);
			else if (what == 1)
				softib_training_expire(&ends[end], now);
			else
				say(&ends[end], &ends[!end], now);
		}
		converse(ends, now);
		ASSERT_EQ(ends[0].session == before[0], ends[1].session == before[1]);
	}
}

TEST(a_link_needs_both_directions_and_ends_with_silence)
{
	struct softib_training ends[2] = { { .session = 1 }, { .session = 2 } };

	say(&ends[0], &ends[1], 0);
	say(&ends[0], &ends[1], 0);
	ASSERT_FALSE(ends[1].up);
	converse(ends, 0);
	softib_training_expire(&ends[0], SOFTIB_HELLO_TIMEOUT_MS - 1);
	ASSERT_TRUE(ends[0].up);
	softib_training_expire(&ends[0], SOFTIB_HELLO_TIMEOUT_MS);
	ASSERT_FALSE(ends[0].up);
}

TEST(a_late_hello_cannot_take_the_link_down_unnoticed)
{
	struct softib_training ends[2] = { { .session = 1 }, { .session = 2 } };
	const struct softib_training earlier = ends[1];

	converse(ends, 0);
	say(&earlier, &ends[0], 0);
	ASSERT_FALSE(ends[0].up);
	ASSERT_NE(1, ends[0].session);
}

TEST_HARNESS_MAIN
