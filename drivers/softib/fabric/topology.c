// SPDX-License-Identifier: GPL-2.0
/* The set of nodes that make up the fabric, and the fabric's start and end. */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "fabric/pace/pace.h"
#include "fabric/topology.h"
#include "link/packet.h"

#define HASH_ORDER	13

static DEFINE_HASHTABLE(by_name, HASH_ORDER);
static DEFINE_HASHTABLE(by_guid, HASH_ORDER);
static u32 node_total;

static u32 name_hash(const char *name)
{
	return full_name_hash(NULL, name, strlen(name));
}

static struct softib_node *find_name(const char *name)
{
	struct softib_node *node;

	lockdep_assert_held(&softib_config_lock);
	hash_for_each_possible(by_name, node, by_name, name_hash(name))
		if (!strcmp(node->name, name))
			return node;
	return NULL;
}

static struct softib_node *find_guid(u64 guid)
{
	struct softib_node *node;

	hash_for_each_possible(by_guid, node, by_guid, guid)
		if (node->spec.identity.node_guid == guid)
			return node;
	return NULL;
}

/* Takes over a new node, unless it fails. @name must last until the node is removed. */
int softib_topology_add(struct softib_node *node, const char *name)
{
	u32 ports = softib_port_total + softib_node_port_count(node);
	u64 guid = node->spec.identity.node_guid;
	struct softib_node *twin = find_guid(guid);

	if (find_name(name))
		return softib_errorf(-EEXIST, "another live node is named %s", name);
	if (twin)
		return softib_errorf(-EEXIST, "%s has the GUID of %s, %#018llx", name, twin->name,
				     guid);
	if (node_total == SOFTIB_MAX_NODES)
		return softib_errorf(-ENOSPC, "a fabric has at most %u nodes", SOFTIB_MAX_NODES);
	if (ports > SOFTIB_MAX_PORTS)
		return softib_errorf(-ENOSPC, "a fabric has at most %u ports", SOFTIB_MAX_PORTS);

	node->name = name;
	hash_add(by_name, &node->by_name, name_hash(name));
	hash_add(by_guid, &node->by_guid, guid);
	node_total++;
	WRITE_ONCE(softib_port_total, ports);
	return 0;
}

/* Links go down as the power goes off, and train as it returns. */
void softib_topology_set_power(struct softib_node *node, enum softib_power power)
{
	bool retrain = softib_power_drives_links(node->power) != softib_power_drives_links(power);
	struct softib_port *port;

	lockdep_assert_held(&softib_config_lock);
	spin_lock_irq(&softib_state_lock);
	WRITE_ONCE(node->power, power);
	softib_for_each_port(port, node) {
		if (power != SOFTIB_POWER_ON)
			softib_agents->cancel_traps(port);
		if (retrain)
			softib_link_retrain(port);
	}
	spin_unlock_irq(&softib_state_lock);
	softib_for_each_port(port, node)
		softib_link_notify(port);
}

/* Makes a node that is off, and has no client, forget its state. */
void softib_topology_reset(struct softib_node *node)
{
	synchronize_rcu();
	spin_lock_irq(&softib_state_lock);
	softib_node_reset(node);
	spin_unlock_irq(&softib_state_lock);
}

static void free_node(struct rcu_head *rcu)
{
	softib_node_free(container_of(rcu, struct softib_node, rcu));
}

/* Unplugs and frees a node that has no client. */
void softib_topology_remove(struct softib_node *node)
{
	struct softib_cable *cable;
	struct softib_port *port;

	lockdep_assert_held(&softib_config_lock);
	spin_lock_irq(&softib_state_lock);
	node->removed = true;
	softib_for_each_port(port, node)
		softib_agents->cancel_traps(port);
	spin_unlock_irq(&softib_state_lock);

	softib_for_each_port(port, node) {
		cable = softib_port_cable(port);
		if (cable)
			softib_cable_disconnect(cable);
	}

	hash_del(&node->by_name);
	hash_del(&node->by_guid);
	node_total--;
	WRITE_ONCE(softib_port_total, softib_port_total - softib_node_port_count(node));
	/* Cached routes must be stale before the grace period begins. */
	softib_routes_changed();
	call_rcu(&node->rcu, free_node);
}

/* Returns the external port with the decimal @number, or an ERR_PTR(). */
struct softib_port *softib_topology_port(struct softib_node *node, const char *number)
{
	u8 value;

	if (kstrtou8(number, 10, &value) || !value || value > softib_node_port_count(node))
		return ERR_PTR(softib_errorf(-EINVAL, "%s has ports 1 to %u, and no port \"%s\"",
					     node->name, softib_node_port_count(node), number));
	return softib_node_port(node, value);
}

/* Returns the port that "NODE:PORT" names, or an ERR_PTR(). The text is modified. */
struct softib_port *softib_topology_parse_port(char *text)
{
	const char *name = strsep(&text, ":");
	struct softib_node *node = find_name(name);

	if (!text)
		return ERR_PTR(softib_errorf(-EINVAL, "\"%s\" is not NODE:PORT", name));
	if (!node)
		return ERR_PTR(softib_errorf(-ENOENT, "no live node is named %s", name));
	return softib_topology_port(node, text);
}

int __init softib_fabric_init(const struct softib_agent_ops *agents)
{
	int err;

	softib_node_cache = kmem_cache_create("softib_node", SOFTIB_CACHED_NODE_BYTES, 0, 0, NULL);
	if (!softib_node_cache)
		return -ENOMEM;
	err = softib_link_init();
	if (err)
		goto destroy_cache;
	softib_agents = agents;
	err = softib_pace_init(softib_forward_paced);
	if (err)
		goto exit_link;
	err = softib_cabling_init();
	if (!err)
		return 0;

	softib_pace_exit();
exit_link:
	softib_link_exit();
destroy_cache:
	kmem_cache_destroy(softib_node_cache);
	return err;
}

/* The last node must have been removed. */
void softib_fabric_exit(void)
{
	softib_cabling_exit();
	softib_pace_exit();
	rcu_barrier();
	softib_link_exit();
	kmem_cache_destroy(softib_node_cache);
}
