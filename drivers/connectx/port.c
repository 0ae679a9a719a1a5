// SPDX-License-Identifier: GPL-2.0
/* This file shows the fabric's port to the driver: its attributes, events, counters and agents. */

#include <linux/mlx5/port.h>

#include "connectx.h"

/* A MAD from the host has no source, and this bit of the command says that it is trusted. */
#define MAD_IGNORE_MKEY		BIT(0)
#define REGISTER_WRITE		0
#define UNICAST			0
#define MULTICAST		1

static void port_receive(struct softib_client *client, u8 port_num, struct softib_packet *packet)
{
	struct cx_adapter *adapter = container_of(client, struct cx_adapter, transport.client);

	if (adapter->vfs && packet->hdr.dest_qpn == SOFTIB_QPN_GSI && !cx_vf_steer(adapter, packet))
		softib_packet_free(packet);
	else
		softib_transport_receive(client, port_num, packet);
}

/* A ConnectX has no event for a new subnet manager. The poller follows virtual ports' states. */
static void port_changed(struct softib_client *client, u8 port_num, enum softib_port_event event)
{
	static const u8 subtypes[] = {
		[SOFTIB_PORT_ERROR]		= MLX5_PORT_CHANGE_SUBTYPE_DOWN,
		[SOFTIB_PORT_LID_CHANGE]	= MLX5_PORT_CHANGE_SUBTYPE_LID,
		[SOFTIB_PORT_PKEY_CHANGE]	= MLX5_PORT_CHANGE_SUBTYPE_PKEY,
		[SOFTIB_PORT_GID_CHANGE]	= MLX5_PORT_CHANGE_SUBTYPE_GUID,
		[SOFTIB_PORT_REREGISTER]	= MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG,
		[SOFTIB_PORT_ACTIVE]		= MLX5_PORT_CHANGE_SUBTYPE_ACTIVE,
	};
	struct cx_adapter *adapter = container_of(client, struct cx_adapter, transport.client);
	struct cx_function *function;

	if (event == SOFTIB_PORT_SM_CHANGE)
		return;
	cx_for_each_function(function, adapter) {
		if (cx_is_vf(function) && (event == SOFTIB_PORT_REREGISTER ||
					   event == SOFTIB_PORT_ERROR))
			WRITE_ONCE(function->vf.in_doubt, true);
		else if (!cx_is_vf(function) || event != SOFTIB_PORT_ACTIVE)
			cx_port_event(function, subtypes[event]);
	}
}

const struct softib_port_ops cx_port_ops = {
	.receive = port_receive,
	.event = port_changed,
};

/*
 * Returns the function that a command on a virtual port is about, or NULL. They all name it in the
 * same place, and only the physical function may name another.
 */
static struct cx_function *vport_named(struct cx_function *function, const void *in)
{
	const u32 number = MLX5_GET(query_hca_vport_context_in, in, vport_number);

	if (!MLX5_GET(query_hca_vport_context_in, in, other_vport))
		return function;
	if (cx_is_vf(function) || number > function->adapter->vfs)
		return NULL;
	return &function->adapter->functions[number];
}

static u32 settable_capabilities(const struct cx_function *function)
{
	return CAP_OF_SOFTWARE & ~(cx_is_vf(function) ? CAP_SM : 0);
}

