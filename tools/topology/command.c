// SPDX-License-Identifier: GPL-2.0
/* ibsim's "do COMMAND" lines. Each becomes actions, or a warning that says why not. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record.h"

#define PERCENT_MAX	100
#define MAX_ACTIONS	TOPOLOGY_MAX_PORTS
#define ALL_PORTS	UINT64_MAX

static bool scan_last_number(const char *at, uint64_t *value)
{
	char *end;

	at = skip_blanks(at);
	errno = 0;
	*value = strtoull(at, &end, 0);
	return *at >= '0' && *at <= '9' && !errno && strchr("#", *skip_blanks(end));
}

/* PortCounters.SymbolErrorCounter=7 */
static const char *parse_counter(const char *at, struct action *action)
{
	const char *name = strchr(at, '.'), *equals = name ? strchr(name, '=') : NULL;
	int counter;

	if (!equals || !scan_last_number(equals + 1, &action->value))
		return "expected ATTRIBUTE.COUNTER=VALUE";
	name = skip_blanks(name + 1);
	counter = counter_from_name(name, strcspn(name, " \t="));
	action->counter = counter;
	return counter < 0 ? "softib keeps no such counter" : NULL;
}

/* Fills in all but the port. Returns why it cannot, or NULL. */
static const char *parse_action(struct span verb, const char *at, struct action *action)
{
	if (span_is(verb, "PerformanceSet")) {
		action->kind = ACTION_COUNTER;
		return parse_counter(at, action);
	}
	if (span_is(verb, "Error")) {
		action->kind = ACTION_DROP;
		if (!scan_last_number(at, &action->value) || action->value > PERCENT_MAX)
			return "expected a rate from 0 to 100, and no attribute";
		action->value *= PPM_PER_PERCENT;
		return NULL;
	}
	action->kind = ACTION_LINK;
	action->value = span_is(verb, "ReLink");
	return NULL;
}

static const char *parse_target(const struct topology *topo, const char **at, struct node **node,
				uint64_t *number)
{
	char id[NODE_ID_MAX + 2];
	struct span name;

	*number = ALL_PORTS;
	if (!scan_quoted(at, &name) ||
	    (scan_literal(at, "[") && !(scan_decimal(at, number) && scan_literal(at, "]"))))
		return "expected \"NODE\" or \"NODE\"[PORT]";
	snprintf(id, sizeof(id), "%.*s", (int)name.len, name.start);
	*node = topology_find_id(topo, id);
	if (!*node)
		return "no node has that id";
	if (*number != ALL_PORTS &&
	    (*number > (*node)->num_ports || (!*number && (*node)->type != NODE_SWITCH)))
		return "the node has no such port";
	return NULL;
}

static int add_action(struct topology *topo, struct action action, unsigned int number,
		      struct diag *diag)
{
	struct action *actions;

	if (topo->num_actions == MAX_ACTIONS)
		return diag_error(diag, number, "commands for more ports than the limit of %d",
				  MAX_ACTIONS);
	actions = array_grow(topo->actions, topo->num_actions, sizeof(*actions));
	if (!actions)
		return diag_no_memory(diag);
	topo->actions = actions;
	actions[topo->num_actions++] = action;
	return 0;
}

static bool is_obeyed(struct span verb)
{
	return span_is(verb, "PerformanceSet") || span_is(verb, "Error") ||
	       span_is(verb, "Unlink") || span_is(verb, "ReLink");
}

/* Takes what follows the "do" of line @number, once all cables are known. */
int record_add_command(struct topology *topo, const char *text, unsigned int number,
		       struct diag *diag)
{
	const char *problem = "only PerformanceSet, Error, Unlink and ReLink are obeyed";
	const char *at = text;
	unsigned int before = topo->num_actions;
	struct action action = {};
	struct node *node = NULL;
	struct span verb;
	uint64_t port;

	if (scan_word(&at, &verb) && is_obeyed(verb))
		problem = parse_target(topo, &at, &node, &port) ?: parse_action(verb, at, &action);
	for (unsigned int i = 0; !problem && i <= node->num_ports; i++) {
		action.port = &node->ports[i];
		if ((port == i || (port == ALL_PORTS && i)) &&
		    (action.port->peer || action.kind == ACTION_COUNTER) &&
		    add_action(topo, action, number, diag))
			return -1;
	}
	if (topo->num_actions == before)
		diag_warn(diag, number, "\"do %.*s\" is ignored: %s", QUOTED_TEXT_MAX, text,
			  problem ?: "it names no cable");
	return 0;
}
