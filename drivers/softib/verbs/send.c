// SPDX-License-Identifier: GPL-2.0
/*
 * This file has send queues. A user fills the ring in the rxe ABI's format, and only rings the
 * doorbell here. A kernel consumer may be in any context, so its requests are decoded into the
 * ring, and the rest is left to the QP's work item.
 */

#include <softib/compat.h>

#include "verbs/qp.h"
#include "verbs/wqe.h"

/* In a kernel slot, the headers of a large send lie this far behind the first entry. */
#define LSO_OFFSET	(SOFTIB_MAX_SGE * sizeof(struct softib_sge))

#define WRS_WITH_PAYLOAD	(SOFTIB_WR_BIT(SEND) | SOFTIB_WR_BIT(SEND_IMM) |	\
				 SOFTIB_WR_BIT(SEND_INV) | SOFTIB_WR_BIT(WRITE) |	\
				 SOFTIB_WR_BIT(WRITE_IMM))

static_assert(sizeof(struct softib_send_wqe) + sizeof(struct softib_sge) <=
	      sizeof(struct rxe_send_wqe));
static_assert(sizeof(struct ib_sge) == sizeof(struct softib_sge) &&
	      sizeof(struct rxe_sge) == sizeof(struct softib_sge));
static_assert((int)IB_WR_REG_MR == SOFTIB_WR_REG_MR && (int)IB_WR_LSO == SOFTIB_WR_LSO);
static_assert(IB_SEND_INLINE == SOFTIB_WR_INLINE && IB_SEND_IP_CSUM == SOFTIB_WR_IP_CSUM);

/*
 * Before rdma-core 64, ibv_wr_set_inline_data_list() copies its data into the slot but leaves the
 * length 0. The length is lost for good, but the request can be told from an empty one: every free
 * slot has this mark where its data goes, and an empty request leaves the mark alone.
 */
static const struct rxe_sge unwritten = SOFTIB_UNWRITTEN_SGE;

static void slot_mark(struct rxe_send_wqe *slot)
{
	slot->dma.sge[0] = unwritten;
}

/* An entry with a live key is what ibv_wr_abort() has left behind. */
static bool slot_lost_its_length(struct softib_qp *qp, const struct rxe_send_wqe *slot)
{
	return !READ_ONCE(slot->dma.num_sge) &&
	       memcmp(slot->dma.inline_data, &unwritten, sizeof(unwritten)) &&
	       !softib_key_exists(&qp->transport->keys, READ_ONCE(slot->dma.sge->lkey));
}

/* What the device does not advertise must not work either. */
static void sq_set_rules(struct softib_send_rules *rules, struct ib_device *ibdev,
			 const struct ib_qp_init_attr *init, bool user)
{
	const bool lso = init->create_flags & IB_QP_CREATE_IPOIB_UD_LSO;

	rules->max_read_sge = min_t(u32, rules->max_sge, softib_limit(ibdev, SOFTIB_LIMIT_SGE_RD));
	rules->max_length = softib_limit(ibdev, SOFTIB_LIMIT_MSG_SIZE);
	if (!softib_hca_can(ibdev, IB_DEVICE_ATOMIC_WRITE))
		rules->opcodes &= ~SOFTIB_WR_BIT(ATOMIC_WRITE);
	if (!softib_hca_can(ibdev, IB_DEVICE_FLUSH_GLOBAL))
		rules->opcodes &= ~SOFTIB_WR_BIT(FLUSH);
	if (!softib_limit(ibdev, SOFTIB_LIMIT_ATOMIC))
		rules->opcodes &= ~SOFTIB_WRS_ATOMIC;
	if (lso)
		rules->opcodes |= SOFTIB_WR_BIT(LSO);

	/* mlx5 computes checksums only on those of the kernel's UD QPs that were made for LSO. */
	if (init->qp_type == IB_QPT_UD)
		rules->checksums = softib_hca_can(ibdev, IB_DEVICE_UD_IP_CSUM) && (user || lso);
	else if (init->qp_type == IB_QPT_RC)
		rules->checksums = softib_hca_can(ibdev, IB_DEVICE_RC_IP_CSUM);
}

