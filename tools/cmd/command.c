// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "os/report.h"

#define LETTERS_MAX	16

static const struct command *current;

enum status command_run(const struct command *command, int argc, char **argv)
{
	int own = command->takes_command && argc > 2 ? 2 : argc;

	current = command;
	for (int i = 1; i < own && strcmp(argv[i], "--"); i++) {
		if (strcmp(argv[i], "--help") && strcmp(argv[i], "-h"))
			continue;
		printf("Usage: %s\n\n%s", command->usage, command->help);
		return STATUS_DONE;
	}
	return command->run(argc, argv);
}

void usage_error(const char *format, ...)
{
	va_list args;

	fputs("softib: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, "\nUsage: %s\nSee \"softib %s --help\".\n", current->usage, current->name);
	exit(STATUS_USAGE);
}

/* getopt_long(), which ends the program at a wrong option. @options may be NULL. */
int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	static const struct option none[] = { {} };
	char quiet[LETTERS_MAX];
	int option;

	snprintf(quiet, sizeof(quiet), ":%s", letters);
	option = getopt_long(argc, argv, quiet, options ?: none, NULL);
	if (option == ':')
		usage_error("%s needs a value", argv[optind - 1]);
	if (option == '?' && optopt && strncmp(argv[optind - 1], "--", strlen("--")))
		usage_error("unknown option -%c", optopt);
	if (option == '?')
		usage_error("unknown option %s", argv[optind - 1]);
	return option;
}

/* They are at argv[optind], once next_option() has returned -1. */
void expect_operands(int argc, char **argv, int least, int most)
{
	if (argc - optind < least)
		usage_error("an argument is missing");
	if (argc - optind > most)
		usage_error("unexpected argument \"%s\"", argv[optind + most]);
}

/* The value of the option that next_option() has just returned. */
uint64_t option_number(const char *option, int base, uint64_t least, uint64_t most)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(optarg, &end, strncasecmp(optarg, "0x", strlen("0x")) ? base : 16);
	if (isxdigit((unsigned char)optarg[0]) && !*end && !errno &&
	    value >= least && value <= most)
		return value;
	if (base == 16)
		usage_error("%s takes hexadecimal from %#" PRIx64 " to %#" PRIx64 ", not \"%s\"",
			    option, least, most, optarg);
	usage_error("%s takes a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", option, least,
		    most, optarg);
}

struct rate option_rate(void)
{
	struct rate rate = rate_from_name(optarg);

	if (!rate.speed)
		usage_error("--rate takes a width (1x, 2x, 4x, 8x, 12x) and a speed (SDR, DDR,\n"
			    "QDR, FDR10, FDR, EDR, HDR, NDR, XDR), as in 4xEDR, not \"%s\"",
			    optarg);
	return rate;
}

void take_sm_option(struct sm_options *options, enum sm_option option)
{
	if (option == SM_OPTION_ENGINE && (!*optarg || strpbrk(optarg, " \t\n#")))
		usage_error("--routing-engine takes names with commas between them");
	options->arguments[option] = optarg;
	options->given = true;
}

int require_root(void)
{
	if (!geteuid())
		return 0;
	return fail("only root may do this; run \"sudo softib %s ...\"", current->name);
}
