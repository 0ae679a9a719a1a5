// SPDX-License-Identifier: GPL-2.0
/*
 * IP over InfiniBand, on any adapter. This is the client of the IB core: it gives
 * each port its parent interface, follows the port's events, and tells rdma_cm
 * which interface a connection request is meant for.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/inetdevice.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>
#include <softib/foreign.h>

#include "ipoib.h"

#define MAX_SECONDS (24 * 60 * 60)

struct ipoib_params ipoib_params __read_mostly = {
	.send_queue_size = 128,
	.recv_queue_size = 256,
	.idle_timeout = 300,
	.max_nonsrq_conn_qp = 64,
	.connected_mode = true,
	.srq = true,
};

/* A path's lifetime may be 0, which means that it has no end. */
static int set_seconds(const char *value, const struct kernel_param *param)
{
	unsigned int least = param->arg == &ipoib_params.path_lifetime ? 0 : 1;

	return param_set_uint_minmax(value, param, least, MAX_SECONDS);
}

static const struct kernel_param_ops seconds_ops = { .set = set_seconds, .get = param_get_uint };

module_param_named(send_queue_size, ipoib_params.send_queue_size, uint, 0444);
MODULE_PARM_DESC(send_queue_size, "Sends in flight on a QP (2-8192, default 128)");
module_param_named(recv_queue_size, ipoib_params.recv_queue_size, uint, 0444);
MODULE_PARM_DESC(recv_queue_size, "Slots in the datagram and shared rings (2-8192, default 256)");
module_param_cb(idle_timeout, &seconds_ops, &ipoib_params.idle_timeout, 0644);
MODULE_PARM_DESC(idle_timeout, "Seconds until an unused connection closes (1-86400, default 300)");
module_param_cb(path_lifetime, &seconds_ops, &ipoib_params.path_lifetime, 0644);
MODULE_PARM_DESC(path_lifetime, "Seconds until a path is looked up again (default 0: never)");
module_param_named(max_nonsrq_conn_qp, ipoib_params.max_nonsrq_conn_qp, int, 0444);
MODULE_PARM_DESC(max_nonsrq_conn_qp, "Connections accepted without an SRQ (0-4096, default 64)");
module_param_named(connected_mode, ipoib_params.connected_mode, bool, 0444);
MODULE_PARM_DESC(connected_mode, "Offer connected mode (default Y)");
module_param_named(srq, ipoib_params.srq, bool, 0444);
MODULE_PARM_DESC(srq, "Share one receive ring among connections if the HCA can (default Y)");

static struct ib_sa_client sa_client;
static struct ib_client client;

static void port_work(struct work_struct *work)
{
	struct ipoib_port *port = container_of(work, struct ipoib_port, work);
	struct ipoib_dev *priv;
	bool event_seen;

	rtnl_lock();
	event_seen = atomic_xchg(&port->event_seen, false);
	list_for_each_entry(priv, &port->interfaces, port_link) {
		if (event_seen) {
			ipoib_refresh_address(priv);
			ipoib_report(priv, IPOIB_FACT_PORT);
		}
		ipoib_refresh_link(priv);
	}
	rtnl_unlock();
}

static void port_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct ipoib_port *port = container_of(handler, struct ipoib_port, events);

	switch (event->event) {
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_PORT_ERR:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_PKEY_CHANGE:
	case IB_EVENT_GID_CHANGE:
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
		if (event->element.port_num != port->num)
			break;
		atomic_set(&port->event_seen, true);
		ipoib_port_kick(port);
		break;
	default:
		break;
	}
}

static int read_limits(struct ipoib_port *port)
{
	struct ib_port_attr attr;
	int mtu, err;

	err = ib_query_port(port->ca, port->num, &attr);
	if (err)
		return err;
	mtu = ib_mtu_enum_to_int(attr.max_mtu);
	if (mtu < 0)
		return -EINVAL;
	port->datagram_mtu = mtu - IPOIB_ENCAP_LEN;
	port->send_sge = min_t(u32, port->ca->attrs.max_send_sge, IPOIB_MAX_SEND_SGE);
	port->max_message = attr.max_msg_sz;
	ipoib_conn_probe(port);
	return 0;
}

/* The first port of softibN is named ibN if that is free, in whatever order HCAs appear. */
static void prefer_name(struct net_device *dev, const struct ipoib_port *port)
{
	char name[IFNAMSIZ];
	u16 number;

	if (port->num != 1 || sscanf(dev_name(&port->ca->dev), "softib%hu", &number) != 1)
		return;
	snprintf(name, sizeof(name), "ib%u", number);
	if (!netdev_name_in_use(dev_net(dev), name))
		strscpy(dev->name, name, sizeof(dev->name));
}

static int add_parent(struct ipoib_port *port)
{
	struct net_device *dev;
	int err;

	dev = ipoib_netdev_alloc("ib%d", NET_NAME_UNKNOWN);
	if (!dev)
		return -ENOMEM;
	dev_net_set(dev, rdma_dev_net(port->ca));
	SET_NETDEV_DEV(dev, port->ca->dev.parent);
	dev->rtnl_link_ops = &ipoib_link_ops;
	dev->sysfs_groups[0] = &ipoib_sysfs_group;

	rtnl_lock();
	prefer_name(dev, port);
	err = ipoib_netdev_register(dev, port);
	if (err)
		free_netdev(dev);
	rtnl_unlock();
	return err;
}

