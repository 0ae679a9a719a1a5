// SPDX-License-Identifier: GPL-2.0
/* Incoming RMPP messages, from the first segment until duplicates are no longer expected. */
#include <linux/jhash.h>
#include <linux/rhashtable.h>
#include <linux/slab.h>

#include "agent.h"

/* What a reassembly and its message's first segment take from the slab. */
#define BASE_BYTES	SZ_1K

struct mad_reassembly {
	struct mad_key key;
	struct rhash_head node;
	struct list_head entry;
	struct softib_mad_agent *agent;
	struct mad_timer timer;
	struct rmpp_rx rx;
	struct mad_message *message;	/* NULL once delivered */
	size_t charged;			/* for the message's blocks */
	u64 request_serial;		/* of the transaction it answers, or 0 */
	u32 fingerprint;		/* of the first segment */
	u32 reply_window;		/* from the direction switch */
	struct softib_mad_addr addr;
	u8 headers[IB_MGMT_DEVICE_HDR] __aligned(8);	/* the longest of any class */
};

static const struct rhashtable_params table_params = {
	.key_offset = offsetof(struct mad_reassembly, key),
	.key_len = sizeof(struct mad_key),
	.head_offset = offsetof(struct mad_reassembly, node),
	.min_size = MAD_TABLE_MIN_SIZE,
	.automatic_shrinking = true,
};

int mad_reassemblies_init(struct softib_mad_agent *agent)
{
	INIT_LIST_HEAD(&agent->reassembly_list);
	return rhashtable_init(&agent->reassemblies, &table_params);
}

static struct mad_reassembly *reassembly_find(struct softib_mad_agent *agent,
					      const struct ib_mad_hdr *hdr,
					      const struct softib_mad_addr *peer, bool response)
{
	struct mad_key key = mad_key_of(hdr, peer, response);

	lockdep_assert_held(&agent->lock);
	return rhashtable_lookup_fast(&agent->reassemblies, &key, table_params);
}

/* Gives back what only an unfinished message needs, and returns that message. */
static struct mad_message *take_message(struct mad_reassembly *r)
{
	struct mad_message *message = r->message;

	mad_port_uncharge(r->agent->port, MAD_INBOUND, r->charged);
	mad_port_return_window(r->agent->port, r->rx.config.window);
	r->message = NULL;
	return message;
}

static void reassembly_destroy(struct mad_reassembly *r)
{
	struct softib_mad_agent *agent = r->agent;

	if (r->message)
		softib_mad_msg_free(&take_message(r)->msg);
	mad_timer_cancel(agent, &r->timer);
	rhashtable_remove_fast(&agent->reassemblies, &r->node, table_params);
	list_del(&r->entry);
	mad_port_uncharge(agent->port, MAD_INBOUND, BASE_BYTES);
	kfree(r);
}

/* Sends what the RMPP machine has due after an event. @request is what @r answers, or NULL. */
static void reassembly_drive(struct mad_reassembly *r, struct mad_transaction *request)
{
	enum rmpp_rx_state state = r->rx.state;
	int error = r->rx.error;
	struct rmpp_header header;

	if (rmpp_rx_next(&r->rx, &header))
		mad_send_control(r->agent, &r->addr, r->headers, true, &header);

	if (state == RMPP_RX_CLOSED)
		reassembly_destroy(r);
	else
		mad_timer_reduce(r->agent, &r->timer, r->rx.deadline);
	if (request && state != RMPP_RX_RECEIVING)
		mad_transaction_finish(request, error);
}

/* Returns @candidate if @r is its reply. A reply whose request has ended is cancelled. */
static struct mad_transaction *check_request(struct mad_reassembly *r,
					     struct mad_transaction *candidate)
{
	if (!r->request_serial || !r->message)
		return NULL;
	if (candidate && candidate->serial == r->request_serial)
		return candidate;
	rmpp_rx_cancel(&r->rx);
	return NULL;
}

static void reassembly_expire(struct mad_timer *timer)
{
	struct mad_reassembly *r = container_of(timer, struct mad_reassembly, timer);
	struct mad_transaction *request = NULL;

	if (r->message) {
		struct mad_packet first = { .mad = &r->message->msg.mad, .addr = r->addr };

		request = check_request(r, mad_transaction_find(r->agent, &first));
	}
	rmpp_rx_expire(&r->rx, mad_now_ms());
	reassembly_drive(r, request);
}

/* The client's answer comes before the final ACK, so that a refused message is never ACKed. */
static void reassembly_deliver(struct mad_reassembly *r)
{
	struct mad_message *message = take_message(r);

	mad_message_set_length(message, r->rx.length);
	if (r->agent->ops->receive(r->agent->context, &message->msg)) {
		softib_mad_msg_free(&message->msg);
		rmpp_rx_refuse(&r->rx);
	}
}

static void reassembly_feed(struct mad_reassembly *r, const struct mad_packet *packet,
			    struct mad_transaction *request)
{
	u32 segment = packet->rmpp.segment;

	request = check_request(r, request);
	if (rmpp_rx_input(&r->rx, &packet->rmpp, mad_now_ms())) {
		if (segment > 1 && mad_message_store_segment(r->message, segment, packet->mad,
							     r->agent->port, &r->charged))
			rmpp_rx_refuse(&r->rx);
		else if (r->rx.state == RMPP_RX_COMPLETE)
			reassembly_deliver(r);
	}
	reassembly_drive(r, request);
}

/* Hashes what a retransmission repeats exactly, which leaves out response time and padding. */
static u32 fingerprint_of(const struct mad_packet *first)
{
	u32 payload = RMPP_PAYLOAD_BYTES;
	u32 hash;

	if (first->rmpp.flags & RMPP_LAST)
		payload = min(payload, first->rmpp.length);
	hash = jhash(&first->mad->mad_hdr, sizeof(first->mad->mad_hdr), first->rmpp.length);
	return jhash(first->mad->data, payload, hash);
}

