// SPDX-License-Identifier: GPL-2.0
/* The attributes of a node that stage incidents: its power, and its ports' counters. */
#include "configfs/item.h"
#include "configfs/parse.h"
#include "fabric/error.h"
#include "fabric/state.h"
#include "fabric/topology.h"

static const char *const power_names[] = {
	[SOFTIB_POWER_ON] = "on",
	[SOFTIB_POWER_OFF] = "off",
	[SOFTIB_POWER_HUNG] = "hang",
	[SOFTIB_POWER_FAILED] = "failed",
};

const char *softib_power_name(const struct softib_node *node)
{
	return power_names[node->power];
}

ssize_t softib_show_power(struct config_item *ci, char *page)
{
	struct softib_item *item = to_softib_item(ci);

	return softib_item_require_live(item) ?:
	       sprintf(page, "%s\n", softib_power_name(item->node));
}

int softib_store_power(struct config_item *ci, char *text)
{
	int power = match_string(power_names, SOFTIB_POWER_FAILED, text);
	struct softib_item *item = to_softib_item(ci);

	if (power < 0)
		return softib_errorf(-EINVAL, "power is on, off or hang, not \"%s\"", text);
	return softib_item_require_live(item) ?: softib_item_set_power(item, power);
}

static int find_counter(const char *name)
{
	int counter;

	for (counter = 0; counter < SOFTIB_COUNTERS; counter++)
		if (!strcasecmp(name, softib_counter_name(counter)))
			return counter;
	return softib_errorf(-EINVAL, "no counter is named %s", name);
}

static int change_counter(struct softib_port *port, char *text)
{
	char *name = strsep(&text, "="), *plus = strchr(name, '+');
	int counter, err;
	u64 value;

	if (!text || (plus && plus[1]))
		return softib_errorf(-EINVAL, "expected NAME=VALUE or NAME+=VALUE");
	if (plus)
		*plus = '\0';
	counter = find_counter(name);
	err = counter < 0 ? counter : softib_parse_number(text, name, 0, U64_MAX, &value);
	if (err)
		return err;

	spin_lock_irq(&softib_state_lock);
	err = (plus ? softib_counter_add : softib_counter_set)(&port->counters, counter, value);
	spin_unlock_irq(&softib_state_lock);
	return err;
}

int softib_store_counter(struct config_item *ci, char *text)
{
	struct softib_item *item = to_softib_item(ci);
	struct softib_port *port;
	char *words[2];
	int err;

	err = softib_item_require_live(item) ?:
	      softib_parse_words(text, words, 2, 2, "PORT NAME=VALUE, or PORT NAME+=VALUE");
	if (err)
		return err;
	if (softib_node_is_switch(item->node) && !strcmp(words[0], "0"))
		port = softib_node_port(item->node, 0);
	else
		port = softib_topology_port(item->node, words[0]);
	return PTR_ERR_OR_ZERO(port) ?: change_counter(port, words[1]);
}