int softib_sq_create(struct softib_verbs_qp *vqp, const struct ib_qp_init_attr *init,
		     enum softib_service service, struct ib_ucontext *context, struct mminfo *info)
{
	const struct ib_qp_cap *cap = &init->cap;
	const struct softib_size sizes[] = {
		{ "max_send_wr", cap->max_send_wr, SOFTIB_LIMIT_QP_WR },
		{ "max_send_sge", cap->max_send_sge, SOFTIB_LIMIT_SGE },
		{ "the inline size", cap->max_inline_data, SOFTIB_LIMIT_INLINE },
	};
	/* The answer to an atomic needs one entry. */
	const u32 sges = max_t(u32, cap->max_send_sge, service == SOFTIB_RC);
	struct ib_device *ibdev = vqp->ibqp.device;
	struct softib_sq *sq = &vqp->sq;
	u32 room = cap->max_inline_data, index;
	struct softib_wq_geometry geo;
	int err;

	if (init->create_flags & IB_QP_CREATE_IPOIB_UD_LSO)
		room = max_t(u32, room, LSO_OFFSET + sizeof(struct softib_lso));
	err = softib_check_sizes(ibdev, sizes, ARRAY_SIZE(sizes));
	/* Given that entry, the send queues of all services have one shape. */
	if (!err)
		err = softib_wq_geometry(&geo, SOFTIB_WQ_SEND_UC, cap->max_send_wr, sges, room);
	if (!err)
		err = softib_ring_create(&sq->ring, &geo, context, info);
	if (err)
		return err;

	softib_ring_limit(&sq->ring,
			  softib_grant(ibdev, cap->max_send_wr, geo.depth, SOFTIB_LIMIT_QP_WR));
	for (index = 0; context && index <= sq->ring.mask; index++)
		slot_mark(softib_ring_slot(&sq->ring, index));

	spin_lock_init(&sq->post_lock);
	sq->rules = (struct softib_send_rules){
		.opcodes = softib_send_opcodes(service, context),
		.max_sge = softib_grant(ibdev, sges, geo.max_sge, SOFTIB_LIMIT_SGE),
		.max_inline = softib_grant(ibdev, cap->max_inline_data, geo.max_inline,
					   SOFTIB_LIMIT_INLINE),
		.datagram = service == SOFTIB_UD,
	};
	sq_set_rules(&sq->rules, ibdev, init, context);
	return softib_unpolled_init(&sq->unpolled, &sq->ring);
}

/* Forgets every request, without completions. The transport must have none. */
void softib_sq_discard(struct softib_sq *sq)
{
	u32 waiting = softib_ring_filled_from(&sq->ring, sq->fetched);

	for (; waiting; waiting--, sq->fetched++)
		if (sq->ring.user)
			slot_mark(softib_ring_slot(&sq->ring, sq->fetched));
	softib_ring_consume_to(&sq->ring, sq->fetched);
	sq->unpolled.count = 0;
	atomic_set(&sq->unpolled.requests, 0);
}

static void fetch_user_send(struct softib_verbs_qp *vqp, struct softib_send_wqe *wqe,
			    struct rxe_send_wqe *slot)
{
	softib_send_wqe_read(wqe, slot, &vqp->sq.rules);
	if (unlikely(!wqe->length) && !wqe->error &&
	    softib_wr_among(wqe->opcode, WRS_WITH_PAYLOAD) && slot_lost_its_length(vqp->qp, slot))
		wqe->error = SOFTIB_ERR_WR_INLINE_LIST;
	slot_mark(slot);

	if (vqp->sq.rules.datagram && !wqe->error &&
	    !softib_av_find(vqp->ibqp.pd, wqe->ud.ah_num, &wqe->ud.av))
		wqe->error = SOFTIB_ERR_WR_ADDRESS_HANDLE;
}

