/* SPDX-License-Identifier: GPL-2.0 */
/* What must hold for the packet decoder whatever it is given. */
#ifndef SOFTIB_SELFTESTS_CODEC_MODEL_H
#define SOFTIB_SELFTESTS_CODEC_MODEL_H

#include "proto/layout.h"
#include "proto/packet.h"

/* From a buffer of just that size, so that the sanitizer sees a read beyond it. */
static inline int decode_exactly(struct softib_hdr *hdr, const u8 *wire, u32 len)
{
	u8 *copy = memcpy(malloc(len ?: 1), wire, len);
	int err = softib_wire_decode(hdr, copy, len);

	free(copy);
	return err;
}

static inline void repair_vcrc(u8 *wire, u32 len)
{
	u16 crc = softib_vcrc(wire, len - SOFTIB_VCRC_BYTES);

	wire[len - 2] = crc;
	wire[len - 1] = crc >> 8;
}

static inline void repair_crcs(u8 *wire, u32 len)
{
	bool has_grh = iba_get(wire, LRH_NEXT_HEADER) == LRH_NEXT_IS_GRH;
	u32 at = len - SOFTIB_VCRC_BYTES - SOFTIB_ICRC_BYTES, crc;

	if (len >= SOFTIB_MIN_WIRE_BYTES + has_grh * SOFTIB_GRH_BYTES) {
		crc = softib_icrc(wire, at, has_grh);
		for (int i = 0; i < SOFTIB_ICRC_BYTES; i++)
			wire[at + i] = crc >> 8 * i;
	}
	repair_vcrc(wire, len);
}

/*
 * Gives @wire good CRCs and decodes it. A switch encodes again in place, so what is accepted must
 * come out at the same length, and mean the same. Returns whether it was accepted.
 */
static inline bool check_decoder(u8 *wire, u32 len)
{
	struct softib_hdr hdr, again;

	if (len >= SOFTIB_MIN_WIRE_BYTES)
		repair_crcs(wire, len);
	if (decode_exactly(&hdr, wire, len))
		return false;

	assert(hdr.payload_len <= SOFTIB_MAX_MTU);
	assert(softib_wire_encode(&hdr, wire) == len);
	assert(!softib_wire_decode(&again, wire, len));
	assert(!memcmp(&hdr, &again, sizeof(hdr)));
	return true;
}

#endif
