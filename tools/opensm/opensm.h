/* SPDX-License-Identifier: GPL-2.0 */
/* Runs one OpenSM on each port that has is_sm set, until the subnets are up. */
#ifndef SOFTIB_OPENSM_OPENSM_H
#define SOFTIB_OPENSM_OPENSM_H

#include "config.h"
#include "daemon.h"
#include "topology/model.h"

int opensm_bring_up(const struct topology *topo, const char *program,
		    const struct sm_options *options);

#endif
