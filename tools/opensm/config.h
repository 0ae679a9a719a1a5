/* SPDX-License-Identifier: GPL-2.0 */
/* The configuration file of one OpenSM. */
#ifndef SOFTIB_OPENSM_CONFIG_H
#define SOFTIB_OPENSM_CONFIG_H

#include <stdint.h>

#define SM_CONFIG	"opensm.conf"
#define SM_LOG		"opensm.log"

/* What the user asks of OpenSM. Each may be NULL. */
struct sm_options {
	char *config;		/* the text of the file */
	char *partitions;	/* likewise */
	const char *routing_engine;
};

int sm_config_write(const char *dir, const struct sm_options *options, uint64_t port_guid,
		    unsigned int lmc);

#endif
