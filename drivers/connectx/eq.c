// SPDX-License-Identifier: GPL-2.0
/* Event queues tell the driver what has happened. The lock of function->eqs guards all of them. */

#include "connectx.h"

/* A port event has its port's number in the upper half of a byte. */
#define EVENT_PORT	GENMASK(7, 4)

struct cx_eq {
	struct cx_buffer buffer;
	struct cx_vector *vector;
	u64 types;		/* a bit for each type of event that it takes */
	u32 produced;
	u32 size;
};

static void eq_free(struct cx_eq *eq)
{
	kvfree(eq->buffer.pages);
	kfree(eq);
}

int cx_create_eq(struct cx_function *function, const struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(create_eq_in, command->in, eq_context_entry);
	const u32 vector = MLX5_GET(eqc, context, intr);
	struct cx_eq *eq;
	u32 number;
	int status;

	if (vector >= CX_VECTORS)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	eq = kzalloc(sizeof(*eq), GFP_KERNEL);
	if (!eq)
		return MLX5_CMD_STAT_LIM_ERR;
	eq->vector = &function->vectors[vector];
	eq->types = MLX5_GET64(create_eq_in, command->in, event_bitmask[0]);
	eq->size = BIT(MLX5_GET(eqc, context, log_eq_size));

	status = cx_buffer_init(&eq->buffer, MLX5_ADDR_OF(create_eq_in, command->in, pas),
				command->in_end, MLX5_GET(eqc, context, log_page_size), 0,
				eq->size * sizeof(struct mlx5_eqe));
	if (!status && xa_alloc_irq(&function->eqs, &number, eq, XA_LIMIT(1, BIT(CX_LOG_MAX_EQS)),
				    GFP_KERNEL))
		status = MLX5_CMD_STAT_LIM_ERR;
	if (status)
		eq_free(eq);
	else
		MLX5_SET(create_eq_out, command->out, eq_number, number);
	return status;
}

int cx_destroy_eq(struct cx_function *function, u32 number)
{
	struct cx_eq *eq = xa_erase_irq(&function->eqs, number);

	if (!eq)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	cx_vector_sync(eq->vector);
	eq_free(eq);
	return MLX5_CMD_STAT_OK;
}

/* @eq may be NULL. */
static void eq_post(struct cx_eq *eq, const struct mlx5_eqe *event)
{
	struct mlx5_eqe *entry;

	if (!eq)
		return;
	entry = cx_buffer_at(&eq->buffer, (eq->produced & (eq->size - 1)) * sizeof(*entry));
	memcpy(entry, event, offsetof(struct mlx5_eqe, owner));
	/* The owner's bit changes with each pass over the queue, and hands the entry over. */
	smp_store_release(&entry->owner, !!(eq->produced & eq->size));
	eq->produced++;
	cx_vector_raise(eq->vector);
	cx_poller_stir();
}

static struct cx_eq *eq_for(struct cx_function *function, enum mlx5_event type)
{
	unsigned long number;
	struct cx_eq *eq;

	xa_for_each(&function->eqs, number, eq)
		if (eq->types & BIT_ULL(type))
			return eq;
	return NULL;
}

bool cx_announces(struct cx_function *function, enum mlx5_event type)
{
	lockdep_assert_held(&cx_lock);
	return eq_for(function, type);
}

/* Gives an event to the queue that has asked for its type, if there is one. Any context will do. */
void cx_event(struct cx_function *function, const struct mlx5_eqe *event)
{
	unsigned long flags;

	xa_lock_irqsave(&function->eqs, flags);
	eq_post(eq_for(function, event->type), event);
	xa_unlock_irqrestore(&function->eqs, flags);
}

/* @number is that of a QP or of an SRQ. */
void cx_queue_event(struct cx_function *function, enum mlx5_event type, u32 number)
{
	struct mlx5_eqe event = { .type = type, .data.qp_srq.qp_srq_n = cpu_to_be32(number) };

	cx_event(function, &event);
}

void cx_port_event(struct cx_function *function, u8 subtype)
{
	struct mlx5_eqe event = {
		.type = MLX5_EVENT_TYPE_PORT_CHANGE,
		.sub_type = subtype,
		.data.port.port = FIELD_PREP(EVENT_PORT, CX_PORT),
	};

	cx_event(function, &event);
}

void cx_completion_event(struct cx_function *function, u32 eqn, u32 cqn)
{
	struct mlx5_eqe event = { .type = MLX5_EVENT_TYPE_COMP, .data.comp.cqn = cpu_to_be32(cqn) };
	unsigned long flags;

	xa_lock_irqsave(&function->eqs, flags);
	eq_post(xa_load(&function->eqs, eqn), &event);
	xa_unlock_irqrestore(&function->eqs, flags);
}
