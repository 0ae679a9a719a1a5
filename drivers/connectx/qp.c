// SPDX-License-Identifier: GPL-2.0
/*
 * These are the commands for queue pairs. Each QP keeps its context in the driver's form, from
 * which the transport's attributes are derived after every change.
 */

#include "connectx.h"

/* A context gives the size of a receive in units of this many bytes. */
#define RQ_STRIDE_UNIT		16
/* An MTU's code counts the doublings of 128 bytes. */
#define MTU_CODE_SHIFT		7
#define OFFLOADS_FOR_IPOIB	1
/* No user is charged for what firmware allocates, so QPs leave this share of memory alone. */
#define SPARED_MEMORY_SHARE	16

#define COPY_FIELD(to, from, field)	MLX5_SET(qpc, to, field, MLX5_GET(qpc, from, field))

/* Returns a negative number for a type that this adapter does not have. */
static int service_of(u32 type)
{
	switch (type) {
	case MLX5_QP_ST_RC:
	case MLX5_QP_ST_XRC:
	case MLX5_QP_ST_REG_UMR:
		return SOFTIB_RC;
	case MLX5_QP_ST_UC:
		return SOFTIB_UC;
	case MLX5_QP_ST_UD:
	case MLX5_QP_ST_QP0:
	case MLX5_QP_ST_QP1:
		return SOFTIB_UD;
	default:
		return -EINVAL;
	}
}

static int qp_describe_queues(struct cx_qp *cqp, const struct cx_command *command)
{
	const void *context = cqp->context;

	cqp->user_index = MLX5_GET(qpc, context, user_index);
	cqp->send_cqn = MLX5_GET(qpc, context, cqn_snd);
	cqp->receive_cqn = MLX5_GET(qpc, context, cqn_rcv);
	cqp->srqn = MLX5_GET(qpc, context, srqn_rmpn_xrqn);
	cqp->record = cx_record(MLX5_GET64(qpc, context, dbr_addr));
	cqp->rq_stride = RQ_STRIDE_UNIT << MLX5_GET(qpc, context, log_rq_stride);
	if (MLX5_GET(qpc, context, rq_type) == MLX5_NON_ZERO_RQ)
		cqp->rq_bytes = cqp->rq_stride << MLX5_GET(qpc, context, log_rq_size);
	if (!MLX5_GET(qpc, context, no_sq))
		cqp->sq_bytes = MLX5_SEND_WQE_BB << MLX5_GET(qpc, context, log_sq_size);
	if (!cqp->record || cqp->rq_stride > CX_MAX_RECEIVE_BYTES ||
	    !IS_ALIGNED(cqp->rq_bytes, MLX5_SEND_WQE_BB) || MLX5_GET(qpc, context, wq_signature))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	return cx_buffer_init(&cqp->buffer, MLX5_ADDR_OF(create_qp_in, command->in, pas),
			      command->in_end, MLX5_GET(qpc, context, log_page_size),
			      MLX5_GET(qpc, context, page_offset), cqp->rq_bytes + cqp->sq_bytes);
}

/* Only the kernel can enable fast registration on a QP. */
static void qp_describe_rules(struct cx_qp *cqp, enum softib_service service)
{
	struct softib_send_rules *common = &cqp->rules.common;

	cqp->rules.kernel = MLX5_GET(qpc, cqp->context, fre);
	cqp->rules.xrc = MLX5_GET(qpc, cqp->context, st) == MLX5_QP_ST_XRC;
	common->opcodes = softib_send_opcodes(service, !cqp->rules.kernel);
	common->max_sge = CX_MAX_SEND_BYTES / sizeof(struct softib_sge);
	common->max_read_sge = common->max_sge;
	common->max_inline = CX_MAX_SEND_BYTES;
	common->max_length = BIT(CX_LOG_MAX_MESSAGE);
	common->datagram = service == SOFTIB_UD;
	common->checksums = common->datagram && cqp->rules.kernel &&
		MLX5_GET(qpc, cqp->context, ulp_stateless_offload_mode) == OFFLOADS_FOR_IPOIB;
	if (common->checksums)
		common->opcodes |= SOFTIB_WR_BIT(LSO);
}

