// SPDX-License-Identifier: GPL-2.0
/*
 * Properties of the parser, on random fabrics that are printed as ibnetdiscover prints them.
 *
 * sources: tools/topology/[a-z]*.c
 */
#include <inttypes.h>

#include "invariants.h"
#include "kselftest_harness.h"
#include "lib/random.h"

#define MAX_NODES	8
#define MAX_PORTS	6

struct style {
	const char *tab, *newline;
	bool blank_lines, grouped;
};

static const struct style clean = { "\t", "\n", true, false };
static const char id_letters[] = { [NODE_SWITCH] = 'S', [NODE_CA] = 'H', [NODE_ROUTER] = 'R' };

static void random_description(uint64_t *rng, char *text)
{
	static const char *const pieces[] = {
		"\"", "#", " ", "[1]", "(", "\\", "%", "lid 7", " lmc 1 ", "4xQDR", "\xc3\xa9",
		"\xff", "Switch 2 ", "HCA-1", "w=12",
	};

	*text = '\0';
	for (int count = random_below(rng, 7); count; count--)
		strcat(text, pieces[random_below(rng, ARRAY_SIZE(pieces))]);
}

static struct node *random_node(uint64_t *rng, struct topology *topo, unsigned int num_ports)
{
	enum node_type type = random_below(rng, NODE_TYPE_COUNT);
	uint64_t guid = (random_u64(rng) >> random_below(rng, 24)) | 1 << 16;
	char id[NODE_ID_MAX];
	struct node *node;

	snprintf(id, sizeof(id), "%c-%016" PRIx64, id_letters[type], guid);
	node = topology_add(topo, type, id, num_ports);
	node->guid = guid;
	node->system_guid = random_u64(rng);
	node->vendor_id = random_below(rng, 1 << 24);
	node->device_id = random_u64(rng);
	node->enhanced_port0 = type == NODE_SWITCH && random_below(rng, 2);
	random_description(rng, node->description);
	return node;
}

static struct port *random_free_port(uint64_t *rng, struct node *node)
{
	unsigned int start = random_below(rng, node->num_ports);

	for (unsigned int i = 0; i < node->num_ports; i++) {
		struct port *port = &node->ports[1 + (start + i) % node->num_ports];

		if (!port->peer)
			return port;
	}
	return NULL;
}

static void random_cable(uint64_t *rng, struct node *from, struct node *to)
{
	static const uint8_t widths[] = { 1, 2, 4, 8, 12 };
	struct port *a = random_free_port(rng, from), *b = random_free_port(rng, to);
	struct rate rate = {
		.width = widths[random_below(rng, ARRAY_SIZE(widths))],
		.speed = 1 + random_below(rng, SPEED_NDR),
	};

	if (a && b && a != b)
		port_connect(a, b, rate);
}

/*
 * The first node has a cable to every other, and only those between the first and the last can be
 * cabled to themselves. Otherwise a cut could leave a smaller fabric that is whole.
 */
static void random_fabric(uint64_t *rng, struct topology *topo)
{
	unsigned int count = 2 + random_below(rng, MAX_NODES - 1), block = 0;
	struct node *hub = random_node(rng, topo, 2 * MAX_NODES);

	while (topo->num_nodes < count)
		random_cable(rng, hub, random_node(rng, topo, 1 + random_below(rng, MAX_PORTS)));
	for (unsigned int i = 1; i < count - 1; i++)
		random_cable(rng, topo->nodes[i], topo->nodes[random_below(rng, count)]);
	for_each_node(node, topo) {
		for_each_end_port(port, node) {
			if (port->number && !port->peer)
				continue;
			port->guid = node->guid + port->number;
			port->lmc = random_below(rng, LMC_MAX + 1);
			port->lid = ++block << LMC_MAX;
		}
	}
}

static void print_port(FILE *out, struct port *port, const struct style *style)
{
	const char *tab = style->tab, *panel = style->grouped ? "[ext 9]" : "";
	struct port *peer = port->peer;

	if (port->node->type == NODE_SWITCH)
		fprintf(out, "[%u]%s", port->number, panel);
	else
		fprintf(out, "[%u](%" PRIx64 ") ", port->number, port->guid);
	fprintf(out, "%s\"%s\"[%u]%s", tab, peer->node->id, peer->number, panel);
	if (peer->node->type != NODE_SWITCH)
		fprintf(out, "(%" PRIx64 ") ", peer->guid);
	fprintf(out, "%s%s# ", tab, tab);
	if (port->node->type != NODE_SWITCH)
		fprintf(out, "lid %u lmc %u ", port->lid, port->lmc);
	fprintf(out, "\"%s\" lid %u %ux%s%s", peer->node->description, port_end(peer)->lid,
		port->rate.width, speed_name(port->rate.speed), style->newline);
}

