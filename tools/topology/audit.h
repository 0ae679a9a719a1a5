/* SPDX-License-Identifier: GPL-2.0 */
/* What a running fabric's tables mean for the traffic between its CAs. */
#ifndef SOFTIB_TOPOLOGY_AUDIT_H
#define SOFTIB_TOPOLOGY_AUDIT_H

#include "diag.h"
#include "model.h"

/* One VL of the cable that leaves a port. */
struct channel {
	const struct port *port;
	unsigned int vl;
};

/* Packets on each channel wait for credit on the next, and those on the last for the first. */
struct credit_loop {
	struct channel *channels;
	unsigned int length;
};

struct membership {
	const struct port *port;
	uint16_t pkey;
};

/* The members of a partition, with the full ones first. */
struct partition {
	uint16_t pkey;
	const struct membership *members;
	unsigned int full, limited;
};

/* Each port also gets its struct port_routes. */
struct audit {
	unsigned int subnets;
	uint64_t pairs, unreachable_pairs;
	struct credit_loop *loops;
	unsigned int num_loops;
	struct membership *memberships;
	struct partition *partitions;
	unsigned int num_partitions;
	bool out_of_memory;
};

int audit_run(struct audit *audit, struct topology *topo, struct diag *diag);
void audit_free(struct audit *audit);

/* credit.c */
void credit_add_wait(struct audit *audit, struct port *port, unsigned int vl, struct channel next);
void credit_find_loops(struct audit *audit, struct topology *topo);

#endif
