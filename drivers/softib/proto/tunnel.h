/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The protocol of a UDP cable, as Documentation/cables.md defines it. Packets form a stream that
 * is cut into datagrams of the path's MTU.
 *
 * The two ends agree that the link is up by exchanging hellos. Each end names its attempt with a
 * session number, and echoes the other's. The link is up for an end that hears its own number
 * back. An end whose link goes down takes a new number, so the other end always goes down too,
 * however brief the outage: a subnet manager must never find one end Active and one not.
 */
#ifndef SOFTIB_PROTO_TUNNEL_H
#define SOFTIB_PROTO_TUNNEL_H

#include "proto/packet.h"

#define SOFTIB_HELLO_INTERVAL_MS	500
#define SOFTIB_HELLO_TIMEOUT_MS		5000

struct softib_hello {
	u32 session;	/* the sender's number, or 0 if it wants no link */
	u32 echo;	/* the last number that the sender heard, or 0 */
	u8 widths;	/* the set of widths that its port has enabled */
	u8 speeds;	/* and the set of speeds */
};

struct softib_training {
	u32 session;
	u32 peer;
	u32 heard_ms;
	bool up;
};

void softib_training_restart(struct softib_training *training);
bool softib_training_hear(struct softib_training *training, const struct softib_hello *hello,
			  u32 now_ms);
void softib_training_expire(struct softib_training *training, u32 now_ms);

#define SOFTIB_TUNNEL_HEADER_BYTES	10
#define SOFTIB_TUNNEL_PREFIX_BYTES	4
#define SOFTIB_TUNNEL_HELLO_BYTES	(SOFTIB_TUNNEL_HEADER_BYTES + 10)

/* Lays datagrams end to end in a buffer. Its sizes may change only while @len is 0. */
struct softib_tunnel_writer {
	u8 *buffer;
	u32 capacity;
	u32 datagram_bytes;	/* the size of each datagram but the last */
	u32 len;		/* the bytes used, which the caller sets to 0 once they are sent */
	u16 sequence;		/* the number of the next datagram */
};

/* Puts packets together again, and hands each whole packet and each hello to a function. */
struct softib_tunnel_reader {
	void (*packet)(struct softib_tunnel_reader *reader, const u8 *wire, u32 len, u8 hops);
	void (*hello)(struct softib_tunnel_reader *reader, const struct softib_hello *hello);
	u16 sequence;	/* the number of the datagram that would continue @partial */
	u32 have;	/* the bytes in @partial: the packet in progress, with its prefix */
	u8 partial[SOFTIB_TUNNEL_PREFIX_BYTES + SOFTIB_MAX_WIRE_BYTES];
};

void softib_tunnel_write_hello(const struct softib_hello *hello, u8 *datagram);
bool softib_tunnel_write(struct softib_tunnel_writer *writer, const u8 *wire, u32 len, u8 hops);
bool softib_tunnel_read(struct softib_tunnel_reader *reader, const u8 *datagram, u32 len);

#endif /* SOFTIB_PROTO_TUNNEL_H */
