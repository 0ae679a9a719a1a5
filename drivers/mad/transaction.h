/* SPDX-License-Identifier: GPL-2.0 */
/* One outgoing message, from softib_mad_send() until its reply or last ACK. */
#ifndef SOFTIB_MAD_TRANSACTION_H
#define SOFTIB_MAD_TRANSACTION_H

#include "agent.h"
#include "message.h"

struct mad_sender;

struct mad_transaction {
	struct mad_key key;
	struct rhash_head node;
	struct list_head entry;
	struct softib_mad_agent *agent;
	struct mad_message *message;	/* NULL once finished */
	u64 serial;			/* tells apart the users of one ID */
	struct mad_core_agent *member;	/* of the pool; NULL if it counts against none */
	struct ib_ah *ah;
	struct mad_timer timer;
	bool hashed;
	bool replying;			/* a reassembly has taken over */

	struct mad_sender *sender;	/* for RMPP */
	struct ib_mad_send_buf *buffer;	/* for anything else, while the core has it */
	bool interrupted;		/* an RMPP packet ended the core's wait for the reply */
	u32 retries_used;		/* by the waits that were ended so */
};

int mad_transactions_init(struct softib_mad_agent *agent);
int mad_transaction_start(struct softib_mad_agent *agent, struct mad_message *message, u32 window);
struct mad_transaction *mad_transaction_find(struct softib_mad_agent *agent,
					     const struct mad_packet *packet);
void mad_transaction_matched(struct mad_transaction *t, const struct ib_mad_send_buf *buffer);
bool mad_transaction_is_refused_by(const struct mad_transaction *t,
				   const struct mad_packet *packet);
void mad_transaction_input(struct mad_transaction *t, const struct mad_packet *packet);
void mad_transaction_replying(struct mad_transaction *t);
void mad_transaction_sent(struct mad_transaction *t, const struct ib_mad_send_wc *wc);
void mad_transaction_finish(struct mad_transaction *t, int error);
void mad_transaction_cancel(struct mad_transaction *t);

#endif /* SOFTIB_MAD_TRANSACTION_H */
