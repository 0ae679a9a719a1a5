/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model of a paced fabric: what happens next, in order of time. It neither locks nor reads
 * the clock. pace.c runs it against the real clock, and the tests against a simulated one.
 */
#ifndef SOFTIB_FABRIC_PACE_MODEL_H
#define SOFTIB_FABRIC_PACE_MODEL_H

#include <linux/math64.h>
#include <linux/timerqueue.h>

#include "fabric/hop.h"
#include "link/packet.h"
#include "proto/congestion.h"

#define SOFTIB_DATA_VLS		8
/* The unit of link credits and of arbitration weights */
#define SOFTIB_CREDIT_BYTES	64

/* What the subnet manager has programmed: VLArbitrationTable's bytes, and VLHighLimit. */
struct softib_arbitration {
	u8 low[SOFTIB_VL_ARB_BYTES];
	u8 high[SOFTIB_VL_ARB_BYTES];
	u8 high_limit;
};

/* Whose turn it is in one table, and how much of its weight each entry has left or owes. */
struct softib_arbiter_turn {
	s16 balance[SOFTIB_VL_ARB_ENTRIES];
	u8 entry;
};

/* An arbiter starts as all zeroes. */
struct softib_arbiter {
	struct softib_arbiter_turn low, high;
	u32 high_credits;	/* sent since the low table last had a chance */
};

int softib_arbitrate(struct softib_arbiter *arbiter, const struct softib_arbitration *tables,
		     const u8 *ready);

#define SOFTIB_CCT_ENTRIES	128

/* An index into the congestion control table, and the time at which it had that value */
struct softib_ccti {
	u16 index;
	u64 ticks;
};

/* An end port's settings, as on the wire. They are allocated when a manager first asks. */
struct softib_congestion {
	u8 key_info[CC_KEY_INFO_BYTES];
	u64 key_expiry;		/* in seconds, or 0 while the lease is not running out */
	u8 log[CC_LOG_BYTES];
	u8 next_event;
	union {
		struct {
			u8 setting[CC_SWITCH_BYTES];
			u8 ports[SOFTIB_MAX_NODE_PORTS + 1][CC_PORT_BYTES];
			u32 random;
		} sw;
		struct {
			u8 setting[CC_CA_SL_OFFSET(CC_CA_SLS)];
			u8 table[SOFTIB_CCT_ENTRIES][CC_ENTRY_BYTES];
			u16 limit;
			struct softib_ccti by_sl[CC_CA_SLS];
		} ca;
	};
};

/* congestion.c counts time in ticks of 1.024 us. */
enum softib_mad_result softib_cca(struct softib_port *in, u8 *mad, u64 seconds, u64 ticks);
void softib_congestion_mark(struct softib_port *port, struct softib_hdr *hdr, u32 queued,
			    bool victim, u64 ticks);
void softib_congestion_notify(struct softib_port *port, struct softib_ccti *of_qp,
			      const struct softib_hdr *hdr, enum softib_service service, u64 ticks);
u64 softib_congestion_delay(struct softib_port *port, struct softib_ccti *of_qp, u8 sl,
			    u64 packet_ns, u64 ticks);

/* A longer timeout is stretched as if it had this length: 1,600 full packets at 4xEDR. */
#define SOFTIB_LONGEST_STRETCHED_NS	(4096ULL << 7)

struct softib_scheduler {
	struct timerqueue_head events;
	struct list_head immediate;	/* Most events are for @now, and need no sorting. */
	u64 now;	/* in nanoseconds; it never passes the first event */
	u32 divisor;	/* how many times slower than hardware the links are; never 0 */
	u64 late;	/* how often a link stood idle only because the CPU had not kept up */
};

struct softib_event {
	struct timerqueue_node node;
	struct list_head link;
	/* Returns a packet that has just been sent in full by the port packet->at, or NULL. */
	struct softib_packet *(*run)(struct softib_scheduler *sched, struct softib_event *event);
};

/*
 * The packets of one requester or responder that wait for their port. Only one of them is in the
 * port's queue at a time, so that flows take turns.
 */
