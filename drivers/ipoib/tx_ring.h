/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_TX_RING_H
#define IPOIB_TX_RING_H

#include "ah.h"
#include "dev.h"

#define IPOIB_MAX_SEND_SGE (1 + MAX_SKB_FRAGS)

int ipoib_tx_ring_create(struct ipoib_dev *priv);
void ipoib_tx_ring_destroy(struct ipoib_dev *priv);
void ipoib_tx_ring_set_caps(const struct ipoib_dev *priv, struct ib_qp_cap *cap);
void ipoib_tx_datagram(struct ipoib_dev *priv, struct sk_buff *skb, struct ipoib_ah *ah, u32 qpn);
void ipoib_tx_connected(struct ipoib_qp *qp, struct sk_buff *skb);
void ipoib_tx_reclaim(struct ipoib_qp *qp);
void ipoib_tx_ring_watch(struct ipoib_dev *priv);
bool ipoib_tx_is_blocked_by(const struct ipoib_qp *qp);

static inline bool ipoib_tx_has_room(const struct ipoib_dev *priv)
{
	return !llist_empty(&priv->tx.free);
}

#endif /* IPOIB_TX_RING_H */
