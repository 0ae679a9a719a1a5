// SPDX-License-Identifier: GPL-2.0
/* The physical link: when the ports at a cable's ends go up and down. */
#include <linux/ktime.h>

#include "fabric/pace/pace.h"
#include "fabric/topology.h"
#include "link/udp.h"

static unsigned int end_count(const struct softib_cable *cable)
{
	return cable->udp ? 1 : 2;
}

static bool is_up(const struct softib_cable *cable)
{
	return cable->ends[0]->state != SOFTIB_LINK_DOWN;
}

static bool is_awake(const struct softib_port *port)
{
	return !port->disabled && softib_power_drives_links(port->node->power);
}

static bool may_train(const struct softib_cable *cable)
{
	return cable->enabled && is_awake(cable->ends[0]) &&
	       (cable->udp || is_awake(cable->ends[1]));
}

/* Returns the rates that the cable's first port has enabled, and that the cable can carry. */
static struct softib_rate offered_rates(const struct softib_cable *cable)
{
	struct softib_rate port = cable->ends[0]->enabled, wire = softib_rates_up_to(cable->limit);

	return (struct softib_rate){ port.width & wire.width, port.speed & wire.speed };
}

static void move_ends(struct softib_cable *cable, enum softib_link_state state)
{
	unsigned int i;

	lockdep_assert_held(&softib_state_lock);
	for (i = 0; i < end_count(cable); i++) {
		struct softib_port *port = cable->ends[i];

		softib_port_set_state(port, state);
		if (state == SOFTIB_LINK_DOWN) {
			softib_count_error(&port->counters, SOFTIB_LINK_DOWNED);
			softib_pace_flush(port);
		}
		if (softib_node_is_switch(port->node)) {
			port->node->port_state_changed = true;
			port->node->change_unread = true;
			softib_agents->link_changed(port->node);
		}
	}
	softib_routes_changed();
}

static void go_down(struct softib_cable *cable)
{
	if (is_up(cable))
		move_ends(cable, SOFTIB_LINK_DOWN);
}

static void go_up(struct softib_cable *cable, struct softib_rate far_end)
{
	struct softib_rate rate;
	unsigned int i;

	if (is_up(cable) || !may_train(cable) ||
	    !softib_rate_agree(&rate, offered_rates(cable), far_end))
		return;
	for (i = 0; i < end_count(cable); i++)
		cable->ends[i]->active = rate;
	move_ends(cable, SOFTIB_LINK_INIT);
}

static void link_retrain(struct softib_cable *cable)
{
	go_down(cable);
	if (cable->udp) {
		softib_training_restart(&cable->training);
		softib_udp_say_hello(cable->udp);
	} else {
		go_up(cable, cable->ends[1]->enabled);
	}
}

/* Reports the events that were recorded in @port under the lock, now that it is dropped. */
static void softib_port_notify(struct softib_port *port)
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

static void notify_ends(struct softib_cable *cable)
{
	unsigned int i;

	for (i = 0; i < end_count(cable); i++)
		softib_port_notify(cable->ends[i]);
}

/* Publishes a new cable in its ports. */
void softib_link_plug(struct softib_cable *cable)
{
	unsigned int i;

	spin_lock_irq(&softib_state_lock);
	for (i = 0; i < end_count(cable); i++) {
		softib_port_set_rate(cable->ends[i], cable->rate);
		rcu_assign_pointer(cable->ends[i]->cable, cable);
	}
	cable->enabled = true;
	cable->limit = cable->rate;
	link_retrain(cable);
	spin_unlock_irq(&softib_state_lock);
}

/* Takes the link down for good. Hellos that arrive afterwards change nothing. */
void softib_link_unplug(struct softib_cable *cable)
{
	unsigned int i;

	spin_lock_irq(&softib_state_lock);
	cable->enabled = false;
	for (i = 0; i < end_count(cable); i++)
		RCU_INIT_POINTER(cable->ends[i]->cable, NULL);
	go_down(cable);
	spin_unlock_irq(&softib_state_lock);
	notify_ends(cable);
}

/* Takes the link down or up as pulling the cable would, whatever its ports' own states are. */
void softib_link_enable(struct softib_cable *cable, bool enabled)
{
	spin_lock_irq(&softib_state_lock);
	if (cable->enabled != enabled) {
		cable->enabled = enabled;
		link_retrain(cable);
	}
	spin_unlock_irq(&softib_state_lock);
	notify_ends(cable);
}

/* Retrains the link, to at most @limit. */
void softib_link_limit(struct softib_cable *cable, struct softib_rate limit)
{
	spin_lock_irq(&softib_state_lock);
	if (memcmp(&cable->limit, &limit, sizeof(limit))) {
		cable->limit = limit;
		link_retrain(cable);
	}
	spin_unlock_irq(&softib_state_lock);
	notify_ends(cable);
}

/* The caller holds softib_state_lock, and calls softib_link_notify() after dropping it. */
void softib_link_retrain(struct softib_port *port)
{
	struct softib_cable *cable;

	cable = rcu_dereference_protected(port->cable, lockdep_is_held(&softib_state_lock));
	if (cable)
		link_retrain(cable);
}

/* Reports the pending events of a port and of its peer. */
void softib_link_notify(struct softib_port *port)
{
	struct softib_cable *cable;

	rcu_read_lock();
	softib_port_notify(port);
	cable = rcu_dereference(port->cable);
	if (cable)
		notify_ends(cable);
	rcu_read_unlock();
}

static u32 now_ms(void)
{
	return ktime_to_ms(ktime_get());
}

/* Takes a hello from the far end of a UDP cable. */
void softib_link_hear(struct softib_cable *cable, const struct softib_hello *hello)
{
	struct softib_training *training = &cable->training;
	unsigned long flags;
	u32 session;

	spin_lock_irqsave(&softib_state_lock, flags);
	if (may_train(cable)) {
		session = training->session;
		if (softib_training_hear(training, hello, now_ms()))
			softib_udp_say_hello(cable->udp);
		if (training->session != session)
			go_down(cable);
		if (training->up)
			go_up(cable, (struct softib_rate){ hello->widths, hello->speeds });
	}
	spin_unlock_irqrestore(&softib_state_lock, flags);
	notify_ends(cable);
}

/* Composes a hello for the far end, and notices if that has fallen silent. */
void softib_link_speak(struct softib_cable *cable, struct softib_hello *hello)
{
	struct softib_training *training = &cable->training;

	*hello = (struct softib_hello){};
	spin_lock_irq(&softib_state_lock);
	if (may_train(cable)) {
		softib_training_expire(training, now_ms());
		if (!training->up)
			go_down(cable);
		hello->session = training->session;
		hello->echo = training->peer;
		hello->widths = offered_rates(cable).width;
		hello->speeds = offered_rates(cable).speed;
	}
	spin_unlock_irq(&softib_state_lock);
	notify_ends(cable);
}
