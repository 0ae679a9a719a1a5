// SPDX-License-Identifier: GPL-2.0
/*
 * Sends in flight. An interface's QPs draw on one pool of slots, and each send
 * queue is as deep as the pool, so a free slot means room on any of them.
 */
#include <linux/tcp.h>
#include <linux/vmalloc.h>

#include "ipoib.h"

/* How long a connection that makes no progress may keep its slots once others need them. */
#define STALL_LIMIT	HZ
#define WATCH_INTERVAL	(STALL_LIMIT / 10)

struct ipoib_tx_slot {
	struct ib_cqe cqe;
	struct llist_node free_link;
	struct ipoib_qp *qp;		/* NULL while the slot is free */
	struct sk_buff *skb;
	struct ipoib_ah *ah;		/* NULL on a connection */
	unsigned int nr_sge;
	struct ib_sge sge[IPOIB_MAX_SEND_SGE];	/* the head, then each fragment */
};

static void unmap_slot(struct ib_device *ca, struct ipoib_tx_slot *slot)
{
	unsigned int i;

	for (i = 0; i < slot->nr_sge; i++)
		ib_dma_unmap_page(ca, slot->sge[i].addr, slot->sge[i].length, DMA_TO_DEVICE);
	slot->nr_sge = 0;
}

static int add_sge(const struct ipoib_port *port, struct ipoib_tx_slot *slot, struct page *page,
		   u32 offset, u32 len)
{
	u64 dma;

	if (!len)
		return 0;
	dma = ib_dma_map_page(port->ca, page, offset, len, DMA_TO_DEVICE);
	if (unlikely(ib_dma_mapping_error(port->ca, dma)))
		return -ENOMEM;
	slot->sge[slot->nr_sge++] = (struct ib_sge){
		.addr = dma,
		.length = len,
		.lkey = port->pd->local_dma_lkey,
	};
	return 0;
}

/* Maps the packet from @start on. On failure, what was mapped so far stays in the slot. */
static int map_slot(const struct ipoib_port *port, struct ipoib_tx_slot *slot, u32 start)
{
	const struct skb_shared_info *shinfo = skb_shinfo(slot->skb);
	const void *head = slot->skb->data + start;
	unsigned int i;
	int err;

	err = add_sge(port, slot, virt_to_page(head), offset_in_page(head),
		      skb_headlen(slot->skb) - start);
	for (i = 0; !err && i < shinfo->nr_frags; i++) {
		const skb_frag_t *frag = &shinfo->frags[i];

		err = add_sge(port, slot, skb_frag_page(frag), skb_frag_off(frag),
			      skb_frag_size(frag));
	}
	return err;
}

/* Frees the slot, and returns the packet that it held. */
static struct sk_buff *release_slot(struct ipoib_dev *priv, struct ipoib_tx_slot *slot)
{
	struct sk_buff *skb = slot->skb;

	unmap_slot(priv->port->ca, slot);
	ipoib_ah_put(slot->ah);
	WRITE_ONCE(slot->qp, NULL);
	llist_add(&slot->free_link, &priv->tx.free);
	return skb;
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipoib_tx_slot *slot = container_of(wc->wr_cqe, struct ipoib_tx_slot, cqe);
	struct ipoib_dev *priv = cq->cq_context;
	struct ipoib_qp *qp = wc->qp->qp_context;
	bool connected = !slot->ah;
	struct sk_buff *skb = release_slot(priv, slot);

	WRITE_ONCE(qp->last_progress, jiffies);
	atomic_dec(&qp->sends);
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		ipoib_count(priv, IPOIB_TX_ERRORS);
		ipoib_qp_fail(qp);
		kfree_skb(skb);
		return;
	}
	ipoib_count(priv, IPOIB_TX_PACKETS);
	ipoib_count_add(priv, IPOIB_TX_BYTES, skb->len - sizeof(struct ipoib_addr));
	if (connected)
		ipoib_count(priv, IPOIB_TX_CONNECTED);
	napi_consume_skb(skb, NAPI_POLL_WEIGHT);
}

/* Posts @skb, which starts with a link header. The caller has checked that a slot is free. */
static void tx_ring_post(struct ipoib_qp *qp, struct ib_send_wr *wr, struct sk_buff *skb,
			 struct ipoib_ah *ah)
{
	const u32 start = skb_is_gso(skb) ? skb_tcp_all_headers(skb) : sizeof(struct ipoib_addr);
	struct ipoib_dev *priv = qp->priv;
	struct ipoib_tx_slot *slot;

	ipoib_assert_tx_locked(priv);

	slot = llist_entry(llist_del_first(&priv->tx.free), struct ipoib_tx_slot, free_link);
	WRITE_ONCE(slot->qp, qp);
	slot->skb = skb;
	slot->ah = ah;
	if (ah)
		kref_get(&ah->ref);
	if (unlikely(map_slot(priv->port, slot, start))) {
		ipoib_tx_drop(priv, release_slot(priv, slot));
		return;
	}

