/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asks of OpenSM, and the configuration files of one. */
#ifndef SOFTIB_OPENSM_CONFIG_H
#define SOFTIB_OPENSM_CONFIG_H

#include "topology/diag.h"
#include "topology/model.h"

#define SM_CONFIG	"opensm.conf"
/* In the log, it follows the name of the engine that has made the routes. */
#define SM_LOG_ROUTED	" tables configured on all switches"
#define SM_LOG		"opensm.log"
#define SM_PARTITIONS	"partitions.conf"
#define SM_QOS_POLICY	"qos-policy.conf"
#define SM_PREFIX_ROUTES "prefix-routes.conf"
#define SM_TORUS	"torus-2QoS.conf"
#define SM_LOGGING	"per-module-logging.conf"

enum sm_option {
	SM_OPTION_CONFIG,
	SM_OPTION_PARTITIONS,
	SM_OPTION_ENGINE,
	SM_OPTION_NODE,
	SM_OPTIONS,
};

struct sm_options {
	bool given;
	const char *arguments[SM_OPTIONS];	/* NULL for one that was not */
	char *texts[SM_OPTIONS];	/* the files' contents, the engine, the node's GUID */
	char *partitions;		/* what OpenSM is to read, once they have been checked */
};

/* One option of an opensm.conf. */
struct sm_setting {
	char value[1024];	/* empty if it is not set */
	unsigned int line;
};

/* options.c: they are kept for each later start, until they are given again. */
int sm_options_read(struct sm_options *options);
void sm_options_recall(struct sm_options *options);
int sm_options_apply(struct sm_options *options, struct topology *topo);
int sm_options_keep(const struct sm_options *options);
void sm_options_free(struct sm_options *options);
bool sm_is_wanted(void);
void sm_forget_wanted(void);

/* config.c */
struct sm_setting sm_setting(const char *config, const char *name);
struct sm_setting sm_engines(const struct sm_options *options);
bool sm_engine_picks_sls(const char *engine);
bool sm_names_engine(const struct sm_options *options, const char *engine);
int sm_config_write(const char *dir, const struct sm_options *options, const struct port *port,
		    const struct topology *topo);

/* partitions.c */
char *partitions_check(const char *text, const struct topology *topo, bool both_pkeys,
		       struct diag *diag);

/* torus.c */
int sm_config_write_torus(const char *path, const struct topology *topo);

#endif
