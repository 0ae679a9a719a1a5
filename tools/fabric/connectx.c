// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "configfs.h"
#include "connectx.h"
#include "host.h"
#include "os/file.h"
#include "os/netlink.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/name.h"

#define RECOVERY_SECONDS	120

#ifdef __x86_64__
#define RESERVATION	"memmap=64M$0x30000000 softib_connectx.memory=64M@0x30000000\n" \
			"In /etc/default/grub, write \\\\\\$ for the $."
#else
#define RESERVATION	"mem=SIZE softib_connectx.memory=64M@ADDRESS\n" \
			"SIZE leaves out the last 64 MiB of memory, which start at ADDRESS."
#endif

/* Ours goes first, so that a machine that cannot have a ConnectX never gets the driver. */
int connectx_load(void)
{
	if (!module_load_own("softib_connectx", NULL))
		return module_load_shared("mlx5_ib");
	return fail("a connectx needs a kernel with mlx5_ib, and memory that it leaves alone.\n"
		    "Add to the kernel's command line: " RESERVATION);
}

/* Once our functions have gone, any that the driver still has is real. */
bool connectx_driver_is_needed(void)
{
	DIR *dir = opendir("/sys/bus/pci/drivers/mlx5_core");
	struct dirent *entry;

	do {
		entry = next_entry(dir);
	} while (entry && !is_pci_address(entry->d_name));
	if (dir)
		closedir(dir);
	return entry;
}

static int read_name(struct node *node)
{
	char *name = read_text(CONFIGFS_ROOT "/%s/%s/device", node->group, node->name);

	if (!name)
		return fail_errno("cannot read the device of \"%s\"", node->id);
	snprintf(node->device, sizeof(node->device), "%s", name);
	free(name);
	return 0;
}

/*
 * The driver gives each new device the lowest free number. This gives it the name that it had
 * before, if any, and puts the outcome in @node.
 */
int connectx_restore_name(struct node *node)
{
	const char *wanted = node->options.last_name;

	if (node->options.adapter != ADAPTER_CONNECTX)
		return 0;
	if (read_name(node))
		return -1;
	if (is_pci_address(node->device))
		return fail("mlx5_core does not serve %s; dmesg may say why", node->device);
	if (!*wanted || !strcmp(wanted, node->device))
		return 0;
	if (rdma_rename(node->guid, wanted))
		note("%s is now %s, and cannot be renamed: %s", wanted, node->device,
		     strerror(errno));
	else
		strcpy(node->device, wanted);
	return 0;
}

struct recovery {
	struct node *node;
	int64_t old_index;
};

/* A new device has a new index, and appears in the machine's own namespace. */
static enum wait_result probe_recovered(void *context)
{
	struct recovery *recovery = context;
	int64_t index = rdma_find(recovery->node->guid);

	if (index < 0 || index == recovery->old_index)
		return WAIT_PENDING;
	if (read_name(recovery->node))
		return WAIT_FAILED;
	return is_pci_address(recovery->node->device) ? WAIT_PENDING : WAIT_DONE;
}

/* Injects a fatal error, and waits until the driver has made the device anew. */
int connectx_crash(struct node *node)
{
	struct recovery recovery = { node, rdma_find(node->guid) };
	enum wait_result result;

	if (configfs_set_node(node, "inject", "%s", INJECT_FATAL))
		return -1;
	result = wait_until(probe_recovered, &recovery, RECOVERY_SECONDS);
	if (result == WAIT_PENDING)
		return fail("mlx5_core has not recovered it, which it does only once a minute.\n"
			    "\"softib node %s on\" restarts it.", first_name(node).text);
	return result;
}
