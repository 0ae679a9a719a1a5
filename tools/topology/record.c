// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>

#include "lid.h"
#include "record.h"
#include "text.h"

#define QUOTED_RATE_MAX	16

static void describe(struct node *node, struct span text, struct diag *diag)
{
	size_t len = 0;

	while (len < text.len) {
		size_t step = utf8_length(text.start + len) ?: 1;

		if (len + step > NODE_DESCRIPTION_MAX) {
			diag_warn(diag, node->line, "the description is cut to %d bytes",
				  NODE_DESCRIPTION_MAX);
			break;
		}
		len += step;
	}
	snprintf(node->description, sizeof(node->description), "%.*s", (int)len, text.start);
}

static int check_limits(const struct topology *topo, const struct node_line *line,
			unsigned int number, struct diag *diag)
{
	if (!line->id.len || line->id.len > NODE_ID_MAX)
		return diag_error(diag, number, "an id has 1 to %d bytes", NODE_ID_MAX);
	if (!line->num_ports || line->num_ports > NODE_MAX_PORTS)
		return diag_error(diag, number, "a node has 1 to %d ports", NODE_MAX_PORTS);
	if (topo->num_nodes == TOPOLOGY_MAX_NODES)
		return diag_error(diag, number, "more nodes than the limit of %d",
				  TOPOLOGY_MAX_NODES);
	if (topo->num_ports + line->num_ports > TOPOLOGY_MAX_PORTS)
		return diag_error(diag, number, "more ports in all than the limit of %d",
				  TOPOLOGY_MAX_PORTS);
	return 0;
}

/* Takes line @number, a node. Returns NULL after an error. */
struct node *record_add_node(struct topology *topo, const struct node_line *line,
			     unsigned int number, struct diag *diag)
{
	char id[NODE_ID_MAX + 1];
	struct node *node;

	if (check_limits(topo, line, number, diag))
		return NULL;
	snprintf(id, sizeof(id), "%.*s", (int)line->id.len, line->id.start);
	node = topology_find_id(topo, id);
	if (node) {
		diag_error(diag, number, "node \"%s\" is already defined on %s", id,
			   diag_line(diag, node->line));
		return NULL;
	}
	node = topology_add(topo, line->type, id, line->num_ports);
	if (!node) {
		diag_no_memory(diag);
		return NULL;
	}
	node->line = number;
	if (line->description.start)
		describe(node, line->description, diag);
	if (node->type == NODE_SWITCH) {
		node->enhanced_port0 = line->enhanced_port0;
		node->ports[0].line = number;
		lid_offer(&node->ports[0], line->port0.lid, line->port0.lmc, diag);
	}
	return node;
}

static struct port *port_of(struct node *node, uint64_t port, unsigned int line, struct diag *diag)
{
	if (port && port <= node->num_ports)
		return &node->ports[port];
	diag_error(diag, line, "\"%s\" has no port %" PRIu64 "; %s gives it ports 1 to %u",
		   node->id, port, diag_line(diag, node->line), node->num_ports);
	return NULL;
}

static struct port *find_peer(const struct topology *topo, const struct port_line *line,
			      unsigned int number, struct diag *diag)
{
	/* Room for one byte more than any id has, so that a longer one matches nothing. */
	char id[NODE_ID_MAX + 2];
	struct node *node;

	snprintf(id, sizeof(id), "%.*s", (int)line->peer_id.len, line->peer_id.start);
	node = topology_find_id(topo, id);
	if (node)
		return port_of(node, line->peer_number, number, diag);
	diag_error(diag, number, "peer \"%s\" is never defined; is the file cut off?", id);
	return NULL;
}

static int check_free(const struct port *port, const struct port *peer, unsigned int line,
		      struct diag *diag)
{
	if (!port->peer || port->peer == peer)
		return 0;
	return diag_error(diag, line,
			  "port %u of \"%s\" is used twice: %s cables it to \"%s\"[%u]",
			  port->number, port->node->id,
			  diag_line(diag, port->line ?: port->peer->line),
			  port->peer->node->id, port->peer->number);
}

