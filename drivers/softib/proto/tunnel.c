// SPDX-License-Identifier: GPL-2.0
/* The datagrams and the handshake of a UDP cable. This file compiles in user space. */
#include <linux/kernel.h>
#include <linux/string.h>
#include <softib/iba.h>

#include "proto/tunnel.h"

#define HEADER_MAGIC	IBA_FIELD(0, 16)
#define HEADER_VERSION	IBA_FIELD(16, 8)
#define HEADER_TYPE	IBA_FIELD(24, 8)
#define HEADER_LENGTH	IBA_FIELD(32, 16)
#define HEADER_SEQUENCE	IBA_FIELD(48, 16)
#define HEADER_START	IBA_FIELD(64, 16)

#define HELLO_SESSION	IBA_FIELD(80, 32)
#define HELLO_ECHO	IBA_FIELD(112, 32)
#define HELLO_WIDTHS	IBA_FIELD(144, 8)
#define HELLO_SPEEDS	IBA_FIELD(152, 8)

#define PREFIX_LENGTH	IBA_FIELD(0, 16)
#define PREFIX_HOPS	IBA_FIELD(16, 8)

#define MAGIC		0x4942
#define VERSION		1

enum datagram_type {
	TYPE_HELLO = 1,
	TYPE_DATA,
};

static void write_header(u8 *datagram, enum datagram_type type, u16 sequence)
{
	memset(datagram, 0, SOFTIB_TUNNEL_HEADER_BYTES);
	iba_set(datagram, HEADER_MAGIC, MAGIC);
	iba_set(datagram, HEADER_VERSION, VERSION);
	iba_set(datagram, HEADER_TYPE, type);
	iba_set(datagram, HEADER_SEQUENCE, sequence);
}

/* Writes SOFTIB_TUNNEL_HELLO_BYTES. */
void softib_tunnel_write_hello(const struct softib_hello *hello, u8 *datagram)
{
	write_header(datagram, TYPE_HELLO, 0);
	iba_set(datagram, HEADER_LENGTH, SOFTIB_TUNNEL_HELLO_BYTES);
	iba_set(datagram, HELLO_SESSION, hello->session);
	iba_set(datagram, HELLO_ECHO, hello->echo);
	iba_set(datagram, HELLO_WIDTHS, hello->widths);
	iba_set(datagram, HELLO_SPEEDS, hello->speeds);
}

static void tunnel_append(struct softib_tunnel_writer *writer, const u8 *bytes, u32 len,
			  bool is_start)
{
	while (len) {
		u32 used = writer->len % writer->datagram_bytes, part;
		u8 *datagram = writer->buffer + writer->len - used;

		if (!used) {
			write_header(datagram, TYPE_DATA, writer->sequence++);
			used = SOFTIB_TUNNEL_HEADER_BYTES;
		}
		if (is_start && !iba_get(datagram, HEADER_START))
			iba_set(datagram, HEADER_START, used);

		part = min(len, writer->datagram_bytes - used);
		memcpy(datagram + used, bytes, part);
		iba_set(datagram, HEADER_LENGTH, used + part);
		writer->len = datagram - writer->buffer + used + part;
		bytes += part;
		len -= part;
		is_start = false;
	}
}

/* Adds a packet, or returns false if the buffer has no room for it. */
bool softib_tunnel_write(struct softib_tunnel_writer *writer, const u8 *wire, u32 len, u8 hops)
{
	u32 body_bytes = writer->datagram_bytes - SOFTIB_TUNNEL_HEADER_BYTES;
	u32 needed = SOFTIB_TUNNEL_PREFIX_BYTES + len;
	u8 prefix[SOFTIB_TUNNEL_PREFIX_BYTES] = {};

	needed += DIV_ROUND_UP(needed, body_bytes) * SOFTIB_TUNNEL_HEADER_BYTES;
	if (needed > writer->capacity - writer->len)
		return false;

	iba_set(prefix, PREFIX_LENGTH, len);
	iba_set(prefix, PREFIX_HOPS, hops);
	tunnel_append(writer, prefix, sizeof(prefix), true);
	tunnel_append(writer, wire, len, false);
	return true;
}

