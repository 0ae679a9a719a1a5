// SPDX-License-Identifier: GPL-2.0
/* Outgoing messages: single MADs, which ib_core times and repeats, and RMPP transfers. */
#include <linux/rhashtable.h>
#include <linux/slab.h>

#include "agent.h"

/*
 * ib_core drops a reply that is not RMPP unless a send with a timeout is waiting
 * for it, and each ACK uses up one such send. So a request posts some of its
 * packets with a timeout, as anchors: enough for the ACKs of its last window.
 * An anchor waits until it is used or cancelled, since the machine keeps the time.
 */
#define MAX_ANCHORS	4
#define ANCHOR_MS	INT_MAX
#define MAX_POSTED	(RMPP_MAX_WINDOW + MAX_ANCHORS)
/* What one of the core's send buffers takes from the slab. */
#define BUFFER_BYTES	SZ_1K

/* What a transaction needs to send by RMPP. */
struct mad_sender {
	struct rmpp_tx tx;
	size_t charged;				/* to the port; 0 once stopped */
	unsigned int posted;
	struct ib_mad_send_buf *spares;		/* chained through ->next */
	unsigned int anchored;
	struct ib_mad_send_buf *anchors[MAX_ANCHORS];
};

static const struct rhashtable_params table_params = {
	.key_offset = offsetof(struct mad_transaction, key),
	.key_len = sizeof(struct mad_key),
	.head_offset = offsetof(struct mad_transaction, node),
	.min_size = MAD_TABLE_MIN_SIZE,
	.automatic_shrinking = true,
};

int mad_transactions_init(struct softib_mad_agent *agent)
{
	INIT_LIST_HEAD(&agent->transaction_list);
	return rhashtable_init(&agent->transactions, &table_params);
}

/*
 * A request is known by the half of its ID that the caller chose, since anyone
 * may answer it. Many peers may choose one ID, so a response needs its peer too.
 */
static struct mad_key key_of(const struct ib_mad_hdr *hdr, const struct softib_mad_addr *peer,
			     bool response)
{
	if (response)
		return mad_key_of(hdr, peer, true);
	return (struct mad_key){
		.tid = hdr->tid & cpu_to_be64(U32_MAX),
		.mgmt_class = hdr->mgmt_class,
	};
}

/* Returns the unfinished transaction that @packet answers or acknowledges, or NULL. */
struct mad_transaction *mad_transaction_find(struct softib_mad_agent *agent,
					     const struct mad_packet *packet)
{
	const struct ib_mad_hdr *hdr = &packet->mad->mad_hdr;
	struct mad_key key = key_of(hdr, &packet->addr, !ib_response_mad(hdr));
	struct mad_transaction *t;

	lockdep_assert_held(&agent->lock);
	t = rhashtable_lookup_fast(&agent->transactions, &key, table_params);
	return t && t->message->msg.mad.mad_hdr.tid == hdr->tid ? t : NULL;
}

static bool needs_anchor(const struct mad_sender *sender, unsigned int wanted)
{
	return sender->tx.config.request && sender->tx.config.reply_ms && sender->anchored < wanted;
}

static void forget_anchor(struct mad_sender *sender, const struct ib_mad_send_buf *buffer)
{
	unsigned int i;

	for (i = 0; i < sender->anchored; i++)
		if (sender->anchors[i] == buffer) {
			sender->anchors[i] = sender->anchors[--sender->anchored];
			return;
		}
}

static void put_spare(struct mad_sender *sender, struct ib_mad_send_buf *buffer)
{
	buffer->next = sender->spares;
	sender->spares = buffer;
}

static struct ib_mad_send_buf *get_buffer(struct mad_transaction *t)
{
	struct ib_mad_send_buf *buffer = t->sender->spares;

	if (!buffer)
		return mad_create_buffer(t->core, &t->message->msg.addr, t->ah, t);
	t->sender->spares = buffer->next;
	buffer->next = NULL;
	return buffer;
}

