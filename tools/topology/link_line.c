// SPDX-License-Identifier: GPL-2.0
/* The grammar of one line of a report of links. Spans point into the line. */
#include <string.h>

#include "line.h"

#define ARROW_TAIL	"==("
#define ARROW_HEAD	")==>"

static bool scan_type(const char **at, const char *const names[NODE_TYPE_COUNT],
		      struct link_end *end)
{
	struct span word;

	if (!scan_word(at, &word))
		return false;
	for (end->type = 0; end->type < NODE_TYPE_COUNT; end->type++) {
		if (span_is(word, names[end->type]))
			return true;
	}
	return false;
}

static bool scan_guid(const char **at, struct link_end *end)
{
	return scan_literal(at, "0x") && scan_hex(at, &end->address.guid);
}

/* SW 3 1 0xaa00000000000100 */
static bool scan_report_end(const char **at, struct link_end *end)
{
	static const char *const types[NODE_TYPE_COUNT] = { "SW", "CA", "RT" };

	return scan_type(at, types, end) && scan_decimal(at, &end->address.lid) &&
	       scan_decimal(at, &end->port) && scan_guid(at, end);
}

/* The quote that ends the first of two descriptions, which may hold quotes themselves. */
static const char *find_separator(const char *at)
{
	for (; (at = strchr(at, '\'')); at++) {
		const char *rest = at + 1;

		if (scan_literal(&rest, "-") && scan_literal(&rest, "'"))
			break;
	}
	return at;
}

/* After the first end: 4x HDR - CA 1 1 0xaa00000000000200 ( 'leaf' - 'host' ), or 4x ??? 'leaf' */
static bool scan_report_rest(const char *at, struct link_line *line)
{
	const char *close, *last = strrchr(at, '\'');
	bool cabled;

	at = line_scan_rate(at, &line->cable);
	cabled = scan_literal(&at, "-");
	if (cabled && !(scan_report_end(&at, &line->peer) && scan_literal(&at, "(")))
		return false;
	if (!scan_literal(&at, "'"))
		return false;
	close = cabled ? find_separator(at) : last;
	if (!close || close < at)
		return false;
	line->own.description = (struct span){ at, close - at };
	if (!cabled)
		return true;
	at = strchr(close + 1, '\'') + 1;
	line->peer.description = (struct span){ at, last - at };
	return last++ >= at && scan_literal(&last, ")");
}

/* Switch: 0xaa00000000000100 leaf:, or CA: host: */
static bool scan_heading(const char *at, struct link_end *end)
{
	static const char *const types[NODE_TYPE_COUNT] = { "Switch", "CA", "Router" };
	const char *close = strrchr(at, ':');

	if (!close || *skip_blanks(close + 1) || !scan_type(&at, types, end))
		return false;
	/* Old versions have no colon after "Switch". */
	if (!scan_literal(&at, ":") && end->type != NODE_SWITCH)
		return false;
	if (end->type == NODE_SWITCH && !scan_guid(&at, end))
		return false;
	at = skip_blanks(at);
	end->description = (struct span){ at, close - at };
	return close >= at;
}

/* 3 1[  ], with a front panel's number between the brackets */
static bool scan_lid_and_port(const char **at, struct link_end *end)
{
	uint64_t ignored;

	if (!scan_decimal(at, &end->address.lid) || !scan_decimal(at, &end->port) ||
	    !scan_literal(at, "["))
		return false;
	scan_decimal(at, &ignored);
	return scan_literal(at, "]");
}

/* It runs to the last quote before @limit. "iblinkinfo -l" pads it on the left. */
static bool scan_padded_description(const char **at, const char *limit, struct link_end *end)
{
	const char *close;

	if (!scan_literal(at, "\""))
		return false;
	*at = skip_blanks(*at);
	close = *at < limit ? memrchr(*at, '"', limit - *at) : NULL;
	if (!close)
		return false;
	end->description = (struct span){ *at, close - *at };
	*at = close + 1;
	return true;
}

/* 4X 53.125 Gbps */
static void scan_lane_rate(const char *at, const char *limit, struct port_line *cable)
{
	static const uint8_t whole_gbps[SPEED_COUNT] = {
		[SPEED_SDR] = 2, [SPEED_DDR] = 5, [SPEED_QDR] = 10, [SPEED_FDR] = 14,
		[SPEED_EDR] = 25, [SPEED_HDR] = 53, [SPEED_NDR] = 106, [SPEED_XDR] = 212,
	};
	const char *start = skip_blanks(at), *fdr10 = strstr(at, "(FDR10)");
	uint64_t width = 0, gbps = 0;

	if (scan_decimal(&at, &width) && scan_literal(&at, "X") && width_is_valid(width))
		cable->rate.width = width;
	scan_decimal(&at, &gbps);
	for (enum speed speed = SPEED_SDR; gbps && speed < SPEED_COUNT; speed++) {
		if (gbps == whole_gbps[speed])
			cable->rate.speed = fdr10 && fdr10 < limit ? SPEED_FDR10 : speed;
	}
	if (!cable->rate.width || !cable->rate.speed)
		cable->unknown_rate = (struct span){ start, limit - start };
}

/* ==( 4X 53.125 Gbps Active/ LinkUp)==> [GUID] 3 1[  ] "leaf" ( ) */
static bool scan_link_rest(const char *at, struct link_line *line)
{
	const char *head = strstr(at, ARROW_HEAD), *end = strchr(at, '\0');

	if (!scan_literal(&at, ARROW_TAIL) || !head || head < at)
		return false;
	scan_lane_rate(at, head, &line->cable);
	at = head + strlen(ARROW_HEAD);
	if (scan_literal(&at, "[") || scan_literal(&at, "\"Port not available\""))
		return true;
	scan_guid(&at, &line->peer);
	return scan_lid_and_port(&at, &line->peer) &&
	       scan_padded_description(&at, end, &line->peer) && strchr(at, ')');
}

static void parse_link(const char *at, struct link_line *line)
{
	bool has_guid = scan_guid(&at, &line->own);
	bool described = has_guid && *skip_blanks(at) == '"';
	const char *tail = strstr(at, ARROW_TAIL) ?: strchr(at, '\0');

	if ((!described || scan_padded_description(&at, tail, &line->own)) &&
	    scan_lid_and_port(&at, &line->own))
		line->kind = scan_link_rest(at, line) ? LINK_PORT : LINK_MALFORMED;
	else if (described || strstr(at, ARROW_HEAD))
		line->kind = LINK_MALFORMED;
}

void link_line_parse(const char *text, struct link_line *line)
{
	const struct link_line blank = {
		.own.type = NODE_TYPE_COUNT, .peer.type = NODE_TYPE_COUNT,
	};
	const char *at = text;

	*line = blank;
	if (!*skip_blanks(text) || *skip_blanks(text) == '#') {
		line->kind = LINK_BLANK;
		return;
	}
	if (scan_report_end(&at, &line->own)) {
		line->format = REPORT_PORTS;
		line->kind = scan_report_rest(at, line) ? LINK_PORT : LINK_MALFORMED;
		return;
	}
	*line = blank;
	diagnet_line_parse(text, line);
	if (line->kind != LINK_FOREIGN)
		return;
	*line = blank;
	if (scan_heading(text, &line->own)) {
		line->kind = LINK_HEADING;
		return;
	}
	*line = blank;
	parse_link(text, line);
}
