// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses each outgoing packet's way: a connection, a datagram, or a wait for either.
 *
 * In connected mode a packet may fit the interface's MTU but not its next hop's,
 * if that is a group or a peer that takes only datagrams. We then do as a router
 * would, and fragment the packet or tell its sender. Both transmit, so they are
 * left to the link work, which does not hold the transmit lock.
 */
#include <linux/icmpv6.h>
#include <linux/tcp.h>
#include <net/icmp.h>
#include <net/ip.h>
#include <net/ip6_route.h>
#include <net/ndisc.h>

#include "dest.h"

#define MAX_OVERSIZE		64
/* ARP and neighbour discovery repeat a probe after a second, three times by default. */
#define MIN_PROBE_GAP		(HZ / 2)
#define MAX_PROBE_GAP		(2 * HZ)
#define UNANSWERED_PROBES	3

static u32 *next_hop_mtu(struct sk_buff *skb)
{
	return (u32 *)skb->cb;
}

static void queue_oversize(struct ipoib_dev *priv, struct sk_buff *skb, u32 mtu)
{
	ipoib_count(priv, IPOIB_TX_OVERSIZE);
	if (!skb_dst(skb) || skb_queue_len_lockless(&priv->oversize) >= MAX_OVERSIZE) {
		ipoib_tx_drop(priv, skb);
		return;
	}
	*next_hop_mtu(skb) = mtu;
	skb_queue_tail(&priv->oversize, skb);
	ipoib_kick(priv);
}

static int send_fragment(struct net *net, struct sock *sk, struct sk_buff *skb)
{
	struct neighbour *neigh = dst_neigh_lookup_skb(skb_dst(skb), skb);
	int err;

	if (!neigh) {
		kfree_skb(skb);
		return -EHOSTUNREACH;
	}
	skb->dev = neigh->dev;
	err = neigh_output(neigh, skb, false);
	neigh_release(neigh);
	return err;
}

static void handle_ipv4(struct ipoib_dev *priv, struct sk_buff *skb, u32 mtu)
{
	if ((ip_hdr(skb)->frag_off & htons(IP_DF)) && !skb->ignore_df) {
		icmp_ndo_send(skb, ICMP_DEST_UNREACH, ICMP_FRAG_NEEDED, htonl(mtu));
		ipoib_tx_drop(priv, skb);
		return;
	}
	IPCB(skb)->frag_max_size = mtu;
	if (ip_do_fragment(dev_net(priv->dev), NULL, skb, send_fragment))
		ipoib_count(priv, IPOIB_TX_DROPPED);
}

static bool may_fragment_ipv6(const struct sk_buff *skb, u32 mtu)
{
	unsigned int offset = 0;

	/* Only its sender may fragment an IPv6 packet, and never a fragment. */
	return skb->ignore_df && mtu >= IPV6_MIN_MTU &&
	       ipv6_find_hdr(skb, &offset, NEXTHDR_FRAGMENT, NULL, NULL) == -ENOENT;
}

static void handle_ipv6(struct ipoib_dev *priv, struct sk_buff *skb, u32 mtu)
{
	if (!may_fragment_ipv6(skb, mtu)) {
		icmpv6_ndo_send(skb, ICMPV6_PKT_TOOBIG, 0, mtu);
		ipoib_tx_drop(priv, skb);
		return;
	}
	IP6CB(skb)->frag_max_size = mtu;
	if (softib_ip6_fragment(dev_net(priv->dev), NULL, skb, send_fragment))
		ipoib_count(priv, IPOIB_TX_DROPPED);
}

static bool is_routed(struct sk_buff *skb, u16 proto, u16 family, unsigned int header_len)
{
	return skb->protocol == htons(proto) && skb_dst(skb)->ops->family == family &&
	       !skb_network_offset(skb) && pskb_may_pull(skb, header_len);
}

static void handle_oversize(struct ipoib_dev *priv, struct sk_buff *skb)
{
	u32 mtu = *next_hop_mtu(skb);

	memset(skb->cb, 0, sizeof(skb->cb));
	__skb_pull(skb, IPOIB_LINK_HEADER_LEN);
	if (is_routed(skb, ETH_P_IP, AF_INET, sizeof(struct iphdr))) {
		skb_dst_update_pmtu_no_confirm(skb, mtu);
		handle_ipv4(priv, skb, mtu);
	} else if (IS_ENABLED(CONFIG_IPV6) &&
		   is_routed(skb, ETH_P_IPV6, AF_INET6, sizeof(struct ipv6hdr))) {
		skb_dst_update_pmtu_no_confirm(skb, mtu);
		handle_ipv6(priv, skb, mtu);
	} else {
		ipoib_tx_drop(priv, skb);
	}
}

