// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <fnmatch.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "attach.h"
#include "host.h"
#include "scan.h"

#define NAME_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

/* What firmware and drivers put there, and what rdma-ndd does on a machine without a name. */
static const char *const default_descriptions[] = {
	"", "localhost*", "(none)*", "HCA-[0-9]*", "mlx[45]_[0-9]*", "*Mellanox Technologies*",
	"MT[0-9][0-9][0-9][0-9]* Connect*", "QLogic InfiniBand HCA*", "Intel InfiniBand HCA*", NULL
};

/* Names that already resolve, or would be taken for another host's InfiniBand name. */
static const char *const reserved_names[] = {
	"localhost*", "*.localhost", "ip6-*", "*" HOST_IB_SUFFIX, NULL
};

static bool matches_any(const char *const *patterns, const char *text)
{
	while (*patterns && fnmatch(*patterns, text, FNM_CASEFOLD))
		patterns++;
	return *patterns;
}

static struct span first_word(const struct node *node)
{
	const char *text = skip_blanks(node_title(node));

	return (struct span){ text, strcspn(text, " \t") };
}

static bool is_adapter(const struct node *node)
{
	return node->type == NODE_CA && !node_is_aggregation(node);
}

static bool has_host_name(const struct node *node)
{
	return is_adapter(node) &&
	       !matches_any(default_descriptions, skip_blanks(node_title(node)));
}

/* Letter case does not count, as in the DNS. */
bool node_has_host_name(const struct node *node, const char *name)
{
	return span_is(first_word(node), name) && has_host_name(node);
}

static int compare_first_words(const void *a, const void *b)
{
	struct span x = first_word(a), y = first_word(b);

	return strncasecmp(x.start, y.start, MIN(x.len, y.len)) ?: (int)x.len - (int)y.len;
}

static int compare_systems(const void *a, const void *b)
{
	const struct node *x = a, *y = b;

	return compare_guids(&x->system_guid, &y->system_guid);
}

/* Puts @node into the host of the first node in @tree that compares equal, unless it has a host. */
static bool join_host(struct node *node, void **tree, int (*compare)(const void *a, const void *b))
{
	struct node **first = tsearch(node, tree, compare);

	if (first && !node->host)
		node->host = (*first)->host ?: node;
	return first;
}

/* Sets the host of each adapter. */
int topology_find_hosts(struct topology *topo, struct diag *diag)
{
	void *by_name = NULL, *by_system = NULL;
	bool ok = true;

	for_each_node(node, topo) {
		if (ok && has_host_name(node))
			ok = join_host(node, &by_name, compare_first_words) &&
			     join_host(node, &by_system, compare_systems);
	}
	for_each_node(node, topo) {
		if (!ok || !is_adapter(node) || node->host)
			continue;
		if (node->system_guid)
			ok = join_host(node, &by_system, compare_systems);
		else
			node->host = node;
	}
	tree_free(by_name);
	tree_free(by_system);
	return ok ? 0 : diag_no_memory(diag);
}

/* It must not look like an option, a path, an address in any base, or a name that resolves. */
static bool is_valid_name(const char *name)
{
	struct in_addr address;

	return isalnum((unsigned char)*name) && !name[strspn(name, NAME_CHARACTERS)] &&
	       name[strspn(name, "0123456789.")] && !inet_aton(name, &address) &&
	       !matches_any(reserved_names, name);
}

static bool is_taken(const struct topology *topo, const struct member *members, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		if (!strcmp(members[i].host, members[count].host))
			return true;
	}
	for_each_node(node, topo) {
		if (node->device[0] && node_has_host_name(node->host ?: node, members[count].host))
			return true;
	}
	return false;
}

static void name_host(const struct topology *topo, const struct node *node, struct member *members,
		      unsigned int count, struct diag *diag)
{
	const struct node *named = node->host ?: node;
	const struct span word = first_word(named);
	struct member *member = &members[count];
	unsigned int number = member->host_number;

	snprintf(member->host, sizeof(member->host), "%.*s", (int)word.len, word.start);
	if (has_host_name(named) && word.len <= HOST_NAME_LEN && is_valid_name(member->host))
		return;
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

		while (sibling && (!node->host || nodes[sibling - 1]->host != node->host))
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
