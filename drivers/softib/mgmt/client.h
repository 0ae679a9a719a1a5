/* SPDX-License-Identifier: GPL-2.0 */
/* All that an attached HCA uses of the fabric. Nothing here takes softib_config_lock. */
#ifndef SOFTIB_MGMT_CLIENT_H
#define SOFTIB_MGMT_CLIENT_H

#include "fabric/pace/pace.h"
#include "fabric/route.h"
#include "link/packet.h"
#include "proto/mad.h"

static inline u64 softib_gid_guid(const u8 *gid)
{
	return iba_get(gid + SOFTIB_GUID_BYTES, GUID_INFO_GUID);
}

extern const struct softib_agent_ops softib_node_agents;

enum softib_mad_result softib_agent_process(struct softib_port *in, u8 *mad, u16 slid,
					    bool check_mkey);
void softib_port_bad_pkey(struct softib_port *port, const struct softib_hdr *hdr);
void softib_port_bad_qkey(struct softib_port *port, const struct softib_hdr *hdr);

void softib_node_set_client(struct softib_node *node, struct softib_client *client);
void softib_node_limit_mtu(struct softib_node *node, u8 mtu);
void softib_node_identify(const struct softib_node *node, struct softib_node_identity *identity);
void softib_node_set_description(struct softib_node *node, const char *description);

int softib_port_modify_caps(struct softib_port *port, u32 set, u32 clear);
int softib_port_find_gid(const struct softib_port *port, const u8 *gid);

#endif /* SOFTIB_MGMT_CLIENT_H */
