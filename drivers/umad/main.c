// SPDX-License-Identifier: GPL-2.0
/* The client of ib_core that gives each port with MADs its devices, umadN and issmN. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/idr.h>
#include <softib/compat.h>
#include <softib/foreign.h>

#include "umad.h"

/* devices.txt assigns 64 minors to each kind of node. Further ports get a dynamic major. */
#define FIXED_BASE	MKDEV(231, 0)
#define FIXED_PORTS	64
#define MAX_PORTS	8192
#define DYNAMIC_PORTS	(MAX_PORTS - FIXED_PORTS)

/* ib_core passes this to its clients, yet declares it in a private header. */
struct ib_client_nl_info {
	struct sk_buff *nl_msg;
	struct device *cdev;
	u32 port;
	u64 abi;
};

/* Whoever holds issmN open is the port's subnet manager, and the port says so in IsSM. */
static int set_claimed(struct umad_port *port, bool claimed)
{
	struct ib_port_modify change = {
		.set_port_cap_mask = claimed ? IB_PORT_SM : 0,
		.clr_port_cap_mask = claimed ? 0 : IB_PORT_SM,
	};
	int err;

	lockdep_assert_held(&port->lock);
	err = ib_modify_port(port->device, port->number, 0, &change);
	WRITE_ONCE(port->sm_claimed, claimed && !err);
	if (!port->sm_claimed)
		wake_up_interruptible(&port->sm_wait);
	return err;
}

static int try_claim(struct umad_port *port)
{
	int err;

	mutex_lock(&port->lock);
	err = umad_port_check_open(port);
	if (!err)
		err = port->sm_claimed ? -EAGAIN : set_claimed(port, true);
	mutex_unlock(&port->lock);
	return err;
}

static int issm_open(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_of(inode);
	int err;

	while ((err = try_claim(port)) == -EAGAIN && !(filp->f_flags & O_NONBLOCK)) {
		err = wait_event_interruptible(port->sm_wait, !READ_ONCE(port->sm_claimed));
		if (err)
			break;
	}
	if (err)
		return err;

	filp->private_data = port;
	return nonseekable_open(inode, filp);
}

static int issm_release(struct inode *inode, struct file *filp)
{
	struct umad_port *port = filp->private_data;

	mutex_lock(&port->lock);
	if (port->sm_claimed)
		set_claimed(port, false);
	mutex_unlock(&port->lock);
	return 0;
}

static const struct file_operations issm_fops = {
	.owner = THIS_MODULE,
	.open = issm_open,
	.release = issm_release,
};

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
	[NODE_ISSM] = { "issm", &issm_fops },
};

static dev_t dynamic_base;
static DEFINE_IDA(indexes);
static struct ib_client umad_client;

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

/* Open files keep the structure, but not the device, so this need not wait for them. */
static void destroy_port(struct umad_port *port)
{
	remove_node(&port->issm);
	remove_node(&port->umad);

	mutex_lock(&port->lock);
	umad_files_revoke(port);
	if (port->sm_claimed)
		set_claimed(port, false);
	port->device = NULL;
	mutex_unlock(&port->lock);

	ida_free(&indexes, port->index);
	kref_put(&port->ref, free_port);
}

static struct umad_port *create_port(struct ib_device *device, u32 number)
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
	port->device_index = device->index;
	mutex_init(&port->lock);
	INIT_LIST_HEAD(&port->files);
	init_waitqueue_head(&port->sm_wait);

	err = add_node(port, &port->umad, NODE_UMAD);
	if (!err && rdma_cap_ib_smi(device, number))
		err = add_node(port, &port->issm, NODE_ISSM);
	if (err) {
		destroy_port(port);
		return ERR_PTR(err);
	}
	return port;
}

static bool is_served(struct ib_device *device, u32 number)
{
	return rdma_cap_ib_mad(device, number) && !rdma_cap_opa_mad(device, number);
}

/* A device's client data is its array of ports, by port number, with NULL for those not served. */
static void remove_device(struct ib_device *device, void *client_data)
{
	struct umad_port **ports = client_data;
	u32 number;

	rdma_for_each_port(device, number)
		if (ports[number])
			destroy_port(ports[number]);
	kfree(ports);
}

static int add_device(struct ib_device *device)
{
	struct umad_port **ports = kcalloc(rdma_end_port(device) + 1, sizeof(*ports), GFP_KERNEL);
	int err = -EOPNOTSUPP;
	u32 number;

	if (!ports)
		return -ENOMEM;

	rdma_for_each_port(device, number) {
		struct umad_port *port;

		softib_log_foreign_port(device, number, is_served(device, number));
		if (!is_served(device, number))
			continue;
		port = create_port(device, number);
		err = PTR_ERR_OR_ZERO(port);
		if (err)
			break;
		ports[number] = port;
	}

	if (err)
		remove_device(device, ports);
	else
		ib_set_client_data(device, &umad_client, ports);
	return err;
}

static int describe_node(struct ib_device *device, struct ib_client_nl_info *info, bool issm)
{
	struct umad_port **ports = ib_get_client_data(device, &umad_client);
	struct umad_node *node;

	if (!rdma_is_port_valid(device, info->port))
		return -EINVAL;
	if (!ports || !ports[info->port])
		return -EOPNOTSUPP;

	node = issm ? &ports[info->port]->issm : &ports[info->port]->umad;
	if (!node->added)
		return -EOPNOTSUPP;
	info->cdev = &node->dev;
	info->abi = IB_USER_MAD_ABI_VERSION;
	return 0;
}

static int describe_umad(struct ib_device *device, void *data, struct ib_client_nl_info *info)
{
	return describe_node(device, info, false);
}

static int describe_issm(struct ib_device *device, void *data, struct ib_client_nl_info *info)
{
	return describe_node(device, info, true);
}

static struct ib_client umad_client = {
	.name = "umad",
	.add = add_device,
	.remove = remove_device,
	.get_nl_info = describe_umad,
};

/* Netlink asks for a node by its client's name, so issmN needs a client of its own. */
static struct ib_client issm_client = {
	.name = "issm",
	.get_nl_info = describe_issm,
};

static int __init softib_umad_init(void)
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
	err = ib_register_client(&umad_client);
	if (err)
		goto unregister_class;
	/* The younger client leaves a device first, while the data that it reads is there. */
	err = ib_register_client(&issm_client);
	if (err)
		goto unregister_umad;
	return 0;

unregister_umad:
	ib_unregister_client(&umad_client);
unregister_class:
	class_unregister(&mad_class);
free_dynamic:
	unregister_chrdev_region(dynamic_base, NODE_KINDS * DYNAMIC_PORTS);
free_fixed:
	unregister_chrdev_region(FIXED_BASE, NODE_KINDS * FIXED_PORTS);
	return err;
}
module_init(softib_umad_init);

static void __exit softib_umad_exit(void)
{
	ib_unregister_client(&issm_client);
	ib_unregister_client(&umad_client);
	class_unregister(&mad_class);
	unregister_chrdev_region(dynamic_base, NODE_KINDS * DYNAMIC_PORTS);
	unregister_chrdev_region(FIXED_BASE, NODE_KINDS * FIXED_PORTS);
}
module_exit(softib_umad_exit);

MODULE_DESCRIPTION("InfiniBand management datagrams for user space, over softib_mad");
MODULE_LICENSE("GPL");
