/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* An HCA's limits, with the names that ibv_devinfo prints and configfs takes. */
#ifndef _UAPI_SOFTIB_LIMITS_H
#define _UAPI_SOFTIB_LIMITS_H

#include <linux/types.h>

enum softib_limit {
	/* Counts of objects */
	SOFTIB_LIMIT_PD,
	SOFTIB_LIMIT_AH,
	SOFTIB_LIMIT_CQ,
	SOFTIB_LIMIT_QP,
	SOFTIB_LIMIT_SRQ,
	SOFTIB_LIMIT_MR,
	SOFTIB_LIMIT_MW,
	SOFTIB_LIMIT_MCAST_GROUPS,
	SOFTIB_LIMIT_MCAST_GROUP_QPS,
	SOFTIB_LIMIT_MCAST_ATTACHMENTS,
	/* Sizes */
	SOFTIB_LIMIT_MR_SIZE,
	SOFTIB_LIMIT_CQE,
	SOFTIB_LIMIT_QP_WR,
	SOFTIB_LIMIT_SGE,
	SOFTIB_LIMIT_SGE_RD,
	SOFTIB_LIMIT_INLINE,
	SOFTIB_LIMIT_SRQ_WR,
	SOFTIB_LIMIT_SRQ_SGE,
	SOFTIB_LIMIT_RD_ATOM,
	SOFTIB_LIMIT_INIT_RD_ATOM,
	SOFTIB_LIMIT_MSG_SIZE,
	SOFTIB_LIMIT_MTU,
	SOFTIB_LIMIT_ATOMIC,
	/* Sets of features: from here on, a value only takes bits away. */
	SOFTIB_LIMIT_PAGE_SIZES,
	SOFTIB_LIMIT_CAP_FLAGS,
	SOFTIB_LIMIT_ODP,
	SOFTIB_LIMITS
};

#define SOFTIB_FIRST_FEATURE_SET	SOFTIB_LIMIT_PAGE_SIZES

/* The most is the default. Below the least, the kernel's own QPs would not start. */
struct softib_limit_range {
	const char *name;
	__u64 least, most;
};

static inline const struct softib_limit_range *softib_limit_range(enum softib_limit limit)
{
	static const struct softib_limit_range ranges[SOFTIB_LIMITS] = {
		[SOFTIB_LIMIT_PD] = { "max_pd", 16, 65536 },
		[SOFTIB_LIMIT_AH] = { "max_ah", 0, 262144 },
		[SOFTIB_LIMIT_CQ] = { "max_cq", 16, 65536 },
		[SOFTIB_LIMIT_QP] = { "max_qp", 16, 65536 },
		[SOFTIB_LIMIT_SRQ] = { "max_srq", 0, 65536 },
		[SOFTIB_LIMIT_MR] = { "max_mr", 16, 262144 },
		[SOFTIB_LIMIT_MW] = { "max_mw", 0, 262144 },
		[SOFTIB_LIMIT_MCAST_GROUPS] = { "max_mcast_grp", 0, 8192 },
		[SOFTIB_LIMIT_MCAST_GROUP_QPS] = { "max_mcast_qp_attach", 0, 8192 },
		[SOFTIB_LIMIT_MCAST_ATTACHMENTS] = { "max_total_mcast_qp_attach", 0, 8192 },
		[SOFTIB_LIMIT_MR_SIZE] = { "max_mr_size", 1, ~0ULL },
		[SOFTIB_LIMIT_CQE] = { "max_cqe", 2047, 1048575 },
		[SOFTIB_LIMIT_QP_WR] = { "max_qp_wr", 512, 32767 },
		[SOFTIB_LIMIT_SGE] = { "max_sge", 2, 32 },
		[SOFTIB_LIMIT_SGE_RD] = { "max_sge_rd", 0, 32 },
		[SOFTIB_LIMIT_INLINE] = { "max_inline_data", 0, 1024 },
		[SOFTIB_LIMIT_SRQ_WR] = { "max_srq_wr", 0, 32767 },
		[SOFTIB_LIMIT_SRQ_SGE] = { "max_srq_sge", 0, 32 },
		[SOFTIB_LIMIT_RD_ATOM] = { "max_qp_rd_atom", 0, 16 },
		[SOFTIB_LIMIT_INIT_RD_ATOM] = { "max_qp_init_rd_atom", 0, 16 },
		[SOFTIB_LIMIT_MSG_SIZE] = { "max_msg_sz", 4096, 0x80000000 },
		[SOFTIB_LIMIT_MTU] = { "max_mtu", 256, 4096 },
		[SOFTIB_LIMIT_ATOMIC] = { "atomic_cap", 0, 1 },
		[SOFTIB_LIMIT_PAGE_SIZES] = { "page_size_cap", 1, ~0ULL },
		[SOFTIB_LIMIT_CAP_FLAGS] = { "device_cap_flags_ex", 0, ~0ULL },
		[SOFTIB_LIMIT_ODP] = { "general_odp_caps", 0, ~0ULL },
	};

	return &ranges[limit];
}

#endif /* _UAPI_SOFTIB_LIMITS_H */
