/* SPDX-License-Identifier: GPL-2.0 */
/* The unit that requester and responder exchange, whichever path moves it. */
#ifndef SOFTIB_TRANSPORT_SEGMENT_H
#define SOFTIB_TRANSPORT_SEGMENT_H

#include <linux/sizes.h>

#include "proto/packet.h"
#include "transport/copy.h"

/* The most that one READ request asks for, and that is cut into packets in one go */
#define SOFTIB_SEGMENT_BYTES	((u32)SZ_64K)

/* A run of packets of one message, from hdr.psn on: a single one, if it came as a packet. */
struct softib_segment {
	struct softib_hdr hdr;
	struct softib_cursor data;
	bool from_packet;
	u8 unanswered;		/* READs and atomics that arrived with it, and before it */
};

/*
 * An adapter reads a payload before anyone can refuse it. Here it is read only
 * when it is placed, so whoever does not place all of it asks this: could the
 * segment have been sent at all? If not, data.fault says why.
 */
static inline bool softib_segment_readable(struct softib_segment *segment)
{
	const u32 unread = segment->hdr.payload_len - segment->data.copied;

	return !segment->data.fault &&
	       (!unread || softib_cursor_sum(&segment->data, unread, NULL, NULL));
}

#endif /* SOFTIB_TRANSPORT_SEGMENT_H */
