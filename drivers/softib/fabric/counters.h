/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port's performance counters. Counting needs no lock, and everything else is done under
 * softib_state_lock.
 */
#ifndef SOFTIB_FABRIC_COUNTERS_H
#define SOFTIB_FABRIC_COUNTERS_H

#include <linux/atomic.h>
#include <linux/percpu.h>
#include <softib/counters.h>

#include "proto/packet.h"

#define SOFTIB_TRAFFIC_COUNTERS		SOFTIB_SYMBOL_ERRORS
#define SOFTIB_ERROR_COUNTER_MAX	0xffff

enum softib_direction {
	SOFTIB_XMIT,
	SOFTIB_RCV,
	SOFTIB_DIRECTIONS
};

struct softib_tally {
	u64 packets;
	u64 bytes;
};

/**
 * struct softib_meter - the traffic of one kind that has passed a port in one direction
 * @packets: how many packets, besides those in @shares
 * @bytes: their lengths from LRH to ICRC
 * @shares: what each CPU has counted since softib_meter_spread(), or NULL. Most ports carry only
 *          management packets, and are not worth the memory.
 * @next: the meter of another kind of traffic, or NULL
 * @sl_reset: the bytes that had passed when the counter of the SL was last reset
 * @sl: the traffic's service level
 * @multicast: whether the traffic is multicast
 *
 * A packet is counted in exactly one meter, and every traffic counter is a sum over meters.
 * Meters only grow. A reset records where they stood, and so races with nothing.
 */
struct softib_meter {
	atomic64_t packets;
	atomic64_t bytes;
	struct softib_tally __percpu *shares;
	struct softib_meter *next;
	u64 sl_reset;
	u8 sl;
	bool multicast;
};

/**
 * struct softib_port_counters - all that a performance manager can read of a port
 * @meters: for each direction, the first meter. It counts unicast traffic on SL 0.
 * @presets: what each traffic counter was last set to, or NULL if none has been set
 * @waited: PortXmitWait since power-on, whatever it has been set to. The pacing lock guards it.
 * @errors: the counters that do not count traffic
 */
struct softib_port_counters {
	struct softib_meter meters[SOFTIB_DIRECTIONS];
	struct softib_preset *presets;
	u64 waited;
	atomic_t errors[SOFTIB_COUNTERS - SOFTIB_TRAFFIC_COUNTERS];
};

/* Counts traffic, on the direct path and on the packet path alike. */
static inline void softib_tally_add(struct softib_tally __percpu *tally, u32 packets, u32 bytes)
{
	this_cpu_add(tally->packets, packets);
	this_cpu_add(tally->bytes, bytes);
}

static inline void softib_meter_add(struct softib_meter *meter, u32 packets, u32 bytes)
{
	struct softib_tally __percpu *shares = READ_ONCE(meter->shares);

	if (shares) {
		softib_tally_add(shares, packets, bytes);
	} else {
		atomic64_add(packets, &meter->packets);
		atomic64_add(bytes, &meter->bytes);
	}
}

static inline void softib_count_error(struct softib_port_counters *counters,
				      enum softib_counter counter)
{
	atomic_add_unless(&counters->errors[counter - SOFTIB_TRAFFIC_COUNTERS], 1,
			  SOFTIB_ERROR_COUNTER_MAX);
}

struct softib_meter *softib_meter_get(struct softib_port_counters *counters,
				      enum softib_direction direction,
				      const struct softib_hdr *hdr);
struct softib_tally __percpu *softib_meter_spread(struct softib_meter *meter);
void softib_count_wait(struct softib_port_counters *counters, u64 ticks);
void softib_counters_destroy(struct softib_port_counters *counters);

u64 softib_counter_metered(const struct softib_port_counters *counters,
			   enum softib_counter counter);
u64 softib_counter_read(const struct softib_port_counters *counters, enum softib_counter counter);
int softib_counter_set(struct softib_port_counters *counters, enum softib_counter counter,
		       u64 value);
int softib_counter_add(struct softib_port_counters *counters, enum softib_counter counter,
		       u64 amount);
u64 softib_sl_words(struct softib_port_counters *counters, enum softib_direction direction, u8 sl,
		    bool reset);

#endif /* SOFTIB_FABRIC_COUNTERS_H */
