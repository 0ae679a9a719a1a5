// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>

#include "configfs/item.h"
#include "fabric/state.h"
#include "fabric/topology.h"
#include "mgmt/client.h"
#include "verbs/device.h"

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

static int parse_identity(struct config_item *ci, const char *text, const char *what, u64 min,
			  u64 max, u64 *value)
{
	return check_not_live(to_softib_item(ci)) ?:
	       softib_parse_number(text, what, min, max, value);
}

#define IDENTITY_ATTR(name, field, format, min, max)					\
	static ssize_t show_##name(struct config_item *ci, char *page)			\
	{										\
		return sprintf(page, format "\n", (u64)to_softib_item(ci)->spec.field);	\
	}										\
	static int store_##name(struct config_item *ci, char *text)			\
	{										\
		u64 value;								\
		int err = parse_identity(ci, text, #name, min, max, &value);		\
											\
		if (!err)								\
			to_softib_item(ci)->spec.field = value;				\
		return err;								\
	}										\
	SOFTIB_ATTR_RW(name)

IDENTITY_ATTR(guid, identity.node_guid, "0x%016llx", 1, U64_MAX);
IDENTITY_ATTR(system_guid, identity.system_guid, "0x%016llx", 0, U64_MAX);
IDENTITY_ATTR(vendor_id, identity.vendor_id, "0x%llx", 0, iba_field_max(NODE_INFO_VENDOR_ID));
IDENTITY_ATTR(device_id, identity.device_id, "0x%llx", 0, U16_MAX);
IDENTITY_ATTR(revision, identity.revision, "0x%llx", 0, U32_MAX);
IDENTITY_ATTR(enhanced_port0, enhanced_port0, "%llu", 0, 1);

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
	int err;

	err = parse_identity(ci, text, "ports", 1, SOFTIB_MAX_NODE_PORTS, &count);
	if (err)
		return err;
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
	u64 port, guid, lid, lmc;
	char *words[4];

	return check_not_live(item) ?:
	       softib_parse_words(text, words, 2, ARRAY_SIZE(words), "PORT GUID [LID [LMC]]") ?:
	       softib_parse_number(words[0], "PORT", 0, SOFTIB_MAX_NODE_PORTS, &port) ?:
	       softib_parse_number(words[1], "GUID", 0, U64_MAX, &guid) ?:
	       softib_parse_number(words[2] ?: "0", "LID", 0, SOFTIB_LID_MULTICAST - 1, &lid) ?:
	       softib_parse_number(words[3] ?: "0", "LMC", 0, SOFTIB_MAX_LMC, &lmc) ?:
	       softib_item_set_address(item, port, (struct softib_address){ guid, lid, lmc });
}

SOFTIB_ATTR_WO(address);

static ssize_t show_live(struct config_item *ci, char *page)
{
	return sprintf(page, "%d\n", !!to_softib_item(ci)->node);
}

static int store_live(struct config_item *ci, char *text)
{
	u64 live;
	int err;

	err = softib_parse_number(text, "live", 0, 1, &live);
	if (err)
		return err;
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
	return softib_parse_rate(words[1], &rate) ?: softib_cable_connect(port, peer, rate);
}

static int connect_udp(struct softib_port *port, char **words)
{
	struct softib_udp_config config;
	struct softib_rate rate;

	return softib_parse_udp(words[0], words[1], &config) ?:
	       softib_parse_rate(words[2], &rate) ?:
	       softib_cable_connect_udp(port, &config, rate);
}

static int store_connect(struct config_item *ci, char *text)
{
	static const char form[] = "PORT NODE:PORT [RATE], or PORT udp LOCAL REMOTE [RATE]";
	struct softib_item *item = to_softib_item(ci);
	struct softib_port *port;
	char *words[5];
	bool is_udp;
	int err;

	err = softib_item_require_live(item) ?:
	      softib_parse_words(text, words, 2, ARRAY_SIZE(words), form);
	if (err)
		return err;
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
	struct softib_cable *cable = softib_item_cable(to_softib_item(ci), text);

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	softib_cable_disconnect(cable);
	return 0;
}

SOFTIB_ATTR_WO(disconnect);

