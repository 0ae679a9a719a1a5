// SPDX-License-Identifier: GPL-2.0
/* Creates RC QPs, prints a line, and keeps them until it is killed. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/device.h"

int main(int argc, char **argv)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC };
	struct ibv_context *context;
	struct ibv_pd *pd;

	if (argc != 4)
		errx(2, "usage: hold_qps_bench DEVICE COUNT DEPTH");
	context = open_rdma_device(argv[1]);
	pd = context ? ibv_alloc_pd(context) : NULL;
	attr.send_cq = pd ? ibv_create_cq(context, 1, NULL, NULL, 0) : NULL;
	if (!attr.send_cq)
		err(1, "%s", argv[1]);
	attr.recv_cq = attr.send_cq;

	for (int left = atoi(argv[2]); left > 0; left--) {
		attr.cap = (struct ibv_qp_cap){
			.max_send_wr = atoi(argv[3]),
			.max_recv_wr = atoi(argv[3]),
			.max_send_sge = 1,
			.max_recv_sge = 1,
		};
		if (!ibv_create_qp(pd, &attr))
			err(1, "ibv_create_qp");
	}
	puts("ready");
	fflush(stdout);
	return pause();
}
