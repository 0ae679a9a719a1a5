// SPDX-License-Identifier: GPL-2.0
/*
 * A completion queue's record says how far its consumer has polled, and whether it wants an event.
 * Whatever a user writes there decides only whether that CQ overflows or has an event.
 */

#include <linux/mlx5/cq.h>

#include "connectx.h"

enum {
	RECORD_CONSUMED,
	RECORD_ARM,
};

#define INDEX_MASK	GENMASK(23, 0)
/* A request for an event counts only if it has the number of events so far, modulo 4. */
#define ARM_SEQUENCE	GENMASK(29, 28)
#define NEVER_ARMED	FIELD_PREP(ARM_SEQUENCE, 2)

#define CQE_OWNER	BIT(0)
#define CQE_SOLICITED	BIT(1)
#define CQE_OPCODE	GENMASK(7, 4)

/* This marks the CQs that may have entries to poll, which alone can have an event when armed. */
#define UNPOLLED	XA_MARK_1

struct cx_cq {
	struct cx_function *function;
	__be32 *record;
	u32 number, eqn;
	u32 stride;
	bool may_overrun;

	spinlock_t lock;		/* guards what follows, and no interrupt takes it */
	struct cx_buffer buffer;
	u32 size;
	u32 produced;
	u32 last_solicited;		/* what @produced was after the latest such entry */
	u32 events;
	u16 period_us, max_count;	/* how long, and for how many entries, an event may wait */
	ktime_t due;			/* when the event that waits is to be raised, or 0 */
	bool marked;
	bool closed;			/* it has overflowed, or has been destroyed */

	struct rcu_head rcu;
};

static u32 cq_unpolled(const struct cx_cq *cq)
{
	return (cq->produced - be32_to_cpu(READ_ONCE(cq->record[RECORD_CONSUMED]))) & INDEX_MASK;
}

static bool cq_holds_back(struct cx_cq *cq, u32 entries)
{
	ktime_t now;

	if (!cq->period_us || entries >= cq->max_count)
		return false;
	now = ktime_get();
	if (!cq->due)
		cq->due = ktime_add_us(now, cq->period_us);
	return ktime_before(now, cq->due);
}

/* Raises an event if the CQ is armed, and has an entry that its consumer had not seen by then. */
static void cq_notify(struct cx_cq *cq)
{
	const u32 arm = be32_to_cpu(READ_ONCE(cq->record[RECORD_ARM]));
	const u32 unseen = (cq->produced - arm) & INDEX_MASK;

	if (!unseen || FIELD_GET(ARM_SEQUENCE, arm) != (cq->events & FIELD_MAX(ARM_SEQUENCE)))
		return;
	if (arm & MLX5_CQ_DB_REQ_NOT_SOL && cq->produced - cq->last_solicited >= unseen)
		return;
	if (cq_holds_back(cq, unseen)) {
		WRITE_ONCE(cq->function->cqs_moderating, true);
		return;
	}
	cq->due = 0;
	cq->events++;
	cx_completion_event(cq->function, cq->eqn, cq->number);
}

static void cq_write(struct cx_cq *cq, const struct mlx5_cqe64 *cqe, u8 op_own)
{
	const u64 end = (u64)((cq->produced & (cq->size - 1)) + 1) * cq->stride;
	struct mlx5_cqe64 *entry = cx_buffer_at(&cq->buffer, end - sizeof(*entry));

	memcpy(entry, cqe, offsetof(struct mlx5_cqe64, op_own));
	/* The owner's bit changes with each pass over the queue, and hands the entry over. */
	smp_store_release(&entry->op_own, op_own | (cq->produced & cq->size ? CQE_OWNER : 0));
	cq->produced++;
}

static void cq_overflow(struct cx_cq *cq)
{
	struct mlx5_eqe event = {
		.type = MLX5_EVENT_TYPE_CQ_ERROR,
		.data.cq_err.cqn = cpu_to_be32(cq->number),
		.data.cq_err.syndrome = MLX5_CQ_ERROR_SYNDROME_CQ_OVERRUN,
	};

	cq->closed = true;
	cx_event(cq->function, &event);
}

static bool cq_post(struct cx_cq *cq, const struct mlx5_cqe64 *cqe, bool solicited)
{
	if (!cq->closed && !cq->may_overrun && cq_unpolled(cq) >= cq->size)
		cq_overflow(cq);
	if (cq->closed)
		return false;

	cq_write(cq, cqe, cqe->op_own | (solicited ? CQE_SOLICITED : 0));
	if (solicited)
		cq->last_solicited = cq->produced;
	if (!cq->marked)
		xa_set_mark(&cq->function->cqs, cq->number, UNPOLLED);
	cq->marked = true;
	/* A request for an event is either seen here, or finds the entry and the mark. */
	smp_mb();
	cq_notify(cq);
	return true;
}

/* Returns why the entry was lost, if it was. */
enum softib_reason cx_cq_post(struct cx_function *function, u32 number,
			      const struct mlx5_cqe64 *cqe, bool solicited)
{
	bool posted = false;
	struct cx_cq *cq;

	rcu_read_lock();
	cq = xa_load(&function->cqs, number);
	if (cq) {
		spin_lock(&cq->lock);
		posted = cq_post(cq, cqe, solicited);
		spin_unlock(&cq->lock);
	}
	rcu_read_unlock();
	cx_poller_stir();
	return posted ? SOFTIB_OK : SOFTIB_ERR_CQ_OVERFLOW;
}

