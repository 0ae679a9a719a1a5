// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "name.h"
#include "scan.h"

#define GUID_DIGITS	16
/* Without "0x", fewer digits than this are more likely a mistyped name. */
#define GUID_MIN_DIGITS	12

/* The N of "softibN", or NOT_ATTACHED. */
int device_number(const char *name)
{
	uint64_t number;

	if (!scan_literal(&name, DEVICE_PREFIX) || !scan_decimal(&name, &number) || *name ||
	    number > INT_MAX)
		return NOT_ATTACHED;
	return number;
}

/* As ibstat, ibnetdiscover or sysfs print one. Returns 0 for anything else. */
static uint64_t guid_from_name(const char *name)
{
	bool prefixed = scan_literal(&name, "0x");
	char digits[GUID_DIGITS + 1] = "";
	const char *at = digits;
	uint64_t guid = 0;
	size_t len = 0;

	for (; *name; name++) {
		if (*name == ':')
			continue;
		if (!isxdigit((unsigned char)*name) || len == GUID_DIGITS)
			return 0;
		digits[len++] = *name;
	}
	if (prefixed || len >= GUID_MIN_DIGITS)
		scan_hex(&at, &guid);
	return guid;
}

static struct node *find_guid(const struct topology *topo, uint64_t guid)
{
	struct node *by_port = NULL;

	if (!guid)
		return NULL;
	for_each_node(node, topo) {
		if (node->guid == guid)
			return node;
		for_each_end_port(port, node) {
			if (port->guid == guid)
				by_port = node;
		}
	}
	return by_port;
}

static struct node *find_description(const struct topology *topo, const char *name,
				     struct diag *diag)
{
	struct node *found = NULL;

	for_each_node(node, topo) {
		if (strcmp(node->description, name))
			continue;
		if (found) {
			diag_error(diag, 0,
				   "\"%s\" describes several nodes; give an id: %s, %s, ...",
				   name, found->id, node->id);
			return NULL;
		}
		found = node;
	}
	if (!found)
		diag_error(diag, 0, "no node \"%s\"; give an id, a description, a GUID or softibN",
			   name);
	return found;
}

/* Returns NULL after an error. */
struct node *topology_lookup(const struct topology *topo, const char *name, struct diag *diag)
{
	for_each_node(node, topo) {
		if (node->device[0] && !strcmp(node->device, name))
			return node;
	}
	return topology_find_id(topo, name) ?: find_guid(topo, guid_from_name(name)) ?:
	       find_description(topo, name, diag);
}
