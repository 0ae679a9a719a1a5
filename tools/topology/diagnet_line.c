// SPDX-License-Identifier: GPL-2.0
/* The grammar of one line of ibdiagnet's .lst and .net_dump files. Spans point into the line. */
#include <string.h>

#include "line.h"

#define VENDOR_ID_MASK	0xffffff
/* No adapter has more ports. */
#define CA_MAX_PORTS	4
/* How the description of a managed switch starts. */
#define MANAGED_SWITCH	"MF0;"

/* The columns of a .net_dump, before the neighbour's description. */
enum column {
	COLUMN_LABEL,
	COLUMN_PORT,
	COLUMN_STATE,
	COLUMN_PHYSICAL_STATE,
	COLUMN_MTU,
	COLUMN_WIDTH,
	COLUMN_SPEED,
	COLUMN_FEC,
	COLUMN_RETRANSMISSION,
	COLUMN_PEER_GUID,
	COLUMN_PEER_LABEL,
	COLUMN_PEER_LID,
	COLUMN_COUNT,
};

/* The text up to one of @stops, or to the line's end, without the blanks around it. */
static struct span scan_until(const char **at, const char *stops)
{
	const char *start = skip_blanks(*at), *end = start;

	for (*at = start; **at && !strchr(stops, **at); *at = skip_blanks(end))
		end = *at + 1;
	return (struct span){ start, end - start };
}

static struct span scan_token(const char **at)
{
	const char *start = skip_blanks(*at), *end = start;

	while (*end && skip_blanks(end) == end)
		end++;
	*at = end;
	return (struct span){ start, end - start };
}

/* "4x" and "25", which is a lane's data rate in Gbit/s, or "FDR10". */
static void take_rate(struct port_line *cable, struct span width, struct span speed)
{
	static const char *const gbps[SPEED_COUNT] = {
		[SPEED_SDR] = "2.5", [SPEED_DDR] = "5", [SPEED_QDR] = "10", [SPEED_FDR10] = "FDR10",
		[SPEED_FDR] = "14", [SPEED_EDR] = "25", [SPEED_HDR] = "50", [SPEED_NDR] = "100",
		[SPEED_XDR] = "200",
	};
	const char *at = width.start;
	uint64_t lanes;

	if (scan_decimal(&at, &lanes) && width_is_valid(lanes))
		cable->rate.width = lanes;
	for (enum speed i = SPEED_SDR; i < SPEED_COUNT; i++) {
		if (span_is(speed, gbps[i]))
			cable->rate.speed = i;
	}
	if (!cable->rate.width)
		cable->unknown_rate = width;
	if (!cable->rate.speed)
		cable->unknown_rate = speed;
}

static bool scan_field(const char **at, const char *name, uint64_t *value)
{
	return scan_literal(at, name) && scan_literal(at, ":") && scan_hex(at, value);
}

/* The description may hold braces itself. */
static bool scan_braced(const char **at, struct span *text)
{
	if (!scan_literal(at, "{"))
		return false;
	for (const char *close = *at; (close = strchr(close, '}')); close++) {
		const char *rest = close + 1;

		if (scan_literal(&rest, "LID:")) {
			*text = (struct span){ *at, close - *at };
			*at = close + 1;
			return true;
		}
	}
	return false;
}

/* { CA-SM Ports:02 */
static bool scan_lst_type(const char **at, struct link_end *end)
{
	static const char *const types[NODE_TYPE_COUNT] = { "SW", "CA", "RT" };

	if (!scan_literal(at, "{"))
		return false;
	end->type = 0;
	while (end->type < NODE_TYPE_COUNT && !scan_literal(at, types[end->type]))
		end->type++;
	if (end->type == NODE_ROUTER)
		scan_literal(at, "R");
	scan_literal(at, "-SM");
	return end->type < NODE_TYPE_COUNT;
}

/* { SW Ports:24 SystemGUID:... NodeGUID:... PortGUID:... VenID:2c9 DevID:c738 Rev:1 {leaf} ... } */
static bool scan_lst_end(const char **at, struct link_end *end)
{
	uint64_t vendor, device, revision;

	if (!scan_lst_type(at, end) || !scan_field(at, "Ports", &end->num_ports) ||
	    !scan_field(at, "SystemGUID", &end->system_guid) ||
	    !scan_field(at, "NodeGUID", &end->node_guid) ||
	    !scan_field(at, "PortGUID", &end->address.guid) || !scan_field(at, "VenID", &vendor) ||
	    !scan_field(at, "DevID", &device) || !scan_field(at, "Rev", &revision))
		return false;
	end->vendor_id = vendor & VENDOR_ID_MASK;
	/* For a line's second end, OpenSM prints the id in the upper half of 32 bits. */
	end->device_id = device > UINT16_MAX ? device >> 16 : device;
	return scan_braced(at, &end->description) && scan_field(at, "LID", &end->address.lid) &&
	       scan_field(at, "PN", &end->port) && scan_literal(at, "}") && end->port;
}

