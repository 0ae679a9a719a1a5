// SPDX-License-Identifier: GPL-2.0
/*
 * An interface's life on the fabric: the link work, which brings what exists into
 * line with what is wanted.
 *
 * Recovery has three grades. While the interface keeps its identity, an event only
 * has paths checked and joins repeated, under running traffic. A loss of the link,
 * or a failure of the datagram QP, keeps only the connections that peers opened.
 * A new identity starts everything afresh.
 */
#include <linux/rtnetlink.h>

#include "dest.h"

#define RETRY_DELAY	(HZ / 2)
#define NEVER		(MAX_JIFFY_OFFSET / 2)

enum port_state {
	PORT_READY,
	PORT_DOWN,
	PORT_EXCLUDED,		/* it lacks the interface's P_Key or GID */
	PORT_UNREADABLE,	/* the only state whose end brings no event */
};

static enum port_state read_identity(struct ipoib_dev *priv, struct ipoib_identity *identity)
{
	struct ipoib_port *port = priv->port;
	struct ib_port_attr attr;

	memset(identity, 0, sizeof(*identity));
	if (ib_query_port(port->ca, port->num, &attr))
		return PORT_UNREADABLE;
	identity->lid = attr.lid;
	identity->pkey = READ_ONCE(priv->pkey);
	if (attr.state != IB_PORT_ACTIVE)
		return PORT_DOWN;
	if (ib_find_cached_pkey(port->ca, port->num, identity->pkey, &identity->pkey_index))
		return PORT_EXCLUDED;

	netif_addr_lock_bh(priv->dev);
	identity->gid = ipoib_dev_gid(priv->dev);
	netif_addr_unlock_bh(priv->dev);
	identity->broadcast = ipoib_addr_gid((const struct ipoib_addr *)priv->dev->broadcast);
	return ipoib_port_has_gid(port, identity->gid) ? PORT_READY : PORT_EXCLUDED;
}

static int go_online(struct ipoib_dev *priv, const struct ipoib_identity *identity)
{
	int err;

	priv->identity = *identity;
	err = ipoib_datagram_start(priv);
	if (err)
		return err;
	WRITE_ONCE(priv->online, true);
	set_bit(IPOIB_FACT_GROUPS, &priv->facts);
	return 0;
}

static void go_offline(struct ipoib_dev *priv)
{
	if (!priv->online)
		return;
	WRITE_ONCE(priv->online, false);
	ipoib_datagram_disable(priv);
	ipoib_neighs_flush(priv);
	ipoib_groups_flush(priv);
	ipoib_datagram_stop(priv);
}

static void look_at_port_later(struct ipoib_dev *priv)
{
	set_bit(IPOIB_FACT_PORT, &priv->facts);
	ipoib_run_by(priv, jiffies + RETRY_DELAY);
}

static void follow_port(struct ipoib_dev *priv)
{
	struct ipoib_identity identity;
	enum port_state state = read_identity(priv, &identity);
	bool same = state == PORT_READY && !memcmp(&identity, &priv->identity, sizeof(identity));

	if (same && priv->online) {
		ipoib_neighs_distrust(priv);
		ipoib_groups_hurry(priv);
		return;
	}
	go_offline(priv);
	/* While the link is down we keep accepted connections: their peers cannot be told. */
	if (!same && state != PORT_DOWN)
		ipoib_conn_rx_flush(priv);
	if (state == PORT_UNREADABLE || (state == PORT_READY && go_online(priv, &identity)))
		look_at_port_later(priv);
}

static void link_reconcile(struct work_struct *work)
{
	struct ipoib_dev *priv = container_of(to_delayed_work(work), struct ipoib_dev, work);
	unsigned long never = jiffies + NEVER;

	/* Pairs with the store in resume_work(). */
	if (!smp_load_acquire(&priv->running))
		return;
	priv->next_run = never;

	if (priv->online && READ_ONCE(priv->ud.qp.failed)) {
		ipoib_count(priv, IPOIB_LINK_RESETS);
		go_offline(priv);
		look_at_port_later(priv);
	} else if (test_and_clear_bit(IPOIB_FACT_PORT, &priv->facts)) {
		follow_port(priv);
	}

	if (priv->online) {
		ipoib_groups_reconcile(priv);
		ipoib_neighs_reconcile(priv);
	}
	ipoib_conn_rx_reconcile(priv);
	ipoib_oversize_reconcile(priv);

	/* If a kick has queued the work meanwhile, this does not delay it. */
	if (priv->next_run != never)
		queue_delayed_work(system_dfl_wq, &priv->work,
				   max_t(long, priv->next_run - jiffies, 0));
}