static struct softib_qp *qp_join_transport(struct cx_qp *cqp, enum softib_service service)
{
	const u32 type = MLX5_GET(qpc, cqp->context, st);
	struct cx_function *function = cqp->function;
	struct softib_qp_spec spec = {
		.ops = &cx_qp_ops,
		.owner = cqp,
		.vport = &function->vport,
		.pd = cx_pd(function, MLX5_GET(qpc, cqp->context, pd)),
		.service = service,
		.send_depth = max(cqp->sq_bytes / MLX5_SEND_WQE_BB, 1U),
		.send_wqe_size = CX_SEND_WQE_BYTES,
		.receive_depth = cqp->rq_bytes / cqp->rq_stride,
		.receive_sges = CX_MAX_RECEIVE_SGES,
		.special_port = type == MLX5_QP_ST_QP0 || type == MLX5_QP_ST_QP1 ? CX_PORT : 0,
		.special_qpn = type == MLX5_QP_ST_QP0 ? SOFTIB_QPN_SMI : SOFTIB_QPN_GSI,
		.sends_as_gsi = MLX5_GET(qpc, cqp->context, deth_sqpn) == SOFTIB_QPN_GSI,
		.xrc = cqp->rules.xrc,
		.user = true,
		.shared_receives = MLX5_GET(qpc, cqp->context, rq_type) == MLX5_SRQ_RQ,
		.block_loopback = MLX5_GET(qpc, cqp->context, block_lb_mc),
	};

	spec.receive_pd = spec.pd;
	/* The driver gives both ends of XRC a stand-in for an SRQ. Only the initiator sends. */
	if (spec.xrc)
		spec.shared_receives = !cqp->sq_bytes;
	else if (spec.shared_receives)
		spec.receive_pd = cx_srq_pd(function, cqp->srqn, 0);
	return softib_qp_create(&function->adapter->transport, &spec);
}

/* The key is in the user's PD, and shows nothing but that user's own requests. */
static int qp_add_inline_key(struct cx_qp *cqp)
{
	const struct softib_qp *qp = cqp->qp;
	struct softib_key *key = softib_key_alloc(SOFTIB_KEY_DMA, qp->spec.pd);

	if (!key)
		return -ENOMEM;
	key->offset = (uintptr_t)qp->req.wqes;
	key->length = (qp->req.wqe_mask + 1) * CX_SEND_WQE_BYTES;
	if (softib_key_publish(&qp->transport->keys, key)) {
		kfree(key);
		return -ENOMEM;
	}
	cqp->inline_key = key;
	cqp->rules.inline_key = key->value;
	return 0;
}

static void qp_free(struct cx_qp *cqp)
{
	if (cqp->inline_key)
		softib_key_remove(&cqp->qp->transport->keys, cqp->inline_key);
	if (!IS_ERR_OR_NULL(cqp->qp))
		softib_qp_destroy(cqp->qp);
	hlist_del_init(&cqp->by_uar);
	kvfree(cqp->buffer.pages);
	kfree(cqp);
}

static int qp_start(struct cx_qp *cqp, const struct cx_command *command)
{
	const int service = service_of(MLX5_GET(qpc, cqp->context, st));
	const u32 uar = MLX5_GET(qpc, cqp->context, uar_page);
	struct cx_function *function = cqp->function;
	int status = qp_describe_queues(cqp, command);

	if (status)
		return status;
	if (service < 0 || (cqp->sq_bytes && (uar >= CX_UARS || !test_bit(uar, function->uars))))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	qp_describe_rules(cqp, service);
	cqp->qp = qp_join_transport(cqp, service);
	if (IS_ERR(cqp->qp))
		return MLX5_CMD_STAT_LIM_ERR;
	cqp->number = softib_qp_own_index(cqp->qp);
	cqp->rules.inline_base = cqp->qp->req.wqes;

	if (cqp->sq_bytes) {
		hlist_add_head(&cqp->by_uar, &function->uar_qps[uar]);
		if (!cqp->rules.kernel && qp_add_inline_key(cqp))
			return MLX5_CMD_STAT_LIM_ERR;
	}
	return xa_insert(&function->qps, cqp->number, cqp, GFP_KERNEL) ? MLX5_CMD_STAT_LIM_ERR :
									  MLX5_CMD_STAT_OK;
}

