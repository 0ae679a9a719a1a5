/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the packets of one outgoing RMPP message on the send queue. */
#ifndef SOFTIB_MAD_SENDER_H
#define SOFTIB_MAD_SENDER_H

#include "agent.h"
#include "message.h"
#include "rmpp/tx.h"

/*
 * ib_core drops a reply that is not RMPP unless a send with a timeout is waiting
 * for it, and each ACK uses up one such send. So a request posts some of its
 * packets with a timeout, as anchors: enough for the ACKs of its last window.
 */
#define MAD_ANCHORS	4

struct mad_sender {
	struct rmpp_tx tx;
	struct softib_mad_agent *agent;
	struct ib_mad_agent *core;
	struct ib_ah *ah;
	void *owner;				/* of its buffers */
	const struct mad_message *message;	/* NULL once stopped */
	size_t charged;
	unsigned int posted;
	struct ib_mad_send_buf *spares;		/* chained through ->next */
	unsigned int anchored;
	struct ib_mad_send_buf *anchors[MAD_ANCHORS];
};

struct mad_sender *mad_sender_create(struct softib_mad_agent *agent, struct ib_mad_agent *core,
				     struct ib_ah *ah, void *owner);
int mad_sender_start(struct mad_sender *sender, const struct mad_message *message, u32 window);
void mad_sender_pump(struct mad_sender *sender);
void mad_sender_anchor_used(struct mad_sender *sender, const struct ib_mad_send_buf *buffer);
void mad_sender_sent(struct mad_sender *sender, struct ib_mad_send_buf *buffer);
void mad_sender_stop(struct mad_sender *sender);

#endif /* SOFTIB_MAD_SENDER_H */
