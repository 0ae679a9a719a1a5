/* SPDX-License-Identifier: GPL-2.0 */
/* Masks, bit fields and bitmaps. */
#ifndef SOFTIB_SHIM_BITS_H
#define SOFTIB_SHIM_BITS_H

#define BITS_PER_BYTE		8
#define BITS_PER_LONG		(BITS_PER_BYTE * __SIZEOF_LONG__)
#define BITS_PER_TYPE(type)	(BITS_PER_BYTE * sizeof(type))
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define GENMASK(high, low)	((2UL << (high)) - BIT(low))
#define GENMASK_ULL(high, low)	((2ULL << (high)) - BIT_ULL(low))
#define lower_32_bits(x)	((u32)(x))
#define upper_32_bits(x)	((u32)((u64)(x) >> 32))

#define FIELD_MAX(mask)		((mask) >> __builtin_ctzll(mask))
#define FIELD_FIT(mask, value)	((value) <= FIELD_MAX(mask))
#define FIELD_GET(mask, word)	((__typeof__(mask))(((word) & (mask)) >> __builtin_ctzll(mask)))
#define FIELD_PREP(mask, value)	((mask) & (__typeof__(mask))(value) << __builtin_ctzll(mask))

#define hweight8(x)		__builtin_popcount((u8)(x))
#define hweight16(x)		__builtin_popcount((u16)(x))
#define hweight32(x)		__builtin_popcount(x)
#define hweight64(x)		__builtin_popcountll(x)
#define __ffs(x)		__builtin_ctzl(x)
#define ilog2(x)		(63 - __builtin_clzll(x))
#define fls(x)			fls64((u32)(x))
#define rounddown_pow_of_two(x)	BIT(ilog2(x))
#define roundup_pow_of_two(x)	BIT(order_base_2(x))

#define BITS_TO_LONGS(n)	DIV_ROUND_UP(n, BITS_PER_LONG)
#define DECLARE_BITMAP(name, n)	unsigned long name[BITS_TO_LONGS(n)]

static inline int fls64(u64 x)
{
	return x ? ilog2(x) + 1 : 0;
}

static inline int order_base_2(u64 x)
{
	return x ? fls64(x - 1) : 0;
}

static inline bool is_power_of_2(unsigned long x)
{
	return hweight64(x) == 1;
}

static inline s32 sign_extend32(u32 value, int sign_bit)
{
	return (s32)(value << (31 - sign_bit)) >> (31 - sign_bit);
}

static inline bool test_bit(unsigned long n, const unsigned long *map)
{
	return map[n / BITS_PER_LONG] & BIT(n % BITS_PER_LONG);
}

#define for_each_set_bit(n, map, size) \
	for ((n) = 0; (n) < (size); (n)++) \
		if (test_bit(n, map))

static inline void __set_bit(unsigned long n, unsigned long *map)
{
	map[n / BITS_PER_LONG] |= BIT(n % BITS_PER_LONG);
}

static inline void __clear_bit(unsigned long n, unsigned long *map)
{
	map[n / BITS_PER_LONG] &= ~BIT(n % BITS_PER_LONG);
}

#endif
