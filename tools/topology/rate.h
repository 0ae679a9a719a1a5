/* SPDX-License-Identifier: GPL-2.0 */
/* Link widths and speeds. */
#ifndef SOFTIB_TOPOLOGY_RATE_H
#define SOFTIB_TOPOLOGY_RATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In order of throughput. */
enum speed {
	SPEED_UNKNOWN,
	SPEED_SDR,
	SPEED_DDR,
	SPEED_QDR,
	SPEED_FDR10,
	SPEED_FDR,
	SPEED_EDR,
	SPEED_HDR,
	SPEED_NDR,
	SPEED_XDR,
	SPEED_COUNT,
};

#define WIDTH_MAX	12
#define WIDTH_DEFAULT	4
#define SPEED_DEFAULT	SPEED_EDR

/* Either member is zero where it is not known. */
struct rate {
	uint8_t width;		/* lanes */
	uint8_t speed;		/* enum speed */
};

struct rate_name {
	char text[sizeof("255xFDR10")];
};

static inline bool rates_equal(struct rate a, struct rate b)
{
	return a.width == b.width && a.speed == b.speed;
}

struct rate_name rate_name(struct rate rate);
struct rate rate_from_name(const char *name);
bool width_is_valid(uint64_t lanes);
const char *speed_name(enum speed speed);
enum speed speed_from_name(const char *name, size_t len);

#endif
