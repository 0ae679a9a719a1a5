// SPDX-License-Identifier: GPL-2.0
/* The files that ib_ipoib has in /sys/class/net/NAME. */
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <linux/sched/signal.h>

#include "ipoib.h"

static const char *const mode_names[] = {
	[IPOIB_MODE_DATAGRAM] = "datagram",
	[IPOIB_MODE_CONNECTED] = "connected",
};

static struct ipoib_dev *to_priv(struct device *device)
{
	return netdev_priv(to_net_dev(device));
}

/* Calls @action under RTNL. Unregistering holds RTNL and waits for us, so we only try it. */
static ssize_t sysfs_store(struct device *device, int (*action)(struct ipoib_dev *priv, u16 value),
			   u16 value, size_t count)
{
	struct ipoib_dev *priv = to_priv(device);
	int err = -ENODEV;

	if (!rtnl_trylock())
		return restart_syscall();
	if (priv->dev->reg_state == NETREG_REGISTERED)
		err = action(priv, value);
	rtnl_unlock();
	return err ? err : count;
}

static ssize_t mode_show(struct device *device, struct device_attribute *attr, char *buf)
{
	bool connected = READ_ONCE(to_priv(device)->connected);

	return sysfs_emit(buf, "%s\n",
			  mode_names[connected ? IPOIB_MODE_CONNECTED : IPOIB_MODE_DATAGRAM]);
}

static int set_mode(struct ipoib_dev *priv, u16 mode)
{
	return ipoib_set_mode(priv, mode, NULL);
}

static ssize_t mode_store(struct device *device, struct device_attribute *attr, const char *buf,
			  size_t count)
{
	int mode = sysfs_match_string(mode_names, buf);

	return mode < 0 ? mode : sysfs_store(device, set_mode, mode, count);
}
static DEVICE_ATTR_RW(mode);

static ssize_t umcast_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(to_priv(device)->umcast));
}

/* Scripts may write a number with blanks around it. */
static int parse_u16(const char *buf, u16 *value)
{
	char word[sizeof("0x0000ffff")], rest;

	if (sscanf(buf, "%10s %c", word, &rest) != 1)
		return -EINVAL;
	return kstrtou16(word, 0, value) ? -EINVAL : 0;
}

static int set_umcast(struct ipoib_dev *priv, u16 umcast)
{
	ipoib_set_umcast(priv, umcast);
	return 0;
}

static ssize_t umcast_store(struct device *device, struct device_attribute *attr, const char *buf,
			    size_t count)
{
	u16 umcast;

	if (parse_u16(buf, &umcast))
		return -EINVAL;
	return sysfs_store(device, set_umcast, umcast, count);
}
static DEVICE_ATTR_RW(umcast);

static ssize_t pkey_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "0x%04x\n", READ_ONCE(to_priv(device)->pkey));
}
static DEVICE_ATTR_RO(pkey);

static ssize_t parent_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", to_priv(device)->parent->dev->name);
}
static DEVICE_ATTR_RO(parent);

/* Returns the child that writing @pkey to create_child has made, or NULL. */
static struct ipoib_dev *find_child(struct ipoib_dev *parent, u16 pkey)
{
	struct ipoib_dev *child;

	list_for_each_entry(child, &parent->port->interfaces, port_link)
		if (pkey && child->sysfs_pkey == pkey)
			return child;
	return NULL;
}

static int create_child(struct ipoib_dev *parent, u16 pkey)
{
	char name[IFNAMSIZ];
	struct ipoib_dev *child;
	struct net_device *dev;
	int err;

	if (parent->pkey == pkey || find_child(parent, pkey))
		return -ENOTUNIQ;

	snprintf(name, sizeof(name), "%.10s.%04x", parent->dev->name, pkey);
	dev = ipoib_netdev_alloc(name, NET_NAME_UNKNOWN);
	if (!dev)
		return -ENOMEM;
	dev_net_set(dev, dev_net(parent->dev));
	child = netdev_priv(dev);
	child->sysfs_pkey = pkey;
	err = ipoib_netdev_register_child(dev, parent, pkey, NULL);
	if (err)
		free_netdev(dev);
	return err;
}

static int parse_child(const char *buf, u16 *pkey)
{
	if (!capable(CAP_NET_ADMIN))
		return -EPERM;
	return parse_u16(buf, pkey);
}

static ssize_t create_child_store(struct device *device, struct device_attribute *attr,
				  const char *buf, size_t count)
{
	u16 pkey;
	int err = parse_child(buf, &pkey);

	return err ? err : sysfs_store(device, create_child, pkey, count);
}
static DEVICE_ATTR_WO(create_child);

static int delete_child(struct ipoib_dev *parent, u16 pkey)
{
	struct ipoib_dev *child = find_child(parent, pkey);

	if (!child)
		child = find_child(parent, pkey ^ IPOIB_PKEY_FULL_MEMBER);
	if (!child)
		return -ENODEV;
	unregister_netdevice(child->dev);
	return 0;
}

/*
 * Releasing RTNL after an unregistration may take it again, while the parent's
 * removal holds it and waits for this file. So the file must not count as busy,
 * and the module has to be pinned by other means.
 */
static ssize_t delete_child_store(struct device *device, struct device_attribute *attr,
				  const char *buf, size_t count)
{
	struct kernfs_node *node;
	ssize_t ret;
	u16 pkey;

	ret = parse_child(buf, &pkey);
	if (ret)
		return ret;
	if (!try_module_get(THIS_MODULE))
		return -ENODEV;

	node = sysfs_break_active_protection(&device->kobj, &attr->attr);
	ret = node ? sysfs_store(device, delete_child, pkey, count) : -ENODEV;
	if (node)
		sysfs_unbreak_active_protection(node);
	module_put(THIS_MODULE);
	return ret;
}
static DEVICE_ATTR_WO(delete_child);

static struct attribute *attributes[] = {
	&dev_attr_mode.attr,
	&dev_attr_umcast.attr,
	&dev_attr_pkey.attr,
	&dev_attr_parent.attr,
	&dev_attr_create_child.attr,
	&dev_attr_delete_child.attr,
	NULL
};

static umode_t is_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	bool is_child = to_priv(kobj_to_dev(kobj))->parent;

	if (attr == &dev_attr_parent.attr)
		return is_child ? attr->mode : 0;
	if (attr == &dev_attr_create_child.attr || attr == &dev_attr_delete_child.attr)
		return is_child ? 0 : attr->mode;
	return attr->mode;
}

const struct attribute_group ipoib_sysfs_group = {
	.attrs = attributes,
	.is_visible = is_visible,
};
