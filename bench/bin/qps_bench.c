// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the MiB/s of 64 KiB RDMA WRITEs from softib0 to softib1, spread in turn over COUNT
 * connections. perftest would give each QP buffers of its own, and so measure the CPU's caches.
 */
/* sources: selftests/verbs/lib/pair.c selftests/verbs/lib/work.c */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "../clock.h"
#include "verbs/lib/work.h"

#define MESSAGE_SIZE	(64 * KIB)
#define MESSAGES	16000
#define OUTSTANDING	16

/* One more QP on the context, the CQs and the buffer of @model. */
static void clone_end(struct end *end, const struct end *model)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = model->send_cq,
		.recv_cq = model->recv_cq,
		.cap = model->cap,
	};

	*end = *model;
	end->qp = ibv_create_qp(end->pd, &attr);
	must(end->qp);
}

static void connect_clone(struct pair *pair, const struct pair *model)
{
	clone_end(&pair->a, &model->a);
	clone_end(&pair->b, &model->b);
	ends_introduce(&pair->a, &pair->b);
	pair_connect(pair);
}

static void reap(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	while (!ibv_poll_cq(cq, 1, &wc))
		;
	must(wc.status == IBV_WC_SUCCESS);
}

int main(int argc, char **argv)
{
	int count = argc == 2 ? atoi(argv[1]) : 0;
	struct pair model, *pairs;
	double start;

	if (count < 1)
		errx(2, "usage: qps_bench COUNT");
	pairs = calloc(count, sizeof(*pairs));
	must(pairs);
	pair_create(&model, (struct options){ .size = MESSAGE_SIZE });
	model.a.attr.path_mtu = IBV_MTU_4096;
	model.b.attr.path_mtu = IBV_MTU_4096;
	for (int i = 0; i < count; i++)
		connect_clone(&pairs[i], &model);

	start = seconds_now();
	for (int i = 0; i < MESSAGES + OUTSTANDING; i++) {
		struct end *end = &pairs[i % count].a;

		if (i >= OUTSTANDING)
			reap(model.a.send_cq);
		if (i < MESSAGES)
			post(end, request(end, IBV_WR_RDMA_WRITE, MESSAGE_SIZE));
	}
	printf("%f\n", (double)MESSAGES * MESSAGE_SIZE / MIB / (seconds_now() - start));
	must(!memcmp(model.a.buf, model.b.buf, MESSAGE_SIZE));
	return 0;
}
