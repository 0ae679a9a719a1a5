// SPDX-License-Identifier: GPL-2.0

#include <linux/printk.h>

#include "fabric/hop.h"
#include "fabric/node.h"

#define CREATE_TRACE_POINTS
#include "fabric/trace.h"

static const struct {
	enum softib_counter counter;
	const char *text;
} reasons[] = {
	[SOFTIB_DROP_PORT_NOT_ACTIVE] = { SOFTIB_XMIT_DISCARDS, "the output port is not Active" },
	[SOFTIB_DROP_TOO_LONG] = { SOFTIB_XMIT_DISCARDS, "longer than the link's MTU" },
	[SOFTIB_DROP_NO_VL] = { SOFTIB_XMIT_DISCARDS, "its SL maps to no operational VL" },
	[SOFTIB_DROP_OUTBOUND_PKEY] = { SOFTIB_XMIT_CONSTRAINT_ERRORS,
					"the output port does not admit its P_Key" },
	[SOFTIB_DROP_INBOUND_PKEY] = { SOFTIB_RCV_CONSTRAINT_ERRORS,
				       "the input port does not admit its P_Key" },
	[SOFTIB_DROP_CONGESTION] = {
		SOFTIB_XMIT_DISCARDS, "no room in the cable, a buffer or memory" },
	[SOFTIB_DROP_STORM] = { SOFTIB_XMIT_DISCARDS, "too many copies, as in a multicast loop" },
	[SOFTIB_DROP_DAMAGED] = { SOFTIB_RCV_ERRORS, "wrong CRC, or malformed" },
	[SOFTIB_DROP_WRONG_LID] = { SOFTIB_RCV_ERRORS, "the DLID is not this port's" },
	[SOFTIB_DROP_WRONG_VL] = { SOFTIB_RCV_ERRORS, "VL15 and QP0 go only together" },
	[SOFTIB_DROP_UNROUTED] = { SOFTIB_RELAY_ERRORS, "the switch has no route to the DLID" },
	[SOFTIB_DROP_LOOP] = { SOFTIB_RELAY_ERRORS, "forwarding loop" },
	[SOFTIB_DROP_BAD_PATH] = { SOFTIB_VL15_DROPPED, "invalid directed route" },
	[SOFTIB_DROP_HOQ_LIFETIME] = { SOFTIB_XMIT_DISCARDS, "too long at the head of its queue" },
	[SOFTIB_DROP_STALLED] = { SOFTIB_XMIT_DISCARDS, "its VL is stalled" },
};

/* 0 where no attribute tells more than the counter itself */
static const enum softib_counter details[ARRAY_SIZE(reasons)] = {
	[SOFTIB_DROP_PORT_NOT_ACTIVE]	= SOFTIB_INACTIVE_DISCARDS,
	[SOFTIB_DROP_TOO_LONG]		= SOFTIB_MTU_DISCARDS,
	[SOFTIB_DROP_DAMAGED]		= SOFTIB_PHYSICAL_ERRORS,
	[SOFTIB_DROP_WRONG_LID]		= SOFTIB_MALFORMED_PACKETS,
	[SOFTIB_DROP_WRONG_VL]		= SOFTIB_MALFORMED_PACKETS,
	[SOFTIB_DROP_UNROUTED]		= SOFTIB_DLID_MAPPING_ERRORS,
	[SOFTIB_DROP_LOOP]		= SOFTIB_LOOPING_ERRORS,
	[SOFTIB_DROP_HOQ_LIFETIME]	= SOFTIB_HOQ_DISCARDS,
	[SOFTIB_DROP_STALLED]		= SOFTIB_HOQ_DISCARDS,
};

/* Counts, traces and logs a loss. @hdr is NULL if the packet is already gone. */
void softib_drop_report(struct softib_port *port, enum softib_drop reason,
			const struct softib_hdr *hdr)
{
	u16 slid = hdr ? hdr->slid : 0, dlid = hdr ? hdr->dlid : 0;
	u64 guid = port->node->spec.identity.node_guid;

	softib_count_error(&port->counters, reasons[reason].counter);
	if (details[reason])
		softib_count_error(&port->counters, details[reason]);
	trace_softib_drop(guid, port->number, slid, dlid, reasons[reason].text);
	pr_debug_ratelimited("softib: node 0x%016llx port %u: LID %u to %u: dropped: %s\n", guid,
			     port->number, slid, dlid, reasons[reason].text);
}
