// SPDX-License-Identifier: GPL-2.0
/*
 * The cases of Documentation/congestion.md, to the packet.
 * sources: drivers/softib/fabric/pace/arbiter.c drivers/softib/fabric/pace/congestion.c
 * sources: drivers/softib/fabric/pace/lanes.c drivers/softib/fabric/counters.c
 * sources: drivers/softib/fabric/node.c drivers/softib/link/rate.c drivers/softib/proto/packet.c
 */
#include "kselftest_harness.h"
#include "lib/random.h"
#include "model.h"

#define RING	7

/* Measuring may begin and end anywhere in a round of the senders. */
#define ASSERT_NEAR(expected, actual, margin) do {				\
	ASSERT_LE((long)(expected) - (margin), (long)(actual));			\
	ASSERT_GE((long)(expected) + (margin), (long)(actual));			\
} while (0)

FIXTURE(fabric) {
	struct softib_node *left, *right;
};

FIXTURE_SETUP(fabric)
{
	self->left = add_switch();
	self->right = add_switch();
}

FIXTURE_TEARDOWN(fabric)
{
	dismantle();
}

static struct softib_port *trunk(struct softib_node *a, struct softib_node *b,
				 struct softib_rate rate)
{
	struct softib_port *port = join(a, b, rate);

	default_route(port);
	default_route(peer_of(port));
	return port;
}

TEST_F(fabric, one_flow_fills_its_link_and_a_1x_link_quarters_it)
{
	struct host *a = add_host(self->left), *b = add_host(self->right);
	struct softib_port *port = trunk(self->left, self->right, EDR);

	start(a, b, 0);
	measure(1200);
	ASSERT_EQ(1200, a->delivered);
	ASSERT_EQ(0, waited(a->port));
	port->active = EDR_1X;
	measure(1200);
	ASSERT_EQ(300, a->delivered);
	ASSERT_EQ(0, a->gaps);
}

TEST_F(fabric, a_static_rate_is_obeyed)
{
	struct host *a = add_host(self->left), *b = add_host(self->left);

	a->hdr.static_mbps = 8000;
	start(a, b, 0);
	measure(1200);
	ASSERT_EQ(96, a->delivered);
	ASSERT_EQ(0, waited(a->port));
}

TEST_F(fabric, an_incast_shares_equally_loses_nothing_and_stalls_only_upstream)
{
	struct host *to = add_host(self->left);

	for (u32 senders = 2; senders <= 4; senders += 2) {
		u64 before;

		while (host_count <= senders)
			start(add_host(self->left), to, 0);
		measure(1200);
		for (struct host *from = to + 1; from->port; from++) {
			ASSERT_EQ(1200 / senders, from->delivered);
			ASSERT_EQ(0, from->gaps + waited(peer_of(from->port)));
		}
		before = waited(to[1].port);
		run_for(1200 * PACKET_NS);
		/* A tick is the time of four bytes, and each wait is rounded down. */
		ASSERT_NEAR((1200 - 1200 / senders) * (PACKET_BYTES + 2) / 4,
			    waited(to[1].port) - before, 1200 / senders);
		ASSERT_EQ(0, waited(to->port) + waited(peer_of(to->port)) + first_drop_at);
		/* Its flow, the packet at its port, and its buffer in the switch */
		ASSERT_GE(senders * (16 + 1 + 1 + 7), packets_alive);
	}
}

/* Three send to hosts[1], one of them over the trunk, which has room for the victim too. */
static struct host *victim_flow(struct softib_node *left, struct softib_node *right, u8 sl)
{
	struct host *hot = add_host(right), *cold = add_host(right), *victim = add_host(left);

	start(add_host(left), hot, 0);
	start(add_host(right), hot, 0);
	start(add_host(right), hot, 0);
	start(victim, cold, sl);
	trunk(left, right, HDR);
	return victim;
}

