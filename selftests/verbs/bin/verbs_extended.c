// SPDX-License-Identifier: GPL-2.0
/* The extended QP and CQ interfaces, with the provider's slips that the HCA repairs. */
#include <sys/utsname.h>

#include "../lib/harness.h"
#include "proto/reason.h"

/* IB_UVERBS_DEVICE_ATOMIC_WRITE, which older headers lack */
#define DEVICE_ATOMIC_WRITE (1ULL << 40)

#define OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ | \
	     IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_WRITE)

static struct ibv_qp_ex *start(struct end *end)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(end->qp);

	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	return qp;
}

TEST(a_batch_runs_in_order)
{
	static const enum ibv_wc_opcode opcodes[] = {
		IBV_WC_RDMA_WRITE, IBV_WC_RDMA_READ, IBV_WC_COMP_SWAP,
	};
	struct ibv_qp_ex *qp;
	uint64_t *local;
	struct pair p;

	pair_open(&p, (struct options) { .extended_ops = OPS });
	local = (uint64_t *)p.a.buf;
	qp = start(&p.a);
	ibv_wr_rdma_write(qp, p.b.mr->rkey, (uintptr_t)p.b.buf);
	ibv_wr_set_sge(qp, p.a.mr->lkey, (uintptr_t)&local[0], 16);
	ibv_wr_rdma_read(qp, p.b.mr->rkey, (uintptr_t)p.b.buf + 8);
	ibv_wr_set_sge(qp, p.a.mr->lkey, (uintptr_t)&local[2], 8);
	ibv_wr_atomic_cmp_swp(qp, p.b.mr->rkey, (uintptr_t)p.b.buf, local[0], 42);
	ibv_wr_set_sge(qp, p.a.mr->lkey, (uintptr_t)&local[3], 8);
	ASSERT_EQ(0, ibv_wr_complete(qp));

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct ibv_wc wc = completion(p.a.send_cq);

		ASSERT_EQ(IBV_WC_SUCCESS, wc.status);
		ASSERT_EQ(opcodes[i], wc.opcode);
	}
	ASSERT_EQ(local[1], local[2]);
	ASSERT_EQ(local[0], local[3]);
	ASSERT_EQ(42, *(uint64_t *)p.b.buf);
}

TEST(entries_of_unequal_length)
{
	struct ibv_sge sges[2];
	struct ibv_qp_ex *qp;
	struct pair p;

	pair_open(&p, (struct options) { .extended_ops = OPS });
	receive(&p.b, 0, 0, 4 * KIB);
	sges[0] = sge_at(&p.a, 9000, 10);
	sges[1] = sge_at(&p.a, 0, 2000);
	qp = start(&p.a);
	ibv_wr_send(qp);
	ibv_wr_set_sge_list(qp, 2, sges);
	ASSERT_EQ(0, ibv_wr_complete(qp));
	ASSERT_EQ(2010, completion(p.b.recv_cq).byte_len);
	ASSERT_SAME(p.b.buf + 10, p.a.buf, 2000);
}

TEST(inline_data_without_the_flag)
{
	char text[] = "inline, though the slot does not say so";
	struct ibv_qp_ex *qp;
	struct pair p;

	pair_open(&p, (struct options) { .type = IBV_QPT_UD, .extended_ops = IBV_QP_EX_WITH_SEND });
	receive(&p.b, 0, 0, KIB);
	qp = start(&p.a);
	ibv_wr_send(qp);
	ibv_wr_set_ud_addr(qp, p.a.ah, p.b.qp->qp_num, QKEY);
	ibv_wr_set_inline_data(qp, text, sizeof(text));
	ASSERT_EQ(0, ibv_wr_complete(qp));
	ASSERT_EQ(GRH_BYTES + sizeof(text), completion(p.b.recv_cq).byte_len);
	ASSERT_STREQ(text, (char *)p.b.buf + GRH_BYTES);
}

static struct ibv_wc send_inline_list(struct end *end, size_t count, struct ibv_data_buf *list)
{
	struct ibv_qp_ex *qp = start(end);

	ibv_wr_send(qp);
	ibv_wr_set_inline_data_list(qp, count, list);
	must(!ibv_wr_complete(qp));
	return completion(end->send_cq);
}

/* Before rdma-core 64 the provider loses the length. No slot may then send an empty message. */
TEST(an_inline_list_arrives_or_names_its_fault)
{
	struct ibv_data_buf list[] = { { "\0\0\0\0\0\0\0\0one", 11 }, { "two", 3 } };
	struct watch lost;
	struct pair p;

	pair_open(&p, (struct options) { .extended_ops = OPS, .depth = 3 });
	lost = watch(&p.a, "wr_inline_list");
	for (int round = 1; round <= 9; round++) {
		struct ibv_wc wc;

		receive(&p.b, 0, 0, KIB);
		ASSERT_EQ(IBV_WC_SUCCESS, send_inline_list(&p.a, 0, list).status);
		ASSERT_EQ(0, completion(p.b.recv_cq).byte_len);
		ASSERT_TRUE(message_arrives(&p.a));

		receive(&p.b, 0, 0, KIB);
		wc = send_inline_list(&p.a, 2, list);
		if (wc.status == IBV_WC_SUCCESS) {
			ASSERT_EQ(14, completion(p.b.recv_cq).byte_len);
			ASSERT_SAME("onetwo", p.b.buf + 8, 6);
			continue;
		}
		ASSERT_EQ(IBV_WC_LOC_LEN_ERR, wc.status);
		ASSERT_EQ(SOFTIB_ERR_WR_INLINE_LIST, wc.vendor_err);
		ASSERT_EQ(round, watched(&lost));
		ASSERT_TRUE(cq_empty(p.b.recv_cq));
		pair_reconnect(&p);
	}
}