static ssize_t show_device(struct config_item *ci, char *page)
{
	struct softib_item *item = to_softib_item(ci);

	return sprintf(page, "%s\n", softib_item_device(item));
}

static int store_device(struct config_item *ci, char *text)
{
	if (*text)
		return softib_parse_device_name(text) ?:
		       softib_item_attach(to_softib_item(ci), text);
	softib_item_detach(to_softib_item(ci));
	return 0;
}

SOFTIB_ATTR_RW(device);

static int check_not_attached(const struct softib_item *item)
{
	if (*softib_item_device(item))
		return softib_errorf(-EBUSY, "%s is attached", softib_item_name(item));
	return 0;
}

static ssize_t show_pci_id(struct config_item *ci, char *page)
{
	return sprintf(page, "0x%08x\n", to_softib_item(ci)->options.pci_id);
}

static int store_pci_id(struct config_item *ci, char *text)
{
	struct softib_item *item = to_softib_item(ci);
	u64 id;
	int err;

	/* A vendor of 0xffff is how an empty slot reads. */
	err = check_not_attached(item) ?: softib_parse_number(text, "pci_id", 0, 0xfffeffff, &id);
	if (!err)
		item->options.pci_id = id;
	return err;
}

SOFTIB_ATTR_RW(pci_id);

static ssize_t show_strict_dma(struct config_item *ci, char *page)
{
	return sprintf(page, "%d\n", to_softib_item(ci)->options.strict_dma);
}

static int store_strict_dma(struct config_item *ci, char *text)
{
	struct softib_item *item = to_softib_item(ci);
	u64 strict;
	int err;

	err = check_not_attached(item) ?: softib_parse_number(text, "strict_dma", 0, 1, &strict);
	if (!err)
		item->options.strict_dma = strict;
	return err;
}

SOFTIB_ATTR_RW(strict_dma);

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

	return softib_item_require_live(item) ?:
	       sprintf(page, "%s\n", softib_power_name(item->node));
}

static int store_power(struct config_item *ci, char *text)
{
	int power = match_string(power_names, SOFTIB_POWER_FAILED, text);
	struct softib_item *item = to_softib_item(ci);

	if (power < 0)
		return softib_errorf(-EINVAL, "power is on, off or hang, not \"%s\"", text);
	return softib_item_require_live(item) ?: softib_item_set_power(item, power);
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
	err = counter < 0 ? counter : softib_parse_number(text, name, 0, U64_MAX, &value);
	if (err)
		return err;

	spin_lock_irq(&softib_state_lock);
	err = (plus ? softib_counter_add : softib_counter_set)(&port->counters, counter, value);
	spin_unlock_irq(&softib_state_lock);
	return err;
}

static int store_counter(struct config_item *ci, char *text)
{
	struct softib_item *item = to_softib_item(ci);
	struct softib_port *port;
	char *words[2];
	int err;

	err = softib_item_require_live(item) ?:
	      softib_parse_words(text, words, 2, 2, "PORT NAME=VALUE, or PORT NAME+=VALUE");
	if (err)
		return err;
	if (softib_node_is_switch(item->node) && !strcmp(words[0], "0"))
		port = softib_node_port(item->node, 0);
	else
		port = softib_topology_port(item->node, words[0]);
	return PTR_ERR_OR_ZERO(port) ?: change_counter(port, words[1]);
}

SOFTIB_ATTR_WO(counter);

static ssize_t inject_store(struct config_item *ci, const char *page, size_t len)
{
	return softib_store(ci, page, len, softib_store_inject);
}
CONFIGFS_ATTR_WO(, inject);

static struct configfs_attribute *node_attrs[] = {
	&attr_type,
	&attr_ports,
	&attr_guid,
	&attr_system_guid,
	&attr_vendor_id,
	&attr_device_id,
	&attr_revision,
	&attr_description,
	&attr_enhanced_port0,
	&attr_address,
	&attr_live,
	&attr_power,
	&attr_counter,
	&attr_inject,
	&attr_connect,
	&attr_disconnect,
	&attr_device,
	&attr_strict_dma,
	&attr_pci_id,
	NULL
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
