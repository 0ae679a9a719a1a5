// SPDX-License-Identifier: GPL-2.0
/* Asks the SA COUNT times for the first port's path to itself, and prints answers per second. */
#include <err.h>
#include <infiniband/mad.h>
#include <stdio.h>
#include <stdlib.h>

#include "../clock.h"

int main(int argc, char **argv)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS };
	int count = argc == 2 ? atoi(argv[1]) : 0;
	ib_portid_t self = {}, manager = {};
	uint8_t record[IB_SA_DATA_SIZE];
	struct ibmad_port *port;
	ibmad_gid_t gid;
	double start;

	if (count < 1)
		errx(2, "usage: sa_bench COUNT");
	port = mad_rpc_open_port(NULL, 0, classes, sizeof(classes) / sizeof(*classes));
	if (!port || ib_resolve_self_via(&self, NULL, &gid, port) ||
	    ib_resolve_smlid_via(&manager, 0, port))
		errx(1, "no active port");

	start = seconds_now();
	for (int i = 0; i < count; i++)
		if (ib_path_query_via(port, gid, gid, &manager, record) != self.lid)
			errx(1, "query %d failed", i);
	printf("%f\n", count / (seconds_now() - start));
	mad_rpc_close_port(port);
	return 0;
}
