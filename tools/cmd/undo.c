// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/mount.h>

#include "command.h"
#include "fabric/build.h"
#include "fabric/configfs.h"
#include "fabric/connectx.h"
#include "fabric/host.h"
#include "fabric/network.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/module.h"
#include "os/neighbours.h"
#include "os/netns.h"
#include "os/process.h"
#include "os/report.h"
#include "os/wait.h"

/* A process that has just been killed, or udev, may hold a file for a moment more. */
#define RELEASE_SECONDS	2

static enum wait_result probe_unload(void *name)
{
	if (!module_unload(name))
		return WAIT_DONE;
	return errno == EWOULDBLOCK ? WAIT_PENDING : fail_errno("cannot unload %s", (char *)name);
}

static int unload(const char *name)
{
	enum wait_result result;

	if (ulp_serves_real_adapter(name)) {
		note("%s stays loaded, since it serves a real adapter", name);
		return 0;
	}
	result = wait_until(probe_unload, (void *)name, RELEASE_SECONDS);
	if (result != WAIT_PENDING)
		return result;
	fail("%s is still in use", name);
	report_holders(name);
	return -1;
}

/* Interfaces leave their multicast groups through the SA, and would wait long for a dead one. */
static int unload_ipoib(const char *name)
{
	if (strstr(name, "_ipoib") && !ulp_serves_real_adapter(name))
		module_unload(name);
	return 0;
}

/* Whatever has come to need these since "up" keeps them. A device does not pin its driver. */
static int unload_if_idle(const char *name)
{
	if (strncmp(name, "mlx5_", strlen("mlx5_")) || !connectx_driver_is_needed())
		module_unload(name);
	return 0;
}

static int unmount_if_idle(const char *path)
{
	umount(path);
	return 0;
}

static void prepare_fabric(void)
{
	struct topology live = {};

	if (journal_is_empty() || !path_exists(CONFIGFS_ROOT) || configfs_snapshot(&live))
		return;
	fabric_unplug_if_unmanaged(&live);
	network_drain(&live, NULL);
	topology_free(&live);
}

/*
 * Files that are named @kept stay. After a failure the journal stays too, and the next attempt
 * finishes the work.
 */
int undo_all(const char *kept)
{
	int err;

	prepare_fabric();
	err = journal_for_each(CHANGE_SETTING, fabric_restore_setting);
	err |= journal_for_each(CHANGE_MODULE, unload_ipoib);
	err |= journal_for_each(CHANGE_OPENSM, process_kill);
	err |= journal_for_each(CHANGE_GROUP, fabric_remove_group);
	err |= hosts_stop();
	err |= journal_for_each(CHANGE_SYSCTL, neighbours_restore);
	err |= journal_for_each(CHANGE_NETNS, netns_delete);
	err |= journal_for_each(CHANGE_MODULE, unload);
	if (err)
		return fail("end what is named above, then run \"softib down\" again");
	if (journal_has(CHANGE_DEPENDENCY, "mlx5_ib") && connectx_driver_is_needed())
		note("mlx5_ib stays loaded, since it serves a real adapter");
	/* Dependencies twice: an "up" that was killed had not yet recorded their order. */
	return journal_for_each(CHANGE_DISPLACED, ulp_restore) ?:
	       journal_for_each(CHANGE_EXCLUSIVE, hosts_restore_mode) ?:
	       journal_for_each(CHANGE_MOUNT, unmount_if_idle) ?:
	       journal_for_each(CHANGE_DEPENDENCY, unload_if_idle) ?:
	       journal_for_each(CHANGE_DEPENDENCY, unload_if_idle) ?: journal_remove(kept);
}
