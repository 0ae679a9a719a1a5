// SPDX-License-Identifier: GPL-2.0
/* The checks of an RMPP header, then the receiving machine, then the sending one. */
#include <linux/errno.h>
#include <linux/minmax.h>

#include "protocol.h"

/* A sender takes our first ACK for progress, and sees a hole in the second. The third is spare. */
#define ACKS_PER_HOLE	3
/* This bounds the packets that a peer can draw from us by echoing ours. */
#define PROBES_PER_WAIT	8

struct rmpp_header rmpp_make_header(enum rmpp_type type, u32 segment, u32 length_or_window)
{
	return (struct rmpp_header){
		.version = RMPP_VERSION,
		.type = type,
		.flags = RMPP_ACTIVE,
		.segment = segment,
		.length = length_or_window,
	};
}

/* Returns the STOP or ABORT that ends a transfer with @status. */
struct rmpp_header rmpp_make_stop_abort(enum rmpp_status status)
{
	struct rmpp_header header;

	header = rmpp_make_header(status == RMPP_NO_RESOURCES ? RMPP_STOP : RMPP_ABORT, 0, 0);
	header.status = status;
	return header;
}

static enum rmpp_status check_data(const struct rmpp_header *header)
{
	bool says_first = header->flags & RMPP_FIRST;
	bool is_first = header->segment == 1;

	if (header->status != RMPP_OK)
		return RMPP_BAD_STATUS;
	if (!header->segment || says_first != is_first)
		return RMPP_BAD_SEGMENT;
	return RMPP_OK;
}

static enum rmpp_status check_ack(const struct rmpp_header *header)
{
	if (header->status != RMPP_OK)
		return RMPP_BAD_STATUS;
	return header->window < header->segment ? RMPP_WINDOW_TOO_SMALL : RMPP_OK;
}

/* Returns RMPP_OK, or the status of the ABORT that answers a packet wrong in any state. */
enum rmpp_status rmpp_check_header(const struct rmpp_header *header)
{
	if (header->version != RMPP_VERSION)
		return RMPP_BAD_VERSION;

	switch (header->type) {
	case RMPP_DATA:
		return check_data(header);
	case RMPP_ACK:
		return check_ack(header);
	case RMPP_STOP:
		return header->status == RMPP_NO_RESOURCES ? RMPP_OK : RMPP_BAD_STATUS;
	case RMPP_ABORT:
		if (header->status < RMPP_TOOK_TOO_LONG || header->status > RMPP_UNSPECIFIED)
			return RMPP_BAD_STATUS;
		return RMPP_OK;
	default:
		return RMPP_BAD_TYPE;
	}
}

static void rx_close(struct rmpp_rx *rx, int error, enum rmpp_status status)
{
	rx->state = RMPP_RX_CLOSED;
	rx->error = error;
	rx->stop_abort_due = status;
	rx->ack_due = false;
}

static void rx_begin_wait(struct rmpp_rx *rx, u64 now)
{
	if (rx->state == RMPP_RX_COMPLETE)
		rx->deadline = now + rx->config.linger_ms;
	else if (rx->config.stall_ms)
		rx->deadline = min(now + rx->config.stall_ms, rx->total_deadline);
	else
		rx->deadline = rx->total_deadline;
}

void rmpp_rx_start(struct rmpp_rx *rx, const struct rmpp_rx_config *config, u64 now)
{
	*rx = (struct rmpp_rx){
		.config = *config,
		.state = RMPP_RX_RECEIVING,
		.total_deadline = now + config->total_ms,
		.window = 1,
		.retries_left = config->retries,
	};
	rx_begin_wait(rx, now);
}

static u64 length_through(const struct rmpp_rx *rx, u32 segment)
{
	u32 header_bytes = rx->config.header_bytes;

	return header_bytes + (u64)segment * rmpp_segment_bytes(header_bytes);
}

/* Records that the message ends with segment @count, which holds @payload bytes. */
static enum rmpp_status learn_end(struct rmpp_rx *rx, u32 count, u32 payload)
{
	u32 padding = RMPP_PAYLOAD_BYTES - payload;
	u64 length;

	if (payload > RMPP_PAYLOAD_BYTES || padding > rmpp_segment_bytes(rx->config.header_bytes))
		return RMPP_BAD_LENGTH;

