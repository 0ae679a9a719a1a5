// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "fabric/names.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/report.h"
#include "topology/attach.h"
#include "topology/text.h"

#define KEPT	RUN_DIR "/options"
/* Exists from "up" or "sm restart" until "sm stop". */
#define WANTED	KEPT "/wanted"

static const char *const kept_paths[SM_OPTIONS] = {
	[SM_OPTION_CONFIG] = KEPT "/sm-config",
	[SM_OPTION_PARTITIONS] = KEPT "/partitions",
	[SM_OPTION_ENGINE] = KEPT "/routing-engine",
	[SM_OPTION_NODE] = KEPT "/sm",
};

/* An option of opensm.conf that names a file to read. OpenSM does without one that it cannot. */
struct input {
	const char *name;
	const char *usual;	/* its default name, under which it may be missing */
};

static const struct input partitions_input = { "partition_config_file", SM_PARTITIONS };

static const struct input other_inputs[] = {
	{ "root_guid_file" }, { "cn_guid_file" }, { "io_guid_file" }, { "ids_guid_file" },
	{ "guid_routing_order_file" }, { "port_prof_ignore_file" }, { "hop_weights_file" },
	{ "port_search_ordering_file" }, { "dimn_ports_file" }, { "lid_matrix_dump_file" },
	{ "lfts_file" }, { "sa_db_file" }, { "node_name_map_name" },
	{ "qos_policy_file", SM_QOS_POLICY }, { "prefix_routes_file", SM_PREFIX_ROUTES },
	{ "torus_config", SM_TORUS }, { "per_module_logging_file", SM_LOGGING },
};

static char *read_users_file(const char *path)
{
	struct file_diag report = file_diag(path);
	size_t size;
	char *data = read_file(path, TOPOLOGY_MAX_BYTES, &size), *text;

	if (!data) {
		fail_errno("cannot read %s", path);
		return NULL;
	}
	text = text_decode((uint8_t *)data, size, &report.diag);
	free(data);
	return text;
}

int sm_options_read(struct sm_options *options)
{
	const char *engine = options->arguments[SM_OPTION_ENGINE];

	for (enum sm_option i = SM_OPTION_CONFIG; i <= SM_OPTION_PARTITIONS; i++) {
		if (!options->arguments[i])
			continue;
		options->texts[i] = read_users_file(options->arguments[i]);
		if (!options->texts[i])
			return -1;
	}
	if (!engine)
		return 0;
	options->texts[SM_OPTION_ENGINE] = strdup(engine);
	return options->texts[SM_OPTION_ENGINE] ? 0 : fail("out of memory");
}

/* Fills in those that were not given. */
void sm_options_recall(struct sm_options *options)
{
	for (enum sm_option i = 0; i < SM_OPTIONS; i++) {
		if (!options->arguments[i])
			options->texts[i] = read_text("%s", kept_paths[i]);
	}
}

static int choose_node(struct sm_options *options, struct topology *topo, struct diag *diag)
{
	const char *name = options->arguments[SM_OPTION_NODE];
	char **guid = &options->texts[SM_OPTION_NODE];

	if (name) {
		topo->manager = fabric_find_node(topo, name);
		if (!topo->manager)
			return -1;
		if (!topo->manager->device[0])
			return fail("--sm takes an attached CA, which \"%s\" is not", name);
		if (asprintf(guid, "%#" PRIx64, topo->manager->guid) < 0)
			return diag_no_memory(diag);
		return 0;
	}
	for_each_node(node, topo) {
		if (*guid && node->device[0] && node->guid == strtoull(*guid, NULL, 0))
			topo->manager = node;
	}
	return 0;
}

static bool wants_manager(struct node *node)
{
	for_each_port(port, node) {
		if (port->wants_sm)
			return true;
	}
	return false;
}

static int place_managers(struct sm_options *options, struct topology *topo)
{
	struct file_diag quiet = quiet_diag();

	for_each_node(node, topo) {
		for_each_port(port, node)
			port->wants_sm = false;
	}
	if (choose_node(options, topo, &quiet.diag) || topology_place_managers(topo, &quiet.diag))
		return -1;
	if (!options->arguments[SM_OPTION_NODE] || wants_manager(topo->manager))
		return 0;
	return fail("%s has no link to a subnet without a manager", topo->manager->device);
}

