/* SPDX-License-Identifier: GPL-2.0 */
/* What a bad cable does to packets. */
#ifndef SOFTIB_LINK_FAULT_H
#define SOFTIB_LINK_FAULT_H

#include <linux/time64.h>
#include <linux/types.h>

#define SOFTIB_FAULT_CERTAIN	1000000
#define SOFTIB_BER_CERTAIN	1000000000000000000ULL
#define SOFTIB_MAX_BER		(SOFTIB_BER_CERTAIN / 1000)
#define SOFTIB_MAX_DELAY_US	(60 * USEC_PER_SEC)

struct softib_cable;
struct softib_fault;
struct softib_packet;

enum softib_fault_setting {
	/* These four are shares of the packets, in parts of SOFTIB_FAULT_CERTAIN. */
	SOFTIB_FAULT_DROP,
	SOFTIB_FAULT_CORRUPT,
	SOFTIB_FAULT_DUPLICATE,
	SOFTIB_FAULT_REORDER,
	/* These two are shares of the bits that each end receives, of SOFTIB_BER_CERTAIN. */
	SOFTIB_FAULT_BER_0,
	SOFTIB_FAULT_BER_1,
	SOFTIB_FAULT_DELAY,	/* in microseconds */
	SOFTIB_FAULT_SEED,
	SOFTIB_FAULT_SETTINGS,
};

static inline enum softib_fault_setting softib_fault_ber_at(unsigned int end)
{
	return end ? SOFTIB_FAULT_BER_1 : SOFTIB_FAULT_BER_0;
}

typedef void softib_fault_release_fn(struct softib_cable *cable, unsigned int to,
				     struct softib_packet *packet);

struct softib_fault *softib_fault_create(struct softib_cable *cable,
					 softib_fault_release_fn *release);
void softib_fault_stop(struct softib_fault *fault);
u64 softib_fault_get(const struct softib_fault *fault, enum softib_fault_setting setting);
void softib_fault_set(struct softib_fault *fault, enum softib_fault_setting setting, u64 value);
bool softib_fault_is_active(const struct softib_fault *fault);
bool softib_fault_is_rare(struct softib_fault *fault);
bool softib_fault_spares(struct softib_fault *fault, unsigned int to, u32 packets, u32 bytes);
bool softib_fault_apply(struct softib_fault *fault, unsigned int to, struct softib_packet *packet,
			struct list_head *survivors);

#endif /* SOFTIB_LINK_FAULT_H */