static int check_cable(const struct port *port, const struct port *peer, unsigned int line,
		       struct diag *diag)
{
	if (port->line)
		return diag_error(diag, line, "port %u of \"%s\" is used twice: also on %s",
				  port->number, port->node->id, diag_line(diag, port->line));
	if (port == peer)
		return diag_error(diag, line, "port %u of \"%s\" is cabled to itself",
				  port->number, port->node->id);
	return check_free(port, peer, line, diag) ?: check_free(peer, port, line, diag);
}

static int take_guid(struct port *port, uint64_t guid, unsigned int line, struct diag *diag)
{
	if (!guid || port->node->type == NODE_SWITCH)
		return 0;
	if (port->guid && port->guid != guid)
		return diag_error(diag, line, "port %u of \"%s\" has GUID 0x%016" PRIx64
				  " here, but 0x%016" PRIx64 " at the cable's other end",
				  port->number, port->node->id, guid, port->guid);
	port->guid = guid;
	return 0;
}

static uint8_t lesser_known(uint8_t a, uint8_t b)
{
	return a && (!b || a < b) ? a : b;
}

/* Real ends can differ: one that cannot report FDR10 shows as QDR. */
static struct rate agree_rate(struct rate other, const struct port_line *line, unsigned int number,
			      struct diag *diag)
{
	struct span unknown = line->unknown_rate;
	struct rate own = line->rate;

	if (unknown.len)
		diag_warn(diag, number,
			  "unknown rate \"%.*s\"; using the other end's, or the default",
			  unknown.len < QUOTED_RATE_MAX ? (int)unknown.len : QUOTED_RATE_MAX,
			  unknown.start);
	if ((own.width && other.width && own.width != other.width) ||
	    (own.speed && other.speed && own.speed != other.speed))
		diag_warn(diag, number, "the cable's other end has another rate; using the lower");
	return (struct rate){ lesser_known(own.width, other.width),
			      lesser_known(own.speed, other.speed) };
}

/* A line's last word is its rate, so a cut shows as a rate that the other end contradicts. */
static bool lost_its_rate(const struct port *port, const struct port_line *line)
{
	return port->rate.speed && port->node->guid && line->rate.speed != port->rate.speed;
}

/* Takes line @number, a port of @node. @may_be_cut: it ends the file, with no line end. */
int record_add_cable(struct topology *topo, struct node *node, const struct port_line *line,
		     unsigned int number, bool may_be_cut, struct diag *diag)
{
	struct port *port = port_of(node, line->number, number, diag);
	struct port *peer = port ? find_peer(topo, line, number, diag) : NULL;

	if (!peer || check_cable(port, peer, number, diag) ||
	    take_guid(port, line->own.guid, number, diag) ||
	    take_guid(peer, line->peer.guid, number, diag))
		return -1;
	if (may_be_cut && lost_its_rate(port, line))
		return diag_error(diag, number, "the file is cut off in this line");

	port->line = number;
	port_connect(port, peer, agree_rate(port->rate, line, number, diag));
	if (node->type != NODE_SWITCH)
		lid_offer(port, line->own.lid, line->own.lmc, diag);
	if (!port_end(peer)->lid && line->peer.lid <= LID_MAX)
		port_end(peer)->lid = line->peer.lid;
	return 0;
}

/*
 * ibnetdiscover lists every cable at both ends, so a node that has its GUID and lacks an end has
 * lost lines. A hand-written file may list a cable once.
 */
static int finish_port(struct port *port, struct diag *diag)
{
	if (!port->line && port->node->guid)
		return diag_error(diag, port->node->line,
				  "\"%s\" does not list port %u, as %s does; is it cut off?",
				  port->node->id, port->number, diag_line(diag, port->peer->line));
	port->rate.width = port->rate.width ?: WIDTH_DEFAULT;
	port->rate.speed = port->rate.speed ?: SPEED_DEFAULT;
	return 0;
}

int record_finish(struct topology *topo, struct diag *diag)
{
	const struct node *first = topo->nodes[0];

	/* What is left of a file that was cut right after its first node line. */
	if (topo->num_nodes == 1 && first->guid && !topology_count_cables(topo))
		return diag_error(diag, first->line, "\"%s\" has no cable; is the file cut off?",
				  first->id);
	for_each_node(node, topo) {
		for_each_port(port, node) {
			if (port->peer && finish_port(port, diag))
				return -1;
		}
	}
	return 0;
}
