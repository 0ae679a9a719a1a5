// SPDX-License-Identifier: GPL-2.0
/*
 * Posting work. A user fills the ring and only rings the doorbell here. A kernel
 * consumer may be in any context, so its requests are written into the same
 * kind of ring, and the rest is left to the QP's work item.
 */

#include "transport/kick.h"
#include "transport/requester.h"
#include "verbs/ah.h"
#include "verbs/hca.h"
#include "verbs/qp.h"

static_assert(sizeof(struct softib_av) <= sizeof(struct rxe_av));
static_assert((int)IB_WR_REG_MR == SOFTIB_WR_REG_MR && (int)IB_WR_SEND == SOFTIB_WR_SEND);
static_assert(IB_SEND_FENCE == SOFTIB_WR_FENCE && IB_SEND_INLINE == SOFTIB_WR_INLINE);
static_assert((int)IB_WR_LSO == SOFTIB_WR_LSO && IB_SEND_IP_CSUM == SOFTIB_WR_IP_CSUM);

static int write_destination(struct rxe_send_wr *to, const struct ib_ud_wr *wr)
{
	if (!wr->ah)
		return -EINVAL;

	to->wr.ud.remote_qpn = wr->remote_qpn;
	to->wr.ud.remote_qkey = wr->remote_qkey;
	to->wr.ud.pkey_index = wr->pkey_index;
	memcpy(&to->wr.ud.av, &to_softib_ah(wr->ah)->address.av, sizeof(struct softib_av));
	return 0;
}

static int write_lso(struct rxe_send_wqe *slot, const struct ib_ud_wr *wr)
{
	struct softib_lso *lso = (void *)(slot->dma.inline_data + SOFTIB_LSO_OFFSET);

	if (wr->mss <= 0 || wr->mss > SOFTIB_MAX_MTU || (u32)wr->hlen > sizeof(lso->header) ||
	    wr->wr.send_flags & IB_SEND_INLINE)
		return -EINVAL;

	slot->wr.send_flags |= SOFTIB_WR_IP_CSUM;
	lso->mss = wr->mss;
	lso->header_len = wr->hlen;
	memcpy(lso->header, wr->header, wr->hlen);
	return 0;
}

/* As on hardware, the range is the MR's at the time of posting: consumers alter its iova. */
static void write_registration(struct rxe_send_wr *to, const struct ib_reg_wr *wr)
{
	to->wr.mw.addr = wr->mr->iova;
	to->wr.mw.length = wr->mr->length;
	to->wr.mw.mr_lkey = wr->mr->page_size;
	to->wr.mw.mw_rkey = wr->mr->lkey;
	to->wr.mw.rkey = wr->key;
	to->wr.mw.access = wr->access;
}

static void write_operands(struct rxe_send_wr *to, const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		to->wr.rdma.remote_addr = rdma_wr(wr)->remote_addr;
		to->wr.rdma.rkey = rdma_wr(wr)->rkey;
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		to->wr.atomic.remote_addr = atomic_wr(wr)->remote_addr;
		to->wr.atomic.compare_add = atomic_wr(wr)->compare_add;
		to->wr.atomic.swap = atomic_wr(wr)->swap;
		to->wr.atomic.rkey = atomic_wr(wr)->rkey;
		break;
	case IB_WR_REG_MR:
		write_registration(to, reg_wr(wr));
		break;
	default:
		break;
	}
}

/* The entries of an inline request hold kernel addresses, not DMA addresses. */
static int write_data(struct rxe_dma_info *to, const struct ib_send_wr *wr,
		      const struct softib_send_rules *rules)
{
	int i;

	if ((u32)wr->num_sge > rules->max_sge)
		return -EINVAL;

	if (!(wr->send_flags & IB_SEND_INLINE)) {
		to->num_sge = wr->num_sge;
		memcpy(to->sge, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
		return 0;
	}

	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > rules->max_inline - to->length)
			return -EINVAL;
		memcpy(to->inline_data + to->length, (void *)(uintptr_t)sge->addr, sge->length);
		to->length += sge->length;
	}
	return 0;
}

