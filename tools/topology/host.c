// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "attach.h"
#include "host.h"
#include "scan.h"

#define NAME_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

static struct span first_word(const char *text)
{
	text = skip_blanks(text);
	return (struct span){ text, strcspn(text, " \t") };
}

/* @name may be another description. Letter case does not count, as in the DNS. */
bool node_is_of_host(const struct node *node, const char *name)
{
	struct span own = first_word(node->description), other = first_word(name);

	return node->type == NODE_CA && !node_is_aggregation(node) && own.len == other.len &&
	       !strncasecmp(own.start, other.start, own.len);
}

/* It must not look like an option, a path, an address, or another of the names that resolve. */
static bool is_valid_name(struct span word)
{
	size_t suffix = strlen(HOST_IB_SUFFIX);

	return word.len <= HOST_NAME_LEN && isalnum((unsigned char)*word.start) &&
	       strspn(word.start, NAME_CHARACTERS) == word.len &&
	       strspn(word.start, "0123456789.") < word.len &&
	       strncasecmp(word.start, "localhost", strlen("localhost")) &&
	       (word.len < suffix ||
		strncasecmp(word.start + word.len - suffix, HOST_IB_SUFFIX, suffix));
}

static bool is_taken(const struct topology *topo, const struct member *members, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		if (!strcmp(members[i].host, members[count].host))
			return true;
	}
	for_each_node(node, topo) {
		if (node->device[0] && node_is_of_host(node, members[count].host))
			return true;
	}
	return false;
}

static void name_host(const struct topology *topo, const struct node *node, struct member *members,
		      unsigned int count, struct diag *diag)
{
	struct span word = first_word(node->description);
	struct member *member = &members[count];
	unsigned int number = member->host_number;

	if (is_valid_name(word)) {
		snprintf(member->host, sizeof(member->host), "%.*s", (int)word.len, word.start);
		return;
	}
	do {
		snprintf(member->host, sizeof(member->host), "host%u", number++);
	} while (is_taken(topo, members, count));
	diag_warn(diag, node->line, "the description of %s starts with no host name; its host is %s",
		  node->device, member->host);
}

/* Fills in a member for each attached CA, in order, and returns their number. */
unsigned int topology_group_hosts(const struct topology *topo, struct member *members,
				  struct diag *diag)
{
	const struct node *nodes[ATTACH_MAX_HCAS];
	unsigned int count = 0, hosts = 0;

	for_each_attached(node, topo) {
		struct member *member = &members[count];
		unsigned int sibling = count;

		while (sibling && !node_is_of_host(nodes[sibling - 1], node->description))
			sibling--;
		if (sibling) {
			*member = members[sibling - 1];
			member->slot++;
		} else {
			*member = (struct member){ .host_number = hosts++ };
			name_host(topo, node, members, count, diag);
		}
		strcpy(member->device, node->device);
		nodes[count++] = node;
	}
	return count;
}
