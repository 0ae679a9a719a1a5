// SPDX-License-Identifier: GPL-2.0
/* This file has address handles, and the address vectors that QPs share with them. */

#include <rdma/rdma_user_rxe.h>

#include "verbs/hca.h"

#define MAX_SL	15
/* This is the code of 1.6 Tb/s. A path record may name rates that the core has no name for. */
#define MAX_RATE 25

int softib_av_check(struct ib_device *ibdev, const struct rdma_ah_attr *attr)
{
	const u8 rate = rdma_ah_get_static_rate(attr);

	if (attr->type != RDMA_AH_ATTR_TYPE_IB || rdma_ah_get_sl(attr) > MAX_SL)
		return softib_refuse(ibdev, -EINVAL, "an address has SL %u, and the last is %u",
				     rdma_ah_get_sl(attr), MAX_SL);
	if (rate != IB_RATE_PORT_CURRENT && (rate < IB_RATE_2_5_GBPS || rate > MAX_RATE))
		return softib_refuse(ibdev, -EINVAL, "static_rate %u is no rate", rate);
	return 0;
}

/* The names of rates count the coding too: 8b/10b up to QDR, and 64b/66b from there on. */
static u32 data_mbps(enum ib_rate rate)
{
	const u32 mbps = max(ib_rate_to_mbps(rate), 0);

	return rate <= IB_RATE_120_GBPS ? mbps * 8 / 10 : mbps * 64 / 66;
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
		.static_mbps = data_mbps(rdma_ah_get_static_rate(attr)),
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

/* Copies a user's address, so that its handle may be destroyed at any time. */
bool softib_av_find(const struct ib_pd *pd, u32 number, struct softib_av *av)
{
	struct xarray *addresses = &to_softib_hca(pd->device)->addresses;
	const struct softib_ah *ah;
	bool found;

	xa_lock(addresses);
	ah = xa_load(addresses, number);
	found = ah && ah->ibah.pd == pd;
	if (found)
		*av = ah->av;
	xa_unlock(addresses);
	return found;
}

static int describe_ah(struct ib_ah *ibah, const struct rdma_ah_attr *attr)
{
	struct softib_ah *ah = to_softib_ah(ibah);
	int err = softib_av_check(ibah->device, attr);

	if (!err)
		softib_av_set(&ah->av, &ah->attr, attr);
	return err;
}

/* This may run in atomic context. Each MAD needs a handle, so no limit or injection applies. */
static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	int err = describe_ah(ibah, init->ah_attr);

	if (!err)
		atomic_inc(&to_softib_hca(ibah->device)->objects[SOFTIB_AHS]);
	return err;
}

static int destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct softib_ah *ah = to_softib_ah(ibah);

	if (ah->number)
		xa_erase(&to_softib_hca(ibah->device)->addresses, ah->number);
	softib_object_drop(ibah->device, SOFTIB_AHS);
	return 0;
}

static int create_user_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	struct softib_hca *hca = to_softib_hca(ibah->device);
	struct softib_ah *ah = to_softib_ah(ibah);
	struct rxe_create_ah_resp resp = {};
	int err;

	err = describe_ah(ibah, init->ah_attr);
	if (!err)
		err = softib_object_add(ibah->device, SOFTIB_AHS);
	if (err)
		return err;

	/* Numbers start at 1, since on 0 the provider would resolve an Ethernet address. */
	err = xa_alloc_cyclic(&hca->addresses, &resp.ah_num, ah, xa_limit_31b, &hca->next_address,
			      GFP_KERNEL);
	if (err >= 0) {
		ah->number = resp.ah_num;
		err = softib_answer(udata, &resp, sizeof(resp));
	}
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
