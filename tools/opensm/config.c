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
#include "topology/scan.h"

/* Enough in flight to batch OpenSM's thread switches, and within the MAD layer's queues. */
#define SMPS_IN_FLIGHT	64
/* The log is in memory, and OpenSM can write megabytes a second when its port vanishes. */
#define LOG_MAX_MIB	8
#define LOG_ERROR_AND_INFO 0x03

/* Reads as OpenSM does. @config may be NULL. */
struct sm_setting sm_setting(const char *config, const char *name)
{
	struct sm_setting found = {};

	for (unsigned int number = 1; config && *config; number++) {
		const char *at = skip_blanks(config), *end = at + strcspn(at, "#\n");

		config = strchrnul(config, '\n');
		config += !!*config;
		if (strcspn(at, " \t#\n") != strlen(name) || strncmp(at, name, strlen(name)))
			continue;
		at += strlen(name);
		at += strspn(at, " \t\"'");
		while (end > at && strchr(" \t\"'", end[-1]))
			end--;
		snprintf(found.value, sizeof(found.value), "%.*s", (int)(end - at), at);
		found.line = number;
	}
	if (!strcmp(found.value, "(null)"))
		*found.value = '\0';
	return found;
}

/* The routing engines that OpenSM is to try, in order. */
struct sm_setting sm_engines(const struct sm_options *options)
{
	struct sm_setting engines = sm_setting(options->texts[SM_OPTION_CONFIG], "routing_engine");
	const char *given = options->texts[SM_OPTION_ENGINE];

	if (given)
		snprintf(engines.value, sizeof(engines.value), "%s", given);
	return engines;
}

/* These break credit loops by the SL that they give each route. */
static const char *const sl_engines[] = { "dfsssp", "lash", "nue", "torus-2QoS" };

bool sm_engine_picks_sls(const char *engine)
{
	for (size_t i = 0; i < ARRAY_SIZE(sl_engines); i++) {
		if (!strcmp(engine, sl_engines[i]))
			return true;
	}
	return false;
}

bool sm_names_engine(const struct sm_options *options, const char *engine)
{
	struct sm_setting engines = sm_engines(options);

	for (char *rest = engines.value; rest;) {
		if (!strcmp(strsep(&rest, ", \t"), engine))
			return true;
	}
	return false;
}

/* Only with QoS does OpenSM map SLs to different VLs. */
static bool needs_qos(const struct sm_options *options)
{
	for (size_t i = 0; i < ARRAY_SIZE(sl_engines); i++) {
		if (sm_names_engine(options, sl_engines[i]))
			return true;
	}
	return false;
}

/* The files in /etc/opensm are meant for this machine's real subnet. */
static void put_defaults(FILE *out, const char *dir, unsigned int lmc)
{
	fprintf(out, "qos_policy_file %s/" SM_QOS_POLICY "\n", dir);
	fprintf(out, "prefix_routes_file %s/" SM_PREFIX_ROUTES "\n", dir);
	fprintf(out, "torus_config %s/" SM_TORUS "\n", dir);
	fprintf(out, "per_module_logging_file %s/" SM_LOGGING "\n", dir);
	fprintf(out, "max_wire_smps %d\nmax_wire_smps2 %d\n", SMPS_IN_FLIGHT, SMPS_IN_FLIGHT);
	fprintf(out, "lmc %u\nlog_max_size %d\n", lmc, LOG_MAX_MIB);
}

/* Only the log tells when a sweep has ended. */
static void put_logging(FILE *out, const char *config)
{
	unsigned long flags = strtoul(sm_setting(config, "log_flags").value, NULL, 0);

	fprintf(out, "log_flags %#lx\nforce_log_flush TRUE\n", flags | LOG_ERROR_AND_INFO);
}

static void put_fixed(FILE *out, const char *dir, uint64_t port_guid)
{
	fprintf(out, "guid 0x%016" PRIx64 "\ndaemon FALSE\n", port_guid);
	fprintf(out, "log_file %s/" SM_LOG "\ndump_files_dir %s\n", dir, dir);
	fprintf(out, "partition_config_file %s/" SM_PARTITIONS "\n", dir);
}

static int write_partitions(const char *dir, const char *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" SM_PARTITIONS, dir);
	if (!*text)
		unlink(path);
	return *text && write_text(path, 0644, text) ? fail_errno("cannot write %s", path) : 0;
}

int sm_config_write(const char *dir, const struct sm_options *options, const struct port *port,
		    const struct topology *topo)
{
	const char *config = options->texts[SM_OPTION_CONFIG];
	const char *engine = options->texts[SM_OPTION_ENGINE];
	char path[PATH_MAX];
	FILE *out;

	snprintf(path, sizeof(path), "%s/" SM_TORUS, dir);
	if (write_partitions(dir, options->partitions) || sm_config_write_torus(path, topo))
		return -1;
	snprintf(path, sizeof(path), "%s/" SM_CONFIG, dir);
	out = fopen(path, "we");
	/* It may hold the subnet's keys. */
	if (!out || fchmod(fileno(out), 0600))
		return fail_errno("cannot create %s", path);
	put_defaults(out, dir, topology_lmc(topo));
	if (needs_qos(options))
		fputs("qos TRUE\n", out);
	if (config)
		fprintf(out, "%s\n", config);
	if (engine)
		fprintf(out, "routing_engine %s\n", engine);
	put_logging(out, config);
	put_fixed(out, dir, port->guid);
	return fclose(out) ? fail_errno("cannot write %s", path) : 0;
}
