// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "name.h"
#include "scan.h"
#include "snapshot.h"

#define RECORD_MAX_WORDS	64
#define ESCAPE_LEN		3

struct record {
	char *words[RECORD_MAX_WORDS];
	size_t key_lens[RECORD_MAX_WORDS];	/* 0 for a word without '=' */
	unsigned int count;
};

/* A directory's name is the id with %XX for each byte that it cannot hold. */
void node_make_name(struct node *node)
{
	size_t len = 0;

	for (const char *at = node->id; *at; at++) {
		unsigned char c = *at;
		bool plain = isgraph(c) && !strchr("%/:", c) && (c != '.' || len);

		if (len + (plain ? 1 : ESCAPE_LEN) > NODE_ID_MAX) {
			snprintf(node->name, sizeof(node->name), "0x%016" PRIx64, node->guid);
			return;
		}
		len += sprintf(node->name + len, plain ? "%c" : "%%%02X", c);
	}
}

static void unescape(char *out, size_t size, const char *in)
{
	for (; *in && size > 1; size--) {
		if (in[0] == '%' && isxdigit((unsigned char)in[1]) &&
		    isxdigit((unsigned char)in[2])) {
			*out++ = strtoul((char []){ in[1], in[2], '\0' }, NULL, 16);
			in += ESCAPE_LEN;
		} else {
			*out++ = *in++;
		}
	}
	*out = '\0';
}

static const char *text_of(const struct record *record, const char *key)
{
	size_t len = strlen(key);

	for (unsigned int i = 2; i < record->count; i++) {
		if (record->key_lens[i] == len && *record->words[i] == *key &&
		    !memcmp(record->words[i], key, len))
			return record->words[i] + len + 1;
	}
	return "";
}

static uint64_t number_of(const struct record *record, const char *key)
{
	return strtoull(text_of(record, key), NULL, 0);
}

static enum port_state state_of(const struct record *record)
{
	const char *name = text_of(record, "state");
	enum port_state state = STATE_ACTIVE;

	while (state && strcmp(name, port_state_name(state)))
		state--;
	return state;
}

static struct rate rate_of(const struct record *record)
{
	const char *active = text_of(record, "active_rate");

	return rate_from_name(*active ? active : text_of(record, "rate"));
}

/* Names made by hand may differ and yet unescape alike, so the name decides. */
static struct node *node_named(const struct topology *topo, const char *name)
{
	char id[NODE_ID_MAX + 1];
	struct node *node;

	unescape(id, sizeof(id), name);
	node = topology_find_id(topo, id);
	if (node && !strcmp(node->name, name))
		return node;
	for_each_node(other, topo) {
		if (!strcmp(other->name, name))
			return other;
	}
	return NULL;
}

static struct port *port_named(const struct topology *topo, char *word)
{
	char *colon = strrchr(word, ':');
	unsigned long number;
	struct node *node;

	if (!colon)
		return NULL;
	*colon = '\0';
	node = node_named(topo, word);
	number = strtoul(colon + 1, NULL, 10);
	return node && number <= node->num_ports ? &node->ports[number] : NULL;
}

static void take_options(struct node *node, const struct record *record)
{
	struct hca_options *options = &node->options;

	options->strict_dma = number_of(record, "strict_dma");
	options->pci_id = number_of(record, "pci_id");
	if (adapter_from_name(text_of(record, "adapter")) != ADAPTER_CONNECTX)
		return;
	options->adapter = ADAPTER_CONNECTX;
	options->vfs = number_of(record, "vfs");
	if (!is_pci_address(node->device))
		strcpy(options->last_name, node->device);
}

static bool take_node(struct topology *topo, const struct record *record)
{
	uint64_t num_ports = number_of(record, "ports");
	enum node_type type = 0;
	char id[NODE_ID_MAX + 1];
	struct node *node;

	while (type < NODE_TYPE_COUNT && strcmp(text_of(record, "type"), node_type_name(type)))
		type++;
	if (type == NODE_TYPE_COUNT || !num_ports || num_ports > NODE_MAX_PORTS)
		return false;
	unescape(id, sizeof(id), record->words[1]);
	node = topology_add(topo, type, id, num_ports);
	if (!node)
		return false;
	snprintf(node->name, sizeof(node->name), "%s", record->words[1]);
	snprintf(node->group, sizeof(node->group), "%s", text_of(record, "group"));
	snprintf(node->device, sizeof(node->device), "%s", text_of(record, "device"));
	unescape(node->description, sizeof(node->description), text_of(record, "description"));
	node->guid = number_of(record, "guid");
	node->system_guid = number_of(record, "system_guid");
	node->vendor_id = number_of(record, "vendor_id");
	node->device_id = number_of(record, "device_id");
	node->enhanced_port0 = number_of(record, "enhanced_port0");
	take_options(node, record);
	node->state_changed = number_of(record, "port_state_change");
	node->power = POWER_COUNT - 1;
	while (node->power && strcmp(text_of(record, "power"), power_name(node->power)))
		node->power--;
	node->attached = device_number(node->device);
	topo->num_attached += !!node->device[0];
	return true;
}