int cx_create_qp(struct cx_function *function, const struct cx_command *command)
{
	struct cx_qp *cqp = NULL;
	int status;

	if (si_mem_available() > totalram_pages() / SPARED_MEMORY_SHARE)
		cqp = kzalloc(sizeof(*cqp), GFP_KERNEL);
	if (!cqp)
		return MLX5_CMD_STAT_LIM_ERR;
	cqp->function = function;
	memcpy(cqp->context, MLX5_ADDR_OF(create_qp_in, command->in, qpc), sizeof(cqp->context));

	status = qp_start(cqp, command);
	if (status)
		qp_free(cqp);
	else
		MLX5_SET(create_qp_out, command->out, qpn, cqp->number);
	return status;
}

int cx_destroy_qp(struct cx_function *function, u32 number)
{
	struct cx_qp *cqp = xa_erase(&function->qps, number);

	if (!cqp)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	qp_free(cqp);
	return MLX5_CMD_STAT_OK;
}

/* Returns the state that a command leads to from @state, or a negative errno. */
static int next_state(u16 opcode, enum softib_qp_state state)
{
	switch (opcode) {
	case MLX5_CMD_OP_RST2INIT_QP:
		return state == SOFTIB_QP_RESET ? SOFTIB_QP_INIT : -EINVAL;
	case MLX5_CMD_OP_INIT2INIT_QP:
		return state == SOFTIB_QP_INIT ? SOFTIB_QP_INIT : -EINVAL;
	case MLX5_CMD_OP_INIT2RTR_QP:
		return state == SOFTIB_QP_INIT ? SOFTIB_QP_RTR : -EINVAL;
	case MLX5_CMD_OP_RTR2RTS_QP:
		return state == SOFTIB_QP_RTR ? SOFTIB_QP_RTS : -EINVAL;
	case MLX5_CMD_OP_RTS2RTS_QP:
		return state == SOFTIB_QP_RTS ? SOFTIB_QP_RTS : -EINVAL;
	case MLX5_CMD_OP_SQERR2RTS_QP:
		return state == SOFTIB_QP_SQE ? SOFTIB_QP_RTS : -EINVAL;
	case MLX5_CMD_OP_2ERR_QP:
		return SOFTIB_QP_ERR;
	default:
		return SOFTIB_QP_RESET;
	}
}

static void take_optional(void *context, const void *from, u32 fields)
{
	if (fields & MLX5_QP_OPTPAR_PKEY_INDEX)
		COPY_FIELD(context, from, primary_address_path.pkey_index);
	if (fields & MLX5_QP_OPTPAR_Q_KEY)
		COPY_FIELD(context, from, q_key);
	if (fields & MLX5_QP_OPTPAR_RRE)
		COPY_FIELD(context, from, rre);
	if (fields & MLX5_QP_OPTPAR_RWE)
		COPY_FIELD(context, from, rwe);
	if (fields & MLX5_QP_OPTPAR_RAE)
		COPY_FIELD(context, from, rae);
	if (fields & MLX5_QP_OPTPAR_RNR_TIMEOUT)
		COPY_FIELD(context, from, min_rnr_nak);
}

