// SPDX-License-Identifier: GPL-2.0
/*
 * A link sends symbols at its full rate even when it has no packets to send. So
 * a receiver with a bit error ratio counts errors as time passes, beside those
 * that link/fault.c puts into real packets.
 */
#include <linux/math64.h>
#include <linux/slab.h>

#include "fabric/cabling.h"
#include "fabric/error.h"

#define BER_PER_GIGABIT		(SOFTIB_BER_CERTAIN / NSEC_PER_SEC)
/* Eight VLs each send a flow control packet of 8 symbols in every 65,536. */
#define FLOW_CONTROL_SHARE	1024

/**
 * struct softib_noise - one receiver's bit errors
 * @link: in the list of all
 * @cable: its cable
 * @end: which end it is
 * @ber: in parts of SOFTIB_BER_CERTAIN
 * @fraction: of an error, left over from earlier seconds, in parts of BER_PER_GIGABIT
 * @unshared: errors that have not yet added up to one in a flow control packet
 */
struct softib_noise {
	struct list_head link;
	struct softib_cable *cable;
	unsigned int end;
	u64 ber;
	u64 fraction;
	u64 unshared;
};

static void noise_tick(struct work_struct *work);

/* Under softib_state_lock */
static LIST_HEAD(receivers);
static DECLARE_DELAYED_WORK(ticker, noise_tick);

static void noise_count_second(struct softib_noise *noise, struct softib_port *port)
{
	u64 parts = noise->fraction + softib_rate_mbps(port->active) / 1000 * noise->ber;
	u64 symbols = div64_u64_rem(parts, BER_PER_GIGABIT, &noise->fraction);
	u64 packets = div64_u64_rem(noise->unshared + symbols, FLOW_CONTROL_SHARE,
				    &noise->unshared);
	struct softib_port_counters *counters = &port->counters;

	softib_counter_add(counters, SOFTIB_SYMBOL_ERRORS, symbols);
	softib_counter_add(counters, SOFTIB_RCV_ERRORS, packets);
	softib_counter_add(counters, SOFTIB_PHYSICAL_ERRORS, packets);

	packets += atomic_xchg(&noise->cable->damaged[noise->end], 0);
	if (packets <= port->phy_error_threshold)
		return;
	softib_count_error(counters, SOFTIB_LINK_RECOVERIES);
	softib_count_error(counters, SOFTIB_INTEGRITY_ERRORS);
	softib_agents->link_integrity(port);
}

static void noise_tick(struct work_struct *work)
{
	struct softib_noise *noise;

	spin_lock_irq(&softib_state_lock);
	list_for_each_entry(noise, &receivers, link) {
		struct softib_port *port = noise->cable->ends[noise->end];

		if (port->state != SOFTIB_LINK_DOWN)
			noise_count_second(noise, port);
	}
	if (!list_empty(&receivers))
		queue_delayed_work(softib_fabric_wq, &ticker, HZ);
	spin_unlock_irq(&softib_state_lock);
}

/* Cannot fail for a @ber of 0. */
int softib_noise_set(struct softib_cable *cable, unsigned int end, u64 ber)
{
	struct softib_noise *old = cable->noise[end], *noise = NULL;

	if (ber) {
		noise = kmalloc(sizeof(*noise), GFP_KERNEL);
		if (!noise)
			return softib_error_no_memory();
		*noise = (struct softib_noise){ .cable = cable, .end = end, .ber = ber };
	} else if (!old) {
		return 0;
	}
	spin_lock_irq(&softib_state_lock);
	if (old)
		list_del(&old->link);
	if (noise) {
		atomic_set(&cable->damaged[end], 0);
		list_add(&noise->link, &receivers);
		queue_delayed_work(softib_fabric_wq, &ticker, HZ);
	}
	spin_unlock_irq(&softib_state_lock);
	cable->noise[end] = noise;
	kfree(old);
	return 0;
}

/* After the last cable is gone. */
void softib_noise_exit(void)
{
	cancel_delayed_work_sync(&ticker);
}