/* One doorbell serves many CQs and keeps only the last request, so all candidates are looked at. */
void cx_cqs_notify(struct cx_function *function)
{
	unsigned long number;
	struct cx_cq *cq;

	WRITE_ONCE(function->cqs_moderating, false);
	xa_for_each_marked(&function->cqs, number, cq, UNPOLLED) {
		spin_lock(&cq->lock);
		cq_notify(cq);
		if (!cq_unpolled(cq)) {
			xa_clear_mark(&function->cqs, number, UNPOLLED);
			cq->marked = false;
			cq->due = 0;
		}
		spin_unlock(&cq->lock);
	}
}

static u32 cq_stride(void *context)
{
	return sizeof(struct mlx5_cqe64) << (MLX5_GET(cqc, context, cqe_sz) != CQE_STRIDE_64);
}

static int cq_buffer_init(struct cx_buffer *buffer, void *context, const __be64 *pages,
			  const void *end)
{
	const u32 log_size = MLX5_GET(cqc, context, log_cq_size);

	if (log_size > CX_LOG_MAX_CQES)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	return cx_buffer_init(buffer, pages, end, MLX5_GET(cqc, context, log_page_size),
			      MLX5_GET(cqc, context, page_offset),
			      (u64)cq_stride(context) << log_size);
}

/*
 * A new record is zero, and so is the first request for an event, so the record is given a value
 * that is no request. The driver pins a user's record only for reading. Unless that is the user's
 * private memory it is left alone, and the CQ's first entry then has an event in any case.
 */
static void cq_disarm(struct cx_cq *cq)
{
	struct folio *folio = virt_to_folio(cq->record);

	if (folio_test_anon(folio) ||
	    !(folio_maybe_dma_pinned(folio) || is_zero_pfn(folio_pfn(folio))))
		WRITE_ONCE(cq->record[RECORD_ARM], cpu_to_be32(NEVER_ARMED));
}

int cx_create_cq(struct cx_function *function, const struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(create_cq_in, command->in, cq_context);
	__be32 *record = cx_record(MLX5_GET64(cqc, context, dbr_addr));
	struct cx_cq *cq;
	int status;

	if (!record)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	cq = kzalloc(sizeof(*cq), GFP_KERNEL);
	if (!cq)
		return MLX5_CMD_STAT_LIM_ERR;
	spin_lock_init(&cq->lock);
	cq->function = function;
	cq->record = record;
	cq->eqn = MLX5_GET(cqc, context, c_eqn_or_apu_element);
	cq->stride = cq_stride(context);
	cq->size = BIT(MLX5_GET(cqc, context, log_cq_size));
	cq->may_overrun = MLX5_GET(cqc, context, oi);

	status = cq_buffer_init(&cq->buffer, context, MLX5_ADDR_OF(create_cq_in, command->in, pas),
				command->in_end);
	if (!status && xa_alloc_cyclic(&function->cqs, &cq->number, cq,
				       XA_LIMIT(1, BIT(CX_LOG_MAX_OBJECTS)), &function->next_cqn,
				       GFP_KERNEL) < 0)
		status = MLX5_CMD_STAT_LIM_ERR;
	if (status) {
		kvfree(cq->buffer.pages);
		kfree(cq);
		return status;
	}
	cq_disarm(cq);
	MLX5_SET(create_cq_out, command->out, cqn, cq->number);
	return MLX5_CMD_STAT_OK;
}

/* The old buffer gets a last entry that says so. The consumer copies what comes before that. */
static int cq_resize(struct cx_cq *cq, const struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(modify_cq_in, command->in, cq_context);
	const u32 size = BIT(MLX5_GET(cqc, context, log_cq_size));
	const struct mlx5_cqe64 empty = {};
	struct cx_buffer buffer = {};
	int status;

	/* The driver names any other size of entry as 128 bytes, however little it has pinned. */
	if (cq->stride != sizeof(empty) || cq_stride(context) != sizeof(empty))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	status = cq_buffer_init(&buffer, context, MLX5_ADDR_OF(modify_cq_in, command->in, pas),
				command->in_end);
	if (status)
		return status;

	spin_lock(&cq->lock);
	if (cq_unpolled(cq) >= min(cq->size, size)) {
		status = MLX5_CMD_STAT_BAD_SIZE_OUTS_CQES_ERR;
	} else {
		cq_write(cq, &empty, FIELD_PREP(CQE_OPCODE, MLX5_CQE_RESIZE_CQ));
		swap(cq->buffer, buffer);
		cq->size = size;
	}
	spin_unlock(&cq->lock);
	kvfree(buffer.pages);
	return status;
}

int cx_modify_cq(struct cx_function *function, const struct cx_command *command)
{
	struct cx_cq *cq = xa_load(&function->cqs, MLX5_GET(modify_cq_in, command->in, cqn));
	const __be32 *fields = MLX5_ADDR_OF(modify_cq_in, command->in,
					    modify_field_select_resize_field_select);
	void *context = MLX5_ADDR_OF(modify_cq_in, command->in, cq_context);

	if (!cq)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	if (MLX5_GET(modify_cq_in, command->in, op_mod) == MLX5_CQ_OPMOD_RESIZE)
		return cq_resize(cq, command);
	if (be32_to_cpu(*fields) != (MLX5_CQ_MODIFY_PERIOD | MLX5_CQ_MODIFY_COUNT))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	spin_lock(&cq->lock);
	cq->period_us = MLX5_GET(cqc, context, cq_period);
	cq->max_count = MLX5_GET(cqc, context, cq_max_count);
	spin_unlock(&cq->lock);
	return MLX5_CMD_STAT_OK;
}

int cx_destroy_cq(struct cx_function *function, u32 number)
{
	struct cx_cq *cq = xa_erase(&function->cqs, number);

	if (!cq)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	spin_lock(&cq->lock);
	cq->closed = true;
	spin_unlock(&cq->lock);
	kvfree(cq->buffer.pages);
	kfree_rcu(cq, rcu);
	return MLX5_CMD_STAT_OK;
}
