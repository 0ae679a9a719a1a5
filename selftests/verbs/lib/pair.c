// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/device.h"
#include "pair.h"

/* Both directions wrap their PSNs within the first few messages. */
#define FIRST_PSN 0xfffffa

void must_at(bool ok, const char *text, const char *file, int line)
{
	if (ok)
		return;
	fprintf(stderr, "# %s:%d: failed: %s (errno: %s)\n", file, line, text, strerror(errno));
	abort();
}

/* Bytes that differ from those of every other call. */
void fill(void *buf, size_t size)
{
	static __thread uint64_t state;
	size_t whole = size / 8 * 8;

	for (size_t i = 0; i < whole; i += 8) {
		uint64_t word = random_u64(&state);

		memcpy(buf + i, &word, 8);
	}
	random_fill(&state, buf + whole, size - whole);
}

bool all_bytes(const uint8_t *bytes, size_t size, uint8_t value)
{
	while (size && *bytes++ == value)
		size--;
	return !size;
}

uint8_t *snapshot(const struct end *end)
{
	uint8_t *copy = malloc(end->size);

	must(copy);
	return memcpy(copy, end->buf, end->size);
}

static void create_queues(struct end *end, const struct options *options)
{
	unsigned int depth = options->depth ?: 32, sges = options->sges ?: 4;
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = depth, .max_sge = sges } };
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = options->type ?: IBV_QPT_RC,
		.cap = { depth, depth, sges, sges, options->inline_bytes ?: 64 },
		.sq_sig_all = options->signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = end->pd,
		.send_ops_flags = options->extended_ops,
	};
	int cqe = options->cqe ?: 2 * depth;

	end->channel = ibv_create_comp_channel(end->context);
	end->send_cq = ibv_create_cq(end->context, cqe, end, end->channel, 0);
	end->recv_cq = ibv_create_cq(end->context, cqe, end, end->channel, 0);
	must(end->channel && end->send_cq && end->recv_cq);
	if (options->srq) {
		end->srq = ibv_create_srq(end->pd, &srq);
		must(end->srq);
	}

	attr.send_cq = end->send_cq;
	attr.recv_cq = end->recv_cq;
	attr.srq = end->srq;
	if (options->extended_ops)
		attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	end->qp = ibv_create_qp_ex(end->context, &attr);
	must(end->qp);
	end->cap = attr.cap;
}