static void describe_port(const struct softib_port *port, void *context)
{
	const struct softib_end_info *end = &port->end;

	spin_lock_irq(&softib_state_lock);
	MLX5_SET(hca_vport_context, context, port_physical_state, softib_port_phys_state(port));
	MLX5_SET(hca_vport_context, context, port_state, port->state);
	MLX5_SET(hca_vport_context, context, vport_state, port->state);
	MLX5_SET64(hca_vport_context, context, port_guid, end->guid);
	MLX5_SET(hca_vport_context, context, cap_mask1, end->capabilities);
	MLX5_SET(hca_vport_context, context, cap_mask2, CAP2_EVERY_END_PORT);
	MLX5_SET(hca_vport_context, context, lid, end->lid);
	MLX5_SET(hca_vport_context, context, lmc, end->lmc);
	MLX5_SET(hca_vport_context, context, subnet_timeout, end->subnet_timeout);
	MLX5_SET(hca_vport_context, context, sm_lid, end->sm_lid);
	MLX5_SET(hca_vport_context, context, sm_sl, end->sm_sl);
	MLX5_SET(hca_vport_context, context, qkey_violation_counter, end->qkey_violations);
	MLX5_SET(hca_vport_context, context, pkey_violation_counter, end->pkey_violations);
	spin_unlock_irq(&softib_state_lock);
}

/* A virtual function sees the GUIDs that it has, and the physical one those that it has set. */
static void describe_vf(const struct cx_function *function, bool own, void *context)
{
	const u32 fixed = MLX5_GET(hca_vport_context, context, cap_mask1) & ~CAP_OF_SOFTWARE;
	const struct cx_vf *vf = &function->vf;

	MLX5_SET64(hca_vport_context, context, node_guid, own ? vf->node_guid : vf->next_node_guid);
	MLX5_SET64(hca_vport_context, context, port_guid, own ? vf->port_guid : vf->next_port_guid);
	MLX5_SET(hca_vport_context, context, vport_state_policy, vf->policy);
	MLX5_SET(hca_vport_context, context, vport_state,
		 function->vport.guid ? SOFTIB_LINK_ACTIVE : SOFTIB_LINK_DOWN);
	MLX5_SET(hca_vport_context, context, cap_mask1, fixed | vf->capabilities);
}

int cx_query_vport(struct cx_function *function, const struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(query_hca_vport_context_out, command->out, hca_vport_context);
	const struct cx_function *named = vport_named(function, command->in);
	struct softib_node_identity identity;

	if (!named)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	softib_node_identify(function->adapter->transport.node, &identity);
	MLX5_SET64(hca_vport_context, context, system_image_guid, identity.system_guid);
	MLX5_SET64(hca_vport_context, context, node_guid, identity.node_guid);
	MLX5_SET(hca_vport_context, context, has_smi, !cx_is_vf(named));
	MLX5_SET(hca_vport_context, context, grh_required, cx_is_vf(named));
	MLX5_SET(hca_vport_context, context, cap_mask1_field_select, settable_capabilities(named));
	describe_port(cx_port(function->adapter), context);
	if (cx_is_vf(named))
		describe_vf(named, named == function, context);
	return MLX5_CMD_STAT_OK;
}

int cx_modify_vport(struct cx_function *function, const struct cx_command *command)
{
	void *context = MLX5_ADDR_OF(modify_hca_vport_context_in, command->in, hca_vport_context);
	const u32 selected = MLX5_GET(hca_vport_context, context, cap_mask1_field_select);
	const u32 set = MLX5_GET(hca_vport_context, context, cap_mask1) & selected;
	const u32 fields = MLX5_GET(hca_vport_context, context, field_select);
	struct cx_function *named = vport_named(function, command->in);
	struct cx_vf *vf;

	if (!named || (fields && named == function) || selected & ~settable_capabilities(named))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (!cx_is_vf(named)) {
		softib_port_modify_caps(cx_port(function->adapter), set, selected & ~set);
		return MLX5_CMD_STAT_OK;
	}

	vf = &named->vf;
	vf->capabilities = (vf->capabilities & ~selected) | set;
	if (fields & MLX5_HCA_VPORT_SEL_NODE_GUID)
		vf->next_node_guid = MLX5_GET64(hca_vport_context, context, node_guid);
	if (fields & MLX5_HCA_VPORT_SEL_PORT_GUID)
		vf->next_port_guid = MLX5_GET64(hca_vport_context, context, port_guid);
	if (fields & MLX5_HCA_VPORT_SEL_STATE_POLICY)
		vf->policy = MLX5_GET(hca_vport_context, context, vport_state_policy);
	return MLX5_CMD_STAT_OK;
}