static void remove_port(struct ipoib_port *port)
{
	ib_unregister_event_handler(&port->events);

	/* Children go first, since they point to the parent. Each takes itself off the list. */
	rtnl_lock();
	while (!list_empty(&port->interfaces))
		unregister_netdevice(list_last_entry(&port->interfaces, struct ipoib_dev,
						     port_link)->dev);
	rtnl_unlock();

	cancel_work_sync(&port->work);
	ib_dealloc_pd(port->pd);
	kfree(port);
}

static struct ipoib_port *add_port(struct ib_device *ca, u32 num)
{
	struct ipoib_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int err;

	if (!port)
		return ERR_PTR(-ENOMEM);
	port->ca = ca;
	port->num = num;
	port->sa = &sa_client;
	INIT_LIST_HEAD(&port->interfaces);
	INIT_WORK(&port->work, port_work);
	INIT_IB_EVENT_HANDLER(&port->events, ca, port_event);

	port->pd = ib_alloc_pd(ca, 0);
	if (IS_ERR(port->pd)) {
		err = PTR_ERR(port->pd);
		kfree(port);
		return ERR_PTR(err);
	}
	ib_register_event_handler(&port->events);
	err = read_limits(port);
	if (!err)
		err = add_parent(port);
	if (err) {
		remove_port(port);
		return ERR_PTR(err);
	}
	return port;
}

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
		port = add_port(ca, num);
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
			remove_port(ports[num]);
	kfree(ports);
}

struct search {
	const struct sockaddr *addr;
	struct net_device *owner;
};

static bool has_address(struct net_device *dev, const struct sockaddr *addr)
{
	const struct sockaddr_in6 *in6 = (const struct sockaddr_in6 *)addr;
	const struct sockaddr_in *in = (const struct sockaddr_in *)addr;
	struct in_device *in_dev = __in_dev_get_rcu(dev);

	if (addr->sa_family == AF_INET)
		return in_dev && inet_confirm_addr(dev_net(dev), in_dev, 0, in->sin_addr.s_addr,
						   RT_SCOPE_HOST);
	return IS_ENABLED(CONFIG_IPV6) && addr->sa_family == AF_INET6 &&
	       ipv6_chk_addr(dev_net(dev), &in6->sin6_addr, dev, true);
}

static int try_device(struct net_device *dev, struct netdev_nested_priv *walk)
{
	struct search *search = walk->data;

	if (!has_address(dev, search->addr))
		return 0;
	search->owner = dev;
	return 1;
}

/* Returns @dev or the device above it, such as a bond, that has @addr; or NULL. */
static struct net_device *address_owner(struct net_device *dev, const struct sockaddr *addr)
{
	struct search search = { .addr = addr };
	struct netdev_nested_priv walk = { .data = &search };

	if (addr && !try_device(dev, &walk))
		netdev_walk_all_upper_dev_rcu(dev, try_device, &walk);
	return search.owner;
}

static struct net_device *link_layer_master(struct net_device *dev)
{
	struct net_device *master = netdev_master_upper_dev_get_rcu(dev);

	return master && !netif_is_l3_master(master) ? master : dev;
}

static bool lookup_serves(const struct ipoib_dev *priv, u16 pkey, const union ib_gid *gid)
{
	union ib_gid own = ipoib_dev_gid(priv->dev);

	return READ_ONCE(priv->pkey) == (pkey | IPOIB_PKEY_FULL_MEMBER) &&
	       (!gid || !memcmp(gid, &own, sizeof(own)));
}

/*
 * Among the interfaces with @pkey and @gid, prefers the one that has @addr, and
 * otherwise takes the only one. @gid and @addr may be NULL. Returns a held
 * device, or NULL.
 */
static struct net_device *get_net_dev_by_params(struct ib_device *ca, u32 num, u16 pkey,
						const union ib_gid *gid,
						const struct sockaddr *addr, void *client_data)
{
	struct net_device *found = NULL, *candidate = NULL;
	unsigned int nr_candidates = 0;
	struct ipoib_port **ports = client_data;
	struct ipoib_dev *priv;

	if (!rdma_is_port_valid(ca, num) || !ports[num])
		return NULL;
	rcu_read_lock();
	list_for_each_entry_rcu(priv, &ports[num]->interfaces, port_link) {
		if (!lookup_serves(priv, pkey, gid))
			continue;
		found = address_owner(priv->dev, addr);
		if (found)
			break;
		candidate = priv->dev;
		nr_candidates++;
	}
	if (!found && nr_candidates == 1)
		found = link_layer_master(candidate);
	dev_hold(found);
	rcu_read_unlock();
	return found;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_adapter,
	.remove = remove_adapter,
	.get_net_dev_by_params = get_net_dev_by_params,
};

/* mlx5 sizes a send queue without LSO's headers, and only a power of two leaves them room. */
static void round_queue_size(unsigned int *size)
{
	*size = roundup_pow_of_two(clamp(*size, IPOIB_MIN_QUEUE_SIZE, IPOIB_MAX_QUEUE_SIZE));
}

static int __init ipoib_module_init(void)
{
	int err;

	round_queue_size(&ipoib_params.send_queue_size);
	round_queue_size(&ipoib_params.recv_queue_size);
	/* This comes first, so that a clash with the stock driver makes no interface. */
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
