// SPDX-License-Identifier: GPL-2.0
/* QP states, the attributes that go with them, and objects that are still in use. */
#include "../lib/harness.h"

FIXTURE(qp) {};
FIXTURE_SETUP(qp) {}
FIXTURE_TEARDOWN(qp) {}

FIXTURE_VARIANT(qp) {
	struct options options;
};

FIXTURE_VARIANT_ADD(qp, rc) { { .type = IBV_QPT_RC } };
FIXTURE_VARIANT_ADD(qp, uc) { { .type = IBV_QPT_UC } };
FIXTURE_VARIANT_ADD(qp, ud) { { .type = IBV_QPT_UD } };

TEST_F(qp, each_step_needs_all_its_attributes)
{
	struct pair p;

	pair_create(&p, variant->options);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		int mask = end_mask(&p.a, state);

		if (state != IBV_QPS_RTS)
			ASSERT_EQ(EINVAL, end_move(&p.a, state + 1));
		p.a.attr.qp_state = state;
		for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1)
			if (mask & bit)
				ASSERT_EQ(EINVAL, ibv_modify_qp(p.a.qp, &p.a.attr, mask & ~bit));
		ASSERT_EQ(state - 1, end_state(&p.a));
		ASSERT_EQ(0, end_move(&p.a, state));
		ASSERT_EQ(state, end_state(&p.a));
	}
	ASSERT_EQ(EINVAL, end_set_state(&p.a, IBV_QPS_SQE));
}

TEST_F(qp, error_flushes_in_order_even_what_is_posted_later)
{
	struct pair p;

	pair_open(&p, variant->options);
	for (int i = 0; i < 3; i++)
		receive(&p.a, i, 0, KIB);
	ASSERT_EQ(0, end_set_state(&p.a, IBV_QPS_ERR));
	for (int i = 0; i < 5; i++) {
		struct ibv_wc wc;

		if (i >= 3)
			receive(&p.a, i, 0, KIB);
		wc = completion(p.a.recv_cq);
		ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, wc.status);
		ASSERT_EQ(i, wc.wr_id);
		ASSERT_EQ(p.a.qp->qp_num, wc.qp_num);
	}
	request(&p.a, IBV_WR_SEND, 1)->send_flags = 0;
	ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, run(&p.a, &p.a.wr));
	ASSERT_FALSE(event_pending(&p.a));
	ASSERT_EQ(EINVAL, end_set_state(&p.a, IBV_QPS_RTS));
}

TEST_F(qp, reset_forgets_work_without_completing_it)
{
	struct pair p;

	pair_open(&p, variant->options);
	ASSERT_TRUE(message_arrives(&p.a));
	receive(&p.b, 99, 0, 1);
	ASSERT_EQ(0, end_set_state(&p.b, IBV_QPS_RESET));
	ASSERT_TRUE(cq_empty(p.b.recv_cq));
	pair_reconnect(&p);
	ASSERT_TRUE(message_arrives(&p.a));
	ASSERT_TRUE(message_arrives(&p.b));
}

TEST_F(qp, sending_before_rts_is_refused)
{
	struct ibv_send_wr *bad;
	struct pair p;

	pair_open(&p, variant->options);
	ASSERT_EQ(0, end_set_state(&p.a, IBV_QPS_RESET));
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		ASSERT_EQ(EINVAL, ibv_post_send(p.a.qp, request(&p.a, IBV_WR_SEND, 1), &bad));
		ASSERT_EQ(0, end_move(&p.a, state));
	}
	/* None of the refused sends may go out now. */
	ASSERT_TRUE(message_arrives(&p.a));
	ASSERT_TRUE(cq_empty(p.a.send_cq));
}

TEST_F(qp, rtr_receives)
{
	struct pair p;

	pair_create(&p, variant->options);
	end_connect(&p.a);
	ASSERT_EQ(0, end_move(&p.b, IBV_QPS_INIT));
	ASSERT_EQ(0, end_move(&p.b, IBV_QPS_RTR));
	ASSERT_TRUE(message_arrives(&p.a));
	if (variant->options.type != IBV_QPT_UD)
		ASSERT_EQ(IBV_EVENT_COMM_EST, next_event(&p.b).event_type);
	ASSERT_TRUE(message_arrives(&p.a));
	ASSERT_FALSE(event_pending(&p.b));
}

static int drain(struct end *end)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };

	return ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY);
}

