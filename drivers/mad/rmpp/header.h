/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RMPP header in host order, and how a message divides into segments.
 *
 * A message is its headers once (common, RMPP and class: @header_bytes in all)
 * followed by its data. On the wire every segment repeats the headers.
 */
#ifndef SOFTIB_MAD_RMPP_HEADER_H
#define SOFTIB_MAD_RMPP_HEADER_H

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

#endif /* SOFTIB_MAD_RMPP_HEADER_H */
