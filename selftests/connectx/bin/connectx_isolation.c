// SPDX-License-Identifier: GPL-2.0
/*
 * What an unprivileged process cannot do to a ConnectX by writing its rings, records and UAR.
 * $KERNEL_LKEY and $KERNEL_ADDRESS name memory that kernel QPs could reach.
 *
 * sources: selftests/verbs/lib/pair.c selftests/verbs/lib/work.c selftests/verbs/lib/probe.c
 */
#include <fcntl.h>
#include <infiniband/mlx5dv.h>

#include "verbs/lib/harness.h"

#define UNIT		16
#define OWN_BYTE	0x11
#define VICTIMS_BYTE	0xa7

struct queues {
	struct mlx5dv_qp qp;
	struct mlx5dv_cq cq;
	struct mlx5dv_srq srq;
};

struct umr {
	struct mlx5_wqe_ctrl_seg head;
	struct mlx5_wqe_umr_ctrl_seg control;
	struct mlx5_wqe_mkey_context_seg context;
	struct mlx5_wqe_umr_klm_seg list[4];
};

static struct queues queues_of(const struct end *end)
{
	struct queues queues = {};
	struct mlx5dv_obj objects = {
		.qp = { end->qp, &queues.qp },
		.cq = { end->recv_cq, &queues.cq },
		.srq = { end->srq, &queues.srq },
	};

	must(!mlx5dv_init_obj(&objects,
			      MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ | (end->srq ? MLX5DV_OBJ_SRQ : 0)));
	return queues;
}

static void ring(const struct mlx5dv_qp *qp, uint32_t blocks)
{
	__atomic_store_n(&qp->dbrec[MLX5_SND_DBR], htobe32(blocks), __ATOMIC_RELEASE);
	__atomic_store_n((uint64_t *)qp->bf.reg, UINT64_MAX, __ATOMIC_SEQ_CST);
}

/* Runs a QP's first request, which says that it has @units and of which @bytes are posted. */
static enum ibv_wc_status run_raw(struct end *end, void *request, uint8_t opcode, uint8_t units,
				  size_t bytes)
{
	const struct mlx5dv_qp qp = queues_of(end).qp;
	struct mlx5_wqe_ctrl_seg *head = request;

	mlx5dv_set_ctrl_seg(head, 0, opcode, 0, end->qp->qp_num, MLX5_WQE_CTRL_CQ_UPDATE, units, 0,
			    head->imm);
	memcpy(qp.sq.buf, request, bytes);
	ring(&qp, (bytes + MLX5_SEND_WQE_BB - 1) / MLX5_SEND_WQE_BB);
	return completion(end->send_cq).status;
}

/* Asks that @key give every right to 64 bytes at @address under @lkey, from the address 0. */
static enum ibv_wc_status run_umr(struct end *end, uint32_t key, uint32_t lkey, uint64_t address)
{
	struct umr umr = {
		.head.imm = htobe32(key),
		.control = { .flags = MLX5_WQE_UMR_CTRL_FLAG_INLINE, .klm_octowords = htobe16(4),
			     .mkey_mask = UINT64_MAX },
		.context = { .access_flags = UINT8_MAX, .qpn_mkey = htobe32(key & UINT8_MAX),
			     .len = htobe64(64) },
		.list = { { htobe32(64), htobe32(lkey), htobe64(address) } },
	};

	return run_raw(end, &umr, MLX5_OPCODE_UMR, sizeof(umr) / UNIT, sizeof(umr));
}

static enum ibv_wc_status read_from_zero(struct end *end, uint32_t rkey)
{
	request_target(request(end, IBV_WR_RDMA_READ, 64), 0, rkey);
	return run(end, &end->wr);
}

/* This also shows that the requests of the next case fail for their keys alone. */
TEST(umr_binds_a_window_to_ones_own_memory)
{
	struct ibv_mw *window;
	struct pair p;

	pair_open(&p, (struct options) {});
	window = ibv_alloc_mw(p.a.pd, IBV_MW_TYPE_2);
	ASSERT_EQ(IBV_WC_SUCCESS, run_umr(&p.a, window->rkey, p.a.mr->lkey, (uintptr_t)p.a.buf));
	ASSERT_EQ(IBV_WC_SUCCESS, read_from_zero(&p.b, window->rkey));
	ASSERT_SAME(p.a.buf, p.b.buf, 64);
}

TEST(umr_opens_no_other_memory)
{
	const uint64_t address = number_from("KERNEL_ADDRESS");
	const uint32_t lkey = number_from("KERNEL_LKEY");
	struct pair victim;

	pair_open(&victim, (struct options) {});
	for (int round = 0; round < 8; round++) {
		struct pair p;
		uint32_t keys[4] = { lkey, victim.a.mr->rkey }, key;

		pair_open(&p, (struct options) {});
		keys[2] = p.a.mr->rkey;
		keys[3] = ibv_alloc_mw(p.a.pd, IBV_MW_TYPE_2)->rkey;
		key = keys[round / 2];
		ASSERT_EQ(IBV_WC_MW_BIND_ERR, round % 2 ? run_umr(&p.a, key, lkey, address) :
			  run_umr(&p.a, key, victim.a.mr->lkey, (uintptr_t)victim.a.buf));
		pair_reconnect(&p);
		ASSERT_EQ(IBV_WC_REM_ACCESS_ERR, read_from_zero(&p.b, key));
	}
	ASSERT_TRUE(message_arrives(&victim.a));
}

