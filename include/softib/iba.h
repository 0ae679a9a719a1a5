/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Access to big-endian wire fields. A field is declared once, by its offset
 * and width in bits as the InfiniBand Architecture's tables give them, and
 * each access compiles to a few shifts. Buffers need no alignment.
 */
#ifndef SOFTIB_IBA_H
#define SOFTIB_IBA_H

#include <linux/types.h>

/* A field spans at most eight bytes. */
#define IBA_FIELD(offset, width)	((offset) << 8 | (width))

static __always_inline u32 iba_field_first_byte(u32 field)
{
	return (field >> 8) / 8;
}

static __always_inline u32 iba_field_end_bit(u32 field)
{
	return (field >> 8) + (field & 0xff);
}

/* The field's largest value. */
static __always_inline u64 iba_field_max(u32 field)
{
	return ~0ULL >> (64 - (field & 0xff));
}

static __always_inline u64 iba_get(const u8 *buf, u32 field)
{
	u32 end = iba_field_end_bit(field), i;
	u64 bits = 0;

	for (i = iba_field_first_byte(field); i * 8 < end; i++)
		bits = bits << 8 | buf[i];
	return bits >> (-end % 8) & iba_field_max(field);
}

static __always_inline void iba_set(u8 *buf, u32 field, u64 value)
{
	u32 end = iba_field_end_bit(field), i;
	u64 mask = iba_field_max(field) << (-end % 8);

	value = value << (-end % 8) & mask;
	for (i = (end + 7) / 8; i-- > iba_field_first_byte(field); mask >>= 8, value >>= 8)
		buf[i] = (buf[i] & ~mask) | value;
}

#endif /* SOFTIB_IBA_H */
