// SPDX-License-Identifier: GPL-2.0
/* Prints the rate of this machine's time-stamp counter, which an emulated guest reads as is. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

struct reading {
	unsigned long long ticks;
	double ms;
};

/* Of many readings, the one that was interrupted least. */
static struct reading read_both_clocks(void)
{
	unsigned long long shortest = ~0ULL;
	struct reading best = {};

	for (int i = 0; i < 100; i++) {
		unsigned long long before, took;
		struct timespec now;

		before = __rdtsc();
		clock_gettime(CLOCK_MONOTONIC, &now);
		took = __rdtsc() - before;
		if (took < shortest) {
			shortest = took;
			best.ticks = before + took / 2;
			best.ms = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
		}
	}
	return best;
}

int main(void)
{
	struct reading start, end;

	start = read_both_clocks();
	usleep(50000);
	end = read_both_clocks();
	printf("%.0f\n", (end.ticks - start.ticks) / (end.ms - start.ms));
	return 0;
}
