// SPDX-License-Identifier: GPL-2.0
/*
 * A Graphviz graph. A tree is drawn in tiers, and any other fabric by a spring model. A large one
 * is folded: a switch stands for its CAs, and a line for parallel cables, unless they need
 * attention.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "os/report.h"
#include "quote.h"
#include "view.h"

#define MAX_UNFOLDED_CABLES	80
/* With more nodes in a tier than this, the tiers are columns, in which long names fit. */
#define MAX_ROW_NODES		16
/* Beyond this, Graphviz takes too long to lead the lines of a mesh around its nodes. */
#define MAX_CURVED_SWITCHES	64
/* A switch is no leaf if a neighbour has more than this many times its CAs. */
#define LEAF_RATIO		3
/* A fabric is no tree if more than one in this many of its switches' cables stay within a tier. */
#define LEVEL_CABLE_SHARE	4

struct spot {
	unsigned int tier;		/* 0 for a CA, and from 1 for a leaf upwards */
	unsigned int cas;		/* of a switch */
	unsigned int folded_cas, folded_aggregators;
	bool folded;
};

struct picture {
	const struct topology *topo;
	struct spot *spots;	/* by a node's position */
	unsigned int top_tier;
	unsigned int usual_bundle;	/* the number of cables for which most lines stand */
	bool is_large, is_tree;
};

static struct spot *spot_of(const struct picture *picture, const struct node *node)
{
	return &picture->spots[node->position];
}

static struct node *peer_switch(const struct port *port)
{
	return port->peer && port->peer->node->type == NODE_SWITCH ? port->peer->node : NULL;
}

/* Spines often have a CA or two, for management. */
static bool is_leaf(const struct picture *picture, struct node *node)
{
	const unsigned int cas = spot_of(picture, node)->cas;

	for_each_port(port, node) {
		const struct node *next = peer_switch(port);

		if (next && spot_of(picture, next)->cas > LEAF_RATIO * cas)
			return false;
	}
	return cas;
}

/* A switch's tier is one more than its distance from the nearest leaf. */
static int number_tiers(struct picture *picture)
{
	struct node **queue = calloc(picture->topo->num_nodes + 1, sizeof(struct node *));
	struct node **tail = queue;

	if (!queue)
		return -1;
	for_each_node(node, picture->topo) {
		for_each_port(port, node) {
			if (node->type != NODE_SWITCH && !node_is_aggregation(node) &&
			    peer_switch(port))
				spot_of(picture, peer_switch(port))->cas++;
		}
	}
	for_each_node(node, picture->topo) {
		if (is_leaf(picture, node)) {
			spot_of(picture, node)->tier = 1;
			*tail++ = node;
		}
	}
	for (struct node **head = queue; head < tail; head++) {
		picture->top_tier = spot_of(picture, *head)->tier;
		for_each_port(port, *head) {
			struct node *next = peer_switch(port);

			if (next && !spot_of(picture, next)->tier) {
				spot_of(picture, next)->tier = picture->top_tier + 1;
				*tail++ = next;
			}
		}
	}
	free(queue);
	return 0;
}

static bool is_tree(const struct picture *picture)
{
	unsigned int cables = 0, level = 0;

	for_each_node(node, picture->topo) {
		for_each_port(port, node) {
			if (node->type != NODE_SWITCH || !peer_switch(port))
				continue;
			cables++;
			level += spot_of(picture, node)->tier ==
				 spot_of(picture, peer_switch(port))->tier;
		}
	}
	return level * LEVEL_CABLE_SHARE <= cables;
}

static const char *cable_style(const struct port *port)
{
	const struct cable_status *cable = port_cable(port);
	const struct port *leader = port->cable ? port : port->peer;

	if (!cable)
		return "";
	if (cable->state == STATE_DOWN)
		return ", color=red, style=dashed";
	if (port_has_faults(leader) || !rates_equal(port->rate, cable->best))
		return ", color=orange";
	return "";
}

