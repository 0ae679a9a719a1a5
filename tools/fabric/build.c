// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "build.h"
#include "configfs.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/netlink.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/scan.h"
#include "topology/snapshot.h"

/* configfs may search a whole directory at each mkdir, so large ones would load in square time. */
#define GROUP_NODES	256
#define GROUP_PREFIX	"up"
#define PROGRESS_STEPS	10

/* Begins a new group, after any that an earlier command made, whenever the last is full. */
static int make_directory(struct node *node)
{
	static unsigned int group, made;
	char path[PATH_MAX];

	while (made % GROUP_NODES == 0 && path_exists(CONFIGFS_ROOT "/" GROUP_PREFIX "%u", group))
		group++;
	snprintf(node->group, sizeof(node->group), GROUP_PREFIX "%u", group);
	node_make_name(node);
	if (made++ % GROUP_NODES == 0) {
		snprintf(path, sizeof(path), CONFIGFS_ROOT "/%s", node->group);
		if (journal_add(CHANGE_GROUP, "%s", node->group))
			return -1;
		if (mkdir(path, 0755))
			return fail_errno("cannot create %s", path);
	}
	snprintf(path, sizeof(path), CONFIGFS_ROOT "/%s/%s", node->group, node->name);
	return mkdir(path, 0755) ? configfs_refused(path) : 0;
}

/* Each attribute costs an inode and three system calls, so most defaults are not written. */
static bool write_identity(int dir, const struct node *node)
{
	return (node->type == NODE_CA ||
		!configfs_write(dir, "type", "%s", node_type_name(node->type))) &&
	       (node->num_ports == 1 || !configfs_write(dir, "ports", "%u", node->num_ports)) &&
	       !configfs_write(dir, "guid", "%#" PRIx64, node->guid) &&
	       (node->system_guid == node->guid ||
		!configfs_write(dir, "system_guid", "%#" PRIx64, node->system_guid)) &&
	       !configfs_write(dir, "vendor_id", "%u", node->vendor_id) &&
	       (!node->device_id || !configfs_write(dir, "device_id", "%u", node->device_id)) &&
	       (!node->enhanced_port0 || !configfs_write(dir, "enhanced_port0", "1")) &&
	       (!strcmp(node->description, node->name) ||
		!configfs_write(dir, "description", "%s", node->description));
}

static bool write_addresses(int dir, struct node *node)
{
	for_each_end_port(port, node) {
		if (configfs_write(dir, "address", "%u %#" PRIx64 " %u %u", port->number,
				   port->guid, port->lid, port->lmc))
			return false;
	}
	return true;
}

int fabric_add_node(struct node *node)
{
	int dir = make_directory(node) ?: configfs_open_node(node);
	int err = 0;

	if (dir < 0)
		return -1;
	if (!write_identity(dir, node) || !write_addresses(dir, node) ||
	    configfs_write(dir, "live", "1"))
		err = configfs_refused(node->name);
	close(dir);
	return err;
}

static int open_connect(const struct node *node)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), CONFIGFS_ROOT "/%s/%s/connect", node->group, node->name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}

/* Plugs @only, or else each cable of which @node is the later end, so that both ends are live. */
static int plug_cables(struct node *node, const struct port *only)
{
	int fd = -1, err = 0;

	for_each_port(port, node) {
		if (err || !port->peer || (only ? port != only : port_leads_cable(port)))
			continue;
		fd = fd < 0 ? open_connect(node) : fd;
		if (fd < 0)
			return -1;
		if (dprintf(fd, "%u %s:%u %s\n", port->number, port->peer->node->name,
			    port->peer->number, rate_name(port->rate).text) < 0)
			err = configfs_refused(node->name);
	}
	if (fd >= 0)
		close(fd);
	return err;
}

int fabric_plug(const struct port *port)
{
	return plug_cables(port->node, port);
}

/* It is in the journal because the module may have been loaded before "up", and then stays. */
static int configure(const char *name, const char *blank, const char *value)
{
	char path[PATH_MAX];

	if (!strcmp(value, blank))
		return 0;
	snprintf(path, sizeof(path), CONFIGFS_ROOT "/%s", name);
	return journal_add(CHANGE_SETTING, "%s %s", name, blank) ?:
	       configfs_write(AT_FDCWD, path, "%s", value) ? configfs_refused(name) : 0;
}

int fabric_configure(const struct settings *settings)
{
	char pace[sizeof("4294967295")], seed[sizeof(pace)];

	sprintf(pace, "%u", settings->pace);
	sprintf(seed, "%u", settings->strict_seed);
	return configure("pace", "0", pace) ?: configure("strict", "0", seed) ?:
	       configure("limits", "", settings->limits);
}

