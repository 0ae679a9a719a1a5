// SPDX-License-Identifier: GPL-2.0
/*
 * Timers that are set, cancelled and run under their agent's mutex, so that a
 * cancelled timer is not running and its owner can be freed at once.
 */
#include <softib/compat.h>

#include "agent.h"

static void schedule_timers(struct softib_mad_agent *agent, u64 deadline_ms)
{
	u64 now = mad_now_ms();
	u64 delay = deadline_ms > now ? min_t(u64, deadline_ms - now, INT_MAX) : 0;

	mod_delayed_work(system_dfl_wq, &agent->timer_work, msecs_to_jiffies(delay));
}

static bool run_one(struct softib_mad_agent *agent)
{
	struct timerqueue_node *node = timerqueue_getnext(&agent->timers);
	struct mad_timer *timer;

	if (!node)
		return false;
	if (node->expires > mad_now_ms()) {
		schedule_timers(agent, node->expires);
		return false;
	}

	timer = container_of(node, struct mad_timer, node);
	timerqueue_del(&agent->timers, node);
	timer->expire(timer);
	return true;
}

static void run_timers(struct work_struct *work)
{
	struct softib_mad_agent *agent = container_of(work, typeof(*agent), timer_work.work);
	bool more;

	/* Thousands may be due, so the lock is released for packets between them. */
	do {
		mutex_lock(&agent->lock);
		more = run_one(agent);
		mutex_unlock(&agent->lock);
		cond_resched();
	} while (more);
}

void mad_timers_init(struct softib_mad_agent *agent)
{
	timerqueue_init_head(&agent->timers);
	INIT_DELAYED_WORK(&agent->timer_work, run_timers);
}

void mad_timer_init(struct mad_timer *timer, void (*expire)(struct mad_timer *timer))
{
	timerqueue_init(&timer->node);
	timer->expire = expire;
}

/*
 * Makes @timer run no later than @deadline_ms. A timer is never postponed, so that
 * the progress of a transfer costs nothing here. Callbacks must expect to run early.
 */
void mad_timer_reduce(struct softib_mad_agent *agent, struct mad_timer *timer, u64 deadline_ms)
{
	lockdep_assert_held(&agent->lock);
	if (timerqueue_node_queued(&timer->node) && timer->node.expires <= deadline_ms)
		return;

	mad_timer_cancel(agent, timer);
	timer->node.expires = deadline_ms;
	if (timerqueue_add(&agent->timers, &timer->node))
		schedule_timers(agent, deadline_ms);
}

void mad_timer_cancel(struct softib_mad_agent *agent, struct mad_timer *timer)
{
	lockdep_assert_held(&agent->lock);
	if (timerqueue_node_queued(&timer->node))
		timerqueue_del(&agent->timers, &timer->node);
}