TEST_F(qp, sqd_holds_new_sends)
{
	struct pair p;

	pair_open(&p, variant->options);
	ASSERT_EQ(0, drain(&p.a));
	ASSERT_EQ(IBV_EVENT_SQ_DRAINED, next_event(&p.a).event_type);
	ASSERT_EQ(IBV_QPS_SQD, end_state(&p.a));

	receive(&p.b, 0, 0, KIB);
	post(&p.a, request(&p.a, IBV_WR_SEND, 1));
	ASSERT_TRUE(message_arrives(&p.b));
	ASSERT_TRUE(cq_empty(p.a.send_cq));
	ASSERT_TRUE(cq_empty(p.b.recv_cq));

	ASSERT_EQ(0, end_set_state(&p.a, IBV_QPS_RTS));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(p.a.send_cq).status);
	ASSERT_EQ(IBV_WC_SUCCESS, completion(p.b.recv_cq).status);
}

TEST(sqd_finishes_what_has_started)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct watch naks;
	struct pair p;

	pair_open(&p, (struct options) {});
	naks = watch(&p.b, "no_receive");
	post(&p.a, request(&p.a, IBV_WR_SEND, 1));
	ASSERT_TRUE(counted(&naks));
	ASSERT_EQ(0, drain(&p.a));
	ASSERT_EQ(0, ibv_query_qp(p.a.qp, &attr, IBV_QP_STATE, &init));
	ASSERT_EQ(1, attr.sq_draining);
	ASSERT_FALSE(event_pending(&p.a));

	receive(&p.b, 0, 0, KIB);
	ASSERT_EQ(IBV_EVENT_SQ_DRAINED, next_event(&p.a).event_type);
	ASSERT_FALSE(cq_empty(p.a.send_cq));
	ASSERT_EQ(0, ibv_query_qp(p.a.qp, &attr, IBV_QP_STATE, &init));
	ASSERT_EQ(0, attr.sq_draining);
}

TEST(uc_recovers_from_sqe)
{
	struct pair p;

	pair_open(&p, (struct options) { .type = IBV_QPT_UC });
	request(&p.a, IBV_WR_SEND, 3000)->sg_list->lkey ^= 0x40000000;
	ASSERT_EQ(IBV_WC_LOC_PROT_ERR, run(&p.a, &p.a.wr));
	ASSERT_EQ(IBV_QPS_SQE, end_state(&p.a));
	ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, perform(&p.a, IBV_WR_SEND, 1));
	ASSERT_TRUE(message_arrives(&p.b));
	ASSERT_EQ(0, end_set_state(&p.a, IBV_QPS_RTS));
	ASSERT_TRUE(message_arrives(&p.a));
}

TEST(query_returns_what_was_set)
{
	struct ibv_qp_attr got, *set;
	struct ibv_qp_init_attr init;
	struct pair p;

	pair_create(&p, (struct options) { .signal_all = true });
	set = &p.a.attr;
	end_use_grh(&p.a);
	set->ah_attr.sl = 2;
	set->sq_psn = 0x123456;
	set->retry_cnt = 5;
	set->max_rd_atomic = 4;
	end_connect(&p.a);

	ASSERT_EQ(0, ibv_query_qp(p.a.qp, &got, (IBV_QP_DEST_QPN << 1) - 1, &init));
	EXPECT_EQ(set->path_mtu, got.path_mtu);
	EXPECT_EQ(set->dest_qp_num, got.dest_qp_num);
	EXPECT_EQ(set->sq_psn, got.sq_psn);
	EXPECT_EQ(set->rq_psn, got.rq_psn);
	EXPECT_EQ(set->qp_access_flags, got.qp_access_flags);
	EXPECT_EQ(set->max_rd_atomic, got.max_rd_atomic);
	EXPECT_EQ(set->max_dest_rd_atomic, got.max_dest_rd_atomic);
	EXPECT_EQ(set->min_rnr_timer, got.min_rnr_timer);
	EXPECT_EQ(set->timeout, got.timeout);
	EXPECT_EQ(set->retry_cnt, got.retry_cnt);
	EXPECT_EQ(set->rnr_retry, got.rnr_retry);
	EXPECT_EQ(set->port_num, got.port_num);
	EXPECT_EQ(set->ah_attr.dlid, got.ah_attr.dlid);
	EXPECT_EQ(set->ah_attr.sl, got.ah_attr.sl);
	EXPECT_EQ(1, got.ah_attr.is_global);
	EXPECT_EQ(1, init.sq_sig_all);
	ASSERT_SAME(&set->ah_attr.grh.dgid, &got.ah_attr.grh.dgid, sizeof(union ibv_gid));
	ASSERT_SAME(&p.a.cap, &init.cap, sizeof(init.cap));
}

/* Whether the step to @state is refused, and changes nothing, while *@field is @value. */
static bool refuses(struct end *end, enum ibv_qp_state state, uint8_t *field, uint8_t value)
{
	uint8_t good = *field;
	int err;

	*field = value;
	err = end_move(end, state);
	*field = good;
	return err == EINVAL && end_state(end) == state - 1;
}

