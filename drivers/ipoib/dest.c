// SPDX-License-Identifier: GPL-2.0
/* The table of destinations, and the packets that wait for one to become reachable. */
#include <linux/rhashtable.h>

#include "dest.h"

#define MAX_DESTS		8192
#define MAX_HELD_PER_DEST	64
#define MAX_HELD		1024
/* A destination may hold this many even if dead peers have used up MAX_HELD. */
#define MIN_HELD_PER_DEST	3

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
	return rhashtable_init(&priv->dests, &table_params);
}

void ipoib_dests_destroy(struct ipoib_dev *priv)
{
	rhashtable_destroy(&priv->dests);
}

static unsigned int count_dests(const struct ipoib_dev *priv)
{
	return atomic_read(&priv->dests.nelems);
}

bool ipoib_dests_crowded(const struct ipoib_dev *priv)
{
	return count_dests(priv) > MAX_DESTS / 2;
}

/* Makes a neighbour without a path or a send-only group, for the link work to find. */
static struct ipoib_dest *create_dest(struct ipoib_dev *priv, const struct ipoib_addr *addr)
{
	bool multicast = ipoib_addr_is_multicast(addr);
	struct ipoib_dest *dest;

	lockdep_assert_held(&priv->lock);

	if (count_dests(priv) >= MAX_DESTS)
		return NULL;
	dest = kzalloc(multicast ? sizeof(struct ipoib_group) : sizeof(struct ipoib_neigh),
		       GFP_ATOMIC | __GFP_NOWARN);
	if (!dest)
		return NULL;
	dest->addr = *addr;
	dest->created = jiffies;
	dest->last_used = dest->created;
	spin_lock_init(&dest->lock);
	__skb_queue_head_init(&dest->held);
	if (rhashtable_insert_fast(&priv->dests, &dest->node, table_params)) {
		kfree(dest);
		return NULL;
	}
	list_add_tail(&dest->link, multicast ? &priv->new_groups : &priv->new_neighbours);
	ipoib_count(priv, multicast ? IPOIB_GROUPS : IPOIB_NEIGHBOURS);
	ipoib_kick(priv);
	return dest;
}

/* Finds or makes the destination @addr, or returns NULL. Only the link work needs no RCU. */
struct ipoib_dest *ipoib_dest_get(struct ipoib_dev *priv, const struct ipoib_addr *addr)
{
	/* The hash function needs this alignment. */
	struct ipoib_addr key __aligned(4) = *addr;
	struct ipoib_dest *dest;

	if (ipoib_addr_is_multicast(&key))
		ipoib_addr_set_group(&key, priv->identity.pkey);
	dest = rhashtable_lookup_fast(&priv->dests, &key, table_params);
	if (likely(dest))
		return dest;

	spin_lock_bh(&priv->lock);
	dest = rhashtable_lookup_fast(&priv->dests, &key, table_params);
	if (!dest)
		dest = create_dest(priv, &key);
	spin_unlock_bh(&priv->lock);
	return dest;
}

/* Moves new destinations to a @list that the link work can walk without the lock. */
void ipoib_dests_adopt(struct ipoib_dev *priv, struct list_head *new, struct list_head *list)
{
	spin_lock_bh(&priv->lock);
	list_splice_tail_init(new, list);
	spin_unlock_bh(&priv->lock);
}

/* Keeps @skb until the link work has made @dest reachable or given up. */
void ipoib_dest_hold(struct ipoib_dev *priv, struct ipoib_dest *dest, struct sk_buff *skb)
{
	u32 held = skb_queue_len(&dest->held);

	lockdep_assert_held(&dest->lock);

	if (dest->removed || held >= MAX_HELD_PER_DEST ||
	    (held >= MIN_HELD_PER_DEST && atomic_read(&priv->nr_held) >= MAX_HELD)) {
		ipoib_tx_drop(priv, skb);
		return;
	}
	atomic_inc(&priv->nr_held);
	__skb_queue_tail(&dest->held, skb);
	if (!held)
		ipoib_kick(priv);
}

void ipoib_dest_discard(struct ipoib_dev *priv, struct ipoib_dest *dest)
{
	struct sk_buff *skb;

	spin_lock_bh(&dest->lock);
	atomic_sub(skb_queue_len(&dest->held), &priv->nr_held);
	while ((skb = __skb_dequeue(&dest->held)))
		ipoib_tx_drop(priv, skb);
	spin_unlock_bh(&dest->lock);
}

/* Ends all sending to @dest, which the caller then frees after a grace period. */
void ipoib_dest_remove(struct ipoib_dev *priv, struct ipoib_dest *dest)
{
	struct ipoib_ah *ah = dest->ah;

	rhashtable_remove_fast(&priv->dests, &dest->node, table_params);
	spin_lock_bh(&dest->lock);
	dest->removed = true;
	dest->ah = NULL;
	spin_unlock_bh(&dest->lock);

	ipoib_dest_discard(priv, dest);
	list_del(&dest->link);
	ipoib_ah_put(ah);
	ipoib_count_add(priv,
			ipoib_addr_is_multicast(&dest->addr) ? IPOIB_GROUPS : IPOIB_NEIGHBOURS, -1);
}

/* Tells whether @dest is idle. If not, the link work runs again when it could be. */
bool ipoib_dest_is_idle(struct ipoib_dev *priv, const struct ipoib_dest *dest)
{
	return skb_queue_empty_lockless(&dest->held) &&
	       ipoib_due(priv, READ_ONCE(dest->last_used) + ipoib_idle_timeout());
}