void ipoib_oversize_reconcile(struct ipoib_dev *priv)
{
	unsigned int budget = MAX_OVERSIZE;
	struct sk_buff *skb;

	/* Whatever is queued meanwhile kicks the link work again. */
	while (budget-- && (skb = skb_dequeue(&priv->oversize))) {
		rcu_read_lock();
		local_bh_disable();
		handle_oversize(priv, skb);
		local_bh_enable();
		rcu_read_unlock();
	}
}

/* Returns the length of the IP packet, or of each that the adapter will cut it into. */
static u32 payload_len(const struct sk_buff *skb)
{
	if (skb_is_gso(skb))
		return skb_tcp_all_headers(skb) + skb_shinfo(skb)->gso_size - IPOIB_LINK_HEADER_LEN;
	return skb->len - IPOIB_LINK_HEADER_LEN;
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

/* Tells whether @skb is for address resolution, which always travels as datagrams. */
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
		queue_oversize(priv, skb, priv->ud.mtu);
	else
		ipoib_tx_datagram(priv, skb, dest->ah, ipoib_addr_qpn(&dest->addr));
}

static void send_connected(struct ipoib_dev *priv, struct ipoib_neigh *neigh, struct sk_buff *skb)
{
	struct ipoib_conn_tx *conn = neigh->ready_conn;

	if (likely(conn && !READ_ONCE(conn->qp.failed))) {
		if (unlikely(payload_len(skb) > conn->mtu))
			queue_oversize(priv, skb, conn->mtu);
		else
			ipoib_tx_connected(&conn->qp, skb);
		return;
	}

	ask_for(priv, &neigh->wants_conn);
	if (neigh->fallback == IPOIB_FALLBACK_ALL ||
	    (neigh->fallback == IPOIB_FALLBACK_SMALL && payload_len(skb) <= priv->ud.mtu))
		send_datagram(priv, &neigh->dest, skb);
	else
		ipoib_dest_hold(priv, &neigh->dest, skb);
}

/* Counts a probe. Several at the pace of retransmissions mean that the peer may have moved. */
static bool probes_are_unanswered(struct ipoib_neigh *neigh)
{
	unsigned long gap = jiffies - neigh->probe_time;

	if (gap < MIN_PROBE_GAP)
		return false;
	neigh->probe_time = jiffies;
	if (gap > MAX_PROBE_GAP)
		neigh->probes = 0;
	return ++neigh->probes % UNANSWERED_PROBES == 0;
}

static bool path_is_stale(const struct ipoib_neigh *neigh)
{
	unsigned long lifetime = READ_ONCE(ipoib_params.path_lifetime) * (unsigned long)HZ;

	return READ_ONCE(neigh->path_suspect) ||
	       (lifetime && jiffies - READ_ONCE(neigh->path_time) > lifetime);
}

static void send_unicast(struct ipoib_dev *priv, struct ipoib_neigh *neigh, struct sk_buff *skb)
{
	bool probe = is_probe(skb);

	if (unlikely((probe && probes_are_unanswered(neigh)) || path_is_stale(neigh)))
		ask_for(priv, &neigh->wants_path);

	/* A GSO packet was queued before the change to connected mode, and only UD cuts it. */
	if (READ_ONCE(priv->connected) && (neigh->dest.addr.flags & IPOIB_ADDR_CONNECTED) &&
	    !probe && !skb_is_gso(skb))
		send_connected(priv, neigh, skb);
	else
		send_datagram(priv, &neigh->dest, skb);
}

static struct ipoib_dest *find_or_create_dest(struct ipoib_dev *priv, const struct sk_buff *skb)
{
	struct ipoib_addr addr __aligned(4) = *(const struct ipoib_addr *)skb->data;
	bool multicast = ipoib_addr_is_multicast(&addr);
	struct ipoib_dest *dest;

	if (multicast)
		ipoib_addr_set_group(&addr, priv->identity.pkey);
	dest = ipoib_dest_find(priv, &addr);
	if (likely(dest))
		return dest;
	return multicast ? ipoib_group_create(priv, &addr) : ipoib_neigh_create(priv, &addr);
}

/* Sends, holds or drops @skb. That uses at most one slot. */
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

/* Restarts a stopped queue after slots have been freed or held packets released. */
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
