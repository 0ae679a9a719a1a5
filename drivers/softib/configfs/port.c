// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>
#include <linux/slab.h>

#include "configfs/item.h"
#include "fabric/state.h"
#include "fabric/topology.h"

static struct softib_cable *cable_of(struct config_item *ci)
{
	return softib_item_cable(to_softib_item(ci->ci_parent), config_item_name(ci));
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
	int err;

	err = PTR_ERR_OR_ZERO(cable) ?: softib_parse_rate(text, &rate);
	if (err)
		return err;
	supported = softib_rates_up_to(cable->rate);
	if (!(rate.width & supported.width) || !(rate.speed & supported.speed))
		return softib_errorf(-EINVAL, "ports of %s%s do not support %s",
				     softib_width_name(cable->rate), softib_speed_name(cable->rate),
				     text);
	softib_link_limit(cable, rate);
	return 0;
}

SOFTIB_ATTR_RW(rate);

/* Which of the cable's ends the directory stands for. */
static unsigned int end_of(struct config_item *ci, const struct softib_cable *cable)
{
	struct softib_node *node = to_softib_item(ci->ci_parent)->node;

	return cable->ends[0] != softib_topology_port(node, config_item_name(ci));
}

static ssize_t show_ber(struct config_item *ci, char *page)
{
	struct softib_cable *cable = cable_of(ci);

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	return sprintf(page, "%llu\n", softib_fault_ber(cable->fault, end_of(ci, cable)));
}

static int store_ber(struct config_item *ci, char *text)
{
	struct softib_cable *cable = cable_of(ci);
	u64 ber;

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	return softib_parse_number(text, "ber", 0, SOFTIB_MAX_BER, &ber) ?:
	       softib_cable_set_ber(cable, end_of(ci, cable), ber);
}

SOFTIB_ATTR_RW(ber);

static ssize_t show_fault(struct config_item *ci, char *page, enum softib_fault_setting setting)
{
	struct softib_cable *cable = cable_of(ci);

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	return sprintf(page, "%llu\n", softib_fault_get(cable->fault, setting));
}

static int store_fault(struct config_item *ci, const char *text, const char *name,
		       enum softib_fault_setting setting, u64 max)
{
	struct softib_cable *cable = cable_of(ci);
	u64 value;

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	return softib_parse_number(text, name, 0, max, &value) ?:
	       softib_cable_set_fault(cable, setting, value);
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
	&attr_link,
	&attr_rate,
	&attr_ber,
	&attr_drop,
	&attr_corrupt,
	&attr_duplicate,
	&attr_reorder,
	&attr_delay,
	&attr_seed,
	&attr_capture_dropped,
	&attr_udp_dropped,
	NULL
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

	/* One spelling for each port, which also keeps the name short. */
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
