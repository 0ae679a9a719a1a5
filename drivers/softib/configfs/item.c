// SPDX-License-Identifier: GPL-2.0
/* The life of a configured node: going live, being attached, and losing power. */
#include <linux/random.h>
#include <linux/slab.h>

#include "configfs/item.h"

/*
 * A random GUID is a locally administered EUI-64. Its low byte is left for port numbers.
 * The top byte is not 0x02: ib_srpt listens on its node GUID as a service ID, and
 * ib_cm keeps that range for itself.
 */
#define RANDOM_GUID_FIXED	0x0600000000000000ULL
#define RANDOM_GUID_BITS	GENMASK_ULL(55, 8)

/* This OUI is nobody's. Some programs take a vendor of 0 for a broken device. */
#define DEFAULT_VENDOR_ID	0xffffff

LIST_HEAD(softib_live_items);
/* There is an item for each node, and kmalloc() would nearly double its size. */
struct kmem_cache *softib_item_cache;

/* Makes a one-port CA that is not live, or returns NULL. @folder must outlast it. */
struct softib_item *softib_item_create(const char *folder, const char *name,
				       const struct config_item_type *type)
{
	struct softib_item *item = kmem_cache_zalloc(softib_item_cache, GFP_KERNEL);

	if (!item)
		return NULL;
	config_group_init_type_name(&item->group, name, type);
	if (!softib_item_name(item)) {
		kmem_cache_free(softib_item_cache, item);
		return NULL;
	}

	item->folder = folder;
	item->spec.type = SOFTIB_NODE_CA;
	item->spec.port_count = 1;
	item->spec.identity.vendor_id = DEFAULT_VENDOR_ID;
	item->spec.identity.node_guid = RANDOM_GUID_FIXED | (get_random_u64() & RANDOM_GUID_BITS);
	memcpy(item->spec.identity.description, name, strnlen(name, SOFTIB_DESCRIPTION_BYTES));
	return item;
}

void softib_item_release(struct config_item *ci)
{
	struct softib_item *item = to_softib_item(ci);

	kfree(item->addresses);
	kmem_cache_free(softib_item_cache, item);
}

int softib_item_require_live(const struct softib_item *item)
{
	lockdep_assert_held(&softib_config_lock);
	return item->node ? 0 : softib_errorf(-ENODEV, "%s is not live", softib_item_name(item));
}

/* Returns an external port of a live node, or an ERR_PTR(). */
struct softib_port *softib_item_port(const struct softib_item *item, const char *number)
{
	int err = softib_item_require_live(item);

	return err ? ERR_PTR(err) : softib_topology_port(item->node, number);
}

int softib_item_set_address(struct softib_item *item, u8 port, struct softib_address address)
{
	bool is_switch = item->spec.type == SOFTIB_NODE_SWITCH;
	u8 last = is_switch ? 0 : item->spec.port_count;

	if (port > last || (!port && !is_switch))
		return softib_errorf(-EINVAL, "%s:%u is not an end port", softib_item_name(item),
				     port);
	if (address.lid % BIT(address.lmc))
		return softib_errorf(-EINVAL, "LID %u does not suit LMC %u", address.lid,
				     address.lmc);

	if (!item->addresses)
		item->addresses = kcalloc(last + 1, sizeof(address), GFP_KERNEL);
	if (!item->addresses)
		return softib_error_no_memory();
	item->addresses[port] = address;
	return 0;
}

/* The addresses mean nothing once the set of end ports has changed. */
void softib_item_forget_addresses(struct softib_item *item)
{
	kfree(item->addresses);
	item->addresses = NULL;
}

static void apply_addresses(const struct softib_item *item, struct softib_node *node)
{
	struct softib_port *port;

	softib_for_each_port(port, node) {
		if (!item->addresses || !softib_port_is_end(port))
			break;
		if (item->addresses[port->number].guid)
			port->end.guid = item->addresses[port->number].guid;
		port->end.lid = item->addresses[port->number].lid;
		port->end.lmc = item->addresses[port->number].lmc;
	}
}

int softib_item_go_live(struct softib_item *item)
{
	struct softib_node_spec spec = item->spec;
	struct softib_node *node;
	int err;

	if (item->node)
		return 0;
	if (!spec.identity.system_guid)
		spec.identity.system_guid = spec.identity.node_guid;
	spec.enhanced_port0 &= spec.type == SOFTIB_NODE_SWITCH;
	node = softib_node_alloc(&spec);
	if (!node)
		return softib_error_no_memory();
	apply_addresses(item, node);

	err = softib_topology_add(node, softib_item_name(item));
	if (err) {
		softib_node_free(node);
		return err;
	}
	item->node = node;
	list_add_tail(&item->live_link, &softib_live_items);
	return 0;
}

