/* SPDX-License-Identifier: GPL-2.0 */
/* Regular fabrics, made from a few numbers. */
#ifndef SOFTIB_TOPOLOGY_DESIGN_H
#define SOFTIB_TOPOLOGY_DESIGN_H

#include "diag.h"
#include "model.h"

#define TORUS_DIMENSIONS	3
/* The description of the switch at X, Y, Z, by which OpenSM's configuration is worked out. */
#define TORUS_SWITCH		"torus-%u-%u-%u"

/* Numbers that the user left out are 0. */
enum design_number {
	DESIGN_HOSTS,
	DESIGN_RADIX,
	DESIGN_LEVELS,
	DESIGN_OVERSUBSCRIBE,
	DESIGN_RAILS,
	DESIGN_GROUPS,
	DESIGN_SWITCHES,
	DESIGN_X,
	DESIGN_Y,
	DESIGN_Z,
	DESIGN_NUMBERS,
};

struct design;

/* The size of a design, by which it is judged before it is built. */
struct bill {
	const char *problem;		/* one of the shape's own */
	uint64_t switches;
	uint64_t switch_ports;		/* on each */
	uint64_t adapters;
	uint64_t hops;			/* the longest route from an adapter */
};

struct shape {
	const char *name;
	unsigned int needs, takes;	/* a bit for each design_number */
	struct bill (*measure)(struct design *design);	/* also fills in the defaults */
	void (*build)(struct design *design);
};

struct design {
	const struct shape *shape;
	uint64_t numbers[DESIGN_NUMBERS];
	struct rate rate;
	struct topology *topo;
	bool out_of_memory;
};

extern const struct shape shape_fat_tree, shape_rail, shape_dragonfly, shape_torus;

const char *design_problem(struct design design);
int design_build(struct design design, struct topology *topo);

/* For the shapes. A role and an index give a GUID, which stays the same as a design grows. */
enum role {
	ROLE_HOST = 1,
	ROLE_LEAF,
	ROLE_SPINE,
	ROLE_CORE,
	ROLE_MESH,
};

#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))

__printf(5, 6) void design_add_switch(struct design *design, enum role role, unsigned int index,
				      unsigned int ports, const char *format, ...);
void design_add_adapter(struct design *design, unsigned int host, unsigned int rail,
			unsigned int leaf, unsigned int port);
void design_connect(struct design *design, unsigned int a, unsigned int a_port, unsigned int b,
		    unsigned int b_port);

#endif
