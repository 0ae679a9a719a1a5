// SPDX-License-Identifier: GPL-2.0
/*
 * sources: drivers/softib/proto/packet.c
 */
#include "kselftest_harness.h"
#include "random_packet.h"

#include <arpa/inet.h>

#define PACKETS 2000
#define FIELDS								\
	"lrh.vl lrh.sl lrh.dlid lrh.slid lrh.pktlen "			\
	"bth.opcode bth.se bth.m bth.padcnt bth.p_key bth.destqp bth.a " \
	"bth.psn grh.tclass grh.flowlabel grh.paylen grh.hoplmt deth.q_key deth.srcqp " \
	"reth.va reth.r_key reth.dmalen atomiceth.swapdt atomiceth.cmpdt " \
	"aeth.syndrome aeth.msn atomicacketh.origremdt immdt ieth grh.sgid grh.dgid"

static struct softib_hdr sent[PACKETS];

static void write_record(FILE *file, const u8 *wire, u32 len)
{
	u8 erf[16] = { [8] = 21, 4, (len + 16) >> 8, len + 16, 0, 0, len >> 8, len };

	fwrite((u32[]){ 0, 0, len + 16, len + 16 }, 16, 1, file);
	fwrite(erf, sizeof(erf), 1, file);
	fwrite(wire, len, 1, file);
}

static void write_pcap(FILE *file)
{
	uint64_t seed = test_seed();
	u8 wire[SOFTIB_MAX_WIRE_BYTES];

	fwrite((u32[]){ 0xa1b2c3d4, 0x40002, 0, 0, 65535, 197 }, 24, 1, file);
	for (int i = 0; i < PACKETS; i++) {
		u32 len;

		/* tshark lacks XRC's header and new opcodes, and takes QP0 and QP1 for MADs. */
		do {
			len = random_packet(&seed, &sent[i], wire, 64);
		} while (sent[i].opcode == SOFTIB_ATOMIC_WRITE || sent[i].opcode == SOFTIB_FLUSH ||
			 sent[i].xrc || sent[i].dest_qpn < 2);
		write_record(file, wire, len);
	}
	fclose(file);
}

/* Compares the next column, where the packet has that field. */
#define COLUMN(present, base, value) do {					\
	const char *text = strsep(&line, "\t");					\
										\
	ASSERT_NE(NULL, text);							\
	ASSERT_EQ(!!(present), *text != 0) TH_LOG("%s, opcode %#x", #value, h->opcode); \
	if (*text)								\
		ASSERT_EQ((u64)(value), strtoull(text, NULL, base)) TH_LOG("%s", #value); \
} while (0)

static void compare(struct __test_metadata *_metadata, const struct softib_hdr *h, char *line)
{
	u16 has = softib_opcode_flags(h->opcode);
	u8 gid[SOFTIB_GID_BYTES];

	COLUMN(1, 0, h->vl);
	COLUMN(1, 0, h->sl);
	COLUMN(1, 0, h->dlid);
	COLUMN(1, 0, h->slid);
	COLUMN(1, 0, softib_packet_bytes(h) / 4);
	COLUMN(1, 0, h->opcode);
	COLUMN(1, 0, h->solicited);
	COLUMN(1, 0, h->migrated);
	COLUMN(1, 0, -h->payload_len % 4);
	COLUMN(1, 0, h->pkey);
	COLUMN(1, 0, h->dest_qpn);
	COLUMN(1, 0, h->ack_req);
	COLUMN(1, 0, h->psn);
	COLUMN(h->has_grh, 0, h->grh.traffic_class);
	COLUMN(h->has_grh, 0, h->grh.flow_label);
	COLUMN(h->has_grh, 0, softib_packet_bytes(h) - 48);
	COLUMN(h->has_grh, 0, h->grh.hop_limit);
	COLUMN(has & SOFTIB_HAS_DETH, 0, h->qkey);
	COLUMN(has & SOFTIB_HAS_DETH, 0, h->src_qpn);
	COLUMN(has & (SOFTIB_HAS_RETH | SOFTIB_HAS_ATOMIC_ETH), 0, h->va);
	COLUMN(has & (SOFTIB_HAS_RETH | SOFTIB_HAS_ATOMIC_ETH), 0, h->rkey);
	COLUMN(has & SOFTIB_HAS_RETH, 0, h->dma_len);
	COLUMN(has & SOFTIB_HAS_ATOMIC_ETH, 0, h->swap_add);
	COLUMN(has & SOFTIB_HAS_ATOMIC_ETH, 0, h->compare);
	COLUMN(has & SOFTIB_HAS_AETH, 0, h->syndrome);
	COLUMN(has & SOFTIB_HAS_AETH, 0, h->msn);
	COLUMN(has & SOFTIB_HAS_ATOMIC_ACK, 0, h->original);
	COLUMN(has & SOFTIB_HAS_IMM, 16, ntohl(h->imm));
	COLUMN(has & SOFTIB_HAS_IETH, 16, h->invalidate_rkey);
	for (int i = 0; i < 2 * h->has_grh; i++) {
		ASSERT_EQ(1, inet_pton(AF_INET6, strsep(&line, "\t\n"), gid));
		ASSERT_EQ(0, memcmp(gid, i ? h->grh.dgid : h->grh.sgid, sizeof(gid)));
	}
}

TEST(tshark_reads_every_field_as_it_was_meant)
{
	char path[] = "/tmp/softib-XXXXXX", line[1024];
	FILE *decoded;
	int count = 0;

	write_pcap(fdopen(mkstemp(path), "w"));
	setenv("PCAP", path, 1);
	/* Newer versions print flags as words. */
	decoded = popen("tshark -r $PCAP -T fields -E occurrence=l $(printf -- '-e infiniband.%s ' "
			FIELDS ") 2>/dev/null | sed 's/True/1/g; s/False/0/g'; rm $PCAP", "r");
	while (fgets(line, sizeof(line), decoded))
		compare(_metadata, &sent[count++], line);
	pclose(decoded);
	ASSERT_EQ(PACKETS, count);
}

TEST_HARNESS_MAIN
