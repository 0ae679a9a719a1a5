// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "command.h"
#include "load.h"
#include "os/report.h"
#include "topology/attach.h"
#include "view/view.h"

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "attach", required_argument, NULL, 'a' },
	{ "hcas", required_argument, NULL, 'n' },
	{}
};

/* Puts each message into the JSON on stdout, as well as on stderr. */
struct json_diag {
	struct diag diag;
	struct file_diag report;
	unsigned int count;
};

static void emit_json(struct diag *diag, enum severity severity, struct place place,
		      const char *message)
{
	struct json_diag *json = (struct json_diag *)diag;

	json->report.diag.emit(&json->report.diag, severity, place, message);
	view_json_message(!json->count++, severity, place, message);
}

/* Returns how many there are, or -1. */
static int load_subnets(const struct source *source, struct topology *topo, struct diag *diag)
{
	int err = source_load(source, topo, diag);
	int subnets = err ?: topology_number_subnets(topo);

	if (!err && subnets < 0)
		diag_no_memory(diag);
	diag_free(diag);
	return subnets;
}

static int check_as_json(const struct source *source, struct topology *topo)
{
	struct json_diag json = { { emit_json }, file_diag(source->path) };
	int err;

	fputs("{\n  \"messages\": [", stdout);
	err = load_subnets(source, topo, &json.diag) < 0 ? -1 : 0;
	printf("\n  ],\n  \"valid\": %s\n", err ? "false" : "true,");
	if (!err)
		view_json_members(topo);
	puts("}");
	return err;
}

static int check_as_text(const struct source *source, struct topology *topo)
{
	struct file_diag report = file_diag(source->path);
	int subnets = load_subnets(source, topo, &report.diag);

	if (subnets < 0)
		return -1;
	view_counts(topo);
	view_subnets(topo, subnets);
	view_attached(topo);
	return 0;
}

static enum status run(int argc, char **argv)
{
	struct topology topo = {};
	struct source source = {};
	bool json = false;
	int option, err;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		if (option == 'j')
			json = true;
		else if (option == 'a')
			source.attach = optarg;
		else
			source.hcas = option_number("--hcas", 10, 1, ATTACH_MAX_HCAS);
	}
	expect_operands(argc, argv, 1, 1);
	source.path = argv[optind];
	source_check_usage(&source);
	err = json ? check_as_json(&source, &topo) : check_as_text(&source, &topo);
	topology_free(&topo);
	return status_of(err);
}

const struct command command_check = {
	.name = "check",
	.summary = "read a topology file and report what is wrong with it",
	.usage = "softib check FILE [--json] [--hcas N | --attach NODE,...]",
	.help = "Reads FILE exactly as \"up\" does, and builds nothing. Needs no root and no\n"
		"modules. FILE may be - for standard input.\n"
		"\n"
		"  --json             the messages, nodes and cables, as JSON\n"
		"  --hcas N           as for \"up\"; these two decide what can be reached\n"
		"  --attach NODE,...\n"
		"\n"
		"Example:\n"
		"  ssh head-node sudo ibnetdiscover > cluster.txt && softib check cluster.txt\n",
	.run = run,
};
