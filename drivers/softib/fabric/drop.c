// SPDX-License-Identifier: GPL-2.0
/* How a lost packet shows: in counters, in a trace event and in a debug message. */
#include <linux/printk.h>

#include "fabric/hop.h"
#include "fabric/node.h"

#define CREATE_TRACE_POINTS
#include "fabric/trace.h"

/* A loss raises @counter, and also @detail if an attribute breaks that counter down. */
static const struct {
	const char *text;
	enum softib_counter counter, detail;
} reasons[] = {
	[SOFTIB_DROP_PORT_NOT_ACTIVE] = {
		"the output port is not Active", SOFTIB_XMIT_DISCARDS, SOFTIB_INACTIVE_DISCARDS },
	[SOFTIB_DROP_TOO_LONG] = {
		"longer than the link's MTU", SOFTIB_XMIT_DISCARDS, SOFTIB_MTU_DISCARDS },
	[SOFTIB_DROP_NO_VL] = { "its SL maps to no operational VL", SOFTIB_XMIT_DISCARDS },
	[SOFTIB_DROP_OUTBOUND_PKEY] = {
		"the output port does not admit its P_Key", SOFTIB_XMIT_CONSTRAINT_ERRORS },
	[SOFTIB_DROP_INBOUND_PKEY] = {
		"the input port does not admit its P_Key", SOFTIB_RCV_CONSTRAINT_ERRORS },
	[SOFTIB_DROP_CONGESTION] = {
		"no room in the cable, a buffer or memory", SOFTIB_XMIT_DISCARDS },
	[SOFTIB_DROP_STORM] = { "too many copies, as in a multicast loop", SOFTIB_XMIT_DISCARDS },
	[SOFTIB_DROP_DAMAGED] = {
		"wrong CRC, or malformed", SOFTIB_RCV_ERRORS, SOFTIB_PHYSICAL_ERRORS },
	[SOFTIB_DROP_WRONG_LID] = {
		"the DLID is not this port's", SOFTIB_RCV_ERRORS, SOFTIB_MALFORMED_PACKETS },
	[SOFTIB_DROP_WRONG_VL] = {
		"VL15 and QP0 go only together", SOFTIB_RCV_ERRORS, SOFTIB_MALFORMED_PACKETS },
	[SOFTIB_DROP_UNROUTED] = { "the switch has no route to the DLID", SOFTIB_RELAY_ERRORS,
				   SOFTIB_DLID_MAPPING_ERRORS },
	[SOFTIB_DROP_LOOP] = { "forwarding loop", SOFTIB_RELAY_ERRORS, SOFTIB_LOOPING_ERRORS },
	[SOFTIB_DROP_BAD_PATH] = { "invalid directed route", SOFTIB_VL15_DROPPED },
	[SOFTIB_DROP_HOQ_LIFETIME] = {
		"too long at the head of its queue", SOFTIB_XMIT_DISCARDS, SOFTIB_HOQ_DISCARDS },
	[SOFTIB_DROP_STALLED] = { "its VL is stalled", SOFTIB_XMIT_DISCARDS, SOFTIB_HOQ_DISCARDS },
};

/* Counts, traces and logs a loss. @hdr is NULL if the packet is already gone. */
void softib_drop_report(struct softib_port *port, enum softib_drop reason,
			const struct softib_hdr *hdr)
{
	u16 slid = hdr ? hdr->slid : 0, dlid = hdr ? hdr->dlid : 0;
	u64 guid = port->node->spec.identity.node_guid;

	softib_count_error(&port->counters, reasons[reason].counter);
	if (reasons[reason].detail)
		softib_count_error(&port->counters, reasons[reason].detail);
	trace_softib_drop(guid, port->number, slid, dlid, reasons[reason].text);
	pr_debug_ratelimited("softib: node 0x%016llx port %u: LID %u to %u: dropped: %s\n", guid,
			     port->number, slid, dlid, reasons[reason].text);
}
