/* SPDX-License-Identifier: GPL-2.0 */
/* What only OpenSM knows of the routes: the engine that made them, and the SL of each. */
#ifndef SOFTIB_OPENSM_ROUTING_H
#define SOFTIB_OPENSM_ROUTING_H

#include "topology/model.h"

#define ENGINE_NAME_MAX	31

struct routing {
	char engine[ENGINE_NAME_MAX + 1];	/* empty if it is not known */
	char *sls;				/* the record into which the switches point */
};

int routing_load(struct routing *routing, struct topology *topo);
void routing_free(struct routing *routing);
void routing_record_sls(void);

/* path_query.c */
int path_query_sls(const struct port *manager, const struct topology *topo,
		   int (*take)(const struct node *leaf, const uint8_t *sls, void *context),
		   void *context);

#endif
