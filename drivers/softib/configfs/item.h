/* SPDX-License-Identifier: GPL-2.0 */
/* A node as configured: what it will be, and what it has become while it is live. */
#ifndef SOFTIB_CONFIGFS_ITEM_H
#define SOFTIB_CONFIGFS_ITEM_H

#include <linux/configfs.h>

#include "fabric/node.h"
#include "verbs/device.h"

struct softib_address {
	u64 guid;
	u16 lid;
	u8 lmc;
};

/**
 * struct softib_item - a node's directory. All under softib_config_lock.
 * @group: the directory
 * @folder: the name of the group that holds it
 * @spec: its identity, where a system GUID of 0 stands for the node GUID
 * @addresses: by port number, or NULL if all are the defaults
 * @options: for the next attach
 * @node: NULL unless it is live
 * @hca: NULL unless it is attached and has power
 * @off_device: the name of its device while that has no power, or NULL
 * @live_link: in softib_live_items
 */
struct softib_item {
	struct config_group group;
	const char *folder;
	struct softib_node_spec spec;
	struct softib_address *addresses;
	struct softib_hca_options options;
	struct softib_node *node;
	struct softib_hca *hca;
	char *off_device;
	struct list_head live_link;
};

/* In the order in which they went live. */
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
struct softib_cable *softib_item_cable(const struct softib_item *item, const char *port_number);
int softib_item_set_address(struct softib_item *item, u8 port, struct softib_address address);
void softib_item_forget_addresses(struct softib_item *item);
int softib_item_go_live(struct softib_item *item);
void softib_item_retire(struct softib_item *item);
int softib_item_attach(struct softib_item *item, const char *name);
void softib_item_detach(struct softib_item *item);
const char *softib_item_device(const struct softib_item *item);
int softib_item_set_power(struct softib_item *item, enum softib_power power);

/* incident.c */
const char *softib_power_name(const struct softib_node *node);
ssize_t softib_show_power(struct config_item *ci, char *page);
int softib_store_power(struct config_item *ci, char *text);
int softib_store_counter(struct config_item *ci, char *text);

/* inject.c */
int softib_store_inject(struct config_item *ci, char *text);

/* settings.c */
extern struct configfs_attribute *softib_root_attrs[];

/* node.c */
extern const struct config_item_type softib_node_item_type;

const char *softib_node_type_name(enum softib_node_type type);

/* port.c */
struct config_item *softib_make_port_item(struct config_group *node, const char *name);

/* default.c */
int softib_default_build(struct config_group *folder, unsigned int hcas);
void softib_default_destroy(struct config_group *folder);

/* snapshot.c */
ssize_t softib_snapshot(char *buf, size_t size);
void softib_snapshot_discard(void);

#endif /* SOFTIB_CONFIGFS_ITEM_H */
