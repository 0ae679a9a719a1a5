// SPDX-License-Identifier: GPL-2.0
/*
 * Each "wrong" case counts on something that the specification does not promise. It passes on a
 * plain fabric, and fails under --strict. The "right" ones are their cures, and always pass.
 */
#include <sched.h>

#include "../lib/harness.h"

#define ROUNDS		50
#define BYTES		512
#define each_round	for (int round = 0; round < ROUNDS; round++)

FIXTURE(wrong) { struct pair p; };
FIXTURE_SETUP(wrong) { pair_open(&self->p, (struct options) { .depth = 128 }); }
FIXTURE_TEARDOWN(wrong) {}

static bool buffers_are_free_after_the_post(struct pair *p, unsigned int flags)
{
	bool intact = true;

	each_round {
		struct ibv_send_wr *wr = request(&p->a, IBV_WR_RDMA_WRITE, 64);

		wr->send_flags |= flags;
		memset(p->a.buf, 1, 64);
		post(&p->a, wr);
		memset(p->a.buf, 2, 64);
		must(!completion(p->a.send_cq).status);
		intact &= all_bytes(p->b.buf, 64, 1);
	}
	return intact;
}

TEST_F(wrong, reuses_a_buffer)
{
	ASSERT_TRUE(buffers_are_free_after_the_post(&self->p, 0));
}

TEST_F(wrong, deregisters_early)
{
	struct end *a = &self->p.a;

	each_round {
		post(a, request(a, IBV_WR_RDMA_WRITE, BYTES));
		must(!ibv_dereg_mr(a->mr));
		ASSERT_EQ(IBV_WC_SUCCESS, completion(a->send_cq).status);
		a->mr = ibv_reg_mr(a->pd, a->buf, a->size, ALL_ACCESS);
	}
}

TEST_F(wrong, polls_once)
{
	each_round {
		post(&self->p.a, request(&self->p.a, IBV_WR_RDMA_WRITE, BYTES));
		ASSERT_FALSE(cq_empty(self->p.a.send_cq));
	}
}

/* Posts @opcode, and returns as soon as the last byte of its target has changed. */
static bool whole_when_the_end_changes(struct pair *p, enum ibv_wr_opcode opcode)
{
	bool whole = true;

	each_round {
		memset(p->a.buf, 7, BYTES);
		memset(p->b.buf, 0, BYTES);
		if (opcode == IBV_WR_SEND)
			receive(&p->b, 0, 0, BYTES);
		post(&p->a, request(&p->a, opcode, BYTES));
		while (!__atomic_load_n(&p->b.buf[BYTES - 1], __ATOMIC_ACQUIRE))
			sched_yield();
		whole &= all_bytes(p->b.buf, BYTES, 7);
		must(!completion(p->a.send_cq).status);
	}
	return whole;
}

TEST_F(wrong, watches_a_receive_buffer)
{
	ASSERT_TRUE(whole_when_the_end_changes(&self->p, IBV_WR_SEND));
}

static void relax_ordering(struct end *end, unsigned int access)
{
	must(!ibv_dereg_mr(end->mr));
	end->mr = ibv_reg_mr(end->pd, end->buf, end->size,
			     ALL_ACCESS | IBV_ACCESS_RELAXED_ORDERING | access);
	must(end->mr);
}

TEST_F(wrong, watches_relaxed_memory)
{
	relax_ordering(&self->p.b, 0);
	ASSERT_TRUE(whole_when_the_end_changes(&self->p, IBV_WR_RDMA_WRITE));
}

/* Posts a WRITE and, behind it, one byte to the end of its target. Looks when that has come. */
static bool whole_when_a_flag_follows(struct pair *p, enum ibv_wr_opcode opcode)
{
	bool whole = true;

	each_round {
		struct ibv_sge from = sge_at(&p->a, 0, 1);
		struct ibv_send_wr flag = *request(&p->a, opcode, 1);
		struct ibv_send_wr *write = request(&p->a, IBV_WR_RDMA_WRITE, BYTES);

		memset(p->a.buf, 7, BYTES);
		memset(p->b.buf, 0, BYTES + 1);
		receive(&p->b, 0, BYTES, 1);
		flag.sg_list = &from;
		flag.wr.rdma.remote_addr += BYTES;
		write->send_flags = 0;
		write->next = &flag;
		post(&p->a, write);
		while (!__atomic_load_n(&p->b.buf[BYTES], __ATOMIC_ACQUIRE))
			sched_yield();
		whole &= all_bytes(p->b.buf, BYTES, 7);
		must(!completion(p->a.send_cq).status);
	}
	return whole;
}

