// SPDX-License-Identifier: GPL-2.0
/*
 * A sender and a receiver that hear each other, forged packets and the clock, in any order.
 *
 * sources: drivers/mad/rmpp/protocol.c drivers/mad/rmpp/segments.c
 */
#include <assert.h>
#include <string.h>

#include "blocks.h"
#include "mad/rmpp/protocol.h"

#define MAX_SEGMENTS	2048
#define MAX_STEPS	512

struct input {
	const u8 *data;
	size_t size;
};

struct world {
	struct rmpp_tx tx;
	struct rmpp_rx rx;
	struct segments array;
	bool stored[MAX_SEGMENTS + 1];
	bool delivered;
	u64 now;
};

static u32 take(struct input *in, int bytes)
{
	u32 value = 0;

	for (; bytes && in->size; bytes--, in->size--)
		value = value << 8 | *in->data++;
	return value;
}

static struct rmpp_header forge(struct input *in)
{
	struct rmpp_header header = {};
	u8 shape = take(in, 1);

	header.version = shape & 1 ? take(in, 1) : RMPP_VERSION;
	header.status = shape & 2 ? take(in, 1) : RMPP_OK;
	header.type = take(in, 1);
	header.flags = shape >> 5;
	header.segment = take(in, shape & 4 ? 4 : 1);
	header.length = take(in, shape & 8 ? 4 : 2);
	return header;
}

static void start(struct world *w, struct input *in)
{
	static const u32 class_headers[] = { 40, 56, 64 };
	u32 header_bytes = class_headers[take(in, 1) % 3];
	struct rmpp_tx_config tx = { .header_bytes = header_bytes };
	struct rmpp_rx_config rx = { .header_bytes = header_bytes };

	tx.length = header_bytes + take(in, 2);
	tx.window = take(in, 1);
	tx.segment_ms = 1 + take(in, 1);
	tx.total_ms = 1 + take(in, 2);
	tx.reply_ms = take(in, 1);
	tx.retries = take(in, 1) % 8;
	tx.request = take(in, 1) & 1;
	rx.max_length = header_bytes + 4 * take(in, 2);
	rx.window = 1 + take(in, 1) % RMPP_MAX_WINDOW;
	rx.total_ms = 1 + take(in, 2);
	rx.stall_ms = take(in, 1);
	rx.retries = take(in, 1) % 8;
	rx.linger_ms = 1 + take(in, 1);
	rmpp_tx_start(&w->tx, &tx, 0);
	rmpp_rx_start(&w->rx, &rx, 0);
}

static void check_delivery(struct world *w)
{
	u32 header_bytes = w->rx.config.header_bytes;

	assert(w->rx.length <= w->rx.config.max_length);
	assert(w->rx.length >= rmpp_segment_offset(header_bytes, w->rx.count));
	assert(w->rx.length <= rmpp_segment_offset(header_bytes, w->rx.count + 1));
	for (u32 segment = 1; segment <= w->rx.count; segment++) {
		u32 mark;

		assert(w->stored[segment]);
		segments_read(&w->array, rmpp_segment_offset(header_bytes, segment), &mark,
			      sizeof(mark));
		assert(mark == segment);
	}
	w->delivered = true;
}

static void receive(struct world *w, const struct rmpp_header *header)
{
	u32 payload[RMPP_MAD_BYTES / sizeof(u32)] = { header->segment };
	u32 header_bytes = w->rx.config.header_bytes;
	u32 offset = rmpp_segment_offset(header_bytes, header->segment);

	if (!rmpp_rx_input(&w->rx, header, w->now))
		return;

	assert(!w->delivered);
	assert(header->segment >= 1 && header->segment <= MAX_SEGMENTS);
	assert(header->segment <= w->rx.contiguous + RMPP_MAX_WINDOW);
	assert(offset <= w->rx.config.max_length);
	assert(!w->stored[header->segment]);
	w->stored[header->segment] = true;
	store_bytes(&w->array, offset, payload, rmpp_segment_bytes(header_bytes));
	if (w->rx.state == RMPP_RX_COMPLETE)
		check_delivery(w);
}

static void carry_from_sender(struct world *w, u32 packets, bool lose)
{
	struct rmpp_header header;

	while (packets-- && rmpp_tx_next(&w->tx, &header)) {
		assert(rmpp_check_header(&header) == RMPP_OK);
		assert(header.segment <= w->tx.count && header.segment <= w->tx.window);
		if (!lose)
			receive(w, &header);
	}
}

static void carry_from_receiver(struct world *w, bool lose)
{
	struct rmpp_header header;

	if (!rmpp_rx_next(&w->rx, &header))
		return;
	assert(rmpp_check_header(&header) == RMPP_OK);
	assert(header.type != RMPP_ACK || !header.segment || w->stored[header.segment]);
	if (!lose)
		rmpp_tx_input(&w->tx, &header, w->now);
}

static void pass_time(struct world *w, u32 ms)
{
	w->now += ms;
	rmpp_tx_expire(&w->tx, w->now);
	rmpp_rx_expire(&w->rx, w->now);
	assert(w->tx.state == RMPP_TX_CLOSED || w->tx.deadline > w->now);
	assert(w->rx.state == RMPP_RX_CLOSED || w->rx.deadline > w->now);
}

static void step(struct world *w, struct input *in)
{
	u8 op = take(in, 1);
	struct rmpp_header header;

	switch (op % 8) {
	case 0:
		carry_from_sender(w, 1 + op / 16, op & 8);
		break;
	case 1:
		carry_from_receiver(w, op & 8);
		break;
	case 2:
		header = forge(in);
		receive(w, &header);
		break;
	case 3:
		header = forge(in);
		rmpp_tx_input(&w->tx, &header, w->now);
		break;
	case 4:
		pass_time(w, take(in, 1));
		break;
	case 5:
		rmpp_tx_probe(&w->tx);
		break;
	case 6:
		rmpp_tx_cancel(&w->tx);
		break;
	default:
		if (op & 8)
			rmpp_rx_refuse(&w->rx);
		else
			rmpp_rx_cancel(&w->rx);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input in = { data, size };
	struct world w = {};

	start(&w, &in);
	for (int i = 0; in.size && i < MAX_STEPS; i++)
		step(&w, &in);

	/* Left alone, both give up: at most 7 retries, then one more wait. */
	for (int i = 0; i < 8; i++)
		pass_time(&w, 1 << 17);
	assert(w.tx.state == RMPP_TX_CLOSED && w.rx.state == RMPP_RX_CLOSED);
	segments_release(&w.array, free_block);
	return 0;
}
