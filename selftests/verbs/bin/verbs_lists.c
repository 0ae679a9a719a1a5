// SPDX-License-Identifier: GPL-2.0
/* Lists of small WRITEs, which run in one turn. Each still counts, and fails, by itself. */
#include "../lib/harness.h"

#define WRITES		50
#define STRIDE		1100
#define BAD		37
/* LRH, BTH, RETH or AETH, and ICRC */
#define WRITE_OVERHEAD	(8 + 12 + 16 + 4)
#define ACK_BYTES	(8 + 12 + 4 + 4)

FIXTURE(list) {
	struct pair p;
	struct ibv_send_wr wr[WRITES];
	struct ibv_sge sge[WRITES];
	uint8_t *expected;
};

/* Some are inline, and some cross a page. The PSN wraps among them. */
FIXTURE_SETUP(list)
{
	static const uint32_t lengths[] = { 64, 1, 7, 8, 9, 127, 128, 137, MTU };
	struct pair *p = &self->p;

	pair_open(p, (struct options) { .depth = 64 });
	ASSERT_TRUE(message_arrives(&p->a));
	self->expected = snapshot(&p->b);
	for (int i = 0; i < WRITES; i++) {
		struct ibv_send_wr *wr = &self->wr[i];

		self->sge[i] = sge_at(&p->a, i * STRIDE + 3, lengths[i % ARRAY_SIZE(lengths)]);
		*wr = *request(&p->a, IBV_WR_RDMA_WRITE, 1);
		wr->wr_id = i;
		wr->next = i + 1 < WRITES ? wr + 1 : NULL;
		wr->sg_list = &self->sge[i];
		wr->wr.rdma.remote_addr += i * STRIDE;
		if (i % 2 == 0 && self->sge[i].length <= 64)
			wr->send_flags |= IBV_SEND_INLINE;
	}
}

FIXTURE_TEARDOWN(list) {}

/* The first @good complete in order and land. The next has @status, and the rest are flushed. */
static void assert_list(struct __test_metadata *_metadata, FIXTURE_DATA(list) * self, int good,
			enum ibv_wc_status status)
{
	post(&self->p.a, self->wr);
	for (int i = 0; i < WRITES; i++) {
		struct ibv_wc wc = completion(self->p.a.send_cq);

		ASSERT_EQ(i, wc.wr_id);
		ASSERT_EQ(i < good ? IBV_WC_SUCCESS : i == good ? status : IBV_WC_WR_FLUSH_ERR,
			  wc.status);
		if (i < good)
			memcpy(self->expected + i * STRIDE, (void *)(uintptr_t)self->sge[i].addr,
			       self->sge[i].length);
	}
	ASSERT_SAME(self->expected, self->p.b.buf, self->p.b.size);
}

TEST_F(list, lands_and_leaves_the_connection_in_step)
{
	assert_list(_metadata, self, WRITES, IBV_WC_SUCCESS);
	ASSERT_TRUE(message_arrives(&self->p.a));
}

/* The subnet manager is stopped, or its MADs would count too. */
TEST_F(list, each_is_a_packet_and_an_ack_for_the_counters)
{
	struct end *a = &self->p.a, *b = &self->p.b;
	struct watch segments = watch(a, "direct_segments");
	struct watch counters[] = {
		watch(a, "../counters/port_xmit_packets"), watch(b, "../counters/port_rcv_packets"),
		watch(b, "../counters/port_xmit_packets"), watch(a, "../counters/port_rcv_packets"),
		watch(a, "../counters/port_xmit_data"), watch(b, "../counters/port_xmit_data"),
	};
	uint64_t words = 0;

	assert_list(_metadata, self, WRITES, IBV_WC_SUCCESS);
	for (int i = 0; i < WRITES; i++)
		words += (WRITE_OVERHEAD + self->sge[i].length + 3) / 4;
	ASSERT_EQ(WRITES, watched(&segments));
	for (int i = 0; i < 4; i++)
		ASSERT_EQ(WRITES, watched(&counters[i]));
	ASSERT_EQ(words, watched(&counters[4]));
	ASSERT_EQ(WRITES * ACK_BYTES / 4, watched(&counters[5]));
}

static void signal_only(struct ibv_send_wr *list, int which)
{
	for (int i = 0; i < WRITES; i++)
		if (i != which)
			list[i].send_flags &= ~IBV_SEND_SIGNALED;
}

/* The last has no later request whose ACK could stand for its own. */
TEST_F(list, unsignalled_ones_share_their_acks)
{
	struct watch acks = watch(&self->p.b, "../counters/port_xmit_packets");
	struct watch timeouts = watch(&self->p.a, "ack_timeout");

	signal_only(self->wr, BAD);
	post(&self->p.a, self->wr);
	ASSERT_EQ(BAD, completion(self->p.a.send_cq).wr_id);
	ASSERT_EQ(7, watched(&acks));
	ASSERT_TRUE(message_arrives(&self->p.a));
	ASSERT_EQ(0, watched(&timeouts));
}

/* A request that fails here waits for the ACKs of those before it, which nothing else asks for. */
TEST_F(list, a_bad_lkey_among_unsignalled_ones)
{
	struct watch timeouts = watch(&self->p.a, "ack_timeout");
	struct ibv_wc wc;

	signal_only(self->wr, BAD);
	self->sge[BAD].lkey ^= 1;
	post(&self->p.a, self->wr);
	wc = completion(self->p.a.send_cq);
	ASSERT_TRUE(wc.wr_id == BAD && wc.status == IBV_WC_LOC_PROT_ERR);
	ASSERT_EQ(0, watched(&timeouts));
}

