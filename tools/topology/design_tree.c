// SPDX-License-Identifier: GPL-2.0
/* Fat trees, and rail-optimised ones. A switch's first ports lead down, and the rest up. */
#include "design.h"

#define RADIX_MIN	4

/* A tree of two levels is one pod with no cores. */
struct tree {
	unsigned int radix;
	uint64_t down, up;	/* ports of a leaf */
	uint64_t pods, pod_leaves;
	bool has_cores;
};

static uint64_t count_leaves(const struct tree *tree)
{
	return tree->pods * tree->pod_leaves;
}

static uint64_t count_cores(const struct tree *tree)
{
	return tree->has_cores ? tree->up * (tree->radix / 2) : 0;
}

static struct bill tree_bill(const struct tree *tree, uint64_t adapters)
{
	return (struct bill){
		.switches = count_leaves(tree) + tree->pods * tree->up + count_cores(tree),
		.switch_ports = tree->radix,
		.adapters = adapters,
	};
}

/* Leaves come first. Each has a cable to each spine of its pod. */
static void build_switches(struct design *design, const struct tree *tree)
{
	unsigned int leaves = count_leaves(tree), spines = tree->pods * tree->up;
	unsigned int half = tree->radix / 2;

	for (unsigned int i = 0; i < leaves; i++)
		design_add_switch(design, ROLE_LEAF, i + 1, tree->radix, "leaf%02u", i + 1);
	for (unsigned int i = 0; i < spines; i++)
		design_add_switch(design, ROLE_SPINE, i + 1, tree->radix, "spine%02u", i + 1);
	for (unsigned int i = 0; i < count_cores(tree); i++)
		design_add_switch(design, ROLE_CORE, i + 1, tree->radix, "core%02u", i + 1);

	for (unsigned int i = 0; i < spines; i++) {
		unsigned int pod = i / tree->up, plane = i % tree->up;

		for (unsigned int j = 0; j < tree->pod_leaves; j++)
			design_connect(design, pod * tree->pod_leaves + j, tree->down + plane + 1,
				       leaves + i, j + 1);
		for (unsigned int j = 0; tree->has_cores && j < half; j++)
			design_connect(design, leaves + i, half + j + 1,
				       leaves + spines + plane * half + j, pod + 1);
	}
}

/* OpenSM's ftree wants as many leaves in each pod, and a host on each leaf. */
static const char *plan_fat_tree(struct design *design, struct tree *tree)
{
	uint64_t *n = design->numbers, radix = n[DESIGN_RADIX], most_leaves;
	uint64_t ratio = n[DESIGN_OVERSUBSCRIBE] ?: 1;

	if (radix < RADIX_MIN || radix > NODE_MAX_PORTS)
		return "a switch has 4 to 254 ports";
	if (radix % (ratio + 1))
		return "a leaf's ports do not divide in that ratio between hosts and spines";
	if (n[DESIGN_LEVELS] && n[DESIGN_LEVELS] != 2 && n[DESIGN_LEVELS] != 3)
		return "a fat tree has 2 or 3 levels";
	*tree = (struct tree){ radix, radix - radix / (ratio + 1), radix / (ratio + 1), 1 };
	tree->has_cores = n[DESIGN_LEVELS] ? n[DESIGN_LEVELS] == 3 :
					     n[DESIGN_HOSTS] > radix * tree->down;
	if (tree->has_cores && radix % 2)
		return "three levels need an even number of ports";
	most_leaves = tree->has_cores ? radix * radix / 2 : radix;
	n[DESIGN_HOSTS] = n[DESIGN_HOSTS] ?: most_leaves * tree->down;
	if (n[DESIGN_HOSTS] > most_leaves * tree->down)
		return "the tree has no room for that many hosts";
	if (tree->has_cores)
		tree->pods = DIV_ROUND_UP(n[DESIGN_HOSTS], radix / 2 * tree->down);
	tree->pod_leaves = DIV_ROUND_UP(n[DESIGN_HOSTS], tree->pods * tree->down);
	return NULL;
}

static struct bill measure_fat_tree(struct design *design)
{
	struct tree tree;
	const char *problem = plan_fat_tree(design, &tree);

	return problem ? (struct bill){ problem } : tree_bill(&tree, design->numbers[DESIGN_HOSTS]);
}

static void build_fat_tree(struct design *design)
{
	unsigned int hosts = design->numbers[DESIGN_HOSTS], host = 0;
	struct tree tree = {};

	plan_fat_tree(design, &tree);
	build_switches(design, &tree);
	for (unsigned int leaf = 0; leaf < count_leaves(&tree); leaf++) {
		unsigned int reserved = count_leaves(&tree) - leaf - 1;

		for (unsigned int port = 1; port <= tree.down && host + reserved < hosts; port++)
			design_add_adapter(design, host++, 0, leaf, port);
	}
}

const struct shape shape_fat_tree = {
	.name = "fat-tree",
	.needs = 1 << DESIGN_RADIX,
	.takes = 1 << DESIGN_LEVELS | 1 << DESIGN_HOSTS | 1 << DESIGN_OVERSUBSCRIBE,
	.measure = measure_fat_tree,
	.build = build_fat_tree,
};

/* A unit of hosts has a leaf for each rail, with that adapter of every host. */
static struct tree plan_rail(const uint64_t *n, uint64_t radix)
{
	return (struct tree){
		radix, radix / 2, radix / 2, 1,
		DIV_ROUND_UP(n[DESIGN_HOSTS], radix / 2) * n[DESIGN_RAILS],
	};
}

static struct bill measure_rail(struct design *design)
{
	uint64_t *n = design->numbers;
	struct tree tree;

	/* Whatever does not fit the largest switch needs no search for the smallest. */
	if (!n[DESIGN_RADIX] && plan_rail(n, NODE_MAX_PORTS).pod_leaves > NODE_MAX_PORTS)
		n[DESIGN_RADIX] = NODE_MAX_PORTS;
	if (!n[DESIGN_RADIX]) {
		n[DESIGN_RADIX] = RADIX_MIN;
		while (plan_rail(n, n[DESIGN_RADIX]).pod_leaves > n[DESIGN_RADIX])
			n[DESIGN_RADIX] += 2;
	}
	if (n[DESIGN_RADIX] < RADIX_MIN || n[DESIGN_RADIX] > NODE_MAX_PORTS || n[DESIGN_RADIX] % 2)
		return (struct bill){ "a switch has an even number of ports, from 4 to 254" };
	tree = plan_rail(n, n[DESIGN_RADIX]);
	if (tree.pod_leaves > tree.radix)
		return (struct bill){ "a spine has too few ports for that many leaves" };
	return tree_bill(&tree, n[DESIGN_HOSTS] * n[DESIGN_RAILS]);
}

static void build_rail(struct design *design)
{
	const uint64_t *n = design->numbers;
	struct tree tree = plan_rail(n, n[DESIGN_RADIX]);

	build_switches(design, &tree);
	for (unsigned int host = 0; host < n[DESIGN_HOSTS]; host++) {
		for (unsigned int rail = 0; rail < n[DESIGN_RAILS]; rail++)
			design_add_adapter(design, host, rail,
					   host / tree.down * n[DESIGN_RAILS] + rail,
					   host % tree.down + 1);
	}
}

const struct shape shape_rail = {
	.name = "rail",
	.needs = 1 << DESIGN_HOSTS | 1 << DESIGN_RAILS,
	.takes = 1 << DESIGN_RADIX,
	.measure = measure_rail,
	.build = build_rail,
};
