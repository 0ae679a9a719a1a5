// SPDX-License-Identifier: GPL-2.0
/* A port's directory, whose attributes are those of the cable in the port. */
#include <linux/module.h>
#include <linux/slab.h>

#include "configfs/item.h"

static struct softib_port *port_of(struct config_item *ci)
{
	return softib_item_port(to_softib_item(ci->ci_parent), config_item_name(ci));
}

static struct softib_cable *cable_of(struct config_item *ci)
{
	struct softib_port *port = port_of(ci);

	return IS_ERR(port) ? ERR_CAST(port) : softib_cable_require(port);
}

static ssize_t show_link(struct config_item *ci, char *page)
{
	struct softib_cable *cable = cable_of(ci);

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	return sprintf(page, "%s\n", cable->enabled ? "up" : "down");
}

static int store_link(struct config_item *ci, char *text)
{
	struct softib_cable *cable = cable_of(ci);
	bool up = !strcmp(text, "up");

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	if (!up && strcmp(text, "down"))
		return softib_errorf(-EINVAL, "link is up or down, not \"%s\"", text);
	softib_link_enable(cable, up);
	return 0;
}

SOFTIB_ATTR_RW(link);

static ssize_t show_rate(struct config_item *ci, char *page)
{
	struct softib_cable *cable = cable_of(ci);

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	return sprintf(page, "%s%s\n", softib_width_name(cable->limit),
		       softib_speed_name(cable->limit));
}

static int store_rate(struct config_item *ci, char *text)
{
	struct softib_cable *cable = cable_of(ci);
	struct softib_rate rate, supported;

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	if (softib_parse_rate(text, &rate))
		return -EINVAL;
	supported = softib_rates_up_to(cable->rate);
	if (!(rate.width & supported.width) || !(rate.speed & supported.speed))
		return softib_errorf(-EINVAL, "ports of %s%s do not support %s",
				     softib_width_name(cable->rate), softib_speed_name(cable->rate),
				     text);
	softib_link_limit(cable, rate);
	return 0;
}

SOFTIB_ATTR_RW(rate);

static ssize_t show_fault(struct config_item *ci, char *page, enum softib_fault_setting setting)
{
	struct softib_cable *cable = cable_of(ci);

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	if (setting == SOFTIB_FAULT_BER_0)
		setting = softib_fault_ber_at(cable->ends[0] != port_of(ci));
	return sprintf(page, "%llu\n", softib_fault_get(cable->fault, setting));
}

static int store_fault(struct config_item *ci, const char *text, const char *name,
		       enum softib_fault_setting setting, u64 max)
{
	struct softib_cable *cable = cable_of(ci);
	u64 value;

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	if (softib_parse_number(text, name, 0, max, &value))
		return -EINVAL;
	if (setting == SOFTIB_FAULT_BER_0)
		return softib_cable_set_ber(cable, cable->ends[0] != port_of(ci), value);
	return softib_cable_set_fault(cable, setting, value);
}

#define FAULT_ATTR(name, setting, max)					\
	static ssize_t show_##name(struct config_item *ci, char *page)	\
	{								\
		return show_fault(ci, page, SOFTIB_FAULT_##setting);	\
	}								\
	static int store_##name(struct config_item *ci, char *text)	\
	{								\
		return store_fault(ci, text, #name, SOFTIB_FAULT_##setting, max); \
	}								\
	SOFTIB_ATTR_RW(name)

FAULT_ATTR(drop, DROP, SOFTIB_FAULT_CERTAIN);
FAULT_ATTR(corrupt, CORRUPT, SOFTIB_FAULT_CERTAIN);
FAULT_ATTR(duplicate, DUPLICATE, SOFTIB_FAULT_CERTAIN);
FAULT_ATTR(reorder, REORDER, SOFTIB_FAULT_CERTAIN);
FAULT_ATTR(delay, DELAY, SOFTIB_MAX_DELAY_US);
FAULT_ATTR(seed, SEED, U64_MAX);
/* This one stands for the ratio at the directory's own end of the cable. */
FAULT_ATTR(ber, BER_0, SOFTIB_MAX_BER);

static ssize_t show_capture_dropped(struct config_item *ci, char *page)
{
	struct softib_cable *cable = cable_of(ci);

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	return sprintf(page, "%lu\n", atomic_long_read(&cable->capture_dropped));
}

SOFTIB_ATTR_RO(capture_dropped);

static ssize_t show_udp_dropped(struct config_item *ci, char *page)
{
	struct softib_cable *cable = cable_of(ci);

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	return sprintf(page, "%lu\n", cable->udp ? softib_udp_dropped(cable->udp) : 0);
}

SOFTIB_ATTR_RO(udp_dropped);

static struct configfs_attribute *port_attrs[] = {
	&attr_link, &attr_rate, &attr_ber, &attr_drop, &attr_corrupt, &attr_duplicate,
	&attr_reorder, &attr_delay, &attr_seed, &attr_capture_dropped, &attr_udp_dropped, NULL
};

static void release_port_item(struct config_item *ci)
{
	kfree(ci);
}

static struct configfs_item_operations port_item_ops = {
	.release = release_port_item,
};

static const struct config_item_type port_item_type = {
	.ct_owner = THIS_MODULE,
	.ct_item_ops = &port_item_ops,
	.ct_attrs = port_attrs,
};

struct config_item *softib_make_port_item(struct config_group *node, const char *name)
{
	struct softib_item *item = to_softib_item(&node->cg_item);
	u8 count = READ_ONCE(item->spec.port_count), number;
	struct config_item *ci;

	/* A port has only one spelling, so no name is long enough to need an allocation. */
	if (*name == '0' || name[strspn(name, "0123456789")] || kstrtou8(name, 10, &number) ||
	    number > count)
		return ERR_PTR(softib_errorf(-EINVAL, "%s has ports 1 to %u, and no port \"%s\"",
					     softib_item_name(item), count, name));
	ci = kzalloc(sizeof(*ci), GFP_KERNEL);
	if (!ci)
		return ERR_PTR(softib_error_no_memory());
	config_item_init_type_name(ci, name, &port_item_type);
	return ci;
}
