/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTIB_QUEUE_CPU_H
#define SOFTIB_QUEUE_CPU_H

#include <linux/sched/isolation.h>
#include <linux/workqueue.h>

/* Where to queue work that should run beside its caller. An isolated CPU is left alone. */
static inline int softib_next_cpu(void)
{
	unsigned int cpu = cpumask_next(raw_smp_processor_id(), cpu_online_mask);

	if (cpu >= nr_cpu_ids)
		cpu = cpumask_first(cpu_online_mask);
	return housekeeping_cpu(cpu, HK_TYPE_DOMAIN) ? cpu : WORK_CPU_UNBOUND;
}

#endif /* SOFTIB_QUEUE_CPU_H */
