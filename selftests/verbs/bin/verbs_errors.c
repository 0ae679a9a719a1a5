// SPDX-License-Identifier: GPL-2.0
/* Mistakes on connected QPs: the status, event, counter and QP state that each one gives. */
#include "../lib/harness.h"

#define LENGTH		3000
#define UNROUTED_LID	0x3456

enum flaw { UNKNOWN, DEREGISTERED, OTHER_PD, BEFORE_START, PAST_END, WRAPPING, NO_RIGHT };

/* An SGE for @length bytes of @end, whose key lacks what @flaw says. @right is the one needed. */
static struct ibv_sge flawed(struct end *end, enum flaw flaw, uint32_t length, int right)
{
	struct ibv_pd *pd = flaw == OTHER_PD ? ibv_alloc_pd(end->context) : end->pd;
	int access = right == IBV_ACCESS_LOCAL_WRITE ? 0 : ALL_ACCESS & ~right;
	struct ibv_sge sge = sge_at(end, 4 * KIB, length);
	struct ibv_mr *mr;

	mr = ibv_reg_mr(pd, end->buf + 4 * KIB, length, flaw == NO_RIGHT ? access : ALL_ACCESS);
	must(mr && mr->lkey == mr->rkey);
	sge.lkey = mr->lkey;
	if (flaw == UNKNOWN)
		sge.lkey ^= 0x40000000;
	if (flaw == BEFORE_START)
		sge.addr -= 8;
	if (flaw == PAST_END)
		sge.addr += 8;
	if (flaw == WRAPPING)
		sge.addr = -8ULL;
	/* A driver that reuses keys at once would hand this one out again. */
	if (flaw == DEREGISTERED)
		must(!ibv_dereg_mr(mr) && ibv_reg_mr(pd, end->buf, end->size, ALL_ACCESS));
	return sge;
}

FIXTURE(key) {};
FIXTURE_SETUP(key) {}
FIXTURE_TEARDOWN(key) {}

FIXTURE_VARIANT(key) {
	enum flaw flaw;
	const char *counter;
};

FIXTURE_VARIANT_ADD(key, unknown) { UNKNOWN, "key_unknown" };
FIXTURE_VARIANT_ADD(key, deregistered) { DEREGISTERED, "key_unknown" };
FIXTURE_VARIANT_ADD(key, other_pd) { OTHER_PD, "key_wrong_pd" };
FIXTURE_VARIANT_ADD(key, before_start) { BEFORE_START, "key_range" };
FIXTURE_VARIANT_ADD(key, past_end) { PAST_END, "key_range" };
FIXTURE_VARIANT_ADD(key, wrapping) { WRAPPING, "key_range" };
FIXTURE_VARIANT_ADD(key, no_right) { NO_RIGHT, "key_rights" };

static const struct {
	enum ibv_wr_opcode opcode;
	uint32_t length;
	int right;
} operations[] = {
	{ IBV_WR_RDMA_WRITE, LENGTH, IBV_ACCESS_REMOTE_WRITE },
	{ IBV_WR_RDMA_READ, LENGTH, IBV_ACCESS_REMOTE_READ },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, 8, IBV_ACCESS_REMOTE_ATOMIC },
};

TEST_F(key, remote)
{
	struct pair p;
	uint8_t *before;

	pair_create(&p, (struct options) {});
	before = snapshot(&p.b);
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		uint32_t length = operations[i].length;
		struct ibv_sge target = flawed(&p.b, variant->flaw, length, operations[i].right);
		struct ibv_send_wr *wr = request(&p.a, operations[i].opcode, length);
		struct watch reason = watch(&p.b, variant->counter);
		struct ibv_async_event event;

		pair_reconnect(&p);
		receive(&p.b, 1, 0, 0);
		request_target(wr, target.addr, target.lkey);
		if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
			wr->wr.atomic.compare_add = 1;
		ASSERT_EQ(IBV_WC_REM_ACCESS_ERR, run(&p.a, wr));
		ASSERT_EQ(IBV_QPS_ERR, end_state(&p.a));
		ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, perform(&p.a, IBV_WR_SEND, 0));
		ASSERT_FALSE(event_pending(&p.a));

		event = next_event(&p.b);
		ASSERT_EQ(IBV_EVENT_QP_ACCESS_ERR, event.event_type);
		ASSERT_EQ(p.b.qp, event.element.qp);
		ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, completion(p.b.recv_cq).status);
		ASSERT_EQ(IBV_QPS_ERR, end_state(&p.b));
		ASSERT_EQ(1, watched(&reason));
		ASSERT_SAME(p.b.buf, before, p.b.size);
	}
}