TEST_F(wrong, orders_relaxed_writes)
{
	relax_ordering(&self->p.b, 0);
	ASSERT_TRUE(whole_when_a_flag_follows(&self->p, IBV_WR_RDMA_WRITE));
}

static bool read_precedes_write(struct pair *p, unsigned int flags)
{
	bool old = true;

	each_round {
		struct ibv_sge from = sge_at(&p->a, BYTES, BYTES);
		struct ibv_send_wr write = *request(&p->a, IBV_WR_RDMA_WRITE, BYTES);
		struct ibv_send_wr *read = request(&p->a, IBV_WR_RDMA_READ, BYTES);

		memset(p->b.buf, 1, BYTES);
		memset(p->a.buf + BYTES, 2, BYTES);
		write.sg_list = &from;
		write.send_flags |= flags;
		read->next = &write;
		post(&p->a, read);
		must(!completion(p->a.send_cq).status && !completion(p->a.send_cq).status);
		old &= all_bytes(p->a.buf, BYTES, 1);
	}
	return old;
}

TEST_F(wrong, omits_a_fence)
{
	ASSERT_TRUE(read_precedes_write(&self->p, 0));
}

/* Where a post takes as long as a delay, few are overtaken, so this has more rounds. */
TEST_F(wrong, orders_two_qps)
{
	struct pair second;

	pair_open(&second, (struct options) {});
	for (int round = 0; round < 20 * ROUNDS; round++) {
		post(&self->p.a, request(&self->p.a, IBV_WR_RDMA_WRITE, BYTES));
		must(!perform(&second.a, IBV_WR_RDMA_WRITE, BYTES));
		ASSERT_FALSE(cq_empty(self->p.a.send_cq));
	}
}

TEST_F(wrong, overfills_a_queue)
{
	struct ibv_recv_wr wr = {}, *bad;

	for (int i = 0; i <= 128; i++)
		ASSERT_EQ(0, ibv_post_recv(self->p.b.qp, &wr, &bad));
}

TEST_F(wrong, shares_an_atomic_with_the_cpu)
{
	uint64_t *word = (uint64_t *)self->p.b.buf, sum = *word + ROUNDS;
	struct end *a = &self->p.a;

	each_round {
		request(a, IBV_WR_ATOMIC_FETCH_AND_ADD, 8)->wr.atomic.compare_add = 1;
		post(a, &a->wr);
		do {
			__atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
			sum++;
			sched_yield();
		} while (cq_empty(a->send_cq));
	}
	ASSERT_EQ(sum, *word);
}

TEST_F(wrong, reads_more_than_the_peer_takes)
{
	struct pair *p = &self->p;

	p->b.attr.max_dest_rd_atomic = 1;
	pair_reconnect(p);
	each_round {
		for (int i = 0; i < 8; i++)
			post(&p->a, request(&p->a, IBV_WR_RDMA_READ, BYTES));
		for (int i = 0; i < 8; i++)
			ASSERT_EQ(IBV_WC_SUCCESS, completion(p->a.send_cq).status);
	}
}

FIXTURE(right) { struct pair p; };
FIXTURE_SETUP(right) { pair_open(&self->p, (struct options) { .depth = 128 }); }
FIXTURE_TEARDOWN(right) {}

TEST_F(right, reuses_an_inline_buffer)
{
	ASSERT_TRUE(buffers_are_free_after_the_post(&self->p, IBV_SEND_INLINE));
}

/* A strict QP's copy of one send buffer must not be taken for that of a later one. */
TEST_F(right, streams_from_many_buffers)
{
	struct end *a = &self->p.a;

	for (int i = 0; i < 128; i++) {
		struct ibv_send_wr *wr = request(a, IBV_WR_RDMA_WRITE, i % 5 ? 64 : i % 3 * 20);

		memset(a->buf + i * 64, i + 1, 64);
		wr->sg_list->addr += i * 64;
		post(a, wr);
	}
	for (int i = 0; i < 128; i++)
		ASSERT_EQ(IBV_WC_SUCCESS, completion(a->send_cq).status);
	ASSERT_TRUE(all_bytes(self->p.b.buf, 64, 128));
}

