// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>

#include <softib/compat.h>

#include "transport/transport.h"

#define CREATE_TRACE_POINTS
#include "transport/trace.h"

struct workqueue_struct *softib_transport_wq, *softib_smi_wq;

int softib_workqueues_init(void)
{
	const unsigned int flags = WQ_MEM_RECLAIM | WQ_PERCPU;

	/* It stands in for hardware: it must beat a thread that polls, and survive reclaim. */
	softib_transport_wq = alloc_workqueue("softib", flags | WQ_HIGHPRI, 0);
	if (!softib_transport_wq)
		return -ENOMEM;

	/* At normal priority, this lets a client send its other SMPs before it takes the first. */
	softib_smi_wq = alloc_workqueue("softib_smi", flags, 0);
	if (softib_smi_wq)
		return 0;
	destroy_workqueue(softib_transport_wq);
	return -ENOMEM;
}

void softib_workqueues_exit(void)
{
	destroy_workqueue(softib_smi_wq);
	destroy_workqueue(softib_transport_wq);
}

int softib_transport_init(struct softib_transport *transport, struct ib_device *ibdev,
			  struct softib_node *node)
{
	const unsigned int ports = softib_node_port_count(node);
	unsigned int port;

	transport->ibdev = ibdev;
	transport->node = node;
	softib_keys_init(&transport->keys);
	xa_init_flags(&transport->qps, XA_FLAGS_ALLOC);
	xa_init_flags(&transport->addresses, XA_FLAGS_ALLOC1);
	spin_lock_init(&transport->injection_lock);
	mutex_init(&transport->mcast_lock);
	hash_init(transport->mcast);

	transport->counters = kcalloc(ports + 1, sizeof(*transport->counters), GFP_KERNEL);
	if (!transport->counters)
		return -ENOMEM;

	for (port = 1; port <= ports; port++) {
		transport->counters[port] = alloc_percpu(struct softib_counters);
		if (!transport->counters[port]) {
			softib_transport_cleanup(transport);
			return -ENOMEM;
		}
	}
	return 0;
}

void softib_transport_cleanup(struct softib_transport *transport)
{
	unsigned int port;

	for (port = 1; port <= softib_node_port_count(transport->node); port++)
		free_percpu(transport->counters[port]);
	kfree(transport->counters);

	WARN_ON(!xa_empty(&transport->qps) || !xa_empty(&transport->addresses));
	mutex_destroy(&transport->mcast_lock);
	softib_keys_cleanup(&transport->keys);
}

void softib_transport_read_counters(const struct softib_transport *transport, u8 port_num,
				    struct softib_counters *sum)
{
	int cpu, i;

	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(cpu) {
		const struct softib_counters *part = per_cpu_ptr(transport->counters[port_num],
								 cpu);

		for (i = 0; i < SOFTIB_ACTIVITIES; i++)
			sum->activity[i] += READ_ONCE(part->activity[i]);
		for (i = 0; i < SOFTIB_REASONS; i++)
			sum->reasons[i] += READ_ONCE(part->reasons[i]);
	}
}

/* So that a flood of one mistake does not use up the rate limit, and hide the next. */
static bool is_news(struct softib_transport *transport, enum softib_reason reason)
{
	const u32 interval = jiffies / DEFAULT_RATELIMIT_INTERVAL;

	return xchg(&transport->last_told[reason], interval) != interval;
}

/*
 * Counts, traces and logs a failure or a drop, in any context. @detail is the
 * value at fault: a key, a LID, a PSN or a length, as the reason suggests.
 */
void softib_transport_report(struct softib_transport *transport, u8 port_num, u32 qpn,
			     enum softib_reason reason, u32 detail)
{
	this_cpu_inc(transport->counters[port_num]->reasons[reason]);
	trace_softib_error(transport->ibdev, port_num, qpn, reason, detail);
	if (transport->strict_seed && softib_reason_is_mistake(reason) &&
	    is_news(transport, reason))
		ibdev_notice_ratelimited(transport->ibdev, "strict: port %u QP %#x: %s (%#x)\n",
					 port_num, qpn, softib_reasons[reason].text, detail);
	else
		ibdev_dbg_ratelimited(transport->ibdev, "port %u QP %#x: %s (%#x)\n", port_num, qpn,
				      softib_reasons[reason].text, detail);
}

u32 __softib_injected(struct softib_transport *transport, struct softib_injection *injection,
		      u32 which, u32 possible)
{
	unsigned long flags;
	u32 what = 0;

	spin_lock_irqsave(&transport->injection_lock, flags);
	if ((!injection->only || injection->only == which + 1) &&
	    possible & BIT(injection->what % BITS_PER_TYPE(possible)) && !injection->after--) {
		what = injection->what;
		WRITE_ONCE(injection->what, 0);
	}
	spin_unlock_irqrestore(&transport->injection_lock, flags);
	return what;
}
