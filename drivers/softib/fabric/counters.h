/* SPDX-License-Identifier: GPL-2.0 */
/* A port's performance counters. Only counting needs no lock. Compiles in user space. */
#ifndef SOFTIB_FABRIC_COUNTERS_H
#define SOFTIB_FABRIC_COUNTERS_H

#include <linux/atomic.h>
#include <linux/percpu.h>
#include <linux/types.h>
#include <softib/counters.h>

#define SOFTIB_TRAFFIC_COUNTERS		SOFTIB_SYMBOL_ERRORS
#define SOFTIB_ERROR_COUNTER_MAX	0xffff
#define SOFTIB_SLS			16

/* What one CPU has moved on the direct path, which is all unicast */
struct softib_direct_traffic {
	u64 packets;
	u64 bytes;
};

/* These only grow: a reset records their values, and so races with nothing. */
struct softib_traffic {
	atomic64_t bytes;
	atomic64_t unicast;
	atomic64_t multicast;
	struct softib_traffic_detail *detail;	/* NULL until it is needed, as on most ports */
};

/* SL 0 has all the bytes that no other has, so that counting them costs nothing. */
struct softib_traffic_detail {
	struct softib_direct_traffic __percpu *direct;	/* to be added; NULL without a route */
	atomic64_t sl_bytes[SOFTIB_SLS];
	u64 at_reset[SOFTIB_SLS];
};

/**
 * struct softib_traffic_offsets - what was added to each traffic counter when it was last set
 * @value: modulo 2^64
 * @raised: a bit for each value that stands for a positive number
 */
struct softib_traffic_offsets {
	u64 value[SOFTIB_TRAFFIC_COUNTERS];
	u8 raised;
};

/**
 * struct softib_port_counters - all that a performance manager can read of a port
 * @xmit: traffic sent since power-on
 * @rcv: traffic received
 * @offsets: NULL until a traffic counter is set
 * @waited: PortXmitWait since power-on, whatever it has been set to. Under the pacing lock.
 * @errors: the other counters
 */
struct softib_port_counters {
	struct softib_traffic xmit, rcv;
	struct softib_traffic_offsets *offsets;
	u64 waited;
	atomic_t errors[SOFTIB_COUNTERS - SOFTIB_TRAFFIC_COUNTERS];
};

static inline void softib_count_error(struct softib_port_counters *counters,
				      enum softib_counter counter)
{
	atomic_add_unless(&counters->errors[counter - SOFTIB_TRAFFIC_COUNTERS], 1,
			  SOFTIB_ERROR_COUNTER_MAX);
}

struct softib_traffic_detail *softib_traffic_prepare_direct(struct softib_traffic *traffic);
u64 softib_traffic_bytes(const struct softib_traffic *traffic);
void softib_traffic_destroy(struct softib_traffic *traffic);
void softib_count_sl(struct softib_traffic *traffic, u8 sl, u32 bytes);
u64 softib_sl_words(struct softib_traffic *traffic, u8 sl, bool reset);
void softib_count_wait(struct softib_port_counters *counters, u64 ticks);
u64 softib_counter_read(const struct softib_port_counters *counters, enum softib_counter counter);
int softib_counter_set(struct softib_port_counters *counters, enum softib_counter counter,
		       u64 value);
int softib_counter_add(struct softib_port_counters *counters, enum softib_counter counter,
		       u64 amount);

#endif /* SOFTIB_FABRIC_COUNTERS_H */
