// SPDX-License-Identifier: GPL-2.0
/* <softib/wq.h>, compiled here, against what the kernel grants and maps. */
#include <netinet/in.h>
#include <softib/wq.h>

#include "../lib/harness.h"

static const uint32_t depths[] = { 0, 1, 2, 63, 64, 1000 };
static const uint32_t sge_counts[] = { 0, 1, 4, 5, 21, SOFTIB_MAX_SGE };
static const uint32_t inline_sizes[] = { 0, 1, 72, 73, 329, SOFTIB_MAX_INLINE };

static bool ring_is(const struct rings *rings, int i, const struct softib_wq_geometry *geo)
{
	const struct rxe_queue_buf *ring = rings->ring[i].addr;
	size_t page = getpagesize();

	return ring->log2_elem_size == geo->stride_shift && ring->index_mask == geo->mask &&
	       rings->ring[i].size == (geo->bytes + page - 1) / page * page;
}

static struct ibv_qp *create_qp(struct end *end, struct ibv_qp_cap *cap)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = end->send_cq,
		.recv_cq = end->recv_cq,
		.qp_type = end->qp->qp_type,
		.cap = *cap,
	};
	struct ibv_qp *qp = ibv_create_qp(end->pd, &attr);

	*cap = attr.cap;
	return qp;
}

FIXTURE(qp) {};
FIXTURE_SETUP(qp) {}
FIXTURE_TEARDOWN(qp) {}

FIXTURE_VARIANT(qp) {
	enum ibv_qp_type type;
	enum softib_wq_type queue;
};

FIXTURE_VARIANT_ADD(qp, rc) { IBV_QPT_RC, SOFTIB_WQ_SEND_RC };
FIXTURE_VARIANT_ADD(qp, uc) { IBV_QPT_UC, SOFTIB_WQ_SEND_UC };
FIXTURE_VARIANT_ADD(qp, ud) { IBV_QPT_UD, SOFTIB_WQ_SEND_UD };

static void check_grant(struct __test_metadata *_metadata, struct end *end,
			const struct rings *before, enum softib_wq_type queue,
			struct ibv_qp_cap cap)
{
	struct softib_wq_geometry sq, rq;
	struct ibv_qp_cap asked = cap, want;
	struct rings rings;
	struct ibv_qp *qp;

	ASSERT_EQ(0, softib_wq_geometry(&sq, queue, cap.max_send_wr, cap.max_send_sge,
					cap.max_inline_data));
	ASSERT_EQ(0, softib_wq_geometry(&rq, SOFTIB_WQ_RECV, cap.max_recv_wr, cap.max_recv_sge, 0));
	qp = create_qp(end, &cap);
	ASSERT_NE(NULL, qp);
	want = (struct ibv_qp_cap) { sq.depth, rq.depth, sq.max_sge, rq.max_sge, sq.max_inline };
	ASSERT_SAME(&cap, &want, sizeof(cap));
	ASSERT_TRUE(cap.max_send_wr >= asked.max_send_wr && cap.max_recv_wr >= asked.max_recv_wr &&
		    cap.max_send_sge >= asked.max_send_sge &&
		    cap.max_recv_sge >= asked.max_recv_sge &&
		    cap.max_inline_data >= asked.max_inline_data);

	rings = rings_since(before);
	ASSERT_EQ(2, rings.count);
	ASSERT_TRUE((ring_is(&rings, 0, &sq) && ring_is(&rings, 1, &rq)) ||
		    (ring_is(&rings, 1, &sq) && ring_is(&rings, 0, &rq)));
	ASSERT_EQ(0, ibv_destroy_qp(qp));

	qp = create_qp(end, &cap);
	ASSERT_NE(NULL, qp);
	ASSERT_SAME(&cap, &want, sizeof(cap));
	ASSERT_EQ(0, ibv_destroy_qp(qp));
}

