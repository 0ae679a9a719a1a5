// SPDX-License-Identifier: GPL-2.0
/*
 * sources: drivers/softib/proto/packet.c
 */
#include "codec_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	u8 *wire = memcpy(malloc(size ?: 1), data, size);
	struct softib_hdr hdr;

	softib_wire_decode(&hdr, data, size);
	check_decoder(wire, size);
	free(wire);
	return 0;
}
