// SPDX-License-Identifier: GPL-2.0
/* The network device, and what both its user and the subnet decide: mode, MTU and address. */
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <net/pkt_sched.h>

#include "ipoib.h"

/* Only the datagram QP stops a transmit queue, and congestion can hold it up for seconds. */
#define TX_TIMEOUT		(30 * HZ)
/* Even an unused channel costs a queueing discipline, and a used one 2 MiB or more. */
#define MAX_CHANNELS		16U
#define DEFAULT_CHANNELS	8U

/* Returns the largest MTU in the present mode, with the present broadcast group. */
static u32 mtu_limit(const struct ipoib_dev *priv)
{
	return priv->connected ? priv->port->connected_mtu : priv->group_mtu;
}

/* An MTU that the port could carry is accepted, and used as far as the broadcast group allows. */
static int ipoib_change_mtu(struct net_device *dev, int mtu)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	if (mtu > (priv->connected ? priv->port->connected_mtu : priv->port->datagram_mtu))
		return -EINVAL;
	priv->chosen_mtu = mtu == mtu_limit(priv) ? 0 : mtu;
	WRITE_ONCE(dev->mtu, min_t(u32, mtu, mtu_limit(priv)));
	return 0;
}

static int apply_mtu(struct ipoib_dev *priv)
{
	u32 chosen = priv->chosen_mtu;
	int err;

	err = dev_set_mtu(priv->dev, min_not_zero(chosen, mtu_limit(priv)));
	/* ipoib_change_mtu() has taken that for the user's choice. */
	priv->chosen_mtu = chosen;
	return err;
}

/* Follows the broadcast group. The MTU comes first, so that it is right when traffic starts. */
void ipoib_refresh_link(struct ipoib_dev *priv)
{
	u32 group_mtu = READ_ONCE(priv->ud.mtu);

	ASSERT_RTNL();

	if (!group_mtu) {
		netif_carrier_off(priv->dev);
		return;
	}
	priv->group_mtu = group_mtu;
	apply_mtu(priv);
	netif_carrier_on(priv->dev);
}

int ipoib_check_mode(const struct ipoib_port *port, u16 mode, struct netlink_ext_ack *extack)
{
	if (mode != IPOIB_MODE_DATAGRAM && mode != IPOIB_MODE_CONNECTED) {
		NL_SET_ERR_MSG_MOD(extack, "Mode must be datagram or connected");
		return -EINVAL;
	}
	if (mode == IPOIB_MODE_CONNECTED && !port->connected_mtu) {
		NL_SET_ERR_MSG_MOD(extack, "Connected mode is disabled or the HCA lacks it");
		return -EINVAL;
	}
	return 0;
}

/* Entering connected mode sets the largest MTU. Leaving it keeps a chosen one that fits. */
int ipoib_set_mode(struct ipoib_dev *priv, u16 mode, struct netlink_ext_ack *extack)
{
	bool connected = mode == IPOIB_MODE_CONNECTED;
	u32 chosen_mtu = priv->chosen_mtu;
	int err;

	ASSERT_RTNL();

	err = ipoib_check_mode(priv->port, mode, extack);
	if (err || connected == priv->connected)
		return err;

	WRITE_ONCE(priv->connected, connected);
	if (connected)
		priv->chosen_mtu = 0;
	err = apply_mtu(priv);
	if (err) {
		NL_SET_ERR_MSG_MOD(extack, "An upper device refuses this mode's MTU");
		WRITE_ONCE(priv->connected, !connected);
		priv->chosen_mtu = chosen_mtu;
	}
	netdev_update_features(priv->dev);
	ipoib_kick(priv);
	return err;
}

void ipoib_set_umcast(struct ipoib_dev *priv, bool umcast)
{
	ASSERT_RTNL();

	WRITE_ONCE(priv->umcast, umcast);
	ipoib_report(priv, IPOIB_FACT_GROUPS);
}

/* Returns whether the address has changed. The link work reads it under the list lock. */
static bool store_address(struct ipoib_dev *priv, const struct ipoib_addr *addr)
{
	if (!memcmp(priv->dev->dev_addr, addr, sizeof(*addr)))
		return false;
	netif_addr_lock_bh(priv->dev);
	dev_addr_set(priv->dev, (const u8 *)addr);
	netif_addr_unlock_bh(priv->dev);
	return true;
}

