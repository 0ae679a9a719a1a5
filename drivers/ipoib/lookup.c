// SPDX-License-Identifier: GPL-2.0
/* Tells rdma_cm which network device an incoming connection request is meant for. */
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "port.h"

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
struct net_device *ipoib_lookup(struct ipoib_port *port, u16 pkey, const union ib_gid *gid,
				const struct sockaddr *addr)
{
	struct net_device *found = NULL, *candidate = NULL;
	unsigned int nr_candidates = 0;
	struct ipoib_dev *priv;

	rcu_read_lock();
	list_for_each_entry_rcu(priv, &port->interfaces, port_link) {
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
