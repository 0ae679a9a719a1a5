/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a node does with a MAD. None of this locks or reads the clock, so it compiles in user
 * space. agent.c does both, and sends the traps.
 */
#ifndef SOFTIB_MGMT_AGENTS_H
#define SOFTIB_MGMT_AGENTS_H

#include "fabric/hop.h"
#include "proto/mad.h"

/* One SMP in the hands of the subnet management agent */
struct softib_smp {
	struct softib_port *in;		/* the port by which it came */
	u8 *mad;			/* its SOFTIB_MAD_BYTES, which become the response */
	u64 now;			/* in seconds */
	bool check_mkey;		/* false for a caller that is trusted */
	void (*retrain)(struct softib_port *port);	/* takes a link down and up again */

	/* The agent sets these. */
	bool hide_mkey;			/* the sender may read all but the M_Key */
	bool bad_mkey;			/* the SMP was refused for its M_Key */
	struct softib_port *changed;	/* the port whose PortInfo or tables were written */
};

enum softib_mad_result softib_sma(struct softib_smp *smp);
enum softib_mad_result softib_pma(struct softib_port *in, u8 *mad);

/* The IB core routes directed SMPs for registered CAs, and these do for all other nodes. */
struct softib_step softib_directed_receive(struct softib_port *in, u8 *smp);
struct softib_step softib_directed_reply(struct softib_port *in, u8 *smp, u16 request_slid);

#endif /* SOFTIB_MGMT_AGENTS_H */
