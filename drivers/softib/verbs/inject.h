/* SPDX-License-Identifier: GPL-2.0 */
/* These are failures on request. */
#ifndef SOFTIB_VERBS_INJECT_H
#define SOFTIB_VERBS_INJECT_H

#include <rdma/ib_verbs.h>

struct softib_hca;

/* This stands in place of the number of a QP, CQ or SRQ. */
#define SOFTIB_ANY_OBJECT	U32_MAX

enum softib_event_target {
	SOFTIB_TARGET_DEVICE,
	SOFTIB_TARGET_QP,
	SOFTIB_TARGET_CQ,
	SOFTIB_TARGET_SRQ,
};

/* An injection is a failure that waits for one work request, or for one verb. */
struct softib_injection {
	spinlock_t lock;	/* guards what follows; a leaf */
	u32 failure;		/* a status or an errno, or 0 for none */
	u32 victim;		/* the QP or the kind of object that counts, or SOFTIB_ANY_OBJECT */
	u32 after;		/* how many are let through first */
};

static inline bool softib_injection_waits(const struct softib_injection *injection)
{
	return unlikely(READ_ONCE(injection->failure));
}

/* Counts a request or a verb, and returns its failure or 0. @possible has a bit for each. */
static inline u32 softib_injection_strike(struct softib_injection *injection, u32 victim,
					  bool only_by_number, u32 possible)
{
	unsigned long flags;
	u32 failure = 0;
	bool chosen;

	spin_lock_irqsave(&injection->lock, flags);
	chosen = injection->victim == victim ||
		 (injection->victim == SOFTIB_ANY_OBJECT && !only_by_number);
	if (chosen && possible & BIT(injection->failure % BITS_PER_TYPE(possible)) &&
	    !injection->after--) {
		failure = injection->failure;
		WRITE_ONCE(injection->failure, 0);
	}
	spin_unlock_irqrestore(&injection->lock, flags);
	return failure;
}

extern const char *const softib_target_names[];

/* These run under softib_config_lock, and record an error with its reason. */
enum softib_event_target softib_event_target(enum ib_event_type type);
int softib_inject_event(struct softib_hca *hca, enum ib_event_type type, u32 number);
int softib_inject_status(struct softib_hca *hca, enum ib_wc_status status, u32 qpn, u32 after);
void softib_inject_failure(struct softib_hca *hca, unsigned int verb, int error, u32 after);

#endif /* SOFTIB_VERBS_INJECT_H */
