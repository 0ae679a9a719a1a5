// SPDX-License-Identifier: GPL-2.0
/* The text of the "topology" attribute. */
#include <linux/ctype.h>
#include <linux/slab.h>
#include <softib/compat.h>

#include "configfs/item.h"
#include "mgmt/client.h"

/* A manager can make a line this much longer between its measuring and its writing. */
#define LINE_SLACK	32

/* As with snprintf(), @len goes on counting once the buffer is full. */
struct text {
	char *buf;
	size_t size, len, lines;
};

/* softib_config_lock guards these two. */
static struct text latest;
static size_t likely_size;

static __printf(2, 3) void put(struct text *text, const char *fmt, ...)
{
	size_t room = text->size - min(text->len, text->size);
	va_list args;

	va_start(args, fmt);
	text->len += vsnprintf(room ? text->buf + text->len : NULL, room, fmt, args);
	va_end(args);
}

static void end_line(struct text *text)
{
	put(text, "\n");
	text->lines++;
}

static const char *state_name(u8 state)
{
	static const char *const names[] = { "down", "init", "armed", "active" };

	return names[state - SOFTIB_LINK_DOWN];
}

static void put_description(struct text *text, const char *description)
{
	char escaped[3 * SOFTIB_DESCRIPTION_BYTES + 1], *out = escaped;
	unsigned int i;

	for (i = 0; i < SOFTIB_DESCRIPTION_BYTES && description[i]; i++) {
		u8 c = description[i];

		if (isascii(c) && isgraph(c) && c != '%') {
			*out++ = c;
		} else {
			*out++ = '%';
			out = hex_byte_pack_upper(out, c);
		}
	}
	*out = '\0';
	put(text, " description=%s", escaped);
}

static void put_end_port(struct text *text, const struct softib_port *port)
{
	struct softib_end_info end;
	u8 state;

	spin_lock_irq(&softib_state_lock);
	end = port->end;
	state = port->state;
	spin_unlock_irq(&softib_state_lock);
	put(text, "port %s:%u guid=0x%016llx lid=%u lmc=%u sm_lid=%u is_sm=%d state=%s",
	    port->node->name, port->number, end.guid, end.lid, end.lmc, end.sm_lid,
	    !!(end.capabilities & CAP_SM), state_name(state));
	end_line(text);
}

static void put_node(struct text *text, const struct softib_item *item)
{
	struct softib_node *node = item->node;
	struct softib_node_identity identity;
	struct softib_port *port;

	softib_node_identify(node, &identity);
	put(text, "node %s type=%s ports=%u guid=0x%016llx system_guid=0x%016llx", node->name,
	    softib_node_type_name(node->spec.type), node->spec.port_count, identity.node_guid,
	    identity.system_guid);
	put(text, " vendor_id=0x%x device_id=0x%x revision=0x%x enhanced_port0=%d",
	    identity.vendor_id, identity.device_id, identity.revision, node->spec.enhanced_port0);
	put(text, " group=%s device=%s strict_dma=%d", item->folder,
	    softib_item_device(item), item->options.strict_dma);
	if (item->options.pci_id)
		put(text, " pci_id=0x%08x", item->options.pci_id);
	if (item->options.connectx)
		put(text, " adapter=connectx vfs=%u", item->options.vfs);
	put_description(text, identity.description);
	put(text, " power=%s port_state_change=%d", softib_power_name(node),
	    READ_ONCE(node->port_state_changed));
	end_line(text);

	softib_for_each_port(port, node)
		if (softib_port_is_end(port))
			put_end_port(text, port);
}

/* Writes how much each end has sent and how long it has waited, in words. @b may be NULL. */
static void put_load(struct text *text, const struct softib_port *a, const struct softib_port *b)
{
	put(text, " mbps=%u sent=%llu,%llu waited=%llu,%llu", softib_rate_mbps(a->active),
	    softib_counter_metered(&a->counters, SOFTIB_XMIT_WORDS),
	    b ? softib_counter_metered(&b->counters, SOFTIB_XMIT_WORDS) : 0,
	    READ_ONCE(a->counters.waited), b ? READ_ONCE(b->counters.waited) : 0);
}

