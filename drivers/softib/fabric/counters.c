// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/kernel.h>

#include "fabric/counters.h"

static u64 traffic_since_power_on(const struct softib_port_counters *counters,
				  enum softib_counter counter)
{
	const struct softib_traffic *traffic = counter % 2 ? &counters->rcv : &counters->xmit;

	switch (counter) {
	case SOFTIB_XMIT_WORDS:
	case SOFTIB_RCV_WORDS:
		return (u64)atomic64_read(&traffic->bytes) / 4;
	case SOFTIB_XMIT_PACKETS:
	case SOFTIB_RCV_PACKETS:
		return atomic64_read(&traffic->unicast) + atomic64_read(&traffic->multicast);
	case SOFTIB_XMIT_UNICAST:
	case SOFTIB_RCV_UNICAST:
		return atomic64_read(&traffic->unicast);
	default:
		return atomic64_read(&traffic->multicast);
	}
}

u64 softib_counter_read(const struct softib_port_counters *counters, enum softib_counter counter)
{
	u64 traffic, value;

	if (counter >= SOFTIB_TRAFFIC_COUNTERS)
		return (u32)atomic_read(&counters->errors[counter - SOFTIB_TRAFFIC_COUNTERS]);
	traffic = traffic_since_power_on(counters, counter);
	value = traffic + counters->offsets[counter];
	return counters->raised & BIT(counter) && value < traffic ? U64_MAX : value;
}

/* Counters stop at their largest value. An attribute's field may be narrower still. */
void softib_counter_set(struct softib_port_counters *counters, enum softib_counter counter,
			u64 value)
{
	u64 most = counter == SOFTIB_XMIT_WAIT ? U32_MAX : SOFTIB_ERROR_COUNTER_MAX, traffic;

	if (counter >= SOFTIB_TRAFFIC_COUNTERS) {
		atomic_set(&counters->errors[counter - SOFTIB_TRAFFIC_COUNTERS], min(value, most));
		return;
	}
	traffic = traffic_since_power_on(counters, counter);
	counters->offsets[counter] = value - traffic;
	counters->raised = (counters->raised & ~BIT(counter)) | (value > traffic) << counter;
}

void softib_counter_add(struct softib_port_counters *counters, enum softib_counter counter,
			u64 amount)
{
	u64 value = softib_counter_read(counters, counter);

	softib_counter_set(counters, counter, value + min(amount, U64_MAX - value));
}
