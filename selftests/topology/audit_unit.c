// SPDX-License-Identifier: GPL-2.0
/*
 * The audit of random fabrics with random tables, against a walk of every single pair.
 *
 * sources: tools/topology/[a-z]*.c
 */
#include <stdio.h>

#include "kselftest_harness.h"
#include "lib/random.h"
#include "topology/audit.h"
#include "topology/tables.h"

#define SWITCHES	6
#define PORTS		6
#define CAS		10
#define NODES		(SWITCHES + CAS)
#define LIDS		(2 * NODES + 2)
#define VLS		2
#define CHANNELS	(SWITCHES * PORTS * VLS)

struct fabric {
	struct topology topo;
	uint8_t linear[SWITCHES][LIDS], sls[SWITCHES][LIDS];
	uint8_t maps[NODES][(PORTS + 1) * (PORTS + 1) * SL_MAP_BYTES];

	/* What the walks found */
	uint64_t pairs, unreachable, paths[NODES][PORTS + 1];
	bool waits[CHANNELS][CHANNELS], leads_to[CHANNELS][CHANNELS];
};

static void plug(uint64_t *rng, struct port *port, struct node *node)
{
	struct port *other = &node->ports[1 + random_below(rng, PORTS)];

	if (!port->peer && !other->peer && port != other)
		port_connect(port, other, (struct rate){});
}

/* Shortest routes, and then a few entries at random. */
static void route_to(uint64_t *rng, struct fabric *fabric, const struct port *target, int lid)
{
	const struct port *queue[SWITCHES] = { target->peer };
	unsigned int tail = 1;

	fabric->linear[target->peer->node->position][lid] = target->peer->number;
	for (unsigned int head = 0; head < tail; head++) {
		for_each_port(port, queue[head]->node) {
			const struct port *far = port->peer;

			if (!far || far->node->type != NODE_SWITCH ||
			    fabric->linear[far->node->position][lid])
				continue;
			fabric->linear[far->node->position][lid] = far->number;
			queue[tail++] = far;
		}
	}
	while (!random_below(rng, 6))
		fabric->linear[random_below(rng, SWITCHES)][lid] = random_below(rng, PORTS + 2);
}

/* SLs 0 and 1 have VLs of their own, but for a few changes, of which some discard. */
static void program(uint64_t *rng, struct fabric *fabric, struct node *node)
{
	uint8_t *maps = fabric->maps[node->position];

	memset(maps, 0x01, sizeof(fabric->maps[0]));
	while (!random_below(rng, 2))
		maps[random_below(rng, (PORTS + 1) * (PORTS + 1)) * SL_MAP_BYTES] ^=
			1 << random_below(rng, 6);
	node->tables.sl_to_vl = random_below(rng, 8) ? maps : NULL;
	for_each_port(port, node) {
		port->tables.state = random_below(rng, 40) ? STATE_ACTIVE :
				     STATE_DOWN + random_below(rng, 3);
		port->tables.data_vls = random_below(rng, 40) ? VLS : 1;
		if (port_is_pair_end(port)) {
			port->lid = 2 * node->position;
			port->lmc = random_below(rng, 2);
			route_to(rng, fabric, port, port->lid);
			route_to(rng, fabric, port, port->lid + 1);
		}
	}
	if (node->type != NODE_SWITCH)
		return;
	node->tables.linear = fabric->linear[node->position];
	node->tables.linear_lids = LIDS;
	node->tables.path_sls = fabric->sls[node->position];
	node->tables.path_sl_lids = LIDS;
	for (int lid = 0; lid < LIDS; lid++)
		fabric->sls[node->position][lid] = !random_below(rng, 4);
}

static void build(uint64_t *rng, struct fabric *fabric)
{
	struct topology *topo = &fabric->topo;
	char id[NODE_ID_MAX];

	for (int i = 0; i < NODES; i++) {
		sprintf(id, "%d", i);
		topology_add(topo, i < SWITCHES ? NODE_SWITCH : NODE_CA, id,
			     i < SWITCHES ? PORTS : 1);
	}
	for (int i = 0; i < SWITCHES; i++)
		port_connect(&topo->nodes[i]->ports[1], &topo->nodes[(i + 1) % SWITCHES]->ports[2],
			     (struct rate){});
	plug(rng, &topo->nodes[0]->ports[3], topo->nodes[random_below(rng, SWITCHES)]);
	for (int i = 0; i < 3 * CAS; i++)
		plug(rng, &topo->nodes[SWITCHES + i % CAS]->ports[1],
		     topo->nodes[random_below(rng, SWITCHES)]);
	for_each_node(node, topo)
		program(rng, fabric, node);
}

