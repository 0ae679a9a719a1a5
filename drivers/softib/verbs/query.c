// SPDX-License-Identifier: GPL-2.0
/* The device and its ports describe themselves here: to verbs, to MADs and in sysfs. */

#include <rdma/ib_mad.h>
#include <softib/compat.h>

#include "verbs/hca.h"

/* This CA answers when it is scheduled. The delay is 4.096 us times 2 to this power: 16.8 ms. */
#define CA_ACK_DELAY	12

/* There is no firmware, but tools want a version. This is 1.0.0, in 16 bits each. */
#define FIRMWARE_VERSION	BIT_ULL(32)

#define SG_OFFSET_MAPS	SOFTIB_OBJECT_KINDS
/* A port has its activity counters, and then every reason but SOFTIB_OK. */
#define PORT_COUNTERS	(SOFTIB_ACTIVITIES + SOFTIB_REASONS - 1)
/* Reading is cheap, and a test must see what has just happened. */
#define LIFESPAN_MS	0

static_assert(sizeof(struct ib_mad) == SOFTIB_MAD_BYTES);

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
	const struct softib_port *port = port_of(ibdev, port_num);
	const struct softib_end_info *end = &port->end;
	unsigned long flags;

	attr->max_msg_sz = softib_limit(ibdev, SOFTIB_LIMIT_MSG_SIZE);
	attr->max_mtu = READ_ONCE(port->mtu_cap);
	attr->phys_mtu = ib_mtu_enum_to_int(attr->max_mtu);
	attr->max_vl_num = SOFTIB_VL_CAP;
	attr->gid_tbl_len = SOFTIB_GID_TABLE_LEN;
	attr->pkey_tbl_len = SOFTIB_PKEY_TABLE_LEN;
	attr->port_cap_flags2 = CAP2_EVERY_END_PORT;

	spin_lock_irqsave(&softib_state_lock, flags);
	attr->state = port->state;
	attr->phys_state = softib_port_phys_state(port);
	attr->active_mtu = port->neighbor_mtu;
	attr->active_width = port->active.width;
	attr->active_speed = min_t(u16, port->active.speed, SOFTIB_CORE_MAX_SPEED);
	attr->subnet_prefix = end->gid_prefix;
	attr->port_cap_flags = end->capabilities;
	attr->bad_pkey_cntr = end->pkey_violations;
	attr->qkey_viol_cntr = end->qkey_violations;
	attr->lid = end->lid;
	attr->lmc = end->lmc;
	attr->sm_lid = end->sm_lid;
	attr->sm_sl = end->sm_sl;
	attr->subnet_timeout = end->subnet_timeout;
	spin_unlock_irqrestore(&softib_state_lock, flags);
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
	const struct softib_port *port = port_of(ibdev, port_num);
	u64 guid;

	if (index < 0 || index >= SOFTIB_GID_TABLE_LEN)
		return -EINVAL;
	/* An unset entry is all zeroes. */
	guid = softib_port_guid(port, index);
	gid->global.subnet_prefix = cpu_to_be64(guid ? READ_ONCE(port->end.gid_prefix) : 0);
	gid->global.interface_id = cpu_to_be64(guid);
	return 0;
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
	const u16 slid = in_wc ? ib_lid_cpu16(in_wc->slid) : SOFTIB_LID_PERMISSIVE;
	struct softib_port *port = port_of(ibdev, port_num);

	/*
	 * The core frees the agents that send its responses without waiting for its receive
	 * handler, the one caller that passes a GRH. After this result, that handler responds to
	 * nothing, but still delivers the MAD to any client that expects it.
	 */
	if (!port || (in_grh && !READ_ONCE(softib_transport_of(ibdev)->client.registered)))
		return IB_MAD_RESULT_FAILURE;

	*out = *in;
	switch (softib_agent_process(port, (u8 *)out, slid, !(flags & IB_MAD_IGNORE_MKEY))) {
	case SOFTIB_MAD_ANSWERED:
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	case SOFTIB_MAD_CONSUMED:
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	default:
		return IB_MAD_RESULT_SUCCESS;
	}
}

