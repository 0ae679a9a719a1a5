// SPDX-License-Identifier: GPL-2.0
/* What a program sees of "softib inject", and that it can recover. */
#include <softib/inject.h>

#include "../lib/harness.h"

static const char *const events[] = { SOFTIB_EVENT_NAMES };
static const char *const statuses[] = { "success", SOFTIB_STATUS_NAMES };

/* Passes over any other. */
static struct ibv_async_event await_event(struct end *end, enum ibv_event_type type)
{
	struct ibv_async_event event;

	do {
		for (double p = patience(); !readable(end->context->async_fd); wait_more(p))
			;
		must(!ibv_get_async_event(end->context, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != type);
	return event;
}

FIXTURE(event) {};
FIXTURE_SETUP(event) {}
FIXTURE_TEARDOWN(event) {}

FIXTURE_VARIANT(event) {
	enum ibv_event_type type;
	enum ibv_qp_state state;
	bool by_number;
};

FIXTURE_VARIANT_ADD(event, qp_fatal) { IBV_EVENT_QP_FATAL, IBV_QPS_ERR, true };
FIXTURE_VARIANT_ADD(event, qp_req_err) { IBV_EVENT_QP_REQ_ERR, IBV_QPS_ERR, true };
FIXTURE_VARIANT_ADD(event, qp_access_err) { IBV_EVENT_QP_ACCESS_ERR, IBV_QPS_ERR, true };
FIXTURE_VARIANT_ADD(event, comm_est) { IBV_EVENT_COMM_EST, IBV_QPS_RTS, true };
FIXTURE_VARIANT_ADD(event, sq_drained) { IBV_EVENT_SQ_DRAINED, IBV_QPS_SQD, true };
FIXTURE_VARIANT_ADD(event, path_mig_err) { IBV_EVENT_PATH_MIG_ERR, IBV_QPS_RTS, true };
FIXTURE_VARIANT_ADD(event, last_wqe) { IBV_EVENT_QP_LAST_WQE_REACHED, IBV_QPS_ERR, true };
FIXTURE_VARIANT_ADD(event, cq_err) { IBV_EVENT_CQ_ERR, IBV_QPS_ERR };
FIXTURE_VARIANT_ADD(event, srq_err) { IBV_EVENT_SRQ_ERR, IBV_QPS_ERR };
FIXTURE_VARIANT_ADD(event, srq_limit) { IBV_EVENT_SRQ_LIMIT_REACHED, IBV_QPS_RTS };
FIXTURE_VARIANT_ADD(event, lid_change) { IBV_EVENT_LID_CHANGE, IBV_QPS_RTS };
FIXTURE_VARIANT_ADD(event, pkey_change) { IBV_EVENT_PKEY_CHANGE, IBV_QPS_RTS };
FIXTURE_VARIANT_ADD(event, sm_change) { IBV_EVENT_SM_CHANGE, IBV_QPS_RTS };
FIXTURE_VARIANT_ADD(event, reregister) { IBV_EVENT_CLIENT_REREGISTER, IBV_QPS_RTS };

TEST_F(event, comes_with_its_state)
{
	struct pair p, bystander;
	char option[32] = "";

	pair_open(&p, (struct options) { .srq = true });
	pair_open(&bystander, (struct options) {});
	if (variant->by_number)
		sprintf(option, "--qp %u", p.b.qp->qp_num);
	run_softib("inject softib1 event %s %s", events[variant->type], option);
	await_event(&p.b, variant->type);
	ASSERT_EQ(variant->state, end_state(&p.b));
	ASSERT_TRUE(variant->type == IBV_EVENT_CQ_ERR || message_arrives(&bystander.a));
}

TEST(port_events_move_the_port)
{
	struct ibv_port_attr port;
	struct pair p;

	pair_open(&p, (struct options) {});
	run_softib("inject softib1 event PORT_ERR");
	await_event(&p.b, IBV_EVENT_PORT_ERR);
	ASSERT_TRUE(!ibv_query_port(p.b.context, 1, &port) && port.state == IBV_PORT_DOWN);
	run_softib("inject softib1 event port_active");
	await_event(&p.b, IBV_EVENT_PORT_ACTIVE);
	run_softib("wait");
	ASSERT_TRUE(message_arrives(&p.a));
}

TEST(every_status_strikes_once)
{
	struct pair p;

	pair_open(&p, (struct options) {});
	for (size_t status = 1; status < ARRAY_SIZE(statuses); status++) {
		run_softib("inject softib0 completion %s --qp %u --after 2", statuses[status],
			   p.a.qp->qp_num);
		ASSERT_TRUE(message_arrives(&p.a) && message_arrives(&p.a));
		ASSERT_EQ(status, perform(&p.a, IBV_WR_RDMA_WRITE, 8));
		ASSERT_EQ(IBV_QPS_ERR, end_state(&p.a));
		pair_reconnect(&p);
	}
	run_softib("inject softib1 completion loc_len_err --qp %u", p.b.qp->qp_num);
	ASSERT_FALSE(message_arrives(&p.a));
	ASSERT_EQ(IBV_WC_LOC_LEN_ERR, completion(p.b.recv_cq).status);
	pair_reconnect(&p);
	run_softib("inject softib0 completion general_err");
	run_softib("inject softib0 --clear");
	ASSERT_TRUE(message_arrives(&p.a));
}

#define ASSERT_FAILS_ONCE(verb, call) do {				\
	run_softib("inject softib0 fail " verb " --after 1 --errno EXDEV"); \
	ASSERT_NE(NULL, call);						\
	ASSERT_EQ(NULL, call);						\
	ASSERT_EQ(EXDEV, errno);					\
	ASSERT_NE(NULL, call);						\
} while (0)

TEST(every_creating_verb_fails_once)
{
	struct ibv_qp_init_attr qp = { .qp_type = IBV_QPT_RC, .cap = { 1, 1, 1, 1 } };
	struct ibv_srq_init_attr srq = { .attr = { 1, 1 } };
	struct pair p;

	pair_open(&p, (struct options) {});
	qp.send_cq = p.a.send_cq;
	qp.recv_cq = p.a.recv_cq;
	ASSERT_FAILS_ONCE("open_device", ibv_open_device(p.a.context->device));
	ASSERT_FAILS_ONCE("alloc_pd", ibv_alloc_pd(p.a.context));
	ASSERT_FAILS_ONCE("create_ah", ibv_create_ah(p.a.pd, &p.a.attr.ah_attr));
	ASSERT_FAILS_ONCE("create_cq", ibv_create_cq(p.a.context, 1, NULL, NULL, 0));
	ASSERT_FAILS_ONCE("create_qp", ibv_create_qp(p.a.pd, &qp));
	ASSERT_FAILS_ONCE("create_srq", ibv_create_srq(p.a.pd, &srq));
	ASSERT_FAILS_ONCE("reg_mr", ibv_reg_mr(p.a.pd, p.a.buf, KIB, 0));
	ASSERT_FAILS_ONCE("alloc_mw", ibv_alloc_mw(p.a.pd, IBV_MW_TYPE_2));
}

TEST(a_program_recovers_from_device_fatal)
{
	struct pair p;

	pair_open(&p, (struct options) {});
	receive(&p.a, 5, 0, 8);
	/* With no receive at the peer, this stays pending. */
	post(&p.a, request(&p.a, IBV_WR_SEND, 8));
	run_softib("inject softib0 event device_fatal");
	await_event(&p.a, IBV_EVENT_DEVICE_FATAL);
	ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, completion(p.a.send_cq).status);
	ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, completion(p.a.recv_cq).status);
	ASSERT_TRUE(!ibv_alloc_pd(p.a.context) && errno == EIO);
	ASSERT_TRUE(!ibv_reg_mr(p.a.pd, p.a.buf, KIB, 0) && errno == EIO);
	ASSERT_EQ(0, end_set_state(&p.a, IBV_QPS_RESET));
	ASSERT_EQ(EIO, end_move(&p.a, IBV_QPS_INIT));
	end_close(&p.a);

	run_softib("node softib0 on");
	run_softib("wait");
	pair_open(&p, (struct options) {});
	ASSERT_TRUE(message_arrives(&p.a));
}

TEST_HARNESS_MAIN
