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

struct softib_capture {
	spinlock_t lock;		/* serialises writers, and hides half-written records */
	DECLARE_KFIFO_PTR(ring, u8);	/* the stream's unread bytes */
	u16 lost;			/* packets missed since the last record */
	wait_queue_head_t readable;	/* woken when there is more to read, and at the end */
	const struct softib_port *port;
	struct softib_cable *cable;	/* NULL once the capture has ended */
};

void softib_capture_tap(struct softib_cable *cable, const struct softib_port *port,
			struct softib_packet *packet, enum softib_tap tap);
struct softib_capture *softib_capture_start(struct softib_cable *cable,
					    const struct softib_port *port);
void softib_capture_end(struct softib_capture *capture);
void softib_capture_yield(void);
unsigned int softib_capture_unread(struct softib_capture *capture);

#endif /* SOFTIB_LINK_CAPTURE_H */
