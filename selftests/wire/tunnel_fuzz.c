// SPDX-License-Identifier: GPL-2.0
/* sources: drivers/softib/proto/tunnel.c */
#include <linux/minmax.h>

#include "proto/tunnel.h"

static struct softib_training training;

static void got_packet(struct softib_tunnel_reader *reader, const u8 *wire, u32 len, u8 hops)
{
	assert(len >= SOFTIB_MIN_WIRE_BYTES && len <= SOFTIB_MAX_WIRE_BYTES);
	assert(wire + len <= reader->partial + sizeof(reader->partial));
}

static void got_hello(struct softib_tunnel_reader *reader, const struct softib_hello *hello)
{
	softib_training_hear(&training, hello, 0);
	assert(training.session && (!training.up || hello->echo == training.session));
}

/* The input is datagrams end to end, each as long as its header says. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct softib_tunnel_reader reader = { .packet = got_packet, .hello = got_hello };

	training = (struct softib_training){ .session = 1 };
	while (size) {
		size_t len = size < 6 ? size : clamp_t(size_t, data[4] << 8 | data[5], 1, size);
		u8 *datagram = memcpy(malloc(len), data, len);

		softib_tunnel_read(&reader, datagram, len);
		assert(reader.have < sizeof(reader.partial));
		free(datagram);
		data += len;
		size -= len;
	}
	return 0;
}
