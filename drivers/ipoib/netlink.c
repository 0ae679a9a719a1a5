// SPDX-License-Identifier: GPL-2.0
/* The rtnetlink kind "ipoib". Each request is checked whole before anything changes. */
#include "ipoib.h"

static const struct nla_policy policy[IFLA_IPOIB_MAX + 1] = {
	[IFLA_IPOIB_PKEY] = { .type = NLA_U16 },
	[IFLA_IPOIB_MODE] = { .type = NLA_U16 },
	[IFLA_IPOIB_UMCAST] = { .type = NLA_U16 },
};

static u16 get_or(struct nlattr *data[], int type, u16 otherwise)
{
	return data && data[type] ? nla_get_u16(data[type]) : otherwise;
}

static u16 current_mode(const struct ipoib_dev *priv)
{
	return priv->connected ? IPOIB_MODE_CONNECTED : IPOIB_MODE_DATAGRAM;
}

static struct ipoib_dev *find_parent(struct net *net, const struct nlattr *link,
				     struct netlink_ext_ack *extack)
{
	struct ipoib_dev *parent;
	struct net_device *dev;

	if (!link) {
		NL_SET_ERR_MSG_MOD(extack, "A P_Key child needs a parent link");
		return ERR_PTR(-EINVAL);
	}
	dev = __dev_get_by_index(net, nla_get_u32(link));
	if (!dev || !ipoib_netdev_is_ours(dev)) {
		NL_SET_ERR_MSG_MOD(extack, "The parent is not an IPoIB interface");
		return ERR_PTR(-ENODEV);
	}
	parent = netdev_priv(dev);
	if (parent->parent) {
		NL_SET_ERR_MSG_MOD(extack, "A P_Key child cannot have children");
		return ERR_PTR(-EINVAL);
	}
	return parent;
}

static int add_child(struct net *link_net, struct net_device *dev, struct nlattr *tb[],
		     struct nlattr *data[], struct netlink_ext_ack *extack)
{
	struct ipoib_dev *parent = find_parent(link_net, tb[IFLA_LINK], extack);
	u16 mode = get_or(data, IFLA_IPOIB_MODE, IPOIB_MODE_DATAGRAM);
	struct ipoib_dev *priv = netdev_priv(dev);
	int err;

	if (IS_ERR(parent))
		return PTR_ERR(parent);
	err = ipoib_check_mode(parent->port, mode, extack);
	if (err)
		return err;

	priv->connected = mode == IPOIB_MODE_CONNECTED;
	priv->umcast = get_or(data, IFLA_IPOIB_UMCAST, false);
	if (tb[IFLA_MTU])
		priv->chosen_mtu = nla_get_u32(tb[IFLA_MTU]);
	return ipoib_netdev_register_child(dev, parent, get_or(data, IFLA_IPOIB_PKEY, parent->pkey),
					   extack);
}

SOFTIB_DEFINE_NEWLINK(newlink, add_child)

static bool mtu_is_valid(const struct ipoib_port *port, u16 mode, u32 mtu)
{
	return mtu >= ETH_MIN_MTU &&
	       mtu <= (mode == IPOIB_MODE_CONNECTED ? port->connected_mtu : port->datagram_mtu);
}

static int netlink_changelink(struct net_device *dev, struct nlattr *tb[], struct nlattr *data[],
			      struct netlink_ext_ack *extack)
{
	struct ipoib_dev *priv = netdev_priv(dev);
	u16 mode = get_or(data, IFLA_IPOIB_MODE, current_mode(priv));
	int err;

	if ((get_or(data, IFLA_IPOIB_PKEY, priv->pkey) | IPOIB_PKEY_FULL_MEMBER) != priv->pkey) {
		NL_SET_ERR_MSG_MOD(extack, "The P_Key cannot be changed; add a child instead");
		return -EOPNOTSUPP;
	}
	/* The core applies any MTU after this, too late to refuse the whole request. */
	if (tb[IFLA_MTU] && !mtu_is_valid(priv->port, mode, nla_get_u32(tb[IFLA_MTU]))) {
		NL_SET_ERR_MSG_MOD(extack, "MTU is out of range for this mode");
		return -EINVAL;
	}
	err = ipoib_set_mode(priv, mode, extack);
	if (!err)
		ipoib_set_umcast(priv, get_or(data, IFLA_IPOIB_UMCAST, priv->umcast));
	return err;
}

/* A parent cannot be deleted. It is removed with its port. */
static void netlink_dellink(struct net_device *dev, struct list_head *head)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	if (priv->parent)
		unregister_netdevice_queue(dev, head);
}

static size_t get_size(const struct net_device *dev)
{
	return IFLA_IPOIB_MAX * nla_total_size(sizeof(u16));
}

static int fill_info(struct sk_buff *skb, const struct net_device *dev)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	if (nla_put_u16(skb, IFLA_IPOIB_PKEY, priv->pkey) ||
	    nla_put_u16(skb, IFLA_IPOIB_MODE, current_mode(priv)) ||
	    nla_put_u16(skb, IFLA_IPOIB_UMCAST, priv->umcast))
		return -EMSGSIZE;
	return 0;
}

static struct net *get_link_net(const struct net_device *dev)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	return dev_net(priv->parent ? priv->parent->dev : dev);
}

/* The number of transmit queues is the driver's choice, whatever a request asks for. */
static struct net_device *netlink_alloc(struct nlattr *tb[], const char *name,
					unsigned char name_assign_type, unsigned int nr_tx_queues,
					unsigned int nr_rx_queues)
{
	struct net_device *dev = ipoib_netdev_alloc(name, name_assign_type);

	return dev ? dev : ERR_PTR(-ENOMEM);
}

struct rtnl_link_ops ipoib_link_ops __read_mostly = {
	.kind = "ipoib",
	.netns_refund = true,
	.maxtype = IFLA_IPOIB_MAX,
	.policy = policy,
	.alloc = netlink_alloc,
	.newlink = newlink,
	.changelink = netlink_changelink,
	.dellink = netlink_dellink,
	.get_size = get_size,
	.fill_info = fill_info,
	.get_link_net = get_link_net,
};
