// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing tells this module of a write to a register, so one thread looks for them. It runs at
 * real-time priority, because programs spin while they wait for it, and so it must know when to
 * sleep: it spins only briefly and on a CPU that nobody else wants.
 */

#include <linux/io.h>
#include <linux/kthread.h>
#include <linux/mlx5/doorbell.h>
#include <linux/sched/mm.h>
#include <linux/sched/stat.h>

#include "connectx.h"

#define SEND_DOORBELLS		8
#define SEND_DOORBELL_BYTES	BIT(CX_LOG_DOORBELL_BYTES - 1)

/* The thread spins for so long after its last work, and stays awake for at most so long. */
#define SPIN_NS			(200 * NSEC_PER_USEC)
#define MAX_AWAKE_NS		(2 * NSEC_PER_MSEC)
/* It sleeps for this share of the time that it was awake, which keeps it below the RT limit. */
#define REST_SHARE		16
/* It sleeps for this share of the time that it has been idle, within these bounds. */
#define IDLE_SHARE		4
#define MIN_SLEEP_NS		(20 * NSEC_PER_USEC)
#define MAX_SLEEP_NS		(20 * NSEC_PER_MSEC)

struct cx_poller cx_poller;
/* This lock guards the list of adapters, and their objects. */
DEFINE_MUTEX(cx_lock);
static LIST_HEAD(adapters);

/*
 * Returns whether a doorbell has been rung, and clears it. A ring in between is lost, as is one
 * that another overwrites. That is harmless, because records say what there is to do.
 */
static bool take_doorbell(void __iomem *doorbell)
{
	void __iomem *queue = doorbell + sizeof(__be32);

	if (!readl_relaxed(queue))
		return false;
	writel_relaxed(0, queue);
	/* The records are read after the doorbell has been cleared. */
	mb();
	return true;
}

static bool poll_sends(struct cx_function *function, u32 uar)
{
	void __iomem *doorbells = function->bar + uar * PAGE_SIZE + MLX5_BF_OFFSET;
	struct cx_qp *cqp;
	bool rung = false;
	unsigned int i;

	for (i = 0; i < SEND_DOORBELLS; i++)
		rung |= take_doorbell(doorbells + i * SEND_DOORBELL_BYTES);
	if (!rung)
		return false;
	hlist_for_each_entry(cqp, &function->uar_qps[uar], by_uar)
		cx_qp_look_for_sends(cqp);
	return true;
}

/* The driver takes a function for sick, and does not restart it, unless this counter moves. */
static void show_life(struct cx_function *function, u64 now)
{
	struct mlx5_init_seg __iomem *registers = cx_registers(function);

	iowrite32be(++function->heartbeat, &registers->health_counter);
	__raw_writeq((__force u64)cpu_to_be64(now), &registers->internal_timer_h);
}

/* Returns whether the driver, or a program, has asked for anything. */
static bool poll_function(struct cx_function *function, u64 now)
{
	bool busy = cx_poll_command(function), armed = false;
	u32 uar;

	if (cx_is_vf(function))
		cx_vf_poll(function);
	show_life(function, now);
	if (!function->enabled)
		return busy;

	for_each_set_bit(uar, function->uars, CX_UARS) {
		busy |= poll_sends(function, uar);
		armed |= take_doorbell(function->bar + uar * PAGE_SIZE + MLX5_CQ_DOORBELL);
	}
	if (armed || READ_ONCE(function->cqs_moderating))
		cx_cqs_notify(function);
	return busy || armed;
}

static bool poll_adapters(u64 now)
{
	struct cx_function *function;
	struct cx_adapter *adapter;
	bool busy = false;

	mutex_lock(&cx_lock);
	list_for_each_entry(adapter, &adapters, link)
		cx_for_each_function(function, adapter)
			busy |= poll_function(function, now);
	mutex_unlock(&cx_lock);

	if (!READ_ONCE(cx_poller.stirred))
		return busy;
	WRITE_ONCE(cx_poller.stirred, false);
	return true;
}

/* cx_poller_stir() ends a sleep only if @idle, so that a busy thread still lets others run. */
static void poller_sleep(u64 ns, bool idle)
{
	ktime_t time = clamp_t(u64, ns, MIN_SLEEP_NS, MAX_SLEEP_NS);

	WRITE_ONCE(cx_poller.dozing, idle);
	set_current_state(TASK_IDLE);
	if (!(idle && READ_ONCE(cx_poller.stirred)) && !kthread_should_stop())
		schedule_hrtimeout(idle && list_empty(&adapters) ? NULL : &time, HRTIMER_MODE_REL);
	__set_current_state(TASK_RUNNING);
	WRITE_ONCE(cx_poller.dozing, false);
}

static int poller_main(void *unused)
{
	u64 now = ktime_get_ns(), woke = now, worked = now;

	/* Storage may be waiting for this thread, so it must not wait for storage. */
	memalloc_noio_save();
	while (!kthread_should_stop()) {
		const u64 began = now;
		const bool busy = poll_adapters(now);
		const bool alone = single_task_running();
		u64 sleep;

		now = ktime_get_ns();
		if (busy)
			worked = now;
		if (alone && now - worked < SPIN_NS && now - woke < MAX_AWAKE_NS)
			continue;

		/* Whoever else wants this CPU gets it for as long as the last pass took. */
		sleep = max((now - worked) / IDLE_SHARE, (now - woke) / REST_SHARE);
		poller_sleep(alone ? sleep : max(sleep, now - began), now - worked >= SPIN_NS);
		now = ktime_get_ns();
		woke = now;
	}
	return 0;
}

void cx_poller_add(struct cx_adapter *adapter)
{
	mutex_lock(&cx_lock);
	list_add_tail(&adapter->link, &adapters);
	mutex_unlock(&cx_lock);
	cx_poller_stir();
}

/* Also destroys whatever the adapter's drivers have left. */
void cx_poller_remove(struct cx_adapter *adapter)
{
	struct cx_function *function;

	mutex_lock(&cx_lock);
	list_del(&adapter->link);
	cx_for_each_function(function, adapter)
		cx_function_reset(function);
	mutex_unlock(&cx_lock);
}

int cx_poller_init(void)
{
	cx_poller.thread = kthread_create(poller_main, NULL, KBUILD_MODNAME);
	if (IS_ERR(cx_poller.thread))
		return PTR_ERR(cx_poller.thread);
	sched_set_fifo_low(cx_poller.thread);
	wake_up_process(cx_poller.thread);
	return 0;
}

void cx_poller_exit(void)
{
	kthread_stop(cx_poller.thread);
}
