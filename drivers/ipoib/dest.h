/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_DEST_H
#define IPOIB_DEST_H

#include "ah.h"
#include "dev.h"

/* A link-layer address that we send to: the common part of a neighbour and a group. */
struct ipoib_dest {
	struct rhash_head node;
	struct ipoib_addr addr __aligned(4);
	struct list_head link;
	/* Under the transmit lock. */
	struct ipoib_ah *ah;		/* NULL until the SA has answered */
	struct sk_buff_head held;
	unsigned long last_used;
	unsigned long created;
};

int ipoib_dests_create(struct ipoib_dev *priv);
void ipoib_dests_destroy(struct ipoib_dev *priv);

/* With the transmit lock held. */
struct ipoib_dest *ipoib_dest_find(struct ipoib_dev *priv, const struct ipoib_addr *addr);
int ipoib_dest_add(struct ipoib_dev *priv, struct ipoib_dest *dest, const struct ipoib_addr *addr,
		   struct list_head *list);
void ipoib_dest_hold(struct ipoib_dev *priv, struct ipoib_dest *dest, struct sk_buff *skb);
void ipoib_dest_release(struct ipoib_dev *priv, struct ipoib_dest *dest);
struct sk_buff *ipoib_backlog_next(struct ipoib_dev *priv);

/* For the work. These take the transmit lock. */
void ipoib_dests_adopt(struct ipoib_dev *priv, struct list_head *new, struct list_head *list);
void ipoib_dest_set_ah(struct ipoib_dev *priv, struct ipoib_dest *dest, struct ipoib_ah *ah);
void ipoib_dest_discard(struct ipoib_dev *priv, struct ipoib_dest *dest);
void ipoib_dest_remove(struct ipoib_dev *priv, struct ipoib_dest *dest);
bool ipoib_dests_crowded(const struct ipoib_dev *priv);
bool ipoib_dest_is_idle(struct ipoib_dev *priv, const struct ipoib_dest *dest);

#endif /* IPOIB_DEST_H */
