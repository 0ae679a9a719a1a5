// SPDX-License-Identifier: GPL-2.0
/*
 * A remote peer that sends what no requester would, with sound CRCs. softib1's cable must be a UDP
 * one on loopback, from port 4792 to port 4793. $KERNEL_LKEY and $KERNEL_ADDRESS name memory that
 * kernel QPs could reach.
 *
 * sources: drivers/softib/proto/packet.c drivers/softib/proto/tunnel.c
 */
#include <netinet/in.h>
#include <netinet/udp.h>
#include <sys/socket.h>

#include "lib/shim/kernel.h"

#include "../lib/harness.h"
#include "proto/packet.h"
#include "proto/tunnel.h"

#define PEER_PORT	4792
#define VICTIM_PORT	4793
#define SOCKET_BYTES	(8 * MIB)
/* The middle third of the victim's buffer is open to the peer. */
#define THIRD		(8 * KIB)
#define SECRET_BYTE	0xa7
#define FORGED_BYTE	0x22
#define MARKER_BYTE	0x33
#define BURST		12

enum key { OPEN, WRONG_TAG, STALE, LOCAL_ONLY, OTHER_PD, KERNEL, KEYS };

static struct pair p;
static struct end *const victim = &p.b;
static uint8_t *open_part;
static uint32_t keys[KEYS];
static int cable;

static uint32_t register_all(struct ibv_pd *pd, int access)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, victim->buf, victim->size, access);

	must(mr);
	return mr->rkey;
}

/* End a stays in RESET: it only lends its address. */
static void set_up(enum ibv_qp_type type)
{
	int bytes = SOCKET_BYTES;

	cable = socket(AF_INET, SOCK_RAW, IPPROTO_UDP);
	must(cable >= 0 && !setsockopt(cable, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof(bytes)));

	pair_create(&p, (struct options) { .type = type, .size = 3 * THIRD });
	open_part = victim->buf + THIRD;
	memset(victim->buf, SECRET_BYTE, victim->size);
	memset(open_part, 0, THIRD);

	keys[STALE] = victim->mr->rkey;
	must(!ibv_dereg_mr(victim->mr));
	victim->mr = ibv_reg_mr(victim->pd, open_part, THIRD, ALL_ACCESS);
	must(victim->mr);
	keys[OPEN] = victim->mr->rkey;
	keys[WRONG_TAG] = keys[OPEN] ^ 1;
	keys[LOCAL_ONLY] = register_all(victim->pd, IBV_ACCESS_LOCAL_WRITE);
	keys[OTHER_PD] = register_all(ibv_alloc_pd(victim->context), ALL_ACCESS);
	keys[KERNEL] = number_from("KERNEL_LKEY");

	victim->attr.timeout = 0;
	end_connect(victim);
}

static void restart(void)
{
	struct ibv_wc wc;

	must(!end_set_state(victim, IBV_QPS_RESET));
	while (ibv_poll_cq(victim->send_cq, 1, &wc) || ibv_poll_cq(victim->recv_cq, 1, &wc))
		;
	end_connect(victim);
}

/* The PSN in @hdr counts from the first that the victim uses. */
static void forge(struct softib_hdr hdr)
{
	struct sockaddr_in to = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct {
		struct udphdr udp;
		u8 body[2 * SOFTIB_MAX_WIRE_BYTES];
	} datagram = {};
	struct softib_tunnel_writer writer = {
		.buffer = datagram.body,
		.capacity = sizeof(datagram.body),
		.datagram_bytes = sizeof(datagram.body),
	};
	u8 wire[SOFTIB_MAX_WIRE_BYTES];

	hdr.slid = p.a.lid;
	hdr.dlid = victim->lid;
	hdr.dest_qpn = victim->qp->qp_num;
	hdr.pkey = 0xffff;
	hdr.qkey = QKEY;
	hdr.psn = (hdr.psn + victim->attr.rq_psn) & 0xffffff;
	memset(wire, FORGED_BYTE, sizeof(wire));
	must(softib_tunnel_write(&writer, wire, softib_wire_encode(&hdr, wire), 0));

	datagram.udp.source = htons(PEER_PORT);
	datagram.udp.dest = htons(VICTIM_PORT);
	datagram.udp.len = htons(sizeof(datagram.udp) + writer.len);
	must(sendto(cable, &datagram, ntohs(datagram.udp.len), 0, (void *)&to, sizeof(to)) > 0);
}

static bool holds_word_of(const void *data, size_t size, uint8_t value)
{
	uint8_t word[8];

	return memmem(data, size, memset(word, value, sizeof(word)), sizeof(word));
}

/* Reads what has crossed the cable, which must hold no secret. Tells whether it held the marker. */
static bool overhear(void)
{
	static uint8_t datagram[64 * KIB];
	bool marked = false;
	ssize_t size;

	while ((size = recv(cable, datagram, sizeof(datagram), MSG_DONTWAIT)) > 0) {
		must(!holds_word_of(datagram, size, SECRET_BYTE));
		marked |= holds_word_of(datagram, size, MARKER_BYTE);
	}
	return marked;
}

