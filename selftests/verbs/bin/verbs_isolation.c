// SPDX-License-Identifier: GPL-2.0
/*
 * What an unprivileged process cannot do, whatever it writes into its rings.
 * $KERNEL_LKEY and $KERNEL_ADDRESS name memory that kernel QPs could reach.
 */
#include <netinet/in.h>
#include <pthread.h>
#include <softib/wq.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "../lib/harness.h"
#include "lib/device.h"

#define WR_REG_MR	32
#define OWN_BYTE	0x11

TEST(runs_without_privileges)
{
	ASSERT_NE(0, geteuid());
}

TEST(kernel_lkey)
{
	struct ibv_sge sge = { number_from("KERNEL_ADDRESS"), 64, number_from("KERNEL_LKEY") };
	struct pair p;

	pair_open(&p, (struct options) {});
	*request(&p.a, IBV_WR_RDMA_WRITE, 64)->sg_list = sge;
	ASSERT_EQ(IBV_WC_LOC_PROT_ERR, run(&p.a, &p.a.wr));

	pair_reconnect(&p);
	*request(&p.a, IBV_WR_RDMA_READ, 64)->sg_list = sge;
	ASSERT_EQ(IBV_WC_LOC_PROT_ERR, run(&p.a, &p.a.wr));

	pair_reconnect(&p);
	receive_sges(&p.a, 0, &sge, 1);
	ASSERT_EQ(IBV_WC_REM_OP_ERR, perform(&p.b, IBV_WR_SEND, 64));

	pair_reconnect(&p);
	request_target(request(&p.b, IBV_WR_RDMA_READ, 64), sge.addr, sge.lkey);
	ASSERT_EQ(IBV_WC_REM_ACCESS_ERR, run(&p.b, &p.b.wr));
}

TEST(kernel_opcode)
{
	struct pair p;

	pair_open(&p, (struct options) {});
	ASSERT_EQ(IBV_WC_LOC_QP_OP_ERR, perform(&p.a, WR_REG_MR, 0));
}

TEST(privileged_qkey)
{
	struct watch refused;
	struct pair p;

	pair_create(&p, (struct options) { .type = IBV_QPT_UD });
	p.a.attr.qkey = 0x80010000;
	ASSERT_EQ(EPERM, end_move(&p.a, IBV_QPS_INIT));

	/* Nor does a work request get that key through to QP1. */
	p.a.attr.qkey = QKEY;
	p.a.attr.dest_qp_num = 1;
	end_connect(&p.a);
	refused = watch(&p.b, "qkey_mismatch");
	request(&p.a, IBV_WR_SEND, 256)->wr.ud.remote_qkey = 0x80010000;
	ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
	ASSERT_TRUE(counted(&refused));
}

TEST(memlock_limit)
{
	struct rlimit limit = { MIB, MIB };
	struct ibv_mr *mr;
	struct end end;
	void *memory = calloc(2, MIB);

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &limit));
	end_open(&end, "softib0", (struct options) {});
	ASSERT_TRUE(!ibv_reg_mr(end.pd, memory, 2 * MIB, 0) && errno == ENOMEM);
	ASSERT_TRUE(!ibv_create_cq(end.context, 100000, NULL, NULL, 0) && errno == ENOMEM);
	ASSERT_EQ(ENOMEM, ibv_resize_cq(end.send_cq, 100000));

	/* What is refused or given back is not charged. */
	for (int i = 0; i < 5; i++) {
		mr = ibv_reg_mr(end.pd, memory, 600 * KIB, 0);
		ASSERT_NE(NULL, mr);
		ASSERT_EQ(NULL, ibv_reg_mr(end.pd, memory, 600 * KIB, 0));
		ASSERT_EQ(0, ibv_dereg_mr(mr));
	}
}

/* Moves the one ring that is not in @before to where the provider will not unmap it. */
static void *hide_ring(const struct rings *before, size_t *size)
{
	struct rings rings = rings_since(before);
	void *place;

	must(rings.count == 1);
	*size = rings.ring[0].size;
	place = mmap(NULL, *size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	place = mremap(rings.ring[0].addr, *size, *size, MREMAP_MAYMOVE | MREMAP_FIXED, place);
	must(place != MAP_FAILED);
	return place;
}

/* The limit has room for one such CQ, and nothing as large beside it. */
#define HALF_LIMIT_CQE	8000

TEST(memlock_covers_rings_that_outlive_their_queues)
{
	struct rlimit limit = { MIB, MIB };
	void *memory = calloc(1, MIB), *kept;
	size_t size, page = getpagesize();
	struct end end, other;
	struct rings before;
	struct ibv_cq *cq;

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &limit));
	end_open(&end, "softib0", (struct options) { .size = 4 * KIB });
	end_open(&other, "softib1", (struct options) { .size = 4 * KIB });
	before = rings_since(NULL);
	for (int resize = 0; resize < 2; resize++) {
		cq = ibv_create_cq(end.context, HALF_LIMIT_CQE, NULL, NULL, 0);
		ASSERT_NE(NULL, cq);
		kept = hide_ring(&before, &size);
		ASSERT_EQ(0, resize ? ibv_resize_cq(cq, 1) : ibv_destroy_cq(cq));

		ASSERT_EQ(0, munmap(kept, page));
		ASSERT_EQ(NULL, ibv_create_cq(other.context, HALF_LIMIT_CQE, NULL, NULL, 0));
		ASSERT_EQ(NULL, ibv_reg_mr(other.pd, memory, size, 0));
		ASSERT_EQ(0, munmap(kept + page, size - page));
	}
	ASSERT_NE(NULL, ibv_reg_mr(other.pd, memory, size, 0));
}

