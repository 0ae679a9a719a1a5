// SPDX-License-Identifier: GPL-2.0
/* Chooses each outgoing packet's way: a connection, a datagram, or a wait for either. */
#include <linux/tcp.h>
#include <net/ndisc.h>

#include "multicast.h"
#include "neighbour.h"
#include "params.h"
#include "tx_ring.h"
#include "xmit.h"

/* A neighbour probe may mean that the peer has moved, so it has an older path checked. */
#define PATH_LIFETIME_ON_PROBE (5 * HZ)

/* Of the packet, or of those that the adapter will cut it into. */
static u32 payload_len(const struct sk_buff *skb)
{
	return (skb_is_gso(skb) ? skb_tcp_all_headers(skb) + skb_shinfo(skb)->gso_size : skb->len) -
	       IPOIB_LINK_HEADER_LEN;
}

static bool is_neighbour_discovery(const struct sk_buff *skb)
{
	struct {
		struct ipv6hdr ip;
		u8 icmp_type;
	} __packed buffer, *packet;

	packet = skb_header_pointer(skb, IPOIB_LINK_HEADER_LEN, sizeof(buffer), &buffer);
	return packet && packet->ip.nexthdr == IPPROTO_ICMPV6 &&
	       (packet->icmp_type == NDISC_NEIGHBOUR_SOLICITATION ||
		packet->icmp_type == NDISC_NEIGHBOUR_ADVERTISEMENT);
}

/* Address resolution always travels as datagrams. */
static bool is_probe(const struct sk_buff *skb)
{
	const struct ipoib_link_header *header = (const struct ipoib_link_header *)skb->data;

	switch (header->encap.proto) {
	case htons(ETH_P_ARP):
	case htons(ETH_P_RARP):
		return true;
	case htons(ETH_P_IPV6):
		return is_neighbour_discovery(skb);
	default:
		return false;
	}
}

static void ask_for(struct ipoib_dev *priv, bool *want)
{
	if (READ_ONCE(*want))
		return;
	WRITE_ONCE(*want, true);
	ipoib_kick(priv);
}

static void send_datagram(struct ipoib_dev *priv, struct ipoib_dest *dest, struct sk_buff *skb)
{
	if (unlikely(payload_len(skb) > priv->ud.mtu))
		ipoib_pmtu_exceeded(priv, skb, priv->ud.mtu);
	else
		ipoib_tx_datagram(priv, skb, dest->ah, ipoib_addr_qpn(&dest->addr));
}

static void send_connected(struct ipoib_dev *priv, struct ipoib_neigh *neigh, struct sk_buff *skb)
{
	struct ipoib_conn_tx *conn = neigh->ready_conn;
	bool fits;

	if (likely(conn && !READ_ONCE(conn->qp.failed))) {
		if (unlikely(payload_len(skb) > conn->mtu))
			ipoib_pmtu_exceeded(priv, skb, conn->mtu);
		else
			ipoib_tx_connected(&conn->qp, skb);
		return;
	}

	ask_for(priv, &neigh->wants_conn);
	fits = payload_len(skb) <= priv->ud.mtu;
	if (neigh->fallback == IPOIB_FALLBACK_ALL ||
	    (neigh->fallback == IPOIB_FALLBACK_SMALL && fits)) {
		neigh->lowered_pmtu |= !fits;
		send_datagram(priv, &neigh->dest, skb);
	} else {
		ipoib_dest_hold(priv, &neigh->dest, skb);
	}
}

static void send_unicast(struct ipoib_dev *priv, struct ipoib_neigh *neigh, struct sk_buff *skb)
{
	unsigned long age = jiffies - READ_ONCE(neigh->path_time);
	bool probe = is_probe(skb);

	if (unlikely(READ_ONCE(neigh->path_suspect) || age > ipoib_path_lifetime() ||
		     (probe && age > PATH_LIFETIME_ON_PROBE)))
		ask_for(priv, &neigh->wants_path);

	/* A large send is left from before a change of mode. */
	if (READ_ONCE(priv->connected) && (neigh->dest.addr.flags & IPOIB_ADDR_CONNECTED) &&
	    !probe && !skb_is_gso(skb))
		send_connected(priv, neigh, skb);
	else
		send_datagram(priv, &neigh->dest, skb);
}

static struct ipoib_dest *find_or_create_dest(struct ipoib_dev *priv, const struct sk_buff *skb)
{
	struct ipoib_addr addr __aligned(4) = *(const struct ipoib_addr *)skb->data;

	if (!ipoib_addr_is_multicast(&addr))
		return ipoib_dest_find(priv, &addr) ?: ipoib_neigh_create(priv, &addr);
	ipoib_addr_set_group(&addr, priv->identity.pkey);
	return ipoib_dest_find(priv, &addr) ?: ipoib_group_create(priv, &addr);
}

/* Takes @skb, and at most one slot. */
static void xmit_route(struct ipoib_dev *priv, struct sk_buff *skb)
{
	struct ipoib_dest *dest = likely(priv->ud.mtu) ? find_or_create_dest(priv, skb) : NULL;

	if (unlikely(!dest)) {
		ipoib_tx_drop(priv, skb);
		return;
	}
	WRITE_ONCE(dest->last_used, jiffies);
	if (unlikely(!dest->ah))
		ipoib_dest_hold(priv, dest, skb);
	else if (ipoib_addr_is_multicast(&dest->addr))
		send_datagram(priv, dest, skb);
	else
		send_unicast(priv, to_ipoib_neigh(dest), skb);
}

/* Sends the backlog, and leaves the queue running only if that is done and a slot is free. */
static void update_queue(struct ipoib_dev *priv)
{
	struct sk_buff *skb;

	do {
		while (ipoib_tx_has_room(priv) || !priv->ud.mtu) {
			skb = ipoib_backlog_next(priv);
			if (!skb) {
				netif_tx_wake_queue(ipoib_txq(priv));
				return;
			}
			xmit_route(priv, skb);
		}
		netif_tx_stop_queue(ipoib_txq(priv));
		ipoib_tx_ring_watch(priv);
		/* Pairs with the llist_add() of a completion that saw the queue running. */
		smp_mb__after_atomic();
	} while (ipoib_tx_has_room(priv));
}

/* Call after slots have been freed or held packets released. */
void ipoib_xmit_resume(struct ipoib_dev *priv)
{
	if (!netif_tx_queue_stopped(ipoib_txq(priv)))
		return;
	ipoib_tx_lock(priv);
	update_queue(priv);
	ipoib_tx_unlock(priv);
}

/* Makes the link header linear, and the whole packet if the adapter cannot gather it. */
static bool make_sendable(const struct ipoib_dev *priv, struct sk_buff *skb)
{
	if (unlikely(skb_shinfo(skb)->nr_frags >= priv->port->send_sge) && skb_linearize(skb))
		return false;
	return pskb_may_pull(skb, IPOIB_LINK_HEADER_LEN);
}

netdev_tx_t ipoib_xmit(struct sk_buff *skb, struct net_device *dev)
{
	struct ipoib_dev *priv = netdev_priv(dev);

	if (unlikely(!ipoib_tx_has_room(priv) || !make_sendable(priv, skb)))
		ipoib_tx_drop(priv, skb);
	else
		xmit_route(priv, skb);

	if (unlikely(!ipoib_tx_has_room(priv))) {
		ipoib_count(priv, IPOIB_TX_QUEUE_STOPS);
		update_queue(priv);
	}
	return NETDEV_TX_OK;
}
