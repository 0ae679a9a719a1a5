/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a topology real through configfs, and takes it apart again. */
#ifndef SOFTIB_FABRIC_BUILD_H
#define SOFTIB_FABRIC_BUILD_H

#include "topology/model.h"

/* A smaller fabric is up before anybody could read a word about it. */
#define PROGRESS_MIN_NODES	200

int fabric_build(struct topology *topo);
int fabric_attach(const struct topology *topo, bool strict_dma);
void fabric_unplug_if_unmanaged(void);
int fabric_remove_group(const char *group);
bool fabric_has_groups(void);

#endif