/* Takes a node out of the fabric, if it is in. */
void softib_item_retire(struct softib_item *item)
{
	if (!item->node)
		return;
	softib_item_detach(item);
	softib_topology_remove(item->node);
	list_del(&item->live_link);
	item->node = NULL;
}

/* Returns the name under which the node is attached, or "". */
const char *softib_item_device(const struct softib_item *item)
{
	if (item->hca)
		return softib_hca_name(item->hca);
	if (item->adapter)
		return item->adapter->ops->name(item->adapter);
	return item->off_device ? item->off_device : "";
}

static int attach_hca(struct softib_item *item, const char *name)
{
	struct softib_hca *hca;

	if (item->options.vfs)
		return softib_errorf(-EINVAL, "only a ConnectX has virtual functions");
	hca = softib_hca_attach(item->node, name, &item->options, item->profile);
	if (IS_ERR(hca))
		return softib_errorf(PTR_ERR(hca), "cannot register %s as RDMA device %s: %pe",
				     softib_item_name(item), name, hca);
	item->hca = hca;
	return 0;
}

static int attach_connectx(struct softib_item *item)
{
	struct softib_adapter *adapter;
	u64 defaults[SOFTIB_LIMITS];

	softib_limits_reset(defaults);
	if (item->profile->strict || item->options.strict_dma)
		return softib_errorf(-EINVAL, "a ConnectX has neither strict mode nor strict DMA");
	if (item->options.pci_id || memcmp(item->profile->limits, defaults, sizeof(defaults)))
		return softib_errorf(-EINVAL, "a ConnectX has its own PCI id and its own limits");
	adapter = softib_adapter_attach(item->node, item->options.vfs);
	if (IS_ERR(adapter))
		return PTR_ERR(adapter);
	item->adapter = adapter;
	return 0;
}

static int item_register(struct softib_item *item, const char *name)
{
	int err = item->options.connectx ? attach_connectx(item) : attach_hca(item, name);

	if (err)
		return err;
	kfree(item->off_device);
	item->off_device = NULL;
	return 0;
}

static void item_unregister(struct softib_item *item)
{
	if (item->hca)
		softib_hca_detach(item->hca);
	if (item->adapter)
		softib_adapter_detach(item->adapter);
	item->hca = NULL;
	item->adapter = NULL;
}

int softib_item_attach(struct softib_item *item, const char *name)
{
	int err = softib_item_require_live(item);

	if (err)
		return err;
	if (item->spec.type != SOFTIB_NODE_CA)
		return softib_errorf(-EINVAL, "%s is not a CA", softib_item_name(item));
	if (*softib_item_device(item))
		return softib_errorf(-EBUSY, "%s is attached as %s", softib_item_name(item),
				     softib_item_device(item));
	if (item->node->power == SOFTIB_POWER_OFF)
		return softib_errorf(-ENODEV, "%s is off", softib_item_name(item));

	/* The HCA keeps these settings through a power cycle, whatever the fabric's are by then. */
	item->profile = kmemdup(&softib_profile, sizeof(softib_profile), GFP_KERNEL);
	if (!item->profile)
		return softib_error_no_memory();
	err = item_register(item, name);
	if (err)
		softib_item_detach(item);
	return err;
}

void softib_item_detach(struct softib_item *item)
{
	lockdep_assert_held(&softib_config_lock);

	item_unregister(item);
	kfree(item->profile);
	item->profile = NULL;
	kfree(item->off_device);
	item->off_device = NULL;
}

/* The links go down first, so that the device's users cannot disconnect in good order. */
static int item_power_off(struct softib_item *item)
{
	const char *device = softib_item_device(item);
	char *name = *device ? kstrdup(device, GFP_KERNEL) : NULL;

	if (*device && !name)
		return softib_error_no_memory();
	softib_topology_set_power(item->node, SOFTIB_POWER_OFF);
	if (item->hca)
		softib_hca_report_fatal(item->hca);
	item_unregister(item);
	item->off_device = name;
	softib_topology_reset(item->node);
	return 0;
}

int softib_item_set_power(struct softib_item *item, enum softib_power power)
{
	int err;

	if (item->node->power == power)
		return 0;
	if (power == SOFTIB_POWER_OFF)
		return item_power_off(item);
	err = item->off_device ? item_register(item, item->off_device) : 0;
	if (!err)
		softib_topology_set_power(item->node, power);
	if (!err && power == SOFTIB_POWER_FAILED)
		softib_hca_report_fatal(item->hca);
	return err;
}
