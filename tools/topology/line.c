// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "line.h"

#define VENDOR_ID_MAX	0xffffff

static const struct field_syntax {
	const char *name;
	enum field field;
	uint64_t max;
	const char *complaint;
} fields[] = {
	{ "vendid", FIELD_VENDOR_ID, VENDOR_ID_MAX, "a vendor id is 24 bits in hexadecimal" },
	{ "devid", FIELD_DEVICE_ID, UINT16_MAX, "a device id is 16 bits in hexadecimal" },
	{ "sysimgguid", FIELD_SYSTEM_GUID, UINT64_MAX, "a GUID is 64 bits in hexadecimal" },
	{ "switchguid", FIELD_NODE_GUID, UINT64_MAX, "a GUID is 64 bits in hexadecimal" },
	{ "caguid", FIELD_NODE_GUID, UINT64_MAX, "a GUID is 64 bits in hexadecimal" },
	{ "hcaguid", FIELD_NODE_GUID, UINT64_MAX, "a GUID is 64 bits in hexadecimal" },
	{ "rtguid", FIELD_NODE_GUID, UINT64_MAX, "a GUID is 64 bits in hexadecimal" },
	{}
};

static const struct type_syntax {
	const char *name;
	enum node_type type;
} types[] = {
	{ "switch", NODE_SWITCH },
	{ "ca", NODE_CA },
	{ "hca", NODE_CA },
	{ "rt", NODE_ROUTER },
	{ "router", NODE_ROUTER },
	{}
};

static void malformed(struct line *line, const char *complaint)
{
	line->kind = LINE_MALFORMED;
	line->complaint = complaint;
}

/* True if only a comment is left, and then *@at is its text. */
static bool scan_to_comment(const char **at)
{
	return scan_literal(at, "#") || !*skip_blanks(*at);
}

/* The two optional tokens: true if absent or well formed. */
static bool scan_port_guid(const char **at, uint64_t *guid)
{
	return !scan_literal(at, "(") || (scan_hex(at, guid) && scan_literal(at, ")"));
}

static bool scan_panel_number(const char **at)
{
	uint64_t ignored;

	return !scan_literal(at, "[ext") || (scan_decimal(at, &ignored) && scan_literal(at, "]"));
}

static bool scan_port(const char **at, uint64_t *number, uint64_t *guid)
{
	return scan_literal(at, "[") && scan_decimal(at, number) && scan_literal(at, "]") &&
	       scan_panel_number(at) && scan_port_guid(at, guid);
}

/* A negative number becomes one that is out of every range. */
static void scan_named_number(const char **at, const char *name, uint64_t *value)
{
	if (!scan_literal(at, name))
		return;
	if (scan_literal(at, "-")) {
		scan_decimal(at, value);
		*value = UINT32_MAX;
	} else if (scan_literal(at, "0x")) {
		scan_hex(at, value);
	} else {
		scan_decimal(at, value);
	}
}

static void scan_lid(const char **at, struct address *address)
{
	scan_named_number(at, "lid", &address->lid);
	scan_named_number(at, "lmc", &address->lmc);
}

/* Descriptions are printed unescaped, so one runs to the line's last quote. */
static bool scan_description(const char **at, struct span *description)
{
	const char *open = skip_blanks(*at), *close;

	if (*open != '"')
		return true;
	close = strrchr(open + 1, '"');
	if (!close)
		return false;
	*description = (struct span){ open + 1, close - open - 1 };
	*at = close + 1;
	return true;
}

/* "4xFDR10". ibnetdiscover prints "??" for a width and "???" for a speed that it does not know. */
const char *line_scan_rate(const char *at, struct port_line *port)
{
	const char *start = skip_blanks(at), *name;
	enum speed speed;
	uint64_t width = 0;

	if (!scan_literal(&at, "??") && !(scan_decimal(&at, &width) && scan_literal(&at, "x")))
		return start;
	name = skip_blanks(at);
	for (at = name; isalnum((unsigned char)*at) || *at == '?';)
		at++;
	speed = speed_from_name(name, at - name);
	if (width_is_valid(width))
		port->rate.width = width;
	if (speed)
		port->rate.speed = speed;
	if (!speed || !width_is_valid(width))
		port->unknown_rate = (struct span){ start, at - start };
	return at;
}

/* ibsim's "w=12", and its speeds in the encoding of PortInfo: "s=4", "e=2". */
static bool scan_link_options(const char **at, struct rate *rate)
{
	static const uint8_t base[] = { [1] = SPEED_SDR, [2] = SPEED_DDR, [4] = SPEED_QDR };
	static const uint8_t extended[] = {
		[1] = SPEED_FDR, [2] = SPEED_EDR, [4] = SPEED_HDR, [8] = SPEED_NDR
	};
	struct span key;
	uint64_t value;

	while (scan_word(at, &key)) {
		uint8_t speed = SPEED_UNKNOWN;

		if (!scan_literal(at, "=") || !scan_decimal(at, &value))
			return false;
		if (span_is(key, "w") && width_is_valid(value)) {
			rate->width = value;
			continue;
		}
		if (span_is(key, "s") && value < sizeof(base))
			speed = base[value];
		if (span_is(key, "e") && value < sizeof(extended))
			speed = extended[value];
		if (!speed)
			return false;
		if (speed > rate->speed)
			rate->speed = speed;
	}
	return true;
}