struct softib_flow {
	struct softib_event event;	/* when the next packet may join the port's queue */
	struct list_head packets;	/* those that have not joined it yet */
	u32 bytes;			/* the size of @packets */
	struct softib_port *port;
	struct softib_packet *head;	/* the packet in the port's queue, or NULL */
	u64 gap;			/* the least time from the start of @head to the next */
	bool blocked;			/* the sender last found the flow full */
	struct softib_ccti *index;	/* the QP's place in the congestion control table */
	void (*wake)(void *context);	/* tells a blocked sender that there is room */
	void *context;
};

static inline void softib_event_init(struct softib_event *event)
{
	timerqueue_init(&event->node);
	INIT_LIST_HEAD(&event->link);
}

static inline bool softib_event_pending(struct softib_event *event)
{
	return timerqueue_node_queued(&event->node) || !list_empty(&event->link);
}

static inline void softib_event_cancel(struct softib_scheduler *sched, struct softib_event *event)
{
	if (timerqueue_node_queued(&event->node))
		timerqueue_del(&sched->events, &event->node);
	else
		list_del_init(&event->link);
}

static inline void softib_event_in(struct softib_scheduler *sched, struct softib_event *event,
				   u64 ns)
{
	softib_event_cancel(sched, event);
	event->node.expires = sched->now + ns;
	if (ns)
		timerqueue_add(&sched->events, &event->node);
	else
		list_add_tail(&event->link, &sched->immediate);
}

/* Returns the first event, or NULL. Those of one time run in the order in which they were set. */
static inline struct softib_event *softib_scheduler_first(struct softib_scheduler *sched)
{
	struct timerqueue_node *timed = timerqueue_getnext(&sched->events);

	if (timed && (timed->expires == sched->now || list_empty(&sched->immediate)))
		return container_of(timed, struct softib_event, node);
	return list_first_entry_or_null(&sched->immediate, struct softib_event, link);
}

/* Returns the time of the first event, or U64_MAX. */
static inline u64 softib_scheduler_next(struct softib_scheduler *sched)
{
	const struct softib_event *first = softib_scheduler_first(sched);

	return first ? first->node.expires : U64_MAX;
}

/* Moves the time to the first event, and runs it. */
static inline struct softib_packet *softib_scheduler_step(struct softib_scheduler *sched)
{
	struct softib_event *event = softib_scheduler_first(sched);

	sched->now = event->node.expires;
	softib_event_cancel(sched, event);
	return event->run(sched, event);
}

/* Returns how long a packet takes at a data rate of @mbps. */
static inline u64 softib_packet_ns(const struct softib_scheduler *sched,
				   const struct softib_hdr *hdr, u32 mbps)
{
	const u64 bits = (softib_packet_bytes(hdr) + SOFTIB_VCRC_BYTES) * BITS_PER_BYTE;

	return div_u64(bits * 1000 * sched->divisor, mbps);
}

/* Slows a timeout down with the links, but only so far, or usual ones would last for hours. */
static inline u64 softib_stretch_ns(u64 ns, u32 divisor)
{
	return max(ns, min(ns, SOFTIB_LONGEST_STRETCHED_NS) * divisor);
}

/* Returns the time in congestion control's ticks, each of which is 1.024 us on hardware. */
static inline u64 softib_scheduler_ticks(const struct softib_scheduler *sched)
{
	return div_u64(sched->now, sched->divisor) / 1024;
}

void softib_lanes_add(struct softib_scheduler *sched, struct softib_port *out,
		      struct softib_packet *packet);
void softib_lanes_flush(struct softib_scheduler *sched, struct softib_port *port);

/* A requester waits while its flow holds this much. */
#define SOFTIB_FLOW_BYTES	65536

void softib_flow_init(struct softib_flow *flow, struct softib_ccti *index,
		      void (*wake)(void *context), void *context);
void softib_flow_add(struct softib_scheduler *sched, struct softib_port *out,
		     struct softib_packet *packet);
void softib_flow_end(struct softib_scheduler *sched, struct softib_flow *flow);

#endif /* SOFTIB_FABRIC_PACE_MODEL_H */
