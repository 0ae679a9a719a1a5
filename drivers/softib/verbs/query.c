// SPDX-License-Identifier: GPL-2.0
/* What the device and its ports say about themselves, and what a consumer may change of it. */

#include <rdma/ib_mad.h>
#include <softib/compat.h>

#include "verbs/hca.h"

/* 16.8 ms, as a power of two of 4.096 us: this CA answers when it is scheduled. */
#define CA_ACK_DELAY	12

/* 1.0.0, in 16 bits each. There is no firmware, but tools want a version. */
#define FIRMWARE_VERSION	BIT_ULL(32)

static struct softib_port *port_of(struct ib_device *ibdev, u32 port_num)
{
	return softib_node_port(softib_transport_of(ibdev)->node, port_num);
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
				    IB_DEVICE_AUTO_PATH_MIG | IB_DEVICE_ATOMIC_WRITE |
				    IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_UD_IP_CSUM |
				    IB_DEVICE_RC_IP_CSUM,
		.kernel_cap_flags = IBK_BLOCK_MULTICAST_LOOPBACK,
		.local_ca_ack_delay = CA_ACK_DELAY,
	};
	softib_describe_limits(ibdev, attr);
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
	attr->max_msg_sz = softib_limit(ibdev, SOFTIB_LIMIT_MSG_SIZE);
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