TEST_F(fabric, a_victim_is_as_slow_as_the_incast_until_it_has_its_own_vl)
{
	struct host *victim = victim_flow(self->left, self->right, 1);

	measure(1200);
	ASSERT_EQ(400, victim->delivered);
	program_qos(64, 64);
	measure(1200);
	ASSERT_EQ(1200, victim->delivered);
	for (struct host *from = victim + 1; from->port; from++)
		ASSERT_EQ(400, from->delivered);
}

/* The settings of Documentation/examples/congestion-control.conf */
static void enable_congestion_control(bool by_sl)
{
	u8 sw[CC_DATA_BYTES] = {}, ca[CC_DATA_BYTES] = {}, table[CC_DATA_BYTES] = {};

	iba_set(sw, CC_SWITCH_CONTROL_MAP, 0x1f);
	iba_set(sw, CC_SWITCH_THRESHOLD, 13);
	iba_set(sw, CC_SWITCH_MARKING_RATE, 1);
	iba_set(ca, CC_CA_BY_SL, by_sl);
	iba_set(ca, CC_CA_CONTROL_MAP, 1);
	iba_set(ca + CC_CA_SL_OFFSET(0), CC_SL_TIMER, 10);
	iba_set(ca + CC_CA_SL_OFFSET(0), CC_SL_INCREASE, 1);
	iba_set(table, CC_TABLE_LIMIT, 15);
	for (int i = 0; i < 16; i++)
		iba_set(table + CC_TABLE_FIRST + 2 * i, IBA_FIELD(0, 16), 2 << 14 | i);
	cc_set(nodes[0]->ports, CC_ATTR_SWITCH, 0, sw);
	cc_set(nodes[1]->ports, CC_ATTR_SWITCH, 0, sw);
	for (struct host *host = hosts + 1; host->port; host++) {
		cc_set(host->port, CC_ATTR_CA, 0, ca);
		cc_set(host->port, CC_ATTR_TABLE, 0, table);
	}
}

TEST_F(fabric, congestion_control_frees_the_victim_on_the_same_vl)
{
	struct host *victim = victim_flow(self->left, self->right, 0);

	for (int by_sl = 0; by_sl < 2; by_sl++) {
		u32 incast = 0;

		enable_congestion_control(by_sl);
		measure(12000);
		for (struct host *from = victim + 1; from->port; from++) {
			ASSERT_NEAR(4000, from->delivered, 400);
			incast += from->delivered;
		}
		ASSERT_LE(11400, incast);
		ASSERT_LE(11400, victim->delivered);
	}
	/* The timer brings a sender back to its full rate. */
	victim[2].hdr.dlid = 0;
	victim[3].hdr.dlid = 0;
	measure(1200);
	ASSERT_NEAR(1200, victim[1].delivered, 1);
}

TEST_F(fabric, weights_of_3_to_1_share_a_link_so)
{
	struct host *to = add_host(self->left);
	struct host *a = add_host(self->left), *b = add_host(self->left);

	start(a, to, 0);
	start(b, to, 1);
	for (int unit = 1; unit <= 64; unit *= 4) {
		program_qos(3 * unit, unit);
		measure(1200);
		ASSERT_NEAR(900, a->delivered, 1);
		ASSERT_NEAR(300, b->delivered, 1);
	}
	program_qos(1, 0);
	measure(1200);
	ASSERT_EQ(0, b->delivered);
}

TEST(the_high_table_goes_first_up_to_its_limit)
{
	const struct { u8 limit, high; } shares[] = {
		{ 0, 60 }, { 2, 90 }, { 4, 100 }, { 255, 120 },
	};
	const u8 ready[SOFTIB_DATA_VLS] = { [2] = 64, [5] = 64 };

	for (int i = 0; i < ARRAY_SIZE(shares); i++) {
		struct softib_arbitration tables = { { 2, 1 }, { 15, 9, 5, 1 }, shares[i].limit };
		struct softib_arbiter arbiter = {};
		u32 high = 0;

		for (int packet = 0; packet < 120; packet++)
			high += softib_arbitrate(&arbiter, &tables, ready) == 5;
		ASSERT_EQ(shares[i].high, high);
	}
}

