/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Paced links, with their queues, credits and congestion control. This is all that the rest of
 * softib sees of them. One lock guards their state. It nests inside softib_state_lock.
 */
#ifndef SOFTIB_FABRIC_PACE_H
#define SOFTIB_FABRIC_PACE_H

#include "proto/mad.h"
#include "proto/packet.h"

#define SOFTIB_MAX_DIVISOR	1000000

/* A QP's pacing state. The QP holds a pointer, which is NULL until it sends on a paced fabric. */
struct softib_pacer;
struct softib_packet;
struct softib_port;

/* A QP's requests and its responses queue separately. */
enum softib_flow_kind {
	SOFTIB_FLOW_REQUESTS,
	SOFTIB_FLOW_RESPONSES,
	SOFTIB_FLOW_KINDS
};

/* Links run this many times slower than hardware. While it is 0, they are not paced. */
extern u32 softib_pace_divisor;

static inline bool softib_is_paced(void)
{
	return READ_ONCE(softib_pace_divisor);
}

/* For the transport. Each of these accepts a QP that has no pacer. */
struct softib_flow *softib_pacer_flow(struct softib_pacer **pacer, enum softib_flow_kind kind,
				      void (*wake)(void *context), void *context);
bool softib_pacer_has_room(struct softib_pacer *pacer);
bool softib_pacer_has_requests(const struct softib_pacer *pacer);
void softib_pacer_slow_down(struct softib_pacer **pacer, struct softib_port *port,
			    const struct softib_hdr *hdr, enum softib_service service);
void softib_pacer_free(struct softib_pacer **pacer);
u64 softib_pace_timeout(u64 ns);

/* For the rest of the fabric */
int softib_pace_init(void (*launch)(struct softib_port *out, struct softib_packet *packet));
void softib_pace_exit(void);
void softib_pace_set(u32 divisor);
u64 softib_pace_late(void);
void softib_pace_send(struct softib_port *in, struct softib_port *out, u8 vl,
		      struct softib_packet *packet);
void softib_pace_flush(struct softib_port *port);
enum softib_mad_result softib_pace_process_mad(struct softib_port *in, u8 *mad);

#endif /* SOFTIB_FABRIC_PACE_H */
