// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <softib/compat.h>

#include "fabric/pace.h"

/*
 * The model keeps its own time, so a late timer only delays packets. If it falls further behind
 * than this it gives the time up, or links would later run above their rates for too long.
 */
#define MAX_LAG_NS	(250 * NSEC_PER_MSEC)

u32 softib_pace_divisor;

static struct {
	spinlock_t lock;	/* guards the model, and congestion control */
	struct softib_scheduler sched;
	u64 given_up;		/* how far the model's time is behind the clock for good */
	u64 wake_at;		/* the timer's time in the model; 0 while it runs */
	struct hrtimer timer;
	struct work_struct work;
	struct workqueue_struct *wq;
	void (*launch)(struct softib_port *out, struct softib_packet *packet);
} pace;

static u64 pace_clock(void)
{
	return ktime_get_ns() - pace.given_up;
}

static void __pace_lock(unsigned long *flags) __acquires(&pace.lock)
{
	spin_lock_irqsave(&pace.lock, *flags);
	pace.sched.now = min(pace_clock(), softib_scheduler_next(&pace.sched));
}

static void __pace_unlock(unsigned long flags) __releases(&pace.lock)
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
}

/* Returns the model, with its time brought up to date. */
struct softib_scheduler *softib_pace_lock(unsigned long *flags) __acquires(RCU)
{
	rcu_read_lock();
	__pace_lock(flags);
	__release(&pace.lock);
	return &pace.sched;
}

void softib_pace_unlock(unsigned long flags) __releases(RCU)
{
	__acquire(&pace.lock);
	__pace_unlock(flags);
	rcu_read_unlock();
}

/* Runs events until a packet has crossed a cable. Returns NULL when no more are due. */
static struct softib_packet *pace_advance(void)
{
	const u64 clock = pace_clock();
	struct softib_packet *packet = NULL;

	if (clock - pace.sched.now > MAX_LAG_NS) {
		pace.given_up += clock - pace.sched.now - MAX_LAG_NS / 2;
		pace.sched.late++;
	}
	while (!packet && softib_scheduler_next(&pace.sched) <= min(clock, pace_clock()))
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
		__pace_lock(&flags);
		packet = pace_advance();
		__pace_unlock(flags);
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
	struct softib_scheduler *sched;
	unsigned long flags;

	packet->at = in == out ? NULL : in;
	packet->in_vl = packet->hdr.vl;
	packet->hdr.vl = vl;
	sched = softib_pace_lock(&flags);
	if (packet->flow)
		softib_flow_add(sched, out, packet);
	else
		softib_lanes_add(sched, out, packet);
	softib_pace_unlock(flags);
}

/* Call once the port's state is Down. */
void softib_pace_flush(struct softib_port *port)
{
	unsigned long flags;

	softib_lanes_flush(softib_pace_lock(&flags), port);
	softib_pace_unlock(flags);
}

/* Afterwards the model knows nothing of @flow, until it is given another packet. */
void softib_pace_end_flow(struct softib_flow *flow)
{
	unsigned long flags;

	softib_flow_end(softib_pace_lock(&flags), flow);
	softib_pace_unlock(flags);
}

/* The slow half of softib_flow_has_room(). */
bool softib_pace_block(struct softib_flow *flow)
{
	unsigned long flags;
	bool full;

	softib_pace_lock(&flags);
	full = flow->bytes >= SOFTIB_FLOW_BYTES;
	WRITE_ONCE(flow->blocked, full);
	softib_pace_unlock(flags);
	return full;
}

/* With 0, packets that are queued already leave at the links' full rates. */
void softib_pace_set(u32 divisor)
{
	unsigned long flags;

	softib_pace_lock(&flags);
	pace.sched.divisor = divisor ?: 1;
	pace.sched.late = 0;
	WRITE_ONCE(softib_pace_divisor, divisor);
	softib_pace_unlock(flags);
}

u64 softib_pace_late(void)
{
	unsigned long flags;
	u64 late = softib_pace_lock(&flags)->late;

	softib_pace_unlock(flags);
	return late;
}

/* @launch carries a packet across the cable of the port that has finished sending it. */
int softib_pace_init(void (*launch)(struct softib_port *out, struct softib_packet *packet))
{
	spin_lock_init(&pace.lock);
	timerqueue_init_head(&pace.sched.events);
	pace.sched.divisor = 1;
	pace.wake_at = U64_MAX;
	pace.launch = launch;
	hrtimer_setup(&pace.timer, pace_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	INIT_WORK(&pace.work, pace_work);
	/* It stands in for hardware, and must beat the threads that poll for its packets. */
	pace.wq = alloc_workqueue("softib_pace", WQ_HIGHPRI | WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	return pace.wq ? 0 : -ENOMEM;
}

/* After the last node is gone, and so the last event. */
void softib_pace_exit(void)
{
	hrtimer_cancel(&pace.timer);
	destroy_workqueue(pace.wq);
}