enum softib_fetched softib_fetch_send(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	struct softib_verbs_qp *vqp = softib_owner_of(qp);
	const bool flushing = !softib_qp_sends(qp);
	struct softib_sq *sq = &vqp->sq;
	void *slot = softib_ring_slot(&sq->ring, sq->fetched);
	const u32 waiting = softib_ring_filled_from(&sq->ring, sq->fetched);

	if (!waiting)
		return SOFTIB_FETCHED_NONE;

	if (!qp->spec.user) {
		memcpy(wqe, slot, qp->spec.send_wqe_size);
	} else if (flushing || softib_unpolled_allow(&sq->unpolled, qp->spec.send_depth,
						     to_softib_cq(vqp->ibqp.send_cq),
						     softib_qp_active_sends(qp))) {
		qp->req.task.poll_ms = 0;
		fetch_user_send(vqp, wqe, slot);
	} else {
		softib_task_poll(&qp->req.task);
		return SOFTIB_FETCHED_NONE;
	}

	sq->fetched++;
	if (!flushing && softib_request_injected(qp, U32_MAX))
		wqe->error = SOFTIB_ERR_INJECTED;
	return waiting > 1 ? SOFTIB_FETCHED_MORE : SOFTIB_FETCHED_LAST;
}

/*
 * Returns the rule that a kernel consumer's request breaks, or NULL. A real driver refuses each of
 * these, or crashes or does damage on it, whatever the state of the QP.
 */
static const char *broken_rule(const struct softib_verbs_qp *vqp, const struct ib_send_wr *wr)
{
	const struct softib_send_rules *rules = &vqp->sq.rules;
	u64 inline_bytes = 0;
	int i;

	if (!softib_wr_among(wr->opcode, rules->opcodes))
		return rules->datagram ?
		       "a datagram QP takes only sends, so it cannot be drained by ib_drain_sq()" :
		       "this kind of QP cannot run that opcode";
	if (softib_wr_among(wr->opcode, SOFTIB_WRS_LOCAL))
		return vqp->ibqp.qp_type == IB_QPT_RC ? NULL : "only an RC QP can change a key";
	if (rules->datagram && (!ud_wr(wr)->ah || ud_wr(wr)->ah->pd != vqp->ibqp.pd))
		return "a datagram needs an address handle of its QP's PD";
	if (wr->send_flags & IB_SEND_IP_CSUM && !rules->checksums)
		return "IB_SEND_IP_CSUM needs its capability and, on UD, IB_QP_CREATE_IPOIB_UD_LSO";
	if (wr->opcode == IB_WR_LSO &&
	    (ud_wr(wr)->mss <= 0 || ud_wr(wr)->mss > SOFTIB_MAX_MTU ||
	     (u32)ud_wr(wr)->hlen > sizeof_field(struct softib_lso, header) ||
	     wr->send_flags & IB_SEND_INLINE))
		return "a large send needs an MSS, up to 124 bytes of headers and no inline data";
	if ((u32)wr->num_sge > rules->max_sge)
		return "it has more SGEs than the QP";

	for (i = 0; i < wr->num_sge; i++) {
		if (wr->send_flags & IB_SEND_INLINE)
			inline_bytes += wr->sg_list[i].length;
		else if (!wr->sg_list[i].length)
			return "an SGE of length 0 means 2 GiB to some adapters";
	}
	return inline_bytes > rules->max_inline ? "it has more inline data than the QP" : NULL;
}

static void decode_datagram(struct softib_send_wqe *wqe, const struct ib_ud_wr *wr)
{
	struct softib_lso *lso = (void *)wqe->sge + LSO_OFFSET;

	wqe->ud.qpn = wr->remote_qpn & SOFTIB_QPN_MULTICAST;
	wqe->ud.qkey = wr->remote_qkey;
	wqe->ud.pkey_index = wr->pkey_index;
	wqe->ud.av = to_softib_ah(wr->ah)->av;
	if (wqe->opcode != SOFTIB_WR_LSO)
		return;

	/* The slot stays as it is until the request has completed. */
	wqe->ud.lso = lso;
	lso->mss = wr->mss;
	lso->header_len = wr->hlen;
	memcpy(lso->header, wr->header, wr->hlen);
}

static void decode_operands(struct softib_send_wqe *wqe, const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		wqe->remote.va = rdma_wr(wr)->remote_addr;
		wqe->remote.rkey = rdma_wr(wr)->rkey;
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->remote.va = atomic_wr(wr)->remote_addr;
		wqe->remote.compare_add = atomic_wr(wr)->compare_add;
		wqe->remote.swap = atomic_wr(wr)->swap;
		wqe->remote.rkey = atomic_wr(wr)->rkey;
		break;
	case IB_WR_REG_MR:
		/* As on hardware, the range is the MR's at the time of posting. */
		wqe->binding = (struct softib_binding){
			.iova = reg_wr(wr)->mr->iova,
			.length = reg_wr(wr)->mr->length,
			.page_size = reg_wr(wr)->mr->page_size,
			.key = reg_wr(wr)->mr->lkey,
			.new_key = reg_wr(wr)->key,
			.access = reg_wr(wr)->access,
		};
		break;
	default:
		break;
	}
}

