/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a node does with a MAD. None of this locks or reads the clock, so it compiles in user
 * space. agent.c does both, and sends the traps.
 */
#ifndef SOFTIB_MGMT_AGENTS_H
#define SOFTIB_MGMT_AGENTS_H

#include "fabric/hop.h"
#include "proto/mad.h"

/**
 * struct softib_smp - one SMP in the agent's hands
 * @in: the port by which it came
 * @mad: its SOFTIB_MAD_BYTES, which become the response
 * @now: the time in seconds
 * @check_mkey: false for a caller that is trusted
 * @retrain: takes a port's link down, and up again if it can be
 * @hide_mkey: set if the sender may read all but the M_Key
 * @bad_mkey: set if the SMP was refused for its M_Key
 * @changed: set to the port whose PortInfo or tables were written, if any
 */
struct softib_smp {
	struct softib_port *in;
	u8 *mad;
	u64 now;
	bool check_mkey;
	void (*retrain)(struct softib_port *port);

	bool hide_mkey;
	bool bad_mkey;
	struct softib_port *changed;
};

enum softib_mad_result softib_sma(struct softib_smp *smp);
enum softib_mad_result softib_pma(struct softib_port *in, u8 *mad);

/* The IB core routes directed SMPs for registered CAs, and these do for all other nodes. */
struct softib_step softib_directed_receive(struct softib_port *in, u8 *smp);
struct softib_step softib_directed_reply(struct softib_port *in, u8 *smp, u16 request_slid);

#endif /* SOFTIB_MGMT_AGENTS_H */
