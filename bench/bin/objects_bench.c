// SPDX-License-Identifier: GPL-2.0
/* Creates COUNT verbs objects of one kind, destroys them all, and prints how many per second. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "../clock.h"
#include "lib/device.h"

#define DEPTH		128
#define REGION_SIZE	65536

static struct ibv_pd *pd;
static struct ibv_cq *cq;

static void *create_qp(void)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = {
			.max_send_wr = DEPTH,
			.max_recv_wr = DEPTH,
			.max_send_sge = 1,
			.max_recv_sge = 1,
		},
	};

	return ibv_create_qp(pd, &attr);
}

static int destroy_qp(void *object)
{
	return ibv_destroy_qp(object);
}

static void *create_cq(void)
{
	return ibv_create_cq(pd->context, DEPTH, NULL, NULL, 0);
}

static int destroy_cq(void *object)
{
	return ibv_destroy_cq(object);
}

static void *create_mr(void)
{
	static char region[REGION_SIZE];

	return ibv_reg_mr(pd, region, sizeof(region), IBV_ACCESS_LOCAL_WRITE);
}

static int destroy_mr(void *object)
{
	return ibv_dereg_mr(object);
}

static const struct kind {
	const char *name;
	void *(*create)(void);
	int (*destroy)(void *object);
} kinds[] = {
	{ "qp", create_qp, destroy_qp },
	{ "cq", create_cq, destroy_cq },
	{ "mr", create_mr, destroy_mr },
	{},
};

int main(int argc, char **argv)
{
	int count = argc == 4 ? atoi(argv[3]) : 0;
	const struct kind *kind = kinds;
	struct ibv_context *context;
	void **objects;
	double start;

	while (count > 0 && kind->name && strcmp(kind->name, argv[2]))
		kind++;
	if (count < 1 || !kind->name)
		errx(2, "usage: objects_bench DEVICE qp|cq|mr COUNT");
	context = open_rdma_device(argv[1]);
	pd = context ? ibv_alloc_pd(context) : NULL;
	cq = pd ? create_cq() : NULL;
	objects = calloc(count, sizeof(*objects));
	if (!cq || !objects)
		err(1, "%s", argv[1]);

	start = seconds_now();
	for (int i = 0; i < count; i++) {
		objects[i] = kind->create();
		if (!objects[i])
			err(1, "creating %s %d", kind->name, i);
	}
	for (int i = 0; i < count; i++)
		if (kind->destroy(objects[i]))
			errx(1, "cannot destroy %s %d", kind->name, i);
	printf("%f\n", count / (seconds_now() - start));
	return 0;
}
