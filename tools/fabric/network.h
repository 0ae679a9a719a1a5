/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the attached HCAs' interfaces their names, namespaces and addresses. */
#ifndef SOFTIB_FABRIC_NETWORK_H
#define SOFTIB_FABRIC_NETWORK_H

#include "topology/model.h"

#define CARRIER_SECONDS	30

int network_place(struct node *node);
int network_start(struct node *node);
int network_join(const struct node *node);
int network_await_carrier(const struct topology *live, unsigned int seconds);

/* drain.c */
void network_drain(const struct topology *live, const struct node *only);

#endif