static const char *parse_port(const char *at, struct port_line *port)
{
	struct span ignored;

	if (!scan_port(&at, &port->number, &port->own.guid) || !scan_quoted(&at, &port->peer_id) ||
	    !scan_port(&at, &port->peer_number, &port->peer.guid))
		return "expected [PORT] \"PEER\"[PORT]";
	if (!scan_link_options(&at, &port->rate) || !scan_to_comment(&at))
		return "after the peer's port, expected w=1|2|4|8|12, s=1|2|4, e=1|2|4|8 or #";
	scan_lid(&at, &port->own);
	if (!scan_description(&at, &ignored))
		return "the description has no closing quote; was the line wrapped?";
	scan_lid(&at, &port->peer);
	line_scan_rate(at, port);
	return NULL;
}

static const char *parse_node(const char *at, struct node_line *node)
{
	if (!scan_decimal(&at, &node->num_ports) || !scan_quoted(&at, &node->id) ||
	    !scan_to_comment(&at))
		return "expected TYPE PORTS \"ID\", and then at most a # comment";
	if (!scan_description(&at, &node->description))
		return "the description has no closing quote; was the line wrapped?";
	node->enhanced_port0 = scan_literal(&at, "enhanced");
	scan_literal(&at, "base");
	if (scan_literal(&at, "port"))
		scan_literal(&at, "0");
	scan_lid(&at, &node->port0);
	return NULL;
}

static bool try_field(struct span word, const char *at, struct line *line)
{
	const struct field_syntax *syntax = fields;
	struct field_line *field = &line->field;

	while (syntax->name && !span_is(word, syntax->name))
		syntax++;
	if (!syntax->name)
		return false;
	line->kind = LINE_FIELD;
	field->field = syntax->field;
	if (!scan_literal(&at, "=") || !scan_hex(&at, &field->value) ||
	    field->value > syntax->max || !scan_port_guid(&at, &field->port0_guid) ||
	    !scan_to_comment(&at))
		malformed(line, syntax->complaint);
	return true;
}

/* WORD NUMBER "..." is a node whatever the word, but "Switch room 8" and "ca01:~$" are not. */
static bool try_node(struct span word, const char *at, struct line *line)
{
	const struct type_syntax *syntax = types;
	const char *rest = at, *complaint;
	bool counted, quoted, damaged;
	uint64_t ignored;

	while (syntax->name && !span_is(word, syntax->name))
		syntax++;
	counted = scan_decimal(&rest, &ignored);
	quoted = scan_literal(&rest, "\"");
	if (!syntax->name && counted && quoted) {
		malformed(line, "unknown node type; expected Switch, Ca, Hca or Rt");
		return true;
	}
	damaged = (counted && !*skip_blanks(rest)) || (skip_blanks(at) != at && strchr(at, '"'));
	if (!syntax->name || !(quoted || damaged))
		return false;
	line->kind = LINE_NODE;
	line->node.type = syntax->type;
	complaint = parse_node(at, &line->node);
	if (complaint)
		malformed(line, complaint);
	return true;
}

/* Prompts, kernel messages and a shell's job notices also start with a bracket. */
static bool looks_like_port(const char *at)
{
	uint64_t ignored;

	if (!scan_literal(&at, "[") || !scan_decimal(&at, &ignored) || !scan_literal(&at, "]"))
		return false;
	return !scan_literal(&at, "+") && !scan_literal(&at, "-") && !scan_decimal(&at, &ignored);
}

static bool is_heading(const char *at)
{
	return scan_literal(&at, "Chassis ") || scan_literal(&at, "Non-Chassis Nodes") ||
	       scan_literal(&at, "Hostname:");
}

static bool is_command(const char *at)
{
	return scan_literal(&at, "do") && skip_blanks(at) != at;
}

void line_parse(const char *text, struct line *line)
{
	const char *at = text, *complaint;
	struct span word;

	memset(line, 0, sizeof(*line));
	if (scan_to_comment(&at) || is_heading(text)) {
		line->kind = LINE_BLANK;
	} else if (looks_like_port(text)) {
		line->kind = LINE_PORT;
		complaint = parse_port(text, &line->port);
		if (complaint)
			malformed(line, complaint);
	} else if (is_command(text)) {
		line->kind = LINE_COMMAND;
		line->command = skip_blanks(skip_blanks(text) + strlen("do"));
	} else if (!scan_word(&at, &word) ||
		   !(try_field(word, at, line) || try_node(word, at, line))) {
		line->kind = LINE_FOREIGN;
	}
}
