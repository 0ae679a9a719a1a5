// SPDX-License-Identifier: GPL-2.0
/* Completion queues and shared receive queues: notification, limits, resizing and overflow. */
#include <sys/mman.h>

#include "../lib/harness.h"

static struct ibv_cq *notified(struct end *end)
{
	struct ibv_cq *cq;
	void *context;

	for (double p = patience(); !readable(end->channel->fd); wait_more(p))
		;
	must(!ibv_get_cq_event(end->channel, &cq, &context) && context == end);
	ibv_ack_cq_events(cq, 1);
	return cq;
}

TEST(arming_gives_one_notification)
{
	struct pair p;

	pair_open(&p, (struct options) {});
	ASSERT_TRUE(message_arrives(&p.a));
	ASSERT_FALSE(readable(p.a.channel->fd) || readable(p.b.channel->fd));

	ASSERT_EQ(0, ibv_req_notify_cq(p.a.send_cq, 0));
	ASSERT_EQ(0, ibv_req_notify_cq(p.b.recv_cq, 0));
	ASSERT_TRUE(message_arrives(&p.a));
	ASSERT_EQ(p.a.send_cq, notified(&p.a));
	ASSERT_EQ(p.b.recv_cq, notified(&p.b));

	ASSERT_TRUE(message_arrives(&p.a));
	ASSERT_FALSE(readable(p.a.channel->fd) || readable(p.b.channel->fd));
}

FIXTURE(solicited) {};
FIXTURE_SETUP(solicited) {}
FIXTURE_TEARDOWN(solicited) {}

FIXTURE_VARIANT(solicited) {
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
	uint32_t length;
};

FIXTURE_VARIANT_ADD(solicited, rc_send) { IBV_QPT_RC, IBV_WR_SEND, 3000 };
FIXTURE_VARIANT_ADD(solicited, rc_write) { IBV_QPT_RC, IBV_WR_RDMA_WRITE_WITH_IMM, 3000 };
FIXTURE_VARIANT_ADD(solicited, uc_send) { IBV_QPT_UC, IBV_WR_SEND_WITH_IMM, 3000 };
FIXTURE_VARIANT_ADD(solicited, ud_send) { IBV_QPT_UD, IBV_WR_SEND, 100 };

TEST_F(solicited, only)
{
	struct pair p;

	pair_open(&p, (struct options) { .type = variant->type });
	ASSERT_EQ(0, ibv_req_notify_cq(p.b.recv_cq, 1));
	ASSERT_TRUE(message_arrives(&p.a));
	ASSERT_TRUE(message_arrives(&p.a));
	ASSERT_FALSE(readable(p.b.channel->fd));

	receive(&p.b, 0, 0, 4 * KIB);
	request(&p.a, variant->opcode, variant->length)->send_flags |= IBV_SEND_SOLICITED;
	ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
	ASSERT_EQ(p.b.recv_cq, notified(&p.b));
	ASSERT_FALSE(cq_empty(p.b.recv_cq));
}

TEST(a_failure_counts_as_solicited)
{
	struct pair p;

	pair_open(&p, (struct options) {});
	ASSERT_EQ(0, ibv_req_notify_cq(p.b.recv_cq, 1));
	receive(&p.b, 0, 0, 0);
	ASSERT_EQ(0, end_set_state(&p.b, IBV_QPS_ERR));
	ASSERT_EQ(p.b.recv_cq, notified(&p.b));
}

TEST(arming_for_solicited_does_not_narrow_an_armed_cq)
{
	struct pair p;

	pair_open(&p, (struct options) {});
	ASSERT_EQ(0, ibv_req_notify_cq(p.b.recv_cq, 0));
	ASSERT_EQ(0, ibv_req_notify_cq(p.b.recv_cq, 1));
	ASSERT_TRUE(message_arrives(&p.a));
	ASSERT_EQ(p.b.recv_cq, notified(&p.b));
}

/* Leaves @count completions, numbered from @first, in end b's receive CQ. */
static void deliver(struct pair *p, int first, int count)
{
	for (int id = first; id < first + count; id++) {
		receive(&p->b, id, 0, 0);
		must(!perform(&p->a, IBV_WR_SEND, 0));
	}
}

static bool holds_exactly(struct ibv_cq *cq, int first, int count)
{
	for (int id = first; id < first + count; id++)
		if (completion(cq).wr_id != id)
			return false;
	return cq_empty(cq);
}

