// SPDX-License-Identifier: GPL-2.0
/*
 * A QP's sends: those that are posted, and those that wait for room. A full
 * datagram QP stops the interface's first transmit queue. A full connection stops
 * nothing, since other peers may share its transmit queue.
 */
#include <linux/tcp.h>

#include "ipoib.h"

#define MAX_WAITING		1024
#define MAX_WAITING_BYTES	SZ_16M
/* A connection fails if packets wait for it and it completes nothing for this long. */
#define STALL_LIMIT		HZ

struct ipoib_send {
	struct ib_cqe cqe;
	struct list_head link;
	struct ipoib_tx_queue *tx;
	struct sk_buff *skb;
	struct ipoib_ah *ah;		/* NULL on a connection */
	u32 qpn;
	unsigned int nr_sge;		/* that are mapped */
	struct ib_sge sge[];		/* the head, then each fragment */
};

static int add_sge(const struct ipoib_port *port, struct ipoib_send *send, struct page *page,
		   u32 offset, u32 len)
{
	u64 dma;

	if (!len)
		return 0;
	dma = ib_dma_map_page(port->ca, page, offset, len, DMA_TO_DEVICE);
	if (unlikely(ib_dma_mapping_error(port->ca, dma)))
		return -ENOMEM;
	send->sge[send->nr_sge++] = (struct ib_sge){
		.addr = dma,
		.length = len,
		.lkey = port->pd->local_dma_lkey,
	};
	return 0;
}

/* Maps the packet from @start on. On failure, what was mapped so far stays in @send. */
static int map_send(const struct ipoib_port *port, struct ipoib_send *send, u32 start)
{
	const struct skb_shared_info *shinfo = skb_shinfo(send->skb);
	const void *head = send->skb->data + start;
	unsigned int i;
	int err;

	err = add_sge(port, send, virt_to_page(head), offset_in_page(head),
		      skb_headlen(send->skb) - start);
	for (i = 0; !err && i < shinfo->nr_frags; i++) {
		const skb_frag_t *frag = &shinfo->frags[i];

		err = add_sge(port, send, skb_frag_page(frag), skb_frag_off(frag),
			      skb_frag_size(frag));
	}
	return err;
}

/* Frees @send, and returns its packet. */
static struct sk_buff *release_send(struct ipoib_send *send)
{
	struct ib_device *ca = send->tx->qp->priv->port->ca;
	struct sk_buff *skb = send->skb;
	unsigned int i;

	for (i = 0; i < send->nr_sge; i++)
		ib_dma_unmap_page(ca, send->sge[i].addr, send->sge[i].length, DMA_TO_DEVICE);
	ipoib_ah_put(send->ah);
	kfree(send);
	return skb;
}

static int post_send(struct ipoib_qp *qp, struct ipoib_send *send)
{
	struct sk_buff *skb = send->skb;
	const u32 start = skb_is_gso(skb) ? skb_tcp_all_headers(skb) : sizeof(struct ipoib_addr);
	struct ib_ud_wr wr = {
		.wr.wr_cqe = &send->cqe,
		.wr.opcode = skb_is_gso(skb) ? IB_WR_LSO : IB_WR_SEND,
		.wr.send_flags = skb->ip_summed == CHECKSUM_PARTIAL ? IB_SEND_IP_CSUM : 0,
		.wr.sg_list = send->sge,
	};
	int err;

	err = map_send(qp->priv->port, send, start);
	if (unlikely(err))
		return err;
	wr.wr.num_sge = send->nr_sge;
	if (send->ah) {
		wr.ah = send->ah->ib;
		wr.remote_qpn = send->qpn;
		wr.remote_qkey = READ_ONCE(qp->priv->ud.qkey);
		wr.header = skb->data + sizeof(struct ipoib_addr);
		wr.hlen = start - sizeof(struct ipoib_addr);
		wr.mss = skb_shinfo(skb)->gso_size;
	}
	skb_tx_timestamp(skb);
	err = ib_post_send(qp->ib, &wr.wr, NULL);
	if (unlikely(err))
		ipoib_qp_fail(qp);
	return err;
}