TEST(an_empty_send_may_follow_an_aborted_one)
{
	struct ibv_qp_ex *qp;
	struct pair p;

	pair_open(&p, (struct options) { .extended_ops = OPS });
	receive(&p.b, 0, 0, KIB);
	qp = start(&p.a);
	ibv_wr_send(qp);
	ibv_wr_set_sge(qp, p.a.mr->lkey, (uintptr_t)p.a.buf, 16);
	ibv_wr_abort(qp);
	ASSERT_EQ(IBV_WC_SUCCESS, send_inline_list(&p.a, 0, NULL).status);
}

static struct ibv_wc atomic_write(struct pair *p, size_t offset, uint64_t value)
{
	struct ibv_qp_ex *qp = start(&p->a);

	ibv_wr_atomic_write(qp, p->b.mr->rkey, (uintptr_t)p->b.buf + offset, &value);
	must(!ibv_wr_complete(qp));
	return completion(p->a.send_cq);
}

/* The core can advertise it from Linux 6.2 on. Where it is not advertised, it must not work. */
TEST(atomic_write_is_as_advertised)
{
	const uint64_t value = 0x1122334455667788;
	struct ibv_device_attr_ex attr;
	struct utsname kernel;
	struct ibv_wc wc;
	struct pair p;
	uint8_t *want;

	pair_open(&p, (struct options) { .extended_ops = OPS });
	ASSERT_EQ(0, ibv_query_device_ex(p.a.context, NULL, &attr) || uname(&kernel));
	if (!(attr.device_cap_flags_ex & DEVICE_ATOMIC_WRITE)) {
		ASSERT_LT(strverscmp(kernel.release, "6.2"), 0);
		ASSERT_EQ(IBV_WC_LOC_QP_OP_ERR, atomic_write(&p, 8, value).status);
		return;
	}

	want = snapshot(&p.b);
	memcpy(want + 8, &value, 8);
	wc = atomic_write(&p, 8, value);
	ASSERT_EQ(IBV_WC_SUCCESS, wc.status);
	ASSERT_EQ(IBV_WC_ATOMIC_WRITE, wc.opcode);
	ASSERT_EQ(IBV_WC_REM_INV_REQ_ERR, atomic_write(&p, 20, value).status);
	ASSERT_SAME(p.b.buf, want, 64);
}

/* End b receives datagrams on the CQ that this returns. */
static struct ibv_cq_ex *open_with_extended_cq(struct pair *p, int cqe)
{
	struct ibv_cq_init_attr_ex cq_attr = { .cqe = cqe, .wc_flags = IBV_WC_STANDARD_FLAGS };
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_UD, .cap = { 1, 4, 1, 1 } };
	struct ibv_cq_ex *cq;

	pair_create(p, (struct options) { .type = IBV_QPT_UD });
	cq = ibv_create_cq_ex(p->b.context, &cq_attr);
	must(cq);
	attr.send_cq = p->b.send_cq;
	attr.recv_cq = ibv_cq_ex_to_cq(cq);
	p->b.qp = ibv_create_qp(p->b.pd, &attr);
	must(p->b.qp);
	ends_introduce(&p->a, &p->b);
	pair_connect(p);
	return cq;
}

/* Before rdma-core 55, polling a CQ to its end leaves the provider one entry beyond it. */
TEST(polling_to_the_end_brings_back_nothing_old)
{
	struct ibv_poll_cq_attr poll = {};
	struct pair p;
	struct ibv_cq_ex *cq = open_with_extended_cq(&p, 3);
	uint64_t sent = 0, seen = 0;

	for (int round = 0; round < 12; round++) {
		while (sent - seen <= round % 3) {
			receive(&p.b, ++sent, 0, KIB);
			ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 5));
		}
		ASSERT_EQ(0, ibv_start_poll(cq, &poll));
		do {
			seen++;
			ASSERT_EQ(IBV_WC_SUCCESS, cq->status);
			ASSERT_EQ(seen, cq->wr_id);
		} while (!ibv_next_poll(cq));
		ibv_end_poll(cq);
		ASSERT_EQ(sent, seen);
	}

	/* Here the kernel has had no chance to step in. */
	if (ibv_start_poll(cq, &poll) == ENOENT)
		return;
	ASSERT_EQ(IBV_WC_GENERAL_ERR, cq->status);
	ASSERT_EQ(SOFTIB_ERR_CQ_NEXT_POLL, ibv_wc_read_vendor_err(cq));
}

TEST(extended_cq)
{
	struct ibv_poll_cq_attr poll = {};
	struct pair p;
	struct ibv_cq_ex *cq = open_with_extended_cq(&p, 8);

	receive(&p.b, 77, 0, KIB);
	request(&p.a, IBV_WR_SEND_WITH_IMM, 5)->imm_data = 0x01020304;
	ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
	for (double limit = patience(); ibv_start_poll(cq, &poll); wait_more(limit))
		;
	ASSERT_EQ(IBV_WC_SUCCESS, cq->status);
	ASSERT_EQ(77, cq->wr_id);
	ASSERT_EQ(IBV_WC_RECV, ibv_wc_read_opcode(cq));
	ASSERT_EQ(GRH_BYTES + 5, ibv_wc_read_byte_len(cq));
	ASSERT_EQ(0x01020304, ibv_wc_read_imm_data(cq));
	ASSERT_EQ(p.b.qp->qp_num, ibv_wc_read_qp_num(cq));
	ASSERT_EQ(p.a.qp->qp_num, ibv_wc_read_src_qp(cq));
	ASSERT_EQ(p.a.lid, ibv_wc_read_slid(cq));
	ibv_end_poll(cq);
	ASSERT_EQ(ENOENT, ibv_start_poll(cq, &poll));
}

TEST_HARNESS_MAIN