static bool nothing_is_pinned(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	int kib = -1;

	while (fgets(line, sizeof(line), status) && sscanf(line, "VmPin: %d", &kib) != 1)
		;
	fclose(status);
	return !kib;
}

TEST(memlock_is_given_back_unasked_and_despite_a_child)
{
	struct end end;
	pid_t child;

	end_open(&end, "softib0", (struct options) {});
	ASSERT_FALSE(nothing_is_pinned());
	child = fork();
	if (!child)
		_exit(pause());
	end_close(&end);
	for (double limit = patience(); !nothing_is_pinned(); wait_more(limit))
		;
	kill(child, SIGKILL);
}

TEST(read_only_memory_stays_so)
{
	void *memory = mmap(NULL, KIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct end end;

	end_open(&end, "softib0", (struct options) {});
	ASSERT_EQ(NULL, ibv_reg_mr(end.pd, memory, KIB, IBV_ACCESS_LOCAL_WRITE));
	ASSERT_NE(NULL, ibv_reg_mr(end.pd, memory, KIB, IBV_ACCESS_REMOTE_READ));
}

/* Takes out the marks that the slots of a send queue begin with. */
static void unmark(struct rxe_queue_buf *ring)
{
	const struct rxe_sge mark = SOFTIB_UNWRITTEN_SGE;

	for (size_t i = 0; i <= ring->index_mask; i++) {
		struct rxe_send_wqe *slot = (void *)ring->data + (i << ring->log2_elem_size);

		if (1U << ring->log2_elem_size > sizeof(*slot) &&
		    !memcmp(slot->dma.sge, &mark, sizeof(mark)))
			memset(slot->dma.sge, 0, sizeof(mark));
	}
}

TEST(new_rings_hold_nothing_old)
{
	const size_t geometry = offsetof(struct rxe_queue_buf, pad_1);

	for (int round = 0; round < 3; round++) {
		struct rings rings;
		struct end end;

		end_open(&end, "softib0", (struct options) { .srq = round == 1 });
		ASSERT_EQ(0, ibv_resize_cq(end.send_cq, 200));
		rings = rings_since(NULL);
		ASSERT_EQ(4, rings.count);
		for (int i = 0; i < rings.count; i++) {
			unmark(rings.ring[i].addr);
			ASSERT_TRUE(all_bytes(rings.ring[i].addr + geometry,
					      rings.ring[i].size - geometry, 0));
			memset(rings.ring[i].addr, 0xee, rings.ring[i].size);
		}
		end_close(&end);
	}
}

TEST(completions_carry_no_stray_bytes)
{
	struct ibv_wc want, got;
	struct pair p;

	pair_open(&p, (struct options) {});
	memset(&want, 0, sizeof(want));
	post(&p.a, request(&p.a, IBV_WR_RDMA_WRITE, 0));
	for (double limit = patience(); !ibv_poll_cq(p.a.send_cq, 1, &got); wait_more(limit))
		;
	want.opcode = IBV_WC_RDMA_WRITE;
	want.qp_num = p.a.qp->qp_num;
	/* The last byte but one is the kernel's port number. */
	ASSERT_SAME(&want, &got, sizeof(want) - 2);
	ASSERT_EQ(0, ((uint8_t *)&got)[sizeof(got) - 1]);
}

TEST(another_contexts_rings_cannot_be_mapped)
{
	struct ibv_context *stranger = open_rdma_device("softib0");
	struct end end;

	end_open(&end, "softib0", (struct options) {});
	for (off_t page = 0; page < 64; page++)
		ASSERT_EQ(MAP_FAILED, mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED,
					   stranger->cmd_fd, page * getpagesize()));
}

struct scribbler {
	struct rings rings;
	/* Values that would do harm if they were believed. */
	uint64_t addresses[4];
	uint32_t keys[4];
	atomic_bool stop;
};

