// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/slab.h>

#include "fabric/counters.h"

static struct softib_traffic_detail *provide_detail(struct softib_traffic *traffic)
{
	struct softib_traffic_detail *detail = READ_ONCE(traffic->detail);

	if (detail)
		return detail;
	detail = kzalloc(sizeof(*detail), GFP_ATOMIC | __GFP_NOWARN);
	if (cmpxchg(&traffic->detail, NULL, detail))
		kfree(detail);
	return READ_ONCE(traffic->detail);
}

/* Returns the detail, with its counters for the direct path, or NULL without memory. */
struct softib_traffic_detail *softib_traffic_prepare_direct(struct softib_traffic *traffic)
{
	struct softib_traffic_detail *detail = provide_detail(traffic);
	struct softib_direct_traffic __percpu *direct;

	if (!detail || READ_ONCE(detail->direct))
		return detail;
	direct = alloc_percpu_gfp(struct softib_direct_traffic, GFP_ATOMIC | __GFP_NOWARN);
	if (cmpxchg(&detail->direct, NULL, direct))
		free_percpu(direct);
	return READ_ONCE(detail->direct) ? detail : NULL;
}

void softib_traffic_destroy(struct softib_traffic *traffic)
{
	if (traffic->detail)
		free_percpu(traffic->detail->direct);
	kfree(traffic->detail);
}

static struct softib_direct_traffic traffic_sum_direct(const struct softib_traffic *traffic)
{
	const struct softib_traffic_detail *detail = READ_ONCE(traffic->detail);
	struct softib_direct_traffic __percpu *direct = detail ? READ_ONCE(detail->direct) : NULL;
	struct softib_direct_traffic sum = {};
	int cpu;

	if (!direct)
		return sum;
	for_each_possible_cpu(cpu) {
		sum.packets += READ_ONCE(per_cpu_ptr(direct, cpu)->packets);
		sum.bytes += READ_ONCE(per_cpu_ptr(direct, cpu)->bytes);
	}
	return sum;
}

u64 softib_traffic_bytes(const struct softib_traffic *traffic)
{
	return atomic64_read(&traffic->bytes) + traffic_sum_direct(traffic).bytes;
}

static u64 traffic_unicast(const struct softib_traffic *traffic)
{
	return atomic64_read(&traffic->unicast) + traffic_sum_direct(traffic).packets;
}

static u64 traffic_since_power_on(const struct softib_port_counters *counters,
				  enum softib_counter counter)
{
	const struct softib_traffic *traffic = counter % 2 ? &counters->rcv : &counters->xmit;

	switch (counter) {
	case SOFTIB_XMIT_WORDS:
	case SOFTIB_RCV_WORDS:
		return softib_traffic_bytes(traffic) / 4;
	case SOFTIB_XMIT_PACKETS:
	case SOFTIB_RCV_PACKETS:
		return traffic_unicast(traffic) + atomic64_read(&traffic->multicast);
	case SOFTIB_XMIT_UNICAST:
	case SOFTIB_RCV_UNICAST:
		return traffic_unicast(traffic);
	default:
		return atomic64_read(&traffic->multicast);
	}
}

u64 softib_counter_read(const struct softib_port_counters *counters, enum softib_counter counter)
{
	const struct softib_traffic_offsets *offsets = counters->offsets;
	u64 traffic, value;

	if (counter >= SOFTIB_TRAFFIC_COUNTERS)
		return (u32)atomic_read(&counters->errors[counter - SOFTIB_TRAFFIC_COUNTERS]);
	traffic = traffic_since_power_on(counters, counter);
	if (!offsets)
		return traffic;
	value = traffic + offsets->value[counter];
	return offsets->raised & BIT(counter) && value < traffic ? U64_MAX : value;
}

/* Counters stop at their largest value. An attribute's field may be narrower still. */
int softib_counter_set(struct softib_port_counters *counters, enum softib_counter counter,
		       u64 value)
{
	u64 most = counter == SOFTIB_XMIT_WAIT ? U32_MAX : SOFTIB_ERROR_COUNTER_MAX, traffic;
	struct softib_traffic_offsets *offsets;

	if (counter >= SOFTIB_TRAFFIC_COUNTERS) {
		atomic_set(&counters->errors[counter - SOFTIB_TRAFFIC_COUNTERS], min(value, most));
		return 0;
	}
	offsets = counters->offsets ?: kzalloc(sizeof(*offsets), GFP_ATOMIC | __GFP_NOWARN);
	if (!offsets)
		return -ENOMEM;
	counters->offsets = offsets;
	traffic = traffic_since_power_on(counters, counter);
	offsets->value[counter] = value - traffic;
	offsets->raised = (offsets->raised & ~BIT(counter)) | (value > traffic) << counter;
	return 0;
}

int softib_counter_add(struct softib_port_counters *counters, enum softib_counter counter,
		       u64 amount)
{
	u64 value = softib_counter_read(counters, counter);

	return softib_counter_set(counters, counter, value + min(amount, U64_MAX - value));
}

/* Under the pacing lock. If a manager resets the counter just then, the reset wins. */
void softib_count_wait(struct softib_port_counters *counters, u64 ticks)
{
	atomic_t *wait = &counters->errors[SOFTIB_XMIT_WAIT - SOFTIB_TRAFFIC_COUNTERS];
	u32 old = atomic_read(wait);

	atomic_cmpxchg(wait, old, min_t(u64, old + ticks, U32_MAX));
	WRITE_ONCE(counters->waited, counters->waited + ticks);
}

void softib_count_sl(struct softib_traffic *traffic, u8 sl, u32 bytes)
{
	struct softib_traffic_detail *detail = provide_detail(traffic);

	if (detail)
		atomic64_add(bytes, &detail->sl_bytes[sl]);
}

u64 softib_sl_words(struct softib_traffic *traffic, u8 sl, bool reset)
{
	struct softib_traffic_detail *detail = reset ? provide_detail(traffic) :
						       READ_ONCE(traffic->detail);
	u64 bytes = 0;
	unsigned int other;

	/* Before the total, which is counted first. */
	for (other = 1; detail && other < SOFTIB_SLS; other++)
		if (!sl || other == sl)
			bytes += atomic64_read(&detail->sl_bytes[other]);
	if (!sl)
		bytes = softib_traffic_bytes(traffic) - bytes;
	if (detail && reset)
		detail->at_reset[sl] = bytes;
	return (bytes - (detail ? min(detail->at_reset[sl], bytes) : 0)) / 4;
}