	length = length_through(rx, count) - padding;
	if (rx->count)
		return count == rx->count && length == rx->length ? RMPP_OK : RMPP_BAD_LENGTH;
	if (count < rx->highest)
		return RMPP_BAD_LENGTH;
	if (length > rx->config.max_length)
		return RMPP_NO_RESOURCES;

	rx->count = count;
	rx->length = length;
	return RMPP_OK;
}

static enum rmpp_status check_length(struct rmpp_rx *rx, const struct rmpp_header *data)
{
	if (data->flags & RMPP_LAST)
		return learn_end(rx, data->segment, data->length);

	/* A first segment may leave the length open by saying 0. */
	if ((data->flags & RMPP_FIRST) && data->length) {
		u32 whole = (data->length - 1) / RMPP_PAYLOAD_BYTES;
		enum rmpp_status status;

		status = learn_end(rx, whole + 1, data->length - whole * RMPP_PAYLOAD_BYTES);
		if (status != RMPP_OK)
			return status;
	}
	if (rx->count)
		return data->segment < rx->count ? RMPP_OK : RMPP_BAD_LENGTH;
	if (length_through(rx, data->segment) > rx->config.max_length)
		return RMPP_NO_RESOURCES;
	return RMPP_OK;
}

static bool *held_flag(struct rmpp_rx *rx, u32 segment)
{
	return &rx->held[segment % RMPP_MAX_WINDOW];
}

static void accept_early(struct rmpp_rx *rx, u32 segment)
{
	*held_flag(rx, segment) = true;
	if (rx->hole_acks_left) {
		rx->hole_acks_left--;
		rx->ack_due = true;
	}
}

static void accept_in_order(struct rmpp_rx *rx, u64 now)
{
	bool fills_hole = rx->highest > ++rx->contiguous;

	while (*held_flag(rx, rx->contiguous + 1))
		*held_flag(rx, ++rx->contiguous) = false;

	if (rx->contiguous == rx->count)
		rx->state = RMPP_RX_COMPLETE;
	/* Acknowledging at half a window means that the sender never has to wait. */
	rx->ack_due |= fills_hole || rx->state == RMPP_RX_COMPLETE ||
		       rx->window - rx->contiguous <= rx->config.window / 2;
	rx->hole_acks_left = ACKS_PER_HOLE;
	rx->retries_left = rx->config.retries;
	rx_begin_wait(rx, now);
}

static bool input_data(struct rmpp_rx *rx, const struct rmpp_header *data, u64 now)
{
	enum rmpp_status status;

	if (data->segment > rx->window)
		return false;
	if (data->segment <= rx->contiguous) {
		rx->ack_due = true;
		return false;
	}
	if (*held_flag(rx, data->segment))
		return false;

	status = check_length(rx, data);
	if (status != RMPP_OK) {
		rx_close(rx, status == RMPP_NO_RESOURCES ? -EMSGSIZE : -EPROTO, status);
		return false;
	}

	rx->highest = max(rx->highest, data->segment);
	if (data->segment == rx->contiguous + 1)
		accept_in_order(rx, now);
	else
		accept_early(rx, data->segment);
	return true;
}

/*
 * Returns true if the packet is a segment that the caller must store, or else
 * call rmpp_rx_refuse(). Each segment is asked for once, and the message is
 * whole when storing one leaves the state RMPP_RX_COMPLETE.
 */
bool rmpp_rx_input(struct rmpp_rx *rx, const struct rmpp_header *header, u64 now)
{
	enum rmpp_status status = rmpp_check_header(header);
	bool data = status == RMPP_OK && header->type == RMPP_DATA;

	if (rx->state == RMPP_RX_CLOSED)
		return false;

	/* No packet ends this state early, or a late duplicate would be delivered again. */
	if (rx->state == RMPP_RX_COMPLETE) {
		if (data) {
			rx->ack_due = true;
			rx_begin_wait(rx, now);
		}
		return false;
	}

	if (data)
		return input_data(rx, header, now);
	if (status != RMPP_OK)
		rx_close(rx, -EPROTO, status);
	else if (header->type == RMPP_ABORT)
		rx_close(rx, -ECONNABORTED, RMPP_OK);
	return false;
}

