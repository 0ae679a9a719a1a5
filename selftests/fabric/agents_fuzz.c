// SPDX-License-Identifier: GPL-2.0
/*
 * sources: drivers/softib/mgmt/sma.c drivers/softib/mgmt/pma.c drivers/softib/mgmt/directed.c
 * sources: drivers/softib/fabric/node.c drivers/softib/fabric/counters.c drivers/softib/link/rate.c
 * sources: drivers/softib/fabric/pace/congestion.c drivers/softib/proto/packet.c
 */
#include <linux/minmax.h>

#include "agents_model.h"

#define NODE_BYTES	2
#define EVENT_BYTES	(2 + SOFTIB_MAD_BYTES)

/* The input is a node's type and size, then for each MAD its port, some flags, and its bytes. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct softib_node *node;
	u64 now = 1;

	if (size < NODE_BYTES)
		return 0;
	shim_out_of_memory = false;
	node = make_node(SOFTIB_NODE_CA + data[0] % 3, 1 + data[1] % SOFTIB_MAX_NODE_PORTS,
			 data[0] & 0x80);

	for (size_t at = NODE_BYTES; at < size; at += EVENT_BYTES) {
		u8 event[EVENT_BYTES] = {};

		memcpy(event, data + at, min(sizeof(event), size - at));
		shim_out_of_memory = event[1] & 0x80;
		now += event[1] & 0x7f;
		feed_mad(&node->ports[event[0] % softib_node_slots(node)], event + 2, now);
	}
	softib_node_free(node);
	return 0;
}
