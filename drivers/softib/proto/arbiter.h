/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the data VL that sends next on a port. Pure. */
#ifndef SOFTIB_PROTO_ARBITER_H
#define SOFTIB_PROTO_ARBITER_H

#include <linux/types.h>

#define SOFTIB_DATA_VLS		8
/* The unit of link credits and of arbitration weights */
#define SOFTIB_CREDIT_BYTES	64
#define SOFTIB_VL_ARB_ENTRIES	8
#define SOFTIB_VL_ARB_BYTES	(2 * SOFTIB_VL_ARB_ENTRIES)

/* What the subnet manager has programmed: VLArbitrationTable's bytes, and VLHighLimit. */
struct softib_arbitration {
	u8 low[SOFTIB_VL_ARB_BYTES];
	u8 high[SOFTIB_VL_ARB_BYTES];
	u8 high_limit;
};

/* Whose turn it is in one table, and how much of its weight each entry has left or owes. */
struct softib_arbiter_turn {
	s16 balance[SOFTIB_VL_ARB_ENTRIES];
	u8 entry;
};

/* It starts as all zeroes. */
struct softib_arbiter {
	struct softib_arbiter_turn low, high;
	u32 high_credits;	/* sent since the low table last had a chance */
};

int softib_arbitrate(struct softib_arbiter *arbiter, const struct softib_arbitration *tables,
		     const u8 *ready);

#endif /* SOFTIB_PROTO_ARBITER_H */
