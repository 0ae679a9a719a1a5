/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a ConnectX needs beyond an HCA of our own. The kernel names its device, so the Nth attached
 * CA counts as a softibN that has been renamed mlx5_M.
 */
#ifndef SOFTIB_FABRIC_CONNECTX_H
#define SOFTIB_FABRIC_CONNECTX_H

#include "topology/model.h"

#define INJECT_FATAL	"event device_fatal"

int connectx_load(void);
bool connectx_driver_is_needed(void);
int connectx_restore_name(struct node *node);
int connectx_crash(struct node *node);

#endif
