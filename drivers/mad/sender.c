// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>
#include <linux/slab.h>

#include "limits.h"
#include "sender.h"

/* What one of the core's send buffers takes from the slab. */
#define BUFFER_BYTES	SZ_1K
#define MAX_POSTED	(RMPP_MAX_WINDOW + MAD_ANCHORS)
/* The machine keeps the time. An anchor waits until it is used or cancelled. */
#define ANCHOR_MS	INT_MAX

/* Free it with kfree() once it is stopped and has nothing posted. */
struct mad_sender *mad_sender_create(struct softib_mad_agent *agent, struct ib_mad_agent *core,
				     struct ib_ah *ah, void *owner)
{
	struct mad_sender *sender = kzalloc(sizeof(*sender), GFP_KERNEL);

	if (!sender)
		return NULL;
	sender->agent = agent;
	sender->core = core;
	sender->ah = ah;
	sender->owner = owner;
	return sender;
}

static bool wants_anchors(const struct mad_sender *sender)
{
	return sender->tx.config.request && sender->tx.config.reply_ms;
}

static void put_spare(struct mad_sender *sender, struct ib_mad_send_buf *buffer)
{
	buffer->next = sender->spares;
	sender->spares = buffer;
}

static struct ib_mad_send_buf *get_buffer(struct mad_sender *sender)
{
	struct ib_mad_send_buf *buffer = sender->spares;

	if (!buffer)
		return mad_create_buffer(sender->core, &sender->message->msg.addr, sender->ah,
					 sender->owner);
	sender->spares = buffer->next;
	buffer->next = NULL;
	return buffer;
}

static int sender_post(struct mad_sender *sender, const struct rmpp_header *header)
{
	bool anchor = wants_anchors(sender) && sender->anchored < MAD_ANCHORS;
	struct ib_mad_send_buf *buffer = get_buffer(sender);
	int err;

	if (IS_ERR(buffer))
		return PTR_ERR(buffer);

	mad_message_load_segment(sender->message, header->segment, buffer->mad);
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

static void start_machine(struct mad_sender *sender, const struct softib_mad_msg *msg, u32 window)
{
	struct rmpp_tx_config config = {
		.header_bytes = ib_get_mad_data_offset(msg->mad.mad_hdr.mgmt_class),
		.length = msg->length,
		.window = window,
		.segment_ms = READ_ONCE(mad_limits.segment_timeout_ms),
		.total_ms = READ_ONCE(mad_limits.total_timeout_ms),
		.reply_ms = msg->timeout_ms,
		.retries = msg->retries,
		.request = !ib_response_mad(&msg->mad.mad_hdr),
	};

	config.segment_ms = min_not_zero(config.segment_ms, msg->timeout_ms);
	rmpp_tx_start(&sender->tx, &config, mad_now_ms());
}

/* Sends the first segment, whose failure is the caller's to report. Pump for the rest. */
int mad_sender_start(struct mad_sender *sender, const struct mad_message *message, u32 window)
{
	struct rmpp_header header;
	size_t bytes;

	start_machine(sender, &message->msg, window);
	bytes = message->msg.length + min_t(u32, sender->tx.count, MAX_POSTED) * BUFFER_BYTES;
	if (!mad_port_charge(sender->agent->port, MAD_OUTBOUND, bytes))
		return -ENOBUFS;
	sender->charged = bytes;
	sender->message = message;

	rmpp_tx_next(&sender->tx, &header);
	return sender_post(sender, &header);
}

static void post_due(struct mad_sender *sender)
{
	struct rmpp_header header;

	/* A packet that cannot be posted is as good as lost, and is sent again in time. */
	while (sender->posted < MAX_POSTED && rmpp_tx_next(&sender->tx, &header))
		if (sender_post(sender, &header))
			break;
}

/* Sends what the machine, which is not closed, has due. */
void mad_sender_pump(struct mad_sender *sender)
{
	lockdep_assert_held(&sender->agent->lock);
	post_due(sender);
	if (wants_anchors(sender) && !sender->anchored) {
		rmpp_tx_probe(&sender->tx);
		post_due(sender);
	}
}

void mad_sender_anchor_used(struct mad_sender *sender, const struct ib_mad_send_buf *buffer)
{
	unsigned int i;

	for (i = 0; i < sender->anchored; i++)
		if (sender->anchors[i] == buffer) {
			sender->anchors[i] = sender->anchors[--sender->anchored];
			return;
		}
}

/* Takes a buffer back from the core. */
void mad_sender_sent(struct mad_sender *sender, struct ib_mad_send_buf *buffer)
{
	lockdep_assert_held(&sender->agent->lock);
	sender->posted--;
	mad_sender_anchor_used(sender, buffer);
	if (sender->message)
		put_spare(sender, buffer);
	else
		ib_free_send_mad(buffer);
}

/* Sends the ABORT of a machine that closed with one, and lets go of the message. */
void mad_sender_stop(struct mad_sender *sender)
{
	const struct mad_message *message = sender->message;
	struct rmpp_header header;

	lockdep_assert_held(&sender->agent->lock);
	if (!message)
		return;

	if (sender->tx.state == RMPP_TX_CLOSED && rmpp_tx_next(&sender->tx, &header))
		mad_send_control(sender->agent, &message->msg.addr, &message->msg.mad, false,
				 &header);
	while (sender->anchored)
		ib_cancel_mad(sender->anchors[--sender->anchored]);
	while (sender->spares)
		ib_free_send_mad(get_buffer(sender));
	mad_port_uncharge(sender->agent->port, MAD_OUTBOUND, sender->charged);
	sender->message = NULL;
}
