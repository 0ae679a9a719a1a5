// SPDX-License-Identifier: GPL-2.0
/* The client of ib_core that gives every port with MADs its device nodes. */
#include <linux/module.h>
#include <linux/slab.h>
#include <rdma/ib_user_mad.h>
#include <softib/foreign.h>

#include "device.h"

/* ib_core passes this to its clients, yet declares it in a private header. */
struct ib_client_nl_info {
	struct sk_buff *nl_msg;
	struct device *cdev;
	u32 port;
	u64 abi;
};

static struct ib_client umad_client;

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
			umad_port_destroy(ports[number]);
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
		port = umad_port_create(device, number);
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

/* Netlink asks for a node by its client's name. Registered last, this one leaves a device first. */
static struct ib_client issm_client = {
	.name = "issm",
	.get_nl_info = describe_issm,
};

static int __init softib_umad_init(void)
{
	int err;

	err = umad_class_register();
	if (err)
		return err;
	err = ib_register_client(&umad_client);
	if (err)
		goto unregister_class;
	err = ib_register_client(&issm_client);
	if (err)
		goto unregister_umad;
	return 0;

unregister_umad:
	ib_unregister_client(&umad_client);
unregister_class:
	umad_class_unregister();
	return err;
}
module_init(softib_umad_init);

static void __exit softib_umad_exit(void)
{
	ib_unregister_client(&issm_client);
	ib_unregister_client(&umad_client);
	umad_class_unregister();
}
module_exit(softib_umad_exit);

MODULE_DESCRIPTION("InfiniBand management datagrams for user space, over softib_mad");
MODULE_LICENSE("GPL");
