// SPDX-License-Identifier: GPL-2.0
/* The last setting of an option wins: our defaults, then the user's file, then what must hold. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "os/file.h"
#include "os/report.h"
#include "topology/lid.h"

/* Enough in flight to batch OpenSM's thread switches, and within the MAD layer's queues. */
#define SMPS_IN_FLIGHT	64
/* The log is in memory, and OpenSM can write megabytes a second when its port vanishes. */
#define LOG_MAX_MIB	8
#define PARTITIONS	"partitions.conf"
#define TORUS_ENGINE	"torus-2QoS"
#define TORUS_CONFIG	TORUS_ENGINE ".conf"
#define LOG_FLAGS	"log_flags"
#define LOG_ERROR_AND_INFO 0x03

/* The files in /etc/opensm are meant for this machine's real subnet. */
static void put_defaults(FILE *out, const char *dir, unsigned int lmc)
{
	fprintf(out, "partition_config_file %s/" PARTITIONS "\n", dir);
	fprintf(out, "qos_policy_file %s/qos-policy.conf\n", dir);
	fprintf(out, "prefix_routes_file %s/prefix-routes.conf\n", dir);
	fprintf(out, "torus_config %s/" TORUS_CONFIG "\n", dir);
	fprintf(out, "per_module_logging_file %s/per-module-logging.conf\n", dir);
	fprintf(out, "max_wire_smps %d\nmax_wire_smps2 %d\n", SMPS_IN_FLIGHT, SMPS_IN_FLIGHT);
	fprintf(out, "lmc %u\nlog_max_size %d\n", lmc, LOG_MAX_MIB);
}

static unsigned long log_flags_in(const char *config)
{
	unsigned long flags = 0;

	for (const char *line = config; line; line = strchr(line, '\n')) {
		line += strspn(line, " \t\n");
		if (!strncmp(line, LOG_FLAGS, strlen(LOG_FLAGS)))
			flags = strtoul(line + strlen(LOG_FLAGS), NULL, 0);
	}
	return flags;
}

/* Only the log tells when a sweep has ended. */
static void put_logging(FILE *out, const char *config)
{
	fprintf(out, LOG_FLAGS " %#lx\n", log_flags_in(config) | LOG_ERROR_AND_INFO);
	fputs("force_log_flush TRUE\n", out);
}

static void put_fixed(FILE *out, const char *dir, uint64_t port_guid)
{
	fprintf(out, "guid 0x%016" PRIx64 "\ndaemon FALSE\n", port_guid);
	fprintf(out, "log_file %s/" SM_LOG "\ndump_files_dir %s\n", dir, dir);
}

static int write_partitions(const char *dir, const char *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" PARTITIONS, dir);
	if (!*text)
		unlink(path);
	return *text && write_text(path, 0644, text) ? fail_errno("cannot write %s", path) : 0;
}

static bool wants_torus(const char *config, const char *engine)
{
	return strstr(engine ?: config ?: "", TORUS_ENGINE);
}

int sm_config_write(const char *dir, const struct sm_options *options, const struct port *port,
		    const struct topology *topo)
{
	const char *config = options->texts[SM_OPTION_CONFIG];
	const char *partitions = options->texts[SM_OPTION_PARTITIONS];
	const char *engine = options->texts[SM_OPTION_ENGINE];
	char path[PATH_MAX];
	FILE *out;

	snprintf(path, sizeof(path), "%s/" TORUS_CONFIG, dir);
	if ((partitions && write_partitions(dir, partitions)) || sm_config_write_torus(path, topo))
		return -1;
	snprintf(path, sizeof(path), "%s/" SM_CONFIG, dir);
	out = fopen(path, "we");
	/* It may hold the subnet's keys. */
	if (!out || fchmod(fileno(out), 0600))
		return fail_errno("cannot create %s", path);
	put_defaults(out, dir, topology_lmc(topo));
	if (wants_torus(config, engine))
		fputs("qos TRUE\n", out);
	if (config)
		fprintf(out, "%s\n", config);
	if (partitions)
		fprintf(out, "partition_config_file %s/" PARTITIONS "\n", dir);
	if (engine)
		fprintf(out, "routing_engine %s\n", engine);
	put_logging(out, config);
	put_fixed(out, dir, port->guid);
	return fclose(out) ? fail_errno("cannot write %s", path) : 0;
}