/* END END PHY=4x LOG=ACT SPD=10 */
static bool scan_lst_line(const char *at, struct link_line *line)
{
	struct span width, speed;

	if (!scan_lst_end(&at, &line->own) || !scan_lst_end(&at, &line->peer) ||
	    !scan_literal(&at, "PHY="))
		return false;
	width = scan_token(&at);
	if (!scan_literal(&at, "LOG=") || !scan_token(&at).len || !scan_literal(&at, "SPD="))
		return false;
	speed = scan_token(&at);
	take_rate(&line->cable, width, speed);
	return speed.len;
}

/* "leaf", Mellanox, 0x0002c90300000100, LID 2 */
static bool scan_dump_heading(const char *at, struct link_end *end)
{
	const char *close = strrchr(at, '"');

	if (!scan_literal(&at, "\"") || close < at)
		return false;
	end->type = NODE_SWITCH;
	end->description = (struct span){ at, close - at };
	at = close + 1;
	if (!scan_literal(&at, ","))
		return false;
	at = strcasestr(at, "0x");
	return at && scan_hex(&at, &end->address.guid) && scan_literal(&at, ",") &&
	       scan_literal(&at, "LID") && scan_decimal(&at, &end->address.lid);
}

static bool column_number(struct span column, uint64_t *value)
{
	const char *at = column.start;

	return column.len && scan_decimal(&at, value) && at == column.start + column.len;
}

static bool is_port_state(struct span word)
{
	return span_is(word, "ACT") || span_is(word, "ARM") || span_is(word, "INI") ||
	       span_is(word, "DOWN");
}

static bool take_dump_peer(const struct span *columns, const char *at, struct link_end *peer)
{
	const char *guid = columns[COLUMN_PEER_GUID].start, *close = strrchr(at, '"');

	if (!scan_hex(&guid, &peer->address.guid) || !scan_literal(&at, "\"") || close < at)
		return false;
	peer->description = (struct span){ at, close - at };
	column_number(columns[COLUMN_PEER_LID], &peer->address.lid);
	peer->label = columns[COLUMN_PEER_LABEL];
	if (!peer->label.len)
		peer->port = 1;
	else if (!column_number(peer->label, &peer->port))
		peer->port = 0;
	if (!peer->port || peer->port > CA_MAX_PORTS || scan_literal(&at, MANAGED_SWITCH))
		peer->type = NODE_SWITCH;
	return true;
}

/* 1/1/1 : 1 : ACT : LINK UP : 5 : 4x : 50 : FEC : NO-RTR : 0x2c90300000201 : 1 : 7 : "host" */
static void parse_dump_port(const char *at, struct link_line *line)
{
	struct span columns[COLUMN_COUNT] = {};
	unsigned int count = 0;

	do {
		columns[count] = scan_until(&at, ":");
	} while (scan_literal(&at, ":") && ++count < COLUMN_COUNT);
	if (!column_number(columns[COLUMN_PORT], &line->own.port) ||
	    !is_port_state(columns[COLUMN_STATE]))
		return;
	line->kind = LINK_MALFORMED;
	line->own.label = columns[COLUMN_LABEL];
	if (count < COLUMN_COUNT)
		return;
	if (columns[COLUMN_PEER_GUID].len && !take_dump_peer(columns, at, &line->peer))
		return;
	take_rate(&line->cable, columns[COLUMN_WIDTH], columns[COLUMN_SPEED]);
	line->kind = LINK_PORT;
}

/* Leaves a blank @line foreign if @text belongs to neither file. */
void diagnet_line_parse(const char *text, struct link_line *line)
{
	struct link_end heading = {};
	const char *at = text;

	if (scan_lst_type(&at, &heading)) {
		line->format = REPORT_LST;
		line->kind = scan_lst_line(text, line) ? LINK_PORT : LINK_MALFORMED;
		return;
	}
	line->format = REPORT_NET_DUMP;
	if (scan_dump_heading(text, &heading)) {
		line->kind = LINK_HEADING;
		line->own = heading;
		return;
	}
	parse_dump_port(text, line);
}