static bool take_port(const struct topology *topo, const struct record *record)
{
	struct port *port = port_named(topo, record->words[1]);

	if (!port)
		return false;
	port->guid = number_of(record, "guid");
	port->lid = number_of(record, "lid");
	port->lmc = number_of(record, "lmc");
	port->is_sm = number_of(record, "is_sm");
	port->has_sm = number_of(record, "sm_lid");
	port->is_master = port->is_sm && port->has_sm && number_of(record, "sm_lid") == port->lid;
	port->state = state_of(record);
	return true;
}

static bool take_status(struct port *port, const struct record *record)
{
	struct cable_status *cable = calloc(1, sizeof(*cable));

	if (!cable)
		return false;
	cable->state = state_of(record);
	cable->best = rate_from_name(text_of(record, "rate"));
	cable->link_down = !strcmp(text_of(record, "link"), "down");
	cable->captured = number_of(record, "capture");
	cable->mbps = number_of(record, "mbps");
	for (enum fault fault = 0; fault < FAULT_COUNT; fault++)
		cable->faults[fault] = number_of(record, fault_name(fault));
	snprintf(cable->local, sizeof(cable->local), "%s", text_of(record, "local"));
	snprintf(cable->remote, sizeof(cable->remote), "%s", text_of(record, "remote"));
	port->cable = cable;
	return true;
}

/* Reads "A,B". @second is 0 if there is no B. */
static uint64_t pair_of(const struct record *record, const char *key, uint64_t *second)
{
	char *rest;
	uint64_t first = strtoull(text_of(record, key), &rest, 10);

	*second = *rest ? strtoull(rest + 1, NULL, 10) : 0;
	return first;
}

static void take_ends(struct port *a, struct port *b, const struct record *record)
{
	a->ber = pair_of(record, "ber", &b->ber);
	a->sent = pair_of(record, "sent", &b->sent);
	a->waited = pair_of(record, "waited", &b->waited);
}

static bool is_free(const struct port *port)
{
	return port && port->number && !port->peer && !port->cable;
}

static bool take_cable(const struct topology *topo, const struct record *record)
{
	struct port *a = port_named(topo, record->words[1]);
	struct port *b = port_named(topo, record->words[2]);

	if (!is_free(a) || !is_free(b) || a == b)
		return false;
	port_connect(a, b, rate_of(record));
	take_ends(a, b, record);
	return take_status(port_leads_cable(a) ? a : b, record);
}

static bool take_udp(const struct topology *topo, const struct record *record)
{
	struct port *port = port_named(topo, record->words[1]);

	if (!is_free(port))
		return false;
	port->rate = rate_of(record);
	take_ends(port, &(struct port){}, record);
	return take_status(port, record);
}

static void record_split(struct record *record, char *line)
{
	for (record->count = 0; line && record->count < RECORD_MAX_WORDS; record->count++) {
		char *word = line, *end = strchrnul(word, ' ');
		const char *equals = memchr(word, '=', end - word);

		line = *end ? end + 1 : NULL;
		*end = '\0';
		record->words[record->count] = word;
		record->key_lens[record->count] = equals ? equals - word : 0;
	}
}

static bool take_line(struct topology *topo, char *line)
{
	struct record record;

	record_split(&record, line);
	if (record.count < 3)
		return true;
	if (!strcmp(record.words[0], "node"))
		return take_node(topo, &record);
	if (!strcmp(record.words[0], "port"))
		return take_port(topo, &record);
	if (!strcmp(record.words[0], "cable"))
		return take_cable(topo, &record);
	if (!strcmp(record.words[0], "udp"))
		return take_udp(topo, &record);
	if (!strcmp(record.words[0], "pace"))
		topo->pace = (struct pace){ strtoul(record.words[1], NULL, 10),
					    number_of(&record, "ms"), number_of(&record, "late") };
	if (!strcmp(record.words[0], "strict"))
		topo->strict_seed = number_of(&record, "seed");
	/* A later module may add records. */
	return true;
}

/* Fills an empty @topo, and overwrites @text. After an error, @topo is empty again. */
int snapshot_parse(struct topology *topo, char *text, struct diag *diag)
{
	for (unsigned int number = 1; text; number++) {
		if (take_line(topo, strsep(&text, "\n")))
			continue;
		topology_free(topo);
		return diag_error(diag, number,
				  "cannot take this record; is softib.ko of another release?");
	}
	return 0;
}
