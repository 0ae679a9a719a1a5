/* SPDX-License-Identifier: GPL-2.0 */
/* The decoder of a ConnectX's work requests. It and this file also compile in user space. */
#ifndef CONNECTX_WQE_H
#define CONNECTX_WQE_H

#include <linux/mlx5/qp.h>

#include "queue/work.h"

#define CX_MAX_SEND_BYTES	1024
#define CX_MAX_RECEIVE_BYTES	512
#define CX_MAX_RECEIVE_SGES	(CX_MAX_RECEIVE_BYTES / sizeof(struct mlx5_wqe_data_seg))
#define CX_UMR_LIST_ALIGNMENT	64

/* A decoded send has room for all that the request held, and then for the headers of an LSO. */
#define CX_SEND_WQE_BYTES \
	(sizeof(struct softib_send_wqe) + CX_MAX_SEND_BYTES + sizeof(struct softib_lso))

/**
 * struct cx_send_rules - which requests a send queue accepts
 * @common: what any front end has
 * @xrc: its requests name an SRQ
 * @kernel: it belongs to the kernel, and its UMRs may change any key
 * @inline_key: a key for the QP's decoded requests. A request can have inline data and also
 *              pointers, and this makes one more pointer of the first.
 * @inline_base: the memory at that key's address 0
 */
struct cx_send_rules {
	struct softib_send_rules common;
	bool xrc;
	bool kernel;
	u32 inline_key;
	const void *inline_base;
};

/* A UMR is this, and then its list or a pointer to its list. */
struct cx_umr {
	struct mlx5_wqe_ctrl_seg head;
	struct mlx5_wqe_umr_ctrl_seg control;
	struct mlx5_mkey_seg context;
};

static inline u8 cx_send_opcode(const struct mlx5_wqe_ctrl_seg *head)
{
	return be32_to_cpu(head->opmod_idx_opcode) & MLX5_WQE_CTRL_OPCODE_MASK;
}

/* Returns the size that a request claims to have, which is below CX_MAX_SEND_BYTES. */
static inline u32 cx_send_bytes(const struct mlx5_wqe_ctrl_seg *head)
{
	return (be32_to_cpu(head->qpn_ds) & MLX5_WQE_CTRL_DS_MASK) * MLX5_WQE_DS_UNITS;
}

u32 cx_static_mbps(u8 code);
void cx_decode_send(struct softib_send_wqe *wqe, const struct mlx5_wqe_ctrl_seg *head, u32 bytes,
		    const struct cx_send_rules *rules);
void cx_decode_receive(struct softib_recv_wqe *wqe, u32 bytes);

#endif /* CONNECTX_WQE_H */