TEST(the_arbiter_never_idles_or_picks_what_is_not_ready)
{
	struct softib_arbiter arbiter = {};
	uint64_t seed = test_seed();

	for (int round = 0; round < 20000; round++) {
		struct softib_arbitration tables;
		u8 ready[16] = {};
		bool served = false;
		int vl;

		random_fill(&seed, &tables, sizeof(tables));
		for (vl = 0; vl < SOFTIB_DATA_VLS; vl++)
			ready[vl] = random_below(&seed, 4) ? 0 : 1 + random_below(&seed, 66);
		for (int i = 0; i < SOFTIB_VL_ARB_BYTES; i += 2)
			served |= (tables.low[i + 1] && ready[tables.low[i] & 15]) ||
				  (tables.high[i + 1] && ready[tables.high[i] & 15]);
		vl = softib_arbitrate(&arbiter, &tables, ready);
		ASSERT_EQ(served, vl >= 0 && ready[vl]);
	}
}

TEST_F(fabric, half_the_spines_give_half_the_bisection)
{
	struct softib_port *up[4], *down[4];

	for (int i = 0; i < 4; i++) {
		struct softib_node *spine = add_switch();
		struct host *from = add_host(self->left), *to = add_host(self->right);

		up[i] = join(self->left, spine, EDR);
		down[i] = join(spine, self->right, EDR);
		start(from, to, 0);
	}
	for (int spines = 4; spines >= 2; spines /= 2) {
		u32 total = 0;

		for (int i = 0; i < 4; i++) {
			route(up[i % spines], &hosts[2 * i + 2]);
			default_route(down[i]);
		}
		measure(1200);
		for (struct host *host = hosts + 1; host->port; host++)
			total += host->delivered;
		ASSERT_EQ(1200 * spines, total);
	}
}

/* Each host sends three switches on. Unless @shortest, none crosses switch 0, as with updn. */
static void ring(bool shortest, u8 hoq_life, u8 stall_count)
{
	struct softib_port *next[RING];

	while (node_count < RING)
		add_switch();
	for (int i = 0; i < RING; i++) {
		add_host(nodes[i]);
		next[i] = join(nodes[i], nodes[(i + 1) % RING], EDR);
		next[i]->hoq_life = hoq_life;
		next[i]->vl_stall_count = stall_count;
	}
	for (int i = 0; i < RING; i++) {
		start(&hosts[1 + i], &hosts[1 + (i + 3) % RING], 0);
		for (int to = 1; !shortest && to < i; to++)
			route(peer_of(next[i - 1]), &hosts[1 + to]);
		default_route(next[i]);
	}
}

static u32 ring_delivered(void)
{
	u32 total = 0;

	for (int i = 1; i <= RING; i++)
		total += hosts[i].delivered;
	return total;
}

TEST_F(fabric, shortest_routes_on_a_ring_deadlock_until_the_lifetime_discards)
{
	const u64 lifetime = SOFTIB_LONGEST_STRETCHED_NS * DIVISOR;
	u64 before, stopped_at;

	ring(true, 18, 7);
	do {
		before = ring_delivered();
		stopped_at = sched.now;
		run_for(10 * PACKET_NS);
	} while (ring_delivered() != before);
	run_for(lifetime - SECOND);
	ASSERT_EQ(before, ring_delivered() + first_drop_at);
	ASSERT_LT(0, waited(hosts[1].port));
	run_for(2 * SECOND);
	ASSERT_NEAR(stopped_at + lifetime, first_drop_at, 20 * PACKET_NS);
	ASSERT_LT(0, drops[SOFTIB_DROP_HOQ_LIFETIME]);
	run_for(20 * lifetime);
	ASSERT_LT(before, ring_delivered());
}