static int post_segment(struct mad_transaction *t, const struct rmpp_header *header)
{
	struct ib_mad_send_buf *buffer = get_buffer(t);
	struct mad_sender *sender = t->sender;
	bool anchor = needs_anchor(sender, MAX_ANCHORS);
	int err;

	if (IS_ERR(buffer))
		return PTR_ERR(buffer);

	mad_message_load_segment(t->message, header->segment, buffer->mad);
	mad_put_rmpp_header(buffer->mad, header);
	buffer->timeout_ms = anchor ? ANCHOR_MS : 0;
	err = ib_post_send_mad(buffer, NULL);
	if (err) {
		put_spare(sender, buffer);
		return err;
	}

	sender->posted++;
	if (anchor)
		sender->anchors[sender->anchored++] = buffer;
	return 0;
}

static void post_due_segments(struct mad_transaction *t)
{
	struct rmpp_header header;

	/* A packet that cannot be posted counts as lost, and is sent again in time. */
	while (t->sender->posted < MAX_POSTED && rmpp_tx_next(&t->sender->tx, &header))
		if (post_segment(t, &header))
			break;
}

/* Sends the ABORT of a machine that closed with one, and frees what is not posted. */
static void stop_sender(struct mad_transaction *t)
{
	const struct softib_mad_msg *msg = &t->message->msg;
	struct mad_sender *sender = t->sender;
	struct rmpp_header header;

	if (!sender->charged)
		return;
	if (sender->tx.state == RMPP_TX_CLOSED && rmpp_tx_next(&sender->tx, &header))
		mad_send_control(t->agent, &msg->addr, &msg->mad, false, &header);
	while (sender->anchored)
		ib_cancel_mad(sender->anchors[--sender->anchored]);
	while (sender->spares)
		ib_free_send_mad(get_buffer(t));
	mad_port_uncharge(t->agent->port, MAD_OUTBOUND, sender->charged);
	sender->charged = 0;
}

static void stop_sending(struct mad_transaction *t)
{
	mad_timer_cancel(t->agent, &t->timer);
	if (t->sender)
		stop_sender(t);
	else if (t->buffer && t->buffer->timeout_ms && !t->interrupted)
		ib_cancel_mad(t->buffer);
}