/* Takes what configure() has put in the journal. */
int fabric_restore_setting(const char *setting)
{
	const int len = strcspn(setting, " ");
	char path[PATH_MAX];

	snprintf(path, sizeof(path), CONFIGFS_ROOT "/%.*s", len, setting);
	if (configfs_write(AT_FDCWD, path, "%s", setting + len + !!setting[len]) && errno != ENOENT)
		return configfs_refused(path);
	return 0;
}

int fabric_build(struct topology *topo)
{
	unsigned int step = topo->num_nodes / PROGRESS_STEPS + 1;

	for_each_node(node, topo) {
		if (topo->num_nodes >= PROGRESS_MIN_NODES && node->position % step == 0)
			progress("building the fabric: %u of %u nodes", node->position,
				 topo->num_nodes);
		if (check_interrupt() || fabric_add_node(node) || plug_cables(node, NULL))
			return -1;
	}
	return 0;
}

int fabric_attach(const struct node *node)
{
	const struct hca_options *options = &node->options;

	/* Interfaces are found by GUID, so a real adapter's could be taken for ours. */
	if (rdma_find(node->guid) >= 0)
		return fail("\"%s\" has the GUID of an adapter of this machine; attach another CA",
			    node->id);
	if (configfs_remember_device(node) ||
	    (options->adapter != ADAPTER_SOFTIB &&
	     configfs_set_node(node, "adapter", "%s", adapter_name(options->adapter))) ||
	    (options->vfs && configfs_set_node(node, "vfs", "%u", options->vfs)) ||
	    (options->strict_dma && configfs_set_node(node, "strict_dma", "1")) ||
	    (options->pci_id && configfs_set_node(node, "pci_id", "%u", options->pci_id)))
		return -1;
	return configfs_set_node(node, "device", "%s", node->device);
}

static int take_action(const struct action *action)
{
	const struct port *port = action->port;

	if (action->kind == ACTION_LINK)
		return configfs_set_port(port, "link", action->value ? "up" : "down");
	if (action->kind == ACTION_DROP)
		return configfs_set_port(port, "drop", "%" PRIu64, action->value);
	return configfs_set_node(port->node, "counter", "%u %s=%" PRIu64, port->number,
				 softib_counter_name(action->counter), action->value);
}

int fabric_take_actions(const struct topology *topo)
{
	for (unsigned int i = 0; i < topo->num_actions; i++) {
		if (check_interrupt() || take_action(&topo->actions[i]))
			return -1;
	}
	return 0;
}

bool fabric_is_our_group(const char *group)
{
	uint64_t number;

	return scan_literal(&group, GROUP_PREFIX) && scan_decimal(&group, &number) && !*group;
}

/* The core asks even a missing SA to leave its groups, for 12 seconds, unless the link is down. */
void fabric_unplug_if_unmanaged(const struct topology *live)
{
	for_each_node(node, live) {
		for_each_end_port(port, node) {
			if (port->is_sm && port_is_linked(port))
				return;
		}
	}
	for_each_node(node, live) {
		if (!node->device[0] || !fabric_is_our_group(node->group))
			continue;
		for_each_port(port, node) {
			if (port_is_linked(port))
				configfs_set_port(port, "link", "down");
		}
	}
}

/* Attributes vanish with their directory, so only directories are removed. */
static int remove_directory(int parent, const char *name)
{
	struct dirent *entry;
	int fd, err = 0;
	DIR *dir;

	if (!unlinkat(parent, name, AT_REMOVEDIR) || errno == ENOENT)
		return 0;
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	dir = fd < 0 ? NULL : fdopendir(fd);
	if (!dir)
		return -1;
	while (!err && (entry = next_entry(dir))) {
		if (entry->d_type == DT_DIR)
			err = remove_directory(fd, entry->d_name);
	}
	closedir(dir);
	return err ?: unlinkat(parent, name, AT_REMOVEDIR);
}

int fabric_remove_group(const char *group)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), CONFIGFS_ROOT "/%s", group);
	return remove_directory(AT_FDCWD, path) ? fail_errno("cannot remove %s", path) : 0;
}

int fabric_remove_node(const struct node *node)
{
	char name[sizeof(node->group) + sizeof(node->name)];

	snprintf(name, sizeof(name), "%s/%s", node->group, node->name);
	return fabric_remove_group(name);
}

bool fabric_has_groups(void)
{
	DIR *dir = opendir(CONFIGFS_ROOT);
	struct dirent *entry;
	bool found = false;

	while ((entry = next_entry(dir)))
		found |= entry->d_type == DT_DIR;
	if (dir)
		closedir(dir);
	return found;
}