static bool is_loaded(const struct port *port)
{
	return port->busy || port->stalled || port->peer->busy || port->peer->stalled;
}

/* The cable of a switch that is off is down, but that is no news. */
static bool can_fold(struct node *node)
{
	const struct port *cabled = NULL;

	if (node->type != NODE_CA || node->device[0] || node->power != POWER_ON)
		return false;
	for_each_port(port, node) {
		if (!port->peer && !port->cable)
			continue;
		if (!peer_switch(port) || is_loaded(port) ||
		    (*cable_style(port) && peer_switch(port)->power != POWER_OFF))
			return false;
		cabled = port;
	}
	return cabled;
}

static void fold_cas(struct picture *picture)
{
	for_each_node(node, picture->topo) {
		if (!can_fold(node))
			continue;
		spot_of(picture, node)->folded = true;
		for_each_port(port, node) {
			if (port->peer && node_is_aggregation(node))
				spot_of(picture, port->peer->node)->folded_aggregators++;
			else if (port->peer)
				spot_of(picture, port->peer->node)->folded_cas++;
		}
	}
}

static bool run_together(const struct port *a, const struct port *b)
{
	return b->peer && port_leads_cable(b) && a->peer->node == b->peer->node && !is_loaded(a) &&
	       !is_loaded(b) && !strcmp(cable_style(a), cable_style(b));
}

/* How many cables the line from @port stands for. It is 0 if no line starts there. */
static unsigned int count_bundle(const struct picture *picture, struct port *port)
{
	unsigned int count = 1;

	if (!port_leads_cable(port))
		return 0;
	if (!port->peer || !picture->is_large)
		return 1;
	if (spot_of(picture, port->node)->folded || spot_of(picture, port->peer->node)->folded)
		return 0;
	for_each_port(other, port->node) {
		if (other == port || !run_together(port, other))
			continue;
		if (other < port)
			return 0;
		count++;
	}
	return count;
}

static unsigned int find_usual_bundle(const struct picture *picture)
{
	unsigned int lines[NODE_MAX_PORTS + 1] = {}, usual = 1;

	for_each_node(node, picture->topo) {
		for_each_port(port, node)
			lines[count_bundle(picture, port)]++;
	}
	for (unsigned int count = 2; count <= NODE_MAX_PORTS; count++) {
		if (lines[count] > lines[usual])
			usual = count;
	}
	return usual;
}

static void put_folded(unsigned int count, const char *what)
{
	if (count)
		printf("\\n+ %u %s%s", count, what, count == 1 ? "" : "s");
}