/* Messages name a file that was given. One that was kept has had its warnings. */
static struct file_diag diag_for(const struct sm_options *options, enum sm_option option)
{
	struct file_diag report = options->arguments[option] ? file_diag(NULL) : quiet_diag();

	report.path = options->arguments[option] ?: kept_paths[option];
	return report;
}

/* Returns the line of the configuration that names a file for @input, or 0. */
static unsigned int find_input(const struct sm_options *options, const struct input *input,
			       char path[PATH_MAX])
{
	struct sm_setting setting = sm_setting(options->texts[SM_OPTION_CONFIG], input->name);
	char usual[2][PATH_MAX];

	if (!*setting.value)
		return 0;
	snprintf(path, PATH_MAX, "%s%s", *setting.value == '/' ? "" : RUN_DIR "/", setting.value);
	if (!input->usual || path_exists("%s", path))
		return setting.line;
	snprintf(usual[0], PATH_MAX, "/etc/opensm/%s", input->usual);
	snprintf(usual[1], PATH_MAX, RUN_DIR "/%s", input->usual);
	return strcmp(path, usual[0]) && strcmp(path, usual[1]) ? setting.line : 0;
}

static void check_inputs(const struct sm_options *options)
{
	struct file_diag report = diag_for(options, SM_OPTION_CONFIG);
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(other_inputs); i++) {
		unsigned int line = find_input(options, &other_inputs[i], path);
		char *text = line ? read_file(path, TOPOLOGY_MAX_BYTES, NULL) : NULL;

		if (line && !text && errno != EFBIG)
			diag_warn(&report.diag, line, "OpenSM does without its %s: %s: %s",
				  other_inputs[i].name, path, strerror(errno));
		free(text);
	}
	if (sm_names_engine(options, "file") &&
	    !*sm_setting(options->texts[SM_OPTION_CONFIG], "lfts_file").value)
		note("warning: without an lfts_file in --sm-config, \"file\" routes as minhop");
}

/* Those of --partitions, or else those that the configuration names. */
static int check_partitions(struct sm_options *options, const struct topology *topo)
{
	struct sm_setting both = sm_setting(options->texts[SM_OPTION_CONFIG], "allow_both_pkeys");
	struct file_diag report = diag_for(options, SM_OPTION_PARTITIONS);
	const char *text = options->texts[SM_OPTION_PARTITIONS];
	char path[PATH_MAX], *named = NULL;

	if (!text && find_input(options, &partitions_input, path)) {
		named = read_users_file(path);
		if (!named)
			return -1;
		text = named;
		report = file_diag(path);
	}
	options->partitions = partitions_check(text ?: "", topo, !strcmp(both.value, "TRUE"),
					       &report.diag);
	free(named);
	return options->partitions ? 0 : -1;
}

/* Sets wants_sm on the ports on which OpenSM is to start. If there are any, checks the files. */
int sm_options_apply(struct sm_options *options, struct topology *topo)
{
	if (place_managers(options, topo))
		return -1;
	for_each_node(node, topo) {
		if (wants_manager(node)) {
			check_inputs(options);
			return check_partitions(options, topo);
		}
	}
	return 0;
}

int sm_options_keep(const struct sm_options *options)
{
	/* They may hold the subnet's keys. */
	if (mkdir(KEPT, 0700) && errno != EEXIST)
		return fail_errno("cannot create " KEPT);
	for (enum sm_option i = 0; i < SM_OPTIONS; i++) {
		if (options->texts[i] && write_text(kept_paths[i], 0600, options->texts[i]))
			return fail_errno("cannot write %s", kept_paths[i]);
	}
	return write_text(WANTED, 0600, "") ? fail_errno("cannot write " WANTED) : 0;
}

void sm_options_free(struct sm_options *options)
{
	for (enum sm_option i = 0; i < SM_OPTIONS; i++)
		free(options->texts[i]);
	free(options->partitions);
}

bool sm_is_wanted(void)
{
	return path_exists(WANTED);
}

void sm_forget_wanted(void)
{
	unlink(WANTED);
}
