/* SPDX-License-Identifier: GPL-2.0 */
/* Limits, rounding and overflow checks. */
#ifndef SOFTIB_SHIM_ARITHMETIC_H
#define SOFTIB_SHIM_ARITHMETIC_H

#define U8_MAX		UINT8_MAX
#define U16_MAX		UINT16_MAX
#define U32_MAX		UINT32_MAX
#define U64_MAX		ULLONG_MAX
#define S32_MAX		INT32_MAX
#define S64_MAX		LLONG_MAX
#define SZ_1K		(1 << 10)
#define SZ_4K		(1 << 12)
#define SZ_64K		(1 << 16)
#define SZ_1M		(1 << 20)
#define SZ_1G		(1 << 30)
#define SZ_2G		(1U << 31)
#define PAGE_SHIFT	12
#define PAGE_SIZE	(1UL << PAGE_SHIFT)
#define PAGE_MASK	(~(PAGE_SIZE - 1))

#define min(a, b)	({ __auto_type min_a = (a); __auto_type min_b = (b); \
			   min_b < min_a ? min_b : min_a; })
#define max(a, b)	({ __auto_type max_a = (a); __auto_type max_b = (b); \
			   max_b > max_a ? max_b : max_a; })
#define min3(a, b, c)		min(min(a, b), c)
#define max3(a, b, c)		max(max(a, b), c)
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define clamp(x, low, high)	min(max(x, low), high)
#define clamp_t(type, x, low, high) clamp((type)(x), (type)(low), (type)(high))
#define swap(a, b)	do { __auto_type swap_a = (a); (a) = (b); (b) = swap_a; } while (0)

#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define DIV_ROUND_UP_ULL(n, d)	DIV_ROUND_UP((u64)(n), d)
#define div_u64(n, d)		((u64)(n) / (u32)(d))
#define div64_u64(n, d)		((u64)(n) / (u64)(d))
#define roundup(x, step)	(DIV_ROUND_UP(x, step) * (step))
#define round_down(x, step)	((x) & ~((__typeof__(x))(step) - 1))
#define round_up(x, step)	round_down((x) + (__typeof__(x))(step) - 1, step)
#define ALIGN_DOWN		round_down
#define ALIGN			round_up
#define IS_ALIGNED(x, step)	(round_down(x, step) == (x))

#define check_add_overflow	__builtin_add_overflow
#define check_sub_overflow	__builtin_sub_overflow
#define check_mul_overflow	__builtin_mul_overflow
#define struct_size(ptr, member, n)	(sizeof(*(ptr)) + flex_array_size(ptr, member, n))
#define flex_array_size(ptr, member, n)	((size_t)(n) * sizeof(*(ptr)->member))

#endif
