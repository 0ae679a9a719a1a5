// SPDX-License-Identifier: GPL-2.0
/* ACKs, STOPs and ABORTs. */
#include "agent.h"

/* The core's send queue overflows without bound, and a peer can draw an ACK per packet. */
#define MAX_CONTROLS	512

static struct ib_mad_send_buf *create_control(struct ib_mad_agent *core,
					      const struct softib_mad_addr *addr)
{
	struct ib_ah *ah = mad_create_ah(core, addr);
	struct ib_mad_send_buf *buffer;

	if (IS_ERR(ah))
		return ERR_CAST(ah);

	buffer = mad_create_buffer(core, addr, ah, NULL);
	if (IS_ERR(buffer))
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
	return buffer;
}

/*
 * Sends an ACK, STOP or ABORT that outlives its transfer. It bears @headers, the
 * transfer's own, with the R bit flipped if it goes in the @reverse direction.
 * A failure is a lost packet, which the peer's timers deal with.
 */
void mad_send_control(struct softib_mad_agent *agent, const struct softib_mad_addr *addr,
		      const void *headers, bool reverse, const struct rmpp_header *header)
{
	const struct ib_mad_hdr *hdr = headers;
	struct ib_mad_send_buf *buffer;
	struct ib_rmpp_mad *mad;

	lockdep_assert_held(&agent->lock);
	if (agent->controls == MAX_CONTROLS)
		return;
	buffer = create_control(agent->pool.main.core, addr);
	if (IS_ERR(buffer))
		return;

	memcpy(buffer->mad, headers, ib_get_mad_data_offset(hdr->mgmt_class));
	mad = buffer->mad;
	if (reverse)
		mad->mad_hdr.method ^= IB_MGMT_METHOD_RESP;
	mad_put_rmpp_header(mad, header);

	agent->controls++;
	if (ib_post_send_mad(buffer, NULL))
		mad_control_sent(agent, buffer);
}

void mad_control_sent(struct softib_mad_agent *agent, struct ib_mad_send_buf *buffer)
{
	lockdep_assert_held(&agent->lock);
	agent->controls--;
	rdma_destroy_ah(buffer->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(buffer);
}