static void print_node(FILE *out, struct node *node, const struct style *style)
{
	static const char *const words[][2] = {
		[NODE_SWITCH] = { "switch", "Switch" },
		[NODE_CA] = { "ca", "Ca" },
		[NODE_ROUTER] = { "rt", "Rt" },
	};
	const char *tab = style->tab, *end = style->newline;

	if (style->grouped)
		fprintf(out, "Chassis 1 (guid 0x8f10400401234)%s# Spine Nodes%s", end, end);
	fprintf(out, "%svendid=0x%x%sdevid=0x%x%ssysimgguid=0x%" PRIx64 "%s%s%s",
		style->blank_lines ? end : "", node->vendor_id, end, node->device_id, end,
		node->system_guid, style->grouped ? tab : "", style->grouped ? "# Chassis 1" : "",
		end);
	fprintf(out, "%sguid=0x%" PRIx64, words[node->type][0], node->guid);
	if (node->type == NODE_SWITCH)
		fprintf(out, "(%" PRIx64 ")%s", node->ports[0].guid, style->grouped ? "# " : "");
	fprintf(out, "%s%s%s%u \"%s\"%s%s# \"%s\"", end, words[node->type][1], tab,
		node->num_ports, node->id, tab, tab, node->description);
	if (node->type == NODE_SWITCH)
		fprintf(out, " %s port 0 lid %u lmc %u", node->enhanced_port0 ? "enhanced" : "base",
			node->ports[0].lid, node->ports[0].lmc);
	fputs(end, out);
	for_each_port(port, node) {
		if (port->peer)
			print_port(out, port, style);
	}
}

static char *print(const struct topology *topo, const struct style *style)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	for_each_node(node, topo)
		print_node(out, node, style);
	fclose(out);
	return text;
}

/* The clean text of what @size bytes of @text parse to, or NULL after an error with a line. */
static char *reprint(const char *text, size_t size)
{
	struct tally tally = { { count_message } };
	struct topology topo = {};
	char *again;

	if (topology_parse(&topo, (const uint8_t *)text, size, &includer, &tally.diag)) {
		assert(tally.error_line);
		return NULL;
	}
	assert(!tally.warnings);
	again = print(&topo, &clean);
	topology_free(&topo);
	return again;
}

static char *random_text(uint64_t *rng)
{
	struct topology topo = {};
	char *text;

	random_fabric(rng, &topo);
	text = print(&topo, &clean);
	topology_free(&topo);
	return text;
}

TEST(every_style_gives_the_fabric_that_was_printed)
{
	static const char *const tabs[] = { "\t", "", " ", "        ", "\xc2\xa0" };
	static const char *const newlines[] = { "\n", "\r\n", "\r", "\r\r\n", "\t\n", "\033[K\n" };
	uint64_t rng = test_seed();

	for (int round = 0; round < 3000; round++) {
		struct style style = {
			tabs[random_below(&rng, ARRAY_SIZE(tabs))],
			newlines[random_below(&rng, ARRAY_SIZE(newlines))],
			random_below(&rng, 2), random_below(&rng, 2),
		};
		struct topology topo = {};
		char *expected, *text, *got;

		random_fabric(&rng, &topo);
		expected = print(&topo, &clean);
		text = print(&topo, &style);
		got = reprint(text, strlen(text));
		ASSERT_STREQ(expected, got ?: text);
		ASSERT_NE(NULL, got);
		topology_free(&topo);
		free(expected);
		free(text);
		free(got);
	}
}

/* Only the last line end can go unnoticed. */
TEST(a_file_cut_at_any_byte_is_refused)
{
	uint64_t rng = test_seed();

	for (int round = 0; round < 40; round++) {
		char *text = random_text(&rng);

		for (size_t size = 0; size < strlen(text) - 1; size++) {
			ASSERT_EQ(NULL, reprint(text, size))
				TH_LOG("accepted:\n%.*s", (int)size, text);
		}
		free(text);
	}
}

TEST(a_lost_node_or_port_line_is_refused)
{
	uint64_t rng = test_seed();

	for (int round = 0; round < 100; round++) {
		char *text = random_text(&rng), *copy = strdup(text);

		for (char *line = text; *line; line = strchr(line, '\n') + 1) {
			if (!strchr("[SCR", *line))
				continue;
			sprintf(copy, "%.*s%s", (int)(line - text), text, strchr(line, '\n') + 1);
			ASSERT_EQ(NULL, reprint(copy, strlen(copy)))
				TH_LOG("accepted:\n%s", copy);
		}
		free(copy);
		free(text);
	}
}

TEST(damaged_bytes_give_an_error_or_a_valid_fabric)
{
	static const char likely[] = "0123456789\"[]()#\n x";
	uint64_t rng = test_seed();

	for (int round = 0; round < 5000; round++) {
		char *text = random_text(&rng);
		size_t size = strlen(text);

		for (int count = 1 + random_below(&rng, 3); count; count--)
			text[random_below(&rng, size)] = round % 4 ?
				likely[random_below(&rng, sizeof(likely) - 1)] : random_u64(&rng);
		assert_parses_validly((const uint8_t *)text, size);
		free(text);
	}
}

TEST_HARNESS_MAIN
