// SPDX-License-Identifier: GPL-2.0
/* This file takes the driver's commands, and carries out those about a function itself. */

#include "connectx.h"

/* This is version 16.35.0 of the firmware, whose first number means a ConnectX-5. */
#define FIRMWARE_MAJOR		16
#define FIRMWARE_MINOR		35
#define COMMAND_REVISION	5
#define MELLANOX_OUI		0x0002c9

/*
 * The doorbell for commands is one register that each of them overwrites, so only one may wait.
 * Two entries give that, since the driver keeps one for pages and this firmware asks for none.
 */
#define LOG_COMMAND_ENTRIES	1
#define LOG_COMMAND_STRIDE	6
#define OWNED_BY_FIRMWARE	BIT(0)
/* No fixed part of a command that this firmware has, or of its answer, is longer. */
#define LEAST_MAILBOX_BYTES	SZ_1K

/* The register with the low half of the command queue's address also has these. */
#define QUEUE_GEOMETRY		GENMASK(7, 0)
#define INTERFACE_STATE		GENMASK(10, 8)

/* This CA answers when it is scheduled. The delay is 4.096 us times 2 to this power: 16.8 ms. */
#define CA_ACK_DELAY		12
#define LOG_MAX_KEYS		24
#define LOG_MAX_FAST_PAGES	16
#define ATOMICS_OF_8_BYTES	BIT(3)
#define COUNTER_SET		1

static void describe_limits(void *caps)
{
	const u64 groups = softib_limit_range(SOFTIB_LIMIT_MCAST_GROUPS)->most;

	MLX5_SET(cmd_hca_cap, caps, log_max_eq, CX_LOG_MAX_EQS);
	MLX5_SET(cmd_hca_cap, caps, log_max_eq_sz, CX_LOG_MAX_CQES);
	MLX5_SET(cmd_hca_cap, caps, log_max_cq, CX_LOG_MAX_OBJECTS);
	MLX5_SET(cmd_hca_cap, caps, log_max_cq_sz, CX_LOG_MAX_CQES);
	MLX5_SET(cmd_hca_cap, caps, log_max_qp, CX_LOG_MAX_OBJECTS);
	MLX5_SET(cmd_hca_cap, caps, log_max_qp_sz, CX_LOG_MAX_WQES);
	MLX5_SET(cmd_hca_cap, caps, log_max_srq, CX_LOG_MAX_OBJECTS);
	MLX5_SET(cmd_hca_cap, caps, log_max_rmp, CX_LOG_MAX_OBJECTS);
	MLX5_SET(cmd_hca_cap, caps, log_max_srq_sz, CX_LOG_MAX_WQES);
	MLX5_SET(cmd_hca_cap, caps, log_max_pd, CX_LOG_MAX_OBJECTS);
	MLX5_SET(cmd_hca_cap, caps, log_max_xrcd, CX_LOG_MAX_OBJECTS);
	MLX5_SET(cmd_hca_cap, caps, log_max_mkey, LOG_MAX_KEYS);
	MLX5_SET(cmd_hca_cap, caps, log_max_mrw_sz, BITS_PER_LONG);
	MLX5_SET(cmd_hca_cap, caps, log_max_klm_list_size, LOG_MAX_FAST_PAGES);
	MLX5_SET(cmd_hca_cap, caps, max_indirection, 1);
	MLX5_SET(cmd_hca_cap, caps, log_max_ra_req_qp, ilog2(SOFTIB_MAX_RD_ATOMIC));
	MLX5_SET(cmd_hca_cap, caps, log_max_ra_res_qp, ilog2(SOFTIB_MAX_RD_ATOMIC));
	MLX5_SET(cmd_hca_cap, caps, log_max_msg, CX_LOG_MAX_MESSAGE);
	MLX5_SET(cmd_hca_cap, caps, log_max_mcg, ilog2(groups));
	MLX5_SET(cmd_hca_cap, caps, max_qp_mcg, groups);
	MLX5_SET(cmd_hca_cap, caps, max_wqe_sz_sq, CX_MAX_SEND_BYTES);
	MLX5_SET(cmd_hca_cap, caps, max_wqe_sz_rq, CX_MAX_RECEIVE_BYTES);
	MLX5_SET(cmd_hca_cap, caps, log_pg_sz, MLX5_ADAPTER_PAGE_SHIFT);
	MLX5_SET(cmd_hca_cap, caps, log_bf_reg_size, CX_LOG_DOORBELL_BYTES);
	MLX5_SET(cmd_hca_cap, caps, local_ca_ack_delay, CA_ACK_DELAY);
	MLX5_SET(cmd_hca_cap, caps, stat_rate_support, U16_MAX);
	MLX5_SET(cmd_hca_cap, caps, max_qp_cnt, 1);
	MLX5_SET(cmd_hca_cap, caps, device_frequency_khz, NSEC_PER_MSEC);
	MLX5_SET(cmd_hca_cap, caps, device_frequency_mhz, NSEC_PER_USEC);
}

