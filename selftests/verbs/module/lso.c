// SPDX-License-Identifier: GPL-2.0
/* Large TCP sends on a datagram QP, as IPoIB posts them. */
#include <linux/sizes.h>
#include <net/ip.h>
#include <net/tcp.h>

#include "link.h"

#define MSS		1001
#define LENGTH		4500
#define DATAGRAMS	DIV_ROUND_UP(LENGTH, MSS)
#define SLOT		SZ_2K

struct frame {
	__be16 type, reserved;
	struct iphdr ip;
	struct tcphdr tcp;
};

struct large_send {
	struct link *link;
	struct buffer *source, *target;
	u32 posted, taken;
};

static struct large_send prepare(struct test *t)
{
	const struct link_options options = { .datagram = true, .offloads = true };
	struct link *link = link_create(t, &options);

	return (struct large_send) {
		.link = link,
		.source = buffer_create(t, &link->a, SZ_8K, DMA_TO_DEVICE),
		.target = buffer_create(t, &link->b, SZ_16K, DMA_FROM_DEVICE),
	};
}

static void add_receive(struct test *t, struct large_send *s, u32 length)
{
	struct ib_sge sge = buffer_sge(s->target, length);

	sge.addr += s->posted++ * SLOT;
	post_receive(t, &s->link->b, &sge);
}

static void send_large(struct test *t, struct large_send *s, u32 qkey, u32 seq)
{
	struct frame frame = {
		.type = htons(ETH_P_IP),
		.ip = { .version = 4, .ihl = 5, .protocol = IPPROTO_TCP },
		.tcp = { .seq = htonl(seq), .doff = 5, .psh = 1 },
	};
	struct ib_sge sge = buffer_sge(s->source, LENGTH);
	struct ib_ud_wr wr = {
		.wr = { .opcode = IB_WR_LSO, .send_flags = IB_SEND_IP_CSUM, .sg_list = &sge,
			.num_sge = 1 },
		.ah = s->link->a.ah,
		.header = &frame,
		.hlen = sizeof(frame),
		.mss = MSS,
		.remote_qpn = s->link->b.qp->qp_num,
		.remote_qkey = qkey,
	};

	check_eq(t, run_request(t, &s->link->a, &wr.wr), IB_WC_SUCCESS);
}

/* The next receive holds that datagram of a send from sequence number 0. */
static void expect(struct test *t, struct large_send *s, u32 index)
{
	const u32 len = min(LENGTH - index * MSS, MSS + 0U), tcp_len = sizeof(struct tcphdr) + len;
	const struct ib_wc wc = next_completion(t, &s->link->b);
	const struct frame *frame = (const void *)buffer_for_cpu(s->target) + s->taken++ * SLOT +
				    sizeof(struct ib_grh);

	test_context(t, "datagram %u", index);
	check_eq(t, wc.status, IB_WC_SUCCESS);
	check_eq(t, wc.byte_len, sizeof(struct ib_grh) + sizeof(*frame) + len);
	check_eq(t, ntohl(frame->tcp.seq), index * MSS);
	check_eq(t, frame->tcp.psh, index == DATAGRAMS - 1);
	check_eq(t, ntohs(frame->ip.tot_len), sizeof(frame->ip) + tcp_len);
	check(t, !ip_fast_csum(&frame->ip, frame->ip.ihl));
	check(t, !tcp_v4_check(tcp_len, 0, 0, csum_partial(&frame->tcp, tcp_len, 0)));
	check(t, !memcmp(frame + 1, s->source->cpu + index * MSS, len));
}

static void cut_into_datagrams(struct test *t)
{
	struct large_send s = prepare(t);
	u32 i;

	for (i = 0; i < DATAGRAMS; i++)
		add_receive(t, &s, SLOT);
	send_large(t, &s, LINK_QKEY, 0);
	for (i = 0; i < DATAGRAMS; i++)
		expect(t, &s, i);
}

static void wrong_qkey(struct test *t)
{
	struct large_send s = prepare(t);

	add_receive(t, &s, SLOT);
	send_large(t, &s, LINK_QKEY + 1, 77);
	send_large(t, &s, LINK_QKEY, 0);
	expect(t, &s, 0);
}

/* Only the last datagram fits the second receive. */
static void short_receive(struct test *t)
{
	struct large_send s = prepare(t);

	add_receive(t, &s, SLOT);
	add_receive(t, &s, sizeof(struct ib_grh) + sizeof(struct frame) + MSS - 1);
	send_large(t, &s, LINK_QKEY, 0);
	expect(t, &s, 0);
	expect(t, &s, DATAGRAMS - 1);
}

/* The pseudo-header has the route's last address, unless the packet has already got there. */
static void source_route(struct test *t)
{
	const __be32 next_hop = htonl(0xc0000201), last = htonl(0xc0000202);
	struct large_send s = prepare(t);
	struct routed_frame {
		__be16 type, reserved;
		struct iphdr ip;
		u8 nop, option, length, pointer;
		__be32 route;
		struct tcphdr tcp;
	} frame = {
		.type = htons(ETH_P_IP),
		.ip = { .version = 4, .ihl = 7, .protocol = IPPROTO_TCP, .daddr = next_hop,
			.tot_len = htons(sizeof(frame) - offsetof(struct routed_frame, ip)) },
		.nop = IPOPT_NOOP, .option = IPOPT_LSRR, .length = 7, .route = last,
		.tcp.doff = 5,
	};
	struct ib_sge sge = buffer_sge(s.source, sizeof(frame));
	struct ib_ud_wr wr = {
		.wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_IP_CSUM,
			.sg_list = &sge, .num_sge = 1 },
		.ah = s.link->a.ah,
		.remote_qpn = s.link->b.qp->qp_num,
		.remote_qkey = LINK_QKEY,
	};
	const struct routed_frame *got;

	for (frame.pointer = 4; frame.pointer <= 8; frame.pointer += 4) {
		memcpy(s.source->cpu, &frame, sizeof(frame));
		ib_dma_sync_single_for_device(s.link->a.hca, s.source->dma, sizeof(frame),
					      DMA_TO_DEVICE);
		add_receive(t, &s, SLOT);
		check_eq(t, run_request(t, &s.link->a, &wr.wr), IB_WC_SUCCESS);
		check_eq(t, next_completion(t, &s.link->b).status, IB_WC_SUCCESS);
		got = (const void *)buffer_for_cpu(s.target) + s.taken++ * SLOT +
		      sizeof(struct ib_grh);
		check(t, !tcp_v4_check(sizeof(got->tcp), 0, frame.pointer == 4 ? last : next_hop,
				       csum_partial(&got->tcp, sizeof(got->tcp), 0)));
	}
}

const struct test_case lso_cases[] = {
	CASE(source_route),
	CASE(cut_into_datagrams),
	CASE(wrong_qkey),
	CASE(short_receive),
	{}
};
