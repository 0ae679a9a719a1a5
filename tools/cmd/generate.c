// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "command.h"
#include "os/report.h"
#include "topology/design.h"
#include "topology/scan.h"
#include "view/view.h"

#define OPTION_RATE	DESIGN_NUMBERS
/* Beyond any that can be built, and small enough for three to be multiplied. */
#define NUMBER_MAX	1000000
/* Only the hosts of a design that can be built are more than this. */
#define SHAPE_NUMBER_MAX 1024

static const struct shape *const shapes[] = {
	&shape_fat_tree, &shape_rail, &shape_dragonfly, &shape_torus,
};

/* In the order of enum design_number */
static const struct option options[] = {
	{ "hosts", required_argument, NULL, DESIGN_HOSTS },
	{ "radix", required_argument, NULL, DESIGN_RADIX },
	{ "levels", required_argument, NULL, DESIGN_LEVELS },
	{ "oversubscribe", required_argument, NULL, DESIGN_OVERSUBSCRIBE },
	{ "rails", required_argument, NULL, DESIGN_RAILS },
	{ "groups", required_argument, NULL, DESIGN_GROUPS },
	{ "switches", required_argument, NULL, DESIGN_SWITCHES },
	{ "size", required_argument, NULL, DESIGN_X },
	{ "rate", required_argument, NULL, OPTION_RATE },
	{}
};

static const char *option_name(enum design_number number)
{
	return options[number < DESIGN_X ? number : DESIGN_X].name;
}

static void take_size(uint64_t size[TORUS_DIMENSIONS])
{
	const char *at = optarg;
	bool valid;
	int count = 0;

	size[TORUS_DIMENSIONS - 1] = 0;
	do {
		valid = scan_decimal(&at, &size[count]) && size[count] && size[count] <= NUMBER_MAX;
	} while (valid && ++count < TORUS_DIMENSIONS && scan_literal(&at, "x"));
	if (!valid || *at || count < 2)
		usage_error("--size takes XxY or XxYxZ, such as 4x4x2, not \"%s\"", optarg);
}

static void read_design(struct design *design, int argc, char **argv)
{
	char name[sizeof("--oversubscribe")];
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		snprintf(name, sizeof(name), "--%s", option_name(option));
		if (option == OPTION_RATE)
			design->rate = option_rate();
		else if (option == DESIGN_X)
			take_size(&design->numbers[DESIGN_X]);
		else
			design->numbers[option] = option_number(name, 10, 1, NUMBER_MAX);
	}
	expect_operands(argc, argv, 1, 1);
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		if (!strcmp(argv[optind], shapes[i]->name))
			design->shape = shapes[i];
	}
	if (!design->shape)
		usage_error("expected fat-tree, rail, dragonfly or torus, not \"%s\"",
			    argv[optind]);
	for (enum design_number i = 0; i < DESIGN_NUMBERS; i++) {
		if (!design->numbers[i] && design->shape->needs & 1 << i)
			usage_error("%s needs --%s", argv[optind], option_name(i));
		if (design->numbers[i] && !((design->shape->needs | design->shape->takes) & 1 << i))
			usage_error("%s takes no --%s", argv[optind], option_name(i));
	}
}

static void put_arguments(FILE *out, const struct design *design)
{
	fprintf(out, "softib generate %s", design->shape->name);
	for (enum design_number i = 0; i < DESIGN_NUMBERS; i++) {
		if (design->numbers[i] && i <= DESIGN_X)
			fprintf(out, " --%s %" PRIu64, option_name(i), design->numbers[i]);
		else if (design->numbers[i])
			fprintf(out, "x%" PRIu64, design->numbers[i]);
	}
}

static uint64_t most_buildable(enum design_number number)
{
	return number == DESIGN_HOSTS ? TOPOLOGY_MAX_NODES : SHAPE_NUMBER_MAX;
}

/* Prints the nearest possible design with one number lower (@step -1) or higher (1), if any. */
static bool suggest(struct design design, enum design_number number, int step)
{
	uint64_t *value = &design.numbers[number];

	if (!*value)
		return false;
	*value = MIN(*value, most_buildable(number) + 1);
	do {
		*value += step;
		if (!*value || *value > most_buildable(number))
			return false;
	} while (design_problem(design));
	fputs("  ", stderr);
	put_arguments(stderr, &design);
	fputc('\n', stderr);
	return true;
}

static bool suggest_nearest(struct design design)
{
	bool found = false;

	for (enum design_number i = 0; i < DESIGN_NUMBERS; i++) {
		found |= suggest(design, i, -1);
		found |= suggest(design, i, 1);
	}
	return found;
}

/* Where no one number will do, the largest give way first. */
static void explain(struct design design, const char *problem)
{
	fail("%s. The nearest that can be built:", problem);
	while (!suggest_nearest(design)) {
		uint64_t *largest = design.numbers;

		for (enum design_number i = 0; i < DESIGN_NUMBERS; i++) {
			design.numbers[i] = MIN(design.numbers[i], most_buildable(i));
			if (design.numbers[i] > *largest)
				largest = &design.numbers[i];
		}
		if (*largest == 1)
			return;
		*largest /= 2;
	}
}

static enum status run(int argc, char **argv)
{
	struct design design = { .rate = { WIDTH_DEFAULT, SPEED_DEFAULT } };
	struct topology topo = {};
	const char *problem;
	int err;

	read_design(&design, argc, argv);
	problem = design_problem(design);
	if (problem) {
		explain(design, problem);
		return STATUS_USAGE;
	}
	err = design_build(design, &topo) ? fail("out of memory") : 0;
	if (!err) {
		fputs("# ", stdout);
		put_arguments(stdout, &design);
		printf(" --rate %s\n", rate_name(design.rate).text);
		view_ibnetdiscover(&topo);
	}
	topology_free(&topo);
	return status_of(err);
}

const struct command command_generate = {
	.name = "generate",
	.summary = "print the topology file of a regular fabric",
	.usage = "softib generate fat-tree --radix N [--levels 2|3] [--hosts N]\n"
		 "         [--oversubscribe N] [--rate RATE]\n"
		 "       softib generate rail --hosts N --rails N [--radix N] [--rate RATE]\n"
		 "       softib generate dragonfly --groups N --switches N --hosts N [--rate RATE]\n"
		 "       softib generate torus --size XxY[xZ] --hosts N [--rate RATE]",
	.help = "The same arguments give the same file, in ibnetdiscover's format. Needs no root.\n"
		"\n"
		"  --hosts N          in all (fat-tree: as many as fit)\n"
		"  --radix N          ports on a switch (rail: the fewest that will do)\n"
		"  --levels 2|3       default: 2, or 3 if the hosts need it\n"
		"  --oversubscribe N  host ports of a leaf for each port to a spine (default 1)\n"
		"  --rails N          HCAs in a host, each on a leaf of its own\n"
		"  --groups N         one cable joins each two groups\n"
		"  --switches N       in a group; one cable joins each two\n"
		"  --size XxY[xZ]     switches along each dimension\n"
		"  --rate RATE        of every cable (default 4xEDR)\n"
		"\n"
		"Example:\n"
		"  softib generate fat-tree --radix 8 | softib up - --routing-engine ftree\n",
	.run = run,
};
