/* SPDX-License-Identifier: GPL-2.0 */
/* A capture: the packets that one port sends and receives, as a pcap stream in a ring. */
#ifndef SOFTIB_LINK_CAPTURE_H
#define SOFTIB_LINK_CAPTURE_H

#include <linux/kfifo.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "link/cable.h"

struct softib_packet;

enum softib_tap {
	SOFTIB_TAP_SENT,
	SOFTIB_TAP_RECEIVED,
	SOFTIB_TAP_DAMAGED,
};

/**
 * struct softib_capture - one stream
 * @lock: serialises writers, and lets the reader see only whole records
 * @ring: the stream's unread bytes
 * @lost: packets missed since the last record
 * @readable: woken when there is more to read, and at the end
 * @port: the port that it watches
 * @cable: that port's cable, or NULL once it has ended. Written under softib_config_lock.
 */
struct softib_capture {
	spinlock_t lock; /* Interrupt-safe, and a leaf */
	DECLARE_KFIFO_PTR(ring, u8);
	u16 lost;
	wait_queue_head_t readable;
	const struct softib_port *port;
	struct softib_cable *cable;
};

void softib_capture_tap(struct softib_cable *cable, const struct softib_port *port,
			const struct softib_packet *packet, enum softib_tap tap);

struct softib_capture *softib_capture_start(struct softib_cable *cable,
					    const struct softib_port *port);
void softib_capture_end(struct softib_capture *capture);
void softib_capture_free(struct softib_capture *capture);
unsigned int softib_capture_unread(struct softib_capture *capture);

#endif /* SOFTIB_LINK_CAPTURE_H */
