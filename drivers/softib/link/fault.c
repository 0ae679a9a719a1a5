// SPDX-License-Identifier: GPL-2.0
/*
 * A bad cable. For each kind of harm it draws the distance to the next hit, so that the packets
 * before that one cost a subtraction, and are not even encoded.
 */
#include <linux/hash.h>
#include <linux/math64.h>
#include <linux/prandom.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <softib/compat.h>

#include "link/cable.h"
#include "link/fault.h"
#include "link/packet.h"

/* One direction can have this many packets in flight. */
#define IN_FLIGHT_MAX	8192
/* A reordered packet waits this long for another to overtake it. */
#define OVERTAKE_US	5000
/* The distance to a hit has at most this many bits. */
#define MAX_HIT_ORDER	63
/* Each harm of a rare fault hits at most one in this many full-sized packets. */
#define RARE_PACKETS	10000

/*
 * One kind of harm in one direction. Each has a random sequence of its own, so that a packet's
 * fate depends only on the seed and on what went that way before it, and not on other settings.
 */
struct hazard {
	struct rnd_state random;
	u64 chance;	/* that one packet or bit is hit, in parts of 2^64 */
	u64 distance;	/* the packets or bits that pass before the next hit */
};

struct direction {
	struct hazard drop, corrupt, duplicate, reorder, bit_error;
	struct list_head delayed;		/* the packets in flight, soonest first */
	u32 in_flight;
	struct softib_packet *overtaken;	/* a packet that waits for the next one */
};

struct softib_fault {
	/* Guards the settings, the directions, @wake_at and @stopped. */
	spinlock_t lock;
	u64 settings[SOFTIB_FAULT_SETTINGS];
	struct direction directions[2];
	ktime_t wake_at;
	bool stopped;

	struct hrtimer timer;
	struct work_struct work;
	struct softib_cable *cable;
	softib_fault_release_fn *release;
};

/*
 * Draws from the geometric distribution: the largest n for which n misses in a row are likelier
 * than a random number. It finds n's bits from the top, as the kernel has no logarithm of reals.
 */
static u64 hazard_draw(struct hazard *hazard)
{
	u64 misses[MAX_HIT_ORDER];	/* [i] is the chance of 2^i misses in a row */
	u64 luck, odds = ~hazard->chance, distance = 0;
	unsigned int i;

	luck = (u64)prandom_u32_state(&hazard->random) << 32;
	luck |= prandom_u32_state(&hazard->random);
	for (i = 0; i < ARRAY_SIZE(misses) && odds > luck; i++) {
		misses[i] = odds;
		odds = mul_u64_u64_shr(odds, odds, 64);
	}
	for (odds = U64_MAX; i--;) {
		u64 further = mul_u64_u64_shr(odds, misses[i], 64);

		if (further > luck) {
			odds = further;
			distance += BIT_ULL(i);
		}
	}
	return distance;
}

static bool hazard_spares(const struct hazard *hazard, u64 count)
{
	return !hazard->chance || hazard->distance >= count;
}

/* Returns whether any of the next @count packets or bits is hit. */
static bool hazard_hits(struct hazard *hazard, u32 count)
{
	if (hazard_spares(hazard, count)) {
		hazard->distance -= count;
		return false;
	}
	hazard->distance = hazard_draw(hazard);
	return true;
}

/* Starts a hazard that hits @parts in @whole. Its sequence is seeded from @seeds. */
static void hazard_start(struct hazard *hazard, u64 parts, u64 whole, u64 *seeds)
{
	*seeds = (*seeds + 1) * GOLDEN_RATIO_64;
	prandom_seed_state(&hazard->random, *seeds);
	/* The generator's first outputs follow its seed closely, so they are thrown away. */
	for (int i = 0; i < 16; i++)
		prandom_u32_state(&hazard->random);
	hazard->chance = mul_u64_u64_div_u64(parts, U64_MAX, whole);
	hazard->distance = hazard_draw(hazard);
}

