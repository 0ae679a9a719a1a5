// SPDX-License-Identifier: GPL-2.0
/*
 * An interface's life on the fabric: the link work, which brings what exists into
 * line with what is wanted, and NAPI, which handles the completions of all its QPs.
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
	/* With the link disabled, this drops what was held. */
	ipoib_xmit_resume(priv);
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

	if (!READ_ONCE(priv->running))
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
		ipoib_xmit_resume(priv);
	}
	ipoib_conn_rx_reconcile(priv);
	ipoib_oversize_reconcile(priv);

	/* If a kick has queued the work meanwhile, this does not delay it. */
	if (priv->next_run != never)
		queue_delayed_work(system_dfl_wq, &priv->work,
				   max_t(long, priv->next_run - jiffies, 0));
}

static int poll_cq(struct napi_struct *napi, int budget)
{
	struct ipoib_dev *priv = container_of(napi, struct ipoib_dev, napi);
	/* Pairs with the store in sync_with_napi(). */
	int sync_left = smp_load_acquire(&priv->sync_left);
	int done = 0;

	while (done < budget) {
		int i, wanted = min_t(int, budget - done, ARRAY_SIZE(priv->wcs));
		int n = max(ib_poll_cq(priv->cq, wanted, priv->wcs), 0);

		for (i = 0; i < n; i++)
			priv->wcs[i].wr_cqe->done(priv->cq, &priv->wcs[i]);
		done += n;
		if (n < wanted) {
			priv->burst++;
			break;
		}
	}
	if (unlikely(sync_left)) {
		sync_left = done < budget ? 0 : max(sync_left - done, 0);
		WRITE_ONCE(priv->sync_left, sync_left);
		if (!sync_left)
			complete(&priv->synced);
	}
	if (done)
		ipoib_xmit_resume(priv);
	if (done < budget && napi_complete_done(napi, done) &&
	    ib_req_notify_cq(priv->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		napi_schedule(napi);
	return done;
}

static void completion_event(struct ib_cq *cq, void *context)
{
	struct ipoib_dev *priv = context;

	napi_schedule(&priv->napi);
}

int ipoib_link_start(struct ipoib_dev *priv)
{
	int err;

	ASSERT_RTNL();

	err = ipoib_conn_rx_listen(priv);
	if (err)
		return err;
	napi_enable(&priv->napi);
	/* The first poll arms the CQ. */
	ipoib_schedule_napi(priv);
	WRITE_ONCE(priv->running, true);
	ipoib_report(priv, IPOIB_FACT_PORT);
	return 0;
}

void ipoib_link_stop(struct ipoib_dev *priv)
{
	ASSERT_RTNL();

	WRITE_ONCE(priv->running, false);
	cancel_delayed_work_sync(&priv->work);
	ipoib_conn_rx_unlisten(priv);
	go_offline(priv);
	napi_disable(&priv->napi);
	skb_queue_purge(&priv->oversize);
}

/* With one CQ for sends and receives, a request and its answer can share an interrupt. */
static struct ib_cq *create_cq(struct ipoib_dev *priv)
{
	static atomic_t nr_cqs;
	struct ib_device *ca = priv->port->ca;
	struct ib_cq_init_attr attr = {
		.cqe = ipoib_params.send_queue_size + ipoib_params.recv_queue_size +
		       priv->port->conn_slots,
		.comp_vector = (u32)atomic_fetch_inc(&nr_cqs) % max(ca->num_comp_vectors, 1),
	};

	return ib_create_cq(ca, completion_event, NULL, priv, &attr);
}

/* Makes what lasts as long as the interface. */
int ipoib_link_create(struct ipoib_dev *priv)
{
	int err;

	INIT_DELAYED_WORK(&priv->work, link_reconcile);
	init_completion(&priv->synced);
	skb_queue_head_init(&priv->oversize);
	err = ipoib_dests_create(priv);
	if (err)
		return err;
	err = ipoib_tx_ring_create(priv);
	if (err)
		goto destroy_dests;
	priv->cq = create_cq(priv);
	err = PTR_ERR_OR_ZERO(priv->cq);
	if (err)
		goto destroy_tx_ring;
	err = ipoib_datagram_create(priv);
	if (err)
		goto destroy_cq;
	netif_napi_add(priv->dev, &priv->napi, poll_cq);
	return 0;

destroy_cq:
	ib_destroy_cq(priv->cq);
destroy_tx_ring:
	ipoib_tx_ring_destroy(priv);
destroy_dests:
	ipoib_dests_destroy(priv);
	return err;
}

void ipoib_link_destroy(struct ipoib_dev *priv)
{
	ib_destroy_qp(priv->ud.qp.ib);
	ib_destroy_cq(priv->cq);
	netif_napi_del(&priv->napi);
	ipoib_tx_ring_destroy(priv);
	/* Callbacks may have kicked the link work while their sources were being removed. */
	cancel_delayed_work_sync(&priv->work);
	ipoib_dests_destroy(priv);
}
