// SPDX-License-Identifier: GPL-2.0
/* Runs the model of a paced fabric in real time, under one lock. */
#include <linux/sched.h>
#include <linux/slab.h>
#include <softib/compat.h>

#include "fabric/pace/model.h"
#include "fabric/pace/pace.h"

/*
 * The model keeps its own time, so a late timer only delays packets. If it falls further behind
 * than this it gives the time up, or links would later run above their rates for too long.
 */
#define MAX_LAG_NS	(250 * NSEC_PER_MSEC)

/* The two flows of a QP share its place in the congestion control table. */
struct softib_pacer {
	struct softib_flow flows[SOFTIB_FLOW_KINDS];
	struct softib_ccti ccti;
};

u32 softib_pace_divisor;

static struct {
	spinlock_t lock;	/* guards the model, and congestion control */
	struct softib_scheduler sched;
	u64 given_up;		/* how far the model's time is behind the clock for good */
	u64 clock;		/* the last reading of the clock, less @given_up */
	u64 wake_at;		/* the timer's time in the model; 0 while it runs */
	struct hrtimer timer;
	struct work_struct work;
	struct workqueue_struct *wq;
	void (*launch)(struct softib_port *out, struct softib_packet *packet);
} pace;

/* An event that was due at the last reading of the clock needs no new one. */
static bool pace_is_due(u64 when)
{
	if (when > pace.clock)
		pace.clock = ktime_get_ns() - pace.given_up;
	return when <= pace.clock;
}

/* Takes the lock, and brings the model's time up to date. */
static unsigned long pace_lock(void)
	__acquires(RCU)
	__acquires(&pace.lock)
{
	unsigned long flags;
	u64 next;

	rcu_read_lock();
	spin_lock_irqsave(&pace.lock, flags);
	next = softib_scheduler_next(&pace.sched);
	/* The time stops at an event that is overdue. */
	pace.sched.now = pace_is_due(next) ? next : pace.clock;
	return flags;
}

/* Makes sure that the work item runs by the time of the first event, and drops the lock. */
static void pace_unlock(unsigned long flags) __releases(&pace.lock) __releases(RCU)
{
	const u64 next = softib_scheduler_next(&pace.sched);

	if (next < pace.wake_at && next <= pace.sched.now) {
		pace.wake_at = 0;
		queue_work(pace.wq, &pace.work);
	} else if (next < pace.wake_at) {
		pace.wake_at = next;
		hrtimer_start(&pace.timer, next + pace.given_up, HRTIMER_MODE_ABS);
	}
	spin_unlock_irqrestore(&pace.lock, flags);
	rcu_read_unlock();
}

/* Runs events until a packet has crossed a cable. Returns NULL when no more are due. */
static struct softib_packet *pace_advance(void)
{
	struct softib_packet *packet = NULL;

	if (pace.clock - pace.sched.now > MAX_LAG_NS) {
		pace.given_up += pace.clock - pace.sched.now - MAX_LAG_NS / 2;
		pace.clock = pace.sched.now + MAX_LAG_NS / 2;
		pace.sched.late++;
	}
	while (!packet && pace_is_due(softib_scheduler_next(&pace.sched)))
		packet = softib_scheduler_step(&pace.sched);
	pace.wake_at = packet ? 0 : U64_MAX;
	return packet;
}

static void pace_work(struct work_struct *work)
{
	struct softib_packet *packet;
	unsigned long flags;

	do {
		rcu_read_lock();
		flags = pace_lock();
		packet = pace_advance();
		pace_unlock(flags);
		if (packet)
			pace.launch(packet->at, packet);
		rcu_read_unlock();
		cond_resched();
	} while (packet);
}

static enum hrtimer_restart pace_timer(struct hrtimer *timer)
{
	queue_work(pace.wq, &pace.work);
	return HRTIMER_NORESTART;
}

/* Queues a packet that came by @in, or starts there, to leave by @out on @vl. */
void softib_pace_send(struct softib_port *in, struct softib_port *out, u8 vl,
		      struct softib_packet *packet)
{
	unsigned long flags;

	packet->at = in == out ? NULL : in;
	packet->in_vl = packet->hdr.vl;
	packet->hdr.vl = vl;
	flags = pace_lock();
	if (packet->flow)
		softib_flow_add(&pace.sched, out, packet);
	else
		softib_lanes_add(&pace.sched, out, packet);
	pace_unlock(flags);
}

/* Discards what waits at a port whose state has become Down. */
void softib_pace_flush(struct softib_port *port)
{
	unsigned long flags = pace_lock();

	softib_lanes_flush(&pace.sched, port);
	pace_unlock(flags);
}

/* Offers a MAD of the congestion control class, which came by port @in, to the node's agent. */
enum softib_mad_result softib_pace_process_mad(struct softib_port *in, u8 *mad)
{
	unsigned long flags = pace_lock();
	enum softib_mad_result result;

	result = softib_cca(in, mad, ktime_get_seconds(), softib_scheduler_ticks(&pace.sched));
	pace_unlock(flags);
	return result;
}

