// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the output of "ibnetdiscover -p" and of iblinkinfo. Both have a line for each port, with
 * its port GUID, so the nodes have to be worked out.
 */
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record.h"

#define MAX_ROWS	TOPOLOGY_MAX_PORTS

struct row {
	struct link_line line;
	unsigned int number;
	unsigned int heading;	/* the line of the heading above it, or 0 */
	struct row *leader;	/* the first row of its node */
	unsigned int num_ports;	/* from here on, of a leader: its highest port */
	unsigned int listed;
	struct node *node;
};

struct report {
	struct topology *topo;
	struct diag *diag;
	struct row *rows;
	unsigned int count;
	void *by_guid;
	struct row **by_lid;
	bool only_switches;
};

static int add_row(struct report *report, struct row row, const struct link_end *heading)
{
	struct link_end *own = &row.line.own;
	struct row *rows;

	if (row.heading && !own->description.start) {
		own->type = heading->type;
		own->description = heading->description;
		/* Only the lines of a switch leave the GUID to the heading. */
		if (own->type == NODE_SWITCH)
			own->address.guid = own->address.guid ? 0 : heading->address.guid;
	} else {
		row.heading = 0;
	}
	if (!own->address.guid || !own->description.start)
		return diag_error(report->diag, row.number,
				  "this port has no node; a Switch: or CA: line is missing");
	if (!own->port || own->port > NODE_MAX_PORTS)
		return diag_error(report->diag, row.number, "a node has ports 1 to %d",
				  NODE_MAX_PORTS);
	if (report->count == MAX_ROWS)
		return diag_error(report->diag, row.number,
				  "more ports in all than the limit of %d", MAX_ROWS);
	rows = array_grow(report->rows, report->count, sizeof(*rows));
	if (!rows)
		return diag_no_memory(report->diag);
	report->rows = rows;
	rows[report->count++] = row;
	return 0;
}

static int collect(struct report *report, const struct lines *lines)
{
	unsigned int foreign = 0;
	struct link_end heading = {};
	struct row row = {};

	for_each_line(text, lines) {
		link_line_parse(text, &row.line);
		row.number++;
		if (row.line.kind == LINK_MALFORMED)
			return diag_error(report->diag, row.number, "%s",
					  text_may_be_cut(lines, text) ?
					  "the file is cut off in this line" :
					  "this port's line is damaged; was it wrapped, or were its quotes changed?");
		if (row.line.kind == LINK_FOREIGN) {
			foreign = report->count && *skip_blanks(text) ? row.number : foreign;
			continue;
		}
		/* Text around the records is expected; among them, it may be a damaged record. */
		if (foreign)
			diag_warn(report->diag, foreign, "line ignored");
		foreign = 0;
		if (row.line.kind == LINK_HEADING) {
			heading = row.line.own;
			row.heading = row.number;
		} else if (add_row(report, row, &heading)) {
			return -1;
		}
	}
	return 0;
}

static struct row *row_of(uint64_t *const *slot)
{
	return slot ? container_of(*slot, struct row, line.own.address.guid) : NULL;
}

/* Without a heading: the ports of an adapter are described alike, and their GUIDs count up. */
static bool is_same_adapter(const struct row *a, const struct row *b)
{
	const struct link_end *x = &a->line.own, *y = &b->line.own;

	if (a->leader->line.own.type == NODE_SWITCH || y->type == NODE_SWITCH)
		return false;
	if (a->heading || b->heading)
		return a->heading == b->heading;
	return x->address.guid - x->port == y->address.guid - y->port &&
	       x->description.len == y->description.len &&
	       !memcmp(x->description.start, y->description.start, x->description.len);
}

/* Only the ports of a switch share a GUID. */
static int group_ports(struct report *report)
{
	struct row *end = report->rows + report->count;

	for (struct row *row = report->rows; row < end; row++) {
		struct link_end *own = &row->line.own;

		row->leader = row_of(tsearch(&own->address.guid, &report->by_guid,
					     compare_guids));
		if (!row->leader)
			return diag_no_memory(report->diag);
		if (row->leader->line.own.port != own->port && own->type == NODE_TYPE_COUNT)
			row->leader->line.own.type = NODE_SWITCH;
	}
	for (struct row *row = report->rows; row < end; row++) {
		if (row > report->rows && row->leader == row &&
		    is_same_adapter(row - 1, row))
			row->leader = row[-1].leader;
		else
			row->leader = row->leader->leader;
		if (row->line.own.port > row->leader->num_ports)
			row->leader->num_ports = row->line.own.port;
		row->leader->listed++;
	}
	return 0;
}