/* Posts what waits, as far as there is room. */
static void post_waiting(struct ipoib_tx_queue *tx)
{
	struct ipoib_send *send;

	lockdep_assert_held(&tx->lock);

	while (tx->nr_waiting && tx->nr_posted < tx->depth && !READ_ONCE(tx->qp->failed)) {
		send = list_first_entry(&tx->waiting, struct ipoib_send, link);
		list_del(&send->link);
		tx->nr_waiting--;
		tx->waiting_bytes -= send->skb->len;
		if (unlikely(post_send(tx->qp, send))) {
			ipoib_tx_drop(tx->qp->priv, release_send(send));
			continue;
		}
		list_add_tail(&send->link, &tx->posted);
		tx->nr_posted++;
		tx->last_progress = jiffies;
	}
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipoib_send *send = container_of(wc->wr_cqe, struct ipoib_send, cqe);
	struct ipoib_tx_queue *tx = send->tx;
	struct ipoib_dev *priv = tx->qp->priv;
	struct sk_buff *skb;

	if (unlikely(wc->status != IB_WC_SUCCESS))
		ipoib_qp_fail(tx->qp);
	spin_lock(&tx->lock);
	list_del(&send->link);
	tx->nr_posted--;
	post_waiting(tx);
	if (tx->txq && tx->nr_posted < tx->depth)
		netif_tx_wake_queue(tx->txq);
	spin_unlock(&tx->lock);

	skb = release_send(send);
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		ipoib_count(priv, IPOIB_TX_ERRORS);
		kfree_skb(skb);
		return;
	}
	ipoib_count(priv, IPOIB_TX_PACKETS);
	ipoib_count_add(priv, IPOIB_TX_BYTES, skb->len - sizeof(struct ipoib_addr));
	if (!tx->txq)
		ipoib_count(priv, IPOIB_TX_CONNECTED);
	napi_consume_skb(skb, NAPI_POLL_WEIGHT);
}

/* A dead peer's packets would otherwise fill their sockets until the adapter gives up. */
static void watch_progress(struct work_struct *work)
{
	struct ipoib_tx_queue *tx = container_of(work, struct ipoib_tx_queue, watch.work);
	unsigned long still;

	spin_lock_bh(&tx->lock);
	still = jiffies - tx->last_progress;
	if (tx->nr_waiting && still >= STALL_LIMIT)
		ipoib_qp_fail(tx->qp);
	else if (tx->nr_waiting)
		queue_delayed_work(system_dfl_wq, &tx->watch, STALL_LIMIT - still);
	spin_unlock_bh(&tx->lock);
}

static void note_full(struct ipoib_tx_queue *tx)
{
	if (!tx->nr_waiting)
		ipoib_count(tx->qp->priv, IPOIB_TX_QUEUE_STOPS);
	if (tx->txq) {
		/* The packet may have come through another transmit queue. */
		txq_trans_cond_update(tx->txq);
		netif_tx_stop_queue(tx->txq);
	} else if (tx->nr_waiting == 1) {
		queue_delayed_work(system_dfl_wq, &tx->watch, STALL_LIMIT);
	}
}

/*
 * Takes @skb, which starts with a link header, with bottom halves off. A datagram
 * goes to @qpn at @ah. On a connection @ah is NULL.
 */
void ipoib_tx_send(struct ipoib_tx_queue *tx, struct sk_buff *skb, struct ipoib_ah *ah, u32 qpn)
{
	struct ipoib_send *send;

	send = kmalloc(struct_size(send, sge, 1 + skb_shinfo(skb)->nr_frags),
		       GFP_ATOMIC | __GFP_NOWARN);
	if (unlikely(!send)) {
		ipoib_tx_drop(tx->qp->priv, skb);
		return;
	}
	*send = (struct ipoib_send){
		.cqe.done = send_done, .tx = tx, .skb = skb, .ah = ah, .qpn = qpn,
	};
	if (ah)
		kref_get(&ah->ref);

	spin_lock(&tx->lock);
	if (unlikely(tx->nr_waiting >= MAX_WAITING || tx->waiting_bytes >= MAX_WAITING_BYTES)) {
		ipoib_tx_drop(tx->qp->priv, release_send(send));
	} else {
		list_add_tail(&send->link, &tx->waiting);
		tx->nr_waiting++;
		tx->waiting_bytes += skb->len;
		post_waiting(tx);
		if (unlikely(tx->nr_posted >= tx->depth))
			note_full(tx);
	}
	spin_unlock(&tx->lock);
}

/* @txq is the transmit queue to stop while @depth sends are posted, or NULL for a connection. */
void ipoib_tx_init(struct ipoib_tx_queue *tx, struct ipoib_qp *qp, u32 depth,
		   struct netdev_queue *txq)
{
	*tx = (struct ipoib_tx_queue){ .qp = qp, .txq = txq, .depth = depth };
	spin_lock_init(&tx->lock);
	INIT_LIST_HEAD(&tx->posted);
	INIT_LIST_HEAD(&tx->waiting);
	INIT_DELAYED_WORK(&tx->watch, watch_progress);
}

/* Once this returns, a completion no longer leads to another post. */
void ipoib_tx_halt(struct ipoib_tx_queue *tx)
{
	spin_lock_bh(&tx->lock);
	WRITE_ONCE(tx->qp->failed, true);
	spin_unlock_bh(&tx->lock);
	cancel_delayed_work_sync(&tx->watch);
}

/* Drops every send. The QP must have been stopped, and no completion may come any more. */
void ipoib_tx_reclaim(struct ipoib_tx_queue *tx)
{
	struct ipoib_send *send, *next;

	ipoib_count_add(tx->qp->priv, IPOIB_TX_ERRORS, tx->nr_posted);
	ipoib_count_add(tx->qp->priv, IPOIB_TX_DROPPED, tx->nr_waiting);
	list_splice(&tx->waiting, &tx->posted);
	list_for_each_entry_safe(send, next, &tx->posted, link)
		kfree_skb(release_send(send));
}
