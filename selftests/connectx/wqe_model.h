/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What must hold for the ConnectX's decoder, whatever a user has written. A request and its decoded
 * form are allocated at exactly their sizes, so that the sanitizer sees any access outside them.
 */
#ifndef SOFTIB_SELFTESTS_CONNECTX_WQE_MODEL_H
#define SOFTIB_SELFTESTS_CONNECTX_WQE_MODEL_H

#include <assert.h>
#include <stdlib.h>

#include "connectx/wqe.h"
#include "verbs/input.h"

/* No entry of a request can have this key, since make_plausible() clears that bit. */
#define INLINE_KEY	0x80000000

static struct cx_send_rules take_rules(struct input *in)
{
	static const enum softib_service services[] = { SOFTIB_RC, SOFTIB_UC, SOFTIB_UD };
	const enum softib_service service = services[take(in, 1) % 3];
	const u8 choice = take(in, 1);
	struct cx_send_rules rules = {
		.common.max_sge = CX_MAX_SEND_BYTES / sizeof(struct softib_sge),
		.common.max_read_sge = CX_MAX_SEND_BYTES / sizeof(struct softib_sge),
		.common.max_inline = CX_MAX_SEND_BYTES,
		.common.max_length = BIT(30),
		.common.datagram = service == SOFTIB_UD,
		.kernel = choice & 1,
		.xrc = service == SOFTIB_RC && choice & 2,
		.inline_key = INLINE_KEY,
	};

	rules.common.opcodes = softib_send_opcodes(service, !rules.kernel);
	rules.common.checksums = rules.common.datagram && rules.kernel && choice & 2;
	if (rules.common.checksums)
		rules.common.opcodes |= SOFTIB_WR_BIT(LSO);
	return rules;
}

/* Most lengths become small, so that the checks after the first are reached. */
static void make_plausible(struct mlx5_wqe_data_seg *entry, u8 choice)
{
	entry->lkey &= ~cpu_to_be32(INLINE_KEY);
	if (choice < 240)
		entry->byte_count &= cpu_to_be32(choice < 40 ? MLX5_INLINE_SEG | 0x3f : 0xfff);
}

static void *take_segments(struct input *in, u32 bytes)
{
	struct mlx5_wqe_data_seg *entries = malloc(bytes);

	for (u32 i = 0; i < bytes / sizeof(*entries); i++) {
		entries[i] = (struct mlx5_wqe_data_seg){ take(in, 4), take(in, 4), take(in, 8) };
		make_plausible(&entries[i], take(in, 1));
	}
	return entries;
}

/* The entries are within the decoded form, and so is whatever the key for inline data points to. */
static void assert_entries_cover(const void *wqe, size_t size, const struct softib_sge *sge,
				 u64 length)
{
	for (u64 covered = 0; covered < length; covered += sge++->length) {
		assert((const void *)(sge + 1) <= wqe + size && sge->length);
		assert(sge->key != INLINE_KEY || sge->addr + sge->length <= size);
	}
}

static void assert_send_is_sound(const struct softib_send_wqe *wqe, u32 bytes,
				 const struct cx_send_rules *rules)
{
	if (wqe->opcode == SOFTIB_WR_FRONT_END) {
		/* From a user, only a NOP reaches the code that changes keys. */
		assert(wqe->length <= (rules->kernel ? bytes : 0));
		return;
	}
	assert(softib_wr_among(wqe->opcode, rules->common.opcodes));
	assert(wqe->length <= rules->common.max_length);
	if (wqe->flags & SOFTIB_WR_INLINE)
		assert(wqe->length < bytes);
	else
		assert_entries_cover(wqe, CX_SEND_WQE_BYTES, wqe->sge, wqe->length);
	if (wqe->opcode == SOFTIB_WR_BIND_MW)
		assert(!(wqe->binding.access & ~(SOFTIB_ACCESS_REMOTE | SOFTIB_ACCESS_ZERO_BASED)));
	if (wqe->opcode == SOFTIB_WR_LSO)
		assert(wqe->ud.lso->mss && wqe->ud.lso->header_len <= sizeof(wqe->ud.lso->header));
}

/* Returns whether the request was accepted. */
static bool check_send(struct input in)
{
	static const u8 opcodes[] = {
		MLX5_OPCODE_NOP, MLX5_OPCODE_SEND, MLX5_OPCODE_SEND_IMM, MLX5_OPCODE_SEND_INVAL,
		MLX5_OPCODE_RDMA_WRITE, MLX5_OPCODE_RDMA_WRITE_IMM, MLX5_OPCODE_RDMA_READ,
		MLX5_OPCODE_ATOMIC_CS, MLX5_OPCODE_ATOMIC_FA, MLX5_OPCODE_UMR, MLX5_OPCODE_LSO,
	};
	struct cx_send_rules rules = take_rules(&in);
	const u32 bytes = take(&in, 1) % (take(&in, 1) % 2 ? 12 : 64) * MLX5_WQE_DS_UNITS;
	const u8 choice = take(&in, 1);
	struct mlx5_wqe_ctrl_seg *head = take_segments(&in, bytes ? bytes : sizeof(*head));
	struct softib_send_wqe *wqe = memset(malloc(CX_SEND_WQE_BYTES), 0xee, CX_SEND_WQE_BYTES);
	bool accepted;

	if (choice < 240)
		head->opmod_idx_opcode = cpu_to_be32(opcodes[choice % ARRAY_SIZE(opcodes)]);
	rules.inline_base = wqe;
	cx_decode_send(wqe, head, bytes, &rules);
	accepted = !wqe->error;
	if (accepted)
		assert_send_is_sound(wqe, bytes, &rules);
	free(wqe);
	free(head);
	return accepted;
}

static void check_receive(struct input in)
{
	const u32 bytes = sizeof(struct mlx5_wqe_data_seg) << take(&in, 1) % 6;
	struct softib_recv_wqe *wqe = malloc(sizeof(*wqe) + bytes);
	void *entries = take_segments(&in, bytes);

	memcpy(wqe->sge, entries, bytes);
	cx_decode_receive(wqe, bytes);
	assert(!wqe->error && wqe->length <= SOFTIB_MAX_MESSAGE);
	assert_entries_cover(wqe, sizeof(*wqe) + bytes, wqe->sge, wqe->length);
	free(entries);
	free(wqe);
}

#endif
