// SPDX-License-Identifier: GPL-2.0
/* The datagram QP. Its number is part of the address, so it lives as long as the interface. */
#include "rx_ring.h"

#define GRH_LEN		((u32)sizeof(struct ib_grh))
/* The usual 2 KiB datagram fits in the head. Only a 4 KiB one reaches the page. */
#define HEAD_LEN	(GRH_LEN + SZ_2K)

static unsigned int buffer_pages(const struct ipoib_port *port)
{
	return ipoib_rx_pages(HEAD_LEN, GRH_LEN + IPOIB_ENCAP_LEN + port->datagram_mtu);
}

/* An adapter that cannot block multicast loopback returns our own packets. */
static bool is_own(const struct ipoib_dev *priv, const struct ib_grh *grh, const struct ib_wc *wc)
{
	return wc->src_qp == priv->ud.qp.ib->qp_num &&
	       !memcmp(&grh->sgid, &priv->identity.gid, sizeof(grh->sgid));
}

static bool is_broadcast(const struct ipoib_dev *priv, const struct ib_grh *grh)
{
	return !memcmp(&grh->dgid, &priv->identity.broadcast, sizeof(grh->dgid));
}

static void datagram_receive(struct ipoib_qp *qp, struct sk_buff *skb, const struct ib_wc *wc)
{
	const struct ib_grh *grh = (const struct ib_grh *)skb->data;
	struct ipoib_dev *priv = qp->priv;

	if ((wc->wc_flags & IB_WC_GRH) && grh->dgid.raw[0] == IPOIB_MGID_PREFIX) {
		if (is_own(priv, grh, wc)) {
			consume_skb(skb);
			return;
		}
		skb->pkt_type = is_broadcast(priv, grh) ? PACKET_BROADCAST : PACKET_MULTICAST;
		if (skb->pkt_type == PACKET_MULTICAST)
			ipoib_count(priv, IPOIB_RX_MULTICAST);
	}
	__skb_pull(skb, GRH_LEN);
	ipoib_rx_deliver(qp->channel, skb);
}

int ipoib_datagram_create(struct ipoib_dev *priv)
{
	const struct ib_device_attr *adapter = &priv->port->ca->attrs;
	struct ipoib_qp *qp = &priv->ud.qp;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_UD,
		.cap.max_send_wr = ipoib_params.send_queue_size,
		.cap.max_send_sge = priv->port->send_sge,
		.cap.max_recv_wr = ipoib_params.recv_queue_size,
		.cap.max_recv_sge = 1 + buffer_pages(priv->port),
	};
	int err;

	if (adapter->kernel_cap_flags & IBK_BLOCK_MULTICAST_LOOPBACK)
		attr.create_flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	if (adapter->kernel_cap_flags & IBK_UD_TSO)
		attr.create_flags |= IB_QP_CREATE_IPOIB_UD_LSO;
	/* This lets raw-packet programs steer some of the interface's flows to their own QPs. */
	if (adapter->device_cap_flags & IB_DEVICE_MANAGED_FLOW_STEERING)
		attr.create_flags |= IB_QP_CREATE_NETIF_QP;
	ipoib_qp_init(qp, priv);
	qp->channel = &priv->channels[IPOIB_DATAGRAM_CHANNEL];
	/* With one CQ for sends and receives, a request and its answer can share an interrupt. */
	err = ipoib_channel_open(qp->channel, attr.cap.max_send_wr + attr.cap.max_recv_wr);
	if (err)
		return err;
	return ipoib_qp_create(qp, qp->channel->cq, &attr);
}

static int enter_state(struct ipoib_dev *priv, enum ib_qp_state state, int mask)
{
	struct ib_qp_attr attr = {
		.qp_state = state,
		.port_num = priv->port->num,
		.pkey_index = priv->identity.pkey_index,
	};

	return ib_modify_qp(priv->ud.qp.ib, &attr, IB_QP_STATE | mask);
}

/* Starts receiving under the current identity. The QP cannot outgrow the module's parameters. */
int ipoib_datagram_start(struct ipoib_dev *priv)
{
	const u32 nr_slots = min(priv->sizes.rx, ipoib_params.recv_queue_size);
	const struct ipoib_rx_shape shape = {
		.nr_slots = nr_slots,
		.first_slots = nr_slots,
		.head_len = HEAD_LEN,
		.nr_pages = buffer_pages(priv->port),
		.min_len = GRH_LEN + IPOIB_ENCAP_LEN,
		.checksums = true,
		.receive = datagram_receive,
	};
	struct ipoib_datagram *ud = &priv->ud;
	struct ipoib_channel *channel = ud->qp.channel;
	int err;

	channel->ring = ipoib_rx_ring_create(channel, &shape);
	if (!channel->ring)
		return -ENOMEM;

	ipoib_tx_init(&ud->tx, &ud->qp, min(priv->sizes.tx, ipoib_params.send_queue_size),
		      netdev_get_tx_queue(priv->dev, IPOIB_DATAGRAM_CHANNEL));
	WRITE_ONCE(ud->qp.failed, false);
	err = enter_state(priv, IB_QPS_INIT, IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY);
	if (!err)
		err = enter_state(priv, IB_QPS_RTR, 0);
	if (!err)
		err = enter_state(priv, IB_QPS_RTS, IB_QP_SQ_PSN);
	if (!err)
		err = ipoib_rx_ring_post_to_qp(channel->ring, &ud->qp);
	if (err)
		ipoib_datagram_stop(priv);
	return err;
}

static void datagram_publish(struct ipoib_dev *priv, u32 qkey, u32 mtu)
{
	WRITE_ONCE(priv->ud.qkey, qkey);
	/* Pairs with the load in ipoib_may_transmit(). */
	smp_store_release(&priv->ud.mtu, mtu);
	/* The port work adjusts the carrier and the interface's MTU. */
	ipoib_port_kick(priv->port);
}

/* Lets the interface transmit, with what the broadcast group prescribes. */
int ipoib_datagram_enable(struct ipoib_dev *priv, u32 qkey, u32 mtu)
{
	struct ib_qp_attr attr = { .qkey = qkey };
	int err;

	err = ib_modify_qp(priv->ud.qp.ib, &attr, IB_QP_QKEY);
	if (!err)
		datagram_publish(priv, qkey, min(mtu, priv->port->datagram_mtu));
	return err;
}

/* Once this returns, the transmit routine drops every packet and touches nothing. */
void ipoib_datagram_disable(struct ipoib_dev *priv)
{
	if (!priv->ud.mtu)
		return;
	datagram_publish(priv, priv->ud.qkey, 0);
	synchronize_net();
}

/* The interface must be disabled. This does nothing if the QP has not been started. */
void ipoib_datagram_stop(struct ipoib_dev *priv)
{
	struct ipoib_datagram *ud = &priv->ud;
	struct ipoib_channel *channel = ud->qp.channel;

	if (!channel->ring)
		return;
	ipoib_qp_stop(&ud->qp);
	ipoib_tx_reclaim(&ud->tx);
	netif_tx_wake_queue(ud->tx.txq);
	ipoib_rx_ring_destroy(channel->ring);
	channel->ring = NULL;
}
