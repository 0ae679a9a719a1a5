/* SPDX-License-Identifier: GPL-2.0 */
/* What a user means by NODE. */
#ifndef SOFTIB_TOPOLOGY_NAME_H
#define SOFTIB_TOPOLOGY_NAME_H

#include "diag.h"
#include "model.h"

#define DEVICE_PREFIX	"softib"

int device_number(const char *name);
bool is_pci_address(const char *name);
struct node *topology_lookup(const struct topology *topo, const char *name, struct diag *diag);

/* name_map.c */
int topology_map_names(struct topology *topo, const uint8_t *data, size_t size, struct diag *diag);

#endif
