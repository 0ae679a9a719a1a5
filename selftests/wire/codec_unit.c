// SPDX-License-Identifier: GPL-2.0
/*
 * sources: drivers/softib/proto/packet.c
 */
#include "kselftest_harness.h"
#include "random_packet.h"

#define PACKETS 20000

/*
 * An RDMA READ request as an adapter sent it, from a Wireshark listing that Chuck Lever posted to
 * linux-rdma on 19 November 2018, in "xprtrdma: Plant XID in on-the-wire RDMA offset (FRWR)". The
 * listing omits the PSN and two flags, which were solved for from the ICRC; the VCRC then matched
 * unaided.
 */
TEST(both_crcs_agree_with_hardware)
{
	static const u8 wire[] = {
		0x00, 0x02, 0x00, 0x0b, 0x00, 0x0a, 0x00, 0x05,
		0x0c, 0x40, 0xff, 0xff, 0x00, 0x00, 0x02, 0x40, 0x80, 0x9e, 0x78, 0x2d,
		0x9a, 0x19, 0x5f, 0x87, 0xd8, 0x79, 0xe0, 0x00, 0x70, 0x01, 0x03, 0x7a,
		0x00, 0x00, 0x0f, 0xaf, 0xd4, 0x92, 0xa3, 0xe1, 0x87, 0x36,
	};
	struct softib_hdr hdr;

	ASSERT_EQ(0, softib_wire_decode(&hdr, wire, sizeof(wire)));
	ASSERT_EQ(SOFTIB_RC | SOFTIB_READ_REQUEST, hdr.opcode);
	ASSERT_EQ(5, hdr.slid);
	ASSERT_EQ(11, hdr.dlid);
	ASSERT_EQ(0x240, hdr.dest_qpn);
	ASSERT_EQ(11104011393315758080ULL, hdr.va);
	ASSERT_EQ(1879114618, hdr.rkey);
	ASSERT_EQ(4015, hdr.dma_len);
}

TEST(the_vcrc_of_every_length_is_that_of_a_shift_register)
{
	u8 bytes[SOFTIB_MAX_WIRE_BYTES];
	uint64_t seed = test_seed();
	u16 crc = 0xffff;

	random_fill(&seed, bytes, sizeof(bytes));
	for (u32 len = 0; len < sizeof(bytes); len++) {
		ASSERT_EQ((u16)~crc, softib_vcrc(bytes, len));
		crc ^= bytes[len];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xd008 : 0);
	}
}

TEST(every_packet_makes_the_round_trip)
{
	uint64_t seed = test_seed();

	for (int i = 0; i < PACKETS; i++) {
		u8 wire[SOFTIB_MAX_WIRE_BYTES];
		struct softib_hdr sent, got;
		u32 len = random_packet(&seed, &sent, wire, SOFTIB_MAX_MTU);

		ASSERT_EQ(2, len % 4);
		ASSERT_EQ(0, softib_wire_decode(&got, wire, len));
		ASSERT_EQ(0, memcmp(&sent, &got, sizeof(got)));
	}
}

TEST(every_flipped_bit_and_every_cut_is_caught)
{
	uint64_t seed = test_seed();

	for (int i = 0; i < 200; i++) {
		u8 wire[SOFTIB_MAX_WIRE_BYTES];
		struct softib_hdr hdr;
		u32 len = random_packet(&seed, &hdr, wire, 64);

		for (u32 bit = 0; bit < 8 * len; bit++) {
			wire[bit / 8] ^= 1 << bit % 8;
			ASSERT_EQ(-EBADMSG, softib_wire_decode(&hdr, wire, len));
			wire[bit / 8] ^= 1 << bit % 8;
		}
		while (len--)
			ASSERT_NE(0, decode_exactly(&hdr, wire, len));
	}
}

/* As when a switch corrupts a packet and then gives it a good VCRC. */
TEST(the_icrc_covers_the_payload_but_not_the_vl)
{
	uint64_t seed = test_seed();

	for (int i = 0; i < 1000; i++) {
		u8 wire[SOFTIB_MAX_WIRE_BYTES];
		struct softib_hdr hdr, got;
		u32 len = random_packet(&seed, &hdr, wire, 64);

		wire[0] ^= 0x10;
		repair_vcrc(wire, len);
		ASSERT_EQ(0, softib_wire_decode(&got, wire, len));
		ASSERT_EQ(hdr.vl ^ 1, got.vl);

		wire[len - SOFTIB_VCRC_BYTES - SOFTIB_ICRC_BYTES - 1] ^= 1;
		repair_vcrc(wire, len);
		ASSERT_EQ(-EBADMSG, softib_wire_decode(&got, wire, len));
	}
}

TEST(damaged_headers_with_good_crcs_are_refused_or_consistent)
{
	uint64_t seed = test_seed();
	int refused = 0;

	for (int i = 0; i < PACKETS; i++) {
		u8 wire[SOFTIB_MAX_WIRE_BYTES];
		struct softib_hdr hdr;
		u32 len = random_packet(&seed, &hdr, wire, 64);

		wire[random_below(&seed, softib_head_bytes(&hdr))] = random_u64(&seed);
		refused += !check_decoder(wire, len);
	}
	ASSERT_GT(refused, 0);
	ASSERT_LT(refused, PACKETS);
}

TEST_HARNESS_MAIN
