// SPDX-License-Identifier: GPL-2.0
/*
 * Receive rings: the datagram QP's, each channel's shared one, and those of single
 * connections. Once filled, a slot owns a whole mapped buffer until the ring's
 * destruction. A shortage of memory or mappings costs a packet, never a slot.
 */
#include <linux/vmalloc.h>

#include "rx_ring.h"

/* Room for the link header's address, in a size that aligns the network header. */
#define HEADROOM	28
/* Pages that the stack has finished with and that are kept for reuse. */
#define RECYCLED_PAGES	512

/* Memory that is mapped for the adapter to write. */
struct rx_buffer {
	struct sk_buff *skb;
	u64 head_dma;
	struct {
		struct page *page;
		u64 dma;
	} frags[IPOIB_MAX_RX_PAGES];
};

/* A position in the ring, and the buffer that was last posted from it. */
struct rx_slot {
	struct ib_cqe cqe;
	struct ipoib_rx_ring *ring;
	struct rx_buffer posted;
};

/* A head and @nr_pages pages on their way into a slot. The adapter has never seen them. */
struct rx_replacement {
	struct rx_buffer fresh;
	unsigned int nr_pages;
};

struct ipoib_rx_ring {
	struct ipoib_dev *priv;
	struct ipoib_channel *channel;
	struct ib_device *ca;
	struct ipoib_rx_shape shape;
	struct page_pool *pool;
	struct ipoib_qp *qp;		/* the slots are posted either here */
	struct ib_srq *srq;		/* or here */
	unsigned int nr_filled;
	unsigned int burst;		/* channel->burst at the latest completion */
	unsigned int burst_len;
	struct rx_slot slots[];
};

static void buffer_unmap(struct ipoib_rx_ring *ring, const struct rx_buffer *buf,
			 unsigned int nr_pages)
{
	unsigned int i;

	ib_dma_unmap_single(ring->ca, buf->head_dma, ring->shape.head_len, DMA_FROM_DEVICE);
	for (i = 0; i < nr_pages; i++)
		ib_dma_unmap_page(ring->ca, buf->frags[i].dma, PAGE_SIZE, DMA_FROM_DEVICE);
}

static void buffer_free(struct ipoib_rx_ring *ring, struct rx_buffer *buf, unsigned int nr_pages)
{
	unsigned int i;

	buffer_unmap(ring, buf, nr_pages);
	for (i = 0; i < nr_pages; i++)
		page_pool_put_full_page(ring->pool, buf->frags[i].page, false);
	dev_kfree_skb_any(buf->skb);
}

static struct sk_buff *alloc_head(struct ipoib_rx_ring *ring, unsigned int len, gfp_t gfp)
{
	struct sk_buff *skb;

	if (gfpflags_allow_blocking(gfp))
		skb = __netdev_alloc_skb(ring->priv->dev, HEADROOM + len, gfp);
	else
		skb = napi_alloc_skb(&ring->channel->napi, HEADROOM + len);
	if (likely(skb))
		skb_reserve(skb, HEADROOM);
	return skb;
}

static int replacement_add_page(struct ipoib_rx_ring *ring, struct rx_replacement *new, gfp_t gfp)
{
	struct page *page = page_pool_alloc_pages(ring->pool, gfp | __GFP_NOWARN);
	u64 dma;

	if (unlikely(!page))
		return -ENOMEM;
	dma = ib_dma_map_page(ring->ca, page, 0, PAGE_SIZE, DMA_FROM_DEVICE);
	if (unlikely(ib_dma_mapping_error(ring->ca, dma))) {
		page_pool_put_full_page(ring->pool, page, false);
		return -ENOMEM;
	}
	new->fresh.frags[new->nr_pages].page = page;
	new->fresh.frags[new->nr_pages].dma = dma;
	new->nr_pages++;
	return 0;
}

/* Allocates and maps a head and @nr_pages pages, or nothing. Only NAPI may pass GFP_ATOMIC. */
static int replacement_prepare(struct ipoib_rx_ring *ring, struct rx_replacement *new,
			       unsigned int nr_pages, gfp_t gfp)
{
	struct rx_buffer *fresh = &new->fresh;

	fresh->skb = alloc_head(ring, ring->shape.head_len, gfp);
	if (unlikely(!fresh->skb))
		return -ENOMEM;
	fresh->head_dma = ib_dma_map_single(ring->ca, fresh->skb->data, ring->shape.head_len,
					    DMA_FROM_DEVICE);
	if (unlikely(ib_dma_mapping_error(ring->ca, fresh->head_dma))) {
		dev_kfree_skb_any(fresh->skb);
		return -ENOMEM;
	}

	for (new->nr_pages = 0; new->nr_pages < nr_pages;) {
		if (unlikely(replacement_add_page(ring, new, gfp))) {
			buffer_free(ring, fresh, new->nr_pages);
			return -ENOMEM;
		}
	}
	return 0;
}

/* Unmaps the parts of the slot's buffer that hold a message, and returns them as a packet. */
static struct sk_buff *slot_unmap_received(struct rx_slot *slot, unsigned int len)
{
	struct ipoib_rx_ring *ring = slot->ring;
	unsigned int i, nr_pages = ipoib_rx_pages(ring->shape.head_len, len);
	struct sk_buff *skb = slot->posted.skb;

