// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "command.h"
#include "load.h"
#include "os/report.h"
#include "topology/attach.h"
#include "topology/host.h"
#include "view/view.h"

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "dot", no_argument, NULL, 'd' },
	{ "hosts", no_argument, NULL, 'H' },
	{ "node-name-map", required_argument, NULL, 'm' },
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

/* What "up" would make of a file. */
struct plan {
	struct topology topo;
	struct member members[ATTACH_MAX_HCAS + 1];
	int subnets;
};

static int load_plan(const struct source *source, struct plan *plan, struct diag *diag)
{
	int err = source_load(source, &plan->topo, diag);

	if (!err && source->hosts)
		topology_group_hosts(&plan->topo, plan->members, diag);
	plan->subnets = err ? 0 : topology_number_subnets(&plan->topo);
	if (plan->subnets < 0)
		err = diag_no_memory(diag);
	diag_free(diag);
	return err;
}

static int check_as_json(const struct source *source, struct plan *plan)
{
	struct json_diag json = { { emit_json }, file_diag(source->path) };
	int err;

	fputs("{\n  \"messages\": [", stdout);
	err = load_plan(source, plan, &json.diag);
	printf("\n  ],\n  \"valid\": %s\n", err ? "false" : "true,");
	if (!err && source->hosts)
		view_json_hosts(&plan->topo, plan->members);
	if (!err)
		view_json_members(&plan->topo);
	puts("}");
	return err;
}

static int check(const struct source *source, struct plan *plan, int format)
{
	struct file_diag report = file_diag(source->path);

	if (format == 'j')
		return check_as_json(source, plan);
	if (load_plan(source, plan, &report.diag))
		return -1;
	if (format == 'd')
		return view_dot(&plan->topo);
	view_counts(&plan->topo);
	view_subnets(&plan->topo, plan->subnets);
	view_attached(&plan->topo);
	for (const struct member *member = plan->members; member->device[0]; member++)
		printf("%s is in host %s\n", member->device, member->host);
	return 0;
}

static enum status run(int argc, char **argv)
{
	struct source source = {};
	struct plan plan = {};
	int option, format = 0, err;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		if (option == 'a')
			source.attach = optarg;
		else if (option == 'm')
			source.name_map = optarg;
		else if (option == 'H')
			source.hosts = true;
		else if (option == 'n')
			source.hcas = option_number("--hcas", 10, 1, ATTACH_MAX_HCAS);
		else if (format && format != option)
			usage_error("give either --json or --dot");
		else
			format = option;
	}
	expect_operands(argc, argv, 1, 1);
	source.path = argv[optind];
	source_check_usage(&source);
	err = check(&source, &plan, format);
	topology_free(&plan.topo);
	return status_of(err);
}

const struct command command_check = {
	.name = "check",
	.summary = "read a topology file and report what is wrong with it",
	.usage = "softib check FILE [--json | --dot] [--hcas N | --attach NODE,...]\n"
		 "         [--hosts] [--node-name-map FILE]",
	.help = "Reads FILE exactly as \"up\" does, and builds nothing. Needs no root and no\n"
		"modules. FILE may be - for standard input.\n"
		"\n"
		"  --json                the messages, nodes and cables, as JSON\n"
		"  --dot                 a Graphviz graph, folded if the fabric is large\n"
		"  --hcas N              as for \"up\"; these two decide what can be reached\n"
		"  --attach NODE,...\n"
		"  --hosts               also list the hosts that \"up --hosts\" would make\n"
		"  --node-name-map FILE  as for \"up\"\n"
		"\n"
		"Example:\n"
		"  ssh head-node sudo ibnetdiscover > cluster.txt && softib check cluster.txt\n",
	.run = run,
};
