/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the CAs that become devices of this machine. */
#ifndef SOFTIB_TOPOLOGY_ATTACH_H
#define SOFTIB_TOPOLOGY_ATTACH_H

#include "diag.h"
#include "model.h"

#define ATTACH_DEFAULT_HCAS	2
#define ATTACH_MAX_HCAS		NODE_MAX_PORTS
/* libibumad, and so OpenSM, cannot open an adapter with more. */
#define ATTACH_MAX_PORTS	9

/* In the order softib0, softib1, ... */
#define for_each_attached(pos, topo) \
	for (struct node *(pos) = topology_find_attached(topo, 0); pos; \
	     pos = topology_find_attached(topo, (pos)->attached + 1))

int topology_make_default(struct topology *topo, unsigned int hcas, struct diag *diag);
void topology_attach_first(struct topology *topo, unsigned int count);
int topology_attach_hosts(struct topology *topo, unsigned int count, struct diag *diag);
int topology_attach_list(struct topology *topo, const char *list, struct diag *diag);
int topology_check_adapters(const struct topology *topo, struct diag *diag);

/* reach.c */
int topology_number_subnets(struct topology *topo);
int topology_number_cabling(struct topology *topo);
int topology_place_managers(struct topology *topo, struct diag *diag);

#endif
