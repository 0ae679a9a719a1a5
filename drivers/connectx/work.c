// SPDX-License-Identifier: GPL-2.0
/* This file joins a QP's queues to the transport: it fetches requests, and encodes completions. */

#include <linux/mlx5/cq.h>

#include "connectx.h"

/* A send's wr_id holds what its completion repeats. */
#define SEND_INDEX		GENMASK_ULL(15, 0)
#define SEND_OPCODE		GENMASK_ULL(23, 16)

/* These are fields of a completion. */
#define CQE_SEND_OPCODE		GENMASK(31, 24)
#define CQE_SL			GENMASK(27, 24)
#define CQE_GRH_IN_BUFFER	BIT(28)
#define CQE_KIND_SHIFT		4

struct send_copy {
	struct mlx5_wqe_ctrl_seg head;
	u8 rest[CX_MAX_SEND_BYTES - sizeof(struct mlx5_wqe_ctrl_seg)];
} __aligned(MLX5_SEND_WQE_BB);

static DEFINE_PER_CPU(struct send_copy, send_copies);

/* Writes one of a function's GIDs, or zeros. Aliases go to the virtual functions, if any. */
void cx_gid(const struct cx_function *function, u32 index, u8 *gid)
{
	const struct softib_port *port = cx_port(function->adapter);
	u64 guid = 0;

	if (cx_is_vf(function))
		guid = index ? 0 : READ_ONCE(function->vf.port_guid);
	else if (index < (function->adapter->vfs ? 1 : SOFTIB_GID_TABLE_LEN))
		guid = softib_port_guid(port, index);
	put_unaligned_be64(guid || !index ? READ_ONCE(port->end.gid_prefix) : 0, gid);
	put_unaligned_be64(guid, gid + SOFTIB_GUID_BYTES);
}

static u16 qp_record(const struct cx_qp *cqp, unsigned int which)
{
	const u16 count = be32_to_cpu(READ_ONCE(cqp->record[which]));

	/* Requests are written before the record that counts them. */
	smp_rmb();
	return count;
}

static void read_block(const struct cx_qp *cqp, u16 index, void *to)
{
	const u32 offset = index * MLX5_SEND_WQE_BB & (cqp->sq_bytes - 1);

	memcpy(to, cx_buffer_at(&cqp->buffer, cqp->rq_bytes + offset), MLX5_SEND_WQE_BB);
}

/* Copies the next request, and returns its size. One that reaches beyond the record has none. */
static u32 copy_send(struct cx_qp *cqp, struct send_copy *copy)
{
	const u16 posted = cqp->sq_posted - cqp->sq_fetched;
	u32 bytes, blocks, i;

	read_block(cqp, cqp->sq_fetched, copy);
	bytes = cx_send_bytes(&copy->head);
	blocks = DIV_ROUND_UP(bytes, MLX5_SEND_WQE_BB);
	if (!blocks || blocks > posted) {
		WRITE_ONCE(cqp->sq_fetched, cqp->sq_posted);
		return 0;
	}
	for (i = 1; i < blocks; i++)
		read_block(cqp, cqp->sq_fetched + i, (void *)copy + i * MLX5_SEND_WQE_BB);
	WRITE_ONCE(cqp->sq_fetched, cqp->sq_fetched + blocks);
	return bytes;
}

static enum softib_fetched fetch_send(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	struct cx_qp *cqp = qp->spec.owner;
	const u16 index = cqp->sq_fetched;
	struct send_copy *copy;
	u32 bytes;

	if (index == cqp->sq_posted && cqp->sq_bytes)
		cqp->sq_posted = qp_record(cqp, MLX5_SND_DBR);
	if (index == cqp->sq_posted)
		return SOFTIB_FETCHED_NONE;

	copy = get_cpu_ptr(&send_copies);
	bytes = copy_send(cqp, copy);
	cx_decode_send(wqe, &copy->head, bytes, &cqp->rules);
	wqe->wr_id = FIELD_PREP(SEND_INDEX, index) |
		     FIELD_PREP(SEND_OPCODE, cx_send_opcode(&copy->head));
	put_cpu_ptr(&send_copies);

	if (cqp->rules.common.datagram && !wqe->error && wqe->ud.av.has_grh)
		cx_gid(cqp->function, wqe->ud.ah_num, wqe->ud.av.grh.sgid);
	if (cqp->sq_fetched == cqp->sq_posted)
		cqp->sq_posted = qp_record(cqp, MLX5_SND_DBR);
	return cqp->sq_fetched == cqp->sq_posted ? SOFTIB_FETCHED_LAST : SOFTIB_FETCHED_MORE;
}

