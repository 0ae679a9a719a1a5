// SPDX-License-Identifier: GPL-2.0
/*
 * Virtual functions share their port and its LID, and are told apart by the GIDs in a GRH.
 *
 * Real firmware relies on a subnet manager that knows virtual ports, which OpenSM does not. So this
 * one registers each function's GUID as an alias of the port, and makes the paths that a function
 * is given ask for a GRH.
 */

#include <rdma/ib_mad.h>

#include "connectx.h"

#define SA_CLASS_VERSION	2
#define SA_METHOD_DELETE	0x15
#define SA_ATTR_GUID_INFO	0x0030
#define SA_ATTR_PATH		0x0035
#define SA_COMPONENTS		IBA_FIELD(384, 64)

/* These are fields of a GUIDInfoRecord, and its components. */
#define GUIDS_LID		IBA_FIELD(0, 16)
#define GUIDS_BLOCK		IBA_FIELD(16, 8)
#define GUIDS_OFFSET		8
#define GUIDS_NAMED(slot)	(BIT(0) | BIT(1) | BIT(4 + (slot)))

#define PATH_HOP_LIMIT		IBA_FIELD(376, 8)

/* An unanswered request is repeated after a second, and then less often, down to every 32. */
#define MAX_BACKOFF_SHIFT	5

static u8 *record_guid(u8 *mad, const struct cx_function *function)
{
	return mad + IB_MGMT_SA_HDR + GUIDS_OFFSET +
	       function->vport.number % SOFTIB_GID_TABLE_LEN * SOFTIB_GUID_BYTES;
}

/*
 * Asks the subnet administrator to give the function's alias the value @guid, or with 0 to delete
 * it. The transaction is the function's number. Those of the kernel's agents are all far above.
 */
static void request_alias(struct cx_function *function, u64 guid)
{
	struct softib_port *port = cx_port(function->adapter);
	const int pkey_index = softib_port_find_pkey(port, SOFTIB_PKEY_DEFAULT);
	const u8 number = function->vport.number;
	struct softib_packet *packet;
	u8 *mad;

	packet = pkey_index < 0 ? NULL : softib_packet_alloc(SOFTIB_MAD_BYTES, GFP_KERNEL);
	if (!packet)
		return;
	packet->hdr = (struct softib_hdr){
		.dlid = READ_ONCE(port->end.sm_lid),
		.slid = softib_port_lid(port),
		.sl = READ_ONCE(port->end.sm_sl),
		.opcode = SOFTIB_UD | SOFTIB_SEND_ONLY,
		.pkey = softib_port_pkey(port, pkey_index),
		.dest_qpn = SOFTIB_QPN_GSI,
		.src_qpn = SOFTIB_QPN_GSI,
		.qkey = SOFTIB_GSI_QKEY,
		.payload_len = SOFTIB_MAD_BYTES,
	};

	mad = memset(packet->payload, 0, SOFTIB_MAD_BYTES);
	iba_set(mad, MADH_BASE_VERSION, MADH_VERSION_1);
	iba_set(mad, MADH_CLASS, IB_MGMT_CLASS_SUBN_ADM);
	iba_set(mad, MADH_CLASS_VERSION, SA_CLASS_VERSION);
	iba_set(mad, MADH_METHOD, guid ? SOFTIB_METHOD_SET : SA_METHOD_DELETE);
	iba_set(mad, MADH_TID, number);
	iba_set(mad, MADH_ATTRIBUTE, SA_ATTR_GUID_INFO);
	iba_set(mad, SA_COMPONENTS, GUIDS_NAMED(number % SOFTIB_GID_TABLE_LEN));
	iba_set(mad + IB_MGMT_SA_HDR, GUIDS_LID, packet->hdr.slid);
	iba_set(mad + IB_MGMT_SA_HDR, GUIDS_BLOCK, number / SOFTIB_GID_TABLE_LEN);
	put_unaligned_be64(guid, record_guid(mad, function));
	softib_port_send(port, packet);
}

static bool is_sa_answer(const u8 *mad, u16 attribute)
{
	return iba_get(mad, MADH_CLASS) == IB_MGMT_CLASS_SUBN_ADM &&
	       iba_get(mad, MADH_METHOD) & IB_MGMT_METHOD_RESP &&
	       iba_get(mad, MADH_ATTRIBUTE) == attribute;
}