/* The address comes whole, but its P_Key index only if that is selected. */
static void take_responder(struct cx_qp *cqp, const void *from)
{
	const u32 pkey_index = MLX5_GET(qpc, cqp->context, primary_address_path.pkey_index);
	void *context = cqp->context;

	memcpy(MLX5_ADDR_OF(qpc, context, primary_address_path),
	       MLX5_ADDR_OF(qpc, from, primary_address_path), MLX5_ST_SZ_BYTES(ads));
	MLX5_SET(qpc, context, primary_address_path.pkey_index, pkey_index);
	COPY_FIELD(context, from, mtu);
	COPY_FIELD(context, from, remote_qpn);
	COPY_FIELD(context, from, log_rra_max);
	COPY_FIELD(context, from, min_rnr_nak);
	cqp->qp->resp.psn = MLX5_GET(qpc, from, next_rcv_psn);
}

static void take_requester(struct cx_qp *cqp, const void *from)
{
	COPY_FIELD(cqp->context, from, primary_address_path.ack_timeout);
	COPY_FIELD(cqp->context, from, retry_count);
	COPY_FIELD(cqp->context, from, rnr_retry);
	COPY_FIELD(cqp->context, from, log_sra_max);
	softib_requester_start(cqp->qp, MLX5_GET(qpc, from, next_send_psn));
}

static void derive_path(const struct cx_qp *cqp, struct softib_path *path)
{
	const void *address = MLX5_ADDR_OF(qpc, cqp->context, primary_address_path);
	struct softib_av *av = &path->av;

	path->pkey_index = MLX5_GET(ads, address, pkey_index);
	path->timeout = MLX5_GET(ads, address, ack_timeout);
	av->dlid = MLX5_GET(ads, address, rlid);
	av->sl = MLX5_GET(ads, address, sl);
	av->path_bits = MLX5_GET(ads, address, mlid);
	av->static_mbps = cx_static_mbps(MLX5_GET(ads, address, stat_rate));
	av->has_grh = MLX5_GET(ads, address, grh);
	av->grh.flow_label = MLX5_GET(ads, address, flow_label);
	av->grh.traffic_class = MLX5_GET(ads, address, tclass);
	av->grh.hop_limit = MLX5_GET(ads, address, hop_limit);
	cx_gid(cqp->function, MLX5_GET(ads, address, src_addr_index), av->grh.sgid);
	memcpy(av->grh.dgid, MLX5_ADDR_OF(ads, address, rgid_rip), SOFTIB_GID_BYTES);
}

static void derive_attrs(const struct cx_qp *cqp, struct softib_qp_attrs *attrs)
{
	const void *context = cqp->context;

	derive_path(cqp, &attrs->path);
	attrs->dest_qpn = MLX5_GET(qpc, context, remote_qpn);
	attrs->qkey = MLX5_GET(qpc, context, q_key);
	attrs->access = (MLX5_GET(qpc, context, rre) ? SOFTIB_ACCESS_REMOTE_READ : 0) |
			(MLX5_GET(qpc, context, rwe) ? SOFTIB_ACCESS_REMOTE_WRITE : 0) |
			(MLX5_GET(qpc, context, rae) ? SOFTIB_ACCESS_REMOTE_ATOMIC : 0);
	if (!cqp->rules.common.datagram)
		attrs->mtu_shift = clamp_t(u32, MLX5_GET(qpc, context, mtu), IB_MTU_256,
					   IB_MTU_4096) + MTU_CODE_SHIFT;
	attrs->retry_cnt = MLX5_GET(qpc, context, retry_count);
	attrs->rnr_retry = MLX5_GET(qpc, context, rnr_retry);
	attrs->min_rnr_timer = MLX5_GET(qpc, context, min_rnr_nak);
	attrs->max_rd_atomic = min_t(u32, BIT(MLX5_GET(qpc, context, log_sra_max)),
				     SOFTIB_MAX_RD_ATOMIC);
	attrs->max_dest_rd_atomic = min_t(u32, BIT(MLX5_GET(qpc, context, log_rra_max)),
					  SOFTIB_MAX_RD_ATOMIC);
}