/* Returns whether the link work was running. Until it is again, the caller stands in for it. */
static bool pause_work(struct ipoib_dev *priv)
{
	bool running = priv->running;

	ASSERT_RTNL();

	WRITE_ONCE(priv->running, false);
	cancel_delayed_work_sync(&priv->work);
	return running;
}

static void resume_work(struct ipoib_dev *priv, bool running)
{
	/* A callback may have queued the work already, and it must see the caller's changes. */
	smp_store_release(&priv->running, running);
	ipoib_kick(priv);
}

int ipoib_link_start(struct ipoib_dev *priv)
{
	int err;

	ASSERT_RTNL();

	err = ipoib_conn_rx_listen(priv);
	if (err)
		return err;
	set_bit(IPOIB_FACT_PORT, &priv->facts);
	resume_work(priv, true);
	return 0;
}

void ipoib_link_stop(struct ipoib_dev *priv)
{
	pause_work(priv);
	ipoib_conn_rx_unlisten(priv);
	go_offline(priv);
	skb_queue_purge(&priv->oversize);
}

/* Replaces all connections and rings. Paths, groups and the carrier stay, so it needs no SA. */
int ipoib_link_resize(struct ipoib_dev *priv, const struct ipoib_sizes *sizes)
{
	bool running = pause_work(priv);
	u32 mtu = priv->ud.mtu;
	int err;

	ipoib_datagram_disable(priv);
	ipoib_neighs_disconnect(priv);
	ipoib_conn_rx_flush(priv);
	ipoib_datagram_stop(priv);

	err = netif_set_real_num_tx_queues(priv->dev, 1 + sizes->channels);
	if (!err) {
		priv->sizes = *sizes;
		memset(priv->channel_of, IPOIB_DATAGRAM_CHANNEL, sizeof(priv->channel_of));
	}

	/* If the datagram QP does not start, the link work keeps trying. */
	if (priv->online && (ipoib_datagram_start(priv) ||
			     (mtu && ipoib_datagram_enable(priv, priv->ud.qkey, mtu))))
		ipoib_qp_fail(&priv->ud.qp);
	resume_work(priv, running);
	return err;
}

/* Like ib_ipoib, this succeeds on an adapter without moderation, where it has no effect. */
int ipoib_link_moderate(struct ipoib_dev *priv, u16 frames, u16 usecs)
{
	bool running = pause_work(priv);
	struct ipoib_channel *channel;
	int err = 0;

	ipoib_for_each_channel(channel, priv)
		if (channel->cq && !err)
			err = rdma_set_cq_moderation(channel->cq, frames, usecs);
	if (err == -EOPNOTSUPP)
		err = 0;
	if (!err) {
		priv->coalesce_frames = frames;
		priv->coalesce_usecs = usecs;
	}
	resume_work(priv, running);
	return err;
}

/* Makes what lasts as long as the interface. */
int ipoib_link_create(struct ipoib_dev *priv)
{
	int err;

	INIT_DELAYED_WORK(&priv->work, link_reconcile);
	spin_lock_init(&priv->lock);
	skb_queue_head_init(&priv->oversize);
	spin_lock_init(&priv->listener.lock);
	INIT_LIST_HEAD(&priv->listener.requests);
	INIT_LIST_HEAD(&priv->listener.accepted);
	err = ipoib_dests_create(priv);
	if (err)
		return err;
	err = ipoib_channels_create(priv);
	if (err)
		goto destroy_dests;
	err = ipoib_datagram_create(priv);
	if (err)
		goto destroy_channels;
	return 0;

destroy_channels:
	ipoib_channels_destroy(priv);
destroy_dests:
	ipoib_dests_destroy(priv);
	return err;
}

void ipoib_link_destroy(struct ipoib_dev *priv)
{
	ib_destroy_qp(priv->ud.qp.ib);
	ipoib_channels_destroy(priv);
	/* Callbacks may have kicked the link work while their sources were being removed. */
	cancel_delayed_work_sync(&priv->work);
	ipoib_dests_destroy(priv);
}