	buffer_unmap(ring, &slot->posted, nr_pages);
	skb_put(skb, min(len, ring->shape.head_len));
	for (i = 0; i < nr_pages; i++)
		skb_add_rx_frag(skb, i, slot->posted.frags[i].page, 0,
				min_t(unsigned int, len - skb->len, PAGE_SIZE), PAGE_SIZE);
	skb_mark_for_recycle(skb);
	return skb;
}

/* Pages beyond the replacement's stay in the slot, mapped as they were. */
static void slot_install(struct rx_slot *slot, const struct rx_replacement *new)
{
	slot->posted.skb = new->fresh.skb;
	slot->posted.head_dma = new->fresh.head_dma;
	memcpy(slot->posted.frags, new->fresh.frags, new->nr_pages * sizeof(new->fresh.frags[0]));
}

/*
 * Returns the slot's message as a packet, and gives the slot a new buffer. The
 * new one is mapped before the old one is unmapped, so that on failure the slot
 * is as it was and can be posted again.
 */
static struct sk_buff *slot_exchange(struct rx_slot *slot, unsigned int len)
{
	unsigned int nr_pages = ipoib_rx_pages(slot->ring->shape.head_len, len);
	struct rx_replacement new;
	struct sk_buff *received;

	if (unlikely(replacement_prepare(slot->ring, &new, nr_pages, GFP_ATOMIC)))
		return NULL;
	received = slot_unmap_received(slot, len);
	slot_install(slot, &new);
	return received;
}

static struct sk_buff *slot_copy(struct rx_slot *slot, unsigned int len)
{
	struct ipoib_rx_ring *ring = slot->ring;
	struct sk_buff *skb = alloc_head(ring, len, GFP_ATOMIC);

	if (unlikely(!skb))
		return NULL;
	ib_dma_sync_single_for_cpu(ring->ca, slot->posted.head_dma, len, DMA_FROM_DEVICE);
	skb_put_data(skb, slot->posted.skb->data, len);
	ib_dma_sync_single_for_device(ring->ca, slot->posted.head_dma, len, DMA_FROM_DEVICE);
	/* TCP and GRO merge only packets that agree on this mark. */
	skb_mark_for_recycle(skb);
	ipoib_count(ring->priv, IPOIB_RX_COPIED);
	return skb;
}

static int slot_post(struct rx_slot *slot)
{
	struct ipoib_rx_ring *ring = slot->ring;
	u32 lkey = ring->priv->port->pd->local_dma_lkey;
	struct ib_sge sge[1 + IPOIB_MAX_RX_PAGES];
	struct ib_recv_wr wr = {
		.wr_cqe = &slot->cqe,
		.sg_list = sge,
		.num_sge = 1 + ring->shape.nr_pages,
	};
	unsigned int i;

	sge[0] = (struct ib_sge){ slot->posted.head_dma, ring->shape.head_len, lkey };
	for (i = 0; i < ring->shape.nr_pages; i++)
		sge[1 + i] = (struct ib_sge){ slot->posted.frags[i].dma, PAGE_SIZE, lkey };

	if (ring->srq)
		return ib_post_srq_recv(ring->srq, &wr, NULL);
	return ib_post_recv(ring->qp->ib, &wr, NULL);
}

static void slot_repost(struct rx_slot *slot)
{
	struct ipoib_rx_ring *ring = slot->ring;

	/* A failed QP is about to be reset, and nothing may be posted to it meanwhile. */
	if (unlikely(ring->qp && READ_ONCE(ring->qp->failed)))
		return;
	if (likely(!slot_post(slot)))
		return;
	if (ring->qp) {
		ipoib_qp_fail(ring->qp);
	} else {
		WRITE_ONCE(ring->priv->listener.slots_lost, true);
		ipoib_kick(ring->priv);
	}
}

/* Returns the packet that @wc reports, or counts the reason and returns NULL. */
static struct sk_buff *slot_take(struct rx_slot *slot, const struct ib_wc *wc)
{
	const struct ipoib_rx_shape *shape = &slot->ring->shape;
	struct ipoib_dev *priv = slot->ring->priv;
	unsigned int len = wc->byte_len;
	struct sk_buff *skb;

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		if (wc->status != IB_WC_WR_FLUSH_ERR)
			ipoib_count(priv, IPOIB_RX_ERRORS);
		ipoib_qp_fail(wc->qp->qp_context);
		return NULL;
	}
	if (unlikely(len < shape->min_len || len > shape->head_len + shape->nr_pages * PAGE_SIZE)) {
		ipoib_count(priv, IPOIB_RX_ERRORS);
		return NULL;
	}

	skb = len <= IPOIB_COPYBREAK ? slot_copy(slot, len) : slot_exchange(slot, len);
	if (unlikely(!skb))
		ipoib_count(priv, IPOIB_RX_DROPPED);
	return skb;
}

