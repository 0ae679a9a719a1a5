// SPDX-License-Identifier: GPL-2.0
/*
 * Packets that fit the interface's MTU but not their next hop's: in connected
 * mode, those for a group or for a peer that takes only datagrams. We do as a
 * router would, and fragment them or tell the sender. That transmits, so it is
 * left to the work, which holds no lock.
 */
#include <linux/icmpv6.h>
#include <net/icmp.h>
#include <net/ip.h>
#include <net/ip6_route.h>
#include <net/ipv6.h>
#include <softib/compat.h>

#include "xmit.h"

#define MAX_OVERSIZE 64

static u32 *next_hop_mtu(struct sk_buff *skb)
{
	return (u32 *)skb->cb;
}

/* Takes @skb, which starts with a link header. */
void ipoib_pmtu_exceeded(struct ipoib_dev *priv, struct sk_buff *skb, u32 mtu)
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

	/* Only the sender may, and only once. */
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

static void pmtu_handle(struct ipoib_dev *priv, struct sk_buff *skb)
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

void ipoib_pmtu_reconcile(struct ipoib_dev *priv)
{
	unsigned int budget = MAX_OVERSIZE;
	struct sk_buff *skb;

	/* Whatever is queued meanwhile kicks the work again. */
	while (budget-- && (skb = skb_dequeue(&priv->oversize))) {
		rcu_read_lock();
		local_bh_disable();
		pmtu_handle(priv, skb);
		local_bh_enable();
		rcu_read_unlock();
	}
}

/* Has the path MTUs forgotten that packets so far have lowered. */
void ipoib_pmtu_restore(struct ipoib_dev *priv)
{
	ipoib_pmtu_reconcile(priv);
	set_bit(IPOIB_FACT_PMTU, &priv->facts);
	ipoib_port_kick(priv->port);
}