	wr->wr_cqe = &slot->cqe;
	wr->opcode = skb_is_gso(skb) ? IB_WR_LSO : IB_WR_SEND;
	wr->send_flags = skb->ip_summed == CHECKSUM_PARTIAL ? IB_SEND_IP_CSUM : 0;
	wr->sg_list = slot->sge;
	wr->num_sge = slot->nr_sge;
	skb_tx_timestamp(skb);
	if (!atomic_read(&qp->sends))
		WRITE_ONCE(qp->last_progress, jiffies);
	atomic_inc(&qp->sends);
	if (unlikely(ib_post_send(qp->ib, wr, NULL))) {
		atomic_dec(&qp->sends);
		ipoib_tx_drop(priv, release_slot(priv, slot));
		ipoib_qp_fail(qp);
	}
}

void ipoib_tx_datagram(struct ipoib_dev *priv, struct sk_buff *skb, struct ipoib_ah *ah, u32 qpn)
{
	struct ib_ud_wr wr = { .ah = ah->ib, .remote_qpn = qpn, .remote_qkey = priv->ud.qkey };

	if (skb_is_gso(skb)) {
		if (unlikely(!pskb_may_pull(skb, skb_tcp_all_headers(skb)))) {
			ipoib_tx_drop(priv, skb);
			return;
		}
		wr.header = skb->data + sizeof(struct ipoib_addr);
		wr.hlen = skb_tcp_all_headers(skb) - sizeof(struct ipoib_addr);
		wr.mss = skb_shinfo(skb)->gso_size;
	}
	tx_ring_post(&priv->ud.qp, &wr.wr, skb, ah);
}

void ipoib_tx_connected(struct ipoib_qp *qp, struct sk_buff *skb)
{
	struct ib_send_wr wr = {};

	/* Most adapters compute checksums only for datagrams. */
	if (skb->ip_summed == CHECKSUM_PARTIAL &&
	    !(qp->ib->device->attrs.device_cap_flags & IB_DEVICE_RC_IP_CSUM) &&
	    skb_checksum_help(skb))
		ipoib_tx_drop(qp->priv, skb);
	else
		tx_ring_post(qp, &wr, skb, NULL);
}

/* Takes back the slots of the sends that @qp had not completed when it was stopped. */
void ipoib_tx_reclaim(struct ipoib_qp *qp)
{
	struct ipoib_dev *priv = qp->priv;
	unsigned int i;

	for (i = 0; atomic_read(&qp->sends) && i < ipoib_params.send_queue_size; i++) {
		if (READ_ONCE(priv->tx.slots[i].qp) != qp)
			continue;
		atomic_dec(&qp->sends);
		ipoib_count(priv, IPOIB_TX_ERRORS);
		kfree_skb(release_slot(priv, &priv->tx.slots[i]));
	}
}

/* Has the link work look for stalled connections, for as long as no slot is free. */
void ipoib_tx_ring_watch(struct ipoib_dev *priv)
{
	queue_delayed_work(system_dfl_wq, &priv->tx.watch, WATCH_INTERVAL);
}

static void watch_ring(struct work_struct *work)
{
	struct ipoib_dev *priv = container_of(work, struct ipoib_dev, tx.watch.work);

	if (ipoib_tx_has_room(priv) || !READ_ONCE(priv->running))
		return;
	ipoib_kick(priv);
	ipoib_tx_ring_watch(priv);
}

/* Tells whether @qp, whose peer may be dead, has stalled on slots that others need. */
bool ipoib_tx_is_blocked_by(const struct ipoib_qp *qp)
{
	return !ipoib_tx_has_room(qp->priv) && atomic_read(&qp->sends) &&
	       time_after(jiffies, READ_ONCE(qp->last_progress) + STALL_LIMIT);
}

int ipoib_tx_ring_create(struct ipoib_dev *priv)
{
	struct ipoib_tx_ring *ring = &priv->tx;
	unsigned int i;

	ring->slots = vcalloc(ipoib_params.send_queue_size, sizeof(*ring->slots));
	if (!ring->slots)
		return -ENOMEM;

	INIT_DELAYED_WORK(&ring->watch, watch_ring);
	init_llist_head(&ring->free);
	for (i = 0; i < ipoib_params.send_queue_size; i++) {
		ring->slots[i].cqe.done = send_done;
		llist_add(&ring->slots[i].free_link, &ring->free);
	}
	return 0;
}

void ipoib_tx_ring_destroy(struct ipoib_dev *priv)
{
	cancel_delayed_work_sync(&priv->tx.watch);
	vfree(priv->tx.slots);
}
