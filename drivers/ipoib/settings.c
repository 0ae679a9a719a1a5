// SPDX-License-Identifier: GPL-2.0
/* What RTNL protects and both the user and the subnet decide: mode, MTU, address, carrier. */
#include <linux/ipv6.h>
#include <linux/rtnetlink.h>

#include "settings.h"

/* The largest MTU in the given mode, with the present broadcast group. */
u32 ipoib_mtu_limit(const struct ipoib_dev *priv, bool connected)
{
	if (connected)
		return priv->port->connected_mtu;
	return READ_ONCE(priv->ud.mtu) ?: priv->port->datagram_mtu;
}

/* The core has checked @mtu against max_mtu. Choosing the limit means following it. */
int ipoib_change_mtu(struct net_device *dev, int mtu)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	priv->chosen_mtu = mtu == dev->max_mtu ? 0 : mtu;
	WRITE_ONCE(dev->mtu, mtu);
	return 0;
}

/* It follows the mode, because only the core's refusal of an MTU can carry a message. */
static void refresh_max_mtu(struct ipoib_dev *priv)
{
	priv->dev->max_mtu = ipoib_mtu_limit(priv, priv->connected);
}

static int apply_mtu(struct ipoib_dev *priv)
{
	u32 chosen = priv->chosen_mtu;
	int err;

	refresh_max_mtu(priv);
	err = dev_set_mtu(priv->dev, min_not_zero(chosen, priv->dev->max_mtu));
	/* That was not the user's choice. */
	priv->chosen_mtu = chosen;
	return err;
}

/* The stack raises a route's path MTU only if that was the interface's when the latter grew. */
static void forget_path_mtus(struct ipoib_dev *priv, u32 datagram_mtu)
{
	u32 chosen = priv->chosen_mtu;

	/* A smaller one would take IPv6 off the interface. */
	if (datagram_mtu >= IPV6_MIN_MTU && datagram_mtu < priv->dev->mtu)
		dev_set_mtu(priv->dev, datagram_mtu);
	priv->chosen_mtu = chosen;
}

/* Follows the broadcast group. The MTU comes first, so it is right when traffic starts. */
void ipoib_refresh_link(struct ipoib_dev *priv)
{
	u32 datagram_mtu = READ_ONCE(priv->ud.mtu);

	ASSERT_RTNL();

	if (datagram_mtu) {
		if (test_and_clear_bit(IPOIB_FACT_PMTU, &priv->facts))
			forget_path_mtus(priv, datagram_mtu);
		apply_mtu(priv);
		netif_carrier_on(priv->dev);
	} else {
		netif_carrier_off(priv->dev);
		refresh_max_mtu(priv);
	}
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

/* Connected mode brings its largest MTU. Datagram mode keeps a chosen one that fits. */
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
		refresh_max_mtu(priv);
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

/* Returns whether that was a change. The work reads the address under the list lock. */
static bool store_address(struct ipoib_dev *priv, const struct ipoib_addr *addr)
{
	if (!memcmp(priv->dev->dev_addr, addr, sizeof(*addr)))
		return false;
	netif_addr_lock_bh(priv->dev);
	dev_addr_set(priv->dev, (const u8 *)addr);
	netif_addr_unlock_bh(priv->dev);
	return true;
}

/* The user may choose the GUID, to take an alias. The link is down while the port lacks it. */
int ipoib_set_address(struct net_device *dev, void *sockaddr)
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
	/* The rest of the address is the user's choice, if it is a group's. */
	if (ipoib_addr_is_multicast(broadcast))
		ipoib_addr_set_group(broadcast, priv->pkey);
	else
		*broadcast = ipoib_broadcast_addr(priv->pkey);
}

/* systemd-networkd makes up a GUID for each child. One that the port lacks is ignored. */
int ipoib_init_address(struct ipoib_dev *priv)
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
