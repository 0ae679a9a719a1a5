/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar of one line of a topology file. Spans point into the line. */
#ifndef SOFTIB_TOPOLOGY_LINE_H
#define SOFTIB_TOPOLOGY_LINE_H

#include "model.h"
#include "scan.h"

enum line_kind {
	LINE_BLANK,		/* also comments, and the headings of grouped output */
	LINE_FOREIGN,		/* a banner, a prompt, somebody's stderr */
	LINE_MALFORMED,
	LINE_FIELD,
	LINE_NODE,
	LINE_PORT,
	LINE_COMMAND,		/* ibsim's "do" */
};

enum field {
	FIELD_VENDOR_ID,
	FIELD_DEVICE_ID,
	FIELD_SYSTEM_GUID,
	FIELD_NODE_GUID,
	FIELD_COUNT,
};

/* Not yet checked against any range. Zero where the line is silent. */
struct address {
	uint64_t guid;
	uint64_t lid;
	uint64_t lmc;
};

/* switchguid=0x2c903007b78b0(2c903007b78b0) */
struct field_line {
	enum field field;
	uint64_t value;
	uint64_t port0_guid;
};

/* Switch 36 "S-0002c903007b78b0" # "leaf 1" enhanced port 0 lid 19 lmc 0 */
struct node_line {
	enum node_type type;
	uint64_t num_ports;
	struct span id;
	struct span description;	/* .start is NULL if there is none */
	bool enhanced_port0;
	struct address port0;
};

/* [1](e41d2d03005cf34c) "S-0002c903007b78b0"[3] # lid 3 lmc 0 "leaf 1" lid 19 4xFDR */
struct port_line {
	uint64_t number;
	struct address own;
	struct span peer_id;
	uint64_t peer_number;
	struct address peer;
	struct rate rate;
	struct span unknown_rate;	/* a rate that was written but not understood */
};

struct line {
	enum line_kind kind;
	union {
		const char *complaint;
		const char *command;
		struct field_line field;
		struct node_line node;
		struct port_line port;
	};
};

const char *line_scan_rate(const char *at, struct port_line *port);
void line_parse(const char *text, struct line *line);

/* The reports that list ports and not nodes. */
enum report_format {
	REPORT_IBLINKINFO,
	REPORT_PORTS,			/* ibnetdiscover -p */
	REPORT_LST,			/* of ibdiagnet and OpenSM */
	REPORT_NET_DUMP,		/* of ibdiagnet */
};

/* One end of a link in a report. */
struct link_end {
	enum node_type type;		/* NODE_TYPE_COUNT where the line does not say */
	struct address address;
	uint64_t port;
	struct span description;
	struct span label;		/* in a .net_dump: the port's name on the front panel */

	/* Only in a .lst */
	uint64_t node_guid, system_guid, num_ports;
	uint32_t vendor_id;
	uint16_t device_id;
};

struct link_line {
	enum {
		LINK_FOREIGN,
		LINK_BLANK,		/* also a comment */
		LINK_MALFORMED,
		LINK_HEADING,		/* for the ports below it */
		LINK_PORT,
	} kind;
	enum report_format format;
	struct link_end own, peer;	/* without a cable, the peer has neither port nor label */
	struct port_line cable;		/* only its rate */
};

void link_line_parse(const char *text, struct link_line *line);
void diagnet_line_parse(const char *text, struct link_line *line);

#endif
