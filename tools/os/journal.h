/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The record of what "up" changed, which is all that "down" undoes. A change is written down
 * before it is made, so the record is complete wherever "up" was killed; undoing a change that
 * was never made does nothing.
 */
#ifndef SOFTIB_OS_JOURNAL_H
#define SOFTIB_OS_JOURNAL_H

#include <stdbool.h>

#include "topology/diag.h"

#define RUN_DIR	"/run/softib"
#define JOURNAL	RUN_DIR "/journal"

enum change {
	CHANGE_DISPLACED,	/* unloaded an idle module to make way for its counterpart */
	CHANGE_DEPENDENCY,	/* loaded a module that ours need, and others may come to need */
	CHANGE_MODULE,
	CHANGE_MOUNT,
	CHANGE_GROUP,
	CHANGE_NETNS,
	CHANGE_OPENSM,
	CHANGE_HOST,		/* started the process that keeps a host's namespaces */
	CHANGE_EXCLUSIVE,	/* set that mode of "rdma system" */
	CHANGE_SETTING,		/* wrote an attribute of the whole fabric: "NAME DEFAULT" */
	CHANGE_SYSCTL,		/* raised a limit of the machine: "PATH OLD NEW" */
	CHANGE_COUNT,
};

int journal_open(void);
int journal_reopen(void);
bool journal_exists(void);
bool journal_is_empty(void);
__printf(2, 3) int journal_add(enum change change, const char *format, ...);
int journal_for_each(enum change change, int (*visit)(const char *what));
bool journal_has(enum change change, const char *what);
int journal_remove(const char *kept);

#endif
