// SPDX-License-Identifier: GPL-2.0

#include "configfs/item.h"
#include "fabric/cabling.h"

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

	snprintf(name, sizeof(name), "softib%u", index);
	item = add_node(folder, name, SOFTIB_NODE_CA, 1);
	if (IS_ERR(item))
		return PTR_ERR(item);
	return softib_cable_connect(softib_node_port(item->node, 1),
				    softib_node_port(sw, index + 1), SOFTIB_DEFAULT_RATE) ?:
	       softib_item_attach(item, name);
}

/* Fills a group that is not yet registered. On failure it is empty again. */
int softib_default_build(struct config_group *folder, unsigned int hcas)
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
		softib_default_destroy(folder);
	return err;
}

/* The switch goes last, so that the HCAs' users can still say their goodbyes. */
void softib_default_destroy(struct config_group *folder)
{
	struct config_group *group;

	mutex_lock(&softib_config_lock);
	list_for_each_entry_reverse(group, &folder->default_groups, group_entry)
		softib_item_retire(to_softib_item(&group->cg_item));
	mutex_unlock(&softib_config_lock);
	configfs_remove_default_groups(folder);
}
