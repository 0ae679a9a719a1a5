// SPDX-License-Identifier: GPL-2.0
/* MPI ranks pass round messages of 1 byte to 4 MiB, and check every byte. */
#include <err.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include "lib/random.h"

#define LARGEST (4 << 20)

static unsigned char sent[LARGEST], received[LARGEST], expected[LARGEST];

static void fill(unsigned char *bytes, int size, uint64_t seed)
{
	for (int i = 0; i < size; i++)
		bytes[i] = random_u64(&seed);
}

int main(int argc, char **argv)
{
	int rank, ranks, from, total = 0, sum;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	from = (rank + ranks - 1) % ranks;
	for (int size = 1; size <= LARGEST; size *= 4) {
		fill(sent, size, size + rank);
		fill(expected, size, size + from);
		MPI_Sendrecv(sent, size, MPI_BYTE, (rank + 1) % ranks, 0, received, size, MPI_BYTE,
			     from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (memcmp(received, expected, size))
			errx(1, "rank %d: a message of %d bytes is wrong", rank, size);
		total += size;
	}
	MPI_Allreduce(&total, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	if (!rank)
		printf("%d bytes arrived whole\n", sum);
	return MPI_Finalize();
}
