/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The asynchronous events of one QP, CQ or SRQ. They arise inside verbs and under
 * our locks, where a kernel consumer's handler must not run: it may call a verb.
 */
#ifndef SOFTIB_QUEUE_EVENT_H
#define SOFTIB_QUEUE_EVENT_H

#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

struct softib_events {
	void (*deliver)(struct softib_events *events, enum ib_event_type type);
	struct workqueue_struct *wq;	/* NULL for a user's object, whose handler only queues */
	struct work_struct work;
	unsigned long pending;		/* BIT(enum ib_event_type) */
};

void softib_events_init(struct softib_events *events, struct workqueue_struct *wq,
			void (*deliver)(struct softib_events *events, enum ib_event_type type));
void softib_events_raise(struct softib_events *events, enum ib_event_type type);

/* Call when nothing can raise another. */
static inline void softib_events_stop(struct softib_events *events)
{
	cancel_work_sync(&events->work);
}

#endif /* SOFTIB_QUEUE_EVENT_H */