/* All the commands that change a state have one layout, as far as they go. */
static int qp_change(struct cx_qp *cqp, const void *in)
{
	const void *from = MLX5_ADDR_OF(rst2init_qp_in, in, qpc);
	const u16 opcode = MLX5_GET(rst2init_qp_in, in, opcode);
	u32 fields = MLX5_GET(rst2init_qp_in, in, opt_param_mask);
	const int state = next_state(opcode, softib_qp_state(cqp->qp));

	if (state < 0)
		return MLX5_CMD_STAT_BAD_QP_STATE_ERR;
	if (fields & MLX5_QP_OPTPAR_ALT_ADDR_PATH)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	if (opcode == MLX5_CMD_OP_RST2INIT_QP)
		fields = U32_MAX;
	else if (opcode == MLX5_CMD_OP_INIT2RTR_QP)
		take_responder(cqp, from);
	else if (opcode == MLX5_CMD_OP_RTR2RTS_QP)
		take_requester(cqp, from);
	take_optional(cqp->context, from, fields);
	derive_attrs(cqp, &cqp->qp->attrs);

	softib_qp_enter(cqp->qp, state);
	if (state == SOFTIB_QP_RESET) {
		cqp->sq_fetched = 0;
		cqp->sq_posted = 0;
		cqp->rq_fetched = 0;
	}
	return MLX5_CMD_STAT_OK;
}

int cx_modify_qp(struct cx_function *function, const struct cx_command *command)
{
	struct cx_qp *cqp = xa_load(&function->qps, MLX5_GET(rst2init_qp_in, command->in, qpn));
	int status;

	if (!cqp)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	softib_qp_lock(cqp->qp);
	status = qp_change(cqp, command->in);
	softib_qp_unlock(cqp->qp);
	/* Nothing stops a program from posting before its QP is ready to send. */
	if (cqp->sq_bytes)
		cx_qp_look_for_sends(cqp);
	return status;
}

int cx_query_qp(struct cx_function *function, const struct cx_command *command)
{
	static const u8 states[] = {
		[SOFTIB_QP_RESET]	= MLX5_QP_STATE_RST,
		[SOFTIB_QP_INIT]	= MLX5_QP_STATE_INIT,
		[SOFTIB_QP_RTR]		= MLX5_QP_STATE_RTR,
		[SOFTIB_QP_RTS]		= MLX5_QP_STATE_RTS,
		[SOFTIB_QP_SQE]		= MLX5_QP_STATE_SQER,
		[SOFTIB_QP_ERR]		= MLX5_QP_STATE_ERR,
	};
	const struct cx_qp *cqp = xa_load(&function->qps, MLX5_GET(query_qp_in, command->in, qpn));
	void *context = MLX5_ADDR_OF(query_qp_out, command->out, qpc);

	if (!cqp)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	memcpy(context, cqp->context, sizeof(cqp->context));
	MLX5_SET(qpc, context, primary_address_path.vhca_port_num, CX_PORT);
	softib_qp_lock(cqp->qp);
	MLX5_SET(qpc, context, state, states[cqp->qp->state]);
	MLX5_SET(qpc, context, next_send_psn, cqp->qp->req.unsent);
	MLX5_SET(qpc, context, next_rcv_psn, cqp->qp->resp.psn);
	softib_qp_unlock(cqp->qp);
	return MLX5_CMD_STAT_OK;
}

/* This also detaches, by a command of the same layout. Neither names the group's LID. */
int cx_attach_qp(struct cx_function *function, const struct cx_command *command)
{
	struct cx_qp *cqp = xa_load(&function->qps, MLX5_GET(attach_to_mcg_in, command->in, qpn));
	const u8 *gid = MLX5_ADDR_OF(attach_to_mcg_in, command->in, multicast_gid);

	if (!cqp || !cqp->rules.common.datagram)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	if (MLX5_GET(attach_to_mcg_in, command->in, opcode) == MLX5_CMD_OP_ATTACH_TO_MCG)
		return softib_mcast_attach(cqp->qp, gid, 0) ? MLX5_CMD_STAT_LIM_ERR :
							      MLX5_CMD_STAT_OK;
	return softib_mcast_detach(cqp->qp, gid, 0) ? MLX5_CMD_STAT_BAD_PARAM_ERR :
						      MLX5_CMD_STAT_OK;
}
