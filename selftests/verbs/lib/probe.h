/* SPDX-License-Identifier: GPL-2.0 */
/* What a test sees and sets outside the verbs: counters, cable faults and mapped rings. */
#ifndef SOFTIB_SELFTESTS_VERBS_PROBE_H
#define SOFTIB_SELFTESTS_VERBS_PROBE_H

#include "pair.h"

#define PERCENT		10000
#define MAX_RINGS	16

/* One of the hw_counters of an end's port, counted from when it was first watched. */
struct watch {
	char path[160];
	const char *line;	/* its name, if the file has many */
	uint64_t start;
};

struct watch watch(const struct end *end, const char *counter);
uint64_t watched(const struct watch *watch);
bool counted(const struct watch *watch);

uint64_t number_from(const char *variable);

__attribute__((format(printf, 1, 2))) void run_softib(const char *format, ...);

void set_fault(const char *name, uint64_t value);
void clear_faults(void);

struct rings {
	int count;
	struct {
		void *addr;
		size_t size;
	} ring[MAX_RINGS];
};

struct rings rings_since(const struct rings *before);

#endif