TEST_F(key, local)
{
	struct pair p;
	uint8_t *before;

	pair_create(&p, (struct options) {});
	before = snapshot(&p.a);
	/* Reading one's own memory needs no right. */
	for (size_t i = variant->flaw == NO_RIGHT; i < ARRAY_SIZE(operations); i++) {
		struct ibv_send_wr *wr = request(&p.a, operations[i].opcode, operations[i].length);
		struct watch reason = watch(&p.a, variant->counter);

		pair_reconnect(&p);
		*wr->sg_list = flawed(&p.a, variant->flaw, operations[i].length,
				      IBV_ACCESS_LOCAL_WRITE);
		/* A failure completes even if the request is unsignalled. */
		wr->send_flags = 0;
		ASSERT_EQ(IBV_WC_LOC_PROT_ERR, run(&p.a, wr));
		ASSERT_EQ(IBV_QPS_ERR, end_state(&p.a));
		ASSERT_EQ(IBV_QPS_RTS, end_state(&p.b));
		ASSERT_FALSE(event_pending(&p.a));
		ASSERT_EQ(1, watched(&reason));
		ASSERT_SAME(p.a.buf, before, 4 * KIB);
		ASSERT_SAME(p.a.buf + 4 * KIB + LENGTH, before + 4 * KIB + LENGTH, 8);
	}
}

TEST_F(key, of_a_receive)
{
	struct watch reason;
	struct ibv_sge sge;
	struct ibv_wc wc;
	struct pair p;

	pair_open(&p, (struct options) {});
	reason = watch(&p.b, variant->counter);
	sge = flawed(&p.b, variant->flaw, LENGTH, IBV_ACCESS_LOCAL_WRITE);
	receive_sges(&p.b, 1, &sge, 1);
	receive(&p.b, 2, 0, LENGTH);
	ASSERT_EQ(IBV_WC_REM_OP_ERR, perform(&p.a, IBV_WR_SEND, LENGTH));

	wc = completion(p.b.recv_cq);
	ASSERT_EQ(IBV_WC_LOC_PROT_ERR, wc.status);
	ASSERT_EQ(1, wc.wr_id);
	ASSERT_NE(0, wc.vendor_err);
	ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, completion(p.b.recv_cq).status);
	ASSERT_EQ(IBV_QPS_ERR, end_state(&p.b));
	ASSERT_EQ(1, watched(&reason));
}

/* UC tells the sender nothing, and the responder carries on with the next message. */
TEST_F(key, remote_on_uc)
{
	struct ibv_sge target;
	struct watch reason;
	struct pair p;
	uint8_t *before;

	pair_open(&p, (struct options) { .type = IBV_QPT_UC });
	before = snapshot(&p.b);
	reason = watch(&p.b, variant->counter);
	target = flawed(&p.b, variant->flaw, LENGTH, IBV_ACCESS_REMOTE_WRITE);
	request_target(request(&p.a, IBV_WR_RDMA_WRITE, LENGTH), target.addr, target.lkey);
	ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
	ASSERT_TRUE(counted(&reason));
	ASSERT_SAME(p.b.buf, before, p.b.size);
	ASSERT_TRUE(message_arrives(&p.a));
}

TEST(requests_before_a_failure_succeed_and_those_after_are_flushed)
{
	static const enum ibv_wc_status statuses[] = {
		IBV_WC_SUCCESS, IBV_WC_SUCCESS, IBV_WC_LOC_PROT_ERR,
		IBV_WC_WR_FLUSH_ERR, IBV_WC_WR_FLUSH_ERR,
	};
	struct ibv_send_wr wrs[5];
	struct ibv_sge bad;
	struct pair p;

	pair_open(&p, (struct options) {});
	bad = flawed(&p.a, UNKNOWN, 8, 0);
	for (int i = 0; i < 5; i++) {
		wrs[i] = *request(&p.a, IBV_WR_RDMA_WRITE, LENGTH);
		wrs[i].wr_id = i;
		wrs[i].next = i < 4 ? &wrs[i + 1] : NULL;
	}
	wrs[2].sg_list = &bad;
	wrs[3].send_flags = 0;
	post(&p.a, wrs);

	for (int i = 0; i < 5; i++) {
		struct ibv_wc wc = completion(p.a.send_cq);

		ASSERT_EQ(i, wc.wr_id);
		ASSERT_EQ(statuses[i], wc.status);
	}
}

