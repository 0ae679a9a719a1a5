/* SPDX-License-Identifier: GPL-2.0 */
/* An agent, and all that it owns. One mutex guards the agent and its transfers. */
#ifndef SOFTIB_MAD_AGENT_H
#define SOFTIB_MAD_AGENT_H

#include <linux/rhashtable-types.h>
#include <linux/timerqueue.h>
#include <softib/mad.h>

#include "rmpp/protocol.h"
#include "rmpp/segments.h"

/* With smaller hash tables, a handful of transfers would keep them growing and shrinking. */
#define MAD_TABLE_MIN_SIZE	64

/* The module's parameters. They can change at any time, so read them with READ_ONCE(). */
extern struct mad_limits {
	unsigned int max_message_kib;
	unsigned int port_memory_kib;
	unsigned int segment_timeout_ms;
	unsigned int total_timeout_ms;
	unsigned int linger_ms;
} mad_limits;

enum mad_direction {
	MAD_INBOUND,
	MAD_OUTBOUND,
	MAD_DIRECTIONS,
};

/* One of ib_core's agents, in the pool of one of ours. */
struct mad_core_agent {
	struct ib_mad_agent *core;
	unsigned int waiting;		/* sends that wait for a reply */
	struct list_head open_entry;	/* listed while it has room for more */
	struct list_head extra_entry;
};

struct softib_mad_agent {
	const struct softib_mad_ops *ops;
	void *context;
	struct mad_port *port;
	bool rmpp_classes_only;
	bool runs_rmpp;

	struct mutex lock;		/* guards all below, and every transaction and reassembly */
	bool closing;
	struct mad_core_agent main;	/* receives the requests */
	struct list_head extra_cores;
	struct list_head open_cores;
	struct timerqueue_head timers;
	struct delayed_work timer_work;
	struct rhashtable transactions;
	struct list_head transaction_list;
	u64 last_serial;
	struct rhashtable reassemblies;
	struct list_head reassembly_list;
	unsigned int controls;		/* ACKs, STOPs and ABORTs on the send queue */
};

struct mad_timer {
	struct timerqueue_node node;
	void (*expire)(struct mad_timer *timer);
};

/* A received MAD. */
struct mad_packet {
	const struct ib_rmpp_mad *mad;
	struct softib_mad_addr addr;
	struct rmpp_header rmpp;	/* only if mad_is_rmpp() */
};

/* What tells one message from another. It is hashed as bytes, so it has no padding. */
struct mad_key {
	__be64 tid;
	union ib_gid gid;
	u16 lid;
	u8 mgmt_class;
	u8 response;
	u32 reserved;
};

/* The first segment is msg.mad. A message of one segment has no blocks in @rest. */
struct mad_message {
	struct softib_mad_msg msg;
	struct segments rest;
	struct mad_transaction *transaction;	/* while being sent; under the agent's lock */
};

/* One outgoing message, from softib_mad_send() until its reply or last ACK. */
struct mad_transaction {
	struct mad_key key;
	struct rhash_head node;
	struct list_head entry;
	struct softib_mad_agent *agent;
	struct mad_message *message;	/* NULL once finished */
	u64 serial;			/* tells apart the users of one ID */
	struct ib_mad_agent *core;
	struct mad_core_agent *member;	/* of the pool, if this counts as a waiting send */
	struct ib_ah *ah;
	struct mad_timer timer;
	bool hashed;
	bool replying;			/* a reassembly has taken over */

	struct mad_sender *sender;	/* for RMPP */
	struct ib_mad_send_buf *buffer;	/* for anything else, while the core has it */
	bool interrupted;		/* an RMPP packet ended the core's wait for the reply */
	u32 retries_used;		/* in the waits that ended that way */
};

static inline u64 mad_now_ms(void)
{
	return jiffies64_to_msecs(get_jiffies_64());
}

static inline bool mad_is_rmpp(const struct ib_rmpp_mad *mad)
{
	return ib_is_mad_class_rmpp(mad->mad_hdr.mgmt_class) &&
	       (mad->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE);
}

static inline struct mad_message *to_mad_message(const struct softib_mad_msg *msg)
{
	return container_of(msg, struct mad_message, msg);
}

/* limits.c */
struct mad_port *mad_port_get(struct ib_device *device, u32 number);
void mad_port_put(struct mad_port *port);
bool mad_port_charge(struct mad_port *port, enum mad_direction direction, size_t bytes);
void mad_port_uncharge(struct mad_port *port, enum mad_direction direction, size_t bytes);
u32 mad_port_take_window(struct mad_port *port);
void mad_port_return_window(struct mad_port *port, u32 window);

/* timer.c */
void mad_timers_init(struct softib_mad_agent *agent);
void mad_timer_init(struct mad_timer *timer, void (*expire)(struct mad_timer *timer));
void mad_timer_reduce(struct softib_mad_agent *agent, struct mad_timer *timer, u64 deadline_ms);
void mad_timer_cancel(struct softib_mad_agent *agent, struct mad_timer *timer);

/* core.c */
int mad_cores_init(struct softib_mad_agent *agent, struct ib_device *device, u32 port_num,
		   const struct softib_mad_agent_attr *attr, ib_mad_send_handler sent,
		   ib_mad_recv_handler received);
void mad_cores_destroy(struct softib_mad_agent *agent);
struct mad_core_agent *mad_core_get(struct softib_mad_agent *agent);
void mad_core_put(struct softib_mad_agent *agent, struct mad_core_agent *member);
int mad_packet_parse(struct mad_packet *packet, const struct ib_mad_agent *core,
		     const struct ib_mad_recv_wc *received);
struct mad_key mad_key_of(const struct ib_mad_hdr *hdr, const struct softib_mad_addr *peer,
			  bool response);
void mad_put_rmpp_header(struct ib_rmpp_mad *mad, const struct rmpp_header *header);
struct ib_ah *mad_create_ah(const struct ib_mad_agent *core, const struct softib_mad_addr *addr);
struct ib_mad_send_buf *mad_create_buffer(struct ib_mad_agent *core,
					  const struct softib_mad_addr *addr, struct ib_ah *ah,
					  struct mad_transaction *owner);
void mad_send_control(struct softib_mad_agent *agent, const struct softib_mad_addr *addr,
		      const void *headers, bool reverse, const struct rmpp_header *header);
void mad_send_stop_abort(struct softib_mad_agent *agent, const struct mad_packet *packet,
			 enum rmpp_status status);
void mad_control_sent(struct softib_mad_agent *agent, struct ib_mad_send_buf *buffer);

/* message.c */
struct mad_message *mad_message_from_wire(const void *mad, const struct softib_mad_addr *addr);
int mad_message_store_segment(struct mad_message *message, u32 segment, const void *mad,
			      struct mad_port *port, size_t *charged);
void mad_message_set_length(struct mad_message *message, u32 length);
void mad_message_load_segment(const struct mad_message *message, u32 segment, void *mad);
u32 mad_message_max_length(u32 header_bytes);

/* transaction.c */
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

/* reassembly.c */
int mad_reassemblies_init(struct softib_mad_agent *agent);
void mad_reassemblies_cancel(struct softib_mad_agent *agent);
bool mad_reassembly_input(struct softib_mad_agent *agent, const struct mad_packet *packet,
			  struct mad_transaction *request);
void mad_reassembly_grant(struct softib_mad_agent *agent, const struct mad_packet *packet);
u32 mad_reassembly_granted(struct softib_mad_agent *agent, const struct softib_mad_msg *response);

#endif /* SOFTIB_MAD_AGENT_H */