/* The user may choose an alias GUID. There is no carrier while the port lacks that GUID. */
static int ipoib_set_address(struct net_device *dev, void *sockaddr)
{
	const struct ipoib_addr *addr = sockaddr + offsetof(struct sockaddr, sa_data);
	union ib_gid gid = ipoib_addr_gid(addr);

	if (netif_running(dev))
		return -EBUSY;
	if (memcmp(addr, dev->dev_addr, sizeof(*addr) - sizeof(gid.global.interface_id)) ||
	    !gid.global.interface_id)
		return -EINVAL;
	store_address(netdev_priv(dev), addr);
	return 0;
}

static int wanted_address(const struct ipoib_dev *priv, struct ipoib_addr *addr)
{
	const struct ipoib_port *port = priv->port;
	const struct net_device *owner = priv->dev;
	union ib_gid gid;
	int err;

	err = rdma_query_gid(port->ca, port->num, 0, &gid);
	if (err)
		return err;
	if (owner->addr_assign_type != NET_ADDR_SET && priv->parent)
		owner = priv->parent->dev;
	if (owner->addr_assign_type == NET_ADDR_SET)
		gid.global.interface_id = ipoib_dev_gid(owner).global.interface_id;

	addr->flags = port->connected_mtu ? IPOIB_ADDR_CONNECTED : 0;
	put_unaligned_be24(priv->ud.qp.ib->qp_num, addr->qpn);
	memcpy(addr->gid, gid.raw, sizeof(addr->gid));
	return 0;
}

/* A parent serves the partition in the first entry of the port's table, whichever that is. */
static void refresh_pkey(struct ipoib_dev *priv)
{
	struct ipoib_addr *broadcast = (struct ipoib_addr *)priv->dev->broadcast;
	u16 pkey;

	if (!priv->parent && !ib_get_cached_pkey(priv->port->ca, priv->port->num, 0, &pkey) &&
	    (pkey & IPOIB_PKEY_PARTITION))
		WRITE_ONCE(priv->pkey, pkey | IPOIB_PKEY_FULL_MEMBER);
	/* A broadcast group that the user has chosen is kept, apart from its P_Key. */
	if (ipoib_addr_is_multicast(broadcast))
		ipoib_addr_set_group(broadcast, priv->pkey);
	else
		*broadcast = ipoib_broadcast_addr(priv->pkey);
}

/* systemd-networkd makes up a GUID for each child. One that the port lacks is ignored. */
static int ipoib_init_address(struct ipoib_dev *priv)
{
	struct ipoib_addr addr;
	int err;

	refresh_pkey(priv);
	err = wanted_address(priv, &addr);
	if (!err && !ipoib_port_has_gid(priv->port, ipoib_addr_gid(&addr))) {
		priv->dev->addr_assign_type = NET_ADDR_PERM;
		err = wanted_address(priv, &addr);
	}
	if (!err)
		store_address(priv, &addr);
	return err;
}

/* Follows the port's subnet prefix, GUID and P_Key table. */
void ipoib_refresh_address(struct ipoib_dev *priv)
{
	struct ipoib_addr addr;

	ASSERT_RTNL();

	refresh_pkey(priv);
	if (!wanted_address(priv, &addr) && store_address(priv, &addr))
		call_netdevice_notifiers(NETDEV_CHANGEADDR, priv->dev);
}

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

	priv->counters = __alloc_percpu(IPOIB_NR_COUNTERS * sizeof(long), sizeof(long));
	if (!priv->counters)
		return -ENOMEM;
	err = ipoib_link_create(priv);
	if (err)
		goto free_counters;
	err = ipoib_init_address(priv);
	if (err)
		goto destroy_link;
	/* ndo_get_iflink() may look at a child's parent until the child is freed. */
	if (priv->parent)
		dev_hold(priv->parent->dev);
	return 0;

destroy_link:
	ipoib_link_destroy(priv);
free_counters:
	free_percpu(priv->counters);
	return err;
}

static void ipoib_destructor(struct net_device *dev)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	free_percpu(priv->counters);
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
	netif_tx_start_all_queues(dev);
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

/* Adapters can segment TCP only into datagrams. */
static netdev_features_t ipoib_fix_features(struct net_device *dev, netdev_features_t features)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	return priv->connected ? features & ~NETIF_F_TSO : features;
}