/* Moves bytes from *@at into the partial packet, and tells whether it now has @goal. */
static bool tunnel_fill(struct softib_tunnel_reader *reader, const u8 **at, const u8 *end, u32 goal)
{
	u32 part = min_t(u32, end - *at, goal - min(goal, reader->have));

	memcpy(reader->partial + reader->have, *at, part);
	reader->have += part;
	*at += part;
	return reader->have >= goal;
}

/* Consumes bytes of one packet, and hands it over if they complete it. */
static bool tunnel_take(struct softib_tunnel_reader *reader, const u8 **at, const u8 *end)
{
	u32 len;

	if (!tunnel_fill(reader, at, end, SOFTIB_TUNNEL_PREFIX_BYTES))
		return true;
	len = iba_get(reader->partial, PREFIX_LENGTH);
	if (len < SOFTIB_MIN_WIRE_BYTES || len > SOFTIB_MAX_WIRE_BYTES) {
		reader->have = 0;
		return false;
	}
	if (tunnel_fill(reader, at, end, SOFTIB_TUNNEL_PREFIX_BYTES + len)) {
		reader->have = 0;
		reader->packet(reader, reader->partial + SOFTIB_TUNNEL_PREFIX_BYTES, len,
			       iba_get(reader->partial, PREFIX_HOPS));
	}
	return true;
}

static bool read_data(struct softib_tunnel_reader *reader, const u8 *datagram, u32 len)
{
	u32 start = iba_get(datagram, HEADER_START);
	u16 sequence = iba_get(datagram, HEADER_SEQUENCE);
	const u8 *at = datagram + SOFTIB_TUNNEL_HEADER_BYTES, *end = datagram + len;

	if (at == end || (start && (start < SOFTIB_TUNNEL_HEADER_BYTES || start >= len)))
		return false;

	/* After a gap in the sequence, the packet in progress is lost. */
	if (sequence != reader->sequence)
		reader->have = 0;
	reader->sequence = sequence + 1;

	if (reader->have && !tunnel_take(reader, &at, start ? datagram + start : end))
		return false;
	if (!start)
		return true;

	reader->have = 0;
	for (at = datagram + start; at < end;)
		if (!tunnel_take(reader, &at, end))
			return false;
	return true;
}

static bool read_hello(struct softib_tunnel_reader *reader, const u8 *datagram, u32 len)
{
	struct softib_hello hello;

	if (len < SOFTIB_TUNNEL_HELLO_BYTES)
		return false;
	hello.session = iba_get(datagram, HELLO_SESSION);
	hello.echo = iba_get(datagram, HELLO_ECHO);
	hello.widths = iba_get(datagram, HELLO_WIDTHS);
	hello.speeds = iba_get(datagram, HELLO_SPEEDS);
	reader->hello(reader, &hello);
	return true;
}

/* Takes any bytes. Returns false for a datagram that is truncated or makes no sense. */
bool softib_tunnel_read(struct softib_tunnel_reader *reader, const u8 *datagram, u32 len)
{
	if (len < SOFTIB_TUNNEL_HEADER_BYTES || iba_get(datagram, HEADER_MAGIC) != MAGIC ||
	    iba_get(datagram, HEADER_VERSION) != VERSION ||
	    iba_get(datagram, HEADER_LENGTH) != len)
		return false;

	switch (iba_get(datagram, HEADER_TYPE)) {
	case TYPE_HELLO:
		return read_hello(reader, datagram, len);
	case TYPE_DATA:
		return read_data(reader, datagram, len);
	default:
		return false;
	}
}

/* Takes the link down. Callers can tell that this happened by the new session number. */
void softib_training_restart(struct softib_training *training)
{
	training->up = false;
	training->session = max(training->session + 1, 1U);
}

/* Returns true if the other end is waiting for an answer. */
bool softib_training_hear(struct softib_training *training, const struct softib_hello *hello,
			  u32 now_ms)
{
	bool is_new = hello->session != training->peer, was_up = training->up;

	if (was_up && (is_new || hello->echo != training->session))
		softib_training_restart(training);
	training->peer = hello->session;
	training->heard_ms = now_ms;
	training->up = hello->session && hello->echo == training->session;
	return is_new || training->up != was_up;
}

/* Gives up on an end that has been silent for too long. */
void softib_training_expire(struct softib_training *training, u32 now_ms)
{
	if (!training->peer || now_ms - training->heard_ms < SOFTIB_HELLO_TIMEOUT_MS)
		return;
	training->peer = 0;
	softib_training_restart(training);
}
