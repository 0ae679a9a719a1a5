/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a topology file of any kind. */
#ifndef SOFTIB_TOPOLOGY_PARSE_H
#define SOFTIB_TOPOLOGY_PARSE_H

#include "model.h"
#include "text.h"

int topology_parse(struct topology *topo, const uint8_t *data, size_t size,
		   const struct includer *includer, struct diag *diag);

#endif