/* Every pair of SGE count and inline size, with the depths in rotation. */
TEST_F(qp, sweep)
{
	const size_t n = ARRAY_SIZE(depths);
	struct rings before;
	struct end end;

	end_open(&end, "softib0", (struct options) { .type = variant->type });
	before = rings_since(NULL);
	for (size_t s = 0; s < ARRAY_SIZE(sge_counts); s++)
		for (size_t i = 0; i < ARRAY_SIZE(inline_sizes); i++)
			check_grant(_metadata, &end, &before, variant->queue, (struct ibv_qp_cap) {
				depths[(s + i) % n], depths[(s + 2 * i) % n],
				sge_counts[s], sge_counts[i], inline_sizes[i],
			});
	check_grant(_metadata, &end, &before, variant->queue,
		    (struct ibv_qp_cap) { SOFTIB_MAX_WR, SOFTIB_MAX_WR, 1, 1, 0 });
}

/* Sends with every granted SGE, or every granted inline byte, into every granted SGE. */
static bool largest_arrives(struct pair *p, bool use_inline)
{
	uint32_t skip = p->a.qp->qp_type == IBV_QPT_UD ? GRH_BYTES : 0;
	uint32_t length = use_inline ? p->a.cap.max_inline_data : p->a.cap.max_send_sge;
	struct ibv_send_wr *wr = request(&p->a, IBV_WR_SEND, length);
	uint32_t count = p->b.cap.max_recv_sge;
	uint8_t want[SOFTIB_MAX_INLINE];

	/* Each entry but the first takes one byte, and gaps keep the entries apart. */
	p->b.sge[0] = sge_at(&p->b, 0, skip + length - (length >= count ? count - 1 : 0));
	for (uint32_t i = 1; i < count; i++)
		p->b.sge[i] = sge_at(&p->b, 4 * KIB + 2 * i, 1);
	receive_sges(&p->b, 0, p->b.sge, count);

	fill(p->a.buf, 2 * KIB);
	memcpy(want, p->a.buf, length);
	wr->send_flags |= use_inline ? IBV_SEND_INLINE : 0;
	for (uint32_t i = 0; !use_inline && i < length; i++) {
		wr->sg_list[i] = sge_at(&p->a, 2 * i, 1);
		wr->num_sge = i + 1;
		want[i] = p->a.buf[2 * i];
	}
	if (run(&p->a, wr) || completion(p->b.recv_cq).byte_len != skip + length)
		return false;

	for (uint32_t head = p->b.sge[0].length - skip, i = head; i < length; i++)
		p->b.buf[skip + i] = p->b.buf[4 * KIB + 2 * (i - head + 1)];
	return !memcmp(p->b.buf + skip, want, length);
}

