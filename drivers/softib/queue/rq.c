// SPDX-License-Identifier: GPL-2.0

#include "queue/rq.h"

int softib_rq_create(struct softib_rq *rq, const struct softib_wq_geometry *geo,
		     const struct ib_pd *pd, struct ib_ucontext *context, struct mminfo *info)
{
	rq->pd = pd;
	rq->max_sge = geo->max_sge;
	rq->user = context;
	spin_lock_init(&rq->lock);
	return softib_ring_create(&rq->ring, geo, context, info) ?:
	       rq->shared ? 0 : softib_unpolled_init(&rq->unpolled, &rq->ring);
}

void softib_rq_destroy(struct softib_rq *rq)
{
	softib_ring_destroy(&rq->ring);
	kvfree(rq->unpolled.positions);
}

static int rq_append(struct softib_rq *rq, const struct ib_recv_wr *wr)
{
	struct rxe_recv_wqe *slot;

	BUILD_BUG_ON(sizeof(struct ib_sge) != sizeof(struct rxe_sge));

	if (rq->user || (u32)wr->num_sge > rq->max_sge)
		return -EINVAL;

	slot = softib_ring_vacancy(&rq->ring);
	if (!slot)
		return -ENOMEM;

	slot->wr_id = wr->wr_id;
	slot->dma.num_sge = wr->num_sge;
	memcpy(slot->dma.sge, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	softib_ring_produce(&rq->ring, 1);
	return 0;
}

/* For kernel consumers, in any context. User space fills its ring itself. */
int softib_rq_post(struct softib_rq *rq, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rq->lock, flags);
	for (; wr; wr = wr->next) {
		err = rq_append(rq, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&rq->lock, flags);
	return err;
}

/* Moves the oldest work request to @wqe, if there is one. */
bool softib_rq_take(struct softib_rq *rq, struct softib_recv_wqe *wqe)
{
	struct softib_ring *ring = &rq->ring;
	bool below_limit = false;
	unsigned long flags;
	u32 filled;

	spin_lock_irqsave(&rq->lock, flags);
	filled = softib_ring_filled(ring);
	if (filled) {
		softib_recv_wqe_read(wqe, softib_ring_slot(ring, ring->consumer), rq->max_sge);
		softib_ring_consume_to(ring, ring->consumer + 1);
		below_limit = filled - 1 < rq->limit;
		if (below_limit)
			rq->limit = 0;
	}
	spin_unlock_irqrestore(&rq->lock, flags);

	if (below_limit)
		softib_events_raise(rq->shared, IB_EVENT_SRQ_LIMIT_REACHED);
	return filled;
}

void softib_rq_discard(struct softib_rq *rq)
{
	unsigned long flags;

	spin_lock_irqsave(&rq->lock, flags);
	softib_ring_discard(&rq->ring);
	rq->unpolled.count = 0;
	spin_unlock_irqrestore(&rq->lock, flags);
}

/*
 * Moves the work requests to @ring and arms @limit: both or neither, and either
 * may be NULL. @ring is left holding the ring to destroy.
 */
int softib_rq_modify(struct softib_rq *rq, struct softib_ring *ring, const u32 *limit)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rq->lock, flags);
	if ((limit ? *limit : rq->limit) > softib_ring_depth(ring ?: &rq->ring))
		err = -EINVAL;
	else if (ring)
		err = softib_ring_move(ring, &rq->ring, rq->ring.consumer,
				       softib_ring_filled(&rq->ring));
	if (!err && ring)
		swap(rq->ring, *ring);
	if (!err && limit)
		rq->limit = *limit;
	spin_unlock_irqrestore(&rq->lock, flags);
	return err;
}

void softib_rq_query(struct softib_rq *rq, struct ib_srq_attr *attr)
{
	unsigned long flags;

	spin_lock_irqsave(&rq->lock, flags);
	attr->max_wr = softib_ring_depth(&rq->ring);
	attr->max_sge = rq->max_sge;
	attr->srq_limit = rq->limit;
	spin_unlock_irqrestore(&rq->lock, flags);
}
