// SPDX-License-Identifier: GPL-2.0
/* Automatic path migration, between two HCAs of two ports each. */
#include "../lib/harness.h"

static void arm(struct end *end)
{
	struct ibv_qp_attr attr = {
		.alt_ah_attr.port_num = 2,
		.alt_port_num = 2,
		.alt_timeout = 18,
		.path_mig_state = IBV_MIG_REARM,
	};
	struct ibv_port_attr port;

	must(!ibv_query_port(end->peer->context, 2, &port));
	attr.alt_ah_attr.dlid = port.lid;
	must(!ibv_modify_qp(end->qp, &attr, IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE));
}

static struct ibv_qp_attr attributes(struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	must(!ibv_query_qp(end->qp, &attr, IBV_QP_PATH_MIG_STATE | IBV_QP_PORT, &init));
	return attr;
}

FIXTURE(armed) { struct pair p; };

FIXTURE_SETUP(armed)
{
	struct pair *p = &self->p;

	pair_create(p, (struct options) {});
	p->a.attr.timeout = 15;
	pair_connect(p);
	arm(&p->a);
	arm(&p->b);
	ASSERT_TRUE(message_arrives(&p->a));
	ASSERT_EQ(IBV_MIG_ARMED, attributes(&p->a).path_mig_state);
	ASSERT_EQ(IBV_MIG_ARMED, attributes(&p->b).path_mig_state);
}

FIXTURE_TEARDOWN(armed) {}

static void assert_migrates(struct __test_metadata *_metadata, struct pair *p)
{
	struct end *ends[] = { &p->a, &p->b };

	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(message_arrives(ends[i]));
		ASSERT_EQ(IBV_EVENT_PATH_MIG, next_event(ends[i]).event_type);
		ASSERT_EQ(IBV_MIG_MIGRATED, attributes(ends[i]).path_mig_state);
		ASSERT_EQ(2, attributes(ends[i]).port_num);
		ASSERT_FALSE(event_pending(ends[i]));
	}
}

TEST_F(armed, on_request)
{
	struct ibv_qp_attr attr = { .path_mig_state = IBV_MIG_MIGRATED };

	ASSERT_EQ(0, ibv_modify_qp(self->p.a.qp, &attr, IBV_QP_PATH_MIG_STATE));
	assert_migrates(_metadata, &self->p);
}

TEST_F(armed, by_injection)
{
	run_softib("inject softib0 event path_mig --qp %u", self->p.a.qp->qp_num);
	assert_migrates(_metadata, &self->p);
}

/* Last, as the cable stays out. */
TEST_F(armed, after_a_pulled_cable)
{
	run_softib("link softib1:1 down");
	assert_migrates(_metadata, &self->p);
}

TEST_HARNESS_MAIN
