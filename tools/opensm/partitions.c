// SPDX-License-Identifier: GPL-2.0
/*
 * Checks a partition file before OpenSM sees it. At one wrong word OpenSM drops the whole file,
 * and makes every port a full member of the default partition; other mistakes it skips in silence.
 * It also misreads long lines and a semicolon that stands alone, so it gets a copy with one member
 * on each line.
 */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"

#define PKEY_DEFAULT	0x7fff
#define PKEY_FULL	0x8000
#define PORT_PKEYS	128
/* OpenSM reads lines of 4 KiB. */
#define DEFINITION_MAX	1024
#define MULTICAST	0xff

enum membership { MEMBER_FULL, MEMBER_BOTH, MEMBER_LIMITED, MEMBERSHIPS };

static const char *const membership_names[MEMBERSHIPS] = { "full", "both", "limited" };

enum pkey_use { PKEY_FREE, PKEY_GIVEN, PKEY_CHOSEN };

/* The P_Keys that an end port needs. */
struct pkey_table {
	uint64_t guid;		/* first, for compare_guids() */
	const struct port *port;
	unsigned int count;
	uint16_t pkeys[PORT_PKEYS];
};

struct named_pkey {
	const char *name;
	uint16_t pkey;
};

struct reader {
	struct diag *diag;
	unsigned int line;
	FILE *out;
	bool both_pkeys;		/* a member of both kinds takes two entries */
	struct pkey_table *tables;	/* by GUID */
	unsigned int num_tables;
	uint8_t uses[PKEY_FULL];	/* enum pkey_use */
	struct named_pkey named[PKEY_FULL];
	void *by_name;			/* a tree of those */
	uint16_t last_chosen;
	uint16_t pkey;			/* of the partition that is being read, or 0 between two */
	enum membership membership;	/* its default */
};

#define refuse(reader, ...)	diag_error((reader)->diag, (reader)->line, __VA_ARGS__)

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isblank((unsigned char)end[-1]))
		*--end = '\0';
	return text + strspn(text, " \t");
}

/* Cuts the next WORD or WORD=VALUE off @list. @value is NULL without an equals sign. */
static char *next_item(char **list, char **value)
{
	char *word;

	*value = strsep(list, ",");
	word = strsep(value, "=");
	if (*value)
		*value = trim(*value);
	return trim(word);
}

/* OpenSM takes any beginning of a keyword for that keyword. */
static bool abbreviates(const char *word, const char *keyword)
{
	return word && *word && !strncmp(word, keyword, strlen(word));
}

static bool is_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*number = strtoull(text, &end, 0);
	return !*end && !errno && *number >= least && *number <= most;
}

static int read_membership(struct reader *reader, const char *word, enum membership *membership)
{
	for (*membership = 0; *membership < MEMBERSHIPS; ++*membership) {
		if (abbreviates(word, membership_names[*membership]))
			return 0;
	}
	return refuse(reader, "expected full, limited or both, not \"%s\"", word ?: "");
}

static int read_group_flag(struct reader *reader, const char *word, const char *value)
{
	static const struct {
		const char *name;
		uint32_t least, most;
	} flags[] = {
		{ "mtu", 1, 5 }, { "rate", 2, 63 }, { "scope", 1, 15 }, { "Q_Key", 0, UINT32_MAX },
		{ "TClass", 0, UINT8_MAX }, { "sl", 0, 15 }, { "FlowLabel", 0, 0xfffff },
	};
	uint64_t number;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (!abbreviates(word, flags[i].name))
			continue;
		if (!is_number(value, flags[i].least, flags[i].most, &number))
			return refuse(reader, "%s takes a number from %u to %u, not \"%s\"",
				      flags[i].name, flags[i].least, flags[i].most, value ?: "");
		fprintf(reader->out, ", %s=%" PRIu64, flags[i].name, number);
		return 0;
	}
	return refuse(reader, "\"%s\" is not a flag that can stand here", word);
}

static int read_partition_flag(struct reader *reader, const char *word, const char *value)
{
	if (abbreviates(word, "defmember"))
		return read_membership(reader, value, &reader->membership);
	if (!abbreviates(word, "ipoib") && strcmp(word, "indx0"))
		return read_group_flag(reader, word, value);
	fprintf(reader->out, ", %s", word);
	return 0;
}

static int read_flags(struct reader *reader, char *list,
		      int (*read_flag)(struct reader *reader, const char *word, const char *value))
{
	while (list) {
		char *value, *word = next_item(&list, &value);

		if ((*word || value) && read_flag(reader, word, value))
			return -1;
	}
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct named_pkey *)a)->name, ((const struct named_pkey *)b)->name);
}

