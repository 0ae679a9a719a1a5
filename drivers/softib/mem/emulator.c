// SPDX-License-Identifier: GPL-2.0

#include <linux/processor.h>

#include "mem/emulator.h"

/* A hypervisor gives its name in this leaf. QEMU's emulator is "TCGTCGTCGTCG". */
#define CPUID_HYPERVISOR	0x40000000
#define TCG_NAME_START		0x54474354

DEFINE_STATIC_KEY_FALSE(softib_emulated);

void softib_emulator_detect(void)
{
#ifdef CONFIG_X86_64
	if (boot_cpu_has(X86_FEATURE_HYPERVISOR) && cpuid_ebx(CPUID_HYPERVISOR) == TCG_NAME_START)
		static_branch_enable(&softib_emulated);
#endif
}

/* The halves of the words are summed apart, so that nothing carries. */
__wsum softib_csum(const u8 *bytes, u32 len)
{
	u64 whole = 0, high = 0, sum;
	unsigned int i;

	if (!static_branch_unlikely(&softib_emulated))
		return csum_partial(bytes, len, 0);

	for (; len >= SOFTIB_BLOCK_BYTES; len -= SOFTIB_BLOCK_BYTES, bytes += SOFTIB_BLOCK_BYTES) {
#pragma GCC unroll 16
		for (i = 0; i < SOFTIB_BLOCK_BYTES; i += sizeof(u64)) {
			const u64 word = get_unaligned((const u64 *)(bytes + i));

			whole += word;
			high += upper_32_bits(word);
		}
	}
	sum = whole - (high << 32) + high;
	return csum_partial(bytes, len, csum_add((__force __wsum)lower_32_bits(sum),
						 (__force __wsum)upper_32_bits(sum)));
}