#define RARE_MESSAGES	500
#define RARE_PACKETS	64
#define RARE_MTU	256

/* Returns a digest of which packets are lost. UC resends nothing, so the packets are the same. */
static uint64_t lose_rarely(uint64_t delay, uint64_t *direct_segments)
{
	const size_t length = RARE_PACKETS * RARE_MTU;
	struct watch segments;
	uint64_t digest = 0;
	struct pair p;

	pair_create(&p, (struct options) { .type = IBV_QPT_UC, .size = RARE_MESSAGES * length });
	p.a.attr.path_mtu = IBV_MTU_256;
	p.b.attr.path_mtu = IBV_MTU_256;
	pair_connect(&p);
	segments = watch(&p.a, "direct_segments");
	set_fault("delay", delay);
	set_fault("seed", 5);
	set_fault("drop", 100);
	for (size_t at = 0; at < p.a.size; at += length) {
		request(&p.a, IBV_WR_RDMA_WRITE, length)->wr.rdma.remote_addr += at;
		p.a.sge[0].addr += at;
		must(!run(&p.a, &p.a.wr));
		usleep(delay ? 100 : 0);
	}
	clear_faults();
	must(message_arrives(&p.a));
	*direct_segments = watched(&segments);
	for (size_t at = 0; at < p.a.size; at += RARE_MTU)
		if (memcmp(p.b.buf + at, p.a.buf + at, RARE_MTU))
			digest = digest * 31 + at;
	end_close(&p.a);
	end_close(&p.b);
	return digest;
}

/* The least delay keeps a cable's traffic in packets, and changes no packet's fate. */
TEST(a_rare_fault_hits_the_same_packets_on_both_paths)
{
	uint64_t segments, digest = lose_rarely(0, &segments);

	ASSERT_NE(0, digest);
	ASSERT_GT(segments, RARE_MESSAGES * 9 / 10);
	ASSERT_EQ(digest, lose_rarely(1, &segments));
	ASSERT_LE(segments, 1);
}

/* A turn keeps hold of one key on each side. */
TEST_F(list, keys_change_within_it)
{
	struct end *a = &self->p.a, *b = &self->p.b;
	struct ibv_mr *source = ibv_reg_mr(a->pd, a->buf, a->size, 0);
	struct ibv_mr *target = ibv_reg_mr(b->pd, b->buf, b->size,
					   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);

	ASSERT_TRUE(source && target);
	for (int i = 0; i < WRITES; i++) {
		if (i % 5 < 2)
			self->sge[i].lkey = source->lkey;
		if (i % 7 < 3)
			self->wr[i].wr.rdma.rkey = target->rkey;
	}
	assert_list(_metadata, self, WRITES, IBV_WC_SUCCESS);
	/* These would wait for a hold that was left. */
	ASSERT_EQ(0, ibv_dereg_mr(source));
	ASSERT_EQ(0, ibv_dereg_mr(target));
}

/* The QP's first such request allocates a buffer, while the peer is locked. */
TEST_F(list, ends_with_a_send_that_wants_a_checksum)
{
	struct ibv_send_wr *last = &self->wr[WRITES - 1];

	last->opcode = IBV_WR_SEND;
	last->send_flags |= IBV_SEND_IP_CSUM;
	receive(&self->p.b, 1, (WRITES - 1) * STRIDE, STRIDE);
	assert_list(_metadata, self, WRITES, IBV_WC_SUCCESS);
	ASSERT_EQ(IBV_WC_SUCCESS, completion(self->p.b.recv_cq).status);
}

TEST_F(list, stale_rkey)
{
	self->wr[BAD].wr.rdma.rkey ^= 1;
	assert_list(_metadata, self, BAD, IBV_WC_REM_ACCESS_ERR);
}

TEST_F(list, beyond_the_target)
{
	self->wr[BAD].wr.rdma.remote_addr = (uintptr_t)self->p.b.buf + self->p.b.size;
	assert_list(_metadata, self, BAD, IBV_WC_REM_ACCESS_ERR);
}

TEST_F(list, target_without_the_right)
{
	struct end *b = &self->p.b;
	struct ibv_mr *mr = ibv_reg_mr(b->pd, b->buf, b->size, IBV_ACCESS_LOCAL_WRITE);

	ASSERT_NE(NULL, mr);
	self->wr[BAD].wr.rdma.rkey = mr->rkey;
	assert_list(_metadata, self, BAD, IBV_WC_REM_ACCESS_ERR);
}

TEST_F(list, beyond_the_source)
{
	self->sge[BAD].addr = (uintptr_t)self->p.a.buf + self->p.a.size;
	assert_list(_metadata, self, BAD, IBV_WC_LOC_PROT_ERR);
}

TEST_F(list, qp_without_the_right)
{
	struct ibv_qp_attr attr = { .qp_access_flags = IBV_ACCESS_REMOTE_READ };

	ASSERT_EQ(0, ibv_modify_qp(self->p.b.qp, &attr, IBV_QP_ACCESS_FLAGS));
	assert_list(_metadata, self, 0, IBV_WC_REM_INV_REQ_ERR);
}

TEST_F(list, target_is_deregistered_between_two)
{
	assert_list(_metadata, self, WRITES, IBV_WC_SUCCESS);
	ASSERT_EQ(0, ibv_dereg_mr(self->p.b.mr));
	fill(self->p.a.buf, self->p.a.size);
	assert_list(_metadata, self, 0, IBV_WC_REM_ACCESS_ERR);
}

TEST_HARNESS_MAIN
