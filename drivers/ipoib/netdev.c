// SPDX-License-Identifier: GPL-2.0
/* The network device. */
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <net/pkt_sched.h>

#include "link.h"
#include "netdev.h"
#include "params.h"
#include "settings.h"
#include "xmit.h"

/* Longer than a connection to a dead peer takes to fail and return its slots. */
#define TX_TIMEOUT (30 * HZ)

static int create_header(struct sk_buff *skb, struct net_device *dev, unsigned short type,
			 const void *daddr, const void *saddr, unsigned int len)
{
	struct ipoib_link_header *header = skb_push(skb, sizeof(*header));

	*header = (struct ipoib_link_header){ .encap.proto = htons(type) };
	if (!daddr)
		return -(int)sizeof(*header);
	memcpy(&header->dest, daddr, sizeof(header->dest));
	return sizeof(*header);
}

static const struct header_ops header_ops = {
	.create = create_header,
};

static int ipoib_init(struct net_device *dev)
{
	struct ipoib_dev *priv = netdev_priv(dev);
	int err;

	err = ipoib_link_create(priv);
	if (err)
		return err;
	err = ipoib_init_address(priv);
	if (err) {
		ipoib_link_destroy(priv);
		return err;
	}
	/* A child may be asked for its parent until it is freed. */
	if (priv->parent)
		dev_hold(priv->parent->dev);
	return 0;
}

static void ipoib_destructor(struct net_device *dev)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	if (priv->parent)
		dev_put(priv->parent->dev);
}

static void ipoib_uninit(struct net_device *dev)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	list_del_rcu(&priv->port_link);
	ipoib_link_destroy(priv);
}

/* Children go up and down with their parent, as they do under ib_ipoib. */
static void set_children_up(struct ipoib_dev *priv, bool up)
{
	struct ipoib_dev *child;

	list_for_each_entry(child, &priv->port->interfaces, port_link) {
		if (child->parent != priv)
			continue;
		if (up)
			dev_open(child->dev, NULL);
		else
			dev_close(child->dev);
	}
}

static int ipoib_open(struct net_device *dev)
{
	struct ipoib_dev *priv = netdev_priv(dev);
	int err;

	ipoib_refresh_address(priv);
	netif_start_queue(dev);
	err = ipoib_link_start(priv);
	if (err)
		return err;
	set_children_up(priv, true);
	return 0;
}

static int ipoib_stop(struct net_device *dev)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	set_children_up(priv, false);
	ipoib_link_stop(priv);
	ipoib_refresh_link(priv);
	return 0;
}

static void ipoib_set_rx_mode(struct net_device *dev)
{
	ipoib_report(netdev_priv(dev), IPOIB_FACT_GROUPS);
}

static void ipoib_tx_timeout(struct net_device *dev, unsigned int queue)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	ipoib_qp_fail(&priv->ud.qp);
}

static void ipoib_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	stats->rx_packets = ipoib_counter(priv, IPOIB_RX_PACKETS);
	stats->tx_packets = ipoib_counter(priv, IPOIB_TX_PACKETS);
	stats->rx_bytes = ipoib_counter(priv, IPOIB_RX_BYTES);
	stats->tx_bytes = ipoib_counter(priv, IPOIB_TX_BYTES);
	stats->rx_errors = ipoib_counter(priv, IPOIB_RX_ERRORS);
	stats->tx_errors = ipoib_counter(priv, IPOIB_TX_ERRORS);
	stats->rx_dropped = ipoib_counter(priv, IPOIB_RX_DROPPED);
	stats->tx_dropped = ipoib_counter(priv, IPOIB_TX_DROPPED);
	stats->multicast = ipoib_counter(priv, IPOIB_RX_MULTICAST);
}

static int ipoib_get_iflink(const struct net_device *dev)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	return READ_ONCE((priv->parent ? priv->parent->dev : dev)->ifindex);
}

/* Adapters segment only datagrams. */
static netdev_features_t ipoib_fix_features(struct net_device *dev, netdev_features_t features)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	return priv->connected ? features & ~NETIF_F_TSO : features;
}

