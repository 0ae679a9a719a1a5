// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/minmax.h>

#include "tx.h"

/* A peer that echoes our packets must not keep us probing. */
#define PROBES_PER_WAIT	8

static void close_tx(struct rmpp_tx *tx, int error, enum rmpp_status abort_status)
{
	tx->state = RMPP_TX_CLOSED;
	tx->error = error;
	tx->abort_due = abort_status;
}

static void begin_wait(struct rmpp_tx *tx, u64 now)
{
	tx->probes_left = PROBES_PER_WAIT;
	if (tx->state == RMPP_TX_SENDING)
		tx->deadline = min(now + tx->config.segment_ms, tx->total_deadline);
	else
		tx->deadline = now + tx->config.reply_ms;
}

void rmpp_tx_start(struct rmpp_tx *tx, const struct rmpp_tx_config *config, u64 now)
{
	u32 data = config->length - config->header_bytes;

	*tx = (struct rmpp_tx){
		.config = *config,
		.state = RMPP_TX_SENDING,
		.total_deadline = now + config->total_ms,
		.count = data ? (data - 1) / rmpp_segment_bytes(config->header_bytes) + 1 : 1,
		.next = 1,
		.window = max(config->window, 1U),
		.retries_left = config->retries,
	};
	begin_wait(tx, now);
}

static void all_acked(struct rmpp_tx *tx)
{
	if (!tx->config.reply_ms) {
		close_tx(tx, 0, RMPP_OK);
		return;
	}
	tx->state = RMPP_TX_AWAITING_REPLY;
	tx->switch_due = tx->config.request;
}

static void rmpp_tx_advance(struct rmpp_tx *tx, u32 segment, u64 now)
{
	tx->acked = segment;
	tx->next = max(tx->next, segment + 1);
	tx->repair = segment < tx->recover ? segment + 1 : 0;
	tx->retries_left = tx->config.retries;
	if (segment == tx->count)
		all_acked(tx);
	begin_wait(tx, now);
}

/* A repeated ACK means that later segments arrive while the next one does not. */
static void begin_recovery(struct rmpp_tx *tx)
{
	if (tx->acked == tx->sent || tx->acked < tx->recover)
		return;
	tx->recover = tx->sent;
	tx->repair = tx->acked + 1;
}

static void input_ack(struct rmpp_tx *tx, const struct rmpp_header *ack, u64 now)
{
	if (tx->state == RMPP_TX_AWAITING_REPLY) {
		if (ack->segment == tx->count)
			tx->switch_due = tx->config.request;
		return;
	}
	if (ack->segment > tx->sent) {
		close_tx(tx, -EPROTO, RMPP_SEGMENT_TOO_BIG);
		return;
	}
	if (ack->segment < tx->acked || ack->window < tx->window)
		return;

	if (ack->segment > tx->acked)
		rmpp_tx_advance(tx, ack->segment, now);
	else if (ack->window == tx->window)
		begin_recovery(tx);
	tx->window = ack->window;
}

/* Takes any packet but valid DATA, which belongs to the receiving half. */
void rmpp_tx_input(struct rmpp_tx *tx, const struct rmpp_header *header, u64 now)
{
	enum rmpp_status status = rmpp_check_header(header);

	if (tx->state == RMPP_TX_CLOSED)
		return;

	if (status != RMPP_OK)
		close_tx(tx, -EPROTO, status);
	else if (header->type == RMPP_ACK)
		input_ack(tx, header, now);
	else if (header->type == RMPP_STOP)
		close_tx(tx, -EREMOTEIO, RMPP_OK);
	else if (header->type == RMPP_ABORT)
		close_tx(tx, -ECONNABORTED, RMPP_OK);
}

/* Not every receiver reports holes, so a timeout resends all that is unacknowledged. */
static void rewind_window(struct rmpp_tx *tx)
{
	tx->next = tx->acked + 1;
	tx->recover = 0;
	/* With the window shut, only a duplicate can draw the ACK that opens it. */
	tx->repair = tx->acked == tx->window ? tx->acked : 0;
}

void rmpp_tx_expire(struct rmpp_tx *tx, u64 now)
{
	bool sending = tx->state == RMPP_TX_SENDING;

	if (tx->state == RMPP_TX_CLOSED || now < tx->deadline)
		return;
	if (sending && now >= tx->total_deadline) {
		close_tx(tx, -ETIMEDOUT, RMPP_TOOK_TOO_LONG);
		return;
	}
	if (!tx->retries_left) {
		close_tx(tx, -ETIMEDOUT, sending ? RMPP_TOO_MANY_RETRIES : RMPP_OK);
		return;
	}

	tx->retries_left--;
	if (sending)
		rewind_window(tx);
	else
		tx->switch_due = tx->config.request;
	begin_wait(tx, now);
}

/* Asks for one harmless repetition, for a caller that needs some packet to send. */
void rmpp_tx_probe(struct rmpp_tx *tx)
{
	if (!tx->probes_left)
		return;
	tx->probes_left--;
	if (tx->state == RMPP_TX_SENDING)
		tx->repair = min(tx->acked + 1, tx->sent);
	else
		tx->switch_due = tx->config.request;
}

void rmpp_tx_cancel(struct rmpp_tx *tx)
{
	if (tx->state != RMPP_TX_CLOSED)
		close_tx(tx, -ECANCELED, tx->state == RMPP_TX_SENDING ? RMPP_UNSPECIFIED : RMPP_OK);
}

static struct rmpp_header data_header(const struct rmpp_tx *tx, u32 segment)
{
	u32 padding = rmpp_segment_offset(tx->config.header_bytes, tx->count + 1) -
		      tx->config.length;
	struct rmpp_header header = rmpp_make_header(RMPP_DATA, segment, 0);

	if (segment == 1) {
		header.flags |= RMPP_FIRST;
		header.length = tx->count * RMPP_PAYLOAD_BYTES - padding;
	}
	if (segment == tx->count) {
		header.flags |= RMPP_LAST;
		header.length = RMPP_PAYLOAD_BYTES - padding;
	}
	return header;
}

static bool next_data(struct rmpp_tx *tx, struct rmpp_header *header)
{
	u32 segment = tx->repair;

	tx->repair = 0;
	if (!segment || segment >= tx->next) {
		if (tx->next > min(tx->window, tx->count))
			return false;
		segment = tx->next++;
		tx->sent = max(tx->sent, segment);
	}
	*header = data_header(tx, segment);
	return true;
}

static bool next_switch(struct rmpp_tx *tx, struct rmpp_header *header)
{
	if (!tx->switch_due)
		return false;
	tx->switch_due = false;
	/* A window of one: the reply's length is judged before it gets more. */
	*header = rmpp_make_header(RMPP_ACK, 0, 1);
	return true;
}

static bool next_abort(struct rmpp_tx *tx, struct rmpp_header *header)
{
	if (tx->abort_due == RMPP_OK)
		return false;
	*header = rmpp_make_stop_abort(tx->abort_due);
	tx->abort_due = RMPP_OK;
	return true;
}

/* Returns true and fills @header if a packet is due. Not sending it counts as loss. */
bool rmpp_tx_next(struct rmpp_tx *tx, struct rmpp_header *header)
{
	switch (tx->state) {
	case RMPP_TX_SENDING:
		return next_data(tx, header);
	case RMPP_TX_AWAITING_REPLY:
		return next_switch(tx, header);
	default:
		return next_abort(tx, header);
	}
}
