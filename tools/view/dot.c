// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "quote.h"
#include "view.h"

static void put_node(const struct node *node)
{
	static const char *const shapes[NODE_TYPE_COUNT] = {
		[NODE_SWITCH] = "box",
		[NODE_CA] = "ellipse",
		[NODE_ROUTER] = "diamond",
	};

	printf("\tn%u [shape=%s, label=\"", node->position, shapes[node->type]);
	put_dot_text(node->description[0] ? node->description : node->id);
	if (node->device[0] && strcmp(node->device, node->description)) {
		fputs("\\n", stdout);
		put_dot_text(node->device);
	}
	printf("\"%s];\n", node->device[0] ? ", style=filled, fillcolor=lightblue" : "");
}

static const char *cable_style(const struct port *port)
{
	if (port->cable->state == STATE_DOWN)
		return ", color=red, style=dashed";
	return port_has_faults(port) || !rates_equal(port->rate, port->cable->best) ?
	       ", color=orange" : "";
}

/* From blue through purple to red, and ever thicker, as the busier way fills. */
static void put_load(const struct port *port)
{
	const struct port *far = port->peer ?: port;
	unsigned int busy = MAX(port->busy, far->busy), stalled = MAX(port->stalled, far->stalled);

	if (!busy && !stalled)
		return;
	printf(", color=\"#%02x30%02x\", penwidth=%u, label=\"%u%%", busy * 255 / 100,
	       255 - busy * 255 / 100, 2 + busy / 25, busy);
	if (stalled)
		printf("\\nstalled %u%%", stalled);
	putchar('"');
}

static void put_cable(const struct port *port)
{
	unsigned int from = port->node->position;

	if (port->peer) {
		printf("\tn%u -- n%u [headlabel=%u, ", from, port->peer->node->position,
		       port->peer->number);
	} else {
		printf("\tu%u_%u [shape=plaintext, label=\"", from, port->number);
		put_dot_text(port->cable->remote);
		printf("\"];\n\tn%u -- u%u_%u [", from, from, port->number);
	}
	printf("taillabel=%u, tooltip=\"%ux%s\"%s", port->number, port->rate.width,
	       speed_name(port->rate.speed), cable_style(port));
	put_load(port);
	puts("];");
}

/* Nodes are numbered, not named, so that no id needs to be a valid Graphviz one. */
void view_dot(const struct topology *topo)
{
	puts("graph fabric {\n\tranksep=1;\n\tnode [fontname=Helvetica];");
	puts("\tedge [fontname=Helvetica, fontsize=8];");
	for_each_node(node, topo)
		put_node(node);
	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (port->cable)
				put_cable(port);
		}
	}
	puts("}");
}