int cx_query_gid(struct cx_function *function, const struct cx_command *command)
{
	const u32 index = MLX5_GET(query_hca_vport_gid_in, command->in, gid_index);

	if (index >= SOFTIB_GID_TABLE_LEN || vport_named(function, command->in) != function)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	MLX5_SET(query_hca_vport_gid_out, command->out, gids_num, 1);
	cx_gid(function, index, MLX5_ADDR_OF(query_hca_vport_gid_out, command->out, gid));
	return MLX5_CMD_STAT_OK;
}

/* All functions are in the partitions of their port. */
int cx_query_pkey(struct cx_function *function, const struct cx_command *command)
{
	const u32 index = MLX5_GET(query_hca_vport_pkey_in, command->in, pkey_index);

	if (index >= SOFTIB_PKEY_TABLE_LEN)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	MLX5_SET(pkey, MLX5_ADDR_OF(query_hca_vport_pkey_out, command->out, pkey), pkey,
		 softib_port_pkey(cx_port(function->adapter), index));
	return MLX5_CMD_STAT_OK;
}

static void set_traffic(void *counter, const struct softib_vport *vport,
			enum softib_direction direction, bool multicast)
{
	u64 packets = 0, bytes = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct softib_vport_traffic *part = per_cpu_ptr(vport->traffic, cpu);

		packets += READ_ONCE(part->tallies[direction][multicast].packets);
		bytes += READ_ONCE(part->tallies[direction][multicast].bytes);
	}
	MLX5_SET64(traffic_counter, counter, packets, packets);
	MLX5_SET64(traffic_counter, counter, octets, bytes);
}

int cx_query_traffic(struct cx_function *function, const struct cx_command *command)
{
	const struct cx_function *named = vport_named(function, command->in);
	void *out = command->out;

	if (!named)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	set_traffic(MLX5_ADDR_OF(query_vport_counter_out, out, received_ib_unicast),
		    &named->vport, SOFTIB_RCV, UNICAST);
	set_traffic(MLX5_ADDR_OF(query_vport_counter_out, out, received_ib_multicast),
		    &named->vport, SOFTIB_RCV, MULTICAST);
	set_traffic(MLX5_ADDR_OF(query_vport_counter_out, out, transmitted_ib_unicast),
		    &named->vport, SOFTIB_XMIT, UNICAST);
	set_traffic(MLX5_ADDR_OF(query_vport_counter_out, out, transmitted_ib_multicast),
		    &named->vport, SOFTIB_XMIT, MULTICAST);
	return MLX5_CMD_STAT_OK;
}

static u32 count_failures(const struct cx_function *function, bool receives)
{
	u32 status, sum = 0;

	for (status = 0; status < ARRAY_SIZE(function->failures[0]); status++)
		sum += atomic_read(&function->failures[receives][status]);
	return sum;
}

static void set_requests(void *out, const struct softib_vport *vport)
{
	u32 writes = 0, reads = 0, atomics = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct softib_vport_traffic *part = per_cpu_ptr(vport->traffic, cpu);

		writes += READ_ONCE(part->writes);
		reads += READ_ONCE(part->reads);
		atomics += READ_ONCE(part->atomics);
	}
	MLX5_SET(query_q_counter_out, out, rx_write_requests, writes);
	MLX5_SET(query_q_counter_out, out, rx_read_requests, reads);
	MLX5_SET(query_q_counter_out, out, rx_atomic_requests, atomics);
}