/* The id is ibnetdiscover's, or has the LID where there is no GUID. */
static struct node *add_node(struct report *report, const struct link_end *end, uint64_t num_ports,
			     unsigned int number)
{
	struct node_line line = {
		.type = end->type == NODE_TYPE_COUNT ? NODE_CA : end->type,
		.num_ports = num_ports,
		.description = end->description,
		.port0.lid = end->address.lid,
	};
	char id[NODE_ID_MAX];
	struct node *node;

	if (end->address.guid)
		snprintf(id, sizeof(id), "%c-%016" PRIx64, "SHR"[line.type], end->address.guid);
	else
		snprintf(id, sizeof(id), "H-lid%" PRIu64, end->address.lid);
	line.id = (struct span){ id, strlen(id) };
	node = record_add_node(report->topo, &line, number, report->diag);
	if (node)
		node->guid = end->address.guid;
	if (node && node->type == NODE_SWITCH)
		node->ports[0].guid = node->guid;
	return node;
}

static int add_nodes(struct report *report)
{
	for (unsigned int i = 0; i < report->count; i++) {
		struct row *row = &report->rows[i];
		const struct link_end *own = &row->line.own;

		if (row->leader == row)
			row->node = add_node(report, own, row->num_ports, row->number);
		if (!row->leader->node)
			return -1;
		if (row->node && row->node->type == NODE_SWITCH && row->listed < row->num_ports)
			diag_warn(report->diag, row->number,
				  "ports of this switch are missing; is the file cut off?");
		report->only_switches &= row->leader->node->type == NODE_SWITCH;
		if (own->address.lid && own->address.lid <= LID_MAX && row->line.peer.port)
			report->by_lid[own->address.lid] = row;
	}
	return 0;
}

static struct node *find_peer(struct report *report, const struct row *row)
{
	const struct link_end *peer = &row->line.peer;
	const struct address *address = &peer->address;
	struct row *found = NULL;
	struct node *node;

	if (!address->guid && (!address->lid || address->lid > LID_MAX)) {
		diag_error(report->diag, row->number,
			   "the peer has no LID to tell it by; use \"iblinkinfo -l\"");
		return NULL;
	}
	found = address->guid ? row_of(tfind(&address->guid, &report->by_guid, compare_guids)) :
				report->by_lid[address->lid];
	if (found)
		return found->leader->node;
	/* iblinkinfo --switches-only */
	if (!report->only_switches || peer->type != NODE_TYPE_COUNT) {
		diag_error(report->diag, row->number,
			   "the peer's own line is missing; is the file cut off?");
		return NULL;
	}
	node = add_node(report, peer, peer->port, row->number);
	if (node)
		node->ports[peer->port].line = row->number;
	return node;
}

static int add_cables(struct report *report)
{
	for (unsigned int i = 0; i < report->count; i++) {
		const struct row *row = &report->rows[i];
		struct port_line cable = row->line.cable;
		struct node *peer;

		if (!row->line.peer.port)
			continue;
		peer = find_peer(report, row);
		if (!peer)
			return -1;
		cable.number = row->line.own.port;
		cable.own = row->line.own.address;
		cable.peer_id = (struct span){ peer->id, strlen(peer->id) };
		cable.peer_number = row->line.peer.port;
		cable.peer = row->line.peer.address;
		if (record_add_cable(report->topo, row->leader->node, &cable, row->number,
				     false, report->diag))
			return -1;
	}
	return record_finish(report->topo, report->diag);
}

static void state_assumptions(const struct report *report)
{
	const struct link_line *line = &report->rows[0].line;

	diag_warn(report->diag, 0,
		  "%s lacks some facts; assuming LMC 0, no vendor or device ids, %s",
		  line->program, "a port's GUID for its node's, and no ports beyond those listed");
	if (report->only_switches)
		diag_warn(report->diag, 0, "only switches are listed; assuming that %s",
			  "each other peer is a CA with one cable");
	else if (!report->rows[0].heading)
		diag_warn(report->diag, 0, "assuming that ports are one adapter's only if %s",
			  "they have one description and their GUIDs count up");
}

int read_link_report(struct topology *topo, const struct lines *lines, struct diag *diag)
{
	struct report report = {
		topo, diag, .by_lid = calloc(LID_MAX + 1, sizeof(struct row *)),
		.only_switches = true,
	};
	int err = report.by_lid ? collect(&report, lines) : diag_no_memory(diag);

	err = err ?: group_ports(&report) ?: add_nodes(&report) ?: add_cables(&report);
	if (!err)
		state_assumptions(&report);
	tree_free(report.by_guid);
	free(report.by_lid);
	free(report.rows);
	return err;
}
