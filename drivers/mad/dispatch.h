/* SPDX-License-Identifier: GPL-2.0 */
/* The callbacks that ib_core makes. Their context is a softib_mad_agent. */
#ifndef SOFTIB_MAD_DISPATCH_H
#define SOFTIB_MAD_DISPATCH_H

#include <rdma/ib_mad.h>

void mad_dispatch_received(struct ib_mad_agent *core, struct ib_mad_send_buf *buffer,
			   struct ib_mad_recv_wc *received);
void mad_dispatch_sent(struct ib_mad_agent *core, struct ib_mad_send_wc *wc);

#endif /* SOFTIB_MAD_DISPATCH_H */
