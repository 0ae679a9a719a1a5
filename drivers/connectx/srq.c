// SPDX-License-Identifier: GPL-2.0
/*
 * A shared receive queue is a linked list in its buffer, and its record counts the receives that
 * have been posted. The driver's name for an ordinary one is RMP. One for XRC also has a CQ.
 */

#include "connectx.h"

/* An XRC SRQ gives the size of its entries in units of 2 to this power. */
#define LOG_STRIDE_UNIT		4

struct cx_srq {
	struct cx_buffer buffer;
	const __be32 *record;
	u32 number, pd;
	u32 xrc_domain, cqn, user_index;	/* these are 0 for an ordinary SRQ */
	u8 log_size, log_stride;

	spinlock_t lock;			/* guards what follows */
	u16 head, fetched;
	u16 limit;
	bool destroyed;

	struct rcu_head rcu;
};

/* Completes @model with the @pages of its buffer, and adds a copy. Both commands answer alike. */
static int srq_add(struct cx_function *function, const struct cx_command *command,
		   const struct cx_srq *model, const __be64 *pages, u32 log_page, u32 page_offset)
{
	const u32 stride = BIT(model->log_stride);
	struct cx_srq *srq;
	int status;

	if (!model->record || model->log_size > CX_LOG_MAX_WQES ||
	    stride < sizeof(struct mlx5_wqe_srq_next_seg) || stride > CX_MAX_RECEIVE_BYTES)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	srq = kmemdup(model, sizeof(*srq), GFP_KERNEL);
	if (!srq)
		return MLX5_CMD_STAT_LIM_ERR;
	spin_lock_init(&srq->lock);

	status = cx_buffer_init(&srq->buffer, pages, command->in_end, log_page, page_offset,
				stride << srq->log_size);
	if (!status && xa_alloc_cyclic(&function->srqs, &srq->number, srq,
				       XA_LIMIT(1, BIT(CX_LOG_MAX_OBJECTS)), &function->next_srqn,
				       GFP_KERNEL) < 0)
		status = MLX5_CMD_STAT_LIM_ERR;
	if (status) {
		kvfree(srq->buffer.pages);
		kfree(srq);
		return status;
	}
	MLX5_SET(create_rmp_out, command->out, rmpn, srq->number);
	return MLX5_CMD_STAT_OK;
}

int cx_create_srq(struct cx_function *function, const struct cx_command *command)
{
	void *queue = MLX5_ADDR_OF(create_rmp_in, command->in, ctx.wq);
	const struct cx_srq model = {
		.record = cx_record(MLX5_GET64(wq, queue, dbr_addr)),
		.pd = MLX5_GET(wq, queue, pd),
		.log_size = MLX5_GET(wq, queue, log_wq_sz),
		.log_stride = MLX5_GET(wq, queue, log_wq_stride),
		.limit = MLX5_GET(wq, queue, lwm),
	};

	return srq_add(function, command, &model, MLX5_ADDR_OF(wq, queue, pas),
		       MLX5_GET(wq, queue, log_wq_pg_sz), MLX5_GET(wq, queue, page_offset));
}

int cx_create_xrc_srq(struct cx_function *function, const struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(create_xrc_srq_in, command->in, xrc_srq_context_entry);
	const struct cx_srq model = {
		.record = cx_record(MLX5_GET64(srqc, context, dbr_addr)),
		.pd = MLX5_GET(xrc_srqc, context, pd),
		.xrc_domain = MLX5_GET(xrc_srqc, context, xrcd),
		.cqn = MLX5_GET(xrc_srqc, context, cqn),
		.user_index = MLX5_GET(xrc_srqc, context, user_index),
		.log_size = MLX5_GET(xrc_srqc, context, log_xrc_srq_size),
		.log_stride = MLX5_GET(xrc_srqc, context, log_rq_stride) + LOG_STRIDE_UNIT,
		.limit = MLX5_GET(xrc_srqc, context, lwm),
	};

	return srq_add(function, command, &model, MLX5_ADDR_OF(create_xrc_srq_in, command->in, pas),
		       MLX5_GET(xrc_srqc, context, log_page_size),
		       MLX5_GET(xrc_srqc, context, page_offset));
}