/* A finished transaction lasts until the core has returned its buffers. */
static void free_if_idle(struct mad_transaction *t)
{
	if (t->message || t->buffer || (t->sender && t->sender->posted))
		return;

	if (t->ah)
		rdma_destroy_ah(t->ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (t->member)
		mad_core_put(t->agent, t->member);
	kfree(t->sender);
	kfree(t);
}

static void transaction_retire(struct mad_transaction *t)
{
	stop_sending(t);
	if (t->hashed)
		rhashtable_remove_fast(&t->agent->transactions, &t->node, table_params);
	list_del(&t->entry);
	t->message->transaction = NULL;
	t->message = NULL;
	free_if_idle(t);
}

/* Returns the message to its owner. @t may be gone afterwards. */
void mad_transaction_finish(struct mad_transaction *t, int error)
{
	struct softib_mad_agent *agent = t->agent;
	struct mad_message *message = t->message;

	lockdep_assert_held(&agent->lock);
	transaction_retire(t);
	agent->ops->done(agent->context, &message->msg, error);
}

void mad_transaction_cancel(struct mad_transaction *t)
{
	if (t->sender)
		rmpp_tx_cancel(&t->sender->tx);
	mad_transaction_finish(t, -ECANCELED);
}

/* Sends what the RMPP machine has due after an event, or finishes @t if it has closed. */
static void drive_sender(struct mad_transaction *t)
{
	struct rmpp_tx *tx = &t->sender->tx;

	if (tx->state == RMPP_TX_CLOSED) {
		mad_transaction_finish(t, tx->error);
		return;
	}
	post_due_segments(t);
	if (needs_anchor(t->sender, 1)) {
		rmpp_tx_probe(tx);
		post_due_segments(t);
	}
	mad_timer_reduce(t->agent, &t->timer, tx->deadline);
}

static void transaction_expire(struct mad_timer *timer)
{
	struct mad_transaction *t = container_of(timer, struct mad_transaction, timer);

	if (!t->sender) {
		mad_transaction_finish(t, -ETIMEDOUT);
		return;
	}
	rmpp_tx_expire(&t->sender->tx, mad_now_ms());
	drive_sender(t);
}

static int post_single(struct mad_transaction *t, struct ib_mad_send_buf *buffer, u32 retries)
{
	int err;

	memcpy(buffer->mad, &t->message->msg.mad, sizeof(t->message->msg.mad));
	buffer->timeout_ms = t->message->msg.timeout_ms;
	buffer->retries = retries;
	err = ib_post_send_mad(buffer, NULL);
	if (err)
		ib_free_send_mad(buffer);
	else
		t->buffer = buffer;
	return err;
}

static int start_single(struct mad_transaction *t)
{
	const struct softib_mad_msg *msg = &t->message->msg;
	struct ib_mad_send_buf *buffer = mad_create_buffer(t->core, &msg->addr, t->ah, t);

	return IS_ERR(buffer) ? PTR_ERR(buffer) : post_single(t, buffer, msg->retries);
}

/* Only the first segment's failure is reported to the caller. */
static int start_rmpp(struct mad_transaction *t, u32 window)
{
	const struct softib_mad_msg *msg = &t->message->msg;
	const struct rmpp_tx_config config = {
		.header_bytes = ib_get_mad_data_offset(msg->mad.mad_hdr.mgmt_class),
		.length = msg->length,
		.window = window,
		.segment_ms = min_not_zero(READ_ONCE(mad_limits.segment_timeout_ms),
					   msg->timeout_ms),
		.total_ms = READ_ONCE(mad_limits.total_timeout_ms),
		.reply_ms = msg->timeout_ms,
		.retries = msg->retries,
		.request = !ib_response_mad(&msg->mad.mad_hdr),
	};
	struct rmpp_header header;
	size_t bytes;
	int err;

	t->sender = kzalloc(sizeof(*t->sender), GFP_KERNEL);
	if (!t->sender)
		return -ENOMEM;
	rmpp_tx_start(&t->sender->tx, &config, mad_now_ms());
	bytes = msg->length + min_t(u32, t->sender->tx.count, MAX_POSTED) * BUFFER_BYTES;
	if (!mad_port_charge(t->agent->port, MAD_OUTBOUND, bytes))
		return -ENOBUFS;
	t->sender->charged = bytes;

	rmpp_tx_next(&t->sender->tx, &header);
	err = post_segment(t, &header);
	if (!err)
		drive_sender(t);
	return err;
}

/* A client that runs RMPP itself sends many MADs with one ID. All go through the main agent. */
static bool is_raw_rmpp(const struct mad_transaction *t)
{
	return !t->agent->runs_rmpp && mad_is_rmpp(&t->message->msg.mad);
}

static int claim_id(struct mad_transaction *t)
{
	struct softib_mad_msg *msg = &t->message->msg;
	struct ib_mad_hdr *hdr = &msg->mad.mad_hdr;
	bool response = ib_response_mad(hdr);
	int err;

	if (!response)
		hdr->tid = cpu_to_be64((u64)t->core->hi_tid << 32 | (u32)be64_to_cpu(hdr->tid));
	if (is_raw_rmpp(t))
		return 0;

	t->key = key_of(hdr, &msg->addr, response);
	err = rhashtable_lookup_insert_fast(&t->agent->transactions, &t->node, table_params);
	t->hashed = !err;
	return err == -EEXIST ? -EINVAL : err;
}

static int transaction_launch(struct mad_transaction *t, u32 window)
{
	const struct softib_mad_msg *msg = &t->message->msg;
	struct mad_core_agent *member = &t->agent->main;
	struct ib_ah *ah;
	int err;

	if (msg->timeout_ms && !is_raw_rmpp(t)) {
		member = mad_core_get(t->agent);
		if (IS_ERR(member))
			return PTR_ERR(member);
		t->member = member;
	}
	t->core = member->core;

	ah = mad_create_ah(t->core, &msg->addr);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	t->ah = ah;

	err = claim_id(t);
	if (err)
		return err;
	if (t->agent->runs_rmpp && mad_is_rmpp(&msg->mad))
		return start_rmpp(t, window);
	return start_single(t);
}

/* @window is what the peer has granted an RMPP response in advance, or 0. */
int mad_transaction_start(struct softib_mad_agent *agent, struct mad_message *message, u32 window)
{
	struct mad_transaction *t = kzalloc(sizeof(*t), GFP_KERNEL_ACCOUNT);
	int err;

	lockdep_assert_held(&agent->lock);
	if (!t)
		return -ENOMEM;

	t->agent = agent;
	t->message = message;
	t->serial = ++agent->last_serial;
	mad_timer_init(&t->timer, transaction_expire);
	list_add_tail(&t->entry, &agent->transaction_list);
	message->transaction = t;

	err = transaction_launch(t, window);
	if (err)
		transaction_retire(t);
	return err;
}

/* Notes that the core has matched a received packet to @buffer, which ends that wait. */
void mad_transaction_matched(struct mad_transaction *t, const struct ib_mad_send_buf *buffer)
{
	if (t->sender)
		forget_anchor(t->sender, buffer);
	else
		t->interrupted = true;
}

/*
 * A port with no agent for a request sends it back with an error status and its
 * RMPP header as it was. That is a whole reply, not the first segment of one.
 */
bool mad_transaction_is_refused_by(const struct mad_transaction *t,
				   const struct mad_packet *packet)
{
	const struct ib_mad_hdr *hdr = &packet->mad->mad_hdr;

	return t->sender && !t->replying && t->sender->tx.sent < t->sender->tx.count &&
	       ib_response_mad(hdr) && hdr->status && packet->rmpp.type == RMPP_DATA &&
	       (packet->rmpp.flags & (RMPP_FIRST | RMPP_LAST)) == RMPP_FIRST;
}

/* Takes an RMPP packet that no reassembly wanted. */
void mad_transaction_input(struct mad_transaction *t, const struct mad_packet *packet)
{
	enum rmpp_status status = rmpp_check_header(&packet->rmpp);

	lockdep_assert_held(&t->agent->lock);
	if (t->replying)
		return;

	if (t->sender) {
		rmpp_tx_input(&t->sender->tx, &packet->rmpp, mad_now_ms());
		drive_sender(t);
	} else if (status != RMPP_OK) {
		mad_send_stop_abort(t->agent, packet, status);
		mad_transaction_finish(t, -EPROTO);
	} else if (packet->rmpp.type == RMPP_ABORT) {
		mad_transaction_finish(t, -ECONNABORTED);
	}
}

/* An RMPP reply has begun, which also acknowledges all of the request. */
void mad_transaction_replying(struct mad_transaction *t)
{
	t->replying = true;
	stop_sending(t);
}

/*
 * A stray RMPP packet has ended the core's wait, so we ask again to start another. With
 * no retry left we wait by ourselves, though only an RMPP reply can then reach us.
 */
static void resume_single(struct mad_transaction *t, struct ib_mad_send_buf *buffer)
{
	struct softib_mad_msg *msg = &t->message->msg;
	u32 used = t->retries_used + buffer->retries;

	t->interrupted = false;
	t->retries_used = used + 1;
	if (used >= msg->retries)
		ib_free_send_mad(buffer);
	else if (!post_single(t, buffer, msg->retries - t->retries_used))
		return;
	mad_timer_reduce(t->agent, &t->timer, mad_now_ms() + msg->timeout_ms);
}

static int errno_of(enum ib_wc_status status)
{
	if (status == IB_WC_SUCCESS)
		return 0;
	return status == IB_WC_RESP_TIMEOUT_ERR ? -ETIMEDOUT : -ECOMM;
}

static void single_sent(struct mad_transaction *t, const struct ib_mad_send_wc *wc)
{
	bool active = t->message && !t->replying;

	t->buffer = NULL;
	if (active && t->interrupted) {
		resume_single(t, wc->send_buf);
		return;
	}

	ib_free_send_mad(wc->send_buf);
	if (active)
		mad_transaction_finish(t, errno_of(wc->status));
	else
		free_if_idle(t);
}

static void segment_sent(struct mad_transaction *t, const struct ib_mad_send_wc *wc)
{
	t->sender->posted--;
	forget_anchor(t->sender, wc->send_buf);
	if (t->sender->charged)
		put_spare(t->sender, wc->send_buf);
	else
		ib_free_send_mad(wc->send_buf);

	if (!t->message || t->replying)
		free_if_idle(t);
	else if (errno_of(wc->status) == -ECOMM)
		mad_transaction_finish(t, -ECOMM);
	else
		drive_sender(t);
}

/* Takes one of @t's buffers back from the core. */
void mad_transaction_sent(struct mad_transaction *t, const struct ib_mad_send_wc *wc)
{
	lockdep_assert_held(&t->agent->lock);
	if (t->sender)
		segment_sent(t, wc);
	else
		single_sent(t, wc);
}
