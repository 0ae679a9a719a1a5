/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subnet management agent: what Get and Set do to a node. It neither locks
 * nor reads the clock, and compiles in user space for fuzzing.
 */
#ifndef SOFTIB_MGMT_SMA_H
#define SOFTIB_MGMT_SMA_H

#include <linux/string.h>

#include "fabric/node.h"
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

static inline u8 *softib_smp_data(const struct softib_smp *smp)
{
	return smp->mad + SMP_DATA_OFFSET;
}

static inline bool softib_smp_is_set(const struct softib_smp *smp)
{
	return iba_get(smp->mad, MADH_METHOD) == SOFTIB_METHOD_SET;
}

/* Empties the attribute, for the node's own values to be written into it. */
static inline u8 *softib_smp_blank(const struct softib_smp *smp)
{
	return memset(softib_smp_data(smp), 0, SMP_DATA_BYTES);
}

/* The handlers of attributes. Each applies a Set, then reports the state. */
enum softib_mad_status softib_sma_port_info(struct softib_smp *smp);
enum softib_mad_status softib_sma_mlnx_port_info(struct softib_smp *smp);
enum softib_mad_status softib_sma_guid_info(struct softib_smp *smp);
enum softib_mad_status softib_sma_pkey_table(struct softib_smp *smp);
enum softib_mad_status softib_sma_sl_to_vl(struct softib_smp *smp);
enum softib_mad_status softib_sma_vl_arbitration(struct softib_smp *smp);
enum softib_mad_status softib_sma_linear_table(struct softib_smp *smp);
enum softib_mad_status softib_sma_multicast_table(struct softib_smp *smp);

/* The port that a modifier names. Where there is no port 0, 0 is the SMP's own. */
static inline struct softib_port *softib_smp_port(const struct softib_smp *smp, u32 number)
{
	struct softib_node *node = smp->in->node;

	return number || softib_node_is_switch(node) ? softib_node_port(node, number) : smp->in;
}

#endif /* SOFTIB_MGMT_SMA_H */