static int take_pkey(struct reader *reader, const char *name, uint16_t pkey, enum pkey_use use)
{
	reader->pkey = pkey;
	if (reader->uses[pkey] != PKEY_FREE)
		return 0;
	reader->uses[pkey] = use;
	reader->named[pkey] = (struct named_pkey){ name, pkey };
	if (*name && !tsearch(&reader->named[pkey], &reader->by_name, compare_names))
		return diag_no_memory(reader->diag);
	return 0;
}

/* A partition without a P_Key is the earlier one of its name, or else gets the lowest free key. */
static int choose_pkey(struct reader *reader, const char *name)
{
	struct named_pkey **known = tfind(&(struct named_pkey){ name }, &reader->by_name,
					  compare_names);

	if (known)
		return take_pkey(reader, name, (*known)->pkey, PKEY_CHOSEN);
	if (strpbrk(name, " \t"))
		return refuse(reader, "\"%s\" lacks an equals sign or a comma", name);
	while (++reader->last_chosen < PKEY_DEFAULT) {
		if (reader->uses[reader->last_chosen] == PKEY_FREE)
			return take_pkey(reader, name, reader->last_chosen, PKEY_CHOSEN);
	}
	return refuse(reader, "no P_Key is left for \"%s\"", name);
}

static int read_pkey(struct reader *reader, const char *name, const char *text)
{
	uint64_t number;
	uint16_t pkey;

	if (!is_number(text, 1, UINT16_MAX, &number) || number == PKEY_FULL)
		return refuse(reader, "a P_Key is a number from 0x1 to 0x7fff, not \"%s\"", text);
	pkey = number & ~PKEY_FULL;
	if (reader->uses[pkey] == PKEY_CHOSEN && strcmp(name, reader->named[pkey].name))
		return refuse(reader, "P_Key %#x has gone to \"%s\", which names none; give it one",
			      pkey, reader->named[pkey].name);
	return take_pkey(reader, name, pkey, PKEY_GIVEN);
}

/* NAME=PKEY, FLAG, ... */
static int read_definition(struct reader *reader, char *list)
{
	char *pkey, *name = next_item(&list, &pkey);

	if (!pkey && isdigit((unsigned char)*name)) {
		pkey = name;
		name = "";
	}
	if (pkey ? read_pkey(reader, name, pkey) : choose_pkey(reader, name))
		return -1;
	reader->membership = MEMBER_LIMITED;
	fprintf(reader->out, "%s=0x%04x", name, reader->pkey);
	if (read_flags(reader, list, read_partition_flag))
		return -1;
	fputs(" :\n", reader->out);
	return 0;
}

static int add_pkey(struct reader *reader, struct pkey_table *table, uint16_t pkey)
{
	for (unsigned int i = table->count; i--;) {
		if (table->pkeys[i] == pkey)
			return 0;
	}
	if (table->count == PORT_PKEYS)
		return refuse(reader, "port %u of \"%s\" would need more than its %d P_Keys",
			      table->port->number, table->port->node->id, PORT_PKEYS);
	table->pkeys[table->count++] = pkey;
	return 0;
}

static int join(struct reader *reader, struct pkey_table *table, enum membership membership)
{
	if (membership == MEMBER_BOTH && reader->both_pkeys &&
	    add_pkey(reader, table, reader->pkey | PKEY_FULL))
		return -1;
	return add_pkey(reader, table, reader->pkey);
}

static int join_port(struct reader *reader, uint64_t guid, enum membership membership)
{
	struct pkey_table *table = bsearch(&guid, reader->tables, reader->num_tables,
					   sizeof(*table), compare_guids);

	if (table)
		return join(reader, table, membership);
	diag_warn(reader->diag, reader->line, "no port has the GUID 0x%016" PRIx64, guid);
	return 0;
}

static const struct port_set {
	const char *name;
	unsigned int types;	/* bits, by enum node_type */
	bool only_manager;
} port_sets[] = {
	{ "NONE" },
	{ "ALL", ~0U },
	{ "ALL_CAS", 1 << NODE_CA },
	{ "ALL_SWITCHES", 1 << NODE_SWITCH },
	{ "ALL_ROUTERS", 1 << NODE_ROUTER },
	{ "SELF", ~0U, true },
};

static int join_set(struct reader *reader, const struct port_set *set, enum membership membership)
{
	for (unsigned int i = 0; i < reader->num_tables; i++) {
		const struct port *port = reader->tables[i].port;

		if ((set->types & 1 << port->node->type) &&
		    (port->wants_sm || !set->only_manager) &&
		    join(reader, &reader->tables[i], membership))
			return -1;
	}
	return 0;
}

