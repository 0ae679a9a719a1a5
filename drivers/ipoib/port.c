// SPDX-License-Identifier: GPL-2.0
/* An adapter's port: its parent interface, its events, and the work that needs RTNL. */
#include <linux/rtnetlink.h>

#include "conn_rx.h"
#include "netdev.h"
#include "port.h"
#include "settings.h"
#include "tx_ring.h"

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
	ipoib_conn_rx_probe(port);
	return 0;
}

/* softibN gets ibN where that is free, so also when it returns from another namespace. */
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

	dev = alloc_netdev(sizeof(struct ipoib_dev), "ib%d", NET_NAME_UNKNOWN, ipoib_netdev_setup);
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

/* Returns an ERR_PTR() on failure. */
struct ipoib_port *ipoib_port_add(struct ib_device *ca, u32 num, struct ib_sa_client *sa)
{
	struct ipoib_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int err;

	if (!port)
		return ERR_PTR(-ENOMEM);
	port->ca = ca;
	port->num = num;
	port->sa = sa;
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
	err = read_limits(port) ?: add_parent(port);
	if (err) {
		ipoib_port_remove(port);
		return ERR_PTR(err);
	}
	return port;
}

void ipoib_port_remove(struct ipoib_port *port)
{
	ib_unregister_event_handler(&port->events);

	/* Children first, since they point to the parent. Each takes itself off the list. */
	rtnl_lock();
	while (!list_empty(&port->interfaces))
		unregister_netdevice(list_last_entry(&port->interfaces, struct ipoib_dev,
						     port_link)->dev);
	rtnl_unlock();

	cancel_work_sync(&port->work);
	ib_dealloc_pd(port->pd);
	kfree(port);
}
