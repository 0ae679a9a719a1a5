// SPDX-License-Identifier: GPL-2.0
/* A topology in the format of ibnetdiscover, but with the nodes' own ids. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "quote.h"
#include "view.h"

/* The format has no escapes. What could end a line or drive a terminal becomes a space. */
static void put_quoted(const char *text)
{
	putchar('"');
	for (; *text; text++) {
		bool c1 = is_c1_control(text);

		putchar(c1 || (iscntrl((unsigned char)*text) && *text != '\t') ? ' ' : *text);
		text += c1;
	}
	putchar('"');
}

/* Only a name that was made by hand in configfs can hold a quote. */
static void put_id(const struct node *node)
{
	if (strchr(node->id, '"'))
		printf("\"%c-%016" PRIx64 "\"", "SHR"[node->type], node->guid);
	else
		put_quoted(node->id);
}

static void put_port_number(const struct port *port, const char *gap)
{
	printf("[%u]", port->number);
	if (port->node->type != NODE_SWITCH)
		printf("%s(%" PRIx64 ") ", gap, port->guid);
}

static void put_port(struct port *port)
{
	struct port *peer = port->peer;

	put_port_number(port, "");
	putchar('\t');
	put_id(peer->node);
	put_port_number(peer, port->node->type == NODE_SWITCH ? "" : " ");
	fputs("\t\t# ", stdout);
	if (port->node->type != NODE_SWITCH)
		printf("lid %u lmc %u ", port->lid, port->lmc);
	put_quoted(peer->node->description);
	printf(" lid %u %s\n", port_end(peer)->lid, rate_name(port_best_rate(port)).text);
}

static void put_node(struct node *node)
{
	static const char *const types[NODE_TYPE_COUNT] = { "Switch", "Ca", "Rt" };
	static const char *const fields[NODE_TYPE_COUNT] = { "switchguid", "caguid", "rtguid" };
	const struct port *own = &node->ports[0];

	printf("\nvendid=0x%x\ndevid=0x%x\nsysimgguid=0x%" PRIx64 "\n%s=0x%" PRIx64,
	       node->vendor_id, node->device_id, node->system_guid, fields[node->type], node->guid);
	if (node->type == NODE_SWITCH)
		printf("(%" PRIx64 ")", own->guid);
	printf("\n%s\t%u ", types[node->type], node->num_ports);
	put_id(node);
	fputs("\t\t# ", stdout);
	put_quoted(node->description);
	if (node->type == NODE_SWITCH)
		printf(" %s port 0 lid %u lmc %u", node->enhanced_port0 ? "enhanced" : "base",
		       own->lid, own->lmc);
	putchar('\n');
	for_each_port(port, node) {
		if (port->peer)
			put_port(port);
	}
}

void view_ibnetdiscover(const struct topology *topo)
{
	for_each_node(node, topo)
		put_node(node);
}