/* These become the driver's hw_counters. */
int cx_query_counter_set(struct cx_function *function, const struct cx_command *command)
{
	const atomic_t *sends = function->failures[false], *receives = function->failures[true];
	const struct softib_vport *vport = &function->vport;
	void *out = command->out;

#define REPORT(field, counter)	MLX5_SET(query_q_counter_out, out, field, atomic_read(&(counter)))
	REPORT(out_of_buffer, vport->reasons[SOFTIB_ERR_NO_RECEIVE]);
	REPORT(out_of_sequence, vport->reasons[SOFTIB_ERR_OUT_OF_SEQUENCE]);
	REPORT(duplicate_request, vport->reasons[SOFTIB_ERR_DUPLICATE_REQUEST]);
	REPORT(rnr_nak_retry_err, vport->reasons[SOFTIB_ERR_RNR_WAIT]);
	REPORT(packet_seq_err, vport->reasons[SOFTIB_ERR_RETRANSMIT]);
	REPORT(local_ack_timeout_err, vport->reasons[SOFTIB_ERR_ACK_TIMEOUT]);
	REPORT(resp_local_length_error, receives[SOFTIB_WC_LOC_LEN_ERR]);
	REPORT(resp_remote_access_errors, function->access_errors);
	REPORT(resp_cqe_flush_error, receives[SOFTIB_WC_FLUSH_ERR]);
	REPORT(req_remote_invalid_request, sends[SOFTIB_WC_REM_INV_REQ_ERR]);
	REPORT(req_remote_access_errors, sends[SOFTIB_WC_REM_ACCESS_ERR]);
	REPORT(req_transport_retries_exceeded, sends[SOFTIB_WC_RETRY_EXC_ERR]);
	REPORT(req_cqe_flush_error, sends[SOFTIB_WC_FLUSH_ERR]);
#undef REPORT
	set_requests(out, vport);
	softib_mlx5_set_rnr_exceeded(out, atomic_read(&sends[SOFTIB_WC_RNR_RETRY_EXC_ERR]));
	MLX5_SET(query_q_counter_out, out, req_cqe_error, count_failures(function, false));
	MLX5_SET(query_q_counter_out, out, resp_cqe_error, count_failures(function, true));
	return MLX5_CMD_STAT_OK;
}

static u32 width_code(enum softib_width width)
{
	switch (width) {
	case SOFTIB_1X:
		return MLX5_PTYS_WIDTH_1X;
	case SOFTIB_2X:
		return MLX5_PTYS_WIDTH_2X;
	case SOFTIB_8X:
		return MLX5_PTYS_WIDTH_8X;
	case SOFTIB_12X:
		return MLX5_PTYS_WIDTH_12X;
	default:
		return MLX5_PTYS_WIDTH_4X;
	}
}

/* A virtual function's driver gives the physical port's errors as its own. */
static void read_errors(const struct softib_port *port, void *data)
{
	void *group = MLX5_ADDR_OF(ppcnt_reg, data, counter_set);

#define REPORT(field, counter, most) \
	MLX5_SET(ib_port_cntrs_grp_data_layout, group, field, \
		 min_t(u64, softib_counter_read(&port->counters, counter), most))
	spin_lock_irq(&softib_state_lock);
	REPORT(symbol_error_counter, SOFTIB_SYMBOL_ERRORS, U16_MAX);
	REPORT(link_error_recovery_counter, SOFTIB_LINK_RECOVERIES, U8_MAX);
	REPORT(link_downed_counter, SOFTIB_LINK_DOWNED, U8_MAX);
	REPORT(port_rcv_errors, SOFTIB_RCV_ERRORS, U16_MAX);
	REPORT(port_rcv_remote_physical_errors, SOFTIB_REMOTE_PHYSICAL_ERRORS, U16_MAX);
	REPORT(port_xmit_discards, SOFTIB_XMIT_DISCARDS, U16_MAX);
	REPORT(port_xmit_constraint_errors, SOFTIB_XMIT_CONSTRAINT_ERRORS, U8_MAX);
	REPORT(port_rcv_constraint_errors, SOFTIB_RCV_CONSTRAINT_ERRORS, U8_MAX);
	REPORT(vl_15_dropped, SOFTIB_VL15_DROPPED, U16_MAX);
	REPORT(port_xmit_wait, SOFTIB_XMIT_WAIT, U32_MAX);
	spin_unlock_irq(&softib_state_lock);
#undef REPORT
}

