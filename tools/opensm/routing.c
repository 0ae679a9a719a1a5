// SPDX-License-Identifier: GPL-2.0
/*
 * Some engines break credit loops by giving routes different SLs. No table of the fabric holds
 * those, and only root can ask OpenSM. So root's commands keep them in a file that all can read,
 * with a digest of the tables for which they hold.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "daemon.h"
#include "fabric/configfs.h"
#include "fabric/network.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/report.h"
#include "routing.h"
#include "topology/attach.h"
#include "topology/tables.h"

/* The digest, and then for each switch with CAs a struct sl_row and an SL for each LID. */
#define RECORD		RUN_DIR "/path-sls"
#define RECORD_TRIES	3
#define FNV_BASIS	0xcbf29ce484222325ULL
#define FNV_PRIME	0x100000001b3ULL

struct sl_row {
	uint64_t guid;
	uint64_t lids;
};

/* The last engine that the log names. It differs from the one asked for after a fallback. */
static void read_engine(const char *path, char *engine)
{
	char *log = read_text("%s", path), *end = NULL;

	for (char *at = log; at && (at = strstr(at, SM_LOG_ROUTED)); at++)
		end = at;
	if (end) {
		*end = '\0';
		if (strrchr(log, ' '))
			snprintf(engine, ENGINE_NAME_MAX + 1, "%s", strrchr(log, ' ') + 1);
	}
	free(log);
}

/* That of the first subnet, unless only a later one's picks SLs. */
static void find_engine(char *engine)
{
	glob_t logs = {};

	glob(RUN_DIR "/{,subnet*/}" SM_LOG, GLOB_BRACE, NULL, &logs);
	for (size_t i = 0; i < logs.gl_pathc; i++) {
		char found[ENGINE_NAME_MAX + 1] = "";

		read_engine(logs.gl_pathv[i], found);
		if (!*engine || (!sm_engine_picks_sls(engine) && sm_engine_picks_sls(found)))
			strcpy(engine, found);
	}
	globfree(&logs);
}

static uint64_t add_to_digest(uint64_t digest, const void *data, size_t size)
{
	for (const uint8_t *at = data; size--; at++)
		digest = (digest ^ *at) * FNV_PRIME;
	return digest;
}

/* Another OpenSM may give other SLs for the same tables. */
static uint64_t digest_of(const struct topology *topo)
{
	char *pid = read_text(RUN_DIR "/" SM_PID);
	uint64_t digest = add_to_digest(FNV_BASIS, pid, pid ? strlen(pid) : 0);

	free(pid);
	return add_to_digest(digest, topo->tables, topo->tables_size);
}

static bool can_be_asked(const struct port *port)
{
	return port->is_master && port->node->device[0] && port->state == STATE_ACTIVE &&
	       port->peer && port_leaf(port);
}

static bool has_manager(const struct topology *topo)
{
	for_each_node(node, topo) {
		for_each_end_port(port, node) {
			if (can_be_asked(port))
				return true;
		}
	}
	return false;
}

static int write_row(const struct node *leaf, const uint8_t *sls, void *context)
{
	const struct sl_row row = { leaf->guid, leaf->tables.linear_lids };
	const int *fd = context;

	return write_all(*fd, &row, sizeof(row)) ?: write_all(*fd, sls, row.lids);
}

/* A child does it, since the manager's device may be in another namespace. */
static int write_subnet(int fd, const struct port *manager, const struct topology *topo)
{
	pid_t child = fork();
	int status;

	if (child < 0)
		return fail_errno("cannot start a process");
	if (!child) {
		if (network_join(manager->node))
			_exit(!!fail_errno("cannot reach %s", manager->node->device));
		_exit(!!path_query_sls(manager, topo, write_row, &fd));
	}
	return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status ? -1 : 0;
}

static int write_record(struct topology *topo)
{
	const uint64_t digest = digest_of(topo);
	char draft[] = RECORD ".XXXXXX";
	int fd = mkostemp(draft, O_CLOEXEC), err = 0;

	if (fd < 0)
		return fail_errno("cannot create " RECORD);
	if (topology_number_cabling(topo) < 0 || write_all(fd, &digest, sizeof(digest)))
		err = fail_errno("cannot write " RECORD);
	for_each_node(node, topo) {
		for_each_end_port(port, node) {
			if (!err && can_be_asked(port))
				err = write_subnet(fd, port, topo);
		}
	}
	if (!err && (fchmod(fd, 0644) || rename(draft, RECORD)))
		err = fail_errno("cannot write " RECORD);
	if (err)
		unlink(draft);
	close(fd);
	return err;
}

static void take_rows(struct topology *topo, const char *at, const char *end)
{
	struct sl_row row;

	for (; end - at >= (ptrdiff_t)sizeof(row); at += row.lids) {
		memcpy(&row, at, sizeof(row));
		at += sizeof(row);
		if (row.lids > (size_t)(end - at))
			return;
		for_each_node(node, topo) {
			if (node->guid != row.guid)
				continue;
			node->tables.path_sls = (const uint8_t *)at;
			node->tables.path_sl_lids = row.lids;
		}
	}
}

/* Returns whether the record holds. Without a manager, nobody has chosen other SLs since. */
static bool read_record(struct routing *routing, struct topology *topo)
{
	const uint64_t digest = digest_of(topo);
	size_t size;

	free(routing->sls);
	routing->sls = read_file(RECORD, SSIZE_MAX, &size);
	if (!routing->sls || size < sizeof(digest) ||
	    (memcmp(routing->sls, &digest, sizeof(digest)) && has_manager(topo)))
		return false;
	take_rows(topo, routing->sls + sizeof(digest), routing->sls + size);
	return true;
}

/*
 * Fills an empty @topo with the running fabric, its tables and its routes' SLs. The caller frees
 * that and the zeroed @routing, whatever the result.
 */
int routing_load(struct routing *routing, struct topology *topo)
{
	/* The tables are read again after asking, in case OpenSM was still changing them. */
	for (int tries = 0; ; tries++) {
		*routing->engine = '\0';
		find_engine(routing->engine);
		if (configfs_snapshot_tables(topo))
			return -1;
		/* After "sm stop", the logs say nothing of a manager that the user has started. */
		if (has_manager(topo) && !path_exists(RUN_DIR "/" SM_PID))
			*routing->engine = '\0';
		if (!sm_engine_picks_sls(routing->engine) || read_record(routing, topo))
			return 0;
		if (geteuid())
			return fail("%s has given the routes new SLs, and only root can ask for\n"
				    "those: run \"sudo softib wait\" first", routing->engine);
		if (tries == RECORD_TRIES)
			return fail("the routes keep changing; run \"softib wait\" first");
		if (write_record(topo))
			return -1;
		topology_free(topo);
	}
}

void routing_free(struct routing *routing)
{
	free(routing->sls);
}

/* Brings the record up to date, if one is needed and this is root. A failure is only reported. */
void routing_record_sls(void)
{
	struct routing routing = {};
	struct topology topo = {};

	find_engine(routing.engine);
	if (!geteuid() && sm_engine_picks_sls(routing.engine))
		routing_load(&routing, &topo);
	routing_free(&routing);
	topology_free(&topo);
}