TEST_F(fabric, up_down_routes_on_a_ring_do_not)
{
	ring(false, 18, 7);
	measure(12000);
	for (int i = 1; i <= RING; i++)
		ASSERT_LE(1000, hosts[i].delivered);
	ASSERT_EQ(0, first_drop_at);
}

TEST_F(fabric, nor_do_shortest_ones_if_two_have_another_vl_as_with_dfsssp)
{
	ring(true, 18, 7);
	program_qos(64, 64);
	hosts[RING].hdr.sl = 1;
	hosts[RING - 1].hdr.sl = 1;
	measure(12000);
	for (int i = 1; i <= RING; i++)
		ASSERT_LE(1000, hosts[i].delivered);
	ASSERT_EQ(0, first_drop_at);
}

TEST_F(fabric, discards_in_a_row_stall_a_vl_for_eight_lifetimes)
{
	struct host *a = add_host(self->left), *b = add_host(self->left);
	const u64 lifetime = (4096ULL << 3) * DIVISOR;

	peer_of(b->port)->hoq_life = 3;
	peer_of(b->port)->vl_stall_count = 2;
	program_qos(1, 1);
	/* No entry of the table serves VL 2. */
	softib_table_write(&a->port->node->sl_to_vl, 0, &(u8){ 0x01 }, 1);
	softib_table_write(&self->left->sl_to_vl,
			   softib_sl_to_vl_offset(peer_of(a->port), peer_of(b->port)),
			   &(u8){ 0x21 },
			   1);
	start(a, b, 0);
	run_for(PACKET_NS + 2 * lifetime - 1);
	ASSERT_EQ(1, drops[SOFTIB_DROP_HOQ_LIFETIME] + drops[SOFTIB_DROP_STALLED]);
	run_for(8 * lifetime);
	ASSERT_EQ(2, drops[SOFTIB_DROP_HOQ_LIFETIME]);
	ASSERT_NEAR(8 * lifetime / PACKET_NS + 6, drops[SOFTIB_DROP_STALLED], 1);
	drops[SOFTIB_DROP_STALLED] = 0;
	run_for(lifetime);
	ASSERT_EQ(0, drops[SOFTIB_DROP_STALLED]);
}

TEST_F(fabric, what_a_qp_has_sent_outlives_it_and_then_the_fabric_is_idle)
{
	struct host *a = add_host(self->left), *b = add_host(self->left);

	start(a, b, 0);
	run_for(10 * PACKET_NS);
	a->hdr.dlid = 0;
	softib_flow_end(&sched, &a->flow);
	run_for(SECOND);
	ASSERT_EQ(a->hdr.psn, a->delivered);
	ASSERT_EQ(U64_MAX, softib_scheduler_next(&sched));
}

TEST_F(fabric, links_go_down_and_memory_runs_out_at_random)
{
	uint64_t seed = test_seed();

	ring(true, 2, 3);
	for (int round = 0; round < 3000; round++) {
		struct softib_cable *cable = &cables[random_below(&seed, cable_count)];
		const bool down = !random_below(&seed, 4);

		for (int end = 0; end < 2; end++) {
			cable->ends[end]->state = down ? SOFTIB_LINK_DOWN : SOFTIB_LINK_ACTIVE;
			if (down)
				softib_lanes_flush(&sched, cable->ends[end]);
		}
		/* A sender that never tires would fill a port that is down for ever. */
		for (int i = 1; i <= RING; i++) {
			hosts[i].hdr.dlid = 1 + (i + 2) % RING;
			send_packet(&hosts[i], &hosts[i].hdr, true);
			hosts[i].hdr.dlid = 0;
		}
		shim_out_of_memory = !random_below(&seed, 10);
		run_for(random_below(&seed, 3 * PACKET_NS));
	}
	ASSERT_LT(1000, ring_delivered());
	ASSERT_LT(0, drops[SOFTIB_DROP_CONGESTION]);
}

TEST_HARNESS_MAIN