static int read_register(const struct cx_function *function, u16 id, const void *in, void *data)
{
	const struct softib_port *port = cx_port(function->adapter);
	struct softib_node_identity identity;

	switch (id) {
	case MLX5_REG_NODE_DESC:
		softib_node_identify(port->node, &identity);
		memcpy(data, identity.description, SOFTIB_DESCRIPTION_BYTES);
		break;
	case MLX5_REG_PTYS:
		MLX5_SET(ptys_reg, data, ib_link_width_oper,
			 width_code(READ_ONCE(port->active.width)));
		MLX5_SET(ptys_reg, data, ib_proto_oper,
			 min_t(u16, READ_ONCE(port->active.speed), SOFTIB_CORE_MAX_SPEED));
		break;
	case MLX5_REG_PMTU:
		MLX5_SET(pmtu_reg, data, max_mtu, ib_mtu_enum_to_int(READ_ONCE(port->mtu_cap)));
		MLX5_SET(pmtu_reg, data, oper_mtu, softib_port_mtu(port));
		break;
	case MLX5_REG_PVLC:
		MLX5_SET(pvlc_reg, data, vl_hw_cap, SOFTIB_VL_CAP);
		break;
	case MLX5_REG_PPCNT:
		if (MLX5_GET(ppcnt_reg, in, grp) != MLX5_INFINIBAND_PORT_COUNTERS_GROUP)
			return MLX5_CMD_STAT_BAD_PARAM_ERR;
		read_errors(port, data);
		break;
	default:
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	}
	return MLX5_CMD_STAT_OK;
}

int cx_access_register(struct cx_function *function, const struct cx_command *command)
{
	const void *in = MLX5_ADDR_OF(access_register_in, command->in, register_data);
	const u16 id = MLX5_GET(access_register_in, command->in, register_id);
	void *out = MLX5_ADDR_OF(access_register_out, command->out, register_data);

	if (MLX5_GET(access_register_in, command->in, op_mod) != REGISTER_WRITE)
		return read_register(function, id, in, out);
	/* Atomics are in the host's byte order anyway. Only its driver reads a VF's description. */
	if (id != MLX5_REG_HOST_ENDIANNESS && id != MLX5_REG_NODE_DESC)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (id == MLX5_REG_NODE_DESC && !cx_is_vf(function))
		softib_node_set_description(function->adapter->transport.node, in);
	return MLX5_CMD_STAT_OK;
}

/* The driver offers the agents SMPs from this host, and all performance and congestion MADs. */
int cx_process_mad(struct cx_function *function, const struct cx_command *command)
{
	const bool trusted = MLX5_GET(mad_ifc_in, command->in, op_mod) & MAD_IGNORE_MKEY;
	u8 *mad = MLX5_ADDR_OF(mad_ifc_out, command->out, response_mad_packet);
	enum softib_mad_result result = SOFTIB_MAD_IGNORED;

	/* At removal, the core frees what it responds with while it may still be responding. */
	if (READ_ONCE(function->adapter->leaving))
		return MLX5_CMD_STAT_BAD_PKT_ERR;
	memcpy(mad, MLX5_ADDR_OF(mad_ifc_in, command->in, mad), SOFTIB_MAD_BYTES);
	if (!cx_is_vf(function))
		result = softib_agent_process(cx_port(function->adapter), mad,
					      SOFTIB_LID_PERMISSIVE, !trusted);
	if (result == SOFTIB_MAD_IGNORED)
		softib_mad_answer(mad, SOFTIB_STATUS_UNSUPPORTED);
	else if (result == SOFTIB_MAD_CONSUMED && softib_mad_is_get_or_set(mad))
		return MLX5_CMD_STAT_BAD_PKT_ERR;
	return MLX5_CMD_STAT_OK;
}