/* Without vport_counters the driver asks the port's agent, which a virtual function may not. */
static void describe_features(const struct cx_function *function, void *caps)
{
	MLX5_SET(cmd_hca_cap, caps, port_type, MLX5_CAP_PORT_TYPE_IB);
	MLX5_SET(cmd_hca_cap, caps, num_ports, 1);
	MLX5_SET(cmd_hca_cap, caps, vport_group_manager, !cx_is_vf(function));
	MLX5_SET(cmd_hca_cap, caps, vport_counters, cx_is_vf(function));
	MLX5_SET(cmd_hca_cap, caps, cqe_version, 1);

#define HAS(feature)	MLX5_SET(cmd_hca_cap, caps, feature, 1)
	HAS(ib_virt);
	HAS(rc);
	HAS(uc);
	HAS(ud);
	HAS(xrc);
	HAS(atomic);
	HAS(imaicl);
	HAS(umr_extended_translation_offset);
	HAS(umr_indirect_mkey_disabled);
	HAS(cq_oi);
	HAS(cq_resize);
	HAS(cq_moderation);
	HAS(block_lb_mc);
	HAS(set_deth_sqpn);
	HAS(compact_address_vector);
	HAS(ipoib_basic_offloads);
	HAS(pkv);
	HAS(qkv);
	HAS(out_of_seq_cnt);
	HAS(retransmission_q_counters);
	HAS(enhanced_error_q_counters);
#undef HAS
}

static int query_capabilities(struct cx_function *function, const struct cx_command *command)
{
	void *caps = MLX5_ADDR_OF(query_hca_cap_out, command->out, capability);

	/* The lowest bit chooses the current values or the greatest, which are the same. */
	switch (MLX5_GET(query_hca_cap_in, command->in, op_mod) >> 1) {
	case MLX5_CAP_GENERAL:
		describe_limits(caps);
		describe_features(function, caps);
		return MLX5_CMD_STAT_OK;
	case MLX5_CAP_ATOMIC:
		MLX5_SET(atomic_caps, caps, atomic_operations,
			 MLX5_ATOMIC_OPS_CMP_SWAP | MLX5_ATOMIC_OPS_FETCH_ADD);
		MLX5_SET(atomic_caps, caps, atomic_size_qp, ATOMICS_OF_8_BYTES);
		MLX5_SET(atomic_caps, caps, atomic_req_8B_endianness_mode, 1);
		MLX5_SET(atomic_caps, caps, supported_atomic_req_8B_endianness_mode_1, 1);
		return MLX5_CMD_STAT_OK;
	default:
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	}
}

static int query_adapter(void *out)
{
	void *adapter = MLX5_ADDR_OF(query_adapter_out, out, query_adapter_struct);

	MLX5_SET(query_adapter_param_block, adapter, ieee_vendor_id, MELLANOX_OUI);
	strscpy(MLX5_ADDR_OF(query_adapter_param_block, adapter, vsd_contd_psid), "softib",
		MLX5_FLD_SZ_BYTES(query_adapter_param_block, vsd_contd_psid));
	return MLX5_CMD_STAT_OK;
}

static int alloc_uar(struct cx_function *function, void *out)
{
	const u32 uar = find_next_zero_bit(function->uars, CX_UARS, CX_FIRST_UAR);

	if (uar >= CX_UARS)
		return MLX5_CMD_STAT_LIM_ERR;
	memset_io(function->bar + uar * PAGE_SIZE, 0, PAGE_SIZE);
	__set_bit(uar, function->uars);
	MLX5_SET(alloc_uar_out, out, uar, uar);
	return MLX5_CMD_STAT_OK;
}

static int free_uar(struct cx_function *function, u32 uar)
{
	if (uar >= CX_UARS || !__test_and_clear_bit(uar, function->uars))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	return MLX5_CMD_STAT_OK;
}

