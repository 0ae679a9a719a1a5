// SPDX-License-Identifier: GPL-2.0

#include "verbs/ah.h"
#include "verbs/hca.h"

#define MAX_SL	15
/* The code of 1.6 Tb/s. A path record may name rates that the core has no name for. */
#define MAX_RATE 25

bool softib_av_valid(const struct rdma_ah_attr *attr)
{
	const u8 rate = rdma_ah_get_static_rate(attr);

	return attr->type == RDMA_AH_ATTR_TYPE_IB && rdma_ah_get_sl(attr) <= MAX_SL &&
	       (rate == IB_RATE_PORT_CURRENT || (rate >= IB_RATE_2_5_GBPS && rate <= MAX_RATE));
}

/* Translates @attr into @av, and leaves in @kept what a query will answer. */
void softib_av_set(struct softib_av *av, struct rdma_ah_attr *kept, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	*av = (struct softib_av){
		.dlid = rdma_ah_get_dlid(attr),
		.sl = rdma_ah_get_sl(attr),
		.path_bits = rdma_ah_get_path_bits(attr),
		.has_grh = rdma_ah_get_ah_flags(attr) & IB_AH_GRH,
	};
	if (av->has_grh) {
		av->grh.flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
		av->grh.traffic_class = grh->traffic_class;
		av->grh.hop_limit = grh->hop_limit;
		memcpy(av->grh.sgid, grh->sgid_attr->gid.raw, SOFTIB_GID_BYTES);
		memcpy(av->grh.dgid, grh->dgid.raw, SOFTIB_GID_BYTES);
	}

	*kept = *attr;
	kept->grh.sgid_attr = NULL;
}

/* May be called in atomic context. */
static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct softib_ah *ah = to_softib_ah(ibah);

	if (!softib_av_valid(init->ah_attr))
		return -EINVAL;

	softib_av_set(&ah->address.av, &ah->attr, init->ah_attr);
	ah->address.pd = ibah->pd;
	return softib_object_add(ibah->device, SOFTIB_AHS);
}

static int destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct softib_ah *ah = to_softib_ah(ibah);

	if (ah->address.number)
		softib_address_remove(softib_transport_of(ibah->device), &ah->address);
	softib_object_drop(ibah->device, SOFTIB_AHS);
	return 0;
}

static int create_user_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	struct softib_ah *ah = to_softib_ah(ibah);
	struct rxe_create_ah_resp resp = {};
	int err;

	err = create_ah(ibah, init, udata);
	if (err)
		return err;

	/* Numbers start at 1: on 0 the provider would resolve an Ethernet address. */
	err = softib_address_publish(softib_transport_of(ibah->device), &ah->address);
	if (err) {
		softib_object_drop(ibah->device, SOFTIB_AHS);
		return err;
	}

	resp.ah_num = ah->address.number;
	err = softib_answer(udata, &resp, sizeof(resp));
	if (err)
		destroy_ah(ibah, 0);
	return err;
}

static int query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_softib_ah(ibah)->attr;
	return 0;
}

const struct ib_device_ops softib_ah_ops = {
	.create_ah = create_ah,
	.create_user_ah = create_user_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, softib_ah, ibah),
};