/* The message never leaves, so it does not matter that no receive awaits it. */
TEST(bad_lkey_to_a_peer_that_would_refuse)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct pair p;

		pair_open(&p, (struct options) { .type = types[i] });
		*request(&p.a, IBV_WR_SEND, 8)->sg_list = flawed(&p.a, UNKNOWN, 8, 0);
		ASSERT_EQ(IBV_WC_LOC_PROT_ERR, run(&p.a, &p.a.wr));
		ASSERT_EQ(IBV_QPS_RTS, end_state(&p.b));
	}
}

TEST(qp_rights)
{
	struct pair p;

	pair_create(&p, (struct options) {});
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		struct watch reason = watch(&p.b, "qp_rights");

		p.b.attr.qp_access_flags = REMOTE_ACCESS & ~operations[i].right;
		pair_reconnect(&p);
		ASSERT_EQ(IBV_WC_REM_INV_REQ_ERR,
			  perform(&p.a, operations[i].opcode, operations[i].length));
		ASSERT_EQ(IBV_EVENT_QP_REQ_ERR, next_event(&p.b).event_type);
		ASSERT_EQ(IBV_QPS_ERR, end_state(&p.b));
		ASSERT_EQ(1, watched(&reason));
	}
}

FIXTURE(service) {};
FIXTURE_SETUP(service) {}
FIXTURE_TEARDOWN(service) {}

FIXTURE_VARIANT(service) {
	enum ibv_qp_type type;
	enum ibv_wc_status told;
};

FIXTURE_VARIANT_ADD(service, rc) { IBV_QPT_RC, IBV_WC_REM_INV_REQ_ERR };
FIXTURE_VARIANT_ADD(service, uc) { IBV_QPT_UC, IBV_WC_SUCCESS };

TEST_F(service, short_receive)
{
	struct watch reason;
	struct pair p;
	uint8_t *before;

	pair_open(&p, (struct options) { .type = variant->type });
	before = snapshot(&p.b);
	reason = watch(&p.b, "receive_too_short");
	receive(&p.b, 0, 0, LENGTH - 1);
	ASSERT_EQ(variant->told, perform(&p.a, IBV_WR_SEND, LENGTH));
	ASSERT_EQ(IBV_WC_LOC_LEN_ERR, completion(p.b.recv_cq).status);
	ASSERT_EQ(IBV_QPS_ERR, end_state(&p.b));
	ASSERT_EQ(1, watched(&reason));
	ASSERT_SAME(p.b.buf + LENGTH - 1, before + LENGTH - 1, KIB);
}

/* ibv_post_send() refuses this in user space; the extended interface lets it through. */
TEST(misaligned_atomic)
{
	struct ibv_qp_ex *qp;
	struct watch reason;
	struct pair p;
	uint8_t *before;

	pair_open(&p, (struct options) { .extended_ops = IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD });
	before = snapshot(&p.b);
	reason = watch(&p.b, "atomic_misaligned");
	qp = ibv_qp_to_qp_ex(p.a.qp);
	ibv_wr_start(qp);
	ibv_wr_atomic_fetch_add(qp, p.b.mr->rkey, (uintptr_t)p.b.buf + 4, 1);
	ibv_wr_set_sge(qp, p.a.mr->lkey, (uintptr_t)p.a.buf, 8);
	ASSERT_EQ(0, ibv_wr_complete(qp));

	ASSERT_EQ(IBV_WC_REM_INV_REQ_ERR, completion(p.a.send_cq).status);
	ASSERT_EQ(IBV_EVENT_QP_ACCESS_ERR, next_event(&p.b).event_type);
	ASSERT_EQ(IBV_QPS_ERR, end_state(&p.a));
	ASSERT_EQ(IBV_QPS_ERR, end_state(&p.b));
	ASSERT_EQ(1, watched(&reason));
	ASSERT_SAME(p.b.buf, before, 16);
}

TEST(longer_than_2_gib)
{
	struct ibv_send_wr *wr;
	struct pair p;

	pair_open(&p, (struct options) {});
	wr = request(&p.a, IBV_WR_RDMA_WRITE, 0x80000001);
	ASSERT_EQ(IBV_WC_LOC_LEN_ERR, run(&p.a, wr));

	/* These add up to 8 in 32 bits. */
	pair_reconnect(&p);
	wr->num_sge = 2;
	wr->sg_list[1] = sge_at(&p.a, 0, 0x80000007);
	ASSERT_EQ(IBV_WC_LOC_LEN_ERR, run(&p.a, wr));
}

