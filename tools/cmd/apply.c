// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "fabric/build.h"
#include "fabric/configfs.h"
#include "fabric/connectx.h"
#include "fabric/host.h"
#include "fabric/network.h"
#include "load.h"
#include "opensm/opensm.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/attach.h"
#include "topology/text.h"
#include "view/quote.h"
#include "view/view.h"

/*
 * The devices that are to move to other adapters, as lines of "DEVICE STRICT-DMA PCI-ID NAME", to
 * which a ConnectX adds "VFS LAST-NAME". Between the old adapter and the new, only this remembers
 * them.
 */
#define PENDING	RUN_DIR "/pending"

struct request {
	const char *path;
	bool dry_run;
	struct topology live, wanted;
	unsigned int steps;
};

static const struct option apply_options[] = {
	{ "dry-run", no_argument, NULL, 'n' },
	{}
};

static struct node *find_name(const struct topology *topo, const char *name)
{
	for_each_node(node, topo) {
		if (!strcmp(node->name, name))
			return node;
	}
	return NULL;
}

static int visit_pending(struct topology *wanted,
			 int (*visit)(struct topology *wanted, struct node *node,
				      const char *device, struct hca_options options))
{
	char *text = read_text(PENDING), *rest = text;
	int err = 0;

	while (rest && !err) {
		char *line = strsep(&rest, "\n"), *device = strsep(&line, " ");
		char *strict = strsep(&line, " "), *pci = strsep(&line, " ");
		char *name = strsep(&line, " "), *vfs = strsep(&line, " ");
		struct node *node = name ? find_name(wanted, name) : NULL;
		struct hca_options options = {};

		if (!node)
			continue;
		options.strict_dma = *strict == '1';
		options.pci_id = strtoul(pci, NULL, 0);
		if (line) {
			options.adapter = ADAPTER_CONNECTX;
			options.vfs = atoi(vfs);
			snprintf(options.last_name, sizeof(options.last_name), "%s", line);
		}
		err = visit(wanted, node, device, options);
	}
	free(text);
	return err;
}

static int resume_device(struct topology *wanted, struct node *node, const char *device,
			 struct hca_options options)
{
	for_each_node(other, wanted) {
		if (!strcmp(other->device, device))
			return 0;
	}
	if (!node->device[0] && node->type == NODE_CA)
		node_take_device(wanted, node, device, options);
	return 0;
}

static int finish_device(struct topology *wanted, struct node *node, const char *device,
			 struct hca_options options)
{
	node->options = options;
	return node->device[0] ? network_place(node) ?: network_start(node) : 0;
}

static int check_step(enum step step, struct port *port, void *context)
{
	if (step == STEP_REMOVE && !fabric_is_our_group(port->node->group))
		return fail("%s was made by hand; add it to the file, or remove it",
			    port->node->name);
	return 0;
}

/* Whether "save" would write the description @live so that it reads back as @wanted. */
static bool is_saved_as(const char *live, const char *wanted)
{
	char saved[NODE_DESCRIPTION_MAX + 1], *end = saved, *decoded;
	struct file_diag quiet = quiet_diag();
	bool same;

	for (; *live; live++) {
		bool c1 = is_c1_control(live);

		*end++ = c1 || (iscntrl((unsigned char)*live) && *live != '\t') ? ' ' : *live;
		live += c1;
	}
	decoded = text_decode((uint8_t *)saved, end - saved, &quiet.diag);
	same = decoded && !strcmp(decoded, wanted);
	free(decoded);
	return same;
}

/* A file cannot hold every description, such as one that ends in the newline of echo(1). */
static int keep_descriptions(const struct topology *wanted)
{
	for_each_node(node, wanted) {
		if (node->twin && is_saved_as(node->twin->description, node->description))
			strcpy(node->description, node->twin->description);
	}
	return 0;
}

/* The replacement of an HCA that was renamed comes as softibN, and takes its place. */
static int forget_renames(const struct topology *live)
{
	for_each_node(node, live)
		strcpy(node->device, first_name(node).text);
	return 0;
}

