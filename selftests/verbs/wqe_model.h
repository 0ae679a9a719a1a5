/* SPDX-License-Identifier: GPL-2.0 */
/*
 * WQE validation against its rules. The slot and the copy are allocated at
 * exactly their sizes, so that the sanitizer sees any access outside them.
 */
#ifndef SOFTIB_SELFTESTS_VERBS_WQE_MODEL_H
#define SOFTIB_SELFTESTS_VERBS_WQE_MODEL_H

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "verbs/wqe.h"

static bool model_allows(u32 opcode, enum softib_service service)
{
	switch (opcode) {
	case SOFTIB_WR_SEND:
	case SOFTIB_WR_SEND_IMM:
		return true;
	case SOFTIB_WR_WRITE:
	case SOFTIB_WR_WRITE_IMM:
	case SOFTIB_WR_LOCAL_INV:
	case SOFTIB_WR_BIND_MW:
		return service != SOFTIB_UD;
	case SOFTIB_WR_READ:
	case SOFTIB_WR_COMPARE_SWAP:
	case SOFTIB_WR_FETCH_ADD:
	case SOFTIB_WR_SEND_INV:
	case SOFTIB_WR_FLUSH:
	case SOFTIB_WR_ATOMIC_WRITE:
		return service == SOFTIB_RC;
	default:
		return false;
	}
}

/* Mostly below @usual, so that the checks after the first are reached. */
static u32 take_number(struct input *in, u32 usual)
{
	u32 choice = take(in, 1), value = take(in, 4);

	return choice < 240 ? value % usual : value;
}

static void take_data(struct input *in, struct rxe_dma_info *dma,
		      const struct softib_wq_geometry *geo)
{
	u64 end = take(in, 8);

	dma->num_sge = take_number(in, geo->max_sge + 2);
	dma->length = take_number(in, geo->max_inline + 2);
	for (u32 i = 0; i < geo->max_sge; i++) {
		dma->sge[i].addr = end + take(in, 1) % 2;
		dma->sge[i].length = take_number(in, 6);
		dma->sge[i].lkey = take(in, 1) % 2;
		end = dma->sge[i].addr + dma->sge[i].length;
	}
}

static u64 model_length(const struct rxe_dma_info *dma)
{
	u64 length = 0;

	for (u32 i = 0; i < dma->num_sge; i++)
		length += dma->sge[i].length;
	return length;
}

/* The first @length bytes that @copy describes are those that @slot does, under the same keys. */
static void assert_same_bytes(const struct softib_sge *copy, const struct rxe_sge *slot, u64 length)
{
	u32 in_copy = 0, in_slot = 0;

	while (length) {
		u64 step = length;

		for (; in_slot == slot->length; slot++)
			in_slot = 0;
		if (in_copy == copy->length) {
			copy++;
			in_copy = 0;
		}
		assert(copy->length && copy->key == slot->lkey);
		assert(copy->addr + in_copy == slot->addr + in_slot);

		step = step < copy->length - in_copy ? step : copy->length - in_copy;
		step = step < slot->length - in_slot ? step : slot->length - in_slot;
		in_copy += step;
		in_slot += step;
		length -= step;
	}
}

static void assert_send_data(const struct softib_send_wqe *wqe, const struct rxe_send_wqe *slot,
			     const struct softib_wq_geometry *geo)
{
	const struct rxe_dma_info *dma = &slot->dma;
	bool is_inline = slot->wr.send_flags & SOFTIB_WR_INLINE || (!dma->num_sge && dma->length);
	u32 opcode = slot->wr.opcode;
	bool rmw = opcode == SOFTIB_WR_COMPARE_SWAP || opcode == SOFTIB_WR_FETCH_ADD;
	bool atomic = rmw || opcode == SOFTIB_WR_ATOMIC_WRITE;
	bool fits = !is_inline ? dma->num_sge <= geo->max_sge : dma->length <= geo->max_inline ||
		    (opcode == SOFTIB_WR_ATOMIC_WRITE && dma->length <= 8);
	u64 length = is_inline || !fits ? dma->length : model_length(dma);

	if (!fits || length > 1ULL << 31 || (atomic && length < 8) ||
	    (is_inline && (rmw || opcode == SOFTIB_WR_READ))) {
		assert(wqe->error);
		return;
	}

	assert(!wqe->error && wqe->length == (atomic ? 8 : length));
	assert(is_inline == !!(wqe->flags & SOFTIB_WR_INLINE));
	if (is_inline)
		assert(!memcmp(wqe->sge, dma->inline_data, wqe->length));
	else
		assert_same_bytes(wqe->sge, dma->sge, wqe->length);
}