TEST(resizing_a_cq_keeps_its_completions)
{
	struct pair p;

	pair_open(&p, (struct options) { .depth = 100, .cqe = 7 });
	deliver(&p, 0, 5);
	ASSERT_TRUE(holds_exactly(p.b.recv_cq, 0, 5));

	/* These wrap round the end of the ring. */
	deliver(&p, 5, 6);
	ASSERT_EQ(EINVAL, ibv_resize_cq(p.b.recv_cq, 2));
	ASSERT_EQ(EINVAL, ibv_resize_cq(p.b.recv_cq, 1 << 30));
	ASSERT_EQ(0, ibv_resize_cq(p.b.recv_cq, 100));
	ASSERT_GE(p.b.recv_cq->cqe, 100);
	deliver(&p, 11, 94);
	ASSERT_TRUE(holds_exactly(p.b.recv_cq, 5, 100));

	deliver(&p, 0, 3);
	ASSERT_EQ(0, ibv_req_notify_cq(p.b.recv_cq, 0));
	ASSERT_EQ(0, ibv_resize_cq(p.b.recv_cq, 4));
	deliver(&p, 3, 1);
	ASSERT_EQ(p.b.recv_cq, notified(&p.b));
	ASSERT_TRUE(holds_exactly(p.b.recv_cq, 0, 4));
}

TEST(cq_overflow)
{
	bool cq_error = false, qp_error = false;
	struct watch reason;
	struct pair p;

	pair_open(&p, (struct options) { .cqe = 7 });
	reason = watch(&p.b, "cq_overflow");
	deliver(&p, 0, p.b.recv_cq->cqe);
	ASSERT_FALSE(event_pending(&p.b));

	receive(&p.b, 99, 0, 0);
	post(&p.a, request(&p.a, IBV_WR_SEND, 0));
	for (int i = 0; i < 2; i++) {
		struct ibv_async_event event = next_event(&p.b);

		cq_error |= event.event_type == IBV_EVENT_CQ_ERR && event.element.cq == p.b.recv_cq;
		qp_error |= event.event_type == IBV_EVENT_QP_FATAL && event.element.qp == p.b.qp;
	}
	ASSERT_TRUE(cq_error && qp_error);
	ASSERT_EQ(IBV_QPS_ERR, end_state(&p.b));
	ASSERT_TRUE(counted(&reason));
	ASSERT_TRUE(holds_exactly(p.b.recv_cq, 0, p.b.recv_cq->cqe));
}

#define SLOTS	255
#define WRITES	2000

static int post_write(struct pair *p, uint64_t wr_id)
{
	struct ibv_send_wr *wr = request(&p->a, IBV_WR_RDMA_WRITE, 8), *bad;

	wr->wr_id = wr_id;
	return ibv_post_send(p->a.qp, wr, &bad);
}

TEST(polling_only_when_the_queue_is_full)
{
	uint64_t posted = 0, polled = 0;
	struct pair p;

	pair_open(&p, (struct options) { .depth = SLOTS, .cqe = SLOTS });
	while (polled < WRITES) {
		struct ibv_wc wc;

		if (posted < WRITES && !post_write(&p, posted)) {
			posted++;
			continue;
		}
		wc = completion(p.a.send_cq);
		ASSERT_EQ(IBV_WC_SUCCESS, wc.status);
		ASSERT_EQ(polled++, wc.wr_id);
	}
	ASSERT_FALSE(event_pending(&p.a));
}

TEST(reposting_receives_without_polling)
{
	struct ibv_recv_wr wr = {}, *bad;
	struct watch refusals;
	int sent = 0;
	struct pair p;

	pair_open(&p, (struct options) { .depth = SLOTS, .cqe = SLOTS });
	refusals = watch(&p.b, "no_receive");
	for (; sent <= SLOTS; sent++) {
		ASSERT_EQ(0, ibv_post_recv(p.b.qp, &wr, &bad));
		post(&p.a, request(&p.a, IBV_WR_SEND, 0));
		if (sent < SLOTS)
			completion(p.a.send_cq);
	}
	ASSERT_TRUE(counted(&refusals));
	while (sent--)
		ASSERT_EQ(IBV_WC_SUCCESS, completion(p.b.recv_cq).status);
	ASSERT_FALSE(event_pending(&p.b));
}

TEST(a_polled_slot_is_free_at_once)
{
	struct pair p;

	pair_open(&p, (struct options) { .depth = SLOTS, .cqe = SLOTS });
	for (int i = 0; i < WRITES; i++) {
		if (i >= SLOTS)
			ASSERT_EQ(i - SLOTS, completion(p.a.send_cq).wr_id);
		ASSERT_EQ(0, post_write(&p, i));
	}
}

static int modify_srq(struct end *end, int mask, uint32_t value)
{
	struct ibv_srq_attr attr = { .max_wr = value, .srq_limit = value };

	return ibv_modify_srq(end->srq, &attr, mask);
}

static struct ibv_srq_attr query_srq(struct end *end)
{
	struct ibv_srq_attr attr;

	must(!ibv_query_srq(end->srq, &attr));
	return attr;
}

