/* SPDX-License-Identifier: GPL-2.0 */
/* Link widths and speeds. */
#ifndef SOFTIB_LINK_RATE_H
#define SOFTIB_LINK_RATE_H

#include <linux/types.h>

/* The values of PortInfo and of enum ib_port_width. */
enum softib_width {
	SOFTIB_1X	= 0x01,
	SOFTIB_4X	= 0x02,
	SOFTIB_8X	= 0x04,
	SOFTIB_12X	= 0x08,
	SOFTIB_2X	= 0x10,
};

/* The values of enum ib_port_speed. Management spreads them over four fields. */
enum softib_speed {
	SOFTIB_SDR	= 0x01,
	SOFTIB_DDR	= 0x02,
	SOFTIB_QDR	= 0x04,
	SOFTIB_FDR10	= 0x08,
	SOFTIB_FDR	= 0x10,
	SOFTIB_EDR	= 0x20,
	SOFTIB_HDR	= 0x40,
	SOFTIB_NDR	= 0x80,
	SOFTIB_XDR	= 0x100,
};

#define SOFTIB_BASE_SPEEDS	(SOFTIB_SDR | SOFTIB_DDR | SOFTIB_QDR)
#define SOFTIB_EXT_SPEEDS	(SOFTIB_FDR | SOFTIB_EDR | SOFTIB_HDR | SOFTIB_NDR)
#define SOFTIB_EXT_SPEED_SHIFT	4

/* One width and one speed, or a set of each. */
struct softib_rate {
	u16 width;
	u16 speed;
};

#define SOFTIB_DEFAULT_RATE	((struct softib_rate){ SOFTIB_4X, SOFTIB_EDR })

bool softib_rate_parse(struct softib_rate *rate, const char *text);
const char *softib_width_name(struct softib_rate rate);
const char *softib_speed_name(struct softib_rate rate);
u32 softib_rate_mbps(struct softib_rate rate);
struct softib_rate softib_rates_up_to(struct softib_rate best);
bool softib_rate_agree(struct softib_rate *agreed, struct softib_rate a, struct softib_rate b);

#endif /* SOFTIB_LINK_RATE_H */