static int write_slot(const struct softib_qp *qp, struct rxe_send_wqe *slot,
		      const struct ib_send_wr *wr)
{
	const struct softib_send_rules *rules = &qp->sq.rules;

	slot->wr.wr_id = wr->wr_id;
	slot->wr.opcode = wr->opcode;
	slot->wr.send_flags = wr->send_flags;
	slot->wr.ex.imm_data = wr->ex.imm_data;
	slot->dma.num_sge = 0;
	slot->dma.length = 0;

	/* To drain a QP of any type, the core posts a WRITE and waits for its flush. */
	if (!softib_wr_among(wr->opcode, rules->opcodes))
		return softib_qp_state(qp) == IB_QPS_ERR ? 0 : -EINVAL;

	if (wr->opcode == IB_WR_LSO && write_lso(slot, ud_wr(wr)))
		return -EINVAL;
	if (rules->datagram)
		return write_destination(&slot->wr, ud_wr(wr)) ?: write_data(&slot->dma, wr, rules);

	write_operands(&slot->wr, wr);
	if (softib_wr_among(wr->opcode, SOFTIB_WRS_LOCAL))
		return 0;
	return write_data(&slot->dma, wr, rules);
}

static u64 post_bytes(const struct rxe_dma_info *dma)
{
	u64 bytes = 0;
	u32 i;

	for (i = 0; i < dma->num_sge; i++)
		bytes += dma->sge[i].length;
	return bytes;
}

/* Stops at the first request that fails, and leaves it in *@wr. */
static int post_append(struct softib_qp *qp, const struct ib_send_wr **wr)
{
	struct softib_ring *ring = &qp->sq.ring;
	struct rxe_send_wqe *slot;
	unsigned long flags;
	u64 bytes = 0;
	int err = 0;

	spin_lock_irqsave(&qp->sq.post_lock, flags);
	for (; *wr; *wr = (*wr)->next) {
		slot = softib_ring_vacancy(ring);
		err = slot ? write_slot(qp, slot, *wr) : -ENOMEM;
		if (err)
			break;
		bytes += post_bytes(&slot->dma);
		softib_ring_produce(ring, 1);
	}
	softib_kick_requester(qp, bytes);
	spin_unlock_irqrestore(&qp->sq.post_lock, flags);
	return err;
}

static int post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	struct softib_qp *qp = to_softib_qp(ibqp);
	int err;

	if (qp->sq.rules.user)
		err = wr ? -EINVAL : softib_requester_doorbell(qp);
	else
		err = softib_qp_takes_sends(qp) ? post_append(qp, &wr) : -EINVAL;
	if (err == -EINVAL)
		softib_explain(ibqp->device, "QP %#x: %s", qp->qpn,
			       softib_qp_takes_sends(qp) ?
			       "a send has a wrong opcode, AH, SGE count or inline size" :
			       "a send was posted before RTS");
	if (err)
		*bad_wr = wr;
	return err;
}

static int post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	struct softib_qp *qp = to_softib_qp(ibqp);
	int err;

	if (qp->rq->shared || softib_qp_state(qp) == IB_QPS_RESET) {
		*bad_wr = wr;
		return softib_refuse(ibqp->device, -EINVAL, "QP %#x is in RESET, or has an SRQ",
				     qp->qpn);
	}

	/* The queue's lock orders this against a flush: it sees the request, or we see ERR. */
	err = softib_rq_post(qp->rq, wr, bad_wr);
	if (softib_qp_state(qp) == IB_QPS_ERR)
		softib_task_kick(&qp->resp.task);
	return err;
}

const struct ib_device_ops softib_post_ops = {
	.post_send = post_send,
	.post_recv = post_recv,
};
