/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTIB_MAD_AGENT_H
#define SOFTIB_MAD_AGENT_H

#include <linux/rhashtable-types.h>
#include <softib/mad.h>

#include "core_agent.h"
#include "packet.h"
#include "timer.h"

/* Any smaller, and a handful of transactions would keep a table growing and shrinking. */
#define MAD_TABLE_MIN_SIZE	64

struct softib_mad_agent {
	const struct softib_mad_ops *ops;
	void *context;
	struct mad_port *port;
	bool rmpp_classes_only;
	bool runs_rmpp;

	struct mutex lock;	/* guards all below, and every transaction and reassembly */
	bool closing;
	struct mad_core_pool pool;
	struct mad_timers timers;
	struct rhashtable transactions;
	struct list_head transaction_list;
	u64 last_serial;
	struct rhashtable reassemblies;
	struct list_head reassembly_list;
	unsigned int controls;	/* ACKs, STOPs and ABORTs on the send queue */
};

/* control.c */
void mad_send_control(struct softib_mad_agent *agent, const struct softib_mad_addr *addr,
		      const void *headers, bool reverse, const struct rmpp_header *header);
void mad_control_sent(struct softib_mad_agent *agent, struct ib_mad_send_buf *buffer);

#endif /* SOFTIB_MAD_AGENT_H */