/* A PD and an XRC domain are only numbers, and their commands have the same layouts. */
static int alloc_domain(struct cx_function *function, void *out)
{
	const int number = ida_alloc_range(&function->domains, 1, BIT(CX_LOG_MAX_OBJECTS),
					   GFP_KERNEL);

	if (number < 0)
		return MLX5_CMD_STAT_LIM_ERR;
	MLX5_SET(alloc_pd_out, out, pd, number);
	return MLX5_CMD_STAT_OK;
}

static int alloc_counter_set(struct cx_function *function, void *out)
{
	if (function->has_counter_set)
		return MLX5_CMD_STAT_LIM_ERR;
	function->has_counter_set = true;
	MLX5_SET(alloc_q_counter_out, out, counter_set_id, COUNTER_SET);
	return MLX5_CMD_STAT_OK;
}

static void destroy_all(struct cx_function *function, struct xarray *objects,
			int (*destroy)(struct cx_function *function, u32 number))
{
	unsigned long number;
	void *object;

	xa_for_each(objects, number, object) {
		destroy(function, number);
		cond_resched();
	}
}

/* Destroys all that a driver has made. Afterwards the function touches none of its memory. */
void cx_function_reset(struct cx_function *function)
{
	lockdep_assert_held(&cx_lock);

	destroy_all(function, &function->qps, cx_destroy_qp);
	destroy_all(function, &function->srqs, cx_destroy_srq);
	destroy_all(function, &function->cqs, cx_destroy_cq);
	destroy_all(function, &function->keys, cx_destroy_key);
	destroy_all(function, &function->eqs, cx_destroy_eq);
	ida_destroy(&function->domains);
	bitmap_zero(function->uars, CX_UARS);
	function->has_counter_set = false;
	function->enabled = false;
	if (cx_is_vf(function))
		cx_vf_stop(function);
	else
		softib_port_modify_caps(cx_port(function->adapter), 0, CAP_OF_SOFTWARE);
}

/* The physical function also enables its virtual ones, which need no preparation. */
static int enable(struct cx_function *function, const void *in, bool enabled)
{
	if (MLX5_GET(enable_hca_in, in, function_id))
		return MLX5_CMD_STAT_OK;
	cx_function_reset(function);
	function->enabled = enabled;
	if (enabled && cx_is_vf(function))
		cx_vf_start(function);
	return MLX5_CMD_STAT_OK;
}

