/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the model of a paced fabric in real time, under one lock. */
#ifndef SOFTIB_FABRIC_PACE_H
#define SOFTIB_FABRIC_PACE_H

#include "fabric/scheduler.h"

#define SOFTIB_MAX_DIVISOR	1000000

/* 0 while links are not paced */
extern u32 softib_pace_divisor;

static inline bool softib_is_paced(void)
{
	return READ_ONCE(softib_pace_divisor);
}

/* The timeout that stands for one of @ns on hardware. */
static inline u64 softib_pace_timeout(u64 ns)
{
	return softib_stretch_ns(ns, READ_ONCE(softib_pace_divisor));
}

int softib_pace_init(void (*launch)(struct softib_port *out, struct softib_packet *packet));
void softib_pace_exit(void);
void softib_pace_set(u32 divisor);
u64 softib_pace_late(void);

/* Any context. The lock nests inside softib_state_lock. */
struct softib_scheduler *softib_pace_lock(unsigned long *flags) __acquires(RCU);
void softib_pace_unlock(unsigned long flags) __releases(RCU);

void softib_pace_send(struct softib_port *in, struct softib_port *out, u8 vl,
		      struct softib_packet *packet);
void softib_pace_flush(struct softib_port *port);
void softib_pace_end_flow(struct softib_flow *flow);
bool softib_pace_block(struct softib_flow *flow);

/* If not, the flow's wake() is called once it has. */
static inline bool softib_flow_has_room(struct softib_flow *flow)
{
	WRITE_ONCE(flow->blocked, false);
	return READ_ONCE(flow->bytes) < SOFTIB_FLOW_BYTES || !softib_pace_block(flow);
}

#endif /* SOFTIB_FABRIC_PACE_H */
