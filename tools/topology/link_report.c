// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the reports that have a line for each port, or for each cable: "ibnetdiscover -p",
 * iblinkinfo, and ibdiagnet's .lst and .net_dump. The nodes have to be worked out from those.
 */
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record.h"

#define MAX_ROWS	TOPOLOGY_MAX_PORTS

struct row {
	struct link_line line;
	unsigned int number;
	unsigned int heading;	/* the line of the heading above it, or 0 */
	bool mirrored;		/* made up, from the line of the cable's other end */
	bool lacks_peer;	/* the cable's other end has no line */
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
	enum report_format format;
	void *by_guid;
	struct row **by_lid;
	bool only_switches;
};

static int append_row(struct report *report, struct row row)
{
	const struct link_end *own = &row.line.own;
	struct row *rows;

	if (!own->address.guid || !own->description.start)
		return diag_error(report->diag, row.number,
				  "this port has no node; its switch's or CA's own line is missing");
	if (!own->port || MAX(own->port, own->num_ports) > NODE_MAX_PORTS)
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

static int add_row(struct report *report, struct row row, const struct link_end *heading)
{
	struct link_end *own = &row.line.own;

	if (!report->count)
		report->format = row.line.format;
	if (row.line.format != report->format)
		return diag_error(report->diag, row.number,
				  "this line is from another program than %s; give one report",
				  diag_line(report->diag, report->rows[0].number));
	if (!row.heading || own->description.start) {
		row.heading = 0;
		return append_row(report, row);
	}
	own->type = heading->type;
	own->description = heading->description;
	own->address.lid = own->address.lid ?: heading->address.lid;
	/* Only the lines of a switch leave the GUID to the heading. */
	if (own->type == NODE_SWITCH)
		own->address.guid = own->address.guid ? 0 : heading->address.guid;
	return append_row(report, row);
}

static int collect(struct report *report, const struct lines *lines)
{
	const char *foreign = NULL;
	unsigned int foreign_number = 0;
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
		if (row.line.kind == LINK_FOREIGN && report->count && !foreign) {
			foreign = text;
			foreign_number = row.number;
		}
		if (row.line.kind == LINK_FOREIGN || row.line.kind == LINK_BLANK)
			continue;
		/* Text around the records is expected; among them, it may be a damaged record. */
		for (; foreign && foreign != text; foreign = text_next_line(lines, foreign)) {
			if (!strchr("#", *skip_blanks(foreign)))
				diag_warn(report->diag, foreign_number, "line ignored: %.*s",
					  QUOTED_TEXT_MAX, foreign);
			foreign_number++;
		}
		foreign = NULL;
		if (row.line.kind == LINK_HEADING) {
			heading = row.line.own;
			row.heading = row.number;
		} else if (add_row(report, row, &heading)) {
			return -1;
		}
	}
	return 0;
}

static int compare_spans(struct span a, struct span b)
{
	if (a.len != b.len)
		return a.len < b.len ? -1 : 1;
	return a.len ? memcmp(a.start, b.start, a.len) : 0;
}

static int compare_labels(const void *a, const void *b)
{
	const struct link_end *x = a, *y = b;

	return compare_guids(&x->address.guid, &y->address.guid) ?:
	       compare_spans(x->label, y->label);
}

static int compare_ports(const void *a, const void *b)
{
	const struct link_end *x = a, *y = b;

	return compare_guids(&x->address.guid, &y->address.guid) ?:
	       compare_guids(&x->port, &y->port);
}

/* Fills @tree with the own end of each row. */
static int index_ends(struct report *report, void **tree,
		      int (*compare)(const void *a, const void *b))
{
	for (unsigned int i = 0; i < report->count; i++) {
		if (!tsearch(&report->rows[i].line.own, tree, compare))
			return diag_no_memory(report->diag);
	}
	return 0;
}

/* A .net_dump names a neighbour's port by its label. That switch's own lines have the number. */
static int resolve_labels(struct report *report)
{
	void *tree = NULL;
	int err = index_ends(report, &tree, compare_labels);

	for (unsigned int i = 0; !err && i < report->count; i++) {
		struct link_end *peer = &report->rows[i].line.peer, **listed;

		if (!peer->label.len)
			continue;
		listed = tfind(peer, &tree, compare_labels);
		if (listed)
			peer->port = (*listed)->port;
		else if (!peer->port)
			diag_warn(report->diag, report->rows[i].number,
				  "cable ignored: no line gives the number of port %.*s; is the file cut off?",
				  (int)MIN(peer->label.len, QUOTED_TEXT_MAX), peer->label.start);
	}
	tree_free(tree);
	return err;
}

/* Marks the rows whose peers have no line, and returns their number, or -1. */
static int mark_missing_ends(struct report *report)
{
	void *tree = NULL;
	int count = index_ends(report, &tree, compare_ports);

	for (unsigned int i = 0; count >= 0 && i < report->count; i++) {
		struct row *row = &report->rows[i];

		row->lacks_peer = row->line.peer.port &&
				  !tfind(&row->line.peer, &tree, compare_ports);
		count += row->lacks_peer;
	}
	tree_free(tree);
	return count;
}

