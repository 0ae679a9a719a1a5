// SPDX-License-Identifier: GPL-2.0
/* The table of destinations, and the packets that wait for one to become reachable. */
#include <linux/rhashtable.h>

#include "dest.h"

#define MAX_DESTS		8192
#define MAX_HELD_PER_DEST	64
#define MAX_HELD		1024

static const struct rhashtable_params table_params = {
	.head_offset = offsetof(struct ipoib_dest, node),
	.key_offset = offsetof(struct ipoib_dest, addr),
	.key_len = sizeof(struct ipoib_addr),
	.automatic_shrinking = true,
};

int ipoib_dests_create(struct ipoib_dev *priv)
{
	INIT_LIST_HEAD(&priv->neighbours);
	INIT_LIST_HEAD(&priv->new_neighbours);
	INIT_LIST_HEAD(&priv->groups);
	INIT_LIST_HEAD(&priv->new_groups);
	__skb_queue_head_init(&priv->backlog);
	return rhashtable_init(&priv->dests, &table_params);
}

void ipoib_dests_destroy(struct ipoib_dev *priv)
{
	rhashtable_destroy(&priv->dests);
}

static unsigned long count_dests(const struct ipoib_dev *priv)
{
	return ipoib_counter(priv, IPOIB_NEIGHBOURS) + ipoib_counter(priv, IPOIB_GROUPS);
}

bool ipoib_dests_crowded(const struct ipoib_dev *priv)
{
	return count_dests(priv) > MAX_DESTS / 2;
}

/* The hash function needs @addr to be aligned to four bytes. */
struct ipoib_dest *ipoib_dest_find(struct ipoib_dev *priv, const struct ipoib_addr *addr)
{
	ipoib_assert_tx_locked(priv);
	return rhashtable_lookup_fast(&priv->dests, addr, table_params);
}

/* Enters @dest, which is zeroed, in the table and on @list, for the link work to find. */
int ipoib_dest_add(struct ipoib_dev *priv, struct ipoib_dest *dest, const struct ipoib_addr *addr,
		   struct list_head *list)
{
	int err;

	ipoib_assert_tx_locked(priv);

	if (count_dests(priv) >= MAX_DESTS)
		return -ENOSPC;
	dest->addr = *addr;
	dest->created = jiffies;
	dest->last_used = dest->created;
	__skb_queue_head_init(&dest->held);
	err = rhashtable_insert_fast(&priv->dests, &dest->node, table_params);
	if (err)
		return err;
	list_add_tail(&dest->link, list);
	ipoib_count(priv, ipoib_addr_is_multicast(addr) ? IPOIB_GROUPS : IPOIB_NEIGHBOURS);
	return 0;
}

/* Moves new destinations to a @list that the link work can walk without the lock. */
void ipoib_dests_adopt(struct ipoib_dev *priv, struct list_head *new, struct list_head *list)
{
	ipoib_tx_lock(priv);
	list_splice_tail_init(new, list);
	ipoib_tx_unlock(priv);
}

/* Keeps @skb until the link work has made @dest reachable or given up. */
void ipoib_dest_hold(struct ipoib_dev *priv, struct ipoib_dest *dest, struct sk_buff *skb)
{
	ipoib_assert_tx_locked(priv);

	if (skb_queue_len(&dest->held) >= MAX_HELD_PER_DEST || priv->nr_held >= MAX_HELD) {
		ipoib_tx_drop(priv, skb);
		return;
	}
	priv->nr_held++;
	__skb_queue_tail(&dest->held, skb);
	if (skb_queue_len(&dest->held) == 1)
		ipoib_kick(priv);
}

/* Moves the held packets to the backlog, which the link work sends before it ends. */
void ipoib_dest_release(struct ipoib_dev *priv, struct ipoib_dest *dest)
{
	ipoib_assert_tx_locked(priv);

	if (skb_queue_empty(&dest->held))
		return;
	skb_queue_splice_tail_init(&dest->held, &priv->backlog);
	/* Nothing new may overtake them, and the watchdog must not take this for a stall. */
	txq_trans_cond_update(ipoib_txq(priv));
	netif_tx_stop_queue(ipoib_txq(priv));
}

struct sk_buff *ipoib_backlog_next(struct ipoib_dev *priv)
{
	struct sk_buff *skb = __skb_dequeue(&priv->backlog);

	ipoib_assert_tx_locked(priv);
	if (skb)
		priv->nr_held--;
	return skb;
}

/* Gives @dest the caller's reference to @ah. If that is NULL, packets are held again. */
void ipoib_dest_set_ah(struct ipoib_dev *priv, struct ipoib_dest *dest, struct ipoib_ah *ah)
{
	struct ipoib_ah *old = dest->ah;

	ipoib_tx_lock(priv);
	dest->ah = ah;
	if (ah)
		ipoib_dest_release(priv, dest);
	ipoib_tx_unlock(priv);
	ipoib_ah_put(old);
}

void ipoib_dest_discard(struct ipoib_dev *priv, struct ipoib_dest *dest)
{
	struct sk_buff *skb;

	ipoib_tx_lock(priv);
	priv->nr_held -= skb_queue_len(&dest->held);
	while ((skb = __skb_dequeue(&dest->held)))
		ipoib_tx_drop(priv, skb);
	ipoib_tx_unlock(priv);
}

/* Hides @dest from the transmit routine. The packets that it held are routed again. */
void ipoib_dest_remove(struct ipoib_dev *priv, struct ipoib_dest *dest)
{
	ipoib_tx_lock(priv);
	rhashtable_remove_fast(&priv->dests, &dest->node, table_params);
	ipoib_dest_release(priv, dest);
	ipoib_tx_unlock(priv);

	list_del(&dest->link);
	ipoib_ah_put(dest->ah);
	ipoib_count_add(priv,
			ipoib_addr_is_multicast(&dest->addr) ? IPOIB_GROUPS : IPOIB_NEIGHBOURS, -1);
}

/* Tells whether @dest is idle. If not, the link work runs again when it could be. */
bool ipoib_dest_is_idle(struct ipoib_dev *priv, const struct ipoib_dest *dest)
{
	return skb_queue_empty_lockless(&dest->held) &&
	       ipoib_due(priv, READ_ONCE(dest->last_used) + ipoib_idle_timeout());
}