static int ring_add_slot(struct ipoib_rx_ring *ring, gfp_t gfp)
{
	struct rx_replacement new;

	if (replacement_prepare(ring, &new, ring->shape.nr_pages, gfp))
		return -ENOMEM;
	slot_install(&ring->slots[ring->nr_filled++], &new);
	return 0;
}

/* Once a burst of messages has used half of the slots, each further message adds a slot. */
static void ring_grow(struct ipoib_rx_ring *ring)
{
	if (ring->burst != ring->channel->burst) {
		ring->burst = ring->channel->burst;
		ring->burst_len = 0;
	}
	if (++ring->burst_len > ring->nr_filled / 2 && !ring_add_slot(ring, GFP_ATOMIC))
		slot_repost(&ring->slots[ring->nr_filled - 1]);
}

static void receive_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rx_slot *slot = container_of(wc->wr_cqe, struct rx_slot, cqe);
	struct ipoib_rx_ring *ring = slot->ring;
	struct sk_buff *skb = slot_take(slot, wc);

	slot_repost(slot);
	if (unlikely(!skb))
		return;
	if (ring->nr_filled < ring->shape.nr_slots)
		ring_grow(ring);
	if (ring->shape.checksums && (wc->wc_flags & IB_WC_IP_CSUM_OK) &&
	    (ring->priv->dev->features & NETIF_F_RXCSUM))
		skb->ip_summed = CHECKSUM_UNNECESSARY;
	ring->shape.receive(wc->qp->qp_context, skb, wc);
}

/* Gives the stack a packet that starts with the encapsulation header. */
void ipoib_rx_deliver(struct ipoib_channel *channel, struct sk_buff *skb)
{
	struct ipoib_link_header *header = skb_push(skb, sizeof(header->dest));

	memset(&header->dest, 0, sizeof(header->dest));
	skb->protocol = header->encap.proto;
	skb_reset_mac_header(skb);
	__skb_pull(skb, sizeof(*header));

	ipoib_count(channel->priv, IPOIB_RX_PACKETS);
	ipoib_count_add(channel->priv, IPOIB_RX_BYTES, skb->len);
	napi_gro_receive(&channel->napi, skb);
}

static int fill_slots(struct ipoib_rx_ring *ring)
{
	unsigned int i;

	for (i = 0; i < ring->shape.nr_slots; i++) {
		ring->slots[i].cqe.done = receive_done;
		ring->slots[i].ring = ring;
		if (i < ring->shape.first_slots && ring_add_slot(ring, GFP_KERNEL))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* Returns a ring whose first slots have buffers, none of them posted yet, or NULL. */
struct ipoib_rx_ring *ipoib_rx_ring_create(struct ipoib_channel *channel,
					   const struct ipoib_rx_shape *shape)
{
	/* The pool only recycles pages. The slots map them, through the IB core. */
	struct page_pool_params params = { .pool_size = RECYCLED_PAGES, .nid = NUMA_NO_NODE };
	struct ipoib_rx_ring *ring;

	ring = vzalloc(struct_size(ring, slots, shape->nr_slots));
	if (!ring)
		return NULL;
	ring->priv = channel->priv;
	ring->channel = channel;
	ring->ca = channel->priv->port->ca;
	ring->shape = *shape;

	ring->pool = page_pool_create(&params);
	if (IS_ERR(ring->pool)) {
		vfree(ring);
		return NULL;
	}
	if (fill_slots(ring)) {
		ipoib_rx_ring_destroy(ring);
		return NULL;
	}
	return ring;
}

static int post_slots(struct ipoib_rx_ring *ring)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < ring->nr_filled; i++)
		err = slot_post(&ring->slots[i]);
	return err;
}

/* Even if this fails, @qp must be stopped before the ring is destroyed. */
int ipoib_rx_ring_post_to_qp(struct ipoib_rx_ring *ring, struct ipoib_qp *qp)
{
	ring->qp = qp;
	return post_slots(ring);
}

/* Gives the ring an SRQ, which is destroyed with the ring. Returns the SRQ or an ERR_PTR(). */
struct ib_srq *ipoib_rx_ring_post_to_srq(struct ipoib_rx_ring *ring)
{
	struct ib_srq_init_attr attr = {
		.srq_type = IB_SRQT_BASIC,
		.attr.max_wr = ring->shape.nr_slots,
		.attr.max_sge = 1 + ring->shape.nr_pages,
	};
	struct ib_srq *srq = ib_create_srq(ring->priv->port->pd, &attr);
	int err;

	if (IS_ERR(srq))
		return srq;
	ring->srq = srq;
	err = post_slots(ring);
	return err ? ERR_PTR(err) : srq;
}

/* Every QP that received into @ring, which may be NULL, must have been stopped. */
void ipoib_rx_ring_destroy(struct ipoib_rx_ring *ring)
{
	unsigned int i;

	if (!ring)
		return;
	if (ring->srq)
		ib_destroy_srq(ring->srq);
	for (i = 0; i < ring->nr_filled; i++)
		buffer_free(ring, &ring->slots[i].posted, ring->shape.nr_pages);
	page_pool_destroy(ring->pool);
	vfree(ring);
}