static const struct net_device_ops netdev_ops = {
	.ndo_init = ipoib_init,
	.ndo_uninit = ipoib_uninit,
	.ndo_open = ipoib_open,
	.ndo_stop = ipoib_stop,
	.ndo_start_xmit = ipoib_xmit,
	.ndo_set_rx_mode = ipoib_set_rx_mode,
	.ndo_set_mac_address = ipoib_set_address,
	.ndo_change_mtu = ipoib_change_mtu,
	.ndo_fix_features = ipoib_fix_features,
	.ndo_tx_timeout = ipoib_tx_timeout,
	.ndo_get_stats64 = ipoib_get_stats64,
	.ndo_get_iflink = ipoib_get_iflink,
};

bool ipoib_netdev_is_ours(const struct net_device *dev)
{
	return dev->netdev_ops == &netdev_ops;
}

void ipoib_netdev_setup(struct net_device *dev)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	priv->dev = dev;
	priv->pkey = IB_DEFAULT_PKEY_FULL;
	INIT_LIST_HEAD(&priv->port_link);

	dev->netdev_ops = &netdev_ops;
	dev->header_ops = &header_ops;
	dev->ethtool_ops = &ipoib_ethtool_ops;
	dev->needs_free_netdev = true;
	dev->priv_destructor = ipoib_destructor;
	dev->type = ARPHRD_INFINIBAND;
	dev->addr_len = INFINIBAND_ALEN;
	dev->hard_header_len = IPOIB_LINK_HEADER_LEN;
	dev->min_mtu = ETH_MIN_MTU;
	dev->max_mtu = IPOIB_CONNECTED_MTU;
	dev->flags = IFF_BROADCAST | IFF_MULTICAST;
	dev->features = NETIF_F_HIGHDMA | NETIF_F_VLAN_CHALLENGED;
	dev->tx_queue_len = max_t(u32, 2 * ipoib_params.send_queue_size, DEFAULT_TX_QUEUE_LEN);
	dev->watchdog_timeo = TX_TIMEOUT;
	/* A packet that is too large for its next hop needs its route again. */
	netif_keep_dst(dev);
}

static netdev_features_t port_offloads(const struct ipoib_port *port)
{
	const struct ib_device_attr *attrs = &port->ca->attrs;
	netdev_features_t features = 0;

	/* Without it the stack would copy each large packet into one high-order buffer. */
	if (port->send_sge > 1)
		features |= NETIF_F_SG;
	if (!(attrs->device_cap_flags & IB_DEVICE_UD_IP_CSUM))
		return features;
	features |= NETIF_F_RXCSUM;
	/* mlx5 ignores a request for a checksum unless the QP was made for LSO. */
	if (attrs->kernel_cap_flags & IBK_UD_TSO)
		features |= NETIF_F_IP_CSUM | NETIF_F_TSO;
	return features;
}

/* On failure the caller frees @dev. */
int ipoib_netdev_register(struct net_device *dev, struct ipoib_port *port)
{
	struct ipoib_dev *priv = netdev_priv(dev);
	int err;

	ASSERT_RTNL();

	priv->port = port;
	dev->dev_port = port->num - 1;
	dev->dev_id = port->num - 1;
	dev->max_mtu = ipoib_mtu_limit(priv, priv->connected);
	dev->mtu = priv->chosen_mtu ?: dev->max_mtu;
	dev->hw_features = port_offloads(port);
	dev->features |= dev->hw_features;
	netif_set_tso_max_size(dev, min(dev->tso_max_size, port->max_message));
	netif_carrier_off(dev);

	err = register_netdevice(dev);
	if (!err)
		list_add_tail_rcu(&priv->port_link, &port->interfaces);
	return err;
}

/* On failure the caller frees @dev. */
int ipoib_netdev_register_child(struct net_device *dev, struct ipoib_dev *parent, u16 pkey,
				struct netlink_ext_ack *extack)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	if (!(pkey & IPOIB_PKEY_PARTITION)) {
		NL_SET_ERR_MSG_MOD(extack, "P_Keys 0x0000 and 0x8000 name no partition");
		return -EINVAL;
	}
	priv->parent = parent;
	priv->pkey = pkey | IPOIB_PKEY_FULL_MEMBER;
	dev->rtnl_link_ops = parent->dev->rtnl_link_ops;
	dev->sysfs_groups[0] = parent->dev->sysfs_groups[0];
	return ipoib_netdev_register(dev, parent->port);
}
