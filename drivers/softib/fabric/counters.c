// SPDX-License-Identifier: GPL-2.0
/* A port's performance counters. This file compiles in user space. */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/slab.h>

#include "fabric/counters.h"

#define COUNTER_GFP	(GFP_ATOMIC | __GFP_NOWARN)
#define WORD_BYTES	4

/* A traffic counter was set to @value when its meters stood at @metered. */
struct softib_preset {
	u64 value;
	u64 metered;
};

/* Each traffic counter sums the words or the packets of some meters of one direction. */
static const struct {
	enum softib_direction direction;
	bool words, unicast, multicast;
} sums[SOFTIB_TRAFFIC_COUNTERS] = {
	[SOFTIB_XMIT_WORDS]	= { SOFTIB_XMIT, .words = true },
	[SOFTIB_RCV_WORDS]	= { SOFTIB_RCV, .words = true },
	[SOFTIB_XMIT_PACKETS]	= { SOFTIB_XMIT, .unicast = true, .multicast = true },
	[SOFTIB_RCV_PACKETS]	= { SOFTIB_RCV, .unicast = true, .multicast = true },
	[SOFTIB_XMIT_UNICAST]	= { SOFTIB_XMIT, .unicast = true },
	[SOFTIB_RCV_UNICAST]	= { SOFTIB_RCV, .unicast = true },
	[SOFTIB_XMIT_MULTICAST]	= { SOFTIB_XMIT, .multicast = true },
	[SOFTIB_RCV_MULTICAST]	= { SOFTIB_RCV, .multicast = true },
};

#define for_each_meter(meter, counters, direction) \
	for ((meter) = &(counters)->meters[direction]; (meter); (meter) = READ_ONCE((meter)->next))

/* Returns the meter that counts packets like @hdr, or NULL if there is no memory for a new one. */
struct softib_meter *softib_meter_get(struct softib_port_counters *counters,
				      enum softib_direction direction, const struct softib_hdr *hdr)
{
	const bool multicast = softib_lid_is_multicast(hdr->dlid);
	struct softib_meter *meter, *new;

	for_each_meter(meter, counters, direction) {
		if (meter->sl == hdr->sl && meter->multicast == multicast)
			break;
		if (READ_ONCE(meter->next))
			continue;
		new = kzalloc(sizeof(*new), COUNTER_GFP);
		if (!new)
			return NULL;
		new->sl = hdr->sl;
		new->multicast = multicast;
		if (cmpxchg(&meter->next, NULL, new))
			kfree(new);
	}
	return meter;
}

/* Lets each CPU count by itself. Returns NULL if there is no memory for that. */
struct softib_tally __percpu *softib_meter_spread(struct softib_meter *meter)
{
	struct softib_tally __percpu *shares;

	if (!READ_ONCE(meter->shares)) {
		shares = alloc_percpu_gfp(struct softib_tally, COUNTER_GFP);
		if (cmpxchg(&meter->shares, NULL, shares))
			free_percpu(shares);
	}
	return READ_ONCE(meter->shares);
}

static struct softib_tally meter_read(const struct softib_meter *meter)
{
	struct softib_tally sum = { atomic64_read(&meter->packets), atomic64_read(&meter->bytes) };
	struct softib_tally __percpu *shares = READ_ONCE(meter->shares);
	int cpu;

	if (!shares)
		return sum;
	for_each_possible_cpu(cpu) {
		sum.packets += READ_ONCE(per_cpu_ptr(shares, cpu)->packets);
		sum.bytes += READ_ONCE(per_cpu_ptr(shares, cpu)->bytes);
	}
	return sum;
}

static void meters_destroy(struct softib_meter *first)
{
	struct softib_meter *meter, *next;

	for (meter = first; meter; meter = next) {
		next = meter->next;
		free_percpu(meter->shares);
		if (meter != first)
			kfree(meter);
	}
}

void softib_counters_destroy(struct softib_port_counters *counters)
{
	meters_destroy(&counters->meters[SOFTIB_XMIT]);
	meters_destroy(&counters->meters[SOFTIB_RCV]);
	kfree(counters->presets);
}

/* Returns what a traffic counter would show if it had never been set. This needs no lock. */
u64 softib_counter_metered(const struct softib_port_counters *counters, enum softib_counter counter)
{
	const struct softib_meter *meter;
	u64 sum = 0;

	for_each_meter(meter, counters, sums[counter].direction) {
		if (sums[counter].words)
			sum += meter_read(meter).bytes / WORD_BYTES;
		else if (meter->multicast ? sums[counter].multicast : sums[counter].unicast)
			sum += meter_read(meter).packets;
	}
	return sum;
}

static u64 add_saturating(u64 a, u64 b)
{
	return a + min(b, U64_MAX - a);
}

u64 softib_counter_read(const struct softib_port_counters *counters, enum softib_counter counter)
{
	struct softib_preset preset = {};

	if (counter >= SOFTIB_TRAFFIC_COUNTERS)
		return (u32)atomic_read(&counters->errors[counter - SOFTIB_TRAFFIC_COUNTERS]);
	if (counters->presets)
		preset = counters->presets[counter];
	return add_saturating(preset.value,
			      softib_counter_metered(counters, counter) - preset.metered);
}

/* Counters stop at their largest value. An attribute's field may be narrower still. */
int softib_counter_set(struct softib_port_counters *counters, enum softib_counter counter,
		       u64 value)
{
	const u64 most = counter == SOFTIB_XMIT_WAIT ? U32_MAX : SOFTIB_ERROR_COUNTER_MAX;

	if (counter >= SOFTIB_TRAFFIC_COUNTERS) {
		atomic_set(&counters->errors[counter - SOFTIB_TRAFFIC_COUNTERS], min(value, most));
		return 0;
	}
	if (!counters->presets)
		counters->presets = kcalloc(SOFTIB_TRAFFIC_COUNTERS, sizeof(*counters->presets),
					    COUNTER_GFP);
	if (!counters->presets)
		return -ENOMEM;
	counters->presets[counter].value = value;
	counters->presets[counter].metered = softib_counter_metered(counters, counter);
	return 0;
}

int softib_counter_add(struct softib_port_counters *counters, enum softib_counter counter,
		       u64 amount)
{
	return softib_counter_set(counters, counter,
				  add_saturating(softib_counter_read(counters, counter), amount));
}

/* Adds to PortXmitWait, under the pacing lock. If a manager resets it just then, the reset wins. */
void softib_count_wait(struct softib_port_counters *counters, u64 ticks)
{
	atomic_t *wait = &counters->errors[SOFTIB_XMIT_WAIT - SOFTIB_TRAFFIC_COUNTERS];
	u32 old = atomic_read(wait);

	atomic_cmpxchg(wait, old, min_t(u64, old + ticks, U32_MAX));
	WRITE_ONCE(counters->waited, counters->waited + ticks);
}

/* Returns one SL's counter of PortXmitDataSL or PortRcvDataSL, after any reset. */
u64 softib_sl_words(struct softib_port_counters *counters, enum softib_direction direction, u8 sl,
		    bool reset)
{
	struct softib_meter *meter;
	u64 bytes = 0;

	for_each_meter(meter, counters, direction) {
		if (meter->sl == sl && reset)
			meter->sl_reset = meter_read(meter).bytes;
		else if (meter->sl == sl)
			bytes += meter_read(meter).bytes - meter->sl_reset;
	}
	return bytes / WORD_BYTES;
}
