/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Congestion control: switches mark packets, and adapters slow their flows. Times are in ticks of
 * 1.024 us. All of it runs under the pacing lock, and compiles in user space.
 */
#ifndef SOFTIB_FABRIC_CONGESTION_H
#define SOFTIB_FABRIC_CONGESTION_H

#include "fabric/node.h"
#include "proto/congestion.h"
#include "proto/opcode.h"

#define SOFTIB_CCT_ENTRIES	128

/* A place in the congestion control table, as it was at some time. Its timer lowers it. */
struct softib_ccti {
	u16 index;
	u64 ticks;
};

/* An end port's settings, as their attributes' wire bytes. It exists once a manager has asked. */
struct softib_congestion {
	u8 key_info[CC_KEY_INFO_BYTES];
	u64 key_expiry;		/* in seconds, or 0 while the lease is not running out */
	u8 log[CC_LOG_BYTES];
	u8 next_event;
	union {
		struct {
			u8 setting[CC_SWITCH_BYTES];
			u8 ports[SOFTIB_MAX_NODE_PORTS + 1][CC_PORT_BYTES];
			u32 random;
		} sw;
		struct {
			u8 setting[CC_CA_SL_OFFSET(CC_CA_SLS)];
			u8 table[SOFTIB_CCT_ENTRIES][CC_ENTRY_BYTES];
			u16 limit;
			struct softib_ccti by_sl[CC_CA_SLS];
		} ca;
	};
};

void softib_congestion_mark(struct softib_port *port, struct softib_hdr *hdr, u32 queued,
			    bool victim, u64 ticks);
void softib_congestion_notify(struct softib_port *port, struct softib_ccti *of_qp,
			      const struct softib_hdr *hdr, enum softib_service service, u64 ticks);
u64 softib_congestion_delay(struct softib_port *port, struct softib_ccti *of_qp, u8 sl,
			    u64 packet_ns, u64 ticks);

#endif /* SOFTIB_FABRIC_CONGESTION_H */