/* All but iblinkinfo say as much of a port's peer as of the port, so one line makes a cable. */
static int add_missing_ends(struct report *report)
{
	const unsigned int listed = report->count;
	int missing = mark_missing_ends(report);
	bool warn = report->format == REPORT_PORTS;

	for (unsigned int i = 0; missing > 0 && i < listed; i++) {
		const struct link_line line = report->rows[i].line;
		struct row mirror = { line, report->rows[i].number, .mirrored = true };

		if (!report->rows[i].lacks_peer)
			continue;
		if (warn)
			diag_warn(report->diag, mirror.number,
				  "the peer's own line is missing (%d in all); %s", missing,
				  "is the file an excerpt, or cut off?");
		warn = false;
		mirror.line.own = line.peer;
		mirror.line.peer = line.own;
		mirror.line.cable.unknown_rate.len = 0;
		if (append_row(report, mirror))
			return -1;
	}
	return missing < 0 ? -1 : 0;
}

static struct row *row_of(uint64_t *const *slot)
{
	return slot ? container_of(*slot, struct row, line.own.address.guid) : NULL;
}

/* Failing a node GUID or a heading, an adapter's ports have one description and serial GUIDs. */
static int compare_adapters(const void *a, const void *b)
{
	const struct row *first = a, *second = b;
	const struct link_end *x = &first->line.own, *y = &second->line.own;
	const uint64_t x_base = x->address.guid - x->port, y_base = y->address.guid - y->port;

	if (x->node_guid || y->node_guid)
		return compare_guids(&x->node_guid, &y->node_guid);
	if (first->heading || second->heading)
		return (first->heading > second->heading) - (first->heading < second->heading);
	return compare_guids(&x_base, &y_base) ?: compare_spans(x->description, y->description);
}

/* Only the ports of a switch share a GUID. */
static int group_by_guid(struct report *report)
{
	for (struct row *row = report->rows; row < report->rows + report->count; row++) {
		struct link_end *own = &row->line.own, *first;

		row->leader = row_of(tsearch(&own->address.guid, &report->by_guid,
					     compare_guids));
		if (!row->leader)
			return diag_no_memory(report->diag);
		first = &row->leader->line.own;
		if (first->port != own->port && first->type == NODE_TYPE_COUNT)
			first->type = NODE_SWITCH;
	}
	return 0;
}

static int group_ports(struct report *report)
{
	int err = group_by_guid(report);
	void *adapters = NULL;

	for (struct row *row = report->rows; !err && row < report->rows + report->count; row++) {
		const struct link_end *own = &row->line.own;

		if (row->leader == row && own->type != NODE_SWITCH) {
			struct row **first = tsearch(row, &adapters, compare_adapters);

			if (first)
				row->leader = *first;
			else
				err = diag_no_memory(report->diag);
		}
		row->leader = row->leader->leader;
		row->leader->num_ports = MAX(row->leader->num_ports,
					     MAX(own->port, own->num_ports));
		row->leader->listed += !row->mirrored;
	}
	tree_free(adapters);
	return err;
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
	const uint64_t guid = end->node_guid ?: end->address.guid;
	char id[NODE_ID_MAX];
	struct node *node;

	if (guid)
		snprintf(id, sizeof(id), "%c-%016" PRIx64, "SHR"[line.type], guid);
	else
		snprintf(id, sizeof(id), "H-lid%" PRIu64, end->address.lid);
	line.id = (struct span){ id, strlen(id) };
	node = record_add_node(report->topo, &line, number, report->diag);
	if (!node)
		return NULL;
	node->guid = guid;
	node->system_guid = end->system_guid;
	node->vendor_id = end->vendor_id ?: VENDOR_ID_NONE;
	node->device_id = end->device_id;
	if (node->type == NODE_SWITCH)
		node->ports[0].guid = end->address.guid;
	return node;
}

/* Only a .lst leaves out the ports that have no cable. */
static bool has_lost_lines(const struct report *report, const struct row *leader)
{
	return report->format != REPORT_LST && leader->node->type == NODE_SWITCH &&
	       leader->listed && leader->listed < leader->num_ports;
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
		if (row->node && has_lost_lines(report, row))
			diag_warn(report->diag, row->number,
				  "ports of this switch are missing; is the file an excerpt, or cut off?");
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
	static const char *const programs[] = {
		[REPORT_IBLINKINFO] = "iblinkinfo",
		[REPORT_PORTS] = "ibnetdiscover -p",
		[REPORT_NET_DUMP] = "a .net_dump",
	};

	if (report->format == REPORT_LST)
		return;
	diag_warn(report->diag, 0,
		  "%s lacks some facts; assuming LMC 0, no vendor or device ids, %s",
		  programs[report->format],
		  "a port's GUID for its node's, and no ports beyond those listed");
	if (report->format == REPORT_IBLINKINFO && report->only_switches)
		diag_warn(report->diag, 0, "only switches are listed; assuming that %s",
			  "each other peer is a CA with one cable");
	else if (report->format != REPORT_IBLINKINFO || !report->rows[0].heading)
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

	if (!err && report.format == REPORT_NET_DUMP)
		err = resolve_labels(&report);
	if (!err && report.format != REPORT_IBLINKINFO)
		err = add_missing_ends(&report);
	err = err ?: group_ports(&report) ?: add_nodes(&report) ?: add_cables(&report);
	if (!err)
		state_assumptions(&report);
	tree_free(report.by_guid);
	free(report.by_lid);
	free(report.rows);
	return err;
}
