// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "file.h"
#include "journal.h"
#include "neighbours.h"
#include "report.h"

/* The broadcast and multicast addresses that an interface keeps among its neighbours. */
#define GROUP_NEIGHBOURS	6

static unsigned long read_sysctl(const char *path)
{
	char *text = read_text("%s", path);
	unsigned long value = text ? strtoul(text, NULL, 10) : 0;

	free(text);
	return value;
}

static int write_sysctl(const char *path, unsigned long value)
{
	char text[sizeof("18446744073709551615")];

	sprintf(text, "%lu", value);
	return write_text(path, 0, text) ? fail_errno("cannot write %s", path) : 0;
}

/* For @interfaces in all, each with @peers neighbours. The machine keeps half of each limit. */
int neighbours_make_room(unsigned int interfaces, unsigned int peers)
{
	static const char *const limits[] = {
		"/proc/sys/net/ipv4/neigh/default/gc_thresh3",
		"/proc/sys/net/ipv4/neigh/default/gc_thresh2",
		"/proc/sys/net/ipv6/neigh/default/gc_thresh3",
		"/proc/sys/net/ipv6/neigh/default/gc_thresh2",
	};
	unsigned long needed = interfaces * (peers + GROUP_NEIGHBOURS);

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		unsigned long old = read_sysctl(limits[i]);

		if (old && needed > old / 2 &&
		    (journal_add(CHANGE_SYSCTL, "%s %lu %lu", limits[i], old, old + needed) ||
		     write_sysctl(limits[i], old + needed)))
			return -1;
	}
	return 0;
}

/* A limit that somebody has set since then stays. */
int neighbours_restore(const char *change)
{
	unsigned long old, raised;
	char path[NAME_MAX + 1];

	if (sscanf(change, "%255s %lu %lu", path, &old, &raised) != 3 ||
	    read_sysctl(path) != raised)
		return 0;
	return write_sysctl(path, old);
}
