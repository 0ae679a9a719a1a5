// SPDX-License-Identifier: GPL-2.0
/*
 * sources: drivers/softib/mgmt/sma.c drivers/softib/mgmt/pma.c drivers/softib/mgmt/directed.c
 * sources: drivers/softib/fabric/node.c drivers/softib/fabric/counters.c drivers/softib/link/rate.c
 * sources: drivers/softib/fabric/pace/congestion.c drivers/softib/proto/packet.c
 */
#include "kselftest_harness.h"
#include "lib/random.h"
#include "agents_model.h"

static u8 mad[SOFTIB_MAD_BYTES];
static u8 *const data = mad + SMP_DATA_OFFSET;

/* Rewrites the header and keeps the attribute, so that a Set can follow a Get. */
static void compose(u8 class, u8 method, u16 attribute, u32 modifier)
{
	memset(mad, 0, SMP_DATA_OFFSET);
	iba_set(mad, MADH_BASE_VERSION, 1);
	iba_set(mad, MADH_CLASS, class);
	iba_set(mad, MADH_CLASS_VERSION, 1);
	iba_set(mad, MADH_METHOD, method);
	iba_set(mad, MADH_ATTRIBUTE, attribute);
	iba_set(mad, MADH_MODIFIER, modifier);
}

/* The response's status, or -1 if there is none. */
static int ask(struct softib_port *in, u8 method, u16 attribute, u32 modifier, u64 mkey, u64 now)
{
	compose(SOFTIB_CLASS_LID_ROUTED, method, attribute, modifier);
	iba_set(mad, SMP_MKEY, mkey);
	return run_smp(in, mad, now) == SOFTIB_MAD_ANSWERED ? iba_get(mad, MADH_STATUS) : -1;
}

static int get(struct softib_port *in, u16 attribute, u32 modifier)
{
	return ask(in, SOFTIB_METHOD_GET, attribute, modifier, 0, 1);
}

static int set(struct softib_port *in, u16 attribute, u32 modifier)
{
	return ask(in, SOFTIB_METHOD_SET, attribute, modifier, 0, 1);
}

/* Readies a Set of PortInfo that changes nothing. */
static void get_port_info(struct softib_port *port)
{
	get(port, SOFTIB_ATTR_PORT_INFO, port->number);
	iba_set(data, PI_STATE, 0);
	iba_set(data, PI_PHYS_STATE, 0);
}

static int set_port_field(struct softib_port *port, u32 field, u64 value)
{
	get_port_info(port);
	iba_set(data, field, value);
	return set(port, SOFTIB_ATTR_PORT_INFO, port->number);
}

FIXTURE(nodes) {
	struct softib_port *ca, *sw;
};

FIXTURE_SETUP(nodes)
{
	self->ca = softib_node_port(make_node(SOFTIB_NODE_CA, 2, false), 2);
	self->sw = softib_node_port(make_node(SOFTIB_NODE_SWITCH, 36, false), 3);
}

FIXTURE_TEARDOWN(nodes)
{
	softib_node_free(self->ca->node);
	softib_node_free(self->sw->node);
}

TEST_F(nodes, a_port_becomes_active_only_through_armed)
{
	ASSERT_EQ(SOFTIB_STATUS_INVALID, set_port_field(self->ca, PI_STATE, SOFTIB_LINK_ACTIVE));
	ASSERT_EQ(0, set_port_field(self->ca, PI_STATE, SOFTIB_LINK_ARMED));
	ASSERT_EQ(0, self->ca->events);
	ASSERT_EQ(0, set_port_field(self->ca, PI_STATE, SOFTIB_LINK_ACTIVE));
	ASSERT_EQ(BIT(SOFTIB_PORT_ACTIVE), self->ca->events);
	ASSERT_EQ(SOFTIB_STATUS_INVALID, set_port_field(self->ca, PI_STATE, SOFTIB_LINK_ARMED));
	ASSERT_EQ(0, set_port_field(self->ca, PI_STATE, SOFTIB_LINK_DOWN));
	ASSERT_EQ(BIT(SOFTIB_PORT_ERROR), self->ca->events);
}

