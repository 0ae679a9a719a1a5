/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the attached HCAs' interfaces their names, namespaces and addresses. */
#ifndef SOFTIB_FABRIC_NETWORK_H
#define SOFTIB_FABRIC_NETWORK_H

#include "topology/model.h"

int network_await_interfaces(const struct topology *topo);
int network_name(const struct topology *topo);
int network_isolate(const struct topology *topo);
int network_start(const struct topology *topo);
int network_await_carrier(const struct topology *topo);

#endif