/* Returns false unless the packet answers request_alias(). */
static bool take_alias(struct cx_adapter *adapter, struct softib_packet *packet)
{
	u8 *mad = packet->payload;
	const u64 number = iba_get(mad, MADH_TID);
	struct cx_function *function;

	if (!is_sa_answer(mad, SA_ATTR_GUID_INFO) || !number || number > adapter->vfs ||
	    packet->hdr.slid != READ_ONCE(cx_port(adapter)->end.sm_lid))
		return false;
	function = &adapter->functions[number];
	if (!iba_get(mad, MADH_STATUS)) {
		WRITE_ONCE(function->vf.known_guid, get_unaligned_be64(record_guid(mad, function)));
		/* The poller reads the GUID after it has seen this. */
		smp_store_release(&function->vf.answered, true);
		cx_poller_stir();
	}
	return true;
}

/* Picks the function that a packet to QP1 is for. Returns false if it is for the firmware. */
bool cx_vf_steer(struct cx_adapter *adapter, struct softib_packet *packet)
{
	const struct cx_function *function;
	struct softib_hdr *hdr = &packet->hdr;
	u8 *record = packet->payload + IB_MGMT_SA_HDR;

	if (hdr->payload_len != SOFTIB_MAD_BYTES)
		return true;
	if (!hdr->has_grh)
		return !take_alias(adapter, packet);

	cx_for_each_function(function, adapter) {
		const u64 guid = READ_ONCE(function->vport.guid);

		if (guid && guid == softib_gid_guid(hdr->grh.dgid))
			hdr->vport = function->vport.number;
	}
	/* A hop limit of 1 means a GRH, but no router. */
	if (hdr->vport && is_sa_answer(packet->payload, SA_ATTR_PATH) &&
	    iba_get(packet->payload, MADH_METHOD) == SOFTIB_METHOD_GET_RESP &&
	    !iba_get(record, PATH_HOP_LIMIT))
		iba_set(record, PATH_HOP_LIMIT, 1);
	return true;
}

static void vf_set_guid(struct cx_vf *vf, u64 guid)
{
	WRITE_ONCE(vf->port_guid, guid);
	vf->requests = 0;
}

/* New GUIDs take effect when a driver starts. Tools write all ones for none. */
void cx_vf_start(struct cx_function *function)
{
	struct cx_vf *vf = &function->vf;

	vf->node_guid = vf->next_node_guid;
	vf_set_guid(vf, vf->next_port_guid == U64_MAX ? 0 : vf->next_port_guid);
}

void cx_vf_stop(struct cx_function *function)
{
	vf_set_guid(&function->vf, 0);
	function->vf.capabilities = 0;
	WRITE_ONCE(function->vport.guid, 0);
}

static void keep_alias(struct cx_function *function)
{
	struct cx_vf *vf = &function->vf;

	if (READ_ONCE(vf->known_guid) == vf->port_guid &&
	    !(vf->port_guid && READ_ONCE(vf->in_doubt))) {
		vf->requests = 0;
		return;
	}
	if (vf->requests && time_before(jiffies, vf->next_request))
		return;
	vf->next_request = jiffies + (HZ << vf->requests);
	vf->requests = min(vf->requests + 1, MAX_BACKOFF_SHIFT);
	request_alias(function, vf->port_guid);
}

/* A function's port is up while the physical one is, if the subnet administrator has its GUID. */
void cx_vf_poll(struct cx_function *function)
{
	const bool active = softib_port_state(cx_port(function->adapter)) == SOFTIB_LINK_ACTIVE;
	struct cx_vf *vf = &function->vf;
	u64 guid = 0;

	/* A function's clients register again only when its GUID is known again. */
	if (READ_ONCE(vf->answered) && xchg(&vf->answered, false) && xchg(&vf->in_doubt, false))
		cx_port_event(function, MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG);
	if (active)
		keep_alias(function);
	else
		vf->requests = 0;

	if (active && vf->policy != MLX5_POLICY_DOWN && READ_ONCE(vf->known_guid) == vf->port_guid)
		guid = vf->port_guid;
	if (guid == function->vport.guid)
		return;
	WRITE_ONCE(function->vport.guid, guid);
	cx_port_event(function, guid ? MLX5_PORT_CHANGE_SUBTYPE_ACTIVE :
				       MLX5_PORT_CHANGE_SUBTYPE_DOWN);
}
