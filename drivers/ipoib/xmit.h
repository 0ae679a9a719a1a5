/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_XMIT_H
#define IPOIB_XMIT_H

#include "dev.h"

netdev_tx_t ipoib_xmit(struct sk_buff *skb, struct net_device *dev);
void ipoib_xmit_resume(struct ipoib_dev *priv);

/* pmtu.c */
void ipoib_pmtu_exceeded(struct ipoib_dev *priv, struct sk_buff *skb, u32 mtu);
void ipoib_pmtu_reconcile(struct ipoib_dev *priv);
void ipoib_pmtu_restore(struct ipoib_dev *priv);

#endif /* IPOIB_XMIT_H */
