// SPDX-License-Identifier: GPL-2.0

#include <linux/hash.h>
#include <linux/math64.h>
#include <linux/prandom.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <softib/compat.h>

#include "link/cable.h"
#include "link/fault.h"
#include "link/packet.h"

/* Packets that one direction can have in flight. */
#define IN_FLIGHT_MAX	8192
/* How long a reordered packet waits for another to overtake it. */
#define OVERTAKE_US	5000

/**
 * struct direction - one direction of a cable
 * @random: its own sequence, so that a packet's fate depends only on the seed
 *          and on how many went this way before it
 * @delayed: packets in flight, soonest first
 * @in_flight: their number
 * @overtaken: a packet that waits for the next one
 * @ber: the share of its bits that are wrong
 */
struct direction {
	struct rnd_state random;
	struct list_head delayed;
	u32 in_flight;
	struct softib_packet *overtaken;
	u64 ber;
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

/* What befalls one packet. */
struct fate {
	bool drop, corrupt, duplicate, reorder;
	u32 damage;
};

static bool fault_chance(struct direction *dir, u64 parts)
{
	return reciprocal_scale(prandom_u32_state(&dir->random), SOFTIB_FAULT_CERTAIN) < parts;
}

/* Always draws the same amount, so that one setting does not shift the others' victims. */
static struct fate draw_fate(const struct softib_fault *fault, struct direction *dir)
{
	struct fate fate;

	fate.drop = fault_chance(dir, fault->settings[SOFTIB_FAULT_DROP]);
	fate.corrupt = fault_chance(dir, fault->settings[SOFTIB_FAULT_CORRUPT]);
	fate.duplicate = fault_chance(dir, fault->settings[SOFTIB_FAULT_DUPLICATE]);
	fate.reorder = fault_chance(dir, fault->settings[SOFTIB_FAULT_REORDER]);
	fate.damage = prandom_u32_state(&dir->random);
	return fate;
}

static bool has_bit_error(struct direction *dir, const struct softib_packet *packet)
{
	u64 bits = packet->wire_len * BITS_PER_BYTE;

	return dir->ber && prandom_u32_state(&dir->random) <
			   mul_u64_u64_div_u64(bits << 32, dir->ber, SOFTIB_BER_CERTAIN);
}

static void flip_bit(struct softib_packet *packet, u32 random)
{
	u32 bit = reciprocal_scale(random, packet->wire_len * BITS_PER_BYTE);

	packet->wire[bit / BITS_PER_BYTE] ^= BIT(bit % BITS_PER_BYTE);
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
	struct fate fate = draw_fate(fault, dir);
	struct softib_packet *twin = NULL;

	if (fate.drop) {
		softib_packet_free(packet);
		return;
	}
	if (fate.duplicate)
		twin = softib_packet_from_wire(packet->wire, packet->wire_len, packet->hops);
	if (has_bit_error(dir, packet) || fate.corrupt)
		flip_bit(packet, fate.damage);
	if (twin)
		fault_pass(fault, dir, twin, survivors);

	if (fate.reorder && !dir->overtaken) {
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
 * @packet: the packet, in wire form, which is taken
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

/* @fault may be NULL. Callers exclude softib_fault_set(). */
u64 softib_fault_get(const struct softib_fault *fault, enum softib_fault_setting setting)
{
	return fault ? fault->settings[setting] : 0;
}

static void restart_direction(struct direction *dir, u64 seed, bool hurry)
{
	struct softib_packet *packet;
	unsigned int i;

	prandom_seed_state(&dir->random, seed);
	/* The generator's first outputs follow its seed closely. */
	for (i = 0; i < 16; i++)
		prandom_u32_state(&dir->random);

	if (dir->overtaken)
		dir->overtaken->due = 0;
	if (hurry)
		list_for_each_entry(packet, &dir->delayed, link)
			packet->due = 0;
}

/**
 * softib_fault_set() - change a setting, and start the random sequences again
 * @fault: the fault
 * @setting: which setting
 * @value: its new value
 *
 * Packets in flight arrive before this returns if the delay is shortened, so
 * that none is still held once the cable is free of faults.
 */
void softib_fault_set(struct softib_fault *fault, enum softib_fault_setting setting, u64 value)
{
	bool hurry = setting == SOFTIB_FAULT_DELAY && value < fault->settings[setting];
	unsigned int to;
	u64 seed;

	spin_lock_irq(&fault->lock);
	fault->settings[setting] = value;
	seed = fault->settings[SOFTIB_FAULT_SEED];
	for (to = 0; to < ARRAY_SIZE(fault->directions); to++)
		restart_direction(&fault->directions[to], (seed * 2 + to + 1) * GOLDEN_RATIO_64,
				  hurry);
	spin_unlock_irq(&fault->lock);

	queue_work(softib_fabric_wq, &fault->work);
	flush_work(&fault->work);
}

/* Of what arrives at end @to. As for softib_fault_get(). */
u64 softib_fault_ber(const struct softib_fault *fault, unsigned int to)
{
	return fault ? fault->directions[to].ber : 0;
}

void softib_fault_set_ber(struct softib_fault *fault, unsigned int to, u64 ber)
{
	spin_lock_irq(&fault->lock);
	fault->directions[to].ber = ber;
	spin_unlock_irq(&fault->lock);
	softib_fault_set(fault, SOFTIB_FAULT_SEED, fault->settings[SOFTIB_FAULT_SEED]);
}

bool softib_fault_is_active(const struct softib_fault *fault)
{
	return memchr_inv(fault->settings, 0, SOFTIB_FAULT_SEED * sizeof(*fault->settings)) ||
	       fault->directions[0].ber || fault->directions[1].ber;
}
