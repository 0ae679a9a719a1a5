// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "host.h"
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

/* A ConnectX goes by one while no driver serves it. */
bool is_pci_address(const char *name)
{
	int end = 0;

	return !sscanf(name, "%*x:%*2x:%*2x.%*1x%n", &end) && end && !name[end];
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

/* In decimal, or in hexadecimal as sysfs prints it. Returns false for anything but a number. */
static bool lid_from_name(const char *name, uint64_t *lid)
{
	if (scan_literal(&name, "0x"))
		return scan_hex(&name, lid) && !*name;
	return scan_decimal(&name, lid) && !*name;
}

/* What the user gave, in each form that it has. */
struct query {
	const char *name;
	int device;
	uint64_t guid, lid;
	bool is_number;
};

static bool by_device(struct node *node, const struct query *query)
{
	return node->device[0] && !strcmp(node->device, query->name);
}

static bool by_id(struct node *node, const struct query *query)
{
	return !strcmp(node->id, query->name);
}

/* A device that has been renamed still answers to the name that "up" gave it. */
static bool by_first_device_name(struct node *node, const struct query *query)
{
	return query->device != NOT_ATTACHED && node->attached == query->device;
}

static bool by_node_guid(struct node *node, const struct query *query)
{
	return query->guid && node->guid == query->guid;
}

static bool by_port_guid(struct node *node, const struct query *query)
{
	for_each_end_port(port, node) {
		if (query->guid && port->guid == query->guid)
			return true;
	}
	return false;
}

static bool by_description(struct node *node, const struct query *query)
{
	return !strcmp(node_title(node), query->name);
}

static bool by_lid(struct node *node, const struct query *query)
{
	for_each_end_port(port, node) {
		if (query->is_number && port->lid && query->lid - port->lid < 1U << port->lmc)
			return true;
	}
	return false;
}

static bool by_host(struct node *node, const struct query *query)
{
	return node_has_host_name(node, query->name);
}

/* A LID or a device that is gone must not come to mean some other node. */
static bool by_part(struct node *node, const struct query *query)
{
	return !query->is_number && query->device == NOT_ATTACHED && *query->name &&
	       strcasestr(node_title(node), query->name);
}

/* The first of these that fits any node decides. */
static bool (*const rules[])(struct node *node, const struct query *query) = {
	by_device, by_id, by_first_device_name, by_node_guid, by_port_guid, by_description, by_lid,
	by_host, by_part,
};

/* Returns NULL after an error. */
struct node *topology_lookup(const struct topology *topo, const char *name, struct diag *diag)
{
	struct query query = { name, device_number(name), guid_from_name(name) };
	struct node *found = NULL;

	query.is_number = lid_from_name(name, &query.lid);
	for (size_t i = 0; i < ARRAY_SIZE(rules) && !found; i++) {
		for_each_node(node, topo) {
			if (!rules[i](node, &query))
				continue;
			if (found) {
				diag_error(diag, 0,
					   "\"%s\" fits several nodes; give an id: %s, %s, ...",
					   name, found->id, node->id);
				return NULL;
			}
			found = node;
		}
	}
	if (!found)
		diag_error(diag, 0, "no node \"%s\"; give %s", name,
			   "an id, a GUID, a LID, softibN, or a part of a description");
	return found;
}
