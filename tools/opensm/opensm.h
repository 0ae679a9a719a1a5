/* SPDX-License-Identifier: GPL-2.0 */
/* Starts an OpenSM on each subnet, and waits for its first sweep. */
#ifndef SOFTIB_OPENSM_OPENSM_H
#define SOFTIB_OPENSM_OPENSM_H

#include "config.h"
#include "daemon.h"

int opensm_start(const struct topology *topo, const struct sm_options *options);
int opensm_start_missing(const struct node *only);
int opensm_resume(const struct node *node);
int opensm_restart(struct sm_options *options);
int opensm_stop(void);
int opensm_await_active(struct topology *live);

#endif