static void flip_bit(struct softib_packet *packet, struct hazard *hazard)
{
	u32 bit;

	softib_packet_encode(packet);
	bit = reciprocal_scale(prandom_u32_state(&hazard->random),
			       packet->wire_len * BITS_PER_BYTE);
	packet->wire[bit / BITS_PER_BYTE] ^= BIT(bit % BITS_PER_BYTE);
	packet->undecoded = true;
}

static void wake_by(struct softib_fault *fault, ktime_t due)
{
	lockdep_assert_held(&fault->lock);
	if (due >= fault->wake_at || fault->stopped)
		return;
	fault->wake_at = due;
	hrtimer_start(&fault->timer, due, HRTIMER_MODE_ABS);
}

static void fault_pass(struct softib_fault *fault, struct direction *dir,
		       struct softib_packet *packet, struct list_head *survivors)
{
	u64 delay = fault->settings[SOFTIB_FAULT_DELAY];

	if (!delay) {
		list_add_tail(&packet->link, survivors);
		return;
	}
	packet->due = ktime_add_us(ktime_get(), delay);
	list_add_tail(&packet->link, &dir->delayed);
	dir->in_flight++;
	wake_by(fault, packet->due);
}

static void pass_overtaken(struct softib_fault *fault, struct direction *dir,
			   struct list_head *survivors)
{
	if (dir->overtaken)
		fault_pass(fault, dir, dir->overtaken, survivors);
	dir->overtaken = NULL;
}

static void meet_fate(struct softib_fault *fault, struct direction *dir,
		      struct softib_packet *packet, struct list_head *survivors)
{
	const u32 bytes = packet->wire ? packet->wire_len :
					 softib_packet_bytes(&packet->hdr) + SOFTIB_VCRC_BYTES;
	const bool bit_error = hazard_hits(&dir->bit_error, bytes * BITS_PER_BYTE);
	const bool duplicate = hazard_hits(&dir->duplicate, 1);
	const bool corrupt = hazard_hits(&dir->corrupt, 1);
	const bool reorder = hazard_hits(&dir->reorder, 1);
	struct softib_packet *twin;

	if (hazard_hits(&dir->drop, 1)) {
		softib_packet_free(packet);
		return;
	}
	if (duplicate) {
		softib_packet_encode(packet);
		twin = softib_packet_from_wire(packet->wire, packet->wire_len, packet->hops);
		if (twin)
			fault_pass(fault, dir, twin, survivors);
	}
	if (corrupt || bit_error)
		flip_bit(packet, corrupt ? &dir->corrupt : &dir->bit_error);

	if (reorder && !dir->overtaken) {
		packet->due = ktime_add_us(ktime_get(), OVERTAKE_US);
		dir->overtaken = packet;
		wake_by(fault, packet->due);
		return;
	}
	fault_pass(fault, dir, packet, survivors);
	pass_overtaken(fault, dir, survivors);
}

/**
 * softib_fault_apply() - put a packet through a bad cable
 * @fault: the cable's fault
 * @to: the end for which the packet is bound
 * @packet: the packet, which is taken
 * @survivors: receives what comes out at once. The rest goes to the release function.
 *
 * Return: false if the packet was lost only because the cable is full.
 */
bool softib_fault_apply(struct softib_fault *fault, unsigned int to, struct softib_packet *packet,
			struct list_head *survivors)
{
	struct direction *dir = &fault->directions[to];
	unsigned long flags;
	bool has_room;

	spin_lock_irqsave(&fault->lock, flags);
	has_room = !fault->stopped && dir->in_flight < IN_FLIGHT_MAX;
	if (has_room)
		meet_fate(fault, dir, packet, survivors);
	else
		softib_packet_free(packet);
	spin_unlock_irqrestore(&fault->lock, flags);
	return has_room;
}

