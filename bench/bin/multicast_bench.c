// SPDX-License-Identifier: GPL-2.0
/* Sends from one address to a group of COUNT QPs at another, and prints the receives per second. */
#include <err.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../clock.h"

#define GROUP		"239.1.2.3"
#define BYTES		1000
#define MAX_MEMBERS	50
/* A burst is sent only when the last has arrived, so that none is lost. */
#define BURST		16
#define SECONDS		1

struct member {
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
	char buffer[sizeof(struct ibv_grh) + BYTES];
};

static struct sockaddr *resolve(const char *address)
{
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_UDP }, *info;

	if (rdma_getaddrinfo(address, NULL, &hints, &info))
		err(1, "%s", address);
	return info->ai_dst_addr;
}

static void join(struct member *member, const char *address, int flag)
{
	struct rdma_cm_join_mc_attr_ex group = {
		.comp_mask = RDMA_CM_JOIN_MC_ATTR_ADDRESS | RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS,
		.join_flags = flag,
		.addr = resolve(GROUP),
	};
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_UD, .cap = { BURST, BURST, 1, 1 } };

	if (rdma_create_id(NULL, &member->id, NULL, RDMA_PS_UDP) ||
	    rdma_bind_addr(member->id, resolve(address)) ||
	    rdma_create_qp(member->id, NULL, &attr) ||
	    rdma_join_multicast_ex(member->id, &group, NULL))
		err(1, "joining at %s", address);
	member->mr = rdma_reg_msgs(member->id, member->buffer, sizeof(member->buffer));
	if (!member->mr)
		err(1, "registering");
}

static void await_burst(struct ibv_cq *cq, double deadline)
{
	struct ibv_wc wc;

	for (int left = BURST; left;) {
		if (ibv_poll_cq(cq, 1, &wc) > 0 && !wc.status)
			left--;
		else if (seconds_now() > deadline)
			errx(1, "a datagram was lost");
	}
}

int main(int argc, char **argv)
{
	static struct member sender, members[MAX_MEMBERS];
	int count = argc == 4 ? atoi(argv[3]) : 0, bursts;
	struct rdma_ud_param *group;
	struct ibv_ah *ah;
	double start;

	if (count < 1 || count > MAX_MEMBERS)
		errx(2, "usage: multicast_bench FROM TO COUNT");
	for (int m = 0; m < count; m++)
		join(&members[m], argv[2], RDMA_MC_JOIN_FLAG_FULLMEMBER);
	join(&sender, argv[1], RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER);
	group = &sender.id->event->param.ud;
	ah = ibv_create_ah(sender.id->pd, &group->ah_attr);
	if (!ah)
		err(1, "addressing the group");
	/* The subnet manager routes a group after it has answered the join. */
	sleep(1);

	start = seconds_now();
	for (bursts = 0; seconds_now() < start + SECONDS; bursts++) {
		for (int i = 0; i < BURST; i++) {
			for (struct member *m = members; m < members + count; m++)
				if (rdma_post_recv(m->id, NULL, m->buffer, m->mr->length, m->mr))
					err(1, "receiving");
			if (rdma_post_ud_send(sender.id, NULL, sender.buffer, BYTES, sender.mr,
					      IBV_SEND_SIGNALED, ah, group->qp_num))
				err(1, "sending");
		}
		await_burst(sender.id->send_cq, start + 2 * SECONDS);
		for (int m = 0; m < count; m++)
			await_burst(members[m].id->recv_cq, start + 2 * SECONDS);
	}
	printf("%f\n", bursts * BURST * count / (seconds_now() - start));
	return 0;
}
