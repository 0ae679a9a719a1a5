// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fabric/configfs.h"
#include "target.h"

struct assignment {
	enum softib_counter counter;
	bool add;
	uint64_t value;
};

static _Noreturn void unknown_counter(const char *name, int len)
{
	fputs("The counters are:\n", stderr);
	for (enum softib_counter counter = 0; counter < SOFTIB_COUNTERS; counter++)
		fprintf(stderr, "  %s\n", softib_counter_name(counter));
	usage_error("no counter is named \"%.*s\"", len, name);
}

static struct assignment parse_assignment(char *text)
{
	size_t len = strcspn(text, "+=");
	int counter = counter_from_name(text, len);
	bool add = text[len] == '+';

	if (text[len + add] != '=')
		usage_error("expected NAME=VALUE or NAME+=VALUE, not \"%s\"", text);
	if (counter < 0)
		unknown_counter(text, len);
	optarg = text + len + add + 1;
	return (struct assignment){
		counter, add, option_number(softib_counter_name(counter), 10, 0, UINT64_MAX)
	};
}

static int assign(struct port *port, const void *context)
{
	for (char *const *text = context; *text; text++) {
		struct assignment assignment = parse_assignment(*text);

		if (configfs_set_node(port->node, "counter", "%u %s%s=%" PRIu64, port->number,
				      softib_counter_name(assignment.counter),
				      assignment.add ? "+" : "", assignment.value))
			return -1;
	}
	return 0;
}

static enum status run(int argc, char **argv)
{
	next_option(argc, argv, "", NULL);
	expect_operands(argc, argv, 2, argc);
	/* A mistake in any of them changes nothing. */
	for (int i = optind + 1; i < argc; i++)
		parse_assignment(argv[i]);
	return target_act(argv[optind], TARGET_ANY, assign, argv + optind + 1);
}

const struct command command_counter = {
	.name = "counter",
	.summary = "set or raise a port's counters",
	.usage = "softib counter NODE:PORT NAME=VALUE|NAME+=VALUE...",
	.help = "NAME is perfquery's, in any letter case. A counter stops at its largest value,\n"
		"and goes on counting from any other.\n"
		"\n"
		"Example:\n"
		"  softib counter leaf01:3 SymbolErrorCounter=120 PortXmitWait+=1000000\n",
	.run = run,
};
