/* SPDX-License-Identifier: GPL-2.0 */
/* Packets that wait for a QP's requester or responder to run. */
#ifndef SOFTIB_TRANSPORT_INBOX_H
#define SOFTIB_TRANSPORT_INBOX_H

#include <linux/list.h>
#include <linux/spinlock.h>

#include "mgmt/client.h"
#include "transport/segment.h"

struct softib_inbox {
	spinlock_t lock;	/* guards what follows; a leaf */
	struct list_head packets;
	u32 bytes;
};

static inline bool softib_inbox_empty(const struct softib_inbox *inbox)
{
	return !READ_ONCE(inbox->bytes);
}

void softib_inbox_init(struct softib_inbox *inbox);
bool softib_inbox_add(struct softib_inbox *inbox, struct softib_packet *packet);
void softib_inbox_drain(struct softib_inbox *inbox,
			void (*handle)(void *context, struct softib_segment *segment),
			void *context);

#endif /* SOFTIB_TRANSPORT_INBOX_H */