/*
 * Lets so many packets, of @bytes from LRH to ICRC in all, pass towards the end @to unseen, unless
 * one of them would be hit. They use up the same distances as they would one by one.
 */
bool softib_fault_spares(struct softib_fault *fault, unsigned int to, u32 packets, u32 bytes)
{
	const u32 bits = (bytes + packets * SOFTIB_VCRC_BYTES) * BITS_PER_BYTE;
	struct direction *dir = &fault->directions[to];
	unsigned long flags;
	bool spared;

	spin_lock_irqsave(&fault->lock, flags);
	spared = !dir->overtaken && hazard_spares(&dir->bit_error, bits) &&
		 hazard_spares(&dir->drop, packets) && hazard_spares(&dir->corrupt, packets) &&
		 hazard_spares(&dir->duplicate, packets) && hazard_spares(&dir->reorder, packets);
	if (spared) {
		dir->bit_error.distance -= bits;
		dir->drop.distance -= packets;
		dir->corrupt.distance -= packets;
		dir->duplicate.distance -= packets;
		dir->reorder.distance -= packets;
	}
	spin_unlock_irqrestore(&fault->lock, flags);
	return spared;
}

/* Collects what is due by @now, and sets the timer for the rest. */
static void take_due(struct softib_fault *fault, struct direction *dir, ktime_t now,
		     struct list_head *due)
{
	struct softib_packet *packet, *next;

	if (dir->overtaken && dir->overtaken->due > now)
		wake_by(fault, dir->overtaken->due);
	else
		pass_overtaken(fault, dir, due);

	list_for_each_entry_safe(packet, next, &dir->delayed, link) {
		if (packet->due > now) {
			wake_by(fault, packet->due);
			break;
		}
		list_move_tail(&packet->link, due);
		dir->in_flight--;
	}
}

static void release_due(struct work_struct *work)
{
	struct softib_fault *fault = container_of(work, struct softib_fault, work);
	struct list_head due[ARRAY_SIZE(fault->directions)];
	struct softib_packet *packet, *next;
	unsigned int to;

	spin_lock_irq(&fault->lock);
	fault->wake_at = KTIME_MAX;
	for (to = 0; to < ARRAY_SIZE(due); to++) {
		INIT_LIST_HEAD(&due[to]);
		take_due(fault, &fault->directions[to], ktime_get(), &due[to]);
	}
	spin_unlock_irq(&fault->lock);

	for (to = 0; to < ARRAY_SIZE(due); to++) {
		list_for_each_entry_safe(packet, next, &due[to], link) {
			fault->release(fault->cable, to, packet);
			cond_resched();
		}
	}
}

static enum hrtimer_restart fault_wake(struct hrtimer *timer)
{
	queue_work(softib_fabric_wq, &container_of(timer, struct softib_fault, timer)->work);
	return HRTIMER_NORESTART;
}

