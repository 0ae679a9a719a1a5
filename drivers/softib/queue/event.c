// SPDX-License-Identifier: GPL-2.0

#include "queue/event.h"

static void deliver_events(struct work_struct *work)
{
	struct softib_events *events = container_of(work, struct softib_events, work);
	unsigned long pending = xchg(&events->pending, 0);
	unsigned int type;

	for_each_set_bit(type, &pending, BITS_PER_LONG)
		events->deliver(events, type);
}

void softib_events_init(struct softib_events *events, struct workqueue_struct *wq,
			void (*deliver)(struct softib_events *events, enum ib_event_type type))
{
	events->deliver = deliver;
	events->wq = wq;
	INIT_WORK(&events->work, deliver_events);
}

void softib_events_raise(struct softib_events *events, enum ib_event_type type)
{
	if (!events->wq) {
		events->deliver(events, type);
		return;
	}
	set_bit(type, &events->pending);
	queue_work(events->wq, &events->work);
}
