// SPDX-License-Identifier: GPL-2.0
/* The result of "softib audit", for people. Long lists are cut short; the JSON has them whole. */
#include <inttypes.h>
#include <sys/param.h>

#include "quote.h"
#include "view.h"

#define MAX_LISTED_LOOPS	8
#define MAX_LISTED_MEMBERS	8

static uint64_t count_misses(const struct port *port)
{
	return port->routes.missed_by;
}

static void put_unreachable(const struct topology *topo, const struct audit *audit)
{
	const struct port *top[TOP_PORTS + 1];

	printf("%" PRIu64 " pairs of CA ports", audit->pairs);
	if (audit->subnets > 1)
		printf(" within %u subnets", audit->subnets);
	printf(", %" PRIu64 " unreachable\n", audit->unreachable_pairs);
	view_rank_ports(topo, count_misses, top);
	for (const struct port **at = top; *at; at++) {
		fputs("  ", stdout);
		view_port(*at);
		printf(" is out of reach for %u, such as ", (*at)->routes.missed_by);
		view_port((*at)->routes.missed_example);
		putchar('\n');
	}
}

static void put_link(const struct port *port)
{
	fputs("  ", stdout);
	view_port(port);
	fputs(" -> ", stdout);
	view_far_end(port);
}

static void put_loops(const struct audit *audit)
{
	if (!audit->num_loops)
		puts("no credit loops");
	for (unsigned int i = 0; i < MIN(audit->num_loops, MAX_LISTED_LOOPS); i++) {
		const struct channel *channels = audit->loops[i].channels;

		printf("credit loop on VL %u\n", channels[0].vl);
		for (unsigned int hop = 0; hop < audit->loops[i].length; hop++) {
			put_link(channels[hop].port);
			if (channels[hop].vl != channels[0].vl)
				printf(", on VL %u", channels[hop].vl);
			putchar('\n');
		}
	}
	if (audit->num_loops > MAX_LISTED_LOOPS)
		printf("and %u more credit loops\n", audit->num_loops - MAX_LISTED_LOOPS);
}

static bool joins_switches(const struct port *port)
{
	return port->node->type == NODE_SWITCH && port->peer &&
	       port->peer->node->type == NODE_SWITCH && port_is_linked(port);
}

static uint64_t count_paths(const struct port *port)
{
	return port->routes.paths;
}

/* A CA's own link carries all its paths whatever the routing, so it tells nothing of balance. */
static uint64_t count_trunk_paths(const struct port *port)
{
	return joins_switches(port) ? port->routes.paths : 0;
}

static void put_links(const struct topology *topo)
{
	uint64_t least = UINT64_MAX, sum = 0, links = 0;
	const struct port *top[TOP_PORTS + 1];

	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (!joins_switches(port))
				continue;
			least = MIN(least, port->routes.paths);
			sum += port->routes.paths;
			links++;
		}
	}
	view_rank_ports(topo, sum ? count_trunk_paths : count_paths, top);
	if (sum)
		printf("paths on a link between switches: %" PRIu64 " to %" PRIu64 ", mean %.1f\n",
		       least, top[0]->routes.paths, (double)sum / links);
	if (top[0])
		puts("busiest links");
	for (const struct port **at = top; *at; at++) {
		put_link(*at);
		printf(": %" PRIu64 " paths\n", (*at)->routes.paths);
	}
}

static void put_members(const char *kind, const struct membership *members, unsigned int count)
{
	for (unsigned int i = 0; i < MIN(count, MAX_LISTED_MEMBERS); i++) {
		printf("  %s ", kind);
		view_port(members[i].port);
		putchar('\n');
	}
	if (count > MAX_LISTED_MEMBERS)
		printf("  and %u more %s members\n", count - MAX_LISTED_MEMBERS, kind);
}

static void put_partition(const struct partition *partition)
{
	printf("partition 0x%04x: %u full, %u limited\n", partition->pkey, partition->full,
	       partition->limited);
	put_members("full", partition->members, partition->full);
	put_members("limited", partition->members + partition->full, partition->limited);
}

void view_audit(const struct topology *topo, const struct audit *audit, const char *engine)
{
	if (*engine) {
		fputs("routed by ", stdout);
		put_plain(engine);
		putchar('\n');
	} else {
		puts("the routing engine is not known; taking every route to use SL 0");
	}
	put_unreachable(topo, audit);
	put_loops(audit);
	put_links(topo);
	for (unsigned int i = 0; i < audit->num_partitions; i++)
		put_partition(&audit->partitions[i]);
}