static void put_node(const struct picture *picture, const struct node *node)
{
	static const char *const shapes[NODE_TYPE_COUNT] = {
		[NODE_SWITCH] = "box",
		[NODE_CA] = "ellipse",
		[NODE_ROUTER] = "diamond",
	};
	static const struct {
		const char *note, *color;
	} marks[POWER_COUNT] = {
		[POWER_OFF] = { "OFF", "salmon" },
		[POWER_HUNG] = { "HUNG", "gold" },
		[POWER_FAILED] = { "FAILED", "salmon" },
	};
	const char *color = node->device[0] ? "lightblue" : "white";

	printf("\tn%u [shape=%s, label=\"", node->position, shapes[node->type]);
	put_dot_text(*node_title(node) ? node_title(node) : node->id);
	if (node->device[0] && strcmp(node->device, node_title(node))) {
		fputs("\\n", stdout);
		put_dot_text(node->device);
	}
	put_folded(spot_of(picture, node)->folded_cas, "CA");
	put_folded(spot_of(picture, node)->folded_aggregators, "aggregation node");
	if (node->power != POWER_ON)
		printf("\\n%s", marks[node->power].note);
	printf("\", fillcolor=%s];\n", marks[node->power].color ?: color);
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

/* Graphviz puts the first node of an edge above the second. */
static void put_line(const struct picture *picture, const struct port *port, unsigned int cables)
{
	const struct port *far = port->peer;

	if (far && spot_of(picture, far->node)->tier > spot_of(picture, port->node)->tier) {
		far = port;
		port = far->peer;
	}
	if (far) {
		printf("\tn%u -- n%u [", port->node->position, far->node->position);
	} else {
		printf("\tu%u_%u [shape=plaintext, label=\"", port->node->position, port->number);
		put_dot_text(port->cable->remote);
		printf("\"];\n\tn%u -- u%u_%u [", port->node->position, port->node->position,
		       port->number);
	}
	printf("tooltip=\"%s\"", rate_name(port->rate).text);
	if (far && far->node->type == port->node->type && cables != picture->usual_bundle)
		printf(", color=blue, fontcolor=blue, penwidth=2, xlabel=\"%u cable%s\"", cables,
		       cables == 1 ? "" : "s");
	fputs(cable_style(port), stdout);
	if (!picture->is_large)
		printf(", taillabel=%u", port->number);
	if (!picture->is_large && far)
		printf(", headlabel=%u", far->number);
	put_load(port);
	puts("];");
}

/* Returns how many nodes the widest tier has. */
static unsigned int put_tiers(const struct picture *picture)
{
	unsigned int widest = 0;

	for (unsigned int tier = 0; tier <= picture->top_tier; tier++) {
		unsigned int width = 0;

		for_each_node(node, picture->topo) {
			const struct spot *spot = spot_of(picture, node);

			/* A switch that no leaf leads to is in no tier. */
			if (spot->tier != tier || spot->folded ||
			    (!tier && node->type == NODE_SWITCH))
				continue;
			printf("%s n%u;", width++ || !tier ? "" : "\t{ rank=same;", node->position);
		}
		puts(width && tier ? " }" : "");
		widest = MAX(widest, width);
	}
	return widest;
}

static void put_layout(const struct picture *picture)
{
	unsigned int widest;

	if (!picture->is_tree) {
		puts("\tlayout=neato; overlap=false; sep=\"+12\";");
		if (topology_count(picture->topo, NODE_SWITCH) <= MAX_CURVED_SWITCHES)
			puts("\tsplines=true;");
		return;
	}
	widest = put_tiers(picture);
	if (widest > MAX_ROW_NODES)
		printf("\trankdir=LR; nodesep=0.1; ranksep=%u;\n\tedge [tailport=e, headport=w];\n",
		       1 + widest / 8);
	else
		puts("\tranksep=1;");
}

/* Nodes are numbered, not named, so that no id needs to be a valid Graphviz one. */
int view_dot(const struct topology *topo)
{
	struct picture picture = {
		.topo = topo,
		.spots = calloc(topo->num_nodes + 1, sizeof(*picture.spots)),
		.is_large = topology_count_cables(topo) > MAX_UNFOLDED_CABLES,
	};

	if (!picture.spots || number_tiers(&picture)) {
		free(picture.spots);
		return fail("out of memory");
	}
	picture.is_tree = is_tree(&picture);
	if (picture.is_large)
		fold_cas(&picture);
	picture.usual_bundle = find_usual_bundle(&picture);
	puts("graph fabric {\n\tfontname=Helvetica; labelloc=t; outputorder=edgesfirst;");
	puts("\tnode [fontname=Helvetica, style=filled, fillcolor=white];");
	puts("\tedge [fontname=Helvetica, fontsize=8];");
	if (picture.is_large)
		puts("\tsplines=line;\n\tedge [color=gray60, fontsize=12];");
	if (picture.usual_bundle > 1)
		printf("\tlabel=\"A line between switches is %u cables, unless marked\";\n",
		       picture.usual_bundle);
	for_each_node(node, topo) {
		if (!spot_of(&picture, node)->folded)
			put_node(&picture, node);
	}
	put_layout(&picture);
	for_each_node(node, topo) {
		for_each_port(port, node) {
			unsigned int cables = count_bundle(&picture, port);

			if (cables)
				put_line(&picture, port, cables);
		}
	}
	puts("}");
	free(picture.spots);
	return 0;
}
