// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fabric/host.h"
#include "fabric/interface.h"
#include "quote.h"
#include "topology/attach.h"
#include "view.h"

/* Beyond this, only the cables that are out of the ordinary are listed. */
#define MAX_LISTED_CABLES	64

static void put_count(unsigned int count, const char *one, const char *many, const char *after)
{
	printf("%u %s%s", count, count == 1 ? one : many, after);
}

void view_counts(const struct topology *topo)
{
	put_count(topology_count(topo, NODE_SWITCH), "switch", "switches", ", ");
	put_count(topology_count(topo, NODE_CA), "CA", "CAs", ", ");
	if (topology_count(topo, NODE_ROUTER))
		put_count(topology_count(topo, NODE_ROUTER), "router", "routers", ", ");
	put_count(topology_count_cables(topo), "cable", "cables", "\n");
}

void view_strict(const struct topology *topo)
{
	if (topo->strict_seed)
		printf("HCAs are strict, from seed %u\n", topo->strict_seed);
}

static void put_node(const struct node *node)
{
	put_plain(node->id);
	if (!strcmp(node->id, node_title(node)))
		return;
	fputs(" \"", stdout);
	put_plain(node_title(node));
	putchar('"');
}

void view_port(const struct port *port)
{
	put_node(port->node);
	printf(":%u", port->number);
}

void view_far_end(const struct port *port)
{
	if (port->peer)
		view_port(port->peer);
	else
		fputs(port->cable->remote, stdout);
}

static void put_live_port(const struct port *port)
{
	struct interface interface = interface_anywhere(port);

	printf("  port %u: %s, LID %u, GUID 0x%016" PRIx64, port->number,
	       port_state_name(port->state), port->lid, port->guid);
	if (interface.index)
		printf(", %s%s%s", interface.name, *interface.address ? " " : "",
		       interface.address);
	if (interface.in_netns)
		printf(" in netns %s", first_name(port->node).text);
	puts(port->is_master ? ", subnet manager" : port->is_sm ? ", standby subnet manager" : "");
}

static void put_attached(struct node *node)
{
	put_plain(node->device);
	if (strcmp(node->device, node->id) || strcmp(node->device, node_title(node))) {
		fputs(" is ", stdout);
		put_node(node);
	}
	if (node->ports[1].state && host_of(node))
		printf(", in host %s", host_of(node)->host);
	putchar('\n');
	for_each_port(port, node) {
		if (port->state)
			put_live_port(port);
	}
}

void view_attached(const struct topology *topo)
{
	for_each_node(node, topo) {
		if (node->device[0] && node->attached == NOT_ATTACHED)
			put_attached(node);
	}
	for_each_attached(node, topo)
		put_attached(node);
}

/* Says nothing of a fabric that is one subnet. */
void view_subnets(const struct topology *topo, unsigned int count)
{
	struct node **first = calloc(count + 1, sizeof(struct node *));
	struct node **next = calloc(topo->num_nodes, sizeof(struct node *));

	if (count > 1)
		printf("%u subnets, which no cable between switches joins\n", count);
	/* Chains each subnet's switches, so that many small subnets take no square time. */
	for (unsigned int i = topo->num_nodes; first && next && i--;) {
		next[i] = first[topo->nodes[i]->subnet];
		first[topo->nodes[i]->subnet] = topo->nodes[i];
	}
	for (unsigned int subnet = 1; first && next && count > 1 && subnet <= count; subnet++) {
		printf("  subnet %u:", subnet);
		for (struct node *node = first[subnet]; node; node = next[node->position]) {
			fputs(node == first[subnet] ? " " : ", ", stdout);
			put_node(node);
		}
		putchar('\n');
	}
	free(first);
	free(next);
}

void view_step(enum step step, const struct port *port)
{
	static const char *const verbs[] = {
		[STEP_UNPLUG] = "unplug", [STEP_REMOVE] = "remove", [STEP_ADD] = "add",
		[STEP_DESCRIBE] = "describe", [STEP_PLUG] = "plug", [STEP_ATTACH] = "attach",
	};
	const struct node *node = port->node;

	printf("%s ", verbs[step]);
	if (step == STEP_UNPLUG || step == STEP_PLUG) {
		view_port(port);
		fputs(" - ", stdout);
		view_port(port->peer);
		printf(": %s\n", rate_name(port_best_rate(port)).text);
		return;
	}
	printf("%s ", node_type_name(node->type));
	put_node(node);
	if (node->device[0] && (step == STEP_REMOVE || step == STEP_ATTACH)) {
		fputs(step == STEP_REMOVE ? ", which is " : " as ", stdout);
		put_plain(node->device);
	}
	putchar('\n');
}

