// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "configfs.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/report.h"
#include "topology/snapshot.h"

#define CONFIGFS_MAGIC	0x62656570
#define SNAPSHOT	CONFIGFS_ROOT "/topology"
#define SNAPSHOT_TRIES	20
/* A line "N GUID" for each node that was attached as softibN. The user may rename its device. */
#define DEVICES		RUN_DIR "/devices"
#define VALUE_MAX	1024
/* The kernel knows errors only by names such as -EADDRINUSE. */
#define ERRNO_SYMBOL	": -E"

bool configfs_is_mounted(void)
{
	struct statfs status;

	return !statfs(CONFIGFS_MOUNT, &status) && status.f_type == CONFIGFS_MAGIC;
}

int configfs_mount(void)
{
	/* systemd mounts it too, as soon as the module appears. */
	if (mount("configfs", CONFIGFS_MOUNT, "configfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) &&
	    errno != EBUSY)
		return fail_errno("cannot mount configfs on " CONFIGFS_MOUNT);
	return 0;
}

int configfs_remember_device(const struct node *node)
{
	int fd = open(DEVICES, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644), err = 0;

	if (fd < 0 || dprintf(fd, "%d %#" PRIx64 "\n", node->attached, node->guid) < 0)
		err = fail_errno("cannot write " DEVICES);
	close(fd);
	return err;
}

static void recall_devices(const struct topology *topo)
{
	char *text = read_text(DEVICES);

	for_each_node(node, topo) {
		for (char *at = text; at && node->device[0]; at = strchr(at, '\n')) {
			int number = strtol(at + (*at == '\n'), &at, 10);

			if (strtoull(at, &at, 0) == node->guid)
				node->attached = number;
		}
	}
	free(text);
}

/* Fills an empty @topo with the running fabric. */
int configfs_snapshot(struct topology *topo)
{
	struct file_diag report = file_diag(SNAPSHOT);
	int tries = SNAPSHOT_TRIES, err;
	char *text;

	if (!path_exists("/sys/module/softib"))
		return fail("no fabric is up; start one with \"softib up\"");
	if (!configfs_is_mounted())
		return fail("configfs is not mounted; run \"mount -t configfs none %s\"",
			    CONFIGFS_MOUNT);
	do {
		text = read_text(SNAPSHOT);
	} while (!text && errno == EAGAIN && --tries);
	if (!text)
		return fail_errno("cannot read " SNAPSHOT);
	err = snapshot_parse(topo, text, &report.diag);
	free(text);
	recall_devices(topo);
	return err;
}

/* Reports a write or mkdir that has just failed, in the module's own words. Returns -1. */
int configfs_refused(const char *what)
{
	int cause = errno;
	char *reason = NULL, *symbol;

	/* These come from configfs itself, and then the module's last reason is an older one. */
	if (cause != ENOMEM && cause != EACCES && cause != EROFS)
		reason = read_text(CONFIGFS_ROOT "/error");
	symbol = reason ? strstr(reason, ERRNO_SYMBOL) : NULL;
	errno = cause;
	if (symbol)
		fail_errno("%s: %.*s", what, (int)(symbol - reason), reason);
	else if (reason && *reason)
		fail("%s: %s", what, reason);
	else
		fail_errno("%s", what);
	free(reason);
	return -1;
}

int configfs_open_node(const struct node *node)
{
	char path[PATH_MAX];
	int dir;

	snprintf(path, sizeof(path), CONFIGFS_ROOT "/%s/%s", node->group, node->name);
	dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return dir < 0 ? fail_errno("cannot open %s", path) : dir;
}

/* Prints nothing: follow a failure with configfs_refused(). */
int configfs_write(int dir, const char *attribute, const char *format, ...)
{
	char value[VALUE_MAX];
	int fd, len, err;
	va_list args;

	va_start(args, format);
	len = vsnprintf(value, sizeof(value), format, args);
	va_end(args);
	if (len >= VALUE_MAX) {
		errno = E2BIG;
		return -1;
	}
	value[len++] = '\n';
	fd = openat(dir, attribute, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	err = write_all(fd, value, len);
	close_keeping_errno(fd);
	return err;
}

static __printf(4, 0) int write_value(int dir, const char *name, const char *attribute,
				      const char *format, va_list args)
{
	char value[VALUE_MAX + 1];

	vsnprintf(value, sizeof(value), format, args);
	return configfs_write(dir, attribute, "%s", value) ? configfs_refused(name) : 0;
}

int configfs_set_node(const struct node *node, const char *attribute, const char *format, ...)
{
	int dir = configfs_open_node(node), err;
	va_list args;

	if (dir < 0)
		return -1;
	va_start(args, format);
	err = write_value(dir, node->name, attribute, format, args);
	va_end(args);
	close(dir);
	return err;
}

int configfs_open_port(struct port_handle *handle, const struct port *port)
{
	handle->node = configfs_open_node(port->node);
	if (handle->node < 0)
		return -1;
	/* Another command would remove the directory under us. Only root can open this file. */
	handle->lock = openat(handle->node, "connect", O_WRONLY | O_CLOEXEC);
	flock(handle->lock, LOCK_EX);
	snprintf(handle->name, sizeof(handle->name), "%u", port->number);
	handle->created = !mkdirat(handle->node, handle->name, 0755);
	handle->dir = -1;
	if (handle->created || errno == EEXIST)
		handle->dir = openat(handle->node, handle->name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (handle->dir >= 0)
		return 0;
	fail_errno("cannot open port %u of \"%s\" in configfs", port->number, port->node->id);
	configfs_close_port(handle);
	return -1;
}

void configfs_close_port(struct port_handle *handle)
{
	if (handle->dir >= 0)
		close(handle->dir);
	if (handle->created)
		unlinkat(handle->node, handle->name, AT_REMOVEDIR);
	close(handle->lock);
	close(handle->node);
}

int configfs_set_port(const struct port *port, const char *attribute, const char *format, ...)
{
	struct port_handle handle;
	va_list args;
	int err;

	if (configfs_open_port(&handle, port))
		return -1;
	va_start(args, format);
	err = write_value(handle.dir, attribute, attribute, format, args);
	va_end(args);
	configfs_close_port(&handle);
	return err;
}
