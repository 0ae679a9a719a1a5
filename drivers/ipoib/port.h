/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_PORT_H
#define IPOIB_PORT_H

#include "dev.h"

struct ipoib_port *ipoib_port_add(struct ib_device *ca, u32 num, struct ib_sa_client *sa);
void ipoib_port_remove(struct ipoib_port *port);

/* lookup.c */
struct net_device *ipoib_lookup(struct ipoib_port *port, u16 pkey, const union ib_gid *gid,
				const struct sockaddr *addr);

#endif /* IPOIB_PORT_H */
