// SPDX-License-Identifier: GPL-2.0
/*
 * The reader of "up --like", on made-up output in the shapes that adapters and pdsh give it.
 *
 * sources: tools/topology/[a-z]*.c
 */
#include <stdio.h>
#include <string.h>

#include "kselftest_harness.h"
#include "topology/devinfo.h"

#define LIMITS	"max_qp=1000 max_srq=500 max_mr_size=4096 max_sge=30 max_mtu=2048 " \
		"general_odp_caps=1 "

static const char *const connectx[] = {
	"hca_id:\tmlx5_0", "\ttransport:\t\tInfiniBand (0)", "\tmax_mr_size:\t0x1000",
	"\tmax_qp:\t1000", "\t\t\tBAD_PKEY_CNTR", "\t\t\tUnknown flags: 0x480000", "\tmax_sge:\t30",
	"\tlog atomic arg sizes (mask)\t0x8", "\tmax_srq:\t500", "\tgeneral_odp_caps:",
	"\t\t\tODP_SUPPORT", "\tuc_odp_caps:", "\t\t\tNO SUPPORT", "\tmax_rndv_hdr_size:\t64",
	"\tmax_num_tags:\t127", "\tmax_ops:\t32768", "\tmax_sge:\t1", "\tflags:", "",
	"\tcq moderation caps:", "\t\tport:\t1", "\t\t\tmax_mtu:\t2048 (4)",
	"\t\t\tpkey_tbl_len:\t128", "\t\t\tGID[  0]:\tfe80::1",
};

FIXTURE(devinfo) {
	struct diag diag;
	char text[4096], limits[LIMITS_TEXT_MAX], messages[1024];
};

static void keep_message(struct diag *diag, enum severity severity, struct place place,
			 const char *message)
{
	FIXTURE_DATA(devinfo) * self = (void *)diag;

	sprintf(strchr(self->messages, '\0'), "%u: %s\n", place.line, message);
}

FIXTURE_SETUP(devinfo)
{
	self->diag.emit = keep_message;
}

FIXTURE_TEARDOWN(devinfo)
{
}

/* Each line is followed by @between. */
static void add_adapter(char *text, const char *prefix, const char *between)
{
	for (size_t i = 0; i < ARRAY_SIZE(connectx); i++)
		sprintf(strchr(text, '\0'), "%s%s\n%s", prefix, connectx[i], between);
}

#define PARSE(self) \
	devinfo_parse((self)->limits, (uint8_t *)(self)->text, strlen((self)->text), &(self)->diag)

TEST_F(devinfo, the_max_sge_of_tag_matching_is_not_the_adapters)
{
	add_adapter(self->text, "", "");
	ASSERT_EQ(0, PARSE(self));
	EXPECT_STREQ(LIMITS, self->limits);
	EXPECT_STREQ("", self->messages);
}

TEST_F(devinfo, any_prefix_is_taken_off)
{
	static const char *const prefixes[] = { "n01: ", "n1:", " 0: ", "> > ", "[1,0]<stdout>:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		strcpy(self->text, "$ pdsh -w node01 ibv_devinfo -v\n");
		add_adapter(self->text, prefixes[i], "");
		ASSERT_EQ(0, PARSE(self));
		EXPECT_STREQ(LIMITS, self->limits);
		EXPECT_STREQ("", self->messages);
	}
}

TEST_F(devinfo, the_lines_of_other_hosts_are_left_out)
{
	strcpy(self->text, "node10: hca_id: mlx5_0\n");
	add_adapter(self->text, "node1: ", "node10: \tmax_qp: 77\n");
	ASSERT_EQ(0, PARSE(self));
	EXPECT_STREQ(LIMITS, self->limits);
	EXPECT_STREQ("1: only the first adapter is used\n", self->messages);
}

TEST_F(devinfo, a_limit_added_by_hand_counts)
{
	add_adapter(self->text, "node1: ", "");
	strcat(self->text, "max_sge: 4\n");
	ASSERT_EQ(0, PARSE(self));
	EXPECT_NE(NULL, strstr(self->limits, "max_sge=4 "));
}

TEST_F(devinfo, a_line_that_is_ignored_gets_a_warning)
{
	add_adapter(self->text, "", "");
	strcat(self->text, "max_inline: 188\nmax_qp = 20\npkey_tbl_len: 16\n");
	ASSERT_EQ(0, PARSE(self));
	EXPECT_STREQ(LIMITS, self->limits);
	EXPECT_STREQ("25: line ignored: max_inline: 188\n26: line ignored: max_qp = 20\n"
		     "27: line ignored: softib's pkey_tbl_len is always 128\n", self->messages);
}

TEST_HARNESS_MAIN
