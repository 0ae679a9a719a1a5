// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fabric/configfs.h"
#include "os/report.h"
#include "target.h"
#include "view/quote.h"

#define PERCENT_MAX	100
#define DELAY_MAX_MS	60000
#define BER_MAX		0.001
#define OPTION_CLEAR	FAULT_COUNT
#define OPTION_BER	(FAULT_COUNT + 1)

struct change {
	bool given[FAULT_COUNT];
	uint64_t values[FAULT_COUNT];
	bool has_ber, clear;
	uint64_t ber;
};

static const struct option options[] = {
	{ "drop", required_argument, NULL, FAULT_DROP },
	{ "corrupt", required_argument, NULL, FAULT_CORRUPT },
	{ "duplicate", required_argument, NULL, FAULT_DUPLICATE },
	{ "reorder", required_argument, NULL, FAULT_REORDER },
	{ "delay", required_argument, NULL, FAULT_DELAY },
	{ "ber", required_argument, NULL, OPTION_BER },
	{ "seed", required_argument, NULL, FAULT_SEED },
	{ "clear", no_argument, NULL, OPTION_CLEAR },
	{}
};

/* A decimal fraction, which @unit may follow, as a count of 1/@scale. */
static uint64_t option_fraction(enum fault fault, const char *unit, unsigned int most,
				unsigned int scale)
{
	char *end;
	double value = strtod(optarg, &end);

	if (end == optarg || end != optarg + strspn(optarg, "0123456789.") ||
	    (*end && strcmp(end, unit)) || value > most || (value && value * scale < 0.5))
		usage_error("--%s takes 0, or a number from %g to %u (%s), not \"%s\"",
			    fault_name(fault), 1.0 / scale, most, unit, optarg);
	return value * scale + 0.5;
}

static uint64_t option_value(enum fault fault)
{
	if (fault == FAULT_SEED)
		return option_number("--seed", 10, 0, UINT64_MAX);
	if (fault == FAULT_DELAY)
		return option_fraction(fault, "ms", DELAY_MAX_MS, USEC_PER_MSEC);
	return option_fraction(fault, "%", PERCENT_MAX, PPM_PER_PERCENT);
}

static uint64_t option_ber(void)
{
	char *end;
	double ratio = strtod(optarg, &end);

	if (end == optarg || *end || optarg[strspn(optarg, "0123456789.eE-")] || ratio < 0 ||
	    ratio > BER_MAX || (ratio && ratio * BER_CERTAIN < 0.5))
		usage_error("--ber takes 0, or a ratio from %g to %g, not \"%s\"", 1 / BER_CERTAIN,
			    BER_MAX, optarg);
	return ratio * BER_CERTAIN + 0.5;
}

static void warn_if_manager_is_cut_off(const struct port *port, const struct change *change)
{
	const uint64_t all = PERCENT_MAX * PPM_PER_PERCENT;

	if (port->peer && port->peer->is_sm)
		port = port->peer;
	if (port->is_sm &&
	    (change->values[FAULT_DROP] == all || change->values[FAULT_CORRUPT] == all))
		note("warning: this cuts off the subnet manager on %s", port->node->device);
}

static int apply(struct port *port, const void *context)
{
	const struct change *change = context;
	struct port_handle handle;
	int err = 0;

	if (configfs_open_port(&handle, port))
		return -1;
	for (enum fault fault = 0; fault < FAULT_COUNT && !err; fault++) {
		const char *name = fault_name(fault);

		if (change->given[fault] &&
		    configfs_write(handle.dir, name, "%" PRIu64, change->values[fault]))
			err = configfs_refused(name);
	}
	configfs_close_port(&handle);
	if (!err && (change->has_ber || (change->clear && port->ber)))
		err = configfs_set_port(port, "ber", "%" PRIu64, change->ber);
	if (!err && change->clear && port->peer && port->peer->ber)
		err = configfs_set_port(port->peer, "ber", "0");
	if (!err)
		warn_if_manager_is_cut_off(port, change);
	return err;
}

static enum status run(int argc, char **argv)
{
	struct change change = {};
	bool any = false;
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		any |= option != OPTION_CLEAR;
		if (option == OPTION_CLEAR) {
			change.clear = true;
		} else if (option == OPTION_BER) {
			change.ber = option_ber();
			change.has_ber = true;
		} else {
			change.values[option] = option_value(option);
			change.given[option] = true;
		}
	}
	expect_operands(argc, argv, 1, 1);
	if (change.clear == any)
		usage_error("give either faults or --clear");
	for (enum fault fault = 0; change.clear && fault < FAULT_COUNT; fault++)
		change.given[fault] = true;
	return target_act(argv[optind], TARGET_CABLED, apply, &change);
}

const struct command command_fault = {
	.name = "fault",
	.summary = "make a cable lose, damage, repeat, reorder or delay packets",
	.usage = "softib fault NODE:PORT [--drop PCT] [--corrupt PCT] [--duplicate PCT]\n"
		 "         [--reorder PCT] [--delay MS] [--ber RATIO] [--seed N]\n"
		 "       softib fault NODE:PORT --clear",
	.help = "Acts on all packets, management included, in both directions of that port's\n"
		"cable. A setting that is not given keeps its value. PCT and MS may be fractions.\n"
		"\n"
		"  --drop PCT       lose this share of the packets\n"
		"  --corrupt PCT    flip one bit in them, so that they fail their CRC\n"
		"  --duplicate PCT  deliver them twice\n"
		"  --reorder PCT    let the next packet overtake them\n"
		"  --delay MS       hold every packet for this long\n"
		"  --ber RATIO      bit errors in all that this one port receives, such as 1e-9,\n"
		"                   even while the link is idle\n"
		"  --seed N         the same seed hits the same packets of the same traffic\n"
		"  --clear          remove all faults\n"
		"\n"
		"Example:\n"
		"  softib fault softib0:1 --drop 0.5 --delay 2 --seed 7\n",
	.run = run,
};
