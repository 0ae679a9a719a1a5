// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fabric/build.h"
#include "fabric/configfs.h"
#include "target.h"

struct link_change {
	struct rate rate;	/* zero to leave it */
	const char *state;	/* NULL to leave it */
};

static const struct option options[] = {
	{ "rate", required_argument, NULL, 'r' },
	{}
};

static int change_link(struct port *port, const void *context)
{
	const struct link_change *change = context;

	if (change->rate.speed &&
	    configfs_set_port(port, "rate", "%s", rate_name(change->rate).text))
		return -1;
	if (change->state && configfs_set_port(port, "link", "%s", change->state))
		return -1;
	if (change->state && !strcmp(change->state, "down"))
		fabric_warn_if_cut_off(NULL);
	return 0;
}

static enum status run(int argc, char **argv)
{
	struct link_change change = {};

	while (next_option(argc, argv, "", options) != -1)
		change.rate = option_rate();
	expect_operands(argc, argv, change.rate.speed ? 1 : 2, 2);
	change.state = argv[optind + 1];
	if (change.state && strcmp(change.state, "up") && strcmp(change.state, "down"))
		usage_error("expected up or down, not \"%s\"", change.state);
	return target_act(argv[optind], TARGET_CABLED, change_link, &change);
}

const struct command command_link = {
	.name = "link",
	.summary = "pull a cable, put it back, or make it train to a lower rate",
	.usage = "softib link NODE:PORT up|down\n"
		 "       softib link NODE:PORT --rate RATE",
	.help = "Acts as pulling the cable in that port does, or as putting it back. It returns\n"
		"at once; \"softib wait\" returns when the subnet manager has dealt with it.\n"
		"\n"
		"  --rate RATE  train again, to at most RATE, as a damaged cable does. The ports\n"
		"               still support more. The cable's own rate repairs it\n"
		"\n"
		"Examples:\n"
		"  softib link softib1:1 down\n"
		"  softib link leaf01:5 --rate 1xQDR\n",
	.run = run,
};
