/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asks of OpenSM, and the configuration files of one. */
#ifndef SOFTIB_OPENSM_CONFIG_H
#define SOFTIB_OPENSM_CONFIG_H

#include "topology/model.h"

#define SM_CONFIG	"opensm.conf"
#define SM_LOG		"opensm.log"

enum sm_option {
	SM_OPTION_CONFIG,
	SM_OPTION_PARTITIONS,
	SM_OPTION_ENGINE,
	SM_OPTIONS,
};

struct sm_options {
	bool given;
	const char *arguments[SM_OPTIONS];	/* NULL for one that was not */
	char *texts[SM_OPTIONS];		/* the files' contents, and the engine's name */
};

/* options.c: they are kept for each later start, until they are given again. */
int sm_options_read(struct sm_options *options);
int sm_options_keep(const struct sm_options *options);
void sm_options_recall(struct sm_options *options);
void sm_options_free(struct sm_options *options);
bool sm_is_wanted(void);
void sm_forget_wanted(void);

int sm_config_write(const char *dir, const struct sm_options *options, const struct port *port,
		    const struct topology *topo);

/* torus.c */
int sm_config_write_torus(const char *path, const struct topology *topo);

#endif
