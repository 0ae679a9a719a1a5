// SPDX-License-Identifier: GPL-2.0
/* This file reports what an HCA has room for, and holds consumers to it. */

#include <linux/module.h>

#include "verbs/hca.h"

#define MAX_FAST_REG_PAGES	65536U
#define MAX_CONTEXTS		SZ_64K

/* These are on-demand capabilities. The last two are newer than some kernels' headers. */
#define ODP_DATAGRAM	(IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV)
#define ODP_FLUSH_AND_ATOMIC_WRITE	(BIT(6) | BIT(7))

static_assert(SOFTIB_MWS - SOFTIB_PDS == SOFTIB_LIMIT_MW - SOFTIB_LIMIT_PD);

static unsigned int max_fast_reg_pages = 512;
module_param(max_fast_reg_pages, uint, 0444);
MODULE_PARM_DESC(max_fast_reg_pages, "Pages in a fast-registered MR (1 to 65536, default 512)");

/* After a fatal error, all that a consumer can do is to tear down. */
int softib_hca_check_alive(struct ib_device *ibdev)
{
	if (READ_ONCE(softib_transport_of(ibdev)->node->power) != SOFTIB_POWER_FAILED)
		return 0;
	return softib_refuse(ibdev, -EIO, "the device has had a fatal error");
}

/* Counts a new object, unless a limit, a fatal error or an injection forbids it. */
int softib_object_add(struct ib_device *ibdev, enum softib_object kind)
{
	const enum softib_limit limit = kind - SOFTIB_PDS + SOFTIB_LIMIT_PD;
	struct softib_hca *hca = to_softib_hca(ibdev);
	const char *name = "the limit of contexts";
	int most = MAX_CONTEXTS, err;

	err = softib_hca_check_alive(ibdev);
	if (err)
		return err;
	if (softib_injection_waits(&hca->failed_verb))
		err = softib_injection_strike(&hca->failed_verb, kind, true, U32_MAX);
	if (err)
		return softib_refuse(ibdev, -err, "this failure was injected");

	if (kind != SOFTIB_CONTEXTS) {
		name = softib_limit_range(limit)->name;
		most = softib_limit(ibdev, limit);
	}
	if (atomic_inc_return(&hca->objects[kind]) <= most)
		return 0;
	softib_object_drop(ibdev, kind);
	return softib_refuse(ibdev, -ENOMEM, "%s is %d, and so many exist", name, most);
}

int softib_check_sizes(struct ib_device *ibdev, const struct softib_size *sizes, size_t count)
{
	const struct softib_size *size;

	for (size = sizes; size < sizes + count; size++)
		if (size->value > softib_limit(ibdev, size->limit))
			return softib_refuse(ibdev, -EINVAL, "%s is %llu, but %s is %llu",
					     size->name, size->value,
					     softib_limit_range(size->limit)->name,
					     softib_limit(ibdev, size->limit));
	return 0;
}

/* A queue gets the @room that rounding has left it, but on a strict HCA only what it asked for. */
u32 softib_grant(struct ib_device *ibdev, u32 asked, u32 room, enum softib_limit limit)
{
	if (softib_transport_of(ibdev)->strict)
		return asked;
	return min_t(u64, room, softib_limit(ibdev, limit));
}

static void describe_paging(struct ib_odp_caps *caps, u64 offered)
{
	caps->general_caps = offered & (IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT);
	caps->per_transport_caps.ud_odp_caps = ODP_DATAGRAM;
	caps->per_transport_caps.uc_odp_caps = ODP_DATAGRAM | IB_ODP_SUPPORT_WRITE;
	caps->per_transport_caps.rc_odp_caps = ODP_DATAGRAM | IB_ODP_SUPPORT_WRITE |
					       IB_ODP_SUPPORT_READ | IB_ODP_SUPPORT_ATOMIC |
					       ODP_FLUSH_AND_ATOMIC_WRITE;
}

/* This also takes from the capabilities in @attr those that this HCA is to lack. */
void softib_describe_limits(struct ib_device *ibdev, struct ib_device_attr *attr)
{
	const u64 *limits = softib_transport_of(ibdev)->limits;

	attr->max_pd = limits[SOFTIB_LIMIT_PD];
	attr->max_ah = limits[SOFTIB_LIMIT_AH];
	attr->max_cq = limits[SOFTIB_LIMIT_CQ];
	attr->max_qp = limits[SOFTIB_LIMIT_QP];
	attr->max_srq = limits[SOFTIB_LIMIT_SRQ];
	attr->max_mr = limits[SOFTIB_LIMIT_MR];
	attr->max_mw = limits[SOFTIB_LIMIT_MW];
	attr->max_mcast_grp = limits[SOFTIB_LIMIT_MCAST_GROUPS];
	attr->max_mcast_qp_attach = limits[SOFTIB_LIMIT_MCAST_GROUP_QPS];
	attr->max_total_mcast_qp_attach = limits[SOFTIB_LIMIT_MCAST_ATTACHMENTS];
	attr->max_mr_size = limits[SOFTIB_LIMIT_MR_SIZE];
	attr->max_cqe = limits[SOFTIB_LIMIT_CQE];
	attr->max_qp_wr = limits[SOFTIB_LIMIT_QP_WR];
	attr->max_send_sge = limits[SOFTIB_LIMIT_SGE];
	attr->max_recv_sge = limits[SOFTIB_LIMIT_SGE];
	attr->max_srq_wr = limits[SOFTIB_LIMIT_SRQ_WR];
	attr->max_srq_sge = limits[SOFTIB_LIMIT_SRQ_SGE];
	attr->max_qp_rd_atom = limits[SOFTIB_LIMIT_RD_ATOM];
	attr->max_qp_init_rd_atom = limits[SOFTIB_LIMIT_INIT_RD_ATOM];
	attr->max_res_rd_atom = attr->max_qp_rd_atom * attr->max_qp;
	attr->atomic_cap = limits[SOFTIB_LIMIT_ATOMIC] ? IB_ATOMIC_HCA : IB_ATOMIC_NONE;
	attr->max_pkeys = SOFTIB_PKEY_TABLE_LEN;
	attr->page_size_cap = GENMASK_ULL(ilog2(SZ_2G), ilog2(SZ_512)) &
			      limits[SOFTIB_LIMIT_PAGE_SIZES];
	attr->max_fast_reg_page_list_len = clamp(max_fast_reg_pages, 1U, MAX_FAST_REG_PAGES);
	/* NFS sizes its MRs by this one. */
	attr->max_sge_rd = min_t(u32, limits[SOFTIB_LIMIT_SGE_RD],
				 attr->max_fast_reg_page_list_len);
	attr->device_cap_flags &= limits[SOFTIB_LIMIT_CAP_FLAGS];
	if (attr->device_cap_flags & IB_DEVICE_UD_IP_CSUM)
		attr->kernel_cap_flags |= IBK_UD_TSO;
	if (limits[SOFTIB_LIMIT_ODP] & IB_ODP_SUPPORT) {
		attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
		describe_paging(&attr->odp_caps, limits[SOFTIB_LIMIT_ODP]);
	}
}
