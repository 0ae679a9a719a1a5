/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the configfs tree share: a node as it is configured, and the parsers. */
#ifndef SOFTIB_CONFIGFS_ITEM_H
#define SOFTIB_CONFIGFS_ITEM_H

#include <linux/configfs.h>

#include "adapter/registry.h"
#include "fabric/topology.h"
#include "link/udp.h"
#include "verbs/device.h"

struct softib_address {
	u64 guid;
	u16 lid;
	u8 lmc;
};

/* A node's directory. softib_config_lock guards all of it. */
struct softib_item {
	struct config_group group;
	const char *folder;			/* the name of the group that holds it */
	struct softib_node_spec spec;		/* a system GUID of 0 stands for the node GUID */
	struct softib_address *addresses;	/* by port number, or NULL for the defaults */
	struct softib_hca_options options;	/* for the next attach */
	struct softib_hca_profile *profile;	/* what it was attached with, or NULL */
	struct softib_node *node;		/* NULL unless it is live */
	struct softib_hca *hca;			/* NULL unless it is attached and has power */
	struct softib_adapter *adapter;		/* likewise, in place of that, for a ConnectX */
	char *off_device;			/* the name of its device while that has no power */
	struct list_head live_link;
};

/* The live items are listed in the order in which they went live. */
extern struct list_head softib_live_items;
extern struct kmem_cache *softib_item_cache;

static inline struct softib_item *to_softib_item(struct config_item *ci)
{
	return container_of(to_config_group(ci), struct softib_item, group);
}

static inline const char *softib_item_name(const struct softib_item *item)
{
	return item->group.cg_item.ci_name;
}

struct softib_item *softib_item_create(const char *folder, const char *name,
				       const struct config_item_type *type);
void softib_item_release(struct config_item *ci);

int softib_item_require_live(const struct softib_item *item);
struct softib_port *softib_item_port(const struct softib_item *item, const char *number);
int softib_item_set_address(struct softib_item *item, u8 port, struct softib_address address);
void softib_item_forget_addresses(struct softib_item *item);
int softib_item_go_live(struct softib_item *item);
void softib_item_retire(struct softib_item *item);
int softib_item_attach(struct softib_item *item, const char *name);
void softib_item_detach(struct softib_item *item);
const char *softib_item_device(const struct softib_item *item);
int softib_item_set_power(struct softib_item *item, enum softib_power power);

/* inject.c */
int softib_store_inject(struct config_item *ci, char *text);

/* node.c */
extern const struct config_item_type softib_node_item_type;

const char *softib_power_name(const struct softib_node *node);
const char *softib_node_type_name(enum softib_node_type type);

/* port.c */
struct config_item *softib_make_port_item(struct config_group *node, const char *name);

/* snapshot.c */
ssize_t softib_snapshot(char *buf, size_t size);
void softib_snapshot_discard(void);

/* tables.c */
ssize_t softib_tables_read(void *buf, size_t size);

/* parse.c reads what is written to attributes, and records the reason for each error. */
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

#endif /* SOFTIB_CONFIGFS_ITEM_H */
