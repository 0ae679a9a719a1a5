// SPDX-License-Identifier: GPL-2.0
/* Makes COUNT rdma_cm connections to ADDRESS, one after another, and prints how many per second. */
#include <err.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>

#include "../clock.h"

static int count;

static struct rdma_cm_id *endpoint(const char *address, int flags)
{
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP }, *info;
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	struct rdma_cm_id *id;

	if (rdma_getaddrinfo(address, "7471", &hints, &info) ||
	    rdma_create_ep(&id, info, NULL, &attr))
		err(1, "%s", address);
	rdma_freeaddrinfo(info);
	return id;
}

static void *accept_all(void *listener)
{
	struct rdma_cm_id *id;

	for (int i = 0; i < count; i++)
		if (rdma_get_request(listener, &id) || rdma_accept(id, NULL))
			err(1, "accepting");
	return NULL;
}

int main(int argc, char **argv)
{
	struct rdma_cm_id *listener;
	pthread_t server;
	double start;

	count = argc == 3 ? atoi(argv[2]) : 0;
	if (count < 1)
		errx(2, "usage: connect_bench ADDRESS COUNT");
	listener = endpoint(argv[1], RAI_PASSIVE);
	if (rdma_listen(listener, 1) || pthread_create(&server, NULL, accept_all, listener))
		errx(1, "cannot listen");

	start = seconds_now();
	for (int i = 0; i < count; i++)
		if (rdma_connect(endpoint(argv[1], 0), NULL))
			err(1, "connecting");
	pthread_join(server, NULL);
	printf("%f\n", count / (seconds_now() - start));
	return 0;
}
