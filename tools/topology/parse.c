// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "guid.h"
#include "lid.h"
#include "record.h"

/* The first record decides. */
static bool is_link_report(const struct lines *lines)
{
	struct link_line link;
	struct line line;

	for_each_line(text, lines) {
		link_line_parse(text, &link);
		if (link.kind == LINK_PORT || link.kind == LINK_MALFORMED)
			return true;
		line_parse(text, &line);
		if (line.kind == LINE_NODE || line.kind == LINE_FIELD)
			break;
	}
	return false;
}

/*
 * Fills an empty @topo from a file's bytes. GUIDs that the file does not give stay zero, for
 * topology_generate_guids(). Returns 0, or -1 after an error, with @topo empty again.
 */
int topology_parse(struct topology *topo, const uint8_t *data, size_t size,
		   const struct includer *includer, struct diag *diag)
{
	struct lines lines;
	char *text;
	int err;

	if (size > TOPOLOGY_MAX_BYTES)
		return diag_error(diag, 0, "larger than the limit of %d MiB", TOPOLOGY_MAX_MIB);
	text = text_decode(data, size, diag);
	if (!text)
		return -1;
	text_remove_prefix(text);
	text = text_include(text, includer, diag);
	if (!text)
		return -1;
	lines = text_split(text);
	err = (is_link_report(&lines) ? read_link_report : read_discovery)(topo, &lines, diag) ?:
	      topology_check_guids(topo, diag) ?: topology_settle_lids(topo, diag);
	free(text);
	if (err)
		topology_free(topo);
	return err;
}
