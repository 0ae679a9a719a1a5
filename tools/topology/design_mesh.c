// SPDX-License-Identifier: GPL-2.0
/* Dragonflies and tori, in which every switch has hosts, on its last ports. */
#include "design.h"

#define COORDINATE_BITS	8

/* Each switch has @links ports for other switches. */
static struct bill mesh_bill(const struct design *design, uint64_t switches, uint64_t links)
{
	uint64_t hosts = design->numbers[DESIGN_HOSTS];

	return (struct bill){
		.switches = switches,
		.switch_ports = links + DIV_ROUND_UP(hosts, switches),
		.adapters = hosts,
	};
}

static void spread_hosts(struct design *design, const struct bill *bill)
{
	unsigned int first_port = bill->switch_ports - DIV_ROUND_UP(bill->adapters, bill->switches);
	unsigned int host = 0;

	for (unsigned int i = 0; i < bill->switches; i++) {
		unsigned int end = DIV_ROUND_UP((i + 1) * bill->adapters, bill->switches);

		for (unsigned int port = first_port + 1; host < end; port++)
			design_add_adapter(design, host++, 0, i, port);
	}
}

static struct bill measure_dragonfly(struct design *design)
{
	uint64_t groups = design->numbers[DESIGN_GROUPS], size = design->numbers[DESIGN_SWITCHES];

	return mesh_bill(design, groups * size, size - 1 + DIV_ROUND_UP(groups - 1, size));
}

/* One cable joins each two switches of a group, and one each two groups. */
static void build_dragonfly(struct design *design)
{
	unsigned int groups = design->numbers[DESIGN_GROUPS];
	unsigned int size = design->numbers[DESIGN_SWITCHES];
	struct bill bill = measure_dragonfly(design);

	for (unsigned int i = 0; i < bill.switches; i++) {
		unsigned int group = i / size, member = i % size;

		design_add_switch(design, ROLE_MESH, (group + 1) << COORDINATE_BITS | (member + 1),
				  bill.switch_ports, "group%02u-sw%02u", group + 1, member + 1);
		for (unsigned int other = 0; other < member; other++)
			design_connect(design, i, other + 1, i - member + other, member);
	}
	/* A group counts the others in order, and deals them out to its switches. */
	for (unsigned int a = 0; a < groups; a++) {
		for (unsigned int b = a + 1; b < groups; b++)
			design_connect(design, a * size + (b - 1) % size, size + (b - 1) / size,
				       b * size + a % size, size + a / size);
	}
	spread_hosts(design, &bill);
}

const struct shape shape_dragonfly = {
	.name = "dragonfly",
	.needs = 1 << DESIGN_GROUPS | 1 << DESIGN_SWITCHES | 1 << DESIGN_HOSTS,
	.measure = measure_dragonfly,
	.build = build_dragonfly,
};

static struct bill measure_torus(struct design *design)
{
	uint64_t *size = &design->numbers[DESIGN_X];
	struct bill bill;

	size[2] = size[2] ?: 1;
	bill = mesh_bill(design, size[0] * size[1] * size[2], 2 * TORUS_DIMENSIONS);
	bill.hops = size[0] / 2 + size[1] / 2 + size[2] / 2 + 2;
	return bill;
}

/* Ports 1, 3 and 5 lead up the dimensions, and 2, 4 and 6 down. A ring of two is one cable. */
static void build_torus(struct design *design)
{
	struct bill bill = measure_torus(design);
	const uint64_t *size = &design->numbers[DESIGN_X];
	const unsigned int stride[TORUS_DIMENSIONS] = { size[1] * size[2], size[2], 1 };

	for (unsigned int i = 0; i < bill.switches; i++) {
		unsigned int x = i / stride[0], y = i / stride[1] % size[1], z = i % size[2];

		design_add_switch(design, ROLE_MESH,
				  (x << COORDINATE_BITS | y) << COORDINATE_BITS | z,
				  bill.switch_ports, TORUS_SWITCH, x, y, z);
	}
	for (unsigned int i = 0; i < bill.switches; i++) {
		for (unsigned int d = 0; d < TORUS_DIMENSIONS; d++) {
			unsigned int at = i / stride[d] % size[d], next = (at + 1) % size[d];

			if (next || size[d] > 2)
				design_connect(design, i, 2 * d + 1, i + (next - at) * stride[d],
					       2 * d + 2);
		}
	}
	spread_hosts(design, &bill);
}

const struct shape shape_torus = {
	.name = "torus",
	.needs = 1 << DESIGN_X | 1 << DESIGN_Y | 1 << DESIGN_HOSTS,
	.takes = 1 << DESIGN_Z,
	.measure = measure_torus,
	.build = build_torus,
};
