// SPDX-License-Identifier: GPL-2.0
/* This file parses a node's "inject" attribute. */
#include <softib/inject.h>

#include "configfs/item.h"
#include "fabric/state.h"
#include "fabric/topology.h"
#include "verbs/inject.h"

#define FORM	"event NAME [qp|cq|srq N], completion NAME AFTER [qp N], " \
		"fail NAME AFTER ERRNO, or clear"

static const char *const event_names[] = { SOFTIB_EVENT_NAMES, NULL };
static const char *const status_names[] = { SOFTIB_STATUS_NAMES, NULL };
static const char *const verb_names[] = { SOFTIB_VERB_NAMES, NULL };

static int find_name(const char *const *names, const char *name)
{
	int index = match_string(names, -1, name);

	return index < 0 ? softib_errorf(index, "\"%s\" cannot be injected that way", name) : index;
}

/* Takes two words that name one object of the kind @target, or none. */
static int parse_object(char **words, enum softib_event_target target, u64 *number)
{
	const char *name = softib_target_names[target];

	*number = SOFTIB_ANY_OBJECT;
	if (!words[0])
		return 0;
	if (target == SOFTIB_TARGET_DEVICE)
		return softib_errorf(-EINVAL, "this concerns the whole device");
	if (strcmp(words[0], name) || !words[1] || words[2])
		return softib_errorf(-EINVAL, "this concerns a %s", name);
	return softib_parse_number(words[1], name, 0, SOFTIB_ANY_OBJECT - 1, number);
}

/* Returns whether any link has changed, which brings its own event. */
static bool enable_links(struct softib_node *node, bool enabled)
{
	struct softib_cable *cable;
	struct softib_port *port;
	bool changed = false;

	softib_for_each_port(port, node) {
		cable = softib_port_cable(port);
		if (cable && cable->enabled != enabled) {
			softib_link_enable(cable, enabled);
			changed = true;
		}
	}
	return changed;
}

static int inject_event(struct softib_item *item, char **words)
{
	int type = find_name(event_names, words[0]), err;
	u64 number;

	if (type < 0)
		return type;
	err = parse_object(words + 1, softib_event_target(type), &number);
	if (err)
		return err;
	if (type == IB_EVENT_DEVICE_FATAL)
		return softib_item_set_power(item, SOFTIB_POWER_FAILED);
	if ((type == IB_EVENT_PORT_ACTIVE || type == IB_EVENT_PORT_ERR) &&
	    enable_links(item->node, type == IB_EVENT_PORT_ACTIVE))
		return 0;
	return softib_inject_event(item->hca, type, number);
}

/* A ConnectX resets itself after a fatal error, which takes its link down for a moment. */
static int inject_into_adapter(struct softib_item *item, char **words)
{
	const enum softib_power power = item->node->power;
	int type = -EINVAL;

	if (!strcmp(words[0], "event") && words[1] && !words[2])
		type = match_string(event_names, -1, words[1]);

	if (type == IB_EVENT_DEVICE_FATAL) {
		item->adapter->ops->fail(item->adapter);
		softib_topology_set_power(item->node, SOFTIB_POWER_FAILED);
		softib_topology_set_power(item->node, power);
	} else if (type == IB_EVENT_PORT_ACTIVE || type == IB_EVENT_PORT_ERR) {
		enable_links(item->node, type == IB_EVENT_PORT_ACTIVE);
	} else {
		return softib_errorf(-EOPNOTSUPP,
				     "a ConnectX takes only device_fatal, port_err and port_active");
	}
	return 0;
}

static int inject_completion(struct softib_item *item, char **words)
{
	int index = find_name(status_names, words[0]), err;
	u64 after, qpn;

	if (index < 0)
		return index;
	err = softib_parse_number(words[1], "AFTER", 0, U32_MAX, &after);
	if (!err)
		err = parse_object(words + 2, SOFTIB_TARGET_QP, &qpn);
	return err ?: softib_inject_status(item->hca, index + 1, qpn, after);
}

static int inject_failure(struct softib_item *item, char **words)
{
	int verb = find_name(verb_names, words[0]), err;
	u64 after, error;

	if (verb < 0)
		return verb;
	err = softib_parse_number(words[1], "AFTER", 0, U32_MAX, &after);
	/* Those beyond EHWPOISON are the kernel's own, and some restart the call. */
	if (!err)
		err = softib_parse_number(words[2], "ERRNO", 1, EHWPOISON, &error);
	if (!err)
		softib_inject_failure(item->hca, verb, error, after);
	return err;
}

int softib_store_inject(struct config_item *ci, char *text)
{
	struct softib_item *item = to_softib_item(ci);
	char *words[6] = {};
	int err;

	err = softib_parse_words(text, words, 1, ARRAY_SIZE(words) - 1, FORM);
	if (err)
		return err;
	if (item->adapter)
		return inject_into_adapter(item, words);
	if (!item->hca)
		return softib_errorf(-ENODEV, "%s is not attached, or is off",
				     softib_item_name(item));
	if (!strcmp(words[0], "event") && words[1])
		return inject_event(item, words + 1);
	if (!strcmp(words[0], "completion") && words[2])
		return inject_completion(item, words + 1);
	if (!strcmp(words[0], "fail") && words[3] && !words[4])
		return inject_failure(item, words + 1);
	if (strcmp(words[0], "clear") || words[1])
		return softib_errorf(-EINVAL, "expected " FORM);
	softib_inject_failure(item->hca, 0, 0, 0);
	return softib_inject_status(item->hca, 0, SOFTIB_ANY_OBJECT, 0);
}
