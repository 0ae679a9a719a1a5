// SPDX-License-Identifier: GPL-2.0
/* What the device and its ports say about themselves, and what a consumer may change of it. */

#include <linux/module.h>
#include <rdma/ib_mad.h>
#include <softib/compat.h>

#include "transport/mcast.h"
#include "verbs/hca.h"

/* 16.8 ms, as a power of two of 4.096 us: this CA answers when it is scheduled. */
#define CA_ACK_DELAY	12

/* 1.0.0, in 16 bits each. There is no firmware, but tools want a version. */
#define FIRMWARE_VERSION	BIT_ULL(32)

static unsigned int max_fast_reg_pages = 512;
module_param(max_fast_reg_pages, uint, 0444);
MODULE_PARM_DESC(max_fast_reg_pages, "Pages in a fast-registered MR (1 to 65536, default 512)");

static struct softib_port *port_of(struct ib_device *ibdev, u32 port_num)
{
	return softib_node_port(softib_transport_of(ibdev)->node, port_num);
}

static void describe_limits(struct ib_device_attr *attr)
{
	attr->max_pd = softib_object_limit(SOFTIB_PDS);
	attr->max_ah = softib_object_limit(SOFTIB_AHS);
	attr->max_cq = softib_object_limit(SOFTIB_CQS);
	attr->max_qp = softib_object_limit(SOFTIB_QPS);
	attr->max_srq = softib_object_limit(SOFTIB_SRQS);
	attr->max_mr = softib_object_limit(SOFTIB_MRS);
	attr->max_mw = softib_object_limit(SOFTIB_MWS);

	attr->max_cqe = SOFTIB_MAX_CQE;
	attr->max_qp_wr = SOFTIB_MAX_WR;
	attr->max_srq_wr = SOFTIB_MAX_WR;
	attr->max_send_sge = SOFTIB_MAX_SGE;
	attr->max_recv_sge = SOFTIB_MAX_SGE;
	attr->max_sge_rd = SOFTIB_MAX_SGE;
	attr->max_srq_sge = SOFTIB_MAX_SGE;
	attr->max_qp_rd_atom = SOFTIB_MAX_RD_ATOMIC;
	attr->max_qp_init_rd_atom = SOFTIB_MAX_RD_ATOMIC;
	attr->max_res_rd_atom = SOFTIB_MAX_RD_ATOMIC * attr->max_qp;

	attr->max_mcast_grp = SOFTIB_MAX_MCAST_ATTACH;
	attr->max_mcast_qp_attach = SOFTIB_MAX_MCAST_ATTACH;
	attr->max_total_mcast_qp_attach = SOFTIB_MAX_MCAST_ATTACH;
	attr->max_pkeys = SOFTIB_PKEY_TABLE_LEN;

	attr->max_mr_size = U64_MAX;
	attr->page_size_cap = GENMASK_ULL(ilog2(SZ_2G), ilog2(SZ_512));
	attr->max_fast_reg_page_list_len = clamp(max_fast_reg_pages, 1U, SOFTIB_MAX_FAST_REG_PAGES);
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	struct softib_node_identity identity;

	if (udata && (udata->inlen || udata->outlen))
		return -EINVAL;

	softib_node_identify(softib_transport_of(ibdev)->node, &identity);
	*attr = (struct ib_device_attr){
		.sys_image_guid = cpu_to_be64(identity.system_guid),
		.vendor_id = identity.vendor_id,
		.vendor_part_id = identity.device_id,
		.fw_ver = FIRMWARE_VERSION,
		.hw_ver = identity.revision,
		.device_cap_flags = IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR |
				    IB_DEVICE_CHANGE_PHY_PORT | IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_SRQ_RESIZE | IB_DEVICE_MEM_MGT_EXTENSIONS |
				    IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B |
				    IB_DEVICE_ATOMIC_WRITE,
		.kernel_cap_flags = IBK_BLOCK_MULTICAST_LOOPBACK,
		.atomic_cap = IB_ATOMIC_HCA,
		.local_ca_ack_delay = CA_ACK_DELAY,
	};
	describe_limits(attr);
	return 0;
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;

	memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	softib_node_set_description(softib_transport_of(ibdev)->node, change->node_desc);
	return 0;
}

static int query_port(struct ib_device *ibdev, u32 port_num, struct ib_port_attr *attr)
{
	softib_port_query(port_of(ibdev, port_num), attr);
	attr->max_msg_sz = SOFTIB_MAX_MESSAGE;
	return 0;
}

static int modify_port(struct ib_device *ibdev, u32 port_num, int mask,
		       struct ib_port_modify *change)
{
	if (mask)
		return -EOPNOTSUPP;

	return softib_port_modify_caps(port_of(ibdev, port_num), change->set_port_cap_mask,
				       change->clr_port_cap_mask);
}

static int get_port_immutable(struct ib_device *ibdev, u32 port_num,
			      struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->pkey_tbl_len = SOFTIB_PKEY_TABLE_LEN;
	immutable->gid_tbl_len = SOFTIB_GID_TABLE_LEN;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int query_gid(struct ib_device *ibdev, u32 port_num, int index, union ib_gid *gid)
{
	if (index < 0 || index >= SOFTIB_GID_TABLE_LEN)
		return -EINVAL;
	return softib_port_gid(port_of(ibdev, port_num), index, gid);
}

static int query_pkey(struct ib_device *ibdev, u32 port_num, u16 index, u16 *pkey)
{
	if (index >= SOFTIB_PKEY_TABLE_LEN)
		return -EINVAL;
	*pkey = softib_port_pkey(port_of(ibdev, port_num), index);
	return 0;
}

static int process_mad(struct ib_device *ibdev, int flags, u32 port_num, const struct ib_wc *in_wc,
		       const struct ib_grh *in_grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index)
{
	struct softib_transport *transport = softib_transport_of(ibdev);

	/*
	 * The core frees the agents that send its responses without waiting for its receive
	 * handler, the one caller that passes a GRH. After this result, that handler responds to
	 * nothing, but still delivers the MAD to any client that expects it.
	 */
	if (in_grh && !READ_ONCE(transport->client.registered))
		return IB_MAD_RESULT_FAILURE;

	return softib_node_process_mad(transport->node, port_num, flags, in_wc, in, out);
}

const struct ib_device_ops softib_query_ops = {
	.query_device = query_device,
	.modify_device = modify_device,
	.query_port = query_port,
	.modify_port = modify_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.process_mad = process_mad,
};