TEST(values_out_of_range)
{
	struct ibv_qp_attr *attr;
	struct pair p;

	pair_create(&p, (struct options) {});
	attr = &p.a.attr;
	EXPECT_TRUE(refuses(&p.a, IBV_QPS_INIT, &attr->port_num, 0));
	EXPECT_TRUE(refuses(&p.a, IBV_QPS_INIT, &attr->port_num, 2));
	attr->pkey_index = 0x7000;
	EXPECT_EQ(EINVAL, end_move(&p.a, IBV_QPS_INIT));
	attr->pkey_index = 0;
	ASSERT_EQ(0, end_move(&p.a, IBV_QPS_INIT));

	EXPECT_TRUE(refuses(&p.a, IBV_QPS_RTR, &attr->max_dest_rd_atomic, 255));
	EXPECT_TRUE(refuses(&p.a, IBV_QPS_RTR, &attr->min_rnr_timer, 32));
	EXPECT_TRUE(refuses(&p.a, IBV_QPS_RTR, &attr->ah_attr.sl, 16));
	EXPECT_TRUE(refuses(&p.a, IBV_QPS_RTR, &attr->ah_attr.static_rate, 1));
	EXPECT_TRUE(refuses(&p.a, IBV_QPS_RTR, &attr->ah_attr.static_rate, 63));
	attr->path_mtu = IBV_MTU_4096 + 1;
	EXPECT_EQ(EINVAL, end_move(&p.a, IBV_QPS_RTR));
	attr->path_mtu = 0;
	EXPECT_EQ(EINVAL, end_move(&p.a, IBV_QPS_RTR));
	attr->path_mtu = IBV_MTU_1024;
	ASSERT_EQ(0, end_move(&p.a, IBV_QPS_RTR));

	EXPECT_TRUE(refuses(&p.a, IBV_QPS_RTS, &attr->max_rd_atomic, 255));
	EXPECT_TRUE(refuses(&p.a, IBV_QPS_RTS, &attr->timeout, 32));
	EXPECT_TRUE(refuses(&p.a, IBV_QPS_RTS, &attr->retry_cnt, 8));
	EXPECT_TRUE(refuses(&p.a, IBV_QPS_RTS, &attr->rnr_retry, 8));
	ASSERT_EQ(0, end_move(&p.a, IBV_QPS_RTS));
	end_connect(&p.b);
	ASSERT_TRUE(message_arrives(&p.a));
}

TEST(rights_can_be_withdrawn_in_rts)
{
	struct ibv_qp_attr attr = { .qp_access_flags = IBV_ACCESS_REMOTE_READ };
	struct pair p;

	pair_open(&p, (struct options) {});
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_RDMA_WRITE, 8));
	ASSERT_EQ(0, ibv_modify_qp(p.b.qp, &attr, IBV_QP_ACCESS_FLAGS));
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_RDMA_READ, 8));
	ASSERT_EQ(IBV_WC_REM_INV_REQ_ERR, perform(&p.a, IBV_WR_RDMA_WRITE, 8));
}

TEST(objects_in_use_stay)
{
	struct pair p;

	pair_open(&p, (struct options) { .srq = true });
	ASSERT_EQ(EBUSY, ibv_destroy_cq(p.b.recv_cq));
	ASSERT_EQ(EBUSY, ibv_destroy_srq(p.b.srq));
	ASSERT_EQ(EBUSY, ibv_dealloc_pd(p.b.pd));
	ASSERT_TRUE(message_arrives(&p.a));
	end_close(&p.a);
	end_close(&p.b);
}

TEST(unsupported_requests_are_refused)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RAW_PACKET, .cap = { 1, 1, 1, 1 } };
	struct end end;

	end_open(&end, "softib0", (struct options) {});
	attr.send_cq = end.send_cq;
	attr.recv_cq = end.recv_cq;
	ASSERT_EQ(NULL, ibv_create_qp(end.pd, &attr));
	ASSERT_EQ(EOPNOTSUPP, errno);
	ASSERT_EQ(NULL, ibv_reg_mr(end.pd, end.buf, KIB, IBV_ACCESS_REMOTE_WRITE));
	ASSERT_EQ(EINVAL, errno);
	ASSERT_EQ(NULL, ibv_reg_mr(end.pd, NULL, KIB, 0));
	ASSERT_EQ(EFAULT, errno);
	ASSERT_EQ(NULL, ibv_reg_mr(end.pd, end.buf, -1UL, 0));
	ASSERT_EQ(NULL, ibv_reg_mr_iova(end.pd, end.buf, 8 * KIB, -4096ULL, 0));
}

TEST_HARNESS_MAIN
