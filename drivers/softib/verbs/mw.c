// SPDX-License-Identifier: GPL-2.0
/* Memory windows. Work requests bind and invalidate them. */

#include "verbs/hca.h"

struct softib_mw {
	struct ib_mw ibmw;
	struct softib_key *key;
};

static int alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct softib_mw *mw = container_of(ibmw, struct softib_mw, ibmw);
	int err;

	if (!softib_hca_can(ibmw->device, ibmw->type == IB_MW_TYPE_1 ? IB_DEVICE_MEM_WINDOW :
							IB_DEVICE_MEM_WINDOW_TYPE_2B))
		return softib_refuse(ibmw->device, -EOPNOTSUPP, "no window has the type %u",
				     ibmw->type);
	err = softib_object_add(ibmw->device, SOFTIB_MWS);
	if (err)
		return err;

	mw->key = softib_key_alloc(ibmw->type == IB_MW_TYPE_1 ? SOFTIB_KEY_WINDOW_1 :
								SOFTIB_KEY_WINDOW_2, ibmw->pd);
	err = mw->key ? softib_key_publish(&softib_transport_of(ibmw->device)->keys, mw->key) :
			-ENOMEM;
	if (err) {
		kfree(mw->key);
		softib_object_drop(ibmw->device, SOFTIB_MWS);
		return err;
	}
	ibmw->rkey = mw->key->value;
	return 0;
}

static int dealloc_mw(struct ib_mw *ibmw)
{
	struct softib_mw *mw = container_of(ibmw, struct softib_mw, ibmw);

	softib_object_drop(ibmw->device, SOFTIB_MWS);
	return softib_key_remove(&softib_transport_of(ibmw->device)->keys, mw->key);
}

const struct ib_device_ops softib_mw_ops = {
	.alloc_mw = alloc_mw,
	.dealloc_mw = dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, softib_mw, ibmw),
};
