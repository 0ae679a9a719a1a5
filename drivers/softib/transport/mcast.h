/* SPDX-License-Identifier: GPL-2.0 */
/* Which QPs of an HCA are attached to which multicast groups. */
#ifndef SOFTIB_TRANSPORT_MCAST_H
#define SOFTIB_TRANSPORT_MCAST_H

#include "transport/qp.h"

int softib_mcast_attach(struct softib_qp *qp, const union ib_gid *gid, u16 lid);
int softib_mcast_detach(struct softib_qp *qp, const union ib_gid *gid, u16 lid);
void softib_mcast_detach_all(struct softib_qp *qp);
void softib_mcast_for_each(struct softib_transport *transport, u8 port_num,
			   const struct softib_packet *packet,
			   void (*deliver)(struct softib_qp *qp,
					   const struct softib_packet *packet));

#endif /* SOFTIB_TRANSPORT_MCAST_H */