static void *take_slot(struct input *in, struct softib_wq_geometry *geo, enum softib_wq_type type)
{
	u32 sges = take(in, 1) % (SOFTIB_MAX_SGE + 1);
	u32 inline_bytes = type == SOFTIB_WQ_RECV ? 0 : take(in, 2) % (SOFTIB_MAX_INLINE + 1);

	assert(!softib_wq_geometry(geo, type, 1, sges, inline_bytes));
	return memset(malloc(1 << geo->stride_shift), take(in, 1), 1 << geo->stride_shift);
}

/* Returns whether the slot was accepted. */
static bool check_send_wqe(struct input in)
{
	static const enum softib_service services[] = { SOFTIB_RC, SOFTIB_UC, SOFTIB_UD };
	enum softib_wq_type type = take(&in, 1) % 3;
	struct softib_wq_geometry geo;
	struct rxe_send_wqe *slot = take_slot(&in, &geo, type);
	struct softib_send_rules rules = {
		.opcodes = softib_send_opcodes(services[type], true),
		.max_sge = geo.max_sge,
		.max_read_sge = geo.max_sge,
		.max_inline = geo.max_inline,
		.max_length = SOFTIB_MAX_MESSAGE,
		.datagram = type == SOFTIB_WQ_SEND_UD,
	};
	struct softib_send_wqe *wqe = malloc(softib_send_wqe_size(&rules));
	u32 opcode = take_number(&in, take(&in, 1) % 4 ? 10 : 70);
	bool accepted;

	slot->wr.wr_id = take(&in, 8);
	slot->wr.opcode = opcode;
	slot->wr.send_flags = take_number(&in, 12);
	take_data(&in, &slot->dma, &geo);
	softib_send_wqe_read(wqe, slot, &rules);

	assert(wqe->wr_id == slot->wr.wr_id);
	assert(wqe->error || wqe->opcode == opcode);
	if (!model_allows(opcode, services[type]))
		assert(wqe->error);
	else if (opcode == SOFTIB_WR_LOCAL_INV || opcode == SOFTIB_WR_BIND_MW ||
		 opcode == SOFTIB_WR_FLUSH)
		assert(!wqe->error && !wqe->length);
	else
		assert_send_data(wqe, slot, &geo);

	accepted = !wqe->error;
	free(wqe);
	free(slot);
	return accepted;
}

static bool check_recv_wqe(struct input in)
{
	struct softib_wq_geometry geo;
	struct rxe_recv_wqe *slot = take_slot(&in, &geo, SOFTIB_WQ_RECV);
	struct softib_recv_wqe *wqe = malloc(sizeof(*wqe) + geo.max_sge * sizeof(*wqe->sge));
	bool accepted;
	u64 length;

	slot->wr_id = take(&in, 8);
	take_data(&in, &slot->dma, &geo);
	softib_recv_wqe_read(wqe, slot, geo.max_sge);

	assert(wqe->wr_id == slot->wr_id);
	assert(!wqe->error == (slot->dma.num_sge <= geo.max_sge));
	length = wqe->error ? 0 : model_length(&slot->dma);
	assert(wqe->length == (length < 1ULL << 31 ? length : 1ULL << 31));
	assert_same_bytes(wqe->sge, slot->dma.sge, wqe->length);
	accepted = !wqe->error;
	free(wqe);
	free(slot);
	return accepted;
}

#endif