static bool is_degraded(const struct port *port)
{
	return !rates_equal(port->rate, port->cable->best);
}

static bool is_unusual(const struct port *port)
{
	const struct cable_status *cable = port->cable;

	return cable->link_down || cable->captured || cable->remote[0] || is_degraded(port) ||
	       port_has_faults(port);
}

static void put_faults(const struct cable_status *cable)
{
	char text[FAULT_TEXT_MAX];

	for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
		if (!cable->faults[fault])
			continue;
		format_fault(text, fault, cable->faults[fault]);
		printf(", %s %s%s", fault_name(fault), text,
		       fault == FAULT_DELAY ? " ms" : fault < FAULT_DELAY ? "%" : "");
	}
}

static void put_ber(const struct port *port)
{
	if (!port || !port->ber)
		return;
	printf(", ber %g at ", port->ber / BER_CERTAIN);
	view_port(port);
}

static void put_cable(const struct port *port)
{
	const struct cable_status *cable = port->cable;

	fputs("  ", stdout);
	view_port(port);
	fputs(" - ", stdout);
	if (port->peer)
		view_port(port->peer);
	else
		printf("%s (UDP from %s)", cable->remote, cable->local);
	printf(": %ux%s", port->rate.width, speed_name(port->rate.speed));
	if (is_degraded(port))
		printf(" (could be %ux%s)", cable->best.width, speed_name(cable->best.speed));
	printf(", %s", cable->link_down ? "link down" : port_state_name(cable->state));
	put_faults(cable);
	put_ber(port);
	put_ber(port->peer);
	puts(cable->captured ? ", being captured" : "");
}

static void put_cables(const struct topology *topo)
{
	bool all = topology_count_cables(topo) <= MAX_LISTED_CABLES;
	unsigned int unlisted[STATE_COUNT] = {};

	puts("cables");
	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (port->cable && (all || is_unusual(port)))
				put_cable(port);
			else if (port->cable)
				unlisted[port->cable->state]++;
		}
	}
	for (enum port_state state = 0; state < STATE_COUNT; state++) {
		if (unlisted[state])
			printf("  %u without faults: %s\n", unlisted[state],
			       port_state_name(state));
	}
}

/* Fills @top with the ports that score highest, if above 0, and then NULL. */
void view_rank_ports(const struct topology *topo, uint64_t (*score)(const struct port *port),
		     const struct port *top[TOP_PORTS + 1])
{
	for (unsigned int i = 0; i < TOP_PORTS; i++)
		top[i] = NULL;
	for_each_node(node, topo) {
		for_each_port(port, node) {
			unsigned int at = TOP_PORTS;

			for (; at && score(port) > (top[at - 1] ? score(top[at - 1]) : 0); at--)
				top[at] = top[at - 1];
			top[at] = port;
		}
	}
	top[TOP_PORTS] = NULL;
}

static uint64_t percent_busy(const struct port *port)
{
	return port->busy;
}

static uint64_t percent_stalled(const struct port *port)
{
	return port->stalled;
}

static void put_loaded(const struct topology *topo, const char *heading,
		       uint64_t (*load)(const struct port *port))
{
	const struct port *top[TOP_PORTS + 1];

	view_rank_ports(topo, load, top);
	if (top[0])
		puts(heading);
	for (const struct port **at = top; *at; at++) {
		fputs("  ", stdout);
		view_port(*at);
		fputs(" -> ", stdout);
		view_far_end(*at);
		printf(": %u%% busy, %u%% stalled\n", (*at)->busy, (*at)->stalled);
	}
}

static void put_pace(const struct topology *topo)
{
	const struct pace *pace = &topo->pace;

	printf("links run at 1/%u of their rates\n", pace->divisor);
	if (pace->late)
		printf("  the CPU %s, and has left a link idle %" PRIu64 " times.\n"
		       "  That is not congestion: raise --pace\n",
		       pace->late_now ? "is not keeping up" : "fell behind earlier", pace->late);
	put_loaded(topo, "busiest links", percent_busy);
	put_loaded(topo, "most stalled links", percent_stalled);
}

void view_summary(const struct topology *topo)
{
	view_counts(topo);
	view_strict(topo);
	view_attached(topo);
	for_each_node(node, topo) {
		if (node->power == POWER_ON)
			continue;
		put_node(node);
		puts(node->power == POWER_OFF ? " is off" :
		     node->power == POWER_HUNG ? " hangs" : " has had a fatal error");
	}
	put_cables(topo);
	if (topo->pace.divisor)
		put_pace(topo);
}
