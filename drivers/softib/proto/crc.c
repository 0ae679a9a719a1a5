// SPDX-License-Identifier: GPL-2.0

#include <linux/crc32.h>
#include <linux/string.h>
#include <softib/compat.h>
#include <softib/iba.h>

#include "proto/crc.h"
#include "proto/header.h"
#include "proto/layout.h"

/* x^16 + x^12 + x^3 + x + 1, bit-reversed. The kernel has no CRC with it. */
#define VCRC_POLYNOMIAL	0xd008
#define VCRC_SLICES	8

/* [n][b] is the CRC of byte b followed by n zero bytes. */
static u16 vcrc_table[VCRC_SLICES][256];

/* Must run before the first softib_vcrc(). */
void softib_crc_init(void)
{
	unsigned int byte, slice, bit;

	for (byte = 0; byte < 256; byte++) {
		u16 crc = byte;

		for (slice = 0; slice < VCRC_SLICES; slice++) {
			for (bit = 0; bit < 8; bit++)
				crc = crc >> 1 ^ (crc & 1 ? VCRC_POLYNOMIAL : 0);
			vcrc_table[slice][byte] = crc;
		}
	}
}

/**
 * softib_icrc() - compute the invariant CRC
 * @packet: the packet from its LRH on, at least to the end of the BTH
 * @len: bytes before the ICRC
 * @has_grh: whether a GRH follows the LRH
 *
 * Return: the CRC, with ones standing for the fields that may change on the way.
 */
u32 softib_icrc(const u8 *packet, u32 len, bool has_grh)
{
	u8 masked[SOFTIB_LRH_BYTES + SOFTIB_GRH_BYTES + SOFTIB_BTH_BYTES];
	u32 bth = SOFTIB_LRH_BYTES + (has_grh ? SOFTIB_GRH_BYTES : 0);
	u32 head = bth + SOFTIB_BTH_BYTES;

	memcpy(masked, packet, head);
	if (has_grh) {
		memset(masked, 0xff, SOFTIB_LRH_BYTES);
		iba_set(masked + SOFTIB_LRH_BYTES, GRH_TRAFFIC_CLASS, ~0ULL);
		iba_set(masked + SOFTIB_LRH_BYTES, GRH_FLOW_LABEL, ~0ULL);
		iba_set(masked + SOFTIB_LRH_BYTES, GRH_HOP_LIMIT, ~0ULL);
	} else {
		iba_set(masked, LRH_VL, ~0ULL);
	}
	iba_set(masked + bth, BTH_VARIANT, ~0ULL);

	return ~crc32_le(crc32_le(~0U, masked, head), packet + head, len - head);
}

/* The variant CRC, which covers all @len bytes before it. */
u16 softib_vcrc(const u8 *packet, u32 len)
{
	const u8 *p = packet;
	u16 crc = 0xffff;

	for (; len >= VCRC_SLICES; len -= VCRC_SLICES, p += VCRC_SLICES) {
		const u64 w = get_unaligned_le64(p) ^ crc;

		crc = vcrc_table[7][(u8)w] ^ vcrc_table[6][(u8)(w >> 8)] ^
		      vcrc_table[5][(u8)(w >> 16)] ^ vcrc_table[4][(u8)(w >> 24)] ^
		      vcrc_table[3][(u8)(w >> 32)] ^ vcrc_table[2][(u8)(w >> 40)] ^
		      vcrc_table[1][(u8)(w >> 48)] ^ vcrc_table[0][w >> 56];
	}
	for (; len; len--, p++)
		crc = crc >> 8 ^ vcrc_table[0][*p ^ (crc & 0xff)];
	return ~crc;
}
