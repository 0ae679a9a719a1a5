/* SPDX-License-Identifier: GPL-2.0 */
/* A topology on stdout, for people and for programs. */
#ifndef SOFTIB_VIEW_VIEW_H
#define SOFTIB_VIEW_VIEW_H

#include "topology/audit.h"
#include "topology/diff.h"
#include "topology/host.h"

#define TOP_PORTS	5

void view_port(const struct port *port);
void view_far_end(const struct port *port);
void view_rank_ports(const struct topology *topo, uint64_t (*score)(const struct port *port),
		     const struct port *top[TOP_PORTS + 1]);

void view_counts(const struct topology *topo);
void view_strict(const struct topology *topo);
void view_attached(const struct topology *topo);
void view_summary(const struct topology *topo);
void view_json_message(bool first, enum severity severity, struct place place, const char *message);
void view_json_hosts(const struct topology *topo, const struct member *members);
void view_json_audit(const struct topology *topo, const struct audit *audit, const char *engine);
void view_audit(const struct topology *topo, const struct audit *audit, const char *engine);
void view_json_members(const struct topology *topo);
void view_subnets(const struct topology *topo, unsigned int count);
void view_step(enum step step, const struct port *port);
void view_ibnetdiscover(const struct topology *topo);
int view_dot(const struct topology *topo);

#endif