static int run_command(struct cx_function *function, const struct cx_command *command)
{
	const void *in = command->in;
	void *out = command->out;

	switch (MLX5_GET(enable_hca_in, in, opcode)) {
	case MLX5_CMD_OP_ENABLE_HCA:
		return enable(function, in, true);
	case MLX5_CMD_OP_DISABLE_HCA:
		return enable(function, in, false);
	/* This firmware needs none of the host's pages, and has no capability that can change. */
	case MLX5_CMD_OP_INIT_HCA:
	case MLX5_CMD_OP_TEARDOWN_HCA:
	case MLX5_CMD_OP_QUERY_PAGES:
	case MLX5_CMD_OP_MANAGE_PAGES:
	case MLX5_CMD_OP_SET_ISSI:
	case MLX5_CMD_OP_SET_HCA_CAP:
	case MLX5_CMD_OP_NOP:
		return MLX5_CMD_STAT_OK;
	case MLX5_CMD_OP_QUERY_ISSI:
		MLX5_SET(query_issi_out, out, supported_issi_dw0, BIT(1));
		return MLX5_CMD_STAT_OK;
	case MLX5_CMD_OP_QUERY_HCA_CAP:
		return query_capabilities(function, command);
	case MLX5_CMD_OP_QUERY_ADAPTER:
		return query_adapter(out);

	case MLX5_CMD_OP_ALLOC_UAR:
		return alloc_uar(function, out);
	case MLX5_CMD_OP_DEALLOC_UAR:
		return free_uar(function, MLX5_GET(dealloc_uar_in, in, uar));
	case MLX5_CMD_OP_ALLOC_PD:
	case MLX5_CMD_OP_ALLOC_XRCD:
		return alloc_domain(function, out);
	case MLX5_CMD_OP_DEALLOC_PD:
	case MLX5_CMD_OP_DEALLOC_XRCD:
		ida_free(&function->domains, MLX5_GET(dealloc_pd_in, in, pd));
		return MLX5_CMD_STAT_OK;
	case MLX5_CMD_OP_ALLOC_Q_COUNTER:
		return alloc_counter_set(function, out);
	case MLX5_CMD_OP_DEALLOC_Q_COUNTER:
		function->has_counter_set = false;
		return MLX5_CMD_STAT_OK;
	case MLX5_CMD_OP_QUERY_Q_COUNTER:
		return cx_query_counter_set(function, command);

	case MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT:
		return cx_query_vport(function, command);
	case MLX5_CMD_OP_MODIFY_HCA_VPORT_CONTEXT:
		return cx_modify_vport(function, command);
	case MLX5_CMD_OP_QUERY_HCA_VPORT_GID:
		return cx_query_gid(function, command);
	case MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY:
		return cx_query_pkey(function, command);
	case MLX5_CMD_OP_QUERY_VPORT_COUNTER:
		return cx_query_traffic(function, command);
	case MLX5_CMD_OP_ACCESS_REG:
		return cx_access_register(function, command);
	case MLX5_CMD_OP_MAD_IFC:
		return cx_process_mad(function, command);

	case MLX5_CMD_OP_CREATE_EQ:
		return cx_create_eq(function, command);
	case MLX5_CMD_OP_DESTROY_EQ:
		return cx_destroy_eq(function, MLX5_GET(destroy_eq_in, in, eq_number));
	case MLX5_CMD_OP_CREATE_CQ:
		return cx_create_cq(function, command);
	case MLX5_CMD_OP_MODIFY_CQ:
		return cx_modify_cq(function, command);
	case MLX5_CMD_OP_DESTROY_CQ:
		return cx_destroy_cq(function, MLX5_GET(destroy_cq_in, in, cqn));
	case MLX5_CMD_OP_CREATE_MKEY:
		return cx_create_key(function, command);
	case MLX5_CMD_OP_DESTROY_MKEY:
		return cx_destroy_key(function, MLX5_GET(destroy_mkey_in, in, mkey_index));

	case MLX5_CMD_OP_CREATE_RMP:
		return cx_create_srq(function, command);
	case MLX5_CMD_OP_CREATE_XRC_SRQ:
		return cx_create_xrc_srq(function, command);
	case MLX5_CMD_OP_MODIFY_RMP:
		return cx_arm_srq(function, MLX5_GET(modify_rmp_in, in, rmpn),
				  MLX5_GET(modify_rmp_in, in, ctx.wq.lwm));
	case MLX5_CMD_OP_ARM_XRC_SRQ:
		return cx_arm_srq(function, MLX5_GET(arm_xrc_srq_in, in, xrc_srqn),
				  MLX5_GET(arm_xrc_srq_in, in, lwm));
	case MLX5_CMD_OP_QUERY_RMP:
	case MLX5_CMD_OP_QUERY_XRC_SRQ:
		return cx_query_srq(function, command);
	case MLX5_CMD_OP_DESTROY_RMP:
	case MLX5_CMD_OP_DESTROY_XRC_SRQ:
		return cx_destroy_srq(function, MLX5_GET(destroy_rmp_in, in, rmpn));

	case MLX5_CMD_OP_CREATE_QP:
		return cx_create_qp(function, command);
	case MLX5_CMD_OP_RST2INIT_QP:
	case MLX5_CMD_OP_INIT2INIT_QP:
	case MLX5_CMD_OP_INIT2RTR_QP:
	case MLX5_CMD_OP_RTR2RTS_QP:
	case MLX5_CMD_OP_RTS2RTS_QP:
	case MLX5_CMD_OP_SQERR2RTS_QP:
	case MLX5_CMD_OP_2ERR_QP:
	case MLX5_CMD_OP_2RST_QP:
		return cx_modify_qp(function, command);
	case MLX5_CMD_OP_QUERY_QP:
		return cx_query_qp(function, command);
	case MLX5_CMD_OP_ATTACH_TO_MCG:
	case MLX5_CMD_OP_DETACH_FROM_MCG:
		return cx_attach_qp(function, command);
	case MLX5_CMD_OP_DESTROY_QP:
		return cx_destroy_qp(function, MLX5_GET(destroy_qp_in, in, qpn));
	default:
		return MLX5_CMD_STAT_BAD_OP_ERR;
	}
}

/* All but the first bytes of a command, and of its answer, are in a chain of blocks. */
static void copy_chain(__be64 address, void *bytes, int len, bool to_host)
{
	for (; len > 0; len -= MLX5_CMD_DATA_BLOCK_SIZE, bytes += MLX5_CMD_DATA_BLOCK_SIZE) {
		struct mlx5_cmd_prot_block *block = cx_memory(be64_to_cpu(address));
		const int part = min_t(int, len, MLX5_CMD_DATA_BLOCK_SIZE);

		if (to_host)
			memcpy(block->data, bytes, part);
		else
			memcpy(bytes, block->data, part);
		address = block->next;
	}
}