/**
 * softib_pacer_flow() - find the value of packet->flow for a packet that a QP is about to send
 * @pacer: the QP's pointer to its pacer, which is allocated here when it is first needed
 * @kind: which half of the QP sends the packet
 * @wake: is called once there is room, after softib_pacer_has_room() has found none. It runs
 *        with interrupts off, and must not send.
 * @context: the argument of @wake
 *
 * Context: process context; may sleep. The two halves of a QP may call this at the same time.
 * Return: the flow, or NULL if links are not paced or there is no memory.
 */
struct softib_flow *softib_pacer_flow(struct softib_pacer **pacer, enum softib_flow_kind kind,
				      void (*wake)(void *context), void *context)
{
	struct softib_pacer *new;
	unsigned int i;

	if (!softib_is_paced())
		return NULL;
	if (!READ_ONCE(*pacer)) {
		new = kzalloc(sizeof(*new), GFP_NOIO | __GFP_NOWARN);
		if (!new)
			return NULL;
		for (i = 0; i < SOFTIB_FLOW_KINDS; i++)
			softib_flow_init(&new->flows[i], &new->ccti, wake, context);
		if (cmpxchg(pacer, NULL, new))
			kfree(new);
	}
	return &READ_ONCE(*pacer)->flows[kind];
}

/* Returns whether the QP may send another request. If it may not, it is woken once it may. */
bool softib_pacer_has_room(struct softib_pacer *pacer)
{
	struct softib_flow *flow;
	unsigned long flags;
	bool full;

	if (!pacer)
		return true;
	flow = &pacer->flows[SOFTIB_FLOW_REQUESTS];
	WRITE_ONCE(flow->blocked, false);
	if (READ_ONCE(flow->bytes) < SOFTIB_FLOW_BYTES)
		return true;

	flags = pace_lock();
	full = flow->bytes >= SOFTIB_FLOW_BYTES;
	WRITE_ONCE(flow->blocked, full);
	pace_unlock(flags);
	return !full;
}

/* Returns whether any of the QP's requests are still waiting for their port. */
bool softib_pacer_has_requests(const struct softib_pacer *pacer)
{
	return pacer && READ_ONCE(pacer->flows[SOFTIB_FLOW_REQUESTS].bytes);
}

/*
 * Takes note that a packet with BECN has reached the QP. hdr->src_qpn is the QP's peer, if it has
 * one. This may be called in any context, even during softib_pacer_free().
 */
void softib_pacer_slow_down(struct softib_pacer **pacer, struct softib_port *port,
			    const struct softib_hdr *hdr, enum softib_service service)
{
	unsigned long flags = pace_lock();
	struct softib_pacer *state = READ_ONCE(*pacer);

	if (state)
		softib_congestion_notify(port, &state->ccti, hdr, service,
					 softib_scheduler_ticks(&pace.sched));
	pace_unlock(flags);
}

/* The QP must not be sending. Its queued packets still leave, and it is never woken again. */
void softib_pacer_free(struct softib_pacer **pacer)
{
	struct softib_pacer *old = *pacer;
	unsigned long flags;
	unsigned int i;

	if (!old)
		return;
	flags = pace_lock();
	for (i = 0; i < SOFTIB_FLOW_KINDS; i++)
		softib_flow_end(&pace.sched, &old->flows[i]);
	WRITE_ONCE(*pacer, NULL);
	pace_unlock(flags);
	kfree(old);
}

/* Returns the timeout that stands for one of @ns on hardware. */
u64 softib_pace_timeout(u64 ns)
{
	return softib_stretch_ns(ns, READ_ONCE(softib_pace_divisor));
}

/* A @divisor of 0 ends pacing. Packets that are queued already leave at the links' full rates. */
void softib_pace_set(u32 divisor)
{
	unsigned long flags = pace_lock();

	pace.sched.divisor = max(divisor, 1U);
	pace.sched.late = 0;
	WRITE_ONCE(softib_pace_divisor, divisor);
	pace_unlock(flags);
}

/* Returns how often a link has stood idle only because the CPU had not kept up. */
u64 softib_pace_late(void)
{
	unsigned long flags = pace_lock();
	u64 late = pace.sched.late;

	pace_unlock(flags);
	return late;
}

/* @launch carries a packet across the cable of the port that has finished sending it. */
int softib_pace_init(void (*launch)(struct softib_port *out, struct softib_packet *packet))
{
	spin_lock_init(&pace.lock);
	timerqueue_init_head(&pace.sched.events);
	INIT_LIST_HEAD(&pace.sched.immediate);
	pace.sched.divisor = 1;
	pace.wake_at = U64_MAX;
	pace.launch = launch;
	hrtimer_setup(&pace.timer, pace_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	INIT_WORK(&pace.work, pace_work);
	/* It stands in for hardware, and must beat the threads that poll for its packets. */
	pace.wq = alloc_workqueue("softib_pace", WQ_HIGHPRI | WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	return pace.wq ? 0 : -ENOMEM;
}

/* The last node must be gone, so that no event is left. */
void softib_pace_exit(void)
{
	hrtimer_cancel(&pace.timer);
	destroy_workqueue(pace.wq);
}
