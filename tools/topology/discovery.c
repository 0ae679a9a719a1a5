// SPDX-License-Identifier: GPL-2.0
/*
 * Reads ibnetdiscover's output, and ibsim's shorter form of it.
 *
 * A port line may name a node that comes later, so the text is read twice: once for the nodes,
 * and once for the cables.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record.h"

#define ID_GUID_DIGITS		16

struct parser {
	struct topology *topo;
	struct diag *diag;
	const struct lines *lines;

	/* The "name=value" lines that await their node. */
	struct field_line fields[FIELD_COUNT];
	unsigned int field_lines[FIELD_COUNT];

	struct node *node;		/* the one whose record is being read */
	unsigned int last_record_line;
};

static unsigned int pending_field_line(const struct parser *parser)
{
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		if (parser->field_lines[field])
			return parser->field_lines[field];
	}
	return 0;
}

static int take_field(struct parser *parser, const struct field_line *line, unsigned int number)
{
	if (parser->field_lines[line->field])
		return diag_error(parser->diag, number,
				  "this repeats %s; the node between them is missing",
				  diag_line(parser->diag, parser->field_lines[line->field]));
	parser->fields[line->field] = *line;
	parser->field_lines[line->field] = number;
	return 0;
}

/* ibnetdiscover's ids, such as "H-0002c903007b78b0", hold the node's GUID. */
static uint64_t guid_in_id(const char *id)
{
	const char *digits = id + strlen("H-");
	uint64_t guid;

	if (strlen(id) != strlen("H-") + ID_GUID_DIGITS || !strchr("SHR", id[0]) || id[1] != '-')
		return 0;
	return scan_hex(&digits, &guid) && !*digits ? guid : 0;
}

static void apply_fields(struct parser *parser, struct node *node)
{
	const struct field_line *fields = parser->fields;

	if (parser->field_lines[FIELD_VENDOR_ID])
		node->vendor_id = fields[FIELD_VENDOR_ID].value;
	node->device_id = fields[FIELD_DEVICE_ID].value;
	node->system_guid = fields[FIELD_SYSTEM_GUID].value;
	node->guid = fields[FIELD_NODE_GUID].value ?: guid_in_id(node->id);
	if (node->type == NODE_SWITCH)
		node->ports[0].guid = fields[FIELD_NODE_GUID].port0_guid;
	memset(parser->fields, 0, sizeof(parser->fields));
	memset(parser->field_lines, 0, sizeof(parser->field_lines));
}

static int take_node(struct parser *parser, const struct node_line *line, unsigned int number)
{
	struct node *node = record_add_node(parser->topo, line, number, parser->diag);

	if (!node)
		return -1;
	apply_fields(parser, node);
	return 0;
}

static int first_look(struct parser *parser, const char *text, unsigned int number)
{
	struct line line;

	line_parse(text, &line);
	if (line.kind == LINE_BLANK || line.kind == LINE_FOREIGN || line.kind == LINE_COMMAND)
		return 0;
	parser->last_record_line = number;
	if (line.kind == LINE_MALFORMED && text_may_be_cut(parser->lines, text))
		return diag_error(parser->diag, number, "the file is cut off in this line (%s)",
				  line.complaint);
	if (line.kind == LINE_MALFORMED)
		return diag_error(parser->diag, number, "%s", line.complaint);
	if (line.kind == LINE_FIELD)
		return take_field(parser, &line.field, number);
	if (line.kind == LINE_NODE)
		return take_node(parser, &line.node, number);
	if (!parser->topo->num_nodes || pending_field_line(parser))
		return diag_error(parser->diag, number,
				  "this port has no node; a Switch, Ca or Rt line is missing");
	return 0;
}

static int read_nodes(struct parser *parser)
{
	unsigned int number = 0;

	for_each_line(text, parser->lines) {
		if (first_look(parser, text, ++number))
			return -1;
	}
	if (pending_field_line(parser))
		return diag_error(parser->diag, number,
				  "the file is cut off: no node follows %s",
				  diag_line(parser->diag, pending_field_line(parser)));
	if (!parser->topo->num_nodes)
		return diag_error(parser->diag, 1,
				  "no nodes; expected the output of %s",
				  "ibnetdiscover, iblinkinfo or ibdiagnet");
	return 0;
}

static int second_look(struct parser *parser, const char *text, unsigned int number)
{
	struct line line;

	line_parse(text, &line);
	if (line.kind == LINE_NODE)
		parser->node = parser->topo->nodes[parser->node ? parser->node->position + 1 : 0];
	/* Text around the records is expected; among them, it may be a damaged record. */
	if (line.kind == LINE_FOREIGN && parser->node && number < parser->last_record_line)
		diag_warn(parser->diag, number, "line ignored: %.*s", QUOTED_TEXT_MAX, text);
	if (line.kind != LINE_PORT)
		return 0;
	return record_add_cable(parser->topo, parser->node, &line.port, number,
				text_may_be_cut(parser->lines, text), parser->diag);
}

static int read_cables(struct parser *parser)
{
	unsigned int number = 0;

	for_each_line(text, parser->lines) {
		if (second_look(parser, text, ++number))
			return -1;
	}
	return record_finish(parser->topo, parser->diag);
}

static int read_commands(struct parser *parser)
{
	unsigned int number = 0;
	struct line line;

	for_each_line(text, parser->lines) {
		line_parse(text, &line);
		number++;
		if (line.kind == LINE_COMMAND &&
		    record_add_command(parser->topo, line.command, number, parser->diag))
			return -1;
	}
	return 0;
}

int read_discovery(struct topology *topo, const struct lines *lines, struct diag *diag)
{
	struct parser parser = { topo, diag, lines };

	return read_nodes(&parser) ?: read_cables(&parser) ?: read_commands(&parser);
}
