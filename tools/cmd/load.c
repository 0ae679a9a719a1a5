// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "load.h"
#include "os/file.h"
#include "topology/attach.h"
#include "topology/parse.h"

void source_check_usage(const struct source *source)
{
	if (source->attach && !source->path)
		usage_error("--attach chooses among the CAs of a FILE; without one, use --hcas");
	if (source->attach && source->hcas)
		usage_error("give either --attach or --hcas");
}

static char *read_file(const char *path, size_t *size)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct stat status;
	char *data = NULL;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size > (off_t)TOPOLOGY_MAX_BYTES)
		errno = EFBIG;
	else
		data = read_all(fd, TOPOLOGY_MAX_BYTES, size);
	close_keeping_errno(fd);
	return data;
}

static int parse_file(const char *path, struct topology *topo, struct diag *diag)
{
	size_t size;
	char *data = read_file(path, &size);
	int err;

	if (!data && errno == EFBIG)
		return diag_error(diag, 0, "larger than the limit of %d MiB", TOPOLOGY_MAX_MIB);
	if (!data)
		return diag_error(diag, 0, "cannot read it: %s", strerror(errno));
	err = topology_parse(topo, (const uint8_t *)data, size, diag);
	free(data);
	return err;
}

static int attach(const struct source *source, struct topology *topo, struct diag *diag)
{
	if (source->attach)
		return topology_attach_list(topo, source->attach, diag);
	topology_attach_first(topo, source->hcas ?: ATTACH_DEFAULT_HCAS);
	if (topo->num_attached < source->hcas)
		return diag_error(diag, 0, "--hcas asks for %u cabled CAs, but there are only %u",
				  source->hcas, topo->num_attached);
	return 0;
}

/* The caller frees @topo, whatever the result. */
int source_load(const struct source *source, struct topology *topo, struct diag *diag)
{
	int err;

	if (source->path)
		err = parse_file(source->path, topo, diag) ?: attach(source, topo, diag);
	else
		err = topology_make_default(topo, source->hcas ?: ATTACH_DEFAULT_HCAS, diag);
	return err ?: topology_place_managers(topo, diag);
}
