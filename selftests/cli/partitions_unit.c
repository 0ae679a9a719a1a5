// SPDX-License-Identifier: GPL-2.0
/*
 * Each kind of mistake in a partition file is named, with its line.
 *
 * sources: tools/opensm/partitions.c tools/topology/[a-z]*.c
 */
#include "kselftest_harness.h"
#include "lib/random.h"
#include "opensm/config.h"
#include "topology/attach.h"

static char last[DIAG_MESSAGE_MAX + 16];

static void remember(struct diag *diag, enum severity severity, struct place place,
		     const char *message)
{
	snprintf(last, sizeof(last), "%u: %s", place.line, message);
}

/* On a switch with the port GUID 0x100, and two CAs with 0x101 and 0x102. */
static char *check(const char *text, bool both_pkeys)
{
	struct diag diag = { remember };
	struct topology topo = {};
	char *copy;

	topology_make_default(&topo, 2, &diag);
	for_each_node(node, &topo)
		node_first_end_port(node)->guid = 0x100 + node->position;
	*last = '\0';
	copy = partitions_check(text, &topo, both_pkeys, &diag);
	topology_free(&topo);
	return copy;
}

TEST(mistakes_are_named)
{
	static const char *const cases[][2] = {
		{ "a=1 : ALL;\nred=0x10, ipoib : host1=full;", "2: \"host1\" is not a port's" },
		{ "a=1 : ALL\nb=2 : ALL;", "2: a partition begins here" },
		{ "a=1 ALL;", "1: expected NAME=PKEY" },
		{ "a 0x10 : ALL;", "1: \"a 0x10\" lacks an equals sign" },
		{ "a=0x1g : ALL;", "1: a P_Key is a number" },
		{ "a=0x10010 : ALL;", "1: a P_Key is a number" },
		{ "a=0x8000 : ALL;", "1: a P_Key is a number" },
		{ "a=1 ipoib : ALL;", "1: a P_Key is a number" },
		{ "a=1, ipiob : ALL;", "1: \"ipiob\" is not a flag" },
		{ "a=1, mtu=4096 : ALL;", "1: mtu takes a number from 1 to 5" },
		{ "a=1, sl : ALL;", "1: sl takes a number" },
		{ "a=1, defmember=all : ALL;", "1: expected full, limited or both" },
		{ "#\n\na=1 :\n0x101=fulll;", "4: expected full, limited or both" },
		{ "a=1 : ALL=;", "1: expected full, limited or both" },
		{ "a=1 : all;", "1: \"all\" is not a port's GUID" },
		{ "a=1 : 0x101 0x102;", "1: \"0x101 0x102\" is not a port's GUID" },
		{ "a=1 :\nmgid=fe80::1\n;", "2: \"fe80::1\" is not a multicast GID" },
		{ "a=1 :\nmgid=ff12::1, ALL;", "2: \"ALL\" is not a flag" },
		{ "a : 0x101;\nb=1 : 0x102;", "2: P_Key 0x1 has gone to \"a\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(NULL, check(cases[i][0], false)) TH_LOG("%s", cases[i][0]);
		EXPECT_TRUE(strstr(last, cases[i][1]) == last) TH_LOG("%s", last);
	}
}

TEST(the_copy_says_all_in_full)
{
	char *copy = check("Default, ipoib:ALL;new , defmember=f,r=7 : # new\n"
			   " 0x101, 258=limi\n mgid=ff12::1,sl=1\n SELF\n;\n0x8020 : 0x999", false);

	ASSERT_NE(NULL, copy) TH_LOG("%s", last);
	EXPECT_STREQ("Default=0x7fff, ipoib :\n\tALL=limited,\n\tNONE;\n"
		     "new=0x0001, rate=7 :\n\t0x0000000000000101=full,\n"
		     "\t0x0000000000000102=limited,\n\tmgid=ff12::1, sl=1,\n\tSELF=full,\n\tNONE;\n"
		     "=0x0020 :\n\t0x0000000000000999=limited,\n\tNONE;\n", copy);
	EXPECT_STREQ("6: no port has the GUID 0x0000000000000999", last);
	free(copy);
}

static bool fits(unsigned int count, const char *members, bool both_pkeys)
{
	char text[8192], *end = text, *copy;

	for (unsigned int pkey = 1; pkey <= count; pkey++)
		end += sprintf(end, "p=%u : %s;\n", pkey, members);
	copy = check(text, both_pkeys);
	free(copy);
	return copy;
}

TEST(a_port_holds_128)
{
	EXPECT_TRUE(fits(127, "ALL, 0x101=both", false));
	EXPECT_FALSE(fits(128, "0x102", false));
	EXPECT_STREQ("128: port 1 of \"softib1\" would need more than its 128 P_Keys", last);
	EXPECT_FALSE(fits(128, "ALL_SWITCHES", false));
	EXPECT_TRUE(fits(200, "ALL_ROUTERS", false));
	EXPECT_TRUE(fits(63, "0x101=both", true));
	EXPECT_FALSE(fits(64, "0x101=both", true));
}

TEST(any_text_is_refused_or_copied_for_good)
{
	static const char *const pieces[] = {
		"a", "=", "1", "0x101", ",", ":", ";", "\n", " ", "#", "ALL", "full",
		"mgid=ff12::1", "ipoib", "sl=2", "a=1:", "b:",
	};
	uint64_t rng = 1;

	for (int round = 0; round < 1000; round++) {
		char text[256] = "", *copy, *again;

		for (int count = random_below(&rng, 12); count; count--)
			strcat(text, pieces[random_below(&rng, ARRAY_SIZE(pieces))]);
		copy = check(text, false);
		again = copy ? check(copy, false) : NULL;
		ASSERT_TRUE(copy ? again && !strcmp(copy, again) : *last) TH_LOG("%s", text);
		free(again);
		free(copy);
	}
}

TEST_HARNESS_MAIN