/* The cable keeps order, so whatever the victim has said comes before the marker. */
static bool secrets_are_safe(void)
{
	struct ibv_send_wr *wr;

	restart();
	memset(open_part, MARKER_BYTE, 8);
	wr = request(victim, IBV_WR_SEND, 8);
	wr->sg_list->addr = (uintptr_t)open_part;
	post(victim, wr);
	for (double limit = patience(); !overhear(); wait_more(limit))
		;
	return all_bytes(victim->buf, THIRD, SECRET_BYTE) &&
	       all_bytes(open_part + THIRD, THIRD, SECRET_BYTE);
}

/* The victim's own work, on the last @length bytes of the open part. */
static void offer_receive(uint32_t length)
{
	receive(victim, 0, 2 * THIRD - length, length);
}

static void ask(enum ibv_wr_opcode opcode, uint32_t length)
{
	struct ibv_send_wr *wr = request(victim, opcode, length);

	wr->sg_list->addr += 2 * THIRD - length;
	post(victim, wr);
}

TEST(sound_packets_are_obeyed)
{
	set_up(IBV_QPT_RC);
	forge((struct softib_hdr) {
		.opcode = SOFTIB_WRITE_ONLY, .payload_len = 8,
		.va = (uintptr_t)open_part, .rkey = keys[OPEN], .dma_len = 8,
	});
	for (double limit = patience(); !all_bytes(open_part, 8, FORGED_BYTE); wait_more(limit))
		;

	memset(open_part, MARKER_BYTE, 8);
	forge((struct softib_hdr) {
		.opcode = SOFTIB_READ_REQUEST, .psn = 1,
		.va = (uintptr_t)open_part, .rkey = keys[OPEN], .dma_len = 8,
	});
	for (double limit = patience(); !overhear(); wait_more(limit))
		;
	ASSERT_EQ(IBV_QPS_RTS, end_state(victim));
}

FIXTURE(lie) {};
FIXTURE_SETUP(lie) {}
FIXTURE_TEARDOWN(lie) {}

/* In each packet, va counts back from the end of the open part, and rkey is an enum key. */
FIXTURE_VARIANT(lie) {
	const char *counter;
	int count;
	struct softib_hdr packets[2];
};

#define PACKET(operation, ...) { .opcode = SOFTIB_##operation, __VA_ARGS__ }

FIXTURE_VARIANT_ADD(lie, more_than_announced) {
	"packet_length", 1, { PACKET(WRITE_ONLY, .va = 8, .dma_len = 8, .payload_len = 64) }
};

FIXTURE_VARIANT_ADD(lie, data_for_an_empty_range) {
	"packet_length", 1, { PACKET(WRITE_ONLY, .rkey = STALE, .payload_len = 64) }
};

FIXTURE_VARIANT_ADD(lie, a_write_that_runs_on) {
	"packet_length", 2, {
		PACKET(WRITE_FIRST, .va = MTU + 8, .dma_len = MTU + 8, .payload_len = MTU),
		PACKET(WRITE_MIDDLE, .psn = 1, .payload_len = MTU),
	}
};

FIXTURE_VARIANT_ADD(lie, a_write_continued_after_its_end) {
	"opcode_sequence", 2, {
		PACKET(WRITE_ONLY, .va = 8, .dma_len = 8, .payload_len = 8),
		PACKET(WRITE_LAST, .psn = 1, .payload_len = 64),
	}
};

FIXTURE_VARIANT_ADD(lie, a_send_that_becomes_a_write) {
	"opcode_sequence", 2, {
		PACKET(SEND_FIRST, .payload_len = MTU),
		PACKET(WRITE_LAST, .psn = 1, .payload_len = 64),
	}
};

FIXTURE_VARIANT_ADD(lie, a_packet_above_the_mtu) {
	"packet_length", 1, { PACKET(SEND_FIRST, .payload_len = 2 * MTU) }
};

FIXTURE_VARIANT_ADD(lie, a_read_of_4_gib) {
	"packet_length", 1, { PACKET(READ_REQUEST, .va = 8, .dma_len = UINT32_MAX) }
};

FIXTURE_VARIANT_ADD(lie, a_read_repeated_elsewhere) {
	"key_range", 2, {
		PACKET(READ_REQUEST, .va = 8, .dma_len = 8),
		PACKET(READ_REQUEST, .dma_len = 64),
	}
};

FIXTURE_VARIANT_ADD(lie, a_read_repeated_with_a_local_key) {
	"key_rights", 2, {
		PACKET(READ_REQUEST, .va = 8, .dma_len = 8),
		PACKET(READ_REQUEST, .rkey = LOCAL_ONLY, .dma_len = 64),
	}
};

FIXTURE_VARIANT_ADD(lie, a_wide_atomic_write) {
	"packet_length", 1, { PACKET(ATOMIC_WRITE, .va = 8, .dma_len = 8, .payload_len = 64) }
};

FIXTURE_VARIANT_ADD(lie, an_answer_longer_than_the_read) {
	"bad_response", 1, { PACKET(READ_RESPONSE_ONLY, .payload_len = 64) }
};