TEST_F(nodes, one_bad_field_refuses_the_whole_set)
{
	static const u32 bad[][2] = {
		{ PI_SM_LID, 0xc000 }, { PI_NEIGHBOR_MTU, 0 }, { PI_NEIGHBOR_MTU, 6 },
		{ PI_OPERATIONAL_VLS, 5 }, { PI_PHYS_STATE, 5 }, { PI_STATE, 2 }, { PI_STATE, 5 },
		{ PI_WIDTH_ENABLED, SOFTIB_12X }, { PI_SPEED_ENABLED, 8 },
		{ PI_EXT_SPEED_ENABLED, 8 }, { PI_LINK_DOWN_DEFAULT, 3 },
	};
	struct softib_port before = *self->ca;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		get_port_info(self->ca);
		iba_set(data, PI_LID, 9);
		iba_set(data, bad[i][0], bad[i][1]);
		ASSERT_EQ(SOFTIB_STATUS_INVALID, set(self->ca, SOFTIB_ATTR_PORT_INFO, 0));
		ASSERT_EQ(0, memcmp(&before, self->ca, sizeof(before)));
	}
}

TEST_F(nodes, mkey_protection_levels_and_lease)
{
	struct softib_end_info *end = &self->ca->end;

	end->mkey = 42;
	end->mkey_lease = 10;
	ASSERT_EQ(0, get(self->ca, SOFTIB_ATTR_PORT_INFO, 0));
	ASSERT_EQ(42, iba_get(data, PI_MKEY));
	end->mkey_protection = 1;
	ASSERT_EQ(0, get(self->ca, SOFTIB_ATTR_PORT_INFO, 0));
	ASSERT_EQ(0, iba_get(data, PI_MKEY));
	ASSERT_EQ(-1, set(self->ca, SOFTIB_ATTR_LED_INFO, 0));
	end->mkey_protection = 2;
	ASSERT_EQ(-1, get(self->ca, SOFTIB_ATTR_NODE_INFO, 0));
	ASSERT_EQ(2, end->mkey_violations);

	/* The right key stops the lease that the violations started, and silence does not. */
	ASSERT_EQ(0, ask(self->ca, SOFTIB_METHOD_GET, SOFTIB_ATTR_NODE_INFO, 0, 42, 5));
	ASSERT_EQ(-1, ask(self->ca, SOFTIB_METHOD_GET, SOFTIB_ATTR_NODE_INFO, 0, 0, 20));
	ASSERT_EQ(-1, ask(self->ca, SOFTIB_METHOD_GET, SOFTIB_ATTR_NODE_INFO, 0, 0, 29));
	ASSERT_EQ(0, ask(self->ca, SOFTIB_METHOD_GET, SOFTIB_ATTR_PORT_INFO, 0, 0, 30));
	ASSERT_EQ(42, iba_get(data, PI_MKEY));
}