TEST(uc_has_no_read_or_atomics)
{
	struct pair p;

	pair_create(&p, (struct options) { .type = IBV_QPT_UC });
	for (size_t i = 1; i < ARRAY_SIZE(operations); i++) {
		pair_reconnect(&p);
		ASSERT_EQ(IBV_WC_LOC_QP_OP_ERR, perform(&p.a, operations[i].opcode, 8));
		ASSERT_EQ(IBV_QPS_SQE, end_state(&p.a));
	}
}

TEST(no_receive_and_no_more_retries)
{
	struct watch naks;
	struct pair p;

	pair_create(&p, (struct options) {});
	for (int retries = 0; retries < 7; retries += 3) {
		p.a.attr.rnr_retry = retries;
		pair_reconnect(&p);
		naks = watch(&p.b, "no_receive");
		ASSERT_EQ(IBV_WC_RNR_RETRY_EXC_ERR, perform(&p.a, IBV_WR_SEND, LENGTH));
		ASSERT_EQ(1 + retries, watched(&naks));
		ASSERT_EQ(IBV_QPS_ERR, end_state(&p.a));
		ASSERT_EQ(IBV_QPS_RTS, end_state(&p.b));
	}
}

TEST(rnr_retry_7_waits_for_ever)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM };
	struct pair p;

	pair_open(&p, (struct options) {});
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct watch naks = watch(&p.b, "no_receive");

		fill(p.a.buf, LENGTH);
		post(&p.a, request(&p.a, opcodes[i], LENGTH));
		for (double limit = patience(); watched(&naks) < 20; wait_more(limit))
			ASSERT_TRUE(cq_empty(p.a.send_cq));
		receive(&p.b, 0, 0, LENGTH);
		ASSERT_EQ(IBV_WC_SUCCESS, completion(p.a.send_cq).status);
		ASSERT_EQ(LENGTH, completion(p.b.recv_cq).byte_len);
		ASSERT_SAME(p.b.buf, p.a.buf, LENGTH);
	}
}

TEST(uc_drops_without_a_receive)
{
	struct watch reason;
	struct pair p;

	pair_open(&p, (struct options) { .type = IBV_QPT_UC });
	reason = watch(&p.b, "no_receive");
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, LENGTH));
	ASSERT_TRUE(counted(&reason));
	ASSERT_TRUE(message_arrives(&p.a));
}

enum silence { DLID_ZERO, UNROUTED, WRONG_QPN, NOT_READY, WRONG_GID, STRANGER };

FIXTURE(silence) {};
FIXTURE_SETUP(silence) {}
FIXTURE_TEARDOWN(silence) {}

FIXTURE_VARIANT(silence) {
	enum silence cause;
	bool at_peer;
	const char *counter;
};

FIXTURE_VARIANT_ADD(silence, dlid_zero) { DLID_ZERO, false, "dlid_zero" };
FIXTURE_VARIANT_ADD(silence, unrouted_lid) { UNROUTED, false, "retry_exceeded" };
FIXTURE_VARIANT_ADD(silence, wrong_qpn) { WRONG_QPN, true, "no_such_qp" };
FIXTURE_VARIANT_ADD(silence, peer_not_ready) { NOT_READY, true, "qp_not_ready" };
FIXTURE_VARIANT_ADD(silence, wrong_gid) { WRONG_GID, true, "wrong_gid" };
FIXTURE_VARIANT_ADD(silence, peer_expects_another_lid) { STRANGER, true, "wrong_source" };

