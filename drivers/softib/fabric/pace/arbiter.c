// SPDX-License-Identifier: GPL-2.0
/* Chooses the data VL that sends next on a port. */
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "fabric/pace/model.h"

/* VLHighLimit is in units of 4 KiB. */
#define HIGH_LIMIT_CREDITS	(4096 / SOFTIB_CREDIT_BYTES)
#define HIGH_LIMIT_NONE		255

/* A port that nobody has programmed uses this table. */
static const u8 equal_shares[SOFTIB_VL_ARB_BYTES] = {
	0, 64, 1, 64, 2, 64, 3, 64, 4, 64, 5, 64, 6, 64, 7, 64,
};

static u8 entry_vl(const u8 *table, unsigned int entry)
{
	return table[2 * entry] & 0xf;
}

/* Returns 0 unless the entry's VL has a packet ready. */
static u8 entry_weight(const u8 *table, unsigned int entry, const u8 *ready)
{
	u8 vl = entry_vl(table, entry);

	return vl < SOFTIB_DATA_VLS && ready[vl] ? table[2 * entry + 1] : 0;
}

static bool table_has_work(const u8 *table, const u8 *ready)
{
	unsigned int entry;

	for (entry = 0; entry < SOFTIB_VL_ARB_ENTRIES; entry++)
		if (entry_weight(table, entry, ready))
			return true;
	return false;
}

/* Takes turns by weight. What a packet takes beyond its entry's weight is paid back later. */
static int table_choose(struct softib_arbiter_turn *turn, const u8 *table, const u8 *ready)
{
	s16 *balance = &turn->balance[turn->entry];

	while (*balance <= 0 || !entry_weight(table, turn->entry, ready)) {
		turn->entry = (turn->entry + 1) % SOFTIB_VL_ARB_ENTRIES;
		balance = &turn->balance[turn->entry];
		*balance = min_t(s16, *balance, 0) + entry_weight(table, turn->entry, ready);
	}
	*balance -= ready[entry_vl(table, turn->entry)];
	return entry_vl(table, turn->entry);
}

static bool is_blank(const struct softib_arbitration *tables)
{
	static const struct softib_arbitration blank;

	return !memcmp(tables, &blank, offsetof(struct softib_arbitration, high_limit));
}

/**
 * softib_arbitrate() - choose the next packet
 * @arbiter: the port's state
 * @tables: its settings
 * @ready: for each data VL, the size in credits of a packet that could go now, or 0
 *
 * Return: its VL, or -ENOENT. A VL to which no entry gives a weight never sends.
 */
int softib_arbitrate(struct softib_arbiter *arbiter, const struct softib_arbitration *tables,
		     const u8 *ready)
{
	const u8 *low = is_blank(tables) ? equal_shares : tables->low;
	const bool high_may_go = tables->high_limit == HIGH_LIMIT_NONE ||
				 arbiter->high_credits <= tables->high_limit * HIGH_LIMIT_CREDITS;
	const bool high_has_work = table_has_work(tables->high, ready);
	int vl;

	if (!high_has_work || !high_may_go) {
		arbiter->high_credits = 0;
		if (table_has_work(low, ready))
			return table_choose(&arbiter->low, low, ready);
	}
	if (!high_has_work)
		return -ENOENT;
	vl = table_choose(&arbiter->high, tables->high, ready);
	arbiter->high_credits += ready[vl];
	return vl;
}
