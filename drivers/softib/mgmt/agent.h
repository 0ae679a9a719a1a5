/* SPDX-License-Identifier: GPL-2.0 */
/* A node's management agents: the SMA, PMA and CCA with their locking and their traps. */
#ifndef SOFTIB_MGMT_AGENT_H
#define SOFTIB_MGMT_AGENT_H

#include <linux/types.h>

#include "proto/mad.h"

struct softib_hdr;
struct softib_port;

extern const struct softib_agent_ops softib_node_agents;

enum softib_mad_result softib_agent_process(struct softib_port *in, u8 *mad, u16 slid,
					    bool check_mkey);

void softib_port_bad_pkey(struct softib_port *port, const struct softib_hdr *hdr);
void softib_port_bad_qkey(struct softib_port *port, const struct softib_hdr *hdr);

/* pma.c and cca.c, which do not lock and compile in user space */
enum softib_mad_result softib_pma(struct softib_port *in, u8 *mad);
enum softib_mad_result softib_cca(struct softib_port *in, u8 *mad, u64 seconds, u64 ticks);

#endif /* SOFTIB_MGMT_AGENT_H */
