// SPDX-License-Identifier: GPL-2.0
#include "packet.h"

static int parse_grh(struct softib_mad_addr *addr, const struct ib_mad_agent *core,
		     const struct ib_mad_recv_wc *received)
{
	const struct ib_global_route *route;
	struct rdma_ah_attr attr;
	int err;

	err = ib_init_ah_attr_from_wc(core->device, core->port_num, received->wc,
				      received->recv_buf.grh, &attr);
	if (err)
		return err;

	route = rdma_ah_read_grh(&attr);
	addr->global = true;
	addr->gid = route->dgid;
	addr->gid_index = route->sgid_index;
	addr->flow_label = route->flow_label;
	addr->traffic_class = route->traffic_class;
	addr->hop_limit = route->hop_limit;
	rdma_destroy_ah_attr(&attr);
	return 0;
}

int mad_packet_parse(struct mad_packet *packet, const struct ib_mad_agent *core,
		     const struct ib_mad_recv_wc *received)
{
	struct ib_rmpp_mad *mad = (struct ib_rmpp_mad *)received->recv_buf.mad;
	const struct ib_wc *wc = received->wc;

	*packet = (struct mad_packet){
		.mad = mad,
		.addr.qpn = wc->src_qp,
		.addr.lid = wc->slid,
		.addr.pkey_index = wc->pkey_index,
		.addr.sl = wc->sl,
		.addr.path_bits = wc->dlid_path_bits,
		.rmpp.version = mad->rmpp_hdr.rmpp_version,
		.rmpp.type = mad->rmpp_hdr.rmpp_type,
		.rmpp.flags = ib_get_rmpp_flags(&mad->rmpp_hdr),
		.rmpp.status = mad->rmpp_hdr.rmpp_status,
		.rmpp.segment = be32_to_cpu(mad->rmpp_hdr.seg_num),
		.rmpp.length = be32_to_cpu(mad->rmpp_hdr.paylen_newwin),
	};
	return wc->wc_flags & IB_WC_GRH ? parse_grh(&packet->addr, core, received) : 0;
}

/* The key of the request, or of the response, that has @hdr's ID and is exchanged with @peer. */
struct mad_key mad_key_of(const struct ib_mad_hdr *hdr, const struct softib_mad_addr *peer,
			  bool response)
{
	struct mad_key key = {
		.tid = hdr->tid,
		.mgmt_class = hdr->mgmt_class,
		.response = response,
	};

	if (peer->global)
		key.gid = peer->gid;
	else
		key.lid = peer->lid;
	return key;
}

void mad_put_rmpp_header(struct ib_rmpp_mad *mad, const struct rmpp_header *header)
{
	mad->rmpp_hdr = (struct ib_rmpp_hdr){
		.rmpp_version = header->version,
		.rmpp_type = header->type,
		.rmpp_rtime_flags = header->flags,
		.rmpp_status = header->status,
		.seg_num = cpu_to_be32(header->segment),
		.paylen_newwin = cpu_to_be32(header->length),
	};
}

struct ib_ah *mad_create_ah(const struct ib_mad_agent *core, const struct softib_mad_addr *addr)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(core->device, core->port_num) };
	union ib_gid gid = addr->gid;

	rdma_ah_set_port_num(&attr, core->port_num);
	rdma_ah_set_dlid(&attr, addr->lid);
	rdma_ah_set_path_bits(&attr, addr->path_bits);
	rdma_ah_set_sl(&attr, addr->sl);
	if (addr->global)
		rdma_ah_set_grh(&attr, &gid, addr->flow_label, addr->gid_index, addr->hop_limit,
				addr->traffic_class);
	/* Unlike rdma_create_ah(), this finds the MAC address on a RoCE port. */
	return rdma_create_user_ah(core->qp->pd, &attr, NULL);
}

/* Returns one zeroed MAD, ready to be filled and posted, or an ERR_PTR(). */
struct ib_mad_send_buf *mad_create_buffer(struct ib_mad_agent *core,
					  const struct softib_mad_addr *addr, struct ib_ah *ah,
					  void *owner)
{
	struct ib_mad_send_buf *buffer;

	buffer = ib_create_send_mad(core, addr->qpn, addr->pkey_index, 0, IB_MGMT_MAD_HDR,
				    IB_MGMT_MAD_DATA, GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (!IS_ERR(buffer)) {
		buffer->ah = ah;
		buffer->context[0] = owner;
	}
	return buffer;
}
