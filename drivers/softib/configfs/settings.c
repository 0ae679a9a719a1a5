// SPDX-License-Identifier: GPL-2.0
/* The attributes of the whole fabric. */
#include <linux/module.h>

#include "configfs/item.h"
#include "configfs/parse.h"
#include "fabric/error.h"
#include "fabric/pace.h"
#include "fabric/state.h"

static ssize_t root_error_show(struct config_item *ci, char *page)
{
	return softib_error_read(page);
}

CONFIGFS_ATTR_RO(root_, error);

static ssize_t show_pace(struct config_item *ci, char *page)
{
	return sprintf(page, "%u\n", softib_pace_divisor);
}

static int store_pace(struct config_item *ci, char *text)
{
	u64 divisor;
	int err;

	err = softib_parse_number(text, "pace", 0, SOFTIB_MAX_DIVISOR, &divisor);
	if (err)
		return err;
	softib_pace_set(divisor);
	softib_routes_changed();
	return 0;
}
SOFTIB_ATTR_RW(pace);

static ssize_t show_strict(struct config_item *ci, char *page)
{
	return sprintf(page, "%u\n", softib_profile.strict_seed);
}

static int store_strict(struct config_item *ci, char *text)
{
	u64 seed;
	int err;

	err = softib_parse_number(text, "strict", 0, U32_MAX, &seed);
	if (!err)
		softib_profile.strict_seed = seed;
	return err;
}
SOFTIB_ATTR_RW(strict);

static ssize_t show_limits(struct config_item *ci, char *page)
{
	enum softib_limit limit;
	int len = 0;

	for (limit = 0; limit < SOFTIB_LIMITS; limit++)
		len += sprintf(page + len, "%s=%llu%c", softib_limit_range(limit)->name,
			       softib_profile.limits[limit],
			       limit == SOFTIB_LIMITS - 1 ? '\n' : ' ');
	return len;
}

static int parse_limit(char *text, u64 *limits)
{
	const char *name = strsep(&text, "=");
	enum softib_limit limit;

	for (limit = 0; text && limit < SOFTIB_LIMITS; limit++) {
		const struct softib_limit_range *range = softib_limit_range(limit);

		if (!strcmp(name, range->name))
			return softib_parse_number(text, name, range->least, range->most,
						   &limits[limit]);
	}
	return softib_errorf(-EINVAL, "expected the NAME=VALUE of a limit, not \"%s\"", name);
}

static int store_limits(struct config_item *ci, char *text)
{
	char *words[SOFTIB_LIMITS + 1] = {}, **word;
	u64 limits[SOFTIB_LIMITS];
	int err;

	softib_limits_reset(limits);
	err = softib_parse_words(text, words, 0, SOFTIB_LIMITS, "each limit once at most");
	for (word = words; !err && *word; word++)
		err = parse_limit(*word, limits);
	if (!err)
		memcpy(softib_profile.limits, limits, sizeof(limits));
	return err;
}
SOFTIB_ATTR_RW(limits);

struct configfs_attribute *softib_root_attrs[] = {
	&root_attr_error,
	&attr_pace,
	&attr_strict,
	&attr_limits,
	NULL
};
