// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "command.h"
#include "fabric/build.h"
#include "opensm/routing.h"

#define DEFAULT_SECONDS	60

static const struct option options[] = {
	{ "timeout", required_argument, NULL, 't' },
	{}
};

static enum status run(int argc, char **argv)
{
	unsigned int seconds = DEFAULT_SECONDS;

	while (next_option(argc, argv, "", options) != -1)
		seconds = option_number("--timeout", 10, 0, INT_MAX);
	expect_operands(argc, argv, 0, 0);
	if (fabric_settle(seconds))
		return STATUS_FAILED;
	routing_record_sls();
	return STATUS_DONE;
}

const struct command command_wait = {
	.name = "wait",
	.summary = "wait until the subnet manager has dealt with every change",
	.usage = "softib wait [--timeout S]",
	.help = "Returns once each cabled port that a subnet manager can reach is Active and\n"
		"routed, and each ibN that is up has its carrier.\n"
		"\n"
		"  --timeout S  fail after S seconds (default 60), and say what is missing\n"
		"\n"
		"Example:\n"
		"  softib link spine01:1 down && softib wait && ibtracert 1 8\n",
	.run = run,
};
