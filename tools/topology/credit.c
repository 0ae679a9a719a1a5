// SPDX-License-Identifier: GPL-2.0
/*
 * Finds credit loops: cycles in the graph of which channel waits for which. Their number can grow
 * exponentially, so one is reported for each strongly connected component. Tarjan's algorithm finds
 * the components, without recursion, since one can hold every channel of the fabric.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "audit.h"

#define VL_COUNT	16

/* A vertex of the graph. A channel that waits for none has no lane. */
struct lane {
	struct channel channel;
	struct lane *sibling;		/* another lane of the same port */
	unsigned int cursor;		/* for next_lane(): a port number times 16, plus a VL */

	/* For Tarjan's algorithm */
	unsigned int order, low;
	struct lane *parent, *below;
	struct lane *component;		/* its first lane, once the component is complete */

	/* For the breadth-first search within a component */
	struct lane *from, *queued;

	uint16_t waits[];		/* for each port of the next switch, a bit for each VL */
};

struct search {
	struct audit *audit;
	struct lane *stack;
	unsigned int visited;
};

static struct lane *find_lane(const struct port *port, unsigned int vl)
{
	struct lane *lane = port->routes.lanes;

	while (lane && lane->channel.vl != vl)
		lane = lane->sibling;
	return lane;
}

/* Notes that packets which leave by @port on @vl go on by @next. */
void credit_add_wait(struct audit *audit, struct port *port, unsigned int vl, struct channel next)
{
	struct lane *lane = find_lane(port, vl);

	if (!lane) {
		lane = calloc(1, sizeof(*lane) +
				 (next.port->node->num_ports + 1) * sizeof(uint16_t));
		if (!lane) {
			audit->out_of_memory = true;
			return;
		}
		lane->channel = (struct channel){ port, vl };
		lane->sibling = port->routes.lanes;
		port->routes.lanes = lane;
	}
	lane->waits[next.port->number] |= 1 << next.vl;
}

/* Returns each lane that @lane waits for in turn, and then NULL, after which it starts again. */
static struct lane *next_lane(struct lane *lane)
{
	const struct node *node = lane->channel.port->peer->node;

	while (lane->cursor / VL_COUNT <= node->num_ports) {
		const unsigned int number = lane->cursor / VL_COUNT, vl = lane->cursor % VL_COUNT;
		const unsigned int rest = lane->waits[number] >> vl;
		struct lane *next = rest & 1 ? find_lane(&node->ports[number], vl) : NULL;

		lane->cursor += rest ? 1 : VL_COUNT - vl;
		if (next)
			return next;
	}
	lane->cursor = 0;
	return NULL;
}

/* The loop runs from the component's first lane to @last. */
static void add_loop(struct audit *audit, const struct lane *last)
{
	struct credit_loop *loops = array_grow(audit->loops, audit->num_loops, sizeof(*loops));
	struct credit_loop loop = {};

	for (const struct lane *lane = last; lane; lane = lane->from)
		loop.length++;
	audit->loops = loops ?: audit->loops;
	loop.channels = loops ? calloc(loop.length, sizeof(*loop.channels)) : NULL;
	if (!loop.channels) {
		audit->out_of_memory = true;
		return;
	}
	for (unsigned int i = loop.length; last; last = last->from)
		loop.channels[--i] = last->channel;
	loops[audit->num_loops++] = loop;
}

/* Adds the shortest loop through a component's @first lane, if there is one. */
static void find_shortest_loop(struct audit *audit, struct lane *first)
{
	struct lane *tail = first, *next;

	for (struct lane *lane = first; lane; lane = lane->queued) {
		while ((next = next_lane(lane))) {
			if (next == first) {
				add_loop(audit, lane);
				return;
			}
			if (next->component != first || next->from)
				continue;
			next->from = lane;
			tail->queued = next;
			tail = next;
		}
	}
}

static struct lane *enter(struct search *search, struct lane *lane, struct lane *parent)
{
	lane->order = ++search->visited;
	lane->low = lane->order;
	lane->parent = parent;
	lane->below = search->stack;
	search->stack = lane;
	return lane;
}

static struct lane *leave(struct search *search, struct lane *lane)
{
	if (lane->low < lane->order) {
		lane->parent->low = MIN(lane->parent->low, lane->low);
		return lane->parent;
	}
	while (!lane->component) {
		search->stack->component = lane;
		search->stack = search->stack->below;
	}
	find_shortest_loop(search->audit, lane);
	return lane->parent;
}

static void search_from(struct search *search, struct lane *start)
{
	for (struct lane *lane = enter(search, start, NULL); lane;) {
		struct lane *next = next_lane(lane);

		if (!next)
			lane = leave(search, lane);
		else if (!next->order)
			lane = enter(search, next, lane);
		else if (!next->component)
			lane->low = MIN(lane->low, next->order);
	}
}

static void free_lanes(struct port *port)
{
	while (port->routes.lanes) {
		struct lane *lane = port->routes.lanes;

		port->routes.lanes = lane->sibling;
		free(lane);
	}
}

/* Also frees the graph. */
void credit_find_loops(struct audit *audit, struct topology *topo)
{
	struct search search = { audit };

	for_each_node(node, topo) {
		for_each_port(port, node) {
			for (struct lane *lane = port->routes.lanes; lane; lane = lane->sibling) {
				if (!lane->order)
					search_from(&search, lane);
			}
		}
	}
	for_each_node(node, topo) {
		for_each_port(port, node)
			free_lanes(port);
	}
}
