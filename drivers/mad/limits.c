// SPDX-License-Identifier: GPL-2.0
/* The module's limits, and the memory and receive window that the agents of a port share. */
#include <linux/module.h>
#include <linux/slab.h>

#include "agent.h"

#define MAX_KIB	(SEGMENTS_MAX_BYTES / SZ_1K)
#define MAX_MS	(24 * 60 * 60 * 1000)
/*
 * A datagram that finds none of ib_core's 512 receive buffers free is lost, so
 * the windows of all a port's transfers come out of one smaller pool.
 */
#define WINDOW_POOL	384
#define MIN_WINDOW	8

struct mad_limits mad_limits = {
	.max_message_kib = SZ_128M / SZ_1K,
	.port_memory_kib = SZ_256M / SZ_1K,
	.segment_timeout_ms = 2000,
	.total_timeout_ms = 60000,
	.linger_ms = 10000,
};

static int set_kib(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, 1, MAX_KIB);
}

static int set_ms(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, 1, MAX_MS);
}

static const struct kernel_param_ops kib_ops = { .set = set_kib, .get = param_get_uint };
static const struct kernel_param_ops ms_ops = { .set = set_ms, .get = param_get_uint };

module_param_cb(max_message_kib, &kib_ops, &mad_limits.max_message_kib, 0644);
MODULE_PARM_DESC(max_message_kib, "Largest message, not counting its headers (default 131072)");
module_param_cb(port_memory_kib, &kib_ops, &mad_limits.port_memory_kib, 0644);
MODULE_PARM_DESC(port_memory_kib, "RMPP memory of a port, in each direction (default 262144)");
module_param_cb(segment_timeout_ms, &ms_ops, &mad_limits.segment_timeout_ms, 0644);
MODULE_PARM_DESC(segment_timeout_ms, "Longest wait for an RMPP ACK (default 2000)");
module_param_cb(total_timeout_ms, &ms_ops, &mad_limits.total_timeout_ms, 0644);
MODULE_PARM_DESC(total_timeout_ms, "Longest RMPP transfer (default 60000)");
module_param_cb(linger_ms, &ms_ops, &mad_limits.linger_ms, 0644);
MODULE_PARM_DESC(linger_ms, "How long duplicates of an RMPP message are known (default 10000)");

struct mad_port {
	struct list_head entry;
	struct ib_device *device;
	u32 number;
	unsigned int agents;
	atomic_long_t memory[MAD_DIRECTIONS];
	atomic_t granted;
};

static LIST_HEAD(ports);
static DEFINE_MUTEX(ports_lock);

static struct mad_port *find_or_add_port(struct ib_device *device, u32 number)
{
	struct mad_port *port;

	lockdep_assert_held(&ports_lock);
	list_for_each_entry(port, &ports, entry)
		if (port->device == device && port->number == number)
			return port;

	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port)
		return NULL;
	port->device = device;
	port->number = number;
	list_add(&port->entry, &ports);
	return port;
}

struct mad_port *mad_port_get(struct ib_device *device, u32 number)
{
	struct mad_port *port;

	mutex_lock(&ports_lock);
	port = find_or_add_port(device, number);
	if (port)
		port->agents++;
	mutex_unlock(&ports_lock);
	return port;
}

void mad_port_put(struct mad_port *port)
{
	mutex_lock(&ports_lock);
	if (!--port->agents) {
		WARN_ON_ONCE(atomic_long_read(&port->memory[MAD_INBOUND]) ||
			     atomic_long_read(&port->memory[MAD_OUTBOUND]) ||
			     atomic_read(&port->granted));
		list_del(&port->entry);
		kfree(port);
	}
	mutex_unlock(&ports_lock);
}

bool mad_port_charge(struct mad_port *port, enum mad_direction direction, size_t bytes)
{
	unsigned long limit = READ_ONCE(mad_limits.port_memory_kib) * SZ_1K;
	long used = atomic_long_read(&port->memory[direction]);

	do {
		if (used + bytes > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(&port->memory[direction], &used, used + bytes));
	return true;
}

void mad_port_uncharge(struct mad_port *port, enum mad_direction direction, size_t bytes)
{
	atomic_long_sub(bytes, &port->memory[direction]);
}

/* Grants a transfer half of what is left of the pool, so that the next one gets some too. */
u32 mad_port_take_window(struct mad_port *port)
{
	int share = (WINDOW_POOL - atomic_read(&port->granted)) / 2;
	u32 window = clamp(share, MIN_WINDOW, RMPP_MAX_WINDOW);

	atomic_add(window, &port->granted);
	return window;
}

void mad_port_return_window(struct mad_port *port, u32 window)
{
	atomic_sub(window, &port->granted);
}
