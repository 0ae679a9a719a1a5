// SPDX-License-Identifier: GPL-2.0
/* The rtnetlink kind "ipoib". Each request is checked whole before anything changes. */
#include "netdev.h"
#include "settings.h"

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

static int check_mode_and_mtu(const struct ipoib_dev *priv, u16 mode, const struct nlattr *mtu,
			      struct netlink_ext_ack *extack)
{
	int err = ipoib_check_mode(priv->port, mode, extack);

	if (err || !mtu)
		return err;
	if (nla_get_u32(mtu) < ETH_MIN_MTU ||
	    nla_get_u32(mtu) > ipoib_mtu_limit(priv, mode == IPOIB_MODE_CONNECTED)) {
		NL_SET_ERR_MSG_MOD(extack, "MTU is out of range for this mode");
		return -EINVAL;
	}
	return 0;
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
	priv->port = parent->port;
	err = check_mode_and_mtu(priv, mode, tb[IFLA_MTU], extack);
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

/* The core applies any MTU afterwards, when it would be too late to keep the mode. */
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
	err = check_mode_and_mtu(priv, mode, tb[IFLA_MTU], extack) ?:
	      ipoib_set_mode(priv, mode, extack);
	if (!err)
		ipoib_set_umcast(priv, get_or(data, IFLA_IPOIB_UMCAST, priv->umcast));
	return err;
}

/* A parent goes only with its port. */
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

	return nla_put_u16(skb, IFLA_IPOIB_PKEY, priv->pkey) ?:
	       nla_put_u16(skb, IFLA_IPOIB_MODE, current_mode(priv)) ?:
	       nla_put_u16(skb, IFLA_IPOIB_UMCAST, priv->umcast);
}

static struct net *get_link_net(const struct net_device *dev)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	return dev_net(priv->parent ? priv->parent->dev : dev);
}

/* There is one transmit lock, whatever number of queues a request names. */
static struct net_device *netlink_alloc(struct nlattr *tb[], const char *name,
					unsigned char name_assign_type, unsigned int nr_tx_queues,
					unsigned int nr_rx_queues)
{
	return alloc_netdev(sizeof(struct ipoib_dev), name, name_assign_type, ipoib_netdev_setup) ?:
	       ERR_PTR(-ENOMEM);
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
