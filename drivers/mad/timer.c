// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <softib/compat.h>

#include "timer.h"

static void schedule_timers(struct mad_timers *timers, u64 deadline_ms)
{
	u64 now = mad_now_ms();
	u64 delay = deadline_ms > now ? min_t(u64, deadline_ms - now, INT_MAX) : 0;

	mod_delayed_work(system_dfl_wq, &timers->work, msecs_to_jiffies(delay));
}

static bool run_one(struct mad_timers *timers)
{
	struct timerqueue_node *node = timerqueue_getnext(&timers->queue);
	struct mad_timer *timer;

	if (!node)
		return false;
	if (node->expires > mad_now_ms()) {
		schedule_timers(timers, node->expires);
		return false;
	}

	timer = container_of(node, struct mad_timer, node);
	timerqueue_del(&timers->queue, node);
	timer->expire(timer);
	return true;
}

static void run_timers(struct work_struct *work)
{
	struct mad_timers *timers = container_of(to_delayed_work(work), struct mad_timers, work);
	bool more;

	/* Thousands may be due: let packets in between them. */
	do {
		mutex_lock(timers->lock);
		more = run_one(timers);
		mutex_unlock(timers->lock);
		cond_resched();
	} while (more);
}

void mad_timers_init(struct mad_timers *timers, struct mutex *lock)
{
	timers->lock = lock;
	timerqueue_init_head(&timers->queue);
	INIT_DELAYED_WORK(&timers->work, run_timers);
}

void mad_timers_destroy(struct mad_timers *timers)
{
	cancel_delayed_work_sync(&timers->work);
	WARN_ON_ONCE(timerqueue_getnext(&timers->queue));
}

void mad_timer_init(struct mad_timer *timer, void (*expire)(struct mad_timer *timer))
{
	timerqueue_init(&timer->node);
	timer->expire = expire;
}

/*
 * Makes @timer run no later than @deadline_ms. Each segment moves its transfer's
 * deadline back; that costs nothing here, but callbacks must expect to run early.
 */
void mad_timer_reduce(struct mad_timers *timers, struct mad_timer *timer, u64 deadline_ms)
{
	lockdep_assert_held(timers->lock);
	if (timerqueue_node_queued(&timer->node) && timer->node.expires <= deadline_ms)
		return;

	mad_timer_cancel(timers, timer);
	timer->node.expires = deadline_ms;
	if (timerqueue_add(&timers->queue, &timer->node))
		schedule_timers(timers, deadline_ms);
}

void mad_timer_cancel(struct mad_timers *timers, struct mad_timer *timer)
{
	lockdep_assert_held(timers->lock);
	if (timerqueue_node_queued(&timer->node))
		timerqueue_del(&timers->queue, &timer->node);
}
