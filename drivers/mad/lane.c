// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "lane.h"

#define LANE_DEPTH	128

/*
 * The core holds back an agent's timed sends beyond a few, but exempts RMPP
 * segments if it knows that the client runs RMPP. Only an agent with a class
 * may say so. Without methods, the class routes no request to us.
 */
static struct ib_mad_agent *register_lane(const struct mad_lanes *lanes, struct ib_device *device,
					  u32 port_num, enum ib_qp_type qp_type,
					  struct ib_mad_reg_req *methods)
{
	struct ib_mad_reg_req no_methods = { .mgmt_class = IB_MGMT_CLASS_DEVICE_MGMT };
	bool rmpp = lanes->rmpp && qp_type == IB_QPT_GSI;

	if (rmpp && !methods)
		methods = &no_methods;
	return ib_register_mad_agent(device, port_num, qp_type, methods,
				     rmpp ? IB_MGMT_RMPP_VERSION : 0, lanes->sent, lanes->received,
				     lanes->context, rmpp ? IB_MAD_USER_RMPP : 0);
}

/* The caller has set the members from @rmpp on. */
int mad_lanes_init(struct mad_lanes *lanes, struct ib_device *device, u32 port_num,
		   enum ib_qp_type qp_type, struct ib_mad_reg_req *methods)
{
	INIT_LIST_HEAD(&lanes->extra);
	INIT_LIST_HEAD(&lanes->open);
	list_add(&lanes->main.open_entry, &lanes->open);
	lanes->main.core = register_lane(lanes, device, port_num, qp_type, methods);
	return PTR_ERR_OR_ZERO(lanes->main.core);
}

/* Waits for the core to return every send. Until it has, lanes can still be left. */
void mad_lanes_destroy(struct mad_lanes *lanes)
{
	struct mad_lane *lane, *next;

	ib_unregister_mad_agent(lanes->main.core);
	list_for_each_entry(lane, &lanes->extra, extra_entry)
		ib_unregister_mad_agent(lane->core);
	list_for_each_entry_safe(lane, next, &lanes->extra, extra_entry)
		kfree(lane);
}

static int open_lane(struct mad_lanes *lanes)
{
	const struct ib_mad_agent *model = lanes->main.core;
	struct mad_lane *lane = kzalloc(sizeof(*lane), GFP_KERNEL);
	int err;

	if (!lane)
		return -ENOMEM;

	lane->core = register_lane(lanes, model->device, model->port_num, model->qp->qp_type, NULL);
	err = PTR_ERR_OR_ZERO(lane->core);
	if (err) {
		kfree(lane);
		return err;
	}
	list_add(&lane->extra_entry, &lanes->extra);
	list_add(&lane->open_entry, &lanes->open);
	return 0;
}

/* Returns a lane with room for one more waiting send, or an ERR_PTR(). */
struct mad_lane *mad_lane_enter(struct mad_lanes *lanes)
{
	int err = list_empty(&lanes->open) ? open_lane(lanes) : 0;
	struct mad_lane *lane;

	if (err)
		return ERR_PTR(err);

	lane = list_first_entry(&lanes->open, struct mad_lane, open_entry);
	if (++lane->waiting == LANE_DEPTH)
		list_del(&lane->open_entry);
	return lane;
}

void mad_lane_leave(struct mad_lanes *lanes, struct mad_lane *lane)
{
	if (lane->waiting-- < LANE_DEPTH)
		return;
	/* The main lane comes first, so that a lightly loaded agent's IDs have one high half. */
	if (lane == &lanes->main)
		list_add(&lane->open_entry, &lanes->open);
	else
		list_add_tail(&lane->open_entry, &lanes->open);
}