/* All that can refuse, before anything is changed. */
static int plan(struct request *request)
{
	struct file_diag report = file_diag(request->path);
	struct topology *live = &request->live, *wanted = &request->wanted;
	uint64_t base;
	int err;

	err = source_parse(request->path, wanted, &report.diag) ?:
	      (request->dry_run ? 0 : require_root() ?: journal_reopen()) ?:
	      configfs_snapshot(live) ?: forget_renames(live) ?: random_guid_base(&base) ?:
	      diff_match(live, wanted, base, &report.diag) ?: keep_descriptions(wanted) ?:
	      visit_pending(wanted, resume_device) ?:
	      topology_check_adapters(wanted, &report.diag) ?:
	      topology_place_managers(wanted, &report.diag) ?:
	      diff_walk(live, wanted, check_step, NULL);
	if (!err && wanted->num_actions)
		diag_warn(&report.diag, 0, "only \"up\" obeys \"do\" lines");
	diag_free(&report.diag);
	return err;
}

static int note_pending(enum step step, struct port *port, void *context)
{
	const struct node *node = port->node;
	const struct hca_options *options = &node->options;
	char connectx[sizeof(" 255 ") + DEVICE_NAME_MAX] = "";
	int fd, err = 0;

	if (step != STEP_ATTACH)
		return 0;
	if (options->adapter == ADAPTER_CONNECTX)
		sprintf(connectx, " %u %s", options->vfs, options->last_name);
	fd = open(PENDING, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	if (fd < 0 || dprintf(fd, "%s %d %#x %s%s\n", node->device, options->strict_dma,
			      options->pci_id, node->name, connectx) < 0)
		err = fail_errno("cannot write " PENDING);
	close(fd);
	return err;
}

static int carry_out(const struct topology *live, enum step step, struct port *port)
{
	struct node *node = port->node;

	switch (step) {
	case STEP_UNPLUG:
		return configfs_set_node(node, "disconnect", "%u", port->number);
	case STEP_REMOVE:
		if (!node->device[0])
			return fabric_remove_node(node);
		network_drain(live, node);
		return daemon_stop_on(node) ?: fabric_remove_node(node) ?: host_show_devices(node);
	case STEP_ADD:
		return fabric_add_node(node);
	case STEP_DESCRIBE:
		return configfs_set_node(node, "description", "%s", node->description);
	case STEP_PLUG:
		return fabric_plug(port);
	default:
		return fabric_attach(node) ?: connectx_restore_name(node);
	}
}

static int take_step(enum step step, struct port *port, void *context)
{
	struct request *request = context;

	request->steps++;
	view_step(step, port);
	if (request->dry_run)
		return 0;
	fflush(stdout);
	return check_interrupt() ?: carry_out(&request->live, step, port);
}

static int run_request(struct request *request)
{
	struct topology *live = &request->live, *wanted = &request->wanted;
	bool resumed = path_exists(PENDING);

	catch_interrupts();
	if (diff_walk(live, wanted, note_pending, NULL) ||
	    diff_walk(live, wanted, take_step, request) || visit_pending(wanted, finish_device) ||
	    ((request->steps || resumed) && opensm_start_missing(NULL)))
		return fail("the change is incomplete; run \"softib apply\" again to finish it");
	unlink(PENDING);
	return 0;
}

static enum status run(int argc, char **argv)
{
	struct request request = {};
	int err;

	while (next_option(argc, argv, "", apply_options) != -1)
		request.dry_run = true;
	expect_operands(argc, argv, 1, 1);
	request.path = argv[optind];
	err = plan(&request);
	if (!err && request.dry_run)
		diff_walk(&request.live, &request.wanted, take_step, &request);
	else if (!err)
		err = run_request(&request);
	progress_end();
	if (!err && !request.steps)
		note("the fabric is already as %s describes it", request.path);
	topology_free(&request.live);
	topology_free(&request.wanted);
	return status_of(err);
}

const struct command command_apply = {
	.name = "apply",
	.summary = "change the running fabric into that of a file",
	.usage = "softib apply FILE [--dry-run]",
	.help = "Adds, removes and moves only the nodes and cables that differ, and prints each\n"
		"change. If it must refuse one, it makes none. Attached HCAs keep their numbers,\n"
		"and pass them on to their replacements. FILE may be - for standard input.\n"
		"\n"
		"  --dry-run  only print the changes. Needs no root\n"
		"\n"
		"Example:\n"
		"  softib generate fat-tree --radix 8 --hosts 24 | softib apply - && softib wait\n",
	.run = run,
};
