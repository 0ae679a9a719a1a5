// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "load.h"
#include "os/file.h"
#include "os/report.h"
#include "topology/attach.h"
#include "topology/devinfo.h"
#include "topology/host.h"
#include "topology/name.h"
#include "topology/record.h"

/*
 * A locally administered EUI-64, with room to count up in. It must not start with 0x02: ib_srpt
 * listens on a node GUID as its service ID, and ib_cm keeps that range to itself.
 */
#define GUID_LOCAL		0x0600000000000000ULL
#define GUID_RANDOM_BITS	0x00ffffffffff0000ULL

void source_check_usage(const struct source *source)
{
	if (source->attach && !source->path)
		usage_error("--attach chooses among the CAs of a FILE; without one, use --hcas");
	if (source->name_map && !source->path)
		usage_error("--node-name-map names the nodes of a FILE");
	if (source->attach && source->hcas)
		usage_error("give either --attach or --hcas");
}

/* A file's author does not get to make us wait on a pipe or a terminal. */
static char *read_included(const char *path, size_t *size)
{
	struct stat status;

	if (stat(path, &status))
		return NULL;
	errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
	return S_ISREG(status.st_mode) ? read_file(path, TOPOLOGY_MAX_BYTES, size) : NULL;
}

/* @path may be "-". Returns NULL after an error. */
static uint8_t *read_input(const char *path, size_t *size, struct diag *diag)
{
	char *data = strcmp(path, "-") ? read_file(path, TOPOLOGY_MAX_BYTES, size) :
					 read_all(STDIN_FILENO, TOPOLOGY_MAX_BYTES, size);

	if (!data && errno == EFBIG)
		diag_error(diag, 0, "larger than the limit of %d MiB", TOPOLOGY_MAX_MIB);
	else if (!data)
		diag_error(diag, 0, "cannot read it: %s", strerror(errno));
	return (uint8_t *)data;
}

int source_parse(const char *path, struct topology *topo, struct diag *diag)
{
	struct includer includer = { path, read_included };
	size_t size;
	uint8_t *data = read_input(path, &size, diag);
	int err = data ? topology_parse(topo, data, size, &includer, diag) : -1;

	free(data);
	return err;
}

/* From a file with the output of "ibv_devinfo -v". */
int load_limits(const char *path, char *limits)
{
	struct file_diag report = file_diag(path);
	size_t size;
	uint8_t *data = read_input(path, &size, &report.diag);
	int err = data ? devinfo_parse(limits, data, size, &report.diag) : -1;

	free(data);
	return err;
}

static int load_name_map(const char *path, struct topology *topo, struct diag *diag)
{
	size_t size;
	uint8_t *data = read_input(path, &size, diag);
	int err = data ? topology_map_names(topo, data, size, diag) : -1;

	free(data);
	return err;
}

static int attach(const struct source *source, struct topology *topo, struct diag *diag)
{
	if (source->attach)
		return topology_attach_list(topo, source->attach, diag);
	if (source->hosts && !source->hcas)
		return topology_attach_hosts(topo, ATTACH_DEFAULT_HCAS, diag);
	topology_attach_first(topo, source->hcas ?: ATTACH_DEFAULT_HCAS);
	if (topo->num_attached < source->hcas)
		return diag_error(diag, 0, "--hcas asks for %u cabled CAs, but there are only %u",
				  source->hcas, topo->num_attached);
	return 0;
}

static int load_file(const struct source *source, struct topology *topo, struct diag *diag)
{
	struct file_diag map_report = file_diag(source->name_map);

	if (source_parse(source->path, topo, diag) ||
	    (source->name_map && load_name_map(source->name_map, topo, &map_report.diag)))
		return -1;
	return topology_find_hosts(topo, diag) ?: attach(source, topo, diag);
}

static int load_default(const struct source *source, struct topology *topo, struct diag *diag)
{
	if (topology_make_default(topo, source->hcas ?: ATTACH_DEFAULT_HCAS, diag))
		return -1;
	for_each_node(node, topo) {
		if (source->hosts && node->device[0])
			sprintf(node->description, "host%d HCA-1", node->attached);
	}
	return topology_find_hosts(topo, diag);
}

/* The caller frees @topo, whatever the result. */
int source_load(const struct source *source, struct topology *topo, struct diag *diag)
{
	int err = source->path ? load_file(source, topo, diag) : load_default(source, topo, diag);

	return err ?: topology_place_managers(topo, diag);
}

/* Where to count from for the GUIDs that a file does not give. */
int random_guid_base(uint64_t *base)
{
	if (getrandom(base, sizeof(*base), 0) != sizeof(*base))
		return fail_errno("cannot make random GUIDs");
	*base = GUID_LOCAL | (*base & GUID_RANDOM_BITS);
	return 0;
}
