/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTIB_BENCH_CLOCK_H
#define SOFTIB_BENCH_CLOCK_H

#include <time.h>

static inline double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

#endif
