/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what is written to attributes. Each error is recorded with its reason. */
#ifndef SOFTIB_CONFIGFS_PARSE_H
#define SOFTIB_CONFIGFS_PARSE_H

#include <linux/configfs.h>
#include <linux/types.h>

#include "link/rate.h"
#include "link/udp.h"

/* Applies a write, given as a string without its final newline, under softib_config_lock. */
typedef int softib_store_fn(struct config_item *ci, char *text);
/* Formats a value under softib_config_lock. */
typedef ssize_t softib_show_fn(struct config_item *ci, char *page);

ssize_t softib_store(struct config_item *ci, const char *page, size_t len, softib_store_fn *store);
ssize_t softib_show(struct config_item *ci, char *page, softib_show_fn *show);

/* Each defines attr_NAME over show_NAME(), store_NAME() or both. */
#define SOFTIB_ATTR_RO(name)								\
	static ssize_t name##_show(struct config_item *ci, char *page)			\
	{										\
		return softib_show(ci, page, show_##name);				\
	}										\
	CONFIGFS_ATTR_RO(, name)

#define SOFTIB_ATTR_WO(name)								\
	static ssize_t name##_store(struct config_item *ci, const char *page, size_t len) \
	{										\
		return softib_store(ci, page, len, store_##name);			\
	}										\
	CONFIGFS_ATTR_WO(, name)

#define SOFTIB_ATTR_RW(name)								\
	static ssize_t name##_show(struct config_item *ci, char *page)			\
	{										\
		return softib_show(ci, page, show_##name);				\
	}										\
	static ssize_t name##_store(struct config_item *ci, const char *page, size_t len) \
	{										\
		return softib_store(ci, page, len, store_##name);			\
	}										\
	CONFIGFS_ATTR(, name)

int softib_parse_name(const char *name);
int softib_parse_device_name(const char *name);
int softib_parse_words(char *text, char **words, int min, int max, const char *form);
int softib_parse_number(const char *text, const char *what, u64 min, u64 max, u64 *value);
int softib_parse_rate(const char *text, struct softib_rate *rate);
int softib_parse_udp(char *local, char *remote, struct softib_udp_config *config);

#endif /* SOFTIB_CONFIGFS_PARSE_H */