static int index_of(const struct port *port, unsigned int vl)
{
	return (port->node->position * PORTS + port->number - 1) * VLS + vl;
}

static bool walk(struct fabric *fabric, const struct port *in, const struct port *out,
		 const struct port *target, int lid, int sl, int held, int switches)
{
	const uint8_t *map = port_sl_map(in, out);
	const unsigned int vl = map ? *map >> (sl ? 0 : 4) & 0xf : 0;
	const struct port *far = out->peer;
	unsigned int number;
	bool arrives;

	if (!far || out->tables.state != STATE_ACTIVE || vl >= out->tables.data_vls)
		return false;
	if (held >= 0)
		fabric->waits[held][index_of(out, vl)] = true;
	if (far->tables.state < STATE_ARMED)
		return false;
	if (far->node->type == NODE_CA) {
		arrives = far == target;
	} else {
		number = fabric->linear[far->node->position][lid];
		arrives = number && number <= PORTS && number != far->number && switches < 126 &&
			  walk(fabric, far, &far->node->ports[number], target, lid, sl,
			       switches ? index_of(out, vl) : -1, switches + 1);
	}
	fabric->paths[out->node->position][out->number] += arrives;
	return arrives;
}

static void walk_all(struct fabric *fabric)
{
	for (int i = 0; i < CAS * CAS; i++) {
		const struct port *from = &fabric->topo.nodes[SWITCHES + i / CAS]->ports[1];
		const struct port *to = &fabric->topo.nodes[SWITCHES + i % CAS]->ports[1];
		bool arrives = true;

		if (from == to || !from->peer || !to->peer)
			continue;
		for (int lid = to->lid; lid <= to->lid + to->lmc; lid++)
			arrives &= walk(fabric, from, from, to, lid,
					fabric->sls[from->peer->node->position][lid], -1, 0);
		fabric->pairs++;
		fabric->unreachable += !arrives;
	}
}

/* By the transitive closure: each cycle's component counts at its lowest channel. */
static unsigned int count_components(struct fabric *fabric)
{
	unsigned int count = 0;

	memcpy(fabric->leads_to, fabric->waits, sizeof(fabric->waits));
	for (int via = 0; via < CHANNELS; via++) {
		for (int a = 0; a < CHANNELS; a++) {
			for (int b = 0; fabric->leads_to[a][via] && b < CHANNELS; b++)
				fabric->leads_to[a][b] |= fabric->leads_to[via][b];
		}
	}
	for (int a = 0; a < CHANNELS; a++) {
		int b = 0;

		while (b <= a && !(fabric->leads_to[a][b] && fabric->leads_to[b][a]))
			b++;
		count += a == b;
	}
	return count;
}

static bool is_cycle(const struct fabric *fabric, const struct credit_loop *loop)
{
	for (unsigned int i = 0; i < loop->length; i++) {
		const struct channel a = loop->channels[i];
		const struct channel b = loop->channels[(i + 1) % loop->length];

		if (!fabric->waits[index_of(a.port, a.vl)][index_of(b.port, b.vl)])
			return false;
	}
	return loop->length;
}

TEST(the_audit_finds_what_a_walk_of_each_pair_does)
{
	const unsigned int rounds = 1500;
	unsigned int with_loops = 0, with_gaps = 0;
	uint64_t rng = test_seed();

	for (unsigned int round = 0; round < rounds; round++) {
		struct fabric fabric = {};
		struct audit audit = {};

		build(&rng, &fabric);
		walk_all(&fabric);
		ASSERT_EQ(0, audit_run(&audit, &fabric.topo, NULL));
		ASSERT_EQ(fabric.pairs, audit.pairs);
		ASSERT_EQ(fabric.unreachable, audit.unreachable_pairs);
		for_each_node(node, &fabric.topo) {
			for_each_port(port, node)
				ASSERT_EQ(fabric.paths[node->position][port->number],
					  port->routes.paths);
		}
		ASSERT_EQ(count_components(&fabric), audit.num_loops);
		for (unsigned int i = 0; i < audit.num_loops; i++)
			ASSERT_TRUE(is_cycle(&fabric, &audit.loops[i]));
		with_loops += !!audit.num_loops;
		with_gaps += !!audit.unreachable_pairs;
		audit_free(&audit);
		topology_free(&fabric.topo);
	}
	ASSERT_TRUE(with_loops > rounds / 50 && with_loops < rounds);
	ASSERT_GT(with_gaps, rounds / 50);
}

TEST_HARNESS_MAIN
