// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/idr.h>
#include <linux/slab.h>
#include <rdma/ib_user_mad.h>
#include <softib/compat.h>

#include "device.h"
#include "port.h"

/* devices.txt assigns 64 minors to each kind of node. Further ports get a dynamic major. */
#define FIXED_BASE	MKDEV(231, 0)
#define FIXED_PORTS	64
#define MAX_PORTS	8192
#define DYNAMIC_PORTS	(MAX_PORTS - FIXED_PORTS)

enum node_kind {
	NODE_UMAD,
	NODE_ISSM,
	NODE_KINDS,
};

static const struct {
	const char *name;
	const struct file_operations *fops;
} kinds[NODE_KINDS] = {
	[NODE_UMAD] = { "umad", &umad_fops },
	[NODE_ISSM] = { "issm", &umad_issm_fops },
};

static dev_t dynamic_base;
static DEFINE_IDA(indexes);

static struct umad_port *port_of_dev(struct device *dev)
{
	return container_of(dev, struct umad_node, dev)->port;
}

/* A port loses its device only after its attributes are gone. */
static ssize_t ibdev_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", dev_name(&port_of_dev(dev)->device->dev));
}
static DEVICE_ATTR_RO(ibdev);

static ssize_t port_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", port_of_dev(dev)->number);
}
static DEVICE_ATTR_RO(port);

static struct attribute *node_attrs[] = { &dev_attr_ibdev.attr, &dev_attr_port.attr, NULL };
ATTRIBUTE_GROUPS(node);

static ssize_t abi_version_show(SOFTIB_CLASS_CONST struct class *class,
				SOFTIB_CLASS_CONST struct class_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", IB_USER_MAD_ABI_VERSION);
}
static CLASS_ATTR_RO(abi_version);

static struct attribute *abi_attrs[] = { &class_attr_abi_version.attr, NULL };
ATTRIBUTE_GROUPS(abi);

static char *node_path(SOFTIB_DEVNODE_CONST struct device *dev, umode_t *mode)
{
	return kasprintf(GFP_KERNEL, "infiniband/%s", dev_name(dev));
}

static void free_port(struct kref *ref)
{
	kfree(container_of(ref, struct umad_port, ref));
}

static void release_node(struct device *dev)
{
	kref_put(&port_of_dev(dev)->ref, free_port);
}

static struct class mad_class = {
	.name = "infiniband_mad",
	.class_groups = abi_groups,
	.dev_groups = node_groups,
	.devnode = node_path,
	.dev_release = release_node,
};

static dev_t number_of(enum node_kind kind, unsigned int index)
{
	if (index < FIXED_PORTS)
		return FIXED_BASE + kind * FIXED_PORTS + index;
	return dynamic_base + kind * DYNAMIC_PORTS + index - FIXED_PORTS;
}

static int add_node(struct umad_port *port, struct umad_node *node, enum node_kind kind)
{
	int err;

	kref_get(&port->ref);
	node->port = port;
	device_initialize(&node->dev);
	node->dev.class = &mad_class;
	node->dev.parent = port->device->dev.parent;
	node->dev.devt = number_of(kind, port->index);
	cdev_init(&node->cdev, kinds[kind].fops);
	node->cdev.owner = THIS_MODULE;

	err = dev_set_name(&node->dev, "%s%u", kinds[kind].name, port->index);
	if (!err)
		err = cdev_device_add(&node->cdev, &node->dev);
	if (err)
		put_device(&node->dev);
	node->added = !err;
	return err;
}

static void remove_node(struct umad_node *node)
{
	if (!node->added)
		return;
	cdev_device_del(&node->cdev, &node->dev);
	put_device(&node->dev);
}

struct umad_port *umad_port_create(struct ib_device *device, u32 number)
{
	struct umad_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int index, err;

	if (!port)
		return ERR_PTR(-ENOMEM);
	index = ida_alloc_max(&indexes, MAX_PORTS - 1, GFP_KERNEL);
	if (index < 0) {
		kfree(port);
		return ERR_PTR(index);
	}

	kref_init(&port->ref);
	port->index = index;
	port->number = number;
	port->device = device;
	mutex_init(&port->lock);
	INIT_LIST_HEAD(&port->files);
	init_waitqueue_head(&port->sm_wait);

	err = add_node(port, &port->umad, NODE_UMAD);
	if (!err && rdma_cap_ib_smi(device, number))
		err = add_node(port, &port->issm, NODE_ISSM);
	if (err) {
		umad_port_destroy(port);
		return ERR_PTR(err);
	}
	return port;
}

/* Does not wait for files to be closed. */
void umad_port_destroy(struct umad_port *port)
{
	remove_node(&port->issm);
	remove_node(&port->umad);

	mutex_lock(&port->lock);
	umad_files_revoke(port);
	umad_issm_revoke(port);
	port->device = NULL;
	mutex_unlock(&port->lock);

	ida_free(&indexes, port->index);
	kref_put(&port->ref, free_port);
}

int umad_class_register(void)
{
	int err;

	err = register_chrdev_region(FIXED_BASE, NODE_KINDS * FIXED_PORTS, mad_class.name);
	if (err == -EBUSY)
		pr_err("the umad device numbers are taken: unload ib_umad first\n");
	if (err)
		return err;
	err = alloc_chrdev_region(&dynamic_base, 0, NODE_KINDS * DYNAMIC_PORTS, mad_class.name);
	if (err)
		goto free_fixed;
	err = class_register(&mad_class);
	if (err)
		goto free_dynamic;
	return 0;

free_dynamic:
	unregister_chrdev_region(dynamic_base, NODE_KINDS * DYNAMIC_PORTS);
free_fixed:
	unregister_chrdev_region(FIXED_BASE, NODE_KINDS * FIXED_PORTS);
	return err;
}

void umad_class_unregister(void)
{
	class_unregister(&mad_class);
	unregister_chrdev_region(dynamic_base, NODE_KINDS * DYNAMIC_PORTS);
	unregister_chrdev_region(FIXED_BASE, NODE_KINDS * FIXED_PORTS);
}