void end_open(struct end *end, const char *hca, struct options options)
{
	uint8_t port_num = options.port ?: 1;
	struct ibv_port_attr port;

	*end = (struct end) { .context = open_rdma_device(hca), .size = options.size ?: 64 * KIB };
	must(end->context && !ibv_query_port(end->context, port_num, &port));
	end->lid = port.lid;
	end->pd = ibv_alloc_pd(end->context);
	must(end->pd);

	end->buf = mmap(NULL, end->size, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	must(end->buf != MAP_FAILED);
	fill(end->buf, end->size);
	end->mr = ibv_reg_mr(end->pd, end->buf, end->size, ALL_ACCESS);
	must(end->mr);

	create_queues(end, &options);
	end->attr = (struct ibv_qp_attr) {
		.port_num = port_num,
		.qkey = QKEY,
		.qp_access_flags = REMOTE_ACCESS,
		.path_mtu = IBV_MTU_1024,
		.rq_psn = FIRST_PSN,
		.sq_psn = FIRST_PSN,
		.max_rd_atomic = 8,
		.max_dest_rd_atomic = 8,
		.min_rnr_timer = 14,	/* 1.28 ms */
		.timeout = 18,		/* 1.07 s */
		.retry_cnt = 7,
		.rnr_retry = 7,
		.ah_attr.port_num = port_num,
	};
}

void end_close(struct end *end)
{
	must(!end->qp || !ibv_destroy_qp(end->qp));
	must(!end->ah || !ibv_destroy_ah(end->ah));
	must(!end->srq || !ibv_destroy_srq(end->srq));
	must(!ibv_destroy_cq(end->send_cq));
	must(!ibv_destroy_cq(end->recv_cq));
	must(!ibv_destroy_comp_channel(end->channel));
	must(!end->mr || !ibv_dereg_mr(end->mr));
	must(!ibv_dealloc_pd(end->pd));
	must(!ibv_close_device(end->context));
	munmap(end->buf, end->size);
}

static void aim(struct end *end, struct end *peer)
{
	end->peer = peer;
	end->attr.dest_qp_num = peer->qp->qp_num;
	end->attr.ah_attr.dlid = peer->lid;
}

void ends_introduce(struct end *a, struct end *b)
{
	aim(a, b);
	aim(b, a);
}

void end_use_grh(struct end *end)
{
	struct ibv_ah_attr *ah = &end->attr.ah_attr;

	ah->is_global = 1;
	ah->grh.hop_limit = 1;
	must(!ibv_query_gid(end->peer->context, end->peer->attr.port_num, 0, &ah->grh.dgid));
}

/* The attributes that the step up to @state requires. */
int end_mask(const struct end *end, enum ibv_qp_state state)
{
	const enum ibv_qp_type type = end->qp->qp_type;
	const bool datagram = type == IBV_QPT_UD, reliable = type == IBV_QPT_RC;
	int mask = IBV_QP_STATE;

	if (state == IBV_QPS_INIT)
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			(datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (state == IBV_QPS_RTR && !datagram)
		mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	if (state == IBV_QPS_RTR && (reliable || type == IBV_QPT_XRC_RECV))
		mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (state == IBV_QPS_RTS)
		mask |= IBV_QP_SQ_PSN;
	if (state == IBV_QPS_RTS && (reliable || type == IBV_QPT_XRC_SEND))
		mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	return mask;
}

int end_move(struct end *end, enum ibv_qp_state state)
{
	end->attr.qp_state = state;
	return ibv_modify_qp(end->qp, &end->attr, end_mask(end, state));
}

/* Changes the state and nothing else. */
int end_set_state(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	return ibv_modify_qp(end->qp, &attr, IBV_QP_STATE);
}

void end_connect(struct end *end)
{
	must(!end_move(end, IBV_QPS_INIT));
	must(!end_move(end, IBV_QPS_RTR));
	must(!end_move(end, IBV_QPS_RTS));
	if (end->qp->qp_type == IBV_QPT_UD) {
		must(!end->ah || !ibv_destroy_ah(end->ah));
		end->ah = ibv_create_ah(end->pd, &end->attr.ah_attr);
		must(end->ah);
	}
}

enum ibv_qp_state end_state(const struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	must(!ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

void pair_create(struct pair *pair, struct options options)
{
	end_open(&pair->a, "softib0", options);
	end_open(&pair->b, "softib1", options);
	ends_introduce(&pair->a, &pair->b);
}

void pair_connect(struct pair *pair)
{
	end_connect(&pair->a);
	end_connect(&pair->b);
}

void pair_open(struct pair *pair, struct options options)
{
	pair_create(pair, options);
	pair_connect(pair);
}

/* Starts again through RESET, with empty CQs and PSNs that no packet in flight has. */
void pair_reconnect(struct pair *pair)
{
	struct end *ends[] = { &pair->a, &pair->b };
	struct ibv_wc wc;

	for (int i = 0; i < 2; i++) {
		must(!end_set_state(ends[i], IBV_QPS_RESET));
		while (ibv_poll_cq(ends[i]->send_cq, 1, &wc) ||
		       ibv_poll_cq(ends[i]->recv_cq, 1, &wc))
			;
		ends[i]->attr.sq_psn = (ends[i]->attr.sq_psn + 0x100000) & 0xffffff;
		ends[i]->attr.rq_psn = (ends[i]->attr.rq_psn + 0x100000) & 0xffffff;
	}
	pair_connect(pair);
}
