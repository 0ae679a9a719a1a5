// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "command.h"
#include "opensm/opensm.h"
#include "os/journal.h"
#include "os/report.h"

static const struct option options[] = {
	{ "sm", required_argument, NULL, SM_OPTION_NODE },
	{ "sm-config", required_argument, NULL, SM_OPTION_CONFIG },
	{ "partitions", required_argument, NULL, SM_OPTION_PARTITIONS },
	{ "routing-engine", required_argument, NULL, SM_OPTION_ENGINE },
	{}
};

static int stop(void)
{
	if (require_root() || journal_reopen())
		return -1;
	sm_forget_wanted();
	return opensm_stop();
}

static int restart(struct sm_options *sm)
{
	return sm_options_read(sm) ?: require_root() ?: journal_reopen() ?: opensm_restart(sm);
}

static enum status run(int argc, char **argv)
{
	struct sm_options sm = {};
	int option, err;

	while ((option = next_option(argc, argv, "", options)) != -1)
		take_sm_option(&sm, option);
	expect_operands(argc, argv, 1, 1);
	if (strcmp(argv[optind], "restart") && strcmp(argv[optind], "stop"))
		usage_error("expected restart or stop, not \"%s\"", argv[optind]);
	if (!strcmp(argv[optind], "stop") && sm.given)
		usage_error("only restart takes options");
	err = strcmp(argv[optind], "stop") ? restart(&sm) : stop();
	sm_options_free(&sm);
	progress_end();
	return status_of(err);
}

const struct command command_sm = {
	.name = "sm",
	.summary = "restart or stop the OpenSM that \"up\" started",
	.usage = "softib sm restart [--sm NODE] [--sm-config FILE] [--partitions FILE]\n"
		 "                         [--routing-engine NAME]\n"
		 "       softib sm stop",
	.help = "The fabric and its traffic stay. restart returns after OpenSM's first sweep. An\n"
		"option that is not given keeps its last value; /dev/null empties a file. If\n"
		"restart fails, OpenSM runs on with the options that it had.\n"
		"\n"
		"  --sm NODE              run OpenSM on this attached CA\n"
		"  --sm-config FILE       options for OpenSM, in the form of opensm.conf\n"
		"  --partitions FILE      OpenSM's partition file\n"
		"  --routing-engine NAME  minhop, updn, ftree, dfsssp, ...\n"
		"\n"
		"Example:\n"
		"  softib sm restart --routing-engine ftree\n",
	.run = run,
};