/* Both kinds of query name their SRQ in the same place. The driver reads only the limit. */
int cx_query_srq(struct cx_function *function, const struct cx_command *command)
{
	const struct cx_srq *srq = xa_load(&function->srqs,
					   MLX5_GET(query_rmp_in, command->in, rmpn));

	if (!srq)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	if (srq->xrc_domain) {
		MLX5_SET(query_xrc_srq_out, command->out, xrc_srq_context_entry.lwm,
			 READ_ONCE(srq->limit));
	} else {
		MLX5_SET(query_rmp_out, command->out, rmp_context.state, MLX5_RMPC_STATE_RDY);
		MLX5_SET(query_rmp_out, command->out, rmp_context.wq.lwm, READ_ONCE(srq->limit));
	}
	return MLX5_CMD_STAT_OK;
}

int cx_arm_srq(struct cx_function *function, u32 number, u16 limit)
{
	struct cx_srq *srq = xa_load(&function->srqs, number);

	if (!srq)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	spin_lock(&srq->lock);
	WRITE_ONCE(srq->limit, limit);
	spin_unlock(&srq->lock);
	return MLX5_CMD_STAT_OK;
}

int cx_destroy_srq(struct cx_function *function, u32 number)
{
	struct cx_srq *srq = xa_erase(&function->srqs, number);

	if (!srq)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	spin_lock(&srq->lock);
	srq->destroyed = true;
	spin_unlock(&srq->lock);
	kvfree(srq->buffer.pages);
	kfree_rcu(srq, rcu);
	return MLX5_CMD_STAT_OK;
}

/* Returns the PD of an SRQ, or NULL unless it is of @xrc_domain, where 0 stands for none. */
const void *cx_srq_pd(struct cx_function *function, u32 number, u32 xrc_domain)
{
	const struct cx_srq *srq;
	const void *pd = NULL;

	rcu_read_lock();
	srq = xa_load(&function->srqs, number);
	if (srq && srq->xrc_domain == xrc_domain)
		pd = cx_pd(function, srq->pd);
	rcu_read_unlock();
	return pd;
}

static bool srq_take(struct cx_srq *srq, const struct cx_qp *cqp, struct softib_recv_wqe *wqe)
{
	const u32 offset = srq->head << srq->log_stride;
	struct mlx5_wqe_srq_next_seg link;
	const u32 bytes = BIT(srq->log_stride) - sizeof(link);
	u16 posted;

	if (srq->destroyed)
		return false;
	posted = be32_to_cpu(READ_ONCE(*srq->record)) - srq->fetched;
	if (!posted)
		return false;
	/* The receive was written before the record. */
	smp_rmb();
	cx_buffer_read(&srq->buffer, offset, &link, sizeof(link));
	if (bytes)
		cx_buffer_read(&srq->buffer, offset + sizeof(link), wqe->sge, bytes);
	cx_decode_receive(wqe, bytes);

	if (srq->xrc_domain)
		wqe->wr_id = cx_receive_id(srq->head, srq->cqn, srq->user_index);
	else
		wqe->wr_id = cx_receive_id(srq->head, cqp->receive_cqn, cqp->user_index);
	srq->head = be16_to_cpu(link.next_wqe_index) & (BIT(srq->log_size) - 1);
	srq->fetched++;

	if (posted <= srq->limit) {
		WRITE_ONCE(srq->limit, 0);
		cx_queue_event(cqp->function, MLX5_EVENT_TYPE_SRQ_RQ_LIMIT, srq->number);
	}
	return true;
}

bool cx_srq_fetch(struct cx_qp *cqp, struct softib_recv_wqe *wqe)
{
	struct cx_srq *srq;
	bool taken = false;

	rcu_read_lock();
	srq = xa_load(&cqp->function->srqs, cqp->srqn);
	if (srq) {
		spin_lock(&srq->lock);
		taken = srq_take(srq, cqp, wqe);
		spin_unlock(&srq->lock);
	}
	rcu_read_unlock();
	return taken;
}