static void serve_entry(struct cx_function *function, struct mlx5_cmd_layout *entry)
{
	const int in_bytes = be32_to_cpu(entry->inlen), out_bytes = be32_to_cpu(entry->outlen);
	const int in_room = ALIGN(in_bytes, LEAST_MAILBOX_BYTES), head = sizeof(entry->in);
	void *in = kvzalloc(in_room + max(out_bytes, LEAST_MAILBOX_BYTES), GFP_KERNEL);
	const struct cx_command command = { in, in + in_room, in + in_bytes };
	int status = MLX5_CMD_STAT_LIM_ERR;

	if (in) {
		memcpy(in, entry->in, head);
		copy_chain(entry->in_ptr, in + head, in_bytes - head, false);
		status = run_command(function, &command);
		memcpy(entry->out, command.out, head);
		copy_chain(entry->out_ptr, command.out + head, out_bytes - head, true);
		kvfree(in);
	}
	MLX5_SET(enable_hca_out, entry->out, status, status);
}

/* The driver overwrites the queue's geometry with its address, and the next one reads it again. */
static void set_queue_register(struct cx_function *function, u32 value)
{
	value = (value & ~QUEUE_GEOMETRY) | LOG_COMMAND_ENTRIES << 4 | LOG_COMMAND_STRIDE;
	iowrite32be(value, &cx_registers(function)->cmdq_addr_l_sz);
}

/* Returns whether the doorbell had been rung. */
bool cx_poll_command(struct cx_function *function)
{
	struct mlx5_init_seg __iomem *registers = cx_registers(function);
	const u32 rung = ioread32be(&registers->cmd_dbell);
	struct mlx5_cmd_layout *entry;
	bool announced;
	u32 queue;

	if (!rung)
		return false;
	iowrite32be(0, &registers->cmd_dbell);
	queue = ioread32be(&registers->cmdq_addr_l_sz);
	if (queue & INTERFACE_STATE)
		return true;
	if (!(queue & QUEUE_GEOMETRY))
		set_queue_register(function, queue);

	entry = cx_memory((u64)ioread32be(&registers->cmdq_addr_h) << 32 |
			  ALIGN_DOWN(queue, MLX5_ADAPTER_PAGE_SIZE));
	entry += __ffs(rung);
	if (!(READ_ONCE(entry->status_own) & OWNED_BY_FIRMWARE))
		return true;

	/* The driver polls for the command that creates the EQ for commands. */
	announced = cx_announces(function, MLX5_EVENT_TYPE_CMD);
	serve_entry(function, entry);
	/* The answer, and the cleared doorbell, come before the entry returns to the driver. */
	mb();
	WRITE_ONCE(entry->status_own, 0);
	if (announced) {
		const struct mlx5_eqe event = {
			.type = MLX5_EVENT_TYPE_CMD,
			.data.cmd.vector = cpu_to_be32(rung),
		};

		cx_event(function, &event);
	}
	return true;
}

/* The driver finds the interface disabled when it next checks, and starts the function anew. */
void cx_function_fail(struct cx_function *function)
{
	if (!function->enabled)
		return;
	cx_function_reset(function);
	set_queue_register(function, FIELD_PREP(INTERFACE_STATE,
						MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED));
}

/* The caller has set the function's adapter, number and BAR. */
void cx_function_init(struct cx_function *function)
{
	static struct lock_class_key eqs_class;
	struct mlx5_init_seg __iomem *registers = cx_registers(function);
	unsigned int i;

	ida_init(&function->domains);
	xa_init_flags(&function->eqs, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_IRQ);
	/* Only this lock is taken in interrupts, and a file's xarrays would share one class. */
	lockdep_set_class(&function->eqs.xa_lock, &eqs_class);
	xa_init_flags(&function->cqs, XA_FLAGS_ALLOC);
	xa_init_flags(&function->srqs, XA_FLAGS_ALLOC);
	xa_init(&function->qps);
	xa_init(&function->keys);
	for (i = 0; i < CX_VECTORS; i++)
		cx_vector_init(&function->vectors[i], function);
	function->vf.policy = MLX5_POLICY_FOLLOW;

	memset_io(function->bar, 0, CX_FIRST_UAR * PAGE_SIZE);
	iowrite32be(FIRMWARE_MINOR << 16 | FIRMWARE_MAJOR, &registers->fw_rev);
	iowrite32be(COMMAND_REVISION << 16, &registers->cmdif_rev_fw_sub);
	set_queue_register(function, 0);
}
