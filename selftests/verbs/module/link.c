// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>

#include "link.h"

#define PORT		1
#define FIRST_PSN	0xfffff0

static void end_release(struct end *end)
{
	if (end->qp)
		ib_destroy_qp(end->qp);
	if (end->ah)
		rdma_destroy_ah(end->ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (end->srq)
		ib_destroy_srq(end->srq);
	if (end->cq)
		ib_destroy_cq(end->cq);
	if (end->owns_pd)
		ib_dealloc_pd(end->pd);
}

static void link_release(void *object)
{
	struct link *link = object;

	end_release(&link->a);
	end_release(&link->b);
}

static void end_create(struct test *t, struct end *end, const struct link_options *options,
		       ib_comp_handler handler)
{
	struct ib_cq_init_attr cq_attr = { .cqe = 2 * LINK_DEPTH };
	struct ib_srq_init_attr srq_attr = { .attr = { .max_wr = LINK_DEPTH, .max_sge = 1 } };
	struct ib_qp_init_attr attr = {
		.cap = { .max_send_wr = LINK_DEPTH, .max_send_sge = 1 },
		.event_handler = options->event_handler,
		.qp_context = options->handler_context,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = options->unreliable ? IB_QPT_UC : IB_QPT_RC,
	};

	if (options->datagram)
		attr.qp_type = IB_QPT_UD;
	if (options->offloads)
		attr.create_flags = IB_QP_CREATE_IPOIB_UD_LSO;
	if (!end->pd) {
		end->pd = check_ptr(t, ib_alloc_pd(end->hca, 0));
		end->owns_pd = true;
	}
	end->cq = check_ptr(t, ib_create_cq(end->hca, handler, NULL, options->handler_context,
					    &cq_attr));
	if (options->srq) {
		end->srq = check_ptr(t, ib_create_srq(end->pd, &srq_attr));
	} else {
		attr.cap.max_recv_wr = LINK_DEPTH;
		attr.cap.max_recv_sge = 1;
	}
	attr.send_cq = end->cq;
	attr.recv_cq = end->cq;
	attr.srq = end->srq;
	end->qp = check_ptr(t, ib_create_qp(end->pd, &attr));
}

static void end_connect(struct test *t, struct end *end, const struct end *peer)
{
	bool reliable = end->qp->qp_type == IB_QPT_RC;
	struct ib_qp_attr attr = {
		.port_num = PORT,
		.qkey = LINK_QKEY,
		.qp_access_flags = IB_ACCESS_REMOTE_WRITE | (reliable ? IB_ACCESS_REMOTE_READ : 0),
		.path_mtu = ib_mtu_int_to_enum(LINK_MTU),
		.dest_qp_num = peer->qp->qp_num,
		.rq_psn = FIRST_PSN,
		.sq_psn = FIRST_PSN,
		.max_dest_rd_atomic = 4,
		.max_rd_atomic = 4,
		.min_rnr_timer = IB_RNR_TIMER_001_28,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = PORT },
	};
	int rtr = IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
	int rts = IB_QP_STATE | IB_QP_SQ_PSN;
	int init = IB_QP_ACCESS_FLAGS;
	struct ib_port_attr port;

	if (reliable) {
		rtr |= IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
		rts |= IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC;
	}
	check_eq(t, ib_query_port(peer->hca, PORT, &port), 0);
	check_eq(t, port.state, IB_PORT_ACTIVE);
	rdma_ah_set_dlid(&attr.ah_attr, port.lid);
	if (end->qp->qp_type == IB_QPT_UD) {
		init = IB_QP_QKEY;
		rtr = IB_QP_STATE;
		end->ah = check_ptr(t, rdma_create_ah(end->pd, &attr.ah_attr,
						      RDMA_CREATE_AH_SLEEPABLE));
	}

	attr.qp_state = IB_QPS_INIT;
	init |= IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT;
	check_eq(t, ib_modify_qp(end->qp, &attr, init), 0);
	attr.qp_state = IB_QPS_RTR;
	check_eq(t, ib_modify_qp(end->qp, &attr, rtr), 0);
	attr.qp_state = IB_QPS_RTS;
	check_eq(t, ib_modify_qp(end->qp, &attr, rts), 0);
}

static void ignore_event(struct ib_cq *cq, void *context)
{
}

struct link *link_create(struct test *t, const struct link_options *options)
{
	static const struct link_options defaults;
	struct link *link = test_alloc(t, sizeof(*link), link_release);

	options = options ?: &defaults;
	link->a.hca = t->hca[0];
	link->b.hca = t->hca[1];
	if (options->beside) {
		link->a.pd = options->beside->a.pd;
		link->b.pd = options->beside->b.pd;
	}
	end_create(t, &link->a, options, options->handler);
	end_create(t, &link->b, options, ignore_event);
	end_connect(t, &link->a, &link->b);
	end_connect(t, &link->b, &link->a);
	return link;
}