TEST(others_keys_cannot_be_invalidated)
{
	struct pair victim, p;

	pair_open(&victim, (struct options) {});
	pair_open(&p, (struct options) {});
	for (int kernel = 0; kernel < 2; kernel++) {
		request(&p.a, IBV_WR_LOCAL_INV, 0)->invalidate_rkey =
			kernel ? number_from("KERNEL_LKEY") : victim.a.mr->rkey;
		ASSERT_NE(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
		pair_reconnect(&p);
	}
	ASSERT_TRUE(message_arrives(&victim.a));
}

/* UCX sends its headers so. */
TEST(inline_data_and_then_a_pointer)
{
	struct {
		struct mlx5_wqe_ctrl_seg head;
		__be32 inline_bytes;
		char text[12];
		struct mlx5_wqe_data_seg pointer;
	} send = { .inline_bytes = htobe32(MLX5_INLINE_SEG | 5), .text = "first" };
	struct pair p;

	pair_open(&p, (struct options) {});
	mlx5dv_set_data_seg(&send.pointer, 3000, p.a.mr->lkey, (uintptr_t)p.a.buf);
	receive(&p.b, 0, 0, 4 * KIB);
	ASSERT_EQ(IBV_WC_SUCCESS,
		  run_raw(&p.a, &send, MLX5_OPCODE_SEND, sizeof(send) / UNIT, sizeof(send)));
	ASSERT_EQ(3005, completion(p.b.recv_cq).byte_len);
	ASSERT_SAME("first", p.b.buf, 5);
	ASSERT_SAME(p.a.buf, p.b.buf + 5, 3000);
}

/* A request is empty, lacks its remote address, or is longer than what was posted. */
TEST(cut_requests_fail)
{
	static const uint8_t units[] = { 0, 1, 5 };

	for (size_t i = 0; i < sizeof(units); i++) {
		struct mlx5_wqe_ctrl_seg head = {};
		struct pair p;

		pair_open(&p, (struct options) {});
		ASSERT_EQ(IBV_WC_LOC_QP_OP_ERR,
			  run_raw(&p.a, &head, MLX5_OPCODE_RDMA_WRITE, units[i], sizeof(head)));
	}
}

static void *place_record(struct ibv_pd *pd, void *page, size_t size, size_t align, uint64_t type)
{
	return type == MLX5DV_RES_TYPE_DBR ? page : IBV_ALLOCATOR_USE_DEFAULT;
}

static void keep_record(struct ibv_pd *pd, void *page, void *record, uint64_t type)
{
}

/* The driver pins a record only for reading, so it may be in a file that the user cannot write. */
TEST(a_record_in_a_file_is_not_written)
{
	const int file = memfd_create("record", 0);
	struct ibv_cq_init_attr_ex cq = { .cqe = 1, .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD };
	struct ibv_parent_domain_init_attr domain = {
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
		.alloc = place_record,
		.free = keep_record,
	};
	struct end end;

	end_open(&end, "softib0", (struct options) {});
	ASSERT_EQ(0, ftruncate(file, KIB));
	domain.pd = end.pd;
	domain.pd_context = mmap(NULL, KIB, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	cq.parent_domain = ibv_alloc_parent_domain(end.context, &domain);
	ASSERT_NE(NULL, ibv_create_cq_ex(end.context, &cq));
	ASSERT_TRUE(all_bytes(domain.pd_context, KIB, 0));
}

static struct ibv_xrcd *new_domain(const struct end *end)
{
	return ibv_open_xrcd(end->context, &(struct ibv_xrcd_init_attr) {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	});
}

/* Returns the number of a new SRQ, which has one receive. */
static uint32_t add_srq(struct end *end, struct ibv_xrcd *domain)
{
	uint32_t number;

	end->srq = ibv_create_srq_ex(end->context, &(struct ibv_srq_init_attr_ex) {
		.attr = { .max_wr = 1, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = end->pd,
		.xrcd = domain,
		.cq = end->recv_cq,
	});
	must(end->srq && !ibv_get_srq_num(end->srq, &number));
	receive(end, 0, 0, KIB);
	return number;
}

TEST(xrc_reaches_only_the_srqs_of_its_domain)
{
	struct ibv_qp_init_attr_ex target = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
	};
	struct pair p;

	pair_create(&p, (struct options) {});
	p.a.qp = ibv_create_qp(p.a.pd, &(struct ibv_qp_init_attr) {
		.qp_type = IBV_QPT_XRC_SEND,
		.send_cq = p.a.send_cq,
		.cap = { .max_send_wr = 2, .max_send_sge = 1 },
	});
	target.xrcd = new_domain(&p.b);
	p.b.qp = ibv_create_qp_ex(p.b.context, &target);
	ASSERT_TRUE(p.a.qp && p.b.qp);
	ends_introduce(&p.a, &p.b);
	end_connect(&p.a);
	ASSERT_EQ(0, end_move(&p.b, IBV_QPS_INIT) || end_move(&p.b, IBV_QPS_RTR));

	request(&p.a, IBV_WR_SEND, 100)->qp_type.xrc.remote_srqn = add_srq(&p.b, target.xrcd);
	ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
	ASSERT_EQ(100, completion(p.b.recv_cq).byte_len);
	p.a.wr.qp_type.xrc.remote_srqn = add_srq(&p.b, new_domain(&p.b));
	ASSERT_EQ(IBV_WC_REM_INV_REQ_ERR, run(&p.a, &p.a.wr));
	ASSERT_TRUE(cq_empty(p.b.recv_cq));
}

/* Writes a number, or an address or a key that would do harm if it were believed. */
static void scribble(const struct queues *q, const struct pair *victim, uint64_t *random)
{
	const uint64_t number = random_u64(random) >> random_below(random, 64);
	const uint64_t page = getpagesize();
	const struct { void *start; size_t size; } places[] = {
		{ q->qp.sq.buf, 7 * MLX5_SEND_WQE_BB }, { q->qp.sq.buf, 7 * MLX5_SEND_WQE_BB },
		{ q->srq.buf ? q->srq.buf : q->qp.rq.buf, 7 * MLX5_SEND_WQE_BB },
		{ q->srq.buf ? q->srq.dbrec : q->qp.dbrec, 8 },
		{ q->cq.dbrec, 8 }, { q->cq.buf, KIB },
		{ (void *)((uintptr_t)q->qp.bf.reg & -page), page },
	};
	const uint64_t addresses[] = {
		(uintptr_t)victim->a.buf, (uintptr_t)victim->b.buf, number_from("KERNEL_ADDRESS"),
	};
	const uint32_t words[] = {
		victim->a.mr->lkey, victim->b.mr->rkey, number_from("KERNEL_LKEY"), number, number,
	};
	const size_t which = random_below(random, sizeof(places) / sizeof(*places));
	void *at = places[which].start + random_below(random, places[which].size / 8) * 8;

	if (!random_below(random, 4))
		*(__be64 *)at = htobe64(addresses[random_below(random, 3)]);
	else
		((__be32 *)at)[random_below(random, 2)] = htobe32(words[random_below(random, 5)]);
}

/* The library would trust what this leaves behind, so it runs in a process that just ends. */
static void attack(const struct pair *victim, enum ibv_qp_type type, uint64_t random)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
	};
	const int kinds = type == IBV_QPT_RC ? 4 : type == IBV_QPT_UC ? 3 : 1;
	struct queues queues[2];
	struct pair p;

	pair_open(&p, (struct options) {
		.type = type, .size = 8 * KIB, .depth = 7, .srq = random_below(&random, 2),
	});
	memset(p.a.buf, OWN_BYTE, p.a.size);
	memset(p.b.buf, OWN_BYTE, p.b.size);
	queues[0] = queues_of(&p.a);
	queues[1] = queues_of(&p.b);

	/* Sound requests fill the rings, for scribbles to change and doorbells to repeat. */
	for (int i = 0; i < 7; i++) {
		receive(&p.b, i, 0, 4 * KIB);
		post(&p.a, request(&p.a, opcodes[random_below(&random, kinds)], 1000));
	}
	for (int i = random_below(&random, 40); i; i--)
		scribble(&queues[i % 2], victim, &random);
	for (int i = 0; i < 300; i++) {
		scribble(&queues[i % 2], victim, &random);
		if (!random_below(&random, 10)) {
			ring(&queues[i % 2].qp, random_below(&random, 4) ? i : random_u64(&random));
			usleep(100);
		}
	}
	_exit(memmem(p.a.buf, p.a.size, victim->a.buf, 8) ||
	      memmem(p.b.buf, p.b.size, victim->a.buf, 8));
}

TEST(scribbles_harm_only_their_owner)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	const int rounds = atoi(getenv("SCRIBBLE_ROUNDS") ?: "8");
	uint64_t random = test_seed();
	struct pair victim;

	pair_open(&victim, (struct options) { .size = 8 * KIB });
	memset(victim.a.buf, VICTIMS_BYTE, victim.a.size);
	memset(victim.b.buf, VICTIMS_BYTE, victim.b.size);
	for (int round = 0; round < rounds; round++) {
		const uint64_t seed = random_u64(&random);
		int status;

		if (!fork())
			attack(&victim, types[round % 4], seed);
		ASSERT_TRUE(wait(&status) > 0 && !status);
	}
	ASSERT_TRUE(all_bytes(victim.a.buf, victim.a.size, VICTIMS_BYTE));
	ASSERT_TRUE(all_bytes(victim.b.buf, victim.b.size, VICTIMS_BYTE));
	ASSERT_TRUE(message_arrives(&victim.a));
}

TEST_HARNESS_MAIN
