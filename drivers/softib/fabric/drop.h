/* SPDX-License-Identifier: GPL-2.0 */
/* Why the fabric loses a packet, and how that shows. */
#ifndef SOFTIB_FABRIC_DROP_H
#define SOFTIB_FABRIC_DROP_H

struct softib_hdr;
struct softib_port;

enum softib_drop {
	SOFTIB_DROP_NONE,
	SOFTIB_DROP_PORT_NOT_ACTIVE,
	SOFTIB_DROP_TOO_LONG,
	SOFTIB_DROP_NO_VL,
	SOFTIB_DROP_OUTBOUND_PKEY,
	SOFTIB_DROP_INBOUND_PKEY,
	SOFTIB_DROP_CONGESTION,
	SOFTIB_DROP_STORM,
	SOFTIB_DROP_DAMAGED,
	SOFTIB_DROP_WRONG_LID,
	SOFTIB_DROP_WRONG_VL,
	SOFTIB_DROP_UNROUTED,
	SOFTIB_DROP_LOOP,
	SOFTIB_DROP_BAD_PATH,
	SOFTIB_DROP_HOQ_LIFETIME,
	SOFTIB_DROP_STALLED,
};

void softib_drop_report(struct softib_port *port, enum softib_drop reason,
			const struct softib_hdr *hdr);

#endif /* SOFTIB_FABRIC_DROP_H */
