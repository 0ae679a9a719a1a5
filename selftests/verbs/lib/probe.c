// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "probe.h"
#include "work.h"

/* The script makes this directory. */
#define CABLE "/sys/kernel/config/softib/default/softib1/1/"
#define CONNECTX_REASONS "/sys/kernel/debug/softib_connectx/"

/* The core's copy of the counters lasts until the next tick. */
static void await_tick(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &start);
	do {
		usleep(1000);
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	} while (now.tv_nsec == start.tv_nsec);
}

uint64_t watched(const struct watch *watch)
{
	FILE *file = fopen(watch->path, "r");
	char word[32] = "";
	uint64_t value;

	await_tick();
	must(file);
	while (watch->line && strcmp(word, watch->line))
		must(fscanf(file, "%31s", word) == 1);
	must(fscanf(file, "%" SCNu64, &value) == 1);
	fclose(file);
	return value - watch->start;
}

struct watch watch(const struct end *end, const char *counter)
{
	const char *name = end->context->device->name;
	struct watch watch = {};

	snprintf(watch.path, sizeof(watch.path), "/sys/class/infiniband/%s/ports/%u/hw_counters/%s",
		 name, end->attr.port_num, counter);
	if (!strcmp(getenv("SOFTIB_ADAPTER") ?: "", "connectx")) {
		snprintf(watch.path, sizeof(watch.path), CONNECTX_REASONS "%s", name);
		watch.line = counter;
	}
	watch.start = watched(&watch);
	return watch;
}

/* Waits until the counter has moved. */
bool counted(const struct watch *watch)
{
	for (double p = patience(); !watched(watch); wait_more(p))
		;
	return true;
}

/* From an environment variable that the script must have set. */
uint64_t number_from(const char *variable)
{
	must(getenv(variable));
	return strtoull(getenv(variable), NULL, 0);
}

/* Runs the command, which must succeed. */
void run_softib(const char *format, ...)
{
	char command[128] = "softib >/dev/null ";
	va_list args;

	va_start(args, format);
	vsnprintf(command + strlen(command), sizeof(command) - strlen(command), format, args);
	va_end(args);
	must(!system(command));
}

/* On the cable of softib1. */
void set_fault(const char *name, uint64_t value)
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), CABLE "%s", name);
	file = fopen(path, "w");
	must(file);
	fprintf(file, "%" PRIu64 "\n", value);
	must(!fclose(file));
}

void clear_faults(void)
{
	static const char * const names[] = { "drop", "corrupt", "duplicate", "reorder", "delay" };

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		set_fault(names[i], 0);
}

/* This process's mappings of verbs devices, without those in @before, which may be NULL. */
struct rings rings_since(const struct rings *before)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	struct rings rings = {};
	char line[256];

	must(maps);
	while (fgets(line, sizeof(line), maps)) {
		bool known = false;
		void *start, *end;

		if (!strstr(line, "/infiniband/uverbs"))
			continue;
		must(sscanf(line, "%p-%p", &start, &end) == 2);
		for (int i = 0; before && i < before->count; i++)
			known |= before->ring[i].addr == start;
		if (known)
			continue;
		must(rings.count < MAX_RINGS);
		rings.ring[rings.count].addr = start;
		rings.ring[rings.count++].size = end - start;
	}
	fclose(maps);
	return rings;
}