static int read_member(struct reader *reader, const char *word, const char *value)
{
	const struct port_set *set = port_sets, *end = set + ARRAY_SIZE(port_sets);
	enum membership membership = reader->membership;
	uint64_t guid = 0;

	while (set < end && !abbreviates(word, set->name))
		set++;
	if (set == end && !is_number(word, 1, UINT64_MAX, &guid))
		return refuse(reader, "\"%s\" is not a port's GUID, %s", word,
			      "ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF");
	if (value && read_membership(reader, value, &membership))
		return -1;
	if (guid) {
		fprintf(reader->out, "\t0x%016" PRIx64 "=%s,\n", guid,
			membership_names[membership]);
		return join_port(reader, guid, membership);
	}
	if (set->types)
		fprintf(reader->out, "\t%s=%s,\n", set->name, membership_names[membership]);
	return join_set(reader, set, membership);
}

/* A multicast group's flags take the rest of its line. */
static int read_group(struct reader *reader, const char *mgid, char *flags)
{
	struct in6_addr address;

	if (!mgid || inet_pton(AF_INET6, mgid, &address) != 1 || address.s6_addr[0] != MULTICAST)
		return refuse(reader, "\"%s\" is not a multicast GID", mgid ?: "");
	fprintf(reader->out, "\tmgid=%s", mgid);
	if (read_flags(reader, flags, read_group_flag))
		return -1;
	fputs(",\n", reader->out);
	return 0;
}

static int read_members(struct reader *reader, char *list)
{
	const char *colon = strchr(list, ':'), *group = strstr(list, "mgid");

	if (colon && (!group || colon < group))
		return refuse(reader, "a partition begins here, but the last one lacks its \";\"");
	while (list) {
		char *value, *word = next_item(&list, &value);

		if (!strcmp(word, "mgid"))
			return read_group(reader, value, list);
		if ((*word || value) && read_member(reader, word, value))
			return -1;
	}
	return 0;
}

static void end_partition(struct reader *reader)
{
	if (reader->pkey)
		fputs("\tNONE;\n", reader->out);
	reader->pkey = 0;
}

/* Takes what stands between two semicolons or line ends. */
static int read_part(struct reader *reader, char *text)
{
	char *definition;

	if (!*text)
		return 0;
	if (reader->pkey)
		return read_members(reader, text);
	definition = strsep(&text, ":");
	if (!text)
		return refuse(reader, "expected NAME=PKEY : MEMBERS; but the line has no colon");
	if (strlen(definition) > DEFINITION_MAX)
		return refuse(reader, "the name and flags take more than %d bytes", DEFINITION_MAX);
	return read_definition(reader, definition) ?: read_members(reader, text);
}

static int read_lines(struct reader *reader, char *text)
{
	for (reader->line = 1; text; reader->line++) {
		char *line = strsep(&text, "\n");

		*strchrnul(line, '#') = '\0';
		while (line) {
			if (read_part(reader, trim(strsep(&line, ";"))))
				return -1;
			if (line)
				end_partition(reader);
		}
	}
	end_partition(reader);
	return 0;
}

/* OpenSM puts every port into the default partition, whatever the file says. */
static int make_tables(struct reader *reader, const struct topology *topo)
{
	unsigned int count = 0;

	for_each_node(node, topo)
		count += node->type == NODE_SWITCH ? 1 : node->num_ports;
	reader->tables = calloc(count + 1, sizeof(*reader->tables));
	if (!reader->tables)
		return diag_no_memory(reader->diag);
	for_each_node(node, topo) {
		for_each_end_port(port, node)
			reader->tables[reader->num_tables++] =
				(struct pkey_table){ port->guid, port, 1, { PKEY_DEFAULT } };
	}
	qsort(reader->tables, count, sizeof(*reader->tables), compare_guids);
	if (take_pkey(reader, "Default", PKEY_DEFAULT, PKEY_GIVEN))
		return -1;
	reader->pkey = 0;
	return 0;
}

/* Returns the copy for OpenSM, which the caller frees, or NULL after an error. */
char *partitions_check(const char *text, const struct topology *topo, bool both_pkeys,
		       struct diag *diag)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	char *scratch = strdup(text), *copy = NULL;
	size_t size;
	FILE *out = reader && scratch ? open_memstream(&copy, &size) : NULL;
	int err = out ? 0 : diag_no_memory(diag);

	if (out) {
		reader->diag = diag;
		reader->out = out;
		reader->both_pkeys = both_pkeys;
		err = make_tables(reader, topo) ?: read_lines(reader, scratch);
		if (fclose(out) && !err)
			err = diag_no_memory(diag);
		tree_free(reader->by_name);
		free(reader->tables);
	}
	free(reader);
	free(scratch);
	if (!err)
		return copy;
	free(copy);
	return NULL;
}
