/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a topology real through configfs, waits for its manager, and takes it apart again. */
#ifndef SOFTIB_FABRIC_BUILD_H
#define SOFTIB_FABRIC_BUILD_H

#include "topology/devinfo.h"
#include "topology/model.h"

/* A smaller fabric is up before anybody could read a word about it. */
#define PROGRESS_MIN_NODES	200

/* What holds for the whole fabric. Zero, or empty, where the user said nothing. */
struct settings {
	uint32_t pace;
	uint32_t strict_seed;
	char limits[LIMITS_TEXT_MAX];
};

int fabric_configure(const struct settings *settings);
int fabric_restore_setting(const char *setting);
int fabric_build(struct topology *topo);
int fabric_add_node(struct node *node);
int fabric_plug(const struct port *port);
int fabric_attach(const struct node *node);
int fabric_take_actions(const struct topology *topo);
int fabric_settle(unsigned int seconds);
void fabric_warn_if_cut_off(const struct node *lost);
int fabric_remove_node(const struct node *node);
bool fabric_is_our_group(const char *group);
void fabric_unplug_if_unmanaged(const struct topology *live);
int fabric_remove_group(const char *group);
bool fabric_has_groups(void);

#endif