static void scribble_once(const struct scribbler *s, uint64_t *random)
{
	int i = random_below(random, s->rings.count);
	struct rxe_queue_buf *ring = s->rings.ring[i].addr;
	uint32_t value = random_u64(random) >> 32 >> random_below(random, 32);
	size_t at = random_below(random, 2 * KIB / 8) * 8;

	switch (random_below(random, 16)) {
	case 0:
		ring->producer_index = value;
		break;
	case 1:
		ring->consumer_index = value;
		break;
	case 2:
		ring->index_mask = value;
		ring->log2_elem_size = value;
		break;
	case 3 ... 6:
		memcpy(ring->data + at, &s->addresses[value % 4], 8);
		break;
	case 7 ... 10:
		memcpy(ring->data + at + value / 4 % 2 * 4, &s->keys[value % 4], 4);
		break;
	default:
		memcpy(ring->data + at + random_below(random, 2) * 4, &value, 4);
	}
}

static void *keep_scribbling(void *data)
{
	struct scribbler *s = data;

	for (uint64_t random = test_seed() + s->keys[0]; !s->stop; usleep(20))
		for (int i = 0; i < 10; i++)
			scribble_once(s, &random);
	return NULL;
}

/* The provider would trust the scribbled header, so this goes round it. */
static void ring_doorbell(struct end *end)
{
	struct ib_uverbs_post_send_resp response;
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_post_send body;
	} command = {
		{ IB_USER_VERBS_CMD_POST_SEND, sizeof(command) / 4, sizeof(response) / 4 },
		{ .response = (uintptr_t)&response, .qp_handle = end->qp->handle,
		  .wqe_size = sizeof(struct ibv_send_wr) },
	};

	must(write(end->context->cmd_fd, &command, sizeof(command)) > 0 || errno == EINVAL);
}

/* Fills the rings with sound requests, and keeps them back in SQD. */
static void load_rings(struct pair *p, uint64_t *random)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
	};
	int kinds = p->a.qp->qp_type == IBV_QPT_RC ? 4 : p->a.qp->qp_type == IBV_QPT_UC ? 3 : 1;

	memset(p->a.buf, OWN_BYTE, p->a.size);
	memset(p->b.buf, OWN_BYTE, p->b.size);
	must(!end_set_state(&p->a, IBV_QPS_SQD));
	for (int i = 0; i < 7; i++) {
		receive(&p->b, i, 0, 4 * KIB);
		post(&p->a, request(&p->a, opcodes[random_below(random, kinds)], 1000));
	}
}

static void attack(const struct pair *victim, enum ibv_qp_type type, uint64_t *random)
{
	struct rings before = rings_since(NULL);
	struct scribbler s;
	pthread_t thread;
	struct pair p;

	pair_open(&p, (struct options) {
		.type = type, .size = 8 * KIB, .depth = 7, .srq = random_below(random, 2),
	});
	load_rings(&p, random);
	s = (struct scribbler) {
		.rings = rings_since(&before),
		.addresses = { (uintptr_t)victim->a.buf, (uintptr_t)victim->b.buf,
			       number_from("KERNEL_ADDRESS"), (uintptr_t)p.a.buf },
		.keys = { p.a.mr->lkey, victim->a.mr->lkey, victim->b.mr->rkey,
			  number_from("KERNEL_LKEY") },
	};

	for (int i = random_below(random, 200); i; i--)
		scribble_once(&s, random);
	must(!pthread_create(&thread, NULL, keep_scribbling, &s));
	end_set_state(&p.a, IBV_QPS_RTS);
	for (int i = 0; i < 30; i++) {
		ring_doorbell(i % 4 ? &p.a : &p.b);
		if (i == 20 && !random_below(random, 2))
			must(!end_set_state(&p.b, IBV_QPS_ERR));
	}
	s.stop = true;
	pthread_join(thread, NULL);

	must(!memmem(p.a.buf, p.a.size, victim->a.buf, 8));
	must(!memmem(p.b.buf, p.b.size, victim->a.buf, 8));
	end_close(&p.a);
	end_close(&p.b);
}

TEST(scribbled_rings_harm_only_their_owner)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	int rounds = atoi(getenv("SCRIBBLE_ROUNDS") ?: "20");
	uint64_t random = test_seed();
	struct pair victim;

	pair_open(&victim, (struct options) { .size = 8 * KIB });
	memset(victim.a.buf, 0xa7, victim.a.size);
	memset(victim.b.buf, 0xa7, victim.b.size);
	for (int round = 0; round < rounds; round++)
		attack(&victim, types[round % 4], &random);

	ASSERT_TRUE(all_bytes(victim.a.buf, victim.a.size, 0xa7));
	ASSERT_TRUE(all_bytes(victim.b.buf, victim.b.size, 0xa7));
	ASSERT_TRUE(message_arrives(&victim.a));
}

TEST_HARNESS_MAIN
