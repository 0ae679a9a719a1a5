// SPDX-License-Identifier: GPL-2.0
/* Reads the node name map of infiniband-diags: lines of GUID "NAME". */
#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "name.h"
#include "scan.h"
#include "text.h"

#define MAPPED_NAME_MAX		255
#define TYPOGRAPHIC_QUOTE	"\xe2\x80\x9c"

struct name_map {
	struct diag *diag;
	void *by_guid;
	unsigned int entries, matches;
};

/* As in infiniband-diags, the quotes may be left out. */
static bool scan_name(const char *at, struct span *name)
{
	at = skip_blanks(at);
	if (*at == '"')
		return scan_quoted(&at, name) && name->len;
	*name = (struct span){ at, strcspn(at, "\"#") };
	while (name->len && isblank((unsigned char)at[name->len - 1]))
		name->len--;
	return name->len && !scan_literal(&at, TYPOGRAPHIC_QUOTE);
}

static int take_line(struct name_map *map, const char *text, unsigned int number)
{
	uint64_t guid, **found;
	struct span name;
	struct node *node;
	char *rest;

	text = skip_blanks(text);
	if (!*text || *text == '#')
		return 0;
	errno = 0;
	guid = strtoull(text, &rest, 0);
	if (!isdigit((unsigned char)*text) || errno || skip_blanks(rest) == rest ||
	    !scan_name(rest, &name))
		return diag_error(map->diag, number, "expected 0xGUID \"NAME\", with plain quotes");
	if (name.len > MAPPED_NAME_MAX)
		return diag_error(map->diag, number, "a name has at most %d bytes",
				  MAPPED_NAME_MAX);
	map->entries++;
	/* A site's map also has nodes that are gone, or are in another subnet. */
	found = tfind(&guid, &map->by_guid, compare_guids);
	if (!found)
		return 0;
	node = container_of(*found, struct node, guid);
	if (node->mapped_name) {
		diag_warn(map->diag, number, "this GUID already has a name; the first stays");
		return 0;
	}
	map->matches++;
	node->mapped_name = strndup(name.start, name.len);
	return node->mapped_name ? 0 : diag_no_memory(map->diag);
}

static int take_lines(struct name_map *map, char *text)
{
	const struct lines lines = text_split(text);
	unsigned int number = 0;

	for_each_line(line, &lines) {
		if (take_line(map, line, ++number))
			return -1;
	}
	if (!map->matches)
		diag_warn(map->diag, 0, "none of its %u GUIDs is a node's", map->entries);
	return 0;
}

/* Names the nodes that a file's bytes list, and leaves its text in @topo->name_map. */
int topology_map_names(struct topology *topo, const uint8_t *data, size_t size, struct diag *diag)
{
	struct name_map map = { diag };
	char *text = text_decode(data, size, diag);
	int err;

	if (!text)
		return -1;
	topo->name_map = strdup(text);
	err = topo->name_map ? 0 : diag_no_memory(diag);
	for_each_node(node, topo) {
		if (!err && node->guid && !tsearch(&node->guid, &map.by_guid, compare_guids))
			err = diag_no_memory(diag);
	}
	err = err ?: take_lines(&map, text);
	tree_free(map.by_guid);
	free(text);
	return err;
}
