// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>
#include <linux/slab.h>

#include "configfs/item.h"
#include "configfs/parse.h"
#include "configfs/root.h"
#include "fabric/error.h"
#include "fabric/state.h"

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

CONFIGFS_BIN_ATTR_RO(root_, topology, NULL, 0);

static struct configfs_bin_attribute *root_bin_attrs[] = { &root_attr_topology, NULL };

static struct configfs_group_operations root_group_ops = {
	.make_group = make_folder,
};

static const struct config_item_type root_type = {
	.ct_owner = THIS_MODULE,
	.ct_group_ops = &root_group_ops,
	.ct_attrs = softib_root_attrs,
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
		err = softib_default_build(&default_folder, default_hcas);
		if (err)
			goto destroy_cache;
		configfs_add_default_group(&default_folder, &subsystem.su_group);
	}

	err = configfs_register_subsystem(&subsystem);
	if (!err)
		return 0;

	softib_default_destroy(&default_folder);
destroy_cache:
	kmem_cache_destroy(softib_item_cache);
	return err;
}

/* Directories made with mkdir pin the module, so only the default fabric is left. */
void softib_configfs_exit(void)
{
	configfs_unregister_subsystem(&subsystem);
	softib_default_destroy(&default_folder);
	softib_snapshot_discard();
	kmem_cache_destroy(softib_item_cache);
}
