// SPDX-License-Identifier: GPL-2.0
/*
 * Any subnet manager will do, since this looks only at what it has done. A switch
 * flags each change of its links until the manager has seen it, and the manager
 * has finished when no table leads to a dead port and all that is cabled is Active.
 */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "build.h"
#include "configfs.h"
#include "host.h"
#include "network.h"
#include "os/file.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/attach.h"

struct table {
	uint8_t *ports;		/* by LID */
	size_t size;
};

struct survey {
	struct topology live;
	bool *managed;		/* by subnet */
	struct table *tables;	/* by node position */
	char missing[DIAG_MESSAGE_MAX];
};

/* Returns false. */
static __printf(2, 3) bool lacks(struct survey *survey, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(survey->missing, sizeof(survey->missing), format, args);
	va_end(args);
	return false;
}

/* A switch's own, or that of the switch at the far end of the link; else 0. */
static unsigned int subnet_of(const struct port *port)
{
	if (port->node->type == NODE_SWITCH)
		return port->node->subnet;
	return port->peer && port_is_linked(port) ? port->peer->node->subnet : 0;
}

/* A manager may also be at the far end of a cable to another machine. */
static bool leads_to_manager(const struct port *port)
{
	return port_is_linked(port) && (port->is_sm || !port->peer);
}

static bool find_managers(struct survey *survey)
{
	bool found = false;

	for_each_node(node, &survey->live) {
		for_each_port(port, node) {
			if (!leads_to_manager(port))
				continue;
			survey->managed[subnet_of(port)] = subnet_of(port);
			found = true;
		}
	}
	return found || lacks(survey, "no subnet manager runs on a port that has a link");
}

static bool is_reached(const struct survey *survey, const struct port *port)
{
	return port->node->power == POWER_ON &&
	       (survey->managed[subnet_of(port)] || leads_to_manager(port) ||
		(port->peer && port->peer->is_sm));
}

static bool links_are_active(struct survey *survey, struct node *node)
{
	for_each_port(port, node) {
		if (!port_is_linked(port) || !is_reached(survey, port) ||
		    (port->peer && !is_reached(survey, port->peer)))
			continue;
		if (port_cable(port)->state != STATE_ACTIVE)
			return lacks(survey, "the link in %s:%u is not Active", node->id,
				     port->number);
	}
	return !survey->managed[node->subnet] || !node->state_changed ||
	       lacks(survey, "the subnet manager has not seen the last change at %s", node->id);
}

/* The port through which a switch sends to @lid, or NULL. */
static struct port *look_up(struct survey *survey, struct node *node, unsigned int lid)
{
	struct table *table = &survey->tables[node->position];
	char path[PATH_MAX];

	if (!table->ports) {
		snprintf(path, sizeof(path), CONFIGFS_ROOT "/%s/%s/linear_table", node->group,
			 node->name);
		table->ports = (uint8_t *)read_file(path, LID_MAX + 1, &table->size);
	}
	if (lid >= table->size || table->ports[lid] > node->num_ports)
		return NULL;
	return &node->ports[table->ports[lid]];
}

static bool table_is_current(struct survey *survey, struct node *node)
{
	if (!survey->managed[node->subnet])
		return true;
	if (look_up(survey, node, node->ports[0].lid) != &node->ports[0])
		return lacks(survey, "%s has no forwarding table", node->id);
	for (unsigned int lid = 1; lid < survey->tables[node->position].size; lid++) {
		const struct port *out = look_up(survey, node, lid);

		if (out && out->number && !port_is_linked(out))
			return lacks(survey, "%s still sends LID %u to its port %u, which is down",
				     node->id, lid, out->number);
	}
	return true;
}

static bool is_routed(struct survey *survey, const struct port *from, const struct port *to)
{
	const struct port *out = from;

	for (int hops = 0; out && out->number && hops <= 2 * MAX_HOPS; hops++) {
		if (!out->peer || out->peer == to)
			return true;
		if (out->peer->node->type != NODE_SWITCH)
			break;
		out = look_up(survey, out->peer->node, to->lid);
	}
	return lacks(survey, "there is no route from %s:%u to %s:%u", from->node->id, from->number,
		     to->node->id, to->number);
}

