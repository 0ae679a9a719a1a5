// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "rate.h"
#include "scan.h"

static const char *const speed_names[SPEED_COUNT] = {
	[SPEED_UNKNOWN] = "???",
	[SPEED_SDR] = "SDR",
	[SPEED_DDR] = "DDR",
	[SPEED_QDR] = "QDR",
	[SPEED_FDR10] = "FDR10",
	[SPEED_FDR] = "FDR",
	[SPEED_EDR] = "EDR",
	[SPEED_HDR] = "HDR",
	[SPEED_NDR] = "NDR",
	[SPEED_XDR] = "XDR",
};

bool width_is_valid(uint64_t lanes)
{
	return lanes == 1 || lanes == 2 || lanes == 4 || lanes == 8 || lanes == WIDTH_MAX;
}

const char *speed_name(enum speed speed)
{
	return speed_names[speed];
}

enum speed speed_from_name(const char *name, size_t len)
{
	for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++) {
		if (strlen(speed_names[speed]) == len &&
		    !strncasecmp(name, speed_names[speed], len))
			return speed;
	}
	return SPEED_UNKNOWN;
}

/* "4xEDR". The speed is unknown for anything else. */
struct rate rate_from_name(const char *name)
{
	uint64_t width;

	if (!scan_decimal(&name, &width) || !width_is_valid(width) || !scan_literal(&name, "x"))
		return (struct rate){};
	return (struct rate){ width, speed_from_name(name, strlen(name)) };
}

struct rate_name rate_name(struct rate rate)
{
	struct rate_name name;

	snprintf(name.text, sizeof(name.text), "%ux%s", rate.width, speed_name(rate.speed));
	return name;
}
