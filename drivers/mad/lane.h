/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lane is one agent of ib_core. The core finds a reply's agent in constant
 * time, but then walks all of that agent's waiting sends. So when a lane has
 * its share of them we open another, and no walk is ever long.
 */
#ifndef SOFTIB_MAD_LANE_H
#define SOFTIB_MAD_LANE_H

#include <rdma/ib_mad.h>

struct mad_lane {
	struct ib_mad_agent *core;
	unsigned int waiting;
	struct list_head open_entry;	/* while it has room */
	struct list_head extra_entry;
};

struct mad_lanes {
	struct mad_lane main;		/* receives the requests */
	struct list_head extra;
	struct list_head open;

	bool rmpp;
	ib_mad_send_handler sent;
	ib_mad_recv_handler received;
	void *context;
};

int mad_lanes_init(struct mad_lanes *lanes, struct ib_device *device, u32 port_num,
		   enum ib_qp_type qp_type, struct ib_mad_reg_req *methods);
void mad_lanes_destroy(struct mad_lanes *lanes);
struct mad_lane *mad_lane_enter(struct mad_lanes *lanes);
void mad_lane_leave(struct mad_lanes *lanes, struct mad_lane *lane);

#endif /* SOFTIB_MAD_LANE_H */