TEST_F(silence, ends_in_retry_exceeded)
{
	struct watch reason, timeouts;
	struct pair p;

	pair_create(&p, (struct options) {});
	p.a.attr.timeout = 8;
	p.a.attr.retry_cnt = 3;
	if (variant->cause == DLID_ZERO || variant->cause == UNROUTED)
		p.a.attr.ah_attr.dlid = variant->cause == UNROUTED ? UNROUTED_LID : 0;
	if (variant->cause == WRONG_QPN)
		p.a.attr.dest_qp_num ^= 0x800000;
	if (variant->cause == STRANGER)
		p.b.attr.ah_attr.dlid = UNROUTED_LID;
	if (variant->cause == WRONG_GID) {
		end_use_grh(&p.a);
		p.a.attr.ah_attr.grh.dgid.raw[9] ^= 1;
	}
	pair_connect(&p);
	if (variant->cause == NOT_READY)
		must(!end_set_state(&p.b, IBV_QPS_RESET) && !end_move(&p.b, IBV_QPS_INIT));

	reason = watch(variant->at_peer ? &p.b : &p.a, variant->counter);
	timeouts = watch(&p.a, "ack_timeout");
	receive(&p.a, 0, 0, 0);
	receive(&p.b, 0, 0, KIB);
	ASSERT_EQ(IBV_WC_RETRY_EXC_ERR, perform(&p.a, IBV_WR_SEND, 8));
	ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, completion(p.a.recv_cq).status);
	ASSERT_EQ(IBV_QPS_ERR, end_state(&p.a));
	ASSERT_TRUE(counted(&reason));
	ASSERT_GE(watched(&timeouts), 3);
	ASSERT_LE(watched(&timeouts), 4);
	ASSERT_TRUE(cq_empty(p.b.recv_cq));
}

TEST(path_mtus_differ)
{
	struct pair p;

	pair_create(&p, (struct options) {});
	p.a.attr.path_mtu = IBV_MTU_2048;
	pair_connect(&p);
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_RDMA_WRITE, MTU));
	ASSERT_EQ(IBV_WC_REM_INV_REQ_ERR, perform(&p.a, IBV_WR_RDMA_WRITE, 8 * MTU));
}

TEST(psns_differ)
{
	struct pair p;

	pair_create(&p, (struct options) {});
	p.a.attr.timeout = 8;
	p.a.attr.sq_psn = (p.b.attr.rq_psn + 1000) & 0xffffff;
	pair_connect(&p);
	ASSERT_EQ(IBV_WC_RETRY_EXC_ERR, perform(&p.a, IBV_WR_RDMA_WRITE, 8));
	ASSERT_NE(0, memcmp(p.b.buf, p.a.buf, 8));
}

TEST(a_bad_lkey_takes_no_receive)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC, .cap = { 1, 0, 1, 0 } };
	struct pair p;

	pair_open(&p, (struct options) { .srq = true });
	receive(&p.b, 7, 0, KIB);
	request(&p.a, IBV_WR_SEND, 100)->sg_list->lkey ^= 0x40000000;
	ASSERT_EQ(IBV_WC_LOC_PROT_ERR, run(&p.a, &p.a.wr));

	/* The receive is still there for another QP of that SRQ. */
	attr.send_cq = p.b.send_cq;
	attr.recv_cq = p.b.recv_cq;
	attr.srq = p.b.srq;
	p.b.qp = ibv_create_qp(p.b.pd, &attr);
	ASSERT_NE(NULL, p.b.qp);
	ASSERT_EQ(0, end_set_state(&p.a, IBV_QPS_RESET));
	ends_introduce(&p.a, &p.b);
	p.a.attr.rnr_retry = 0;
	pair_connect(&p);
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 100));
	ASSERT_EQ(7, completion(p.b.recv_cq).wr_id);
}

TEST(a_packet_with_a_bad_second_entry_lands_nowhere)
{
	struct ibv_send_wr *wr;
	uint8_t *before;
	struct pair p;

	pair_open(&p, (struct options) {});
	before = snapshot(&p.b);
	wr = request(&p.a, IBV_WR_RDMA_WRITE, 100);
	wr->sg_list[wr->num_sge++] = flawed(&p.a, UNKNOWN, 100, 0);
	ASSERT_EQ(IBV_WC_LOC_PROT_ERR, run(&p.a, wr));
	ASSERT_SAME(p.b.buf, before, p.b.size);
}

TEST(reading_needs_max_rd_atomic)
{
	struct watch reason;
	struct pair p;

	pair_create(&p, (struct options) {});
	p.a.attr.max_rd_atomic = 0;
	pair_connect(&p);
	reason = watch(&p.a, "no_rd_atomic");
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_RDMA_WRITE, 8));
	ASSERT_EQ(IBV_WC_LOC_QP_OP_ERR, perform(&p.a, IBV_WR_RDMA_READ, 8));
	ASSERT_TRUE(counted(&reason));
}

TEST(being_read_needs_max_dest_rd_atomic)
{
	struct pair p;

	pair_create(&p, (struct options) {});
	p.b.attr.max_dest_rd_atomic = 0;
	pair_connect(&p);
	ASSERT_EQ(IBV_WC_REM_INV_REQ_ERR, perform(&p.a, IBV_WR_RDMA_READ, 8));
}

TEST_HARNESS_MAIN