/* These are the hw_counters that "rdma statistic" shows. */
static const struct rdma_stat_desc device_counters[] = {
	[SOFTIB_CONTEXTS]	= { "contexts" },
	[SOFTIB_PDS]		= { "pds" },
	[SOFTIB_AHS]		= { "ahs" },
	[SOFTIB_CQS]		= { "cqs" },
	[SOFTIB_QPS]		= { "qps" },
	[SOFTIB_SRQS]		= { "srqs" },
	[SOFTIB_MRS]		= { "mrs" },
	[SOFTIB_MWS]		= { "mws" },
	[SG_OFFSET_MAPS]	= { "sg_offset_maps" },
};

static struct rdma_stat_desc port_counters[PORT_COUNTERS] __ro_after_init = {
	[SOFTIB_DIRECT_SEGMENTS]	= { "direct_segments" },
	[SOFTIB_SENT_PACKETS]		= { "sent_packets" },
	[SOFTIB_RECEIVED_PACKETS]	= { "received_packets" },
};

void softib_stats_init(void)
{
	int i;

	for (i = 1; i < SOFTIB_REASONS; i++)
		port_counters[SOFTIB_ACTIVITIES + i - 1].name = softib_reasons[i].counter;
}

static struct rdma_hw_stats *alloc_hw_device_stats(struct ib_device *ibdev)
{
	return rdma_alloc_hw_stats_struct(device_counters, ARRAY_SIZE(device_counters),
					  LIFESPAN_MS);
}

static struct rdma_hw_stats *alloc_hw_port_stats(struct ib_device *ibdev, u32 port_num)
{
	return rdma_alloc_hw_stats_struct(port_counters, PORT_COUNTERS, LIFESPAN_MS);
}

static void read_device(const struct softib_hca *hca, u64 *values)
{
	int kind;

	for (kind = 0; kind < SOFTIB_OBJECT_KINDS; kind++)
		values[kind] = atomic_read(&hca->objects[kind]);
	values[SG_OFFSET_MAPS] = atomic64_read(&hca->sg_offset_maps);
}

static void read_port(const struct softib_hca *hca, u8 port_num, u64 *values)
{
	struct softib_counters sum;

	softib_transport_read_counters(&hca->transport, port_num, &sum);
	memcpy(values, sum.activity, sizeof(sum.activity));
	memcpy(values + SOFTIB_ACTIVITIES, sum.reasons + 1,
	       sizeof(sum.reasons) - sizeof(sum.reasons[0]));
}

static int get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port_num,
			int index)
{
	if (port_num)
		read_port(to_softib_hca(ibdev), port_num, stats->value);
	else
		read_device(to_softib_hca(ibdev), stats->value);
	return stats->num_counters;
}

/* Every hardware driver has these files, and monitoring tools insist on them. */
static ssize_t board_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "softib\n");
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hca_type_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "softib%u\n", rdma_device_to_ibdev(dev)->attrs.vendor_part_id);
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t hw_rev_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%x\n", rdma_device_to_ibdev(dev)->attrs.hw_ver);
}
static DEVICE_ATTR_RO(hw_rev);

static struct attribute *identity_attrs[] = {
	&dev_attr_board_id.attr,
	&dev_attr_hca_type.attr,
	&dev_attr_hw_rev.attr,
	NULL
};

static const struct attribute_group identity_group = { .attrs = identity_attrs };

static void get_dev_fw_str(struct ib_device *ibdev, char *text)
{
	u64 version = ibdev->attrs.fw_ver;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", (u16)(version >> 32),
		 (u16)(version >> 16), (u16)version);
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
	.alloc_hw_device_stats = alloc_hw_device_stats,
	.alloc_hw_port_stats = alloc_hw_port_stats,
	.get_hw_stats = get_hw_stats,
	.device_group = &identity_group,
	.get_dev_fw_str = get_dev_fw_str,
};
