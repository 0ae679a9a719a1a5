// SPDX-License-Identifier: GPL-2.0
/* What the HCA reports is what it allows. The script gives it small limits with --like. */
#include "../lib/harness.h"

FIXTURE(limit) {
	struct pair p;
	struct ibv_device_attr most;
};

FIXTURE_SETUP(limit)
{
	pair_create(&self->p, (struct options) {});
	must(!ibv_query_device(self->p.a.context, &self->most));
}

FIXTURE_TEARDOWN(limit) {}

static bool qp_fits(struct end *end, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = end->send_cq, .recv_cq = end->recv_cq, .cap = cap, .qp_type = IBV_QPT_RC,
	};

	return ibv_create_qp(end->pd, &attr);
}

TEST_F(limit, sizes)
{
	const uint32_t depth = self->most.max_qp_wr, sges = self->most.max_sge;
	struct end *a = &self->p.a;

	ASSERT_TRUE(qp_fits(a, (struct ibv_qp_cap) { depth, depth, sges, sges, 188 }));
	ASSERT_FALSE(qp_fits(a, (struct ibv_qp_cap) { .max_send_wr = depth + 1 }));
	ASSERT_FALSE(qp_fits(a, (struct ibv_qp_cap) { .max_recv_wr = depth + 1 }));
	ASSERT_FALSE(qp_fits(a, (struct ibv_qp_cap) { .max_send_sge = sges + 1 }));
	ASSERT_FALSE(qp_fits(a, (struct ibv_qp_cap) { .max_recv_sge = sges + 1 }));
	ASSERT_FALSE(qp_fits(a, (struct ibv_qp_cap) { .max_inline_data = 189 }));
	ASSERT_NE(NULL, ibv_create_cq(a->context, self->most.max_cqe, NULL, NULL, 0));
	ASSERT_EQ(NULL, ibv_create_cq(a->context, self->most.max_cqe + 1, NULL, NULL, 0));
	ASSERT_EQ(NULL, ibv_reg_mr(a->pd, a->buf, self->most.max_mr_size + 1,
				   IBV_ACCESS_ON_DEMAND));
}

/* The kernel has a few of its own. */
TEST_F(limit, counts)
{
	int qps = 0, pds = 0;

	while (qp_fits(&self->p.a, (struct ibv_qp_cap) {}))
		qps++;
	ASSERT_TRUE(errno == ENOMEM && qps < self->most.max_qp && qps > self->most.max_qp - 10);
	while (ibv_alloc_pd(self->p.a.context))
		pds++;
	ASSERT_TRUE(errno == ENOMEM && pds < self->most.max_pd && pds > self->most.max_pd - 10);
}

TEST_F(limit, paths_and_messages)
{
	struct end *a = &self->p.a;

	must(!end_move(a, IBV_QPS_INIT));
	a->attr.max_dest_rd_atomic = self->most.max_qp_rd_atom + 1;
	ASSERT_EQ(EINVAL, end_move(a, IBV_QPS_RTR));
	a->attr.max_dest_rd_atomic--;
	a->attr.path_mtu = IBV_MTU_4096;
	ASSERT_EQ(EINVAL, end_move(a, IBV_QPS_RTR));
	a->attr.path_mtu = IBV_MTU_2048;
	self->p.b.attr.path_mtu = IBV_MTU_2048;
	pair_connect(&self->p);
	ASSERT_EQ(IBV_WC_SUCCESS, perform(a, IBV_WR_RDMA_WRITE, 32768));
	ASSERT_EQ(IBV_WC_LOC_LEN_ERR, perform(a, IBV_WR_RDMA_WRITE, 32769));
}

TEST_HARNESS_MAIN