/* Some routing engines rightly leave out routes to switches. */
static bool reaches_all(struct survey *survey, const struct port *port)
{
	for_each_node(node, &survey->live) {
		if (node->type == NODE_SWITCH || node->power != POWER_ON)
			continue;
		for_each_port(other, node) {
			if (other != port && subnet_of(other) == subnet_of(port) &&
			    !(is_routed(survey, port, other) && is_routed(survey, other, port)))
				return false;
		}
	}
	return true;
}

static bool routes_are_complete(struct survey *survey, struct node *node)
{
	if (node->type == NODE_SWITCH)
		return table_is_current(survey, node);
	for_each_port(port, node) {
		if (node->device[0] && node->power == POWER_ON &&
		    survey->managed[subnet_of(port)] && !reaches_all(survey, port))
			return false;
	}
	return true;
}

static bool is_settled(struct survey *survey)
{
	if (!find_managers(survey))
		return false;
	for_each_node(node, &survey->live) {
		if (!links_are_active(survey, node))
			return false;
	}
	for_each_node(node, &survey->live) {
		if (!routes_are_complete(survey, node))
			return false;
	}
	return true;
}

static enum wait_result probe_fabric(void *context)
{
	struct survey *survey = context;
	struct topology *live = &survey->live;
	enum wait_result result;

	topology_free(live);
	if (configfs_snapshot(live))
		return WAIT_FAILED;
	survey->managed = calloc(live->num_nodes + 1, sizeof(*survey->managed));
	survey->tables = calloc(live->num_nodes + 1, sizeof(*survey->tables));
	if (!survey->managed || !survey->tables || topology_number_subnets(live) < 0)
		result = fail("out of memory");
	else
		result = is_settled(survey) ? WAIT_DONE : WAIT_PENDING;
	for (unsigned int i = 0; survey->tables && i < live->num_nodes; i++)
		free(survey->tables[i].ports);
	free(survey->tables);
	free(survey->managed);
	return result;
}

int fabric_settle(unsigned int seconds)
{
	struct survey survey = {};
	int err;

	for (const struct member *member = host_members(); member->device[0]; member++) {
		if (!member->slot && host_check(member))
			return -1;
	}
	err = wait_until(probe_fabric, &survey, seconds);
	if (err == WAIT_PENDING)
		err = fail("after %u s, %s", seconds, survey.missing);
	if (!err)
		err = network_await_carrier(&survey.live, MIN(seconds, CARRIER_SECONDS));
	topology_free(&survey.live);
	return err;
}

/* Counts the CA ports that a manager has configured, that have a link, and that none reaches. */
static unsigned int count_cut_off(struct survey *survey, const struct node **manager)
{
	unsigned int count = 0;

	find_managers(survey);
	for_each_node(node, &survey->live) {
		if (node->type != NODE_CA || node->power != POWER_ON)
			continue;
		for_each_port(port, node) {
			count += port->has_sm && port_is_linked(port) && !is_reached(survey, port);
			if (port->is_sm && (!*manager || !port_is_linked(port)))
				*manager = node;
		}
	}
	return count;
}

/* Follows an incident. @lost is the node whose manager it has ended, or NULL. */
void fabric_warn_if_cut_off(const struct node *lost)
{
	struct survey survey = {};
	unsigned int count = 0;

	if (configfs_snapshot(&survey.live))
		return;
	survey.managed = calloc(survey.live.num_nodes + 1, sizeof(*survey.managed));
	if (survey.managed && topology_number_subnets(&survey.live) >= 0)
		count = count_cut_off(&survey, &lost);
	if (count && lost)
		note("warning: the subnet manager on %s is cut off from %u CA port%s.\n"
		     "\"softib sm restart --sm NODE\" or \"softib up --sm NODE\" runs it elsewhere.",
		     lost->device, count, count == 1 ? "" : "s");
	free(survey.managed);
	topology_free(&survey.live);
}
