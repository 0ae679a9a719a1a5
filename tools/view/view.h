/* SPDX-License-Identifier: GPL-2.0 */
/* A topology on stdout, for people and for programs. */
#ifndef SOFTIB_VIEW_VIEW_H
#define SOFTIB_VIEW_VIEW_H

#include "topology/diff.h"

void view_counts(const struct topology *topo);
void view_strict(const struct topology *topo);
void view_attached(const struct topology *topo);
void view_summary(const struct topology *topo);
void view_json_message(bool first, enum severity severity, struct place place, const char *message);
void view_json_hosts(void);
void view_json_members(const struct topology *topo);
void view_subnets(const struct topology *topo, unsigned int count);
void view_step(enum step step, const struct port *port);
void view_ibnetdiscover(const struct topology *topo);
void view_dot(const struct topology *topo);

#endif