static void start_machine(struct mad_reassembly *r, u32 header_bytes,
			  const struct mad_transaction *request)
{
	struct rmpp_rx_config config = {
		.header_bytes = header_bytes,
		.max_length = min_t(u32, mad_message_max_length(header_bytes),
				    READ_ONCE(mad_limits.port_memory_kib) * SZ_1K),
		.window = mad_port_take_window(r->agent->port),
		.total_ms = READ_ONCE(mad_limits.total_timeout_ms),
		.linger_ms = READ_ONCE(mad_limits.linger_ms),
	};

	if (request) {
		config.stall_ms = request->message->msg.timeout_ms;
		config.retries = request->message->msg.retries;
		r->request_serial = request->serial;
	}
	rmpp_rx_start(&r->rx, &config, mad_now_ms());
}

static struct mad_reassembly *reassembly_create(struct softib_mad_agent *agent,
						const struct mad_packet *first,
						const struct mad_transaction *request)
{
	const struct ib_mad_hdr *hdr = &first->mad->mad_hdr;
	u32 header_bytes = ib_get_mad_data_offset(hdr->mgmt_class);
	struct mad_reassembly *r;

	if (!mad_port_charge(agent->port, MAD_INBOUND, BASE_BYTES))
		return NULL;
	r = kzalloc(sizeof(*r), GFP_KERNEL);
	if (!r)
		goto uncharge;
	r->message = mad_message_from_wire(first->mad, &first->addr);
	if (!r->message)
		goto free;
	r->key = mad_key_of(hdr, &first->addr, ib_response_mad(hdr));
	if (rhashtable_insert_fast(&agent->reassemblies, &r->node, table_params))
		goto free_message;

	r->agent = agent;
	r->addr = first->addr;
	r->fingerprint = fingerprint_of(first);
	memcpy(r->headers, first->mad, header_bytes);
	mad_timer_init(&r->timer, reassembly_expire);
	list_add(&r->entry, &agent->reassembly_list);
	start_machine(r, header_bytes, request);
	return r;

free_message:
	softib_mad_msg_free(&r->message->msg);
free:
	kfree(r);
uncharge:
	mad_port_uncharge(agent->port, MAD_INBOUND, BASE_BYTES);
	return NULL;
}

static void reassembly_begin(struct softib_mad_agent *agent, const struct mad_packet *first,
			     struct mad_transaction *request)
{
	struct mad_reassembly *r = reassembly_create(agent, first, request);

	if (r) {
		if (request)
			mad_transaction_replying(request);
		reassembly_feed(r, first, request);
		return;
	}

	mad_send_stop_abort(agent, first, RMPP_NO_RESOURCES);
	if (request)
		mad_transaction_finish(request, -ENOBUFS);
}

/* Tells whether @packet starts a message. @r is the reassembly that has its ID, or NULL. */
static bool starts_message(const struct mad_reassembly *r, const struct mad_packet *packet,
			   const struct mad_transaction *request)
{
	if (packet->rmpp.type != RMPP_DATA || packet->rmpp.segment != 1 ||
	    rmpp_check_header(&packet->rmpp) != RMPP_OK)
		return false;

	if (ib_response_mad(&packet->mad->mad_hdr)) {
		if (!request || !request->message->msg.timeout_ms)
			return false;
		if (!request->replying)
			return true;
		/* If several peers answer one request, only the first reply is taken. */
		if (!r || r->request_serial != request->serial)
			return false;
	}
	return !r || r->fingerprint != fingerprint_of(packet);
}

/*
 * Takes an RMPP packet from the sending side of a transfer. @request is the
 * transaction that it may answer, or NULL, and may be finished here.
 * Returns false if the packet belongs to no unfinished message.
 */
bool mad_reassembly_input(struct softib_mad_agent *agent, const struct mad_packet *packet,
			  struct mad_transaction *request)
{
	const struct ib_mad_hdr *hdr = &packet->mad->mad_hdr;
	struct mad_reassembly *r = reassembly_find(agent, hdr, &packet->addr, ib_response_mad(hdr));
	bool unfinished = r && r->message;

	if (starts_message(r, packet, request)) {
		if (r)
			reassembly_destroy(r);
		reassembly_begin(agent, packet, request);
		return true;
	}
	if (r)
		reassembly_feed(r, packet, request);
	return unfinished;
}

/* Takes the ACK with which a requester switches direction, and keeps its window. */
void mad_reassembly_grant(struct softib_mad_agent *agent, const struct mad_packet *packet)
{
	struct mad_reassembly *r = reassembly_find(agent, &packet->mad->mad_hdr, &packet->addr,
						   false);

	if (r && r->rx.state == RMPP_RX_COMPLETE)
		r->reply_window = packet->rmpp.window;
}

/* Returns the window that the requester has granted to @response, or 0. */
u32 mad_reassembly_granted(struct softib_mad_agent *agent, const struct softib_mad_msg *response)
{
	struct mad_reassembly *r = reassembly_find(agent, &response->mad.mad_hdr, &response->addr,
						   false);

	return r ? r->reply_window : 0;
}

/* Ends every reassembly. The agent's transactions must have ended first. */
void mad_reassemblies_cancel(struct softib_mad_agent *agent)
{
	struct mad_reassembly *r, *next;

	lockdep_assert_held(&agent->lock);
	list_for_each_entry_safe(r, next, &agent->reassembly_list, entry) {
		rmpp_rx_cancel(&r->rx);
		reassembly_drive(r, NULL);
		cond_resched();
	}
}