TEST(srq_limit)
{
	struct ibv_async_event event;
	struct pair p;

	pair_open(&p, (struct options) { .srq = true });
	for (int i = 0; i < 8; i++)
		receive(&p.b, i, 0, 0);
	ASSERT_EQ(EINVAL, modify_srq(&p.b, IBV_SRQ_LIMIT, query_srq(&p.b).max_wr + 1));
	ASSERT_EQ(0, modify_srq(&p.b, IBV_SRQ_LIMIT, 5));
	ASSERT_EQ(5, query_srq(&p.b).srq_limit);

	for (int left = 7; left >= 5; left--)
		ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 0));
	ASSERT_FALSE(event_pending(&p.b));

	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 0));
	event = next_event(&p.b);
	ASSERT_EQ(IBV_EVENT_SRQ_LIMIT_REACHED, event.event_type);
	ASSERT_EQ(p.b.srq, event.element.srq);
	ASSERT_EQ(0, query_srq(&p.b).srq_limit);

	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 0));
	ASSERT_FALSE(event_pending(&p.b));
}

TEST(resizing_an_srq_keeps_its_receives)
{
	struct pair p;

	pair_open(&p, (struct options) { .srq = true, .depth = 7, .cqe = 100 });
	deliver(&p, 0, 5);
	ASSERT_TRUE(holds_exactly(p.b.recv_cq, 0, 5));

	for (int i = 0; i < 6; i++)
		receive(&p.b, i, i * 100, 100);
	ASSERT_EQ(EINVAL, modify_srq(&p.b, IBV_SRQ_MAX_WR, 2));
	ASSERT_EQ(EINVAL, modify_srq(&p.b, IBV_SRQ_MAX_WR, 1 << 30));
	ASSERT_EQ(0, modify_srq(&p.b, IBV_SRQ_MAX_WR, 50));
	ASSERT_GE(query_srq(&p.b).max_wr, 50);
	for (int i = 6; i < 50; i++)
		receive(&p.b, i, i * 100, 100);

	for (int i = 0; i < 50; i++) {
		request(&p.a, IBV_WR_SEND, 100)->sg_list->addr += i * 100;
		ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
	}
	ASSERT_TRUE(holds_exactly(p.b.recv_cq, 0, 50));
	ASSERT_SAME(p.b.buf, p.a.buf, 5000);
}

/* A second connection, whose end b shares the SRQ and CQs of @first's but has its own PD. */
static void share_srq(struct pair *second, const struct pair *first)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = first->b.send_cq,
		.recv_cq = first->b.recv_cq,
		.srq = first->b.srq,
		.qp_type = IBV_QPT_RC,
		.cap.max_send_wr = 1,
	};

	end_open(&second->a, "softib0", (struct options) {});
	second->b = first->b;
	second->b.qp = ibv_create_qp(ibv_alloc_pd(first->b.context), &attr);
	must(second->b.qp);
	ends_introduce(&second->a, &second->b);
	pair_connect(second);
}

TEST(a_failed_qp_leaves_the_srq_to_the_others)
{
	struct ibv_async_event event;
	struct pair p, other;
	struct ibv_wc wc;

	pair_open(&p, (struct options) { .srq = true });
	share_srq(&other, &p);
	receive(&p.b, 1, 0, KIB);
	receive(&p.b, 2, 0, KIB);
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 8));
	ASSERT_EQ(p.b.qp->qp_num, completion(p.b.recv_cq).qp_num);

	ASSERT_EQ(0, end_set_state(&p.b, IBV_QPS_ERR));
	event = next_event(&p.b);
	ASSERT_EQ(IBV_EVENT_QP_LAST_WQE_REACHED, event.event_type);
	ASSERT_EQ(p.b.qp, event.element.qp);
	ASSERT_TRUE(cq_empty(p.b.recv_cq));

	/* The receive's key belongs to the SRQ's PD, not to the QP's. */
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&other.a, IBV_WR_SEND, 8));
	wc = completion(p.b.recv_cq);
	ASSERT_EQ(IBV_WC_SUCCESS, wc.status);
	ASSERT_EQ(2, wc.wr_id);
	ASSERT_EQ(other.b.qp->qp_num, wc.qp_num);
	ASSERT_FALSE(event_pending(&p.b));
}

/* No memlock limit holds root back, and an OOM kill would end this process. */
TEST(queues_end_before_the_memory_does)
{
	struct ibv_qp_init_attr qp = { .qp_type = IBV_QPT_RC, .cap = { 32767, 32767, 32, 32 } };
	struct end end;
	int cqs = 0;

	end_open(&end, "softib0", (struct options) {});
	while (ibv_create_cq(end.context, 500000, NULL, NULL, 0))
		cqs++;
	ASSERT_EQ(ENOMEM, errno);
	ASSERT_GT(cqs, 3);
	qp.send_cq = end.send_cq;
	qp.recv_cq = end.recv_cq;
	while (ibv_create_qp(end.pd, &qp))
		;
	ASSERT_EQ(ENOMEM, errno);
	ASSERT_NE(MAP_FAILED, mmap(NULL, 64 * MIB, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
}

TEST_HARNESS_MAIN
