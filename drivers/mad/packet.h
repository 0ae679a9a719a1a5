/* SPDX-License-Identifier: GPL-2.0 */
/* Single MADs as ib_core sends and receives them. */
#ifndef SOFTIB_MAD_PACKET_H
#define SOFTIB_MAD_PACKET_H

#include <rdma/ib_mad.h>
#include <softib/mad.h>

#include "rmpp/header.h"

/* A received MAD. */
struct mad_packet {
	const struct ib_rmpp_mad *mad;
	struct softib_mad_addr addr;
	struct rmpp_header rmpp;	/* only if mad_is_rmpp() */
};

/* Tells one message from another. It is hashed, so it has no padding. */
struct mad_key {
	__be64 tid;
	union ib_gid gid;
	u16 lid;
	u8 mgmt_class;
	u8 response;
	u32 reserved;
};

static inline bool mad_is_rmpp(const struct ib_rmpp_mad *mad)
{
	return ib_is_mad_class_rmpp(mad->mad_hdr.mgmt_class) &&
	       (mad->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE);
}

int mad_packet_parse(struct mad_packet *packet, const struct ib_mad_agent *core,
		     const struct ib_mad_recv_wc *received);
struct mad_key mad_key_of(const struct ib_mad_hdr *hdr, const struct softib_mad_addr *peer,
			  bool response);
void mad_put_rmpp_header(struct ib_rmpp_mad *mad, const struct rmpp_header *header);
struct ib_ah *mad_create_ah(const struct ib_mad_agent *core, const struct softib_mad_addr *addr);
struct ib_mad_send_buf *mad_create_buffer(struct ib_mad_agent *core,
					  const struct softib_mad_addr *addr, struct ib_ah *ah,
					  void *owner);
/* The owner given to mad_create_buffer(); NULL for a control packet. */
static inline void *mad_buffer_owner(const struct ib_mad_send_buf *buffer)
{
	return buffer->context[0];
}

#endif /* SOFTIB_MAD_PACKET_H */
