/* SPDX-License-Identifier: GPL-2.0 */
/* The names that the running fabric has beyond the kernel's: a node name map's, and its hosts'. */
#ifndef SOFTIB_FABRIC_NAMES_H
#define SOFTIB_FABRIC_NAMES_H

#include "topology/model.h"

int name_map_keep(const struct topology *topo);
int name_map_recall(struct topology *topo);
struct node *fabric_find_node(struct topology *topo, const char *name);

#endif
