/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A host is the CAs whose descriptions start with the same word. Those that still have a default
 * description go by their system image GUID.
 */
#ifndef SOFTIB_TOPOLOGY_HOST_H
#define SOFTIB_TOPOLOGY_HOST_H

#include "diag.h"
#include "model.h"

#define HOST_IB_SUFFIX	"-ib"
/* With that suffix, it is still one label of the DNS. */
#define HOST_NAME_LEN	60

/* One attached CA of a host. */
struct member {
	char device[DEVICE_NAME_MAX + 1];
	char host[HOST_NAME_LEN + 1];
	unsigned int host_number;	/* from 0 */
	unsigned int slot;		/* the N of its ibN */
};

bool node_has_host_name(const struct node *node, const char *name);
int topology_find_hosts(struct topology *topo, struct diag *diag);
unsigned int topology_group_hosts(const struct topology *topo, struct member *members,
				  struct diag *diag);

#endif