TEST_F(nodes, tables_end_where_the_switch_says)
{
	static const u32 last[][3] = {
		{ SOFTIB_ATTR_LINEAR_TABLE, 767, 768 },
		{ SOFTIB_ATTR_MULTICAST_TABLE, 2 << 28 | 127, 2 << 28 | 128 },
		{ SOFTIB_ATTR_MULTICAST_TABLE, 2 << 28, 3 << 28 },
		{ SOFTIB_ATTR_PKEY_TABLE, 36 << 16, 37 << 16 },
		{ SOFTIB_ATTR_PKEY_TABLE, 1 << 16, 1 << 16 | 1 },
		{ SOFTIB_ATTR_PKEY_TABLE, 3, 4 },
		{ SOFTIB_ATTR_SL_TO_VL, 36 << 8 | 36, 37 << 8 | 36 },
		{ SOFTIB_ATTR_VL_ARBITRATION, 3 << 16 | 36, 3 << 16 | 37 },
		{ SOFTIB_ATTR_VL_ARBITRATION, 1 << 16, 2 << 16 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(last); i++) {
		memset(data, i + 1, SMP_DATA_BYTES);
		ASSERT_EQ(0, set(self->sw, last[i][0], last[i][1]));
		ASSERT_EQ(SOFTIB_STATUS_INVALID, set(self->sw, last[i][0], last[i][2]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(last); i++) {
		ASSERT_EQ(0, get(self->sw, last[i][0], last[i][1]));
		ASSERT_EQ(i + 1, data[7]);
	}
	ASSERT_EQ(SOFTIB_STATUS_UNSUPPORTED, get(self->ca, SOFTIB_ATTR_LINEAR_TABLE, 0));
}

TEST_F(nodes, a_change_that_the_manager_has_not_read_survives_its_clearing)
{
	struct softib_node *node = self->sw->node;

	node->port_state_changed = true;
	ASSERT_EQ(0, get(self->sw, SOFTIB_ATTR_SWITCH_INFO, 0));
	node->change_unread = true;
	ASSERT_EQ(0, set(self->sw, SOFTIB_ATTR_SWITCH_INFO, 0));
	ASSERT_EQ(1, iba_get(data, SWITCH_STATE_CHANGE));
	ASSERT_EQ(0, get(self->sw, SOFTIB_ATTR_SWITCH_INFO, 0));
	ASSERT_EQ(0, set(self->sw, SOFTIB_ATTR_SWITCH_INFO, 0));
	ASSERT_EQ(0, iba_get(data, SWITCH_STATE_CHANGE));
}

TEST_F(nodes, a_set_without_memory_is_busy_and_can_be_repeated)
{
	memset(data, 5, SMP_DATA_BYTES);
	shim_out_of_memory = true;
	ASSERT_EQ(SOFTIB_STATUS_BUSY, set(self->sw, SOFTIB_ATTR_LINEAR_TABLE, 0));
	ASSERT_EQ(SOFTIB_STATUS_BUSY, set(self->ca, SOFTIB_ATTR_PKEY_TABLE, 0));
	ASSERT_EQ(NULL, softib_linear_lookup(self->sw->node, 0));
	shim_out_of_memory = false;
	ASSERT_EQ(0, set(self->sw, SOFTIB_ATTR_LINEAR_TABLE, 0));
	ASSERT_EQ(5, softib_linear_lookup(self->sw->node, 0)->number);
	ASSERT_EQ(NULL, softib_linear_lookup(self->sw->node, 1));
}

TEST_F(nodes, one_sl_map_can_cover_all_input_ports)
{
	struct softib_port *ports = self->sw->node->ports;

	memcpy(data, "\x01\x23\x45\x67\x01\x23\x45\x67", 8);
	ASSERT_EQ(0, set(self->sw, SOFTIB_ATTR_SL_TO_VL, 1 << 17 | 5));
	ASSERT_EQ(3, softib_sl_to_vl(&ports[36], &ports[5], 11));
	ASSERT_EQ(0, softib_sl_to_vl(&ports[36], &ports[6], 11));
}

TEST_F(nodes, limited_members_hear_only_full_ones)
{
	memset(data, 0, SMP_DATA_BYTES);
	memcpy(data, "\x00\x01\x00\x02\x80\x02\x80\x00", 8);
	ASSERT_EQ(0, set(self->ca, SOFTIB_ATTR_PKEY_TABLE, 1));
	ASSERT_EQ(32, softib_port_find_pkey(self->ca, 0x8001));
	ASSERT_EQ(-ENOENT, softib_port_find_pkey(self->ca, 0x0001));
	ASSERT_EQ(34, softib_port_find_pkey(self->ca, 0x8002));
	ASSERT_EQ(-ENOENT, softib_port_find_pkey(self->ca, 0x8000));
	ASSERT_TRUE(softib_port_may_use_pkey(self->ca, 0x0001));
	ASSERT_FALSE(softib_port_may_use_pkey(self->ca, 0x8001));
}

static u64 counter(struct softib_port *in, u8 method, u16 attribute, u8 port, u32 field)
{
	compose(SOFTIB_CLASS_PERF, method, attribute, 0);
	data[1] = port;
	data[2] = 0x10;
	data[3] = 0;
	softib_pma(in, mad);
	return iba_get(data, field);
}

static struct softib_meter *meter(struct softib_port *port, u16 dlid, u8 sl)
{
	return softib_meter_get(&port->counters, SOFTIB_XMIT,
				&(struct softib_hdr){ .dlid = dlid, .sl = sl });
}

TEST_F(nodes, counters_sum_their_meters_whether_or_not_those_are_spread)
{
	struct softib_port_counters *counters = &self->sw->counters;

	shim_out_of_memory = true;
	ASSERT_EQ(NULL, meter(self->sw, 1, 3));
	softib_meter_spread(meter(self->sw, 1, 0));
	softib_meter_add(meter(self->sw, 1, 0), 1, 100);
	shim_out_of_memory = false;
	softib_meter_spread(meter(self->sw, 1, 0));
	softib_meter_add(meter(self->sw, 1, 0), 4, 300);
	softib_meter_add(meter(self->sw, SOFTIB_LID_MULTICAST, 3), 2, 80);
	softib_meter_add(meter(self->sw, 1, 3), 1, 40);

	ASSERT_EQ(130, softib_counter_read(counters, SOFTIB_XMIT_WORDS));
	ASSERT_EQ(8, softib_counter_read(counters, SOFTIB_XMIT_PACKETS));
	ASSERT_EQ(6, softib_counter_read(counters, SOFTIB_XMIT_UNICAST));
	ASSERT_EQ(2, softib_counter_read(counters, SOFTIB_XMIT_MULTICAST));
	ASSERT_EQ(0, softib_counter_read(counters, SOFTIB_RCV_PACKETS));
	ASSERT_EQ(100, softib_sl_words(counters, SOFTIB_XMIT, 0, false));
	ASSERT_EQ(30, softib_sl_words(counters, SOFTIB_XMIT, 3, false));

	ASSERT_EQ(0, softib_sl_words(counters, SOFTIB_XMIT, 3, true));
	ASSERT_EQ(0, softib_counter_set(counters, SOFTIB_XMIT_PACKETS, U64_MAX - 1));
	softib_meter_add(meter(self->sw, 1, 3), 2, 40);
	ASSERT_EQ(10, softib_sl_words(counters, SOFTIB_XMIT, 3, false));
	ASSERT_EQ(140, softib_counter_read(counters, SOFTIB_XMIT_WORDS));
	ASSERT_EQ(U64_MAX, softib_counter_read(counters, SOFTIB_XMIT_PACKETS));
}

TEST_F(nodes, each_port_of_a_ca_has_128_pkeys_until_the_power_fails)
{
	ASSERT_EQ(0, get(self->ca, SOFTIB_ATTR_NODE_INFO, 0));
	ASSERT_EQ(128, iba_get(data, NODE_INFO_PARTITION_CAP));
	memset(data, 0, SMP_DATA_BYTES);
	memcpy(data + 62, "\x80\x07", 2);
	ASSERT_EQ(0, set(self->ca - 1, SOFTIB_ATTR_PKEY_TABLE, 3));
	ASSERT_EQ(SOFTIB_STATUS_INVALID, set(self->ca - 1, SOFTIB_ATTR_PKEY_TABLE, 4));
	ASSERT_EQ(127, softib_port_find_pkey(self->ca - 1, 0x8007));
	ASSERT_EQ(-ENOENT, softib_port_find_pkey(self->ca, 0x8007));
	softib_node_reset(self->ca->node);
	ASSERT_EQ(0, softib_port_pkey(self->ca - 1, 127));
}

TEST_F(nodes, counters_saturate_sum_and_reset_one_by_one)
{
	const u32 words = IBA_FIELD(192, 32), packets = IBA_FIELD(256, 32);
	const u32 wide_words = IBA_FIELD(64, 64);

	for (int i = 0; i < 8; i++)
		softib_meter_add(meter(self->sw, 1, 0), 1, 1U << 31);
	softib_meter_add(meter(self->sw + 1, SOFTIB_LID_MULTICAST, 0), 2, 8);
	ASSERT_EQ(U32_MAX, counter(self->sw, SOFTIB_METHOD_GET, 0x12, 3, words));
	ASSERT_EQ((1ULL << 32) + 2, counter(self->sw, SOFTIB_METHOD_GET, 0x1d, 255, wide_words));
	shim_out_of_memory = true;
	counter(self->sw, SOFTIB_METHOD_SET, 0x12, 3, words);
	shim_out_of_memory = false;
	ASSERT_EQ(SOFTIB_STATUS_BUSY, iba_get(mad, MADH_STATUS));
	ASSERT_EQ(U32_MAX, counter(self->sw, SOFTIB_METHOD_GET, 0x12, 3, words));
	ASSERT_EQ(0, counter(self->sw, SOFTIB_METHOD_SET, 0x12, 3, words));
	ASSERT_EQ(10, counter(self->sw, SOFTIB_METHOD_GET, 0x12, 255, packets));
	ASSERT_EQ(2, iba_get(data, words));
}

TEST(every_rate_parses_and_trains_to_itself)
{
	static const char *const widths[] = { "1x", "2x", "4x", "8x", "12x" };
	static const char *const speeds[] = {
		"SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR"
	};
	struct softib_rate rate, set;
	char text[16];

	for (size_t i = 0; i < ARRAY_SIZE(widths) * ARRAY_SIZE(speeds); i++) {
		sprintf(text, "%s%s", widths[i / 8], speeds[i % 8]);
		ASSERT_TRUE(softib_rate_parse(&rate, text));
		set = softib_rates_up_to(rate);
		ASSERT_TRUE(softib_rate_agree(&rate, set, set));
		ASSERT_STREQ(widths[i / 8], softib_width_name(rate));
		ASSERT_STREQ(speeds[i % 8], softib_speed_name(rate));
	}
	ASSERT_FALSE(softib_rate_parse(&rate, "4x"));
	ASSERT_FALSE(softib_rate_parse(&rate, "3xEDR"));
}

/* Mostly zeros and small numbers, which get past more checks than noise does. */
static void random_mad(uint64_t *seed)
{
	static const u16 attributes[] = {
		0x01, 0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x15, 0x15, 0x16, 0x17, 0x18, 0x19, 0x1b,
		0x1d, 0x36, 0x20, 0x31, 0xff90,
	};
	static const u8 classes[] = { 0x01, 0x01, 0x81, 0x04, 0x21 };

	memset(mad, 0, sizeof(mad));
	compose(classes[random_below(seed, ARRAY_SIZE(classes))], 1 + random_below(seed, 2),
		attributes[random_below(seed, ARRAY_SIZE(attributes))], 0);
	if (iba_get(mad, MADH_CLASS) == SOFTIB_CLASS_CONGESTION)
		iba_set(mad, MADH_CLASS_VERSION, 2);
	iba_set(mad, SMP_DR_DLID, SOFTIB_LID_PERMISSIVE);
	iba_set(data, PI_NEIGHBOR_MTU, 4);
	for (int changes = random_below(seed, 40); changes--;)
		mad[random_below(seed, sizeof(mad))] =
			random_below(seed, random_below(seed, 2) ? 4 : 256);
}

TEST(random_mads_leave_a_node_sane)
{
	uint64_t seed = test_seed();
	int accepted = 0;

	for (int round = 0; round < 300; round++) {
		struct softib_node *node = make_node(SOFTIB_NODE_CA + round % 3,
						     round < 6 ? 254 : 1 + round % 40, round % 2);

		for (int i = 0; i < 300; i++) {
			struct softib_port *in;

			in = &node->ports[random_below(&seed, softib_node_slots(node))];
			softib_end_port(in)->end.mkey = 0;
			random_mad(&seed);
			accepted += feed_mad(in, mad, i);
		}
		softib_node_free(node);
	}
	ASSERT_GT(accepted, 20000);
}

TEST_HARNESS_MAIN
