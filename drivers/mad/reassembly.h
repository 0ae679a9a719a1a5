/* SPDX-License-Identifier: GPL-2.0 */
/* Incoming RMPP messages, from the first segment until duplicates are no longer expected. */
#ifndef SOFTIB_MAD_REASSEMBLY_H
#define SOFTIB_MAD_REASSEMBLY_H

#include "agent.h"

struct mad_transaction;

int mad_reassemblies_init(struct softib_mad_agent *agent);
void mad_reassemblies_cancel(struct softib_mad_agent *agent);
bool mad_reassembly_input(struct softib_mad_agent *agent, const struct mad_packet *packet,
			  struct mad_transaction *request);
void mad_reassembly_grant(struct softib_mad_agent *agent, const struct mad_packet *packet);
u32 mad_reassembly_granted(struct softib_mad_agent *agent, const struct softib_mad_msg *response);

#endif /* SOFTIB_MAD_REASSEMBLY_H */