/* Makes a fault that does nothing yet, or returns NULL. Stop it, wait for RCU, and kfree() it. */
struct softib_fault *softib_fault_create(struct softib_cable *cable,
					 softib_fault_release_fn *release)
{
	struct softib_fault *fault = kzalloc(sizeof(*fault), GFP_KERNEL);
	unsigned int to;

	if (!fault)
		return NULL;
	spin_lock_init(&fault->lock);
	for (to = 0; to < ARRAY_SIZE(fault->directions); to++)
		INIT_LIST_HEAD(&fault->directions[to].delayed);
	fault->wake_at = KTIME_MAX;
	hrtimer_setup(&fault->timer, fault_wake, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	INIT_WORK(&fault->work, release_due);
	fault->cable = cable;
	fault->release = release;
	return fault;
}

/* Drops what is in flight, and everything that comes later. Sleeps. */
void softib_fault_stop(struct softib_fault *fault)
{
	unsigned int to;

	spin_lock_irq(&fault->lock);
	fault->stopped = true;
	spin_unlock_irq(&fault->lock);

	hrtimer_cancel(&fault->timer);
	cancel_work_sync(&fault->work);
	for (to = 0; to < ARRAY_SIZE(fault->directions); to++) {
		softib_packet_free_list(&fault->directions[to].delayed);
		softib_packet_free(fault->directions[to].overtaken);
	}
}

/* Returns 0 if @fault is NULL. The caller keeps the setting from changing. */
u64 softib_fault_get(const struct softib_fault *fault, enum softib_fault_setting setting)
{
	return fault ? fault->settings[setting] : 0;
}

static void restart_direction(struct softib_fault *fault, unsigned int to, bool hurry, u64 *seeds)
{
	struct direction *dir = &fault->directions[to];
	const u64 *set = fault->settings;
	struct softib_packet *packet;

	hazard_start(&dir->drop, set[SOFTIB_FAULT_DROP], SOFTIB_FAULT_CERTAIN, seeds);
	hazard_start(&dir->corrupt, set[SOFTIB_FAULT_CORRUPT], SOFTIB_FAULT_CERTAIN, seeds);
	hazard_start(&dir->duplicate, set[SOFTIB_FAULT_DUPLICATE], SOFTIB_FAULT_CERTAIN, seeds);
	hazard_start(&dir->reorder, set[SOFTIB_FAULT_REORDER], SOFTIB_FAULT_CERTAIN, seeds);
	hazard_start(&dir->bit_error, set[softib_fault_ber_at(to)], SOFTIB_BER_CERTAIN, seeds);

	if (dir->overtaken)
		dir->overtaken->due = 0;
	if (hurry)
		list_for_each_entry(packet, &dir->delayed, link)
			packet->due = 0;
}

/*
 * Changes a setting, and starts the random sequences again. If the delay is shortened, packets in
 * flight arrive before this returns, so that none is still held once the cable is free of faults.
 */
void softib_fault_set(struct softib_fault *fault, enum softib_fault_setting setting, u64 value)
{
	bool hurry = setting == SOFTIB_FAULT_DELAY && value < fault->settings[setting];
	unsigned int to;
	u64 seeds;

	spin_lock_irq(&fault->lock);
	fault->settings[setting] = value;
	seeds = fault->settings[SOFTIB_FAULT_SEED];
	for (to = 0; to < ARRAY_SIZE(fault->directions); to++)
		restart_direction(fault, to, hurry, &seeds);
	spin_unlock_irq(&fault->lock);

	queue_work(softib_fabric_wq, &fault->work);
	flush_work(&fault->work);
}

/* Returns whether any setting but the seed is not 0. */
bool softib_fault_is_active(const struct softib_fault *fault)
{
	return memchr_inv(fault->settings, 0, SOFTIB_FAULT_SEED * sizeof(*fault->settings));
}

/*
 * Returns whether the direct path may carry the packets between two hits. With frequent hits, going
 * from one path to the other would cost more than it saves.
 */
bool softib_fault_is_rare(struct softib_fault *fault)
{
	const u64 rare_bits = (u64)RARE_PACKETS * SOFTIB_MAX_MTU * BITS_PER_BYTE;
	const u64 *set = fault->settings;
	unsigned long flags;
	u64 packets, bits;
	bool delays;

	spin_lock_irqsave(&fault->lock, flags);
	packets = max(set[SOFTIB_FAULT_DROP], set[SOFTIB_FAULT_CORRUPT]);
	packets = max3(packets, set[SOFTIB_FAULT_DUPLICATE], set[SOFTIB_FAULT_REORDER]);
	bits = max(set[SOFTIB_FAULT_BER_0], set[SOFTIB_FAULT_BER_1]);
	delays = set[SOFTIB_FAULT_DELAY];
	spin_unlock_irqrestore(&fault->lock, flags);
	return !delays && packets <= SOFTIB_FAULT_CERTAIN / RARE_PACKETS &&
	       bits <= SOFTIB_BER_CERTAIN / rare_bits;
}
