// SPDX-License-Identifier: GPL-2.0

#include <linux/bitops.h>

#include "fabric/state.h"

/* state.h says what these guard. */
DEFINE_MUTEX(softib_config_lock);
DEFINE_SPINLOCK(softib_state_lock);

/* Never 0, which marks an empty route. */
atomic64_t softib_generation = ATOMIC64_INIT(1);

u32 softib_port_total;
const struct softib_agent_ops *softib_agents __ro_after_init;

/* Reports the events that were recorded in @port under the lock, now that it is dropped. */
void softib_port_notify(struct softib_port *port)
{
	struct softib_client *client;
	unsigned long events, flags;
	unsigned int event;

	if (!READ_ONCE(port->events))
		return;

	spin_lock_irqsave(&softib_state_lock, flags);
	events = port->events;
	port->events = 0;
	spin_unlock_irqrestore(&softib_state_lock, flags);

	rcu_read_lock();
	client = softib_port_client(port);
	if (client)
		for_each_set_bit(event, &events, BITS_PER_TYPE(port->events))
			client->ops->event(client, port->number, event);
	rcu_read_unlock();
}
