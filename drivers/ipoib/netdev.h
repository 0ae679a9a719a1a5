/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_NETDEV_H
#define IPOIB_NETDEV_H

#include "dev.h"

void ipoib_netdev_setup(struct net_device *dev);
bool ipoib_netdev_is_ours(const struct net_device *dev);
int ipoib_netdev_register(struct net_device *dev, struct ipoib_port *port);
int ipoib_netdev_register_child(struct net_device *dev, struct ipoib_dev *parent, u16 pkey,
				struct netlink_ext_ack *extack);

/* ethtool.c */
extern const struct ethtool_ops ipoib_ethtool_ops;

/* netlink.c */
extern struct rtnl_link_ops ipoib_link_ops;

/* sysfs.c */
extern const struct attribute_group ipoib_sysfs_group;

/* debugfs.c */
void ipoib_debugfs_init(void);
void ipoib_debugfs_exit(void);

#endif /* IPOIB_NETDEV_H */