void rmpp_rx_expire(struct rmpp_rx *rx, u64 now)
{
	if (rx->state == RMPP_RX_CLOSED || now < rx->deadline)
		return;

	if (rx->state == RMPP_RX_COMPLETE) {
		rx_close(rx, 0, RMPP_OK);
	} else if (now >= rx->total_deadline) {
		rx_close(rx, -ETIMEDOUT, RMPP_TOOK_TOO_LONG);
	} else if (!rx->retries_left) {
		rx_close(rx, -ETIMEDOUT, RMPP_TOO_MANY_RETRIES);
	} else {
		rx->retries_left--;
		rx->ack_due = true;
		rx_begin_wait(rx, now);
	}
}

/* Stops the transfer because the caller has no room for a segment, or for the message. */
void rmpp_rx_refuse(struct rmpp_rx *rx)
{
	rx_close(rx, -ENOBUFS, RMPP_NO_RESOURCES);
}

void rmpp_rx_cancel(struct rmpp_rx *rx)
{
	if (rx->state != RMPP_RX_CLOSED)
		rx_close(rx, -ECANCELED,
			 rx->state == RMPP_RX_RECEIVING ? RMPP_UNSPECIFIED : RMPP_OK);
}

/* Returns true and fills @header if a packet is due. Not sending it counts as loss. */
bool rmpp_rx_next(struct rmpp_rx *rx, struct rmpp_header *header)
{
	if (rx->stop_abort_due != RMPP_OK) {
		*header = rmpp_make_stop_abort(rx->stop_abort_due);
		rx->stop_abort_due = RMPP_OK;
		return true;
	}
	if (!rx->ack_due)
		return false;

	rx->ack_due = false;
	rx->window = rx->contiguous + rx->config.window;
	*header = rmpp_make_header(RMPP_ACK, rx->contiguous, rx->window);
	return true;
}

static void tx_close(struct rmpp_tx *tx, int error, enum rmpp_status abort_status)
{
	tx->state = RMPP_TX_CLOSED;
	tx->error = error;
	tx->abort_due = abort_status;
}

static void tx_begin_wait(struct rmpp_tx *tx, u64 now)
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
	tx_begin_wait(tx, now);
}

static void all_acked(struct rmpp_tx *tx)
{
	if (!tx->config.reply_ms) {
		tx_close(tx, 0, RMPP_OK);
		return;
	}
	tx->state = RMPP_TX_AWAITING_REPLY;
	tx->switch_due = tx->config.request;
}

static void advance(struct rmpp_tx *tx, u32 segment, u64 now)
{
	tx->acked = segment;
	tx->next = max(tx->next, segment + 1);
	tx->repair = segment < tx->recover ? segment + 1 : 0;
	tx->retries_left = tx->config.retries;
	if (segment == tx->count)
		all_acked(tx);
	tx_begin_wait(tx, now);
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
		tx_close(tx, -EPROTO, RMPP_SEGMENT_TOO_BIG);
		return;
	}
	if (ack->segment < tx->acked || ack->window < tx->window)
		return;

	if (ack->segment > tx->acked)
		advance(tx, ack->segment, now);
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
		tx_close(tx, -EPROTO, status);
	else if (header->type == RMPP_ACK)
		input_ack(tx, header, now);
	else if (header->type == RMPP_STOP)
		tx_close(tx, -EREMOTEIO, RMPP_OK);
	else if (header->type == RMPP_ABORT)
		tx_close(tx, -ECONNABORTED, RMPP_OK);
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
		tx_close(tx, -ETIMEDOUT, RMPP_TOOK_TOO_LONG);
		return;
	}
	if (!tx->retries_left) {
		tx_close(tx, -ETIMEDOUT, sending ? RMPP_TOO_MANY_RETRIES : RMPP_OK);
		return;
	}

	tx->retries_left--;
	if (sending)
		rewind_window(tx);
	else
		tx->switch_due = tx->config.request;
	tx_begin_wait(tx, now);
}

/* Makes one harmless repetition due, for a caller that needs a packet to wait on. */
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
		tx_close(tx, -ECANCELED, tx->state == RMPP_TX_SENDING ? RMPP_UNSPECIFIED : RMPP_OK);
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
	/* The window is one segment, so that the reply's length is checked before more come. */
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
