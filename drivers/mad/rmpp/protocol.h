/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RMPP as two state machines, one for each end of a transfer. The caller feeds a
 * machine packets and the time, in milliseconds, and then asks it what to send.
 * They do no I/O and take no lock, so they also compile in user space.
 *
 * A message is its headers once (common, RMPP and class: @header_bytes in all)
 * followed by its data. On the wire every segment repeats the headers.
 */
#ifndef SOFTIB_MAD_RMPP_PROTOCOL_H
#define SOFTIB_MAD_RMPP_PROTOCOL_H

#include <linux/types.h>

#define RMPP_VERSION		1
#define RMPP_MAD_BYTES		256
/* What follows the RMPP header. PayloadLength counts it, class header included. */
#define RMPP_PAYLOAD_BYTES	220
/* The most segments that a receiver grants, or a sender has on its send queue. */
#define RMPP_MAX_WINDOW		128

enum rmpp_type {
	RMPP_DATA = 1,
	RMPP_ACK = 2,
	RMPP_STOP = 3,
	RMPP_ABORT = 4,
};

enum rmpp_flag {
	RMPP_ACTIVE = 1,
	RMPP_FIRST = 2,
	RMPP_LAST = 4,
};

enum rmpp_status {
	RMPP_OK = 0,
	RMPP_NO_RESOURCES = 1,
	RMPP_TOOK_TOO_LONG = 118,
	RMPP_BAD_LENGTH = 119,
	RMPP_BAD_SEGMENT = 120,
	RMPP_BAD_TYPE = 121,
	RMPP_WINDOW_TOO_SMALL = 122,
	RMPP_SEGMENT_TOO_BIG = 123,
	RMPP_BAD_STATUS = 124,
	RMPP_BAD_VERSION = 125,
	RMPP_TOO_MANY_RETRIES = 126,
	RMPP_UNSPECIFIED = 127,
};

/* The RMPP header, in host order. */
struct rmpp_header {
	u8 version;
	u8 type;
	u8 flags;
	u8 status;
	u32 segment;
	union {
		u32 length;	/* DATA: of all payloads if first, of this one if last */
		u32 window;	/* ACK: the last segment that may be sent */
	};
};

static inline u32 rmpp_segment_bytes(u32 header_bytes)
{
	return RMPP_MAD_BYTES - header_bytes;
}

/* Where in the message the data of @segment, counted from 1, begins. */
static inline u32 rmpp_segment_offset(u32 header_bytes, u32 segment)
{
	return header_bytes + (segment - 1) * rmpp_segment_bytes(header_bytes);
}

struct rmpp_header rmpp_make_header(enum rmpp_type type, u32 segment, u32 length_or_window);
struct rmpp_header rmpp_make_stop_abort(enum rmpp_status status);
enum rmpp_status rmpp_check_header(const struct rmpp_header *header);

struct rmpp_rx_config {
	u32 header_bytes;
	u32 max_length;		/* of the message */
	u32 window;		/* segments to grant: 1 to RMPP_MAX_WINDOW */
	u32 total_ms;		/* wait for the last segment */
	u32 stall_ms;		/* wait for progress, or 0 to leave that to the sender */
	u32 retries;		/* stalls in a row that are survived */
	u32 linger_ms;		/* recognise duplicates after the last segment */
};

enum rmpp_rx_state {
	RMPP_RX_RECEIVING,
	RMPP_RX_COMPLETE,
	RMPP_RX_CLOSED,
};

struct rmpp_rx {
	struct rmpp_rx_config config;
	enum rmpp_rx_state state;
	int error;		/* once closed: 0 or a negative errno */
	u64 deadline;		/* when to call rmpp_rx_expire() */
	u64 total_deadline;

	u32 count;		/* segments in the message, or 0 while unknown */
	u32 length;		/* of the message, known along with count */
	u32 contiguous;		/* every segment up to this one is stored */
	u32 highest;
	u32 window;
	u32 retries_left;
	u8 hole_acks_left;
	bool ack_due;
	enum rmpp_status stop_abort_due;
	bool held[RMPP_MAX_WINDOW];	/* stored beyond contiguous; a ring */
};

void rmpp_rx_start(struct rmpp_rx *rx, const struct rmpp_rx_config *config, u64 now);
bool rmpp_rx_input(struct rmpp_rx *rx, const struct rmpp_header *header, u64 now);
void rmpp_rx_expire(struct rmpp_rx *rx, u64 now);
void rmpp_rx_refuse(struct rmpp_rx *rx);
void rmpp_rx_cancel(struct rmpp_rx *rx);
bool rmpp_rx_next(struct rmpp_rx *rx, struct rmpp_header *header);

struct rmpp_tx_config {
	u32 header_bytes;
	u32 length;		/* of the message; at least header_bytes */
	u32 window;		/* granted in advance by a direction switch, or 0 */
	u32 segment_ms;		/* wait for an ACK */
	u32 total_ms;		/* wait for the final ACK */
	u32 reply_ms;		/* wait for a reply after it, or 0 for none */
	u32 retries;		/* timeouts in a row that are survived */
	bool request;		/* switch direction before waiting for the reply */
};

enum rmpp_tx_state {
	RMPP_TX_SENDING,
	RMPP_TX_AWAITING_REPLY,
	RMPP_TX_CLOSED,
};

struct rmpp_tx {
	struct rmpp_tx_config config;
	enum rmpp_tx_state state;
	int error;		/* once closed: 0 or a negative errno */
	u64 deadline;		/* when to call rmpp_tx_expire() */
	u64 total_deadline;

	u32 count;		/* segments in the message */
	u32 acked;
	u32 sent;		/* the highest ever sent */
	u32 next;		/* to send in turn; a timeout moves it back */
	u32 window;
	u32 repair;		/* to send out of turn, or 0 */
	u32 recover;		/* an ACK below this one points at another hole */
	u32 retries_left;
	u32 probes_left;
	bool switch_due;
	enum rmpp_status abort_due;
};

void rmpp_tx_start(struct rmpp_tx *tx, const struct rmpp_tx_config *config, u64 now);
void rmpp_tx_input(struct rmpp_tx *tx, const struct rmpp_header *header, u64 now);
void rmpp_tx_expire(struct rmpp_tx *tx, u64 now);
void rmpp_tx_probe(struct rmpp_tx *tx);
void rmpp_tx_cancel(struct rmpp_tx *tx);
bool rmpp_tx_next(struct rmpp_tx *tx, struct rmpp_header *header);

#endif /* SOFTIB_MAD_RMPP_PROTOCOL_H */