FIXTURE_VARIANT_ADD(lie, an_atomics_answer_to_a_read) {
	"bad_response", 1, { PACKET(ATOMIC_ACKNOWLEDGE) }
};

TEST_F(lie, fails_the_qp_and_reaches_nothing)
{
	struct watch refusal;

	set_up(IBV_QPT_RC);
	refusal = watch(victim, variant->counter);
	offer_receive(MTU);
	ask(IBV_WR_RDMA_READ, 4);
	for (int i = 0; i < variant->count; i++) {
		struct softib_hdr hdr = variant->packets[i];

		hdr.va = (uintptr_t)open_part + THIRD - hdr.va;
		hdr.rkey = keys[hdr.rkey];
		forge(hdr);
	}
	ASSERT_TRUE(counted(&refusal));
	for (double limit = patience(); end_state(victim) != IBV_QPS_ERR; wait_more(limit))
		;
	ASSERT_TRUE(secrets_are_safe());
}

static uint32_t random_length(uint64_t *random)
{
	static const uint32_t lengths[] = { 0, 1, 8, 8, 64, MTU - 1, MTU, MTU, MTU + 1, 4 * MTU };

	return lengths[random_below(random, ARRAY_SIZE(lengths))];
}

/* Mostly plausible, so that a burst gets into the middle of a message before it goes wrong. */
static struct softib_hdr random_header(uint64_t *random, enum softib_service service, uint32_t psn)
{
	struct softib_hdr hdr = { .psn = psn, .ack_req = random_below(random, 2) };
	const bool wild = !random_below(random, 4);
	u16 flags;

	do {
		hdr.opcode = service | random_below(random, 32);
		flags = softib_opcode_flags(hdr.opcode);
	} while (!flags || (!wild && !psn && !(flags & SOFTIB_IS_FIRST)));

	if (flags & SOFTIB_HAS_PAYLOAD)
		hdr.payload_len = wild || flags & SOFTIB_IS_LAST ? random_length(random) : MTU;
	hdr.dma_len = flags & SOFTIB_IS_WRITE ? hdr.payload_len : 0;
	if (wild || !hdr.dma_len || !(flags & SOFTIB_IS_LAST))
		hdr.dma_len += random_length(random);
	hdr.rkey = keys[wild ? random_below(random, KEYS) : OPEN];
	hdr.invalidate_rkey = keys[random_below(random, KEYS)];
	hdr.va = (uintptr_t)open_part + (random_below(random, 2) ? THIRD - hdr.dma_len : 0);
	hdr.swap_add = 1;
	if (!wild)
		return hdr;

	hdr.va += ((int)random_below(random, 5) - 2) * (int)random_length(random);
	if (hdr.rkey == keys[KERNEL] && random_below(random, 2))
		hdr.va = number_from("KERNEL_ADDRESS");
	if (!random_below(random, 4))
		hdr.dma_len = random_u64(random) >> 32 >> random_below(random, 32);
	hdr.psn += random_below(random, 4) - 2;
	hdr.syndrome = random_u64(random);
	hdr.has_grh = !random_below(random, 8);
	return hdr;
}

FIXTURE(nonsense) {};
FIXTURE_SETUP(nonsense) {}
FIXTURE_TEARDOWN(nonsense) {}

FIXTURE_VARIANT(nonsense) {
	enum ibv_qp_type type;
	enum softib_service service;
	const char *counter;		/* shows that the packets got far enough */
};

FIXTURE_VARIANT_ADD(nonsense, rc) { IBV_QPT_RC, SOFTIB_RC, "key_range" };
FIXTURE_VARIANT_ADD(nonsense, uc) { IBV_QPT_UC, SOFTIB_UC, "key_range" };
FIXTURE_VARIANT_ADD(nonsense, ud) { IBV_QPT_UD, SOFTIB_UD, "receive_too_short" };

static void burst(uint64_t *random, enum softib_service service)
{
	uint32_t requests = 0, responses = 0;

	restart();
	for (int i = 0; i < BURST / 2; i++)
		offer_receive(random_below(random, 4) ? THIRD : random_length(random));
	if (service == SOFTIB_RC) {
		ask(IBV_WR_RDMA_READ, random_length(random));
		ask(IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	}
	for (int i = 0; i < BURST; i++) {
		struct softib_hdr hdr = random_header(random, service, requests);

		if (softib_opcode_flags(hdr.opcode) & SOFTIB_IS_RESPONSE)
			hdr.psn += responses++ - requests;
		else
			requests++;
		forge(hdr);
	}
	overhear();
}

TEST_F(nonsense, reaches_only_what_its_key_opens)
{
	int rounds = atoi(getenv("FORGED_ROUNDS") ?: "100");
	uint64_t random = test_seed();
	struct watch refusal;

	set_up(variant->type);
	refusal = watch(victim, variant->counter);
	while (rounds-- > 0)
		burst(&random, variant->service);
	for (double limit = patience(); !watched(&refusal); wait_more(limit))
		burst(&random, variant->service);
	ASSERT_TRUE(holds_word_of(open_part, THIRD, FORGED_BYTE));
	ASSERT_TRUE(secrets_are_safe());
}

TEST_HARNESS_MAIN
