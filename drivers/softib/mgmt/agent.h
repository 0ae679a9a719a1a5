/* SPDX-License-Identifier: GPL-2.0 */
/* A node's management agents: the SMA and the PMA with their locking and their traps. */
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

/* pma.c, which does not lock and compiles in user space */
enum softib_mad_result softib_pma(struct softib_port *in, u8 *mad);

#endif /* SOFTIB_MGMT_AGENT_H */
