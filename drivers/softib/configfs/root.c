// SPDX-License-Identifier: GPL-2.0
/* The top of the configfs tree: the settings of the whole fabric, the groups, and the default. */
#include <linux/module.h>
#include <linux/slab.h>

#include "configfs/item.h"
#include "configfs/root.h"
#include "fabric/pace/pace.h"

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

	if (softib_parse_number(text, "pace", 0, SOFTIB_MAX_DIVISOR, &divisor))
		return -EINVAL;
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
	if (err)
		return err;
	softib_profile.strict = seed != 0;
	softib_profile.strict_seed = seed;
	return 0;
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

static struct configfs_attribute *root_attrs[] = {
	&root_attr_error, &attr_pace, &attr_strict, &attr_limits, NULL
};

#define DEFAULT_SWITCH_PORTS	36U

static struct softib_item *add_node(struct config_group *folder, const char *name,
				    enum softib_node_type type, u8 ports)
{
	struct softib_item *item;
	int err;

	item = softib_item_create(config_item_name(&folder->cg_item), name, &softib_node_item_type);
	if (!item)
		return ERR_PTR(-ENOMEM);
	configfs_add_default_group(&item->group, folder);
	item->spec.type = type;
	item->spec.port_count = ports;
	err = softib_item_go_live(item);
	return err ? ERR_PTR(err) : item;
}

static int add_hca(struct config_group *folder, struct softib_node *sw, u8 index)
{
	char name[sizeof("softib255")];
	struct softib_item *item;
	int err;

	snprintf(name, sizeof(name), "softib%u", index);
	item = add_node(folder, name, SOFTIB_NODE_CA, 1);
	if (IS_ERR(item))
		return PTR_ERR(item);
	err = softib_cable_connect(softib_node_port(item->node, 1), softib_node_port(sw, index + 1),
				   SOFTIB_DEFAULT_RATE);
	return err ? err : softib_item_attach(item, name);
}

/* The switch goes last, so that the HCAs' users can still disconnect in good order. */
static void default_destroy(struct config_group *folder)
{
	struct config_group *group;

	mutex_lock(&softib_config_lock);
	list_for_each_entry_reverse(group, &folder->default_groups, group_entry)
		softib_item_retire(to_softib_item(&group->cg_item));
	mutex_unlock(&softib_config_lock);
	configfs_remove_default_groups(folder);
}

/* Fills a group that is not yet registered. On failure it is empty again. */
static int default_build(struct config_group *folder, unsigned int hcas)
{
	struct softib_item *sw;
	unsigned int i;
	int err;

	mutex_lock(&softib_config_lock);
	sw = add_node(folder, "sw0", SOFTIB_NODE_SWITCH, max(hcas, DEFAULT_SWITCH_PORTS));
	err = PTR_ERR_OR_ZERO(sw);
	for (i = 0; i < hcas && !err; i++)
		err = add_hca(folder, sw->node, i);
	mutex_unlock(&softib_config_lock);

	if (err)
		default_destroy(folder);
	return err;
}

static struct config_group default_folder;

static struct config_group *make_node(struct config_group *folder, const char *name)
{
	int err = softib_parse_name(name);
	struct softib_item *item;

	if (err)
		return ERR_PTR(err);
	item = softib_item_create(config_item_name(&folder->cg_item), name, &softib_node_item_type);
	return item ? &item->group : ERR_PTR(softib_error_no_memory());
}

static void drop_node(struct config_group *folder, struct config_item *ci)
{
	mutex_lock(&softib_config_lock);
	softib_item_retire(to_softib_item(ci));
	mutex_unlock(&softib_config_lock);
	config_item_put(ci);
}

static void release_folder(struct config_item *ci)
{
	if (to_config_group(ci) != &default_folder)
		kfree(to_config_group(ci));
}

static struct configfs_item_operations folder_item_ops = {
	.release = release_folder,
};

static struct configfs_group_operations folder_group_ops = {
	.make_group = make_node,
	.drop_item = drop_node,
};

static const struct config_item_type folder_type = {
	.ct_owner = THIS_MODULE,
	.ct_item_ops = &folder_item_ops,
	.ct_group_ops = &folder_group_ops,
};

static struct config_group *make_folder(struct config_group *root, const char *name)
{
	int err = softib_parse_name(name);
	struct config_group *folder;

	if (err)
		return ERR_PTR(err);
	folder = kzalloc(sizeof(*folder), GFP_KERNEL);
	if (folder)
		config_group_init_type_name(folder, name, &folder_type);
	/* A long name takes an allocation of its own. */
	if (!folder || !config_item_name(&folder->cg_item)) {
		kfree(folder);
		return ERR_PTR(softib_error_no_memory());
	}
	return folder;
}

static ssize_t root_topology_read(struct config_item *ci, void *buf, size_t size)
{
	return softib_snapshot(buf, size);
}

static ssize_t root_tables_read(struct config_item *ci, void *buf, size_t size)
{
	return softib_tables_read(buf, size);
}

CONFIGFS_BIN_ATTR_RO(root_, topology, NULL, 0);
CONFIGFS_BIN_ATTR_RO(root_, tables, NULL, 0);

static struct configfs_bin_attribute *root_bin_attrs[] = {
	&root_attr_topology, &root_attr_tables, NULL
};

static struct configfs_group_operations root_group_ops = {
	.make_group = make_folder,
};

static const struct config_item_type root_type = {
	.ct_owner = THIS_MODULE,
	.ct_group_ops = &root_group_ops,
	.ct_attrs = root_attrs,
	.ct_bin_attrs = root_bin_attrs,
};

static struct configfs_subsystem subsystem;

int softib_configfs_init(unsigned int default_hcas)
{
	int err;

	softib_item_cache = KMEM_CACHE(softib_item, 0);
	if (!softib_item_cache)
		return -ENOMEM;
	mutex_init(&subsystem.su_mutex);
	config_group_init_type_name(&subsystem.su_group, "softib", &root_type);
	config_group_init_type_name(&default_folder, "default", &folder_type);
	if (default_hcas) {
		err = default_build(&default_folder, default_hcas);
		if (err)
			goto destroy_cache;
		configfs_add_default_group(&default_folder, &subsystem.su_group);
	}

	err = configfs_register_subsystem(&subsystem);
	if (!err)
		return 0;

	default_destroy(&default_folder);
destroy_cache:
	kmem_cache_destroy(softib_item_cache);
	return err;
}

/* Directories made with mkdir pin the module, so only the default fabric is left. */
void softib_configfs_exit(void)
{
	configfs_unregister_subsystem(&subsystem);
	default_destroy(&default_folder);
	softib_snapshot_discard();
	kmem_cache_destroy(softib_item_cache);
}