static bool fetch_receive(struct softib_qp *qp, struct softib_recv_wqe *wqe)
{
	struct cx_qp *cqp = qp->spec.owner;

	if (qp->spec.shared_receives)
		return cx_srq_fetch(cqp, wqe);
	if (!cqp->rq_bytes || cqp->rq_fetched == qp_record(cqp, MLX5_RCV_DBR))
		return false;

	cx_buffer_read(&cqp->buffer, cqp->rq_fetched * cqp->rq_stride & (cqp->rq_bytes - 1),
		       wqe->sge, cqp->rq_stride);
	cx_decode_receive(wqe, cqp->rq_stride);
	wqe->wr_id = cx_receive_id(cqp->rq_fetched++, cqp->receive_cqn, cqp->user_index);
	return true;
}

static u8 encode_failure(struct cx_qp *cqp, const struct softib_cqe *cqe, struct mlx5_cqe64 *entry)
{
	static const u8 syndromes[] = {
		[SOFTIB_WC_LOC_LEN_ERR]		= MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR,
		[SOFTIB_WC_LOC_QP_OP_ERR]	= MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR,
		[SOFTIB_WC_LOC_PROT_ERR]	= MLX5_CQE_SYNDROME_LOCAL_PROT_ERR,
		[SOFTIB_WC_FLUSH_ERR]		= MLX5_CQE_SYNDROME_WR_FLUSH_ERR,
		[SOFTIB_WC_MW_BIND_ERR]		= MLX5_CQE_SYNDROME_MW_BIND_ERR,
		[SOFTIB_WC_BAD_RESP_ERR]	= MLX5_CQE_SYNDROME_BAD_RESP_ERR,
		[SOFTIB_WC_LOC_ACCESS_ERR]	= MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR,
		[SOFTIB_WC_REM_INV_REQ_ERR]	= MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR,
		[SOFTIB_WC_REM_ACCESS_ERR]	= MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR,
		[SOFTIB_WC_REM_OP_ERR]		= MLX5_CQE_SYNDROME_REMOTE_OP_ERR,
		[SOFTIB_WC_RETRY_EXC_ERR]	= MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR,
		[SOFTIB_WC_RNR_RETRY_EXC_ERR]	= MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR,
	};
	struct mlx5_err_cqe *failure = (struct mlx5_err_cqe *)entry;

	atomic_inc(&cqp->function->failures[cqe->is_receive][cqe->status]);
	failure->syndrome = syndromes[cqe->status];
	failure->vendor_err_synd = cqe->reason;
	return cqe->is_receive ? MLX5_CQE_RESP_ERR : MLX5_CQE_REQ_ERR;
}

/* Fills in what only a receive has, and returns the kind of its completion. */
static u8 encode_receive(const struct cx_qp *cqp, const struct softib_cqe *cqe,
			 struct mlx5_cqe64 *entry)
{
	entry->slid = cpu_to_be16(cqe->slid);
	entry->ml_path = cqe->path_bits;
	entry->flags_rqpn = cpu_to_be32(cqe->src_qpn | FIELD_PREP(CQE_SL, cqe->sl) |
					(cqe->has_grh ? CQE_GRH_IN_BUFFER : 0));
	if (cqe->checksum_ok && cqp->rules.common.checksums)
		entry->hds_ip_ext = CQE_L3_OK | CQE_L4_OK;

	switch (cqe->opcode) {
	case SOFTIB_WR_SEND:
		entry->pkey = cpu_to_be32(softib_port_pkey(cqp->qp->port, cqe->pkey_index));
		return MLX5_CQE_RESP_SEND;
	case SOFTIB_WR_SEND_INV:
		entry->inval_rkey = cpu_to_be32(cqe->invalidated_key);
		return MLX5_CQE_RESP_SEND_INV;
	default:
		entry->immediate = cqe->imm;
		return cqe->opcode == SOFTIB_WR_SEND_IMM ? MLX5_CQE_RESP_SEND_IMM :
							   MLX5_CQE_RESP_WR_IMM;
	}
}

