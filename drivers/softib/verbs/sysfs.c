// SPDX-License-Identifier: GPL-2.0
/* What every hardware driver says of its adapter in sysfs. Monitoring tools insist on it. */

#include "verbs/hca.h"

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

const struct ib_device_ops softib_sysfs_ops = {
	.device_group = &identity_group,
	.get_dev_fw_str = get_dev_fw_str,
};