TEST_F(right, fences)
{
	ASSERT_TRUE(read_precedes_write(&self->p, IBV_SEND_FENCE));
}

TEST_F(right, announces_relaxed_writes)
{
	relax_ordering(&self->p.b, 0);
	ASSERT_TRUE(whole_when_a_flag_follows(&self->p, IBV_WR_RDMA_WRITE_WITH_IMM));
}

/* Most of these WRITEs span two pages, and all are in flight together. */
static bool relaxed_writes_are_whole_on_completion(struct pair *p, unsigned int access)
{
	const size_t length = 3000, count = p->a.size / length;
	bool whole = true;

	relax_ordering(&p->b, access);
	memset(p->b.buf, 0, count * length);
	for (size_t i = 0; i < count; i++) {
		struct ibv_send_wr *wr = request(&p->a, IBV_WR_RDMA_WRITE, length);

		memset(p->a.buf + i * length, i + 1, length);
		wr->sg_list->addr += i * length;
		wr->wr.rdma.remote_addr += i * length;
		post(&p->a, wr);
	}
	for (size_t i = 0; i < count; i++) {
		must(!completion(p->a.send_cq).status);
		whole &= all_bytes(p->b.buf + i * length, length, i + 1);
	}
	return whole;
}

TEST_F(right, awaits_relaxed_writes)
{
	ASSERT_TRUE(relaxed_writes_are_whole_on_completion(&self->p, 0));
	ASSERT_TRUE(relaxed_writes_are_whole_on_completion(&self->p, IBV_ACCESS_ON_DEMAND));
}

/* The end of a relaxed WRITE has landed. Once its QP or its MR is stopped, nothing is left to. */
TEST_F(right, stops_a_relaxed_write)
{
	struct end *a = &self->p.a, *b = &self->p.b;

	relax_ordering(b, 0);
	memset(a->buf, 7, BYTES);
	each_round {
		memset(b->buf, 0, BYTES);
		post(a, request(a, IBV_WR_RDMA_WRITE, BYTES));
		while (!__atomic_load_n(&b->buf[BYTES - 1], __ATOMIC_ACQUIRE))
			sched_yield();
		if (round % 3)
			must(!end_set_state(b, round % 3 == 1 ? IBV_QPS_ERR : IBV_QPS_RESET));
		else
			relax_ordering(b, 0);
		ASSERT_TRUE(all_bytes(b->buf, BYTES, 7));
		pair_reconnect(&self->p);
	}
}

TEST_F(right, fills_a_queue_twice)
{
	for (int n = 0; n < 2; n++) {
		for (int i = 0; i < 128; i++)
			receive(&self->p.b, i, 0, 8);
		for (int i = 0; i < 128; i++)
			post(&self->p.a, request(&self->p.a, IBV_WR_SEND, 8));
		for (int i = 0; i < 128; i++) {
			ASSERT_EQ(IBV_WC_SUCCESS, completion(self->p.a.send_cq).status);
			ASSERT_EQ(i, completion(self->p.b.recv_cq).wr_id);
		}
	}
}

TEST_F(right, shares_an_atomic_between_qps)
{
	struct end *ends[] = { &self->p.a, &self->p.b };
	struct end *b = &self->p.b;
	uint64_t *word = (uint64_t *)b->buf, sum = *word + 2 * ROUNDS;
	struct ibv_mr *alias = ibv_reg_mr(self->p.a.pd, word, 8, ALL_ACCESS);

	each_round {
		for (int i = 0; i < 2; i++) {
			struct ibv_send_wr *wr = request(ends[i], IBV_WR_ATOMIC_FETCH_AND_ADD, 8);

			wr->sg_list->addr += 8;
			wr->wr.atomic.compare_add = 1;
			request_target(wr, (uintptr_t)word, i ? alias->rkey : b->mr->rkey);
			post(ends[i], wr);
		}
		must(!completion(ends[0]->send_cq).status && !completion(ends[1]->send_cq).status);
	}
	ASSERT_EQ(sum, *word);
}

TEST_HARNESS_MAIN
