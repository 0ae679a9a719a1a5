// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "fabric/build.h"
#include "fabric/configfs.h"
#include "target.h"
#include "topology/scan.h"

struct ends {
	const char *local, *remote;	/* both NULL: unplug */
};

static const struct option options[] = {
	{ "local", required_argument, NULL, 'l' },
	{ "remote", required_argument, NULL, 'r' },
	{ "clear", no_argument, NULL, 'c' },
	{}
};

/* The address family of "192.0.2.1:4792" or "[2001:db8::1]:4792". */
static int family_of(const char *option, const char *text)
{
	const char *colon = strrchr(text, ':'), *at = colon ? colon + 1 : "";
	int bracketed = colon && text[0] == '[' && colon[-1] == ']';
	int family = bracketed ? AF_INET6 : AF_INET;
	char host[UDP_ADDRESS_MAX + 1];
	struct in6_addr ignored;
	uint64_t port;

	if (scan_decimal(&at, &port) && !*at && port && port <= UINT16_MAX) {
		snprintf(host, sizeof(host), "%.*s", (int)(colon - text) - 2 * bracketed,
			 text + bracketed);
		/* A link-local address is followed by its interface. */
		if (bracketed)
			host[strcspn(host, "%")] = '\0';
		if (inet_pton(family, host, &ignored) == 1 && !strchr(text, ' '))
			return family;
	}
	usage_error("%s takes the form 192.0.2.1:4792 or [2001:db8::1]:4792, not \"%s\"", option,
		    text);
}

static int change_cable(struct port *port, const void *context)
{
	const struct ends *ends = context;

	if (ends->local)
		return configfs_set_node(port->node, "connect", "%u udp %s %s", port->number,
					 ends->local, ends->remote);
	if (configfs_set_node(port->node, "disconnect", "%u", port->number))
		return -1;
	fabric_warn_if_cut_off(NULL);
	return 0;
}

static enum status run(int argc, char **argv)
{
	struct ends ends = {};
	bool clear = false;
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		if (option == 'l')
			ends.local = optarg;
		else if (option == 'r')
			ends.remote = optarg;
		else
			clear = true;
	}
	expect_operands(argc, argv, 1, 1);
	if (clear ? ends.local || ends.remote : !ends.local || !ends.remote)
		usage_error("give either both --local and --remote, or --clear");
	if (!clear && family_of("--local", ends.local) != family_of("--remote", ends.remote))
		usage_error("--local and --remote must both be IPv4, or both IPv6");
	return target_act(argv[optind], clear ? TARGET_CABLED : TARGET_FREE, change_cable, &ends);
}

const struct command command_cable = {
	.name = "cable",
	.summary = "join a free port to a port of another machine, over UDP",
	.usage = "softib cable NODE:PORT --local ADDR:PORT --remote ADDR:PORT\n"
		 "       softib cable NODE:PORT --clear",
	.help = "Run it on both machines, with the addresses swapped; the link comes up once both\n"
		"ends exist. A cable is neither authenticated nor encrypted.\n"
		"\n"
		"  --local ADDR:PORT   where this end listens: 192.0.2.1:4792, [2001:db8::1]:4792\n"
		"  --remote ADDR:PORT  the other end; nothing else is heard\n"
		"  --clear             remove the port's cable, of whichever kind\n"
		"\n"
		"Example:\n"
		"  a# softib up\n"
		"  b# softib up --no-sm\n"
		"  a# softib cable sw0:36 --local 192.0.2.1:4792 --remote 192.0.2.2:4792\n"
		"  b# softib cable sw0:36 --local 192.0.2.2:4792 --remote 192.0.2.1:4792\n",
	.run = run,
};
