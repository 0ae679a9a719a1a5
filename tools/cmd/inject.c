// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <softib/inject.h>
#include <stdio.h>
#include <string.h>

#include "command.h"
#include "fabric/configfs.h"
#include "fabric/connectx.h"
#include "fabric/names.h"
#include "os/report.h"

static const struct kind {
	const char *name;
	const char *options;	/* the letters of those that it takes */
	const char *const *names;
} kinds[] = {
	{ "event", "qcs", (const char *const[]){ SOFTIB_EVENT_NAMES, NULL } },
	{ "completion", "qa", (const char *const[]){ SOFTIB_STATUS_NAMES, NULL } },
	{ "fail", "ae", (const char *const[]){ SOFTIB_VERB_NAMES, NULL } },
};

static const struct option options[] = {
	{ "qp", required_argument, NULL, 'q' },
	{ "cq", required_argument, NULL, 'c' },
	{ "srq", required_argument, NULL, 's' },
	{ "after", required_argument, NULL, 'a' },
	{ "errno", required_argument, NULL, 'e' },
	{ "clear", no_argument, NULL, 'C' },
	{}
};

struct request {
	char given[ARRAY_SIZE(options)];	/* the options' letters */
	char object[sizeof(" srq 4294967295")];
	uint32_t after;
	int error;
};

static int option_errno(void)
{
	for (int error = 1; error <= EHWPOISON; error++) {
		if (!strcasecmp(optarg, strerrorname_np(error) ?: "?"))
			return error;
	}
	usage_error("--errno takes a name such as ENOMEM, not \"%s\"", optarg);
}

static void take_option(struct request *request, int option)
{
	const char *object = option == 'q' ? "--qp" : option == 'c' ? "--cq" : "--srq";

	if (!strchr(request->given, option))
		request->given[strlen(request->given)] = option;
	if (option == 'a')
		request->after = option_number("--after", 10, 0, UINT32_MAX);
	else if (option == 'e')
		request->error = option_errno();
	else if (option != 'C' && request->object[0])
		usage_error("give only one of --qp, --cq and --srq");
	else if (option != 'C')
		sprintf(request->object, " %s %u", object + strlen("--"),
			(uint32_t)option_number(object, 10, 0, UINT32_MAX - 1));
}

static const char *find_name(const struct kind *kind, const char *word)
{
	for (const char *const *name = kind->names; *name; name++) {
		if (!strcasecmp(*name, word))
			return *name;
	}
	fprintf(stderr, "The names for \"%s\" are:\n", kind->name);
	for (const char *const *name = kind->names; *name; name++)
		fprintf(stderr, "  %s\n", *name);
	usage_error("none of them is \"%s\"", word);
}

/* What the node's "inject" attribute takes. */
static void compose(char *text, const struct request *request, char **words)
{
	const struct kind *kind = kinds;

	while (strcmp(kind->name, words[0])) {
		if (++kind == kinds + ARRAY_SIZE(kinds))
			usage_error("expected event, completion or fail, not \"%s\"", words[0]);
	}
	if (request->given[strspn(request->given, kind->options)])
		usage_error("an option does not go with \"%s\"", kind->name);
	text += sprintf(text, "%s %s", kind->name, find_name(kind, words[1]));
	if (strchr(kind->options, 'a'))
		text += sprintf(text, " %u", request->after);
	if (strchr(kind->options, 'e'))
		text += sprintf(text, " %d", request->error);
	strcpy(text, request->object);
}

static int inject(struct node *node, const char *text)
{
	if (*node->options.last_name && node->power != POWER_OFF && !strcmp(text, INJECT_FATAL))
		return crash_connectx(node);
	return configfs_set_node(node, "inject", "%s", text);
}

static enum status run(int argc, char **argv)
{
	struct request request = { .error = ENOMEM };
	struct topology live = {};
	char text[128] = "clear";
	struct node *node;
	int option, err;

	while ((option = next_option(argc, argv, "", options)) != -1)
		take_option(&request, option);
	if (!strcmp(request.given, "C")) {
		expect_operands(argc, argv, 1, 1);
	} else {
		expect_operands(argc, argv, 3, 3);
		compose(text, &request, argv + optind + 1);
	}
	if (require_root() || configfs_snapshot(&live))
		return STATUS_FAILED;
	node = fabric_find_node(&live, argv[optind]);
	err = node ? inject(node, text) : -1;
	progress_end();
	topology_free(&live);
	return status_of(err);
}

const struct command command_inject = {
	.name = "inject",
	.summary = "give an HCA an event, a failed completion or a failed verb",
	.usage = "softib inject DEVICE event EVENT [--qp N | --cq N | --srq N]\n"
		 "       softib inject DEVICE completion STATUS [--qp N] [--after N]\n"
		 "       softib inject DEVICE fail VERB [--after N] [--errno NAME]\n"
		 "       softib inject DEVICE --clear",
	.help = "The names are libibverbs', without their prefix, in any letter case. An event\n"
		"happens at once. A completion or a failure happens once, to the next\n"
		"request or call. \"softib node DEVICE on\" ends a device_fatal.\n"
		"A connectx takes only the events port_active, port_err and device_fatal, from\n"
		"which its driver recovers by itself; the command returns when it has.\n"
		"\n"
		"  --qp N        only this QP, as \"rdma resource\" numbers it\n"
		"  --cq N        only this CQ\n"
		"  --srq N       only this SRQ\n"
		"  --after N     let N through first\n"
		"  --errno NAME  the default is ENOMEM\n"
		"  --clear       forget what has not happened yet\n"
		"\n"
		"Examples:\n"
		"  softib inject softib0 event device_fatal\n"
		"  softib inject softib0 completion retry_exc_err --after 100\n"
		"  softib inject softib0 fail reg_mr --errno EFAULT\n",
	.run = run,
};
