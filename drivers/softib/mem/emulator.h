/* SPDX-License-Identifier: GPL-2.0 */
/*
 * memcpy() and csum_partial(), but for QEMU's emulation of x86-64. That is slow at the string
 * instructions and the carry chains which make them fast elsewhere, and fast at plain words.
 */
#ifndef SOFTIB_MEM_EMULATOR_H
#define SOFTIB_MEM_EMULATOR_H

#include <linux/jump_label.h>
#include <net/checksum.h>
#include <softib/compat.h>

#define SOFTIB_BLOCK_BYTES	(16 * sizeof(u64))

DECLARE_STATIC_KEY_FALSE(softib_emulated);

void softib_emulator_detect(void);
__wsum softib_csum(const u8 *bytes, u32 len);

static __always_inline void softib_memcpy(u8 *to, const u8 *from, u32 len)
{
	unsigned int i;

	if (static_branch_unlikely(&softib_emulated)) {
		for (; len >= SOFTIB_BLOCK_BYTES; len -= SOFTIB_BLOCK_BYTES) {
#pragma GCC unroll 16
			for (i = 0; i < SOFTIB_BLOCK_BYTES; i += sizeof(u64))
				put_unaligned(get_unaligned((const u64 *)(from + i)),
					      (u64 *)(to + i));
			to += SOFTIB_BLOCK_BYTES;
			from += SOFTIB_BLOCK_BYTES;
		}
		for (; len >= sizeof(u64); len -= sizeof(u64)) {
			put_unaligned(get_unaligned((const u64 *)from), (u64 *)to);
			to += sizeof(u64);
			from += sizeof(u64);
		}
	}
	if (len)
		memcpy(to, from, len);
}

#endif /* SOFTIB_MEM_EMULATOR_H */