static void put_cable(struct text *text, const struct softib_cable *cable)
{
	const struct softib_port *a = cable->ends[0], *b = cable->ends[1];
	const struct softib_fault *fault = cable->fault;
	const u64 ber_a = softib_fault_get(fault, SOFTIB_FAULT_BER_0);
	const u64 ber_b = softib_fault_get(fault, SOFTIB_FAULT_BER_1);
	u8 state = softib_port_state(a);

	if (b) {
		put(text, "cable %s:%u %s:%u", a->node->name, a->number, b->node->name, b->number);
		state = min(state, softib_port_state(b));
	} else {
		put(text, "udp %s:%u local=%pISpc remote=%pISpc", a->node->name, a->number,
		    &softib_udp_config(cable->udp)->local, &softib_udp_config(cable->udp)->remote);
	}
	put(text, " rate=%s%s link=%s state=%s", softib_width_name(cable->rate),
	    softib_speed_name(cable->rate), cable->enabled ? "up" : "down", state_name(state));
	put(text, " drop=%llu corrupt=%llu duplicate=%llu reorder=%llu delay=%llu seed=%llu",
	    softib_fault_get(fault, SOFTIB_FAULT_DROP),
	    softib_fault_get(fault, SOFTIB_FAULT_CORRUPT),
	    softib_fault_get(fault, SOFTIB_FAULT_DUPLICATE),
	    softib_fault_get(fault, SOFTIB_FAULT_REORDER),
	    softib_fault_get(fault, SOFTIB_FAULT_DELAY),
	    softib_fault_get(fault, SOFTIB_FAULT_SEED));
	put(text, " capture=%d", !!rcu_access_pointer(cable->capture));
	if (state != SOFTIB_LINK_DOWN)
		put(text, " active_rate=%s%s", softib_width_name(a->active),
		    softib_speed_name(a->active));
	if (ber_a || ber_b)
		put(text, " ber=%llu,%llu", ber_a, ber_b);
	if (softib_is_paced())
		put_load(text, a, b);
	end_line(text);
}

static void put_cables(struct text *text, struct softib_node *node)
{
	const struct softib_cable *cable;
	struct softib_port *port;

	softib_for_each_port(port, node) {
		cable = softib_port_cable(port);
		if (cable && cable->ends[0] == port)
			put_cable(text, cable);
	}
}

static void put_fabric(struct text *text)
{
	struct softib_item *item;

	if (softib_profile.strict) {
		put(text, "strict on seed=%u", softib_profile.strict_seed);
		end_line(text);
	}
	if (softib_is_paced()) {
		put(text, "pace %u late=%llu ms=%lld", softib_pace_divisor, softib_pace_late(),
		    ktime_to_ms(ktime_get()));
		end_line(text);
	}
	list_for_each_entry(item, &softib_live_items, live_link) {
		put_node(text, item);
		cond_resched();
	}
	list_for_each_entry(item, &softib_live_items, live_link) {
		put_cables(text, item->node);
		cond_resched();
	}
}

void softib_snapshot_discard(void)
{
	kvfree(latest.buf);
	latest = (struct text){};
}

/* A text that does not fit tells how much room the next one needs. */
static int write_snapshot(void)
{
	softib_snapshot_discard();
	latest.size = likely_size + 1;
	latest.buf = kvmalloc(latest.size, GFP_KERNEL);
	if (!latest.buf)
		return -ENOMEM;
	put_fabric(&latest);
	likely_size = latest.len + latest.lines * LINE_SLACK;
	return latest.len < latest.size ? 0 : -EAGAIN;
}

static int take_snapshot(void)
{
	int err;

	lockdep_assert_held(&softib_config_lock);
	err = write_snapshot();
	return err == -EAGAIN ? write_snapshot() : err;
}

/**
 * softib_snapshot() - the read() of a binary attribute
 * @buf: NULL to ask for the size
 * @size: what that call returned
 *
 * configfs hands out all @size bytes, whatever the second call returns. So the
 * text that was measured is kept for it. Only if another reader has come between
 * may the size be wrong.
 *
 * Return: the size, or an error.
 */
ssize_t softib_snapshot(char *buf, size_t size)
{
	ssize_t ret = 0;

	mutex_lock(&softib_config_lock);
	if (!buf || !latest.buf)
		ret = take_snapshot();
	if (!ret && buf && latest.len != size)
		ret = -EAGAIN;
	if (!ret && buf)
		memcpy(buf, latest.buf, size);
	if (!ret)
		ret = latest.len;
	if (buf || ret <= 0)
		softib_snapshot_discard();
	mutex_unlock(&softib_config_lock);
	return ret;
}