TEST_F(qp, largest_request_in_every_slot)
{
	static const struct options shapes[] = {
		{ .sges = 1, .inline_bytes = 1 },
		{ .sges = 5, .inline_bytes = 1 },
		{ .sges = SOFTIB_MAX_SGE, .inline_bytes = SOFTIB_MAX_INLINE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		struct options options = shapes[i];
		struct pair p;

		options.type = variant->type;
		options.depth = 15;
		pair_open(&p, options);
		for (int use_inline = 0; use_inline < 2; use_inline++)
			for (uint32_t slot = 0; slot <= p.a.cap.max_send_wr; slot++)
				ASSERT_TRUE(largest_arrives(&p, use_inline));
	}
}

TEST_F(qp, beyond_the_limits)
{
	static const uint32_t excess[] = { 0x10000000, 0x7fffffff, 0x80000000, 0xffffffff };
	static const struct ibv_qp_cap limits = {
		SOFTIB_MAX_WR, SOFTIB_MAX_WR, SOFTIB_MAX_SGE, SOFTIB_MAX_SGE, SOFTIB_MAX_INLINE,
	};
	struct end end;

	end_open(&end, "softib0", (struct options) { .type = variant->type });
	for (size_t field = 0; field < 5; field++) {
		for (size_t i = 0; i <= ARRAY_SIZE(excess); i++) {
			struct ibv_qp_cap cap = { 1, 1, 1, 1, 0 };

			((uint32_t *)&cap)[field] = i ? excess[i - 1] :
							((uint32_t *)&limits)[field] + 1;
			ASSERT_EQ(NULL, create_qp(&end, &cap));
			ASSERT_EQ(EINVAL, errno);
		}
	}
}

TEST(room_for_an_atomic_is_a_minimum_not_an_addition)
{
	struct softib_wq_geometry rc, uc;
	struct ibv_qp_cap cap = { 1, 1 };
	struct pair p;

	for (uint32_t bytes = 16; bytes <= SOFTIB_MAX_INLINE; bytes++) {
		ASSERT_EQ(0, softib_wq_geometry(&rc, SOFTIB_WQ_SEND_RC, 1, 0, bytes));
		ASSERT_EQ(0, softib_wq_geometry(&uc, SOFTIB_WQ_SEND_UC, 1, 0, bytes));
		ASSERT_EQ(uc.stride_shift, rc.stride_shift);
	}

	pair_create(&p, (struct options) {});
	p.a.qp = create_qp(&p.a, &cap);
	ASSERT_NE(NULL, p.a.qp);
	ends_introduce(&p.a, &p.b);
	pair_connect(&p);
	for (uint32_t slot = 0; slot <= cap.max_send_wr; slot++) {
		request(&p.a, IBV_WR_ATOMIC_FETCH_AND_ADD, 8)->wr.atomic.compare_add = 1;
		ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
		ASSERT_EQ(*(uint64_t *)p.a.buf + 1, *(uint64_t *)p.b.buf);
	}
}

TEST(srqs_and_cqs)
{
	struct softib_wq_geometry geo;
	struct rings before, rings;
	struct end end;

	end_open(&end, "softib0", (struct options) {});
	before = rings_since(NULL);
	for (size_t i = 1; i < ARRAY_SIZE(depths); i++) {
		struct ibv_srq_init_attr init = { .attr = { depths[i], sge_counts[i] } };
		struct ibv_srq *srq = ibv_create_srq(end.pd, &init);
		struct ibv_cq *cq;

		ASSERT_EQ(0, softib_wq_geometry(&geo, SOFTIB_WQ_RECV, depths[i], sge_counts[i], 0));
		ASSERT_NE(NULL, srq);
		rings = rings_since(&before);
		ASSERT_TRUE(rings.count == 1 && ring_is(&rings, 0, &geo));
		ASSERT_EQ(geo.depth, init.attr.max_wr);
		ASSERT_EQ(geo.max_sge, init.attr.max_sge);
		ASSERT_EQ(0, ibv_destroy_srq(srq));

		ASSERT_EQ(0, softib_cq_geometry(&geo, depths[i], sizeof(struct ib_uverbs_wc)));
		cq = ibv_create_cq(end.context, depths[i], NULL, NULL, 0);
		ASSERT_NE(NULL, cq);
		rings = rings_since(&before);
		ASSERT_TRUE(rings.count == 1 && ring_is(&rings, 0, &geo));
		ASSERT_EQ(geo.depth, cq->cqe);
		ASSERT_EQ(0, ibv_destroy_cq(cq));
	}
}

TEST(the_advertised_limits_are_the_real_ones)
{
	struct ibv_srq_init_attr deep = { .attr = { SOFTIB_MAX_WR + 1, 1 } };
	struct ibv_srq_init_attr wide = { .attr = { 1, SOFTIB_MAX_SGE + 1 } };
	struct ibv_device_attr attr;
	struct end end;

	end_open(&end, "softib0", (struct options) {});
	ASSERT_EQ(0, ibv_query_device(end.context, &attr));
	ASSERT_EQ(SOFTIB_MAX_WR, attr.max_qp_wr);
	ASSERT_EQ(SOFTIB_MAX_WR, attr.max_srq_wr);
	ASSERT_EQ(SOFTIB_MAX_SGE, attr.max_sge);
	ASSERT_EQ(SOFTIB_MAX_SGE, attr.max_srq_sge);
	ASSERT_EQ(SOFTIB_MAX_CQE, attr.max_cqe);

	ASSERT_TRUE(!ibv_create_srq(end.pd, &deep) && errno == EINVAL);
	ASSERT_TRUE(!ibv_create_srq(end.pd, &wide) && errno == EINVAL);
	ASSERT_TRUE(!ibv_create_cq(end.context, attr.max_cqe + 1, NULL, NULL, 0) &&
		    errno == EINVAL);
	ASSERT_TRUE(!ibv_create_cq(end.context, -1, NULL, NULL, 0) && errno == EINVAL);
	ASSERT_TRUE(!ibv_create_cq(end.context, 0, NULL, NULL, 0) && errno == EINVAL);
}

TEST_HARNESS_MAIN
