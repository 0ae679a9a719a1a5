// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>
#include <softib/compat.h>

#include "mem/paging.h"
#include "mem/trace.h"
#include "transport/transport.h"

struct workqueue_struct *softib_transport_wq, *softib_smi_wq, *softib_datagram_wq;

int softib_workqueues_init(void)
{
	const unsigned int flags = WQ_MEM_RECLAIM | WQ_PERCPU;

	/* The transport stands in for hardware, so it must run ahead of a thread that polls. */
	softib_transport_wq = alloc_workqueue("softib", flags | WQ_HIGHPRI, 0);
	if (!softib_transport_wq)
		return -ENOMEM;

	/* QP0 runs at normal priority, so that a client can post several SMPs in one go. */
	softib_smi_wq = alloc_workqueue("softib_smi", flags, 0);
	if (!softib_smi_wq)
		goto destroy_transport;

	/* No sender waits for a datagram, so a group's members can receive on other CPUs. */
	softib_datagram_wq = alloc_workqueue("softib_datagram",
					     WQ_MEM_RECLAIM | WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!softib_datagram_wq)
		goto destroy_smi;
	if (!softib_paging_init())
		return 0;

	destroy_workqueue(softib_datagram_wq);
destroy_smi:
	destroy_workqueue(softib_smi_wq);
destroy_transport:
	destroy_workqueue(softib_transport_wq);
	return -ENOMEM;
}

void softib_workqueues_exit(void)
{
	softib_paging_exit();
	destroy_workqueue(softib_datagram_wq);
	destroy_workqueue(softib_smi_wq);
	destroy_workqueue(softib_transport_wq);
}

int softib_transport_init(struct softib_transport *transport, const struct device *dev,
			  struct softib_node *node)
{
	const unsigned int ports = softib_node_port_count(node);
	unsigned int port;

	transport->dev = dev;
	transport->node = node;
	softib_keys_init(&transport->keys, dev);
	xa_init_flags(&transport->qps, XA_FLAGS_ALLOC);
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

	WARN_ON(!xa_empty(&transport->qps));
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

/* Each reason has a rate limit of its own, so that a flood of one mistake hides no other. */
static bool is_news(struct softib_transport *transport, enum softib_reason reason)
{
	const u32 interval = jiffies / DEFAULT_RATELIMIT_INTERVAL;

	return xchg(&transport->last_logged[reason], interval) != interval;
}

/*
 * Counts, traces and logs a failure or a drop, in any context. @detail is the
 * value at fault: a key, a LID, a PSN or a length, as the reason suggests.
 */
void softib_transport_report(struct softib_transport *transport, u8 port_num, u32 qpn,
			     enum softib_reason reason, u32 detail)
{
	this_cpu_inc(transport->counters[port_num]->reasons[reason]);
	trace_softib_error(transport->dev, port_num, qpn, reason, detail);
	if (transport->strict && softib_reason_is_mistake(reason) && is_news(transport, reason))
		dev_notice_ratelimited(transport->dev, "strict: port %u QP %#x: %s (%#x)\n",
				       port_num, qpn, softib_reasons[reason].text, detail);
	else
		dev_dbg_ratelimited(transport->dev, "port %u QP %#x: %s (%#x)\n", port_num, qpn,
				    softib_reasons[reason].text, detail);
}
