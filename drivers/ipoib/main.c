// SPDX-License-Identifier: GPL-2.0
/* IP over InfiniBand, on any adapter: a client of the IB core. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <softib/foreign.h>

#include "netdev.h"
#include "port.h"

static struct ib_sa_client sa_client;
static struct ib_client client;

static bool is_infiniband(struct ib_device *ca, u32 num)
{
	return rdma_protocol_ib(ca, num) && !rdma_cap_opa_ah(ca, num) && !rdma_cap_ib_switch(ca);
}

/* An adapter's client data is an array of its ports by number, with NULL for those not served. */
static int add_adapter(struct ib_device *ca)
{
	struct ipoib_port **ports = kcalloc(rdma_end_port(ca) + 1, sizeof(*ports), GFP_KERNEL);
	bool served = false;
	u32 num;

	if (!ports)
		return -ENOMEM;
	rdma_for_each_port(ca, num) {
		struct ipoib_port *port;

		softib_log_foreign_port(ca, num, is_infiniband(ca, num));
		if (!is_infiniband(ca, num))
			continue;
		port = ipoib_port_add(ca, num, &sa_client);
		if (IS_ERR(port)) {
			ibdev_warn(ca, "no IPoIB interface for port %u: %pe\n", num, port);
			continue;
		}
		ports[num] = port;
		served = true;
	}
	if (!served) {
		kfree(ports);
		return -EOPNOTSUPP;
	}
	ib_set_client_data(ca, &client, ports);
	return 0;
}

static void remove_adapter(struct ib_device *ca, void *client_data)
{
	struct ipoib_port **ports = client_data;
	u32 num;

	rdma_for_each_port(ca, num)
		if (ports[num])
			ipoib_port_remove(ports[num]);
	kfree(ports);
}

static struct net_device *get_net_dev_by_params(struct ib_device *ca, u32 num, u16 pkey,
						const union ib_gid *gid,
						const struct sockaddr *addr, void *client_data)
{
	struct ipoib_port **ports = client_data;

	if (!rdma_is_port_valid(ca, num) || !ports[num])
		return NULL;
	return ipoib_lookup(ports[num], pkey, gid, addr);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_adapter,
	.remove = remove_adapter,
	.get_net_dev_by_params = get_net_dev_by_params,
};

static int __init ipoib_module_init(void)
{
	int err;

	/* First, so that a clash with the stock driver makes no interface. */
	err = rtnl_link_register(&ipoib_link_ops);
	if (err) {
		pr_err("another IPoIB driver is loaded; unload ib_ipoib first\n");
		/* modprobe would take -EEXIST to mean that this module is loaded. */
		return -EBUSY;
	}
	ipoib_debugfs_init();
	ib_sa_register_client(&sa_client);
	err = ib_register_client(&client);
	if (err) {
		ib_sa_unregister_client(&sa_client);
		ipoib_debugfs_exit();
		rtnl_link_unregister(&ipoib_link_ops);
	}
	return err;
}

static void __exit ipoib_module_exit(void)
{
	ib_unregister_client(&client);
	/* This waits for forgotten path queries. */
	ib_sa_unregister_client(&sa_client);
	ipoib_debugfs_exit();
	rtnl_link_unregister(&ipoib_link_ops);
}

module_init(ipoib_module_init);
module_exit(ipoib_module_exit);
MODULE_DESCRIPTION("IP over InfiniBand, in datagram and connected mode");
MODULE_LICENSE("GPL");
