// SPDX-License-Identifier: GPL-2.0
/* Prints the MiB/s of one kernel copy: pread() of 1 MiB from tmpfs. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../clock.h"

#define MIB	(1 << 20)
#define COPIES	1000

static char buffer[MIB] __attribute__((aligned(4096)));

int main(void)
{
	int file = memfd_create("copy_bench", 0);
	double start;

	memset(buffer, 1, MIB);
	if (file < 0 || write(file, buffer, MIB) != MIB)
		err(1, "cannot fill the file");

	start = seconds_now();
	for (int i = 0; i < COPIES; i++)
		if (pread(file, buffer, MIB, 0) != MIB)
			err(1, "pread");
	printf("%f\n", COPIES / (seconds_now() - start));
	return 0;
}
