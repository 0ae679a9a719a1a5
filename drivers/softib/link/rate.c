// SPDX-License-Identifier: GPL-2.0
/* Link widths and speeds. This file compiles in user space. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "link/rate.h"

struct choice {
	u16 value;
	const char *name;
	u32 amount;	/* lanes, or the Mbit/s of data in one */
};

/* Both lists have the best first. */
static const struct choice widths[] = {
	{ SOFTIB_12X, "12x", 12 }, { SOFTIB_8X, "8x", 8 }, { SOFTIB_4X, "4x", 4 },
	{ SOFTIB_2X, "2x", 2 }, { SOFTIB_1X, "1x", 1 }, {}
};

static const struct choice speeds[] = {
	{ SOFTIB_XDR, "XDR", 200000 }, { SOFTIB_NDR, "NDR", 100000 }, { SOFTIB_HDR, "HDR", 50000 },
	{ SOFTIB_EDR, "EDR", 25000 }, { SOFTIB_FDR, "FDR", 13636 },
	{ SOFTIB_FDR10, "FDR10", 10000 }, { SOFTIB_QDR, "QDR", 8000 }, { SOFTIB_DDR, "DDR", 4000 },
	{ SOFTIB_SDR, "SDR", 2000 }, {}
};

/* Returns the best choice in @set, or the list's terminator if there is none. */
static const struct choice *best_of(const struct choice *choice, u16 set)
{
	while (choice->value && !(choice->value & set))
		choice++;
	return choice;
}

/* Parses a rate such as "4xEDR". */
bool softib_rate_parse(struct softib_rate *rate, const char *text)
{
	const struct choice *width = widths, *speed = speeds;

	while (width->value && strncmp(text, width->name, strlen(width->name)))
		width++;
	if (!width->value)
		return false;
	while (speed->value && strcmp(text + strlen(width->name), speed->name))
		speed++;
	*rate = (struct softib_rate){ width->value, speed->value };
	return speed->value;
}

const char *softib_width_name(struct softib_rate rate)
{
	return best_of(widths, rate.width)->name;
}

const char *softib_speed_name(struct softib_rate rate)
{
	return best_of(speeds, rate.speed)->name;
}

u32 softib_rate_mbps(struct softib_rate rate)
{
	return best_of(widths, rate.width)->amount * best_of(speeds, rate.speed)->amount;
}

/* Returns the sets that a port supports if @best is the most that it can do. */
struct softib_rate softib_rates_up_to(struct softib_rate best)
{
	struct softib_rate set = { best.width | SOFTIB_1X, best.speed | (best.speed - 1) };

	if (best.width == SOFTIB_12X)
		set.width |= SOFTIB_8X;
	if (set.width & SOFTIB_8X)
		set.width |= SOFTIB_4X;
	if (set.width & SOFTIB_4X && set.speed & SOFTIB_HDR)
		set.width |= SOFTIB_2X;
	return set;
}

/* Picks the best width and speed that two sets share, if they share any. */
bool softib_rate_agree(struct softib_rate *agreed, struct softib_rate a, struct softib_rate b)
{
	u16 speed = a.speed & b.speed;

	/* FDR10 is a variant of QDR, so a manager that disables QDR disables it too. */
	if (!(speed & SOFTIB_QDR))
		speed &= ~SOFTIB_FDR10;
	/* Likewise XDR goes with NDR, because older managers do not know of it. */
	if (!(speed & SOFTIB_NDR))
		speed &= ~SOFTIB_XDR;
	agreed->width = best_of(widths, a.width & b.width)->value;
	agreed->speed = best_of(speeds, speed)->value;
	return agreed->width && agreed->speed;
}