/* The entries of an inline request hold kernel addresses, not DMA addresses. */
static enum softib_reason decode_data(struct softib_send_wqe *wqe, const struct ib_send_wr *wr,
				      const struct softib_send_rules *rules)
{
	u8 *data = (u8 *)wqe->sge;
	u32 length = 0;
	int i;

	if (softib_wr_among(wqe->opcode, SOFTIB_WRS_LOCAL))
		return SOFTIB_OK;
	if (!(wqe->flags & SOFTIB_WR_INLINE))
		return softib_send_wqe_set_sges(wqe, (const struct softib_sge *)wr->sg_list,
						wr->num_sge, rules);

	for (i = 0; i < wr->num_sge; length += wr->sg_list[i++].length)
		memcpy(data + length, (void *)(uintptr_t)wr->sg_list[i].addr,
		       wr->sg_list[i].length);
	return softib_send_wqe_set_inline(wqe, data, length, rules);
}

static int sq_append(struct softib_verbs_qp *vqp, const struct ib_send_wr *wr)
{
	struct softib_sq *sq = &vqp->sq;
	struct softib_send_wqe *wqe = softib_ring_slot(&sq->ring, sq->ring.producer);
	const char *rule = "the QP has not reached RTS";

	if (softib_qp_takes_sends(vqp->qp))
		rule = broken_rule(vqp, wr);
	if (rule) {
		ibdev_warn_ratelimited(vqp->ibqp.device, "QP %#x: a send is refused: %s\n",
				       vqp->ibqp.qp_num, rule);
		return softib_refuse(vqp->ibqp.device, -EINVAL, "QP %#x: %s", vqp->ibqp.qp_num,
				     rule);
	}
	if (!atomic_add_unless(&sq->unpolled.requests, 1, softib_ring_depth(&sq->ring)))
		return softib_refuse(vqp->ibqp.device, -ENOMEM,
				     "QP %#x: a send keeps its slot until it has been polled",
				     vqp->ibqp.qp_num);

	wqe->wr_id = wr->wr_id;
	wqe->opcode = wr->opcode;
	wqe->flags = softib_send_flags(wr->opcode, wr->send_flags, &sq->rules);
	wqe->imm = wr->ex.imm_data;
	wqe->length = 0;
	if (sq->rules.datagram)
		decode_datagram(wqe, ud_wr(wr));
	else
		decode_operands(wqe, wr);
	wqe->error = decode_data(wqe, wr, &sq->rules);
	softib_ring_produce(&sq->ring, 1);
	return 0;
}

/* The user has filled slots, and its own thread runs the first turn of the work. */
static int ring_doorbell(struct softib_verbs_qp *vqp)
{
	struct softib_qp *qp = vqp->qp;
	bool accepted;

	mutex_lock(&qp->req.task.lock);
	accepted = softib_qp_takes_sends(qp);
	if (accepted)
		softib_requester_run(qp);
	else
		softib_sq_discard(&vqp->sq);
	softib_task_unlock(&qp->req.task);
	if (accepted)
		return 0;
	return softib_refuse(vqp->ibqp.device, -EINVAL, "QP %#x: a send was posted before RTS",
			     qp->qpn);
}

static int post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	struct softib_verbs_qp *vqp = to_softib_verbs_qp(ibqp);
	unsigned long flags;
	int err = 0;

	if (vqp->qp->spec.user) {
		err = wr ? -EINVAL : ring_doorbell(vqp);
	} else {
		spin_lock_irqsave(&vqp->sq.post_lock, flags);
		while (wr && !(err = sq_append(vqp, wr)))
			wr = wr->next;
		spin_unlock_irqrestore(&vqp->sq.post_lock, flags);
		softib_task_kick(&vqp->qp->req.task);
	}
	if (err)
		*bad_wr = wr;
	return err;
}

const struct ib_device_ops softib_send_ops = {
	.post_send = post_send,
};