static enum softib_reason complete_work(struct softib_qp *qp, struct softib_cqe *cqe)
{
	struct cx_qp *cqp = qp->spec.owner;
	u32 cqn = cqp->send_cqn, user_index = cqp->user_index, opcode = 0;
	struct mlx5_cqe64 entry = {};
	u8 kind = MLX5_CQE_REQ;

	if (cqe->is_receive) {
		cqn = FIELD_GET(CX_RECEIVE_CQN, cqe->wr_id);
		user_index = FIELD_GET(CX_RECEIVE_USER_INDEX, cqe->wr_id);
		entry.wqe_counter = cpu_to_be16(FIELD_GET(CX_RECEIVE_INDEX, cqe->wr_id));
	} else {
		opcode = FIELD_GET(SEND_OPCODE, cqe->wr_id);
		entry.wqe_counter = cpu_to_be16(FIELD_GET(SEND_INDEX, cqe->wr_id));
	}
	entry.srqn = cpu_to_be32(user_index);
	entry.sop_drop_qpn = cpu_to_be32(FIELD_PREP(CQE_SEND_OPCODE, opcode) | cqp->number);

	if (cqe->status) {
		kind = encode_failure(cqp, cqe, &entry);
	} else {
		if (cqe->is_receive)
			kind = encode_receive(cqp, cqe, &entry);
		entry.byte_cnt = cpu_to_be32(cqe->byte_len);
		put_unaligned_be64(ktime_get_ns(), (void *)&entry +
				   offsetof(struct mlx5_cqe64, timestamp_h));
	}
	entry.op_own = kind << CQE_KIND_SHIFT;
	return cx_cq_post(cqp->function, cqn, &entry, cqe->solicited || cqe->status);
}

static void announce(struct softib_qp *qp, enum softib_qp_event event)
{
	static const u8 types[] = {
		[SOFTIB_EVENT_FATAL]		= MLX5_EVENT_TYPE_WQ_CATAS_ERROR,
		[SOFTIB_EVENT_REQUEST_ERROR]	= MLX5_EVENT_TYPE_WQ_INVAL_REQ_ERROR,
		[SOFTIB_EVENT_ACCESS_ERROR]	= MLX5_EVENT_TYPE_WQ_ACCESS_ERROR,
		[SOFTIB_EVENT_ESTABLISHED]	= MLX5_EVENT_TYPE_COMM_EST,
		[SOFTIB_EVENT_LAST_WQE]		= MLX5_EVENT_TYPE_SRQ_LAST_WQE,
	};
	const struct cx_qp *cqp = qp->spec.owner;

	if (event == SOFTIB_EVENT_ACCESS_ERROR)
		atomic_inc(&cqp->function->access_errors);
	cx_queue_event(cqp->function, types[event], cqp->number);
}

/* Only the target's end of an XRC connection takes requests. */
static const void *select_srq(struct softib_qp *qp, u32 srqn)
{
	struct cx_qp *cqp = qp->spec.owner;

	if (!qp->spec.shared_receives)
		return NULL;
	cqp->srqn = srqn;
	return cx_srq_pd(cqp->function, srqn, MLX5_GET(qpc, cqp->context, xrcd));
}

static enum softib_reason run_local(struct softib_qp *qp, const struct softib_send_wqe *wqe)
{
	if (!wqe->length)
		return SOFTIB_OK;
	return cx_run_umr(qp->spec.owner, (const void *)wqe->sge, wqe->length);
}

const struct softib_qp_ops cx_qp_ops = {
	.fetch_send = fetch_send,
	.fetch_receive = fetch_receive,
	.complete = complete_work,
	.event = announce,
	.select_srq = select_srq,
	.run_local = run_local,
};

/* Runs a turn of the requester in this thread, if the QP's record shows new requests. */
void cx_qp_look_for_sends(struct cx_qp *cqp)
{
	struct softib_task *task = &cqp->qp->req.task;

	if (READ_ONCE(cqp->sq_fetched) == qp_record(cqp, MLX5_SND_DBR))
		return;
	if (!mutex_trylock(&task->lock)) {
		softib_task_kick(task);
		return;
	}
	softib_requester_run(cqp->qp);
	softib_task_unlock(task);
}
