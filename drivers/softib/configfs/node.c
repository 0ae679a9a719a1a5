// SPDX-License-Identifier: GPL-2.0
/* The attributes of a node's directory. */
#include <linux/module.h>

#include "configfs/item.h"
#include "mgmt/client.h"

static const char *const type_names[] = { "ca", "switch", "router" };

const char *softib_node_type_name(enum softib_node_type type)
{
	return type_names[type - SOFTIB_NODE_CA];
}

static int check_not_live(const struct softib_item *item)
{
	if (item->node)
		return softib_errorf(-EBUSY, "%s is live, so its identity is fixed",
				     softib_item_name(item));
	return 0;
}

static int check_not_attached(const struct softib_item *item)
{
	if (*softib_item_device(item))
		return softib_errorf(-EBUSY, "%s is attached", softib_item_name(item));
	return 0;
}

/* Defines an attribute for a @number in the item, which can be written while @check passes. */
#define NUMBER_ATTR(name, check, number, format, min, max)				\
	static ssize_t show_##name(struct config_item *ci, char *page)			\
	{										\
		const struct softib_item *item = to_softib_item(ci);			\
											\
		return sprintf(page, format "\n", (u64)(number));			\
	}										\
	static int store_##name(struct config_item *ci, char *text)			\
	{										\
		struct softib_item *item = to_softib_item(ci);				\
		int err = check(item);							\
		u64 value;								\
											\
		if (!err)								\
			err = softib_parse_number(text, #name, min, max, &value);	\
		if (!err)								\
			(number) = value;						\
		return err;								\
	}										\
	SOFTIB_ATTR_RW(name)

NUMBER_ATTR(guid, check_not_live, item->spec.identity.node_guid, "0x%016llx", 1, U64_MAX);
NUMBER_ATTR(system_guid, check_not_live, item->spec.identity.system_guid, "0x%016llx", 0, U64_MAX);
NUMBER_ATTR(vendor_id, check_not_live, item->spec.identity.vendor_id, "0x%llx", 0, 0xffffff);
NUMBER_ATTR(device_id, check_not_live, item->spec.identity.device_id, "0x%llx", 0, U16_MAX);
NUMBER_ATTR(revision, check_not_live, item->spec.identity.revision, "0x%llx", 0, U32_MAX);
NUMBER_ATTR(enhanced_port0, check_not_live, item->spec.enhanced_port0, "%llu", 0, 1);
NUMBER_ATTR(strict_dma, check_not_attached, item->options.strict_dma, "%llu", 0, 1);
/* The vendor cannot be 0xffff, because an empty PCI slot reads as that. */
NUMBER_ATTR(pci_id, check_not_attached, item->options.pci_id, "0x%08llx", 0, 0xfffeffff);
NUMBER_ATTR(vfs, check_not_attached, item->options.vfs, "%llu", 0, SOFTIB_MAX_VFS);

static const char *const adapter_names[] = { "softib", "connectx" };

static ssize_t show_adapter(struct config_item *ci, char *page)
{
	return sprintf(page, "%s\n", adapter_names[to_softib_item(ci)->options.connectx]);
}

static int store_adapter(struct config_item *ci, char *text)
{
	int index = match_string(adapter_names, ARRAY_SIZE(adapter_names), text);
	struct softib_item *item = to_softib_item(ci);

	if (check_not_attached(item))
		return -EBUSY;
	if (index < 0)
		return softib_errorf(-EINVAL, "adapter is softib or connectx, not \"%s\"", text);
	item->options.connectx = index;
	return 0;
}

SOFTIB_ATTR_RW(adapter);

static ssize_t show_type(struct config_item *ci, char *page)
{
	return sprintf(page, "%s\n", softib_node_type_name(to_softib_item(ci)->spec.type));
}

static int store_type(struct config_item *ci, char *text)
{
	int index = match_string(type_names, ARRAY_SIZE(type_names), text);
	struct softib_item *item = to_softib_item(ci);
	int err = check_not_live(item);

	if (err)
		return err;
	if (index < 0)
		return softib_errorf(-EINVAL, "type is ca, switch or router, not \"%s\"", text);
	item->spec.type = SOFTIB_NODE_CA + index;
	softib_item_forget_addresses(item);
	return 0;
}

SOFTIB_ATTR_RW(type);

static ssize_t show_ports(struct config_item *ci, char *page)
{
	return sprintf(page, "%u\n", to_softib_item(ci)->spec.port_count);
}

static int store_ports(struct config_item *ci, char *text)
{
	struct softib_item *item = to_softib_item(ci);
	u64 count;

	if (check_not_live(item))
		return -EBUSY;
	if (softib_parse_number(text, "ports", 1, SOFTIB_MAX_NODE_PORTS, &count))
		return -EINVAL;
	item->spec.port_count = count;
	softib_item_forget_addresses(item);
	return 0;
}

SOFTIB_ATTR_RW(ports);

static ssize_t show_description(struct config_item *ci, char *page)
{
	struct softib_item *item = to_softib_item(ci);
	struct softib_node_identity identity = item->spec.identity;

	if (item->node)
		softib_node_identify(item->node, &identity);
	return sprintf(page, "%.*s\n", SOFTIB_DESCRIPTION_BYTES, identity.description);
}

static int store_description(struct config_item *ci, char *text)
{
	struct softib_item *item = to_softib_item(ci);
	char *description = item->spec.identity.description;

	if (strlen(text) > SOFTIB_DESCRIPTION_BYTES)
		return softib_errorf(-EINVAL, "a description has at most %u bytes",
				     SOFTIB_DESCRIPTION_BYTES);
	memcpy_and_pad(description, SOFTIB_DESCRIPTION_BYTES, text, strlen(text), 0);
	if (item->hca)
		softib_hca_set_description(item->hca, description);
	else if (item->node)
		softib_node_set_description(item->node, description);
	return 0;
}

SOFTIB_ATTR_RW(description);

static int store_address(struct config_item *ci, char *text)
{
	struct softib_item *item = to_softib_item(ci);
	u64 port, guid, lid = 0, lmc = 0;
	char *words[4];

	if (check_not_live(item))
		return -EBUSY;
	if (softib_parse_words(text, words, 2, ARRAY_SIZE(words), "PORT GUID [LID [LMC]]") ||
	    softib_parse_number(words[0], "PORT", 0, SOFTIB_MAX_NODE_PORTS, &port) ||
	    softib_parse_number(words[1], "GUID", 0, U64_MAX, &guid) ||
	    (words[2] && softib_parse_number(words[2], "LID", 0, SOFTIB_LID_MULTICAST - 1, &lid)) ||
	    (words[3] && softib_parse_number(words[3], "LMC", 0, SOFTIB_MAX_LMC, &lmc)))
		return -EINVAL;
	return softib_item_set_address(item, port, (struct softib_address){ guid, lid, lmc });
}

SOFTIB_ATTR_WO(address);

static ssize_t show_live(struct config_item *ci, char *page)
{
	return sprintf(page, "%d\n", !!to_softib_item(ci)->node);
}

static int store_live(struct config_item *ci, char *text)
{
	u64 live;

	if (softib_parse_number(text, "live", 0, 1, &live))
		return -EINVAL;
	if (live)
		return softib_item_go_live(to_softib_item(ci));
	softib_item_retire(to_softib_item(ci));
	return 0;
}

SOFTIB_ATTR_RW(live);

static int connect_local(struct softib_port *port, char **words)
{
	struct softib_port *peer = softib_topology_parse_port(words[0]);
	struct softib_rate rate;

	if (IS_ERR(peer))
		return PTR_ERR(peer);
	if (softib_parse_rate(words[1], &rate))
		return -EINVAL;
	return softib_cable_connect(port, peer, rate);
}

static int connect_udp(struct softib_port *port, char **words)
{
	struct softib_udp_config config;
	struct softib_rate rate;

	if (softib_parse_udp(words[0], words[1], &config) || softib_parse_rate(words[2], &rate))
		return -EINVAL;
	return softib_cable_connect_udp(port, &config, rate);
}

static int store_connect(struct config_item *ci, char *text)
{
	static const char form[] = "PORT NODE:PORT [RATE], or PORT udp LOCAL REMOTE [RATE]";
	struct softib_item *item = to_softib_item(ci);
	struct softib_port *port;
	char *words[5];
	bool is_udp;

	if (softib_item_require_live(item))
		return -ENODEV;
	if (softib_parse_words(text, words, 2, ARRAY_SIZE(words), form))
		return -EINVAL;
	is_udp = !strcmp(words[1], "udp");
	if (is_udp != !!words[3])
		return softib_errorf(-EINVAL, "expected %s", form);

	port = softib_topology_port(item->node, words[0]);
	if (IS_ERR(port))
		return PTR_ERR(port);
	return is_udp ? connect_udp(port, words + 2) : connect_local(port, words + 1);
}

SOFTIB_ATTR_WO(connect);

static int store_disconnect(struct config_item *ci, char *text)
{
	struct softib_port *port = softib_item_port(to_softib_item(ci), text);
	struct softib_cable *cable = IS_ERR(port) ? ERR_CAST(port) : softib_cable_require(port);

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	softib_cable_disconnect(cable);
	return 0;
}

SOFTIB_ATTR_WO(disconnect);

static ssize_t show_device(struct config_item *ci, char *page)
{
	return sprintf(page, "%s\n", softib_item_device(to_softib_item(ci)));
}

static int store_device(struct config_item *ci, char *text)
{
	if (*text && softib_parse_device_name(text))
		return -EINVAL;
	if (*text)
		return softib_item_attach(to_softib_item(ci), text);
	softib_item_detach(to_softib_item(ci));
	return 0;
}

SOFTIB_ATTR_RW(device);

static const char *const power_names[] = {
	[SOFTIB_POWER_ON] = "on",
	[SOFTIB_POWER_OFF] = "off",
	[SOFTIB_POWER_HUNG] = "hang",
	[SOFTIB_POWER_FAILED] = "failed",
};

const char *softib_power_name(const struct softib_node *node)
{
	return power_names[node->power];
}

static ssize_t show_power(struct config_item *ci, char *page)
{
	struct softib_item *item = to_softib_item(ci);

	if (softib_item_require_live(item))
		return -ENODEV;
	return sprintf(page, "%s\n", softib_power_name(item->node));
}

static int store_power(struct config_item *ci, char *text)
{
	/* Only an injected fatal error makes a node fail, so that last name is not offered. */
	int power = match_string(power_names, SOFTIB_POWER_FAILED, text);
	struct softib_item *item = to_softib_item(ci);

	if (power < 0)
		return softib_errorf(-EINVAL, "power is on, off or hang, not \"%s\"", text);
	if (softib_item_require_live(item))
		return -ENODEV;
	return softib_item_set_power(item, power);
}

SOFTIB_ATTR_RW(power);

static int find_counter(const char *name)
{
	int counter;

	for (counter = 0; counter < SOFTIB_COUNTERS; counter++)
		if (!strcasecmp(name, softib_counter_name(counter)))
			return counter;
	return softib_errorf(-EINVAL, "no counter is named %s", name);
}

static int change_counter(struct softib_port *port, char *text)
{
	char *name = strsep(&text, "="), *plus = strchr(name, '+');
	int counter, err;
	u64 value;

	if (!text || (plus && plus[1]))
		return softib_errorf(-EINVAL, "expected NAME=VALUE or NAME+=VALUE");
	if (plus)
		*plus = '\0';
	counter = find_counter(name);
	if (counter < 0 || softib_parse_number(text, name, 0, U64_MAX, &value))
		return -EINVAL;

	spin_lock_irq(&softib_state_lock);
	if (plus)
		err = softib_counter_add(&port->counters, counter, value);
	else
		err = softib_counter_set(&port->counters, counter, value);
	spin_unlock_irq(&softib_state_lock);
	return err ? softib_error_no_memory() : 0;
}

static int store_counter(struct config_item *ci, char *text)
{
	struct softib_item *item = to_softib_item(ci);
	struct softib_port *port;
	char *words[2];

	if (softib_item_require_live(item))
		return -ENODEV;
	if (softib_parse_words(text, words, 2, 2, "PORT NAME=VALUE, or PORT NAME+=VALUE"))
		return -EINVAL;
	if (softib_node_is_switch(item->node) && !strcmp(words[0], "0"))
		port = softib_node_port(item->node, 0);
	else
		port = softib_topology_port(item->node, words[0]);
	return IS_ERR(port) ? PTR_ERR(port) : change_counter(port, words[1]);
}

SOFTIB_ATTR_WO(counter);

static ssize_t inject_store(struct config_item *ci, const char *page, size_t len)
{
	return softib_store(ci, page, len, softib_store_inject);
}
CONFIGFS_ATTR_WO(, inject);

static struct configfs_attribute *node_attrs[] = {
	&attr_type, &attr_ports, &attr_guid, &attr_system_guid, &attr_vendor_id, &attr_device_id,
	&attr_revision, &attr_description, &attr_enhanced_port0, &attr_address, &attr_live,
	&attr_power, &attr_counter, &attr_inject, &attr_connect, &attr_disconnect, &attr_device,
	&attr_strict_dma, &attr_pci_id, &attr_adapter, &attr_vfs, NULL
};

static ssize_t node_linear_table_read(struct config_item *ci, void *buf, size_t size)
{
	struct softib_item *item = to_softib_item(ci);
	ssize_t ret;

	mutex_lock(&softib_config_lock);
	ret = softib_item_require_live(item);
	if (!ret && softib_node_is_switch(item->node)) {
		ret = buf ? size : READ_ONCE(item->node->linear_top) + 1;
		if (buf)
			softib_table_read(&item->node->linear, 0, buf, size);
	}
	mutex_unlock(&softib_config_lock);
	return ret;
}

CONFIGFS_BIN_ATTR_RO(node_, linear_table, NULL, 0);

static struct configfs_bin_attribute *node_bin_attrs[] = { &node_attr_linear_table, NULL };

static struct configfs_item_operations node_item_ops = {
	.release = softib_item_release,
};

static struct configfs_group_operations node_group_ops = {
	.make_item = softib_make_port_item,
};

const struct config_item_type softib_node_item_type = {
	.ct_owner = THIS_MODULE,
	.ct_item_ops = &node_item_ops,
	.ct_group_ops = &node_group_ops,
	.ct_attrs = node_attrs,
	.ct_bin_attrs = node_bin_attrs,
};
