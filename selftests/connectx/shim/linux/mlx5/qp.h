/* SPDX-License-Identifier: GPL-2.0 */
/* The layouts of work requests as libmlx5 gives them, under the names that the kernel uses. */
#ifndef SOFTIB_SHIM_MLX5_QP_H
#define SOFTIB_SHIM_MLX5_QP_H

#include <linux/types.h>

#define mlx5_wqe_eth_seg library_eth_seg
#include <infiniband/mlx5dv.h>
#undef mlx5_wqe_eth_seg

#define mlx5_av					mlx5_wqe_av
#define MLX5_OPCODE_LSO				MLX5_OPCODE_TSO
#define MLX5_UMR_INLINE				MLX5_WQE_UMR_CTRL_FLAG_INLINE
#define MLX5_MKEY_MASK_FREE			MLX5_WQE_UMR_CTRL_MKEY_MASK_FREE
#define MLX5_MKEY_MASK_QPN			MLX5_WQE_UMR_CTRL_MKEY_MASK_QPN
#define MLX5_MKEY_STATUS_FREE			MLX5_WQE_MKEY_CONTEXT_FREE
#define MLX5_PERM_REMOTE_READ			MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_READ
#define MLX5_PERM_REMOTE_WRITE			MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_WRITE
#define MLX5_PERM_ATOMIC			MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_ATOMIC

/* The library has no such names. These structures have only the fields that the decoder reads. */
#define MLX5_FENCE_MODE_FENCE			0x40
#define MLX5_WQE_CTRL_OPCODE_MASK		0xff
#define MLX5_WQE_CTRL_DS_MASK			0x3f
#define MLX5_WQE_DS_UNITS			16
#define MLX5_WQE_INLINE_SEG_BYTE_COUNT_MASK	0x3ff

struct mlx5_wqe_xrc_seg {
	__be32 xrc_srqn, unused[3];
};

struct mlx5_wqe_eth_seg {
	u8 unused0[4], cs_flags, unused1;
	__be16 mss, unused2[2];
	struct {
		__be16 sz;
		u8 start[2];
	} inline_hdr;
};

struct mlx5_mkey_seg {
	u8 status, unused0, flags, unused1;
	__be32 qpn_mkey7_0;
	__be64 unused2, start_addr, len, unused3[4];
};

#endif