void buffer_unmap(struct buffer *buffer)
{
	ib_dma_unmap_single(buffer->end->hca, buffer->dma, buffer->size, buffer->dir);
	buffer->mapped = false;
}

static void buffer_release(void *object)
{
	struct buffer *buffer = object;

	if (buffer->mapped)
		buffer_unmap(buffer);
	free_pages((unsigned long)buffer->cpu, get_order(buffer->size));
}

struct buffer *buffer_alloc(struct test *t, struct end *end, u32 size)
{
	struct buffer *buffer = test_alloc(t, sizeof(*buffer), buffer_release);

	buffer->end = end;
	buffer->size = size;
	buffer->cpu = check_ptr(t, (void *)__get_free_pages(GFP_KERNEL, get_order(size)));
	prandom_bytes_state(&t->random, buffer->cpu, size);
	return buffer;
}

struct buffer *buffer_create(struct test *t, struct end *end, u32 size, enum dma_data_direction dir)
{
	struct buffer *buffer = buffer_alloc(t, end, size);

	buffer->dir = dir;
	buffer->dma = ib_dma_map_single(end->hca, buffer->cpu, size, dir);
	check_eq(t, ib_dma_mapping_error(end->hca, buffer->dma), 0);
	buffer->mapped = true;
	return buffer;
}

const u8 *buffer_for_cpu(struct buffer *buffer)
{
	ib_dma_sync_single_for_cpu(buffer->end->hca, buffer->dma, buffer->size, buffer->dir);
	return buffer->cpu;
}

struct ib_sge buffer_sge(const struct buffer *buffer, u32 length)
{
	return (struct ib_sge) { buffer->dma, length, buffer->end->pd->local_dma_lkey };
}

static void mr_release(void *object)
{
	struct ib_mr **mr = object;

	if (*mr)
		ib_dereg_mr(*mr);
}

struct ib_mr *mr_create_as(struct test *t, struct ib_pd *pd, enum ib_mr_type type, u32 entries)
{
	struct ib_mr **mr = test_alloc(t, sizeof(*mr), mr_release);

	*mr = check_ptr(t, ib_alloc_mr(pd, type, entries));
	return *mr;
}

struct ib_mr *mr_create(struct test *t, struct ib_pd *pd, u32 pages)
{
	return mr_create_as(t, pd, IB_MR_TYPE_MEM_REG, pages);
}

void mr_map(struct test *t, struct ib_mr *mr, const struct buffer *buffer)
{
	struct scatterlist sg;

	sg_init_one(&sg, buffer->cpu, buffer->size);
	sg_dma_address(&sg) = buffer->dma;
	sg_dma_len(&sg) = buffer->size;
	check_eq(t, ib_map_mr_sg(mr, &sg, 1, NULL, PAGE_SIZE), 1);
}

enum ib_wc_status mr_register(struct test *t, struct end *end, struct ib_mr *mr, int access)
{
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.mr = mr,
		.key = mr->rkey,
		.access = access,
	};

	return run_request(t, end, &wr.wr);
}

struct ib_mr *buffer_expose(struct test *t, const struct buffer *buffer, int access)
{
	struct ib_mr *mr = mr_create(t, buffer->end->pd, PFN_UP(buffer->size));

	mr_map(t, mr, buffer);
	check_eq(t, mr_register(t, buffer->end, mr, access), IB_WC_SUCCESS);
	return mr;
}

/* @sge may be NULL, for a receive without a buffer. */
void post_receive(struct test *t, struct end *end, struct ib_sge *sge)
{
	struct ib_recv_wr wr = { .sg_list = sge, .num_sge = !!sge };

	if (end->srq)
		check_eq(t, ib_post_srq_recv(end->srq, &wr, NULL), 0);
	else
		check_eq(t, ib_post_recv(end->qp, &wr, NULL), 0);
}

struct ib_wc next_completion(struct test *t, struct end *end)
{
	unsigned long deadline = jiffies + LINK_PATIENCE;
	struct ib_wc wc;

	while (ib_poll_cq(end->cq, 1, &wc) != 1) {
		check(t, time_before(jiffies, deadline));
		usleep_range(50, 200);
	}
	check(t, wc.qp == end->qp);
	return wc;
}

enum ib_wc_status run_request(struct test *t, struct end *end, struct ib_send_wr *wr)
{
	wr->send_flags |= IB_SEND_SIGNALED;
	check_eq(t, ib_post_send(end->qp, wr, NULL), 0);
	return next_completion(t, end).status;
}

enum ib_wc_status run_send(struct test *t, struct end *end, struct ib_sge sge)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = !!sge.length };

	return run_request(t, end, &wr);
}

enum ib_wc_status run_rdma(struct test *t, enum ib_wr_opcode opcode, const struct buffer *local,
			   u32 length, u64 remote_addr, u32 rkey)
{
	struct ib_sge sge = buffer_sge(local, length);
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = !!length },
		.remote_addr = remote_addr,
		.rkey = rkey,
	};

	return run_request(t, local->end, &wr.wr);
}
