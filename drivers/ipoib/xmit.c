// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses each outgoing packet's way: a connection, a datagram, or a wait for either.
 *
 * In connected mode a packet may fit the interface's MTU but not its next hop's,
 * if that is a group or a peer that takes only datagrams. We then do as a router
 * would, and fragment the packet or tell its sender. Both transmit, so they are
 * left to the link work, which holds no destination's lock.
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
	u32 mtu = READ_ONCE(priv->ud.mtu);

	if (unlikely(!mtu))
		ipoib_tx_drop(priv, skb);
	else if (unlikely(payload_len(skb) > mtu))
		queue_oversize(priv, skb, mtu);
	else
		ipoib_tx_send(&priv->ud.tx, skb, dest->ah, ipoib_addr_qpn(&dest->addr));
}

/* Most adapters compute checksums only for datagrams. */
static int finish_checksum(const struct ipoib_dev *priv, struct sk_buff *skb)
{
	if (skb->ip_summed != CHECKSUM_PARTIAL ||
	    (priv->port->ca->attrs.device_cap_flags & IB_DEVICE_RC_IP_CSUM))
		return 0;
	return skb_checksum_help(skb);
}

static void send_connected(struct ipoib_dev *priv, struct ipoib_neigh *neigh, struct sk_buff *skb)
{
	struct ipoib_conn_tx *conn = neigh->ready_conn;

	if (likely(conn && !READ_ONCE(conn->qp.failed))) {
		if (unlikely(payload_len(skb) > conn->mtu))
			queue_oversize(priv, skb, conn->mtu);
		else if (unlikely(finish_checksum(priv, skb)))
			ipoib_tx_drop(priv, skb);
		else
			ipoib_tx_send(&conn->tx, skb, NULL, 0);
		return;
	}

	ask_for(priv, &neigh->wants_conn);
	if (neigh->fallback == IPOIB_FALLBACK_ALL ||
	    (neigh->fallback == IPOIB_FALLBACK_SMALL &&
	     payload_len(skb) <= READ_ONCE(priv->ud.mtu)))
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

static bool takes_connection(const struct ipoib_dev *priv, const struct ipoib_addr *addr)
{
	return READ_ONCE(priv->connected) && (addr->flags & IPOIB_ADDR_CONNECTED);
}

static void send_unicast(struct ipoib_dev *priv, struct ipoib_neigh *neigh, struct sk_buff *skb)
{
	bool probe = is_probe(skb);

	if (unlikely((probe && probes_are_unanswered(neigh)) || path_is_stale(neigh)))
		ask_for(priv, &neigh->wants_path);

	/* A GSO packet was queued before the change to connected mode, and only UD cuts it. */
	if (takes_connection(priv, &neigh->dest.addr) && !probe && !skb_is_gso(skb))
		send_connected(priv, neigh, skb);
	else
		send_datagram(priv, &neigh->dest, skb);
}

/* Sends, holds or drops @skb. */
static void send_to(struct ipoib_dev *priv, struct ipoib_dest *dest, struct sk_buff *skb)
{
	lockdep_assert_held(&dest->lock);

	WRITE_ONCE(dest->last_used, jiffies);
	if (unlikely(!dest->ah))
		ipoib_dest_hold(priv, dest, skb);
	else if (ipoib_addr_is_multicast(&dest->addr))
		send_datagram(priv, dest, skb);
	else
		send_unicast(priv, to_ipoib_neigh(dest), skb);
}

/* Tries each held packet again. Some may be held once more. */
static void send_held(struct ipoib_dev *priv, struct ipoib_dest *dest)
{
	struct sk_buff_head held;
	struct sk_buff *skb;

	__skb_queue_head_init(&held);
	skb_queue_splice_init(&dest->held, &held);
	atomic_sub(skb_queue_len(&held), &priv->nr_held);
	while ((skb = __skb_dequeue(&held)))
		send_to(priv, dest, skb);
}

/* Gives @dest the caller's reference to @ah. If that is NULL, packets are held again. */
void ipoib_xmit_use_ah(struct ipoib_dev *priv, struct ipoib_dest *dest, struct ipoib_ah *ah)
{
	spin_lock_bh(&dest->lock);
	swap(dest->ah, ah);
	send_held(priv, dest);
	spin_unlock_bh(&dest->lock);
	ipoib_ah_put(ah);
}

/* Sends @neigh's packets on @conn from now on or, if that is NULL, as @fallback says. */
void ipoib_xmit_use_conn(struct ipoib_dev *priv, struct ipoib_neigh *neigh,
			 struct ipoib_conn_tx *conn, enum ipoib_fallback fallback)
{
	spin_lock_bh(&neigh->dest.lock);
	neigh->ready_conn = conn;
	neigh->fallback = fallback;
	WRITE_ONCE(neigh->wants_conn, false);
	send_held(priv, &neigh->dest);
	spin_unlock_bh(&neigh->dest.lock);
}

/* Makes the headers linear, and the whole packet if the adapter cannot gather it. */
static bool make_sendable(const struct ipoib_dev *priv, struct sk_buff *skb)
{
	if (unlikely(skb_shinfo(skb)->nr_frags >= priv->port->send_sge) && skb_linearize(skb))
		return false;
	return pskb_may_pull(skb, IPOIB_LINK_HEADER_LEN) &&
	       (!skb_is_gso(skb) || pskb_may_pull(skb, skb_tcp_all_headers(skb)));
}

/* Any transmit queue may bring any packet: tc can overrule ipoib_select_queue(). */
netdev_tx_t ipoib_xmit(struct sk_buff *skb, struct net_device *dev)
{
	struct ipoib_dev *priv = netdev_priv(dev);
	struct ipoib_dest *dest = NULL;

	if (likely(ipoib_may_transmit(priv) && make_sendable(priv, skb)))
		dest = ipoib_dest_get(priv, (const struct ipoib_addr *)skb->data);
	if (unlikely(!dest)) {
		ipoib_tx_drop(priv, skb);
		return NETDEV_TX_OK;
	}
	spin_lock(&dest->lock);
	send_to(priv, dest, skb);
	spin_unlock(&dest->lock);
	return NETDEV_TX_OK;
}

/* All packets for one destination take one transmit queue, so they keep their order. */
u16 ipoib_select_queue(struct net_device *dev, struct sk_buff *skb, struct net_device *sb_dev)
{
	const struct ipoib_addr *addr = (const struct ipoib_addr *)skb->data;
	struct ipoib_dev *priv = netdev_priv(dev);

	if (!ipoib_may_transmit(priv) || skb_headlen(skb) < sizeof(*addr) ||
	    !takes_connection(priv, addr))
		return IPOIB_DATAGRAM_CHANNEL;
	return ipoib_channel_of(priv, ipoib_addr_gid(addr), ipoib_addr_qpn(addr)) - priv->channels;
}
