// SPDX-License-Identifier: GPL-2.0
/* Prints the MiB/s of the fastest way to copy 1 MiB. */
#include <err.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../clock.h"

#define MIB	(1 << 20)
#define COPIES	500

/* An odd number of pages apart, so that they do not compete for the same TLB entries. */
static struct {
	char from[MIB], gap[4096], to[MIB];
} memory __attribute__((aligned(4096)));
static int file;

static void by_pread(void)
{
	if (pread(file, memory.to, MIB, 0) != MIB)
		err(1, "pread");
}

static void by_memcpy(void)
{
	memcpy(memory.to, memory.from, MIB);
}

static void by_words(void)
{
	volatile uint64_t *to = (void *)memory.to;
	const volatile uint64_t *from = (void *)memory.from;

#pragma GCC unroll 8
	for (size_t i = 0; i < MIB / sizeof(*to); i++)
		to[i] = from[i];
}

static double speed(void (*volatile copy)(void))
{
	const double start = seconds_now();

	for (int i = 0; i < COPIES; i++)
		copy();
	return COPIES / (seconds_now() - start);
}

int main(void)
{
	memset(&memory, 1, sizeof(memory));
	file = memfd_create("copy_bench", 0);
	if (file < 0 || write(file, memory.from, MIB) != MIB)
		err(1, "cannot fill the file");
	printf("%f\n", fmax(speed(by_pread), fmax(speed(by_memcpy), speed(by_words))));
	return 0;
}