static const struct ipoib_port *port_of(const struct net_device *dev)
{
	return ((const struct ipoib_dev *)netdev_priv(dev))->port;
}

static int ipoib_get_vf_config(struct net_device *dev, int vf, struct ifla_vf_info *info)
{
	int err = ib_get_vf_config(port_of(dev)->ca, vf, port_of(dev)->num, info);

	info->vf = vf;
	memcpy(info->mac, dev->dev_addr, dev->addr_len);
	return err;
}

static int ipoib_get_vf_stats(struct net_device *dev, int vf, struct ifla_vf_stats *stats)
{
	return ib_get_vf_stats(port_of(dev)->ca, vf, port_of(dev)->num, stats);
}

static int ipoib_set_vf_link_state(struct net_device *dev, int vf, int state)
{
	return ib_set_vf_link_state(port_of(dev)->ca, vf, port_of(dev)->num, state);
}

static int ipoib_get_vf_guid(struct net_device *dev, int vf, struct ifla_vf_guid *node_guid,
			     struct ifla_vf_guid *port_guid)
{
	return ib_get_vf_guid(port_of(dev)->ca, vf, port_of(dev)->num, node_guid, port_guid);
}

static int ipoib_set_vf_guid(struct net_device *dev, int vf, u64 guid, int type)
{
	return ib_set_vf_guid(port_of(dev)->ca, vf, port_of(dev)->num, guid, type);
}

static const struct net_device_ops netdev_ops = {
	.ndo_init = ipoib_init,
	.ndo_uninit = ipoib_uninit,
	.ndo_open = ipoib_open,
	.ndo_stop = ipoib_stop,
	.ndo_start_xmit = ipoib_xmit,
	.ndo_select_queue = ipoib_select_queue,
	.ndo_set_rx_mode = ipoib_set_rx_mode,
	.ndo_set_mac_address = ipoib_set_address,
	.ndo_change_mtu = ipoib_change_mtu,
	.ndo_fix_features = ipoib_fix_features,
	.ndo_tx_timeout = ipoib_tx_timeout,
	.ndo_get_stats64 = ipoib_get_stats64,
	.ndo_get_iflink = ipoib_get_iflink,
	.ndo_get_vf_config = ipoib_get_vf_config,
	.ndo_get_vf_stats = ipoib_get_vf_stats,
	.ndo_set_vf_link_state = ipoib_set_vf_link_state,
	.ndo_get_vf_guid = ipoib_get_vf_guid,
	.ndo_set_vf_guid = ipoib_set_vf_guid,
};

bool ipoib_netdev_is_ours(const struct net_device *dev)
{
	return dev->netdev_ops == &netdev_ops;
}

static void ipoib_setup(struct net_device *dev)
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

/* The port is not known yet, so the CPUs decide how many channels there can be. */
struct net_device *ipoib_netdev_alloc(const char *name, unsigned char name_assign_type)
{
	return alloc_netdev_mqs(sizeof(struct ipoib_dev), name, name_assign_type, ipoib_setup,
				1 + min(num_online_cpus(), MAX_CHANNELS), 1);
}

static u32 default_channels(const struct net_device *dev, const struct ipoib_port *port)
{
	u32 most = min(dev->num_tx_queues - 1, DEFAULT_CHANNELS);

	return port->connected_mtu ? clamp_t(u32, port->ca->num_comp_vectors, 1, most) : 0;
}

static netdev_features_t port_offloads(const struct ipoib_port *port)
{
	const struct ib_device_attr *attrs = &port->ca->attrs;
	netdev_features_t features = 0;

	/* Without gather the stack would copy each large packet into one high-order buffer. */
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
	priv->group_mtu = port->datagram_mtu;
	priv->sizes.channels = default_channels(dev, port);
	priv->sizes.rx = ipoib_params.recv_queue_size;
	priv->sizes.tx = ipoib_params.send_queue_size;
	dev->dev_port = port->num - 1;
	dev->dev_id = port->num - 1;
	dev->mtu = min_not_zero(priv->chosen_mtu, mtu_limit(priv));
	dev->hw_features = port_offloads(port);
	dev->features |= dev->hw_features;
	netif_set_tso_max_size(dev, min(dev->tso_max_size, port->max_message));
	netif_carrier_off(dev);

	err = netif_set_real_num_tx_queues(dev, 1 + priv->sizes.channels);
	if (!err)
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
