// SPDX-License-Identifier: GPL-2.0
/*
 * The files that a host sees in place of the machine's. The RDMA libraries find adapters by
 * listing a few folders, so a host gets folders of its own that lead only to its own adapters.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"
#include "os/file.h"
#include "os/netns.h"
#include "os/report.h"

#define NAME_LEN	(NAME_MAX + 1)

/* Each stands over a folder of the machine. All but the last list devices. */
static const struct {
	const char *own, *machine;
} folders[] = {
	{ "infiniband", "/sys/class/infiniband" },
	{ "infiniband_verbs", "/sys/class/infiniband_verbs" },
	{ "infiniband_mad", "/sys/class/infiniband_mad" },
	{ "dev", "/dev/infiniband" },
	{ "shm", "/dev/shm" },
};

/* A host's folder, while it is being filled. */
struct view {
	int dir;
	unsigned int ports;
};

static int open_host(const char *host)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), HOST_DIR, host);
	mkdir(path, 0755);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int copy_version(int dir, const char *class)
{
	char path[PATH_MAX], *version = read_text("/sys/class/%s/abi_version", class);
	int fd, err;

	snprintf(path, sizeof(path), "%s/abi_version", class);
	fd = version ? openat(dir, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0444) : -1;
	err = fd < 0 || dprintf(fd, "%s\n", version) < 0 ? -1 : 0;
	close_keeping_errno(fd);
	free(version);
	return err;
}

/* Makes dev/NAME for the device whose folder in sysfs is @sysfs. The modes are rdma-core's. */
static int add_node(int dir, const char *name, const char *sysfs)
{
	char path[PATH_MAX], *number = read_text("%s/dev", sysfs);
	mode_t mode = strstr(name, "umad") || strstr(name, "issm") ? 0600 : 0666;
	unsigned int major, minor;
	bool found = number && sscanf(number, "%u:%u", &major, &minor) == 2;

	free(number);
	snprintf(path, sizeof(path), "dev/%s", name);
	if (!found)
		return 0;
	return mknodat(dir, path, S_IFCHR, makedev(major, minor)) ?: fchmodat(dir, path, mode, 0);
}

int host_prepare_view(const char *host)
{
	int dir = open_host(host), err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		err = err ?: mkdirat(dir, folders[i].own, 0755);
	if (err || fchmodat(dir, "shm", 01777, 0) || copy_version(dir, "infiniband_verbs") ||
	    copy_version(dir, "infiniband_mad") ||
	    add_node(dir, "rdma_cm", "/sys/class/misc/rdma_cm"))
		err = fail_errno("cannot prepare the files of host %s", host);
	close(dir);
	return err;
}

static int bind_mount(const char *from, const char *to)
{
	return mount(from, to, NULL, MS_BIND, NULL);
}

/* In the host's keeper. Prints nothing. */
int host_mount_view(const char *host)
{
	char path[PATH_MAX];

	/* devtmpfs leaves alone a folder that it did not make, and so our mount on it. */
	if (netns_remount_sys() || (mkdir("/dev/infiniband", 0755) && errno != EEXIST))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		snprintf(path, sizeof(path), HOST_DIR "/%s", host, folders[i].own);
		if (bind_mount(path, folders[i].machine))
			return -1;
	}
	/* The journal's commands work on the machine's own namespaces. */
	return bind_mount(HOSTS_NAMES, "/etc/hosts") ||
	       (bind_mount(HOSTS_BIN "/ssh", "/usr/bin/ssh") && errno != ENOENT) ||
	       bind_mount(JOURNAL, JOURNAL) ||
	       mount(NULL, JOURNAL, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL) ? -1 : 0;
}

/* Remembers a new device's parent in sysfs, while this namespace can still see the device. */
int host_note_parent(const struct node *node)
{
	const struct member *member = host_of(node);
	char path[PATH_MAX], parent[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/device", node->device);
	if (!member || !realpath(path, parent))
		return 0;
	snprintf(path, sizeof(path), HOST_DIR "/%s", member->host, member->device);
	return write_text(path, 0644, parent) ? fail_errno("cannot write %s", path) : 0;
}

static void clear_folder(int parent, const char *name)
{
	DIR *dir = fdopendir(openat(parent, name, O_RDONLY | O_CLOEXEC));
	struct dirent *entry;

	while ((entry = next_entry(dir))) {
		if (strcmp(entry->d_name, "abi_version") && strcmp(entry->d_name, "rdma_cm"))
			unlinkat(dirfd(dir), entry->d_name, 0);
	}
	if (dir)
		closedir(dir);
}

/* Lists PARENT/CLASS/ENTRY in the host's folder for @class, as @name. */
static int add_entry(int dir, const char *parent, const char *class, const char *entry,
		     const char *name)
{
	char target[PATH_MAX], link[PATH_MAX];

	snprintf(target, sizeof(target), "%s/%s/%s", parent, class, entry);
	snprintf(link, sizeof(link), "%s/%s", class, name);
	return symlinkat(target, dir, link) ?: add_node(dir, name, target);
}

/* libibumad opens only the first 64, so each host counts its own from 0. */
static int add_class(struct view *view, const char *parent, const char *class)
{
	char path[PATH_MAX], name[NAME_LEN];
	struct dirent **entries;
	unsigned int counts[2] = { view->ports, view->ports };
	int count, err = 0;

	snprintf(path, sizeof(path), "%s/%s", parent, class);
	count = scandir(path, &entries, NULL, versionsort);
	for (int i = 0; i < count; free(entries[i++])) {
		const char *entry = entries[i]->d_name;

		if (strcmp(class, "infiniband_mad"))
			strcpy(name, entry);
		else if (*entry != '.')
			sprintf(name, "%.4s%u", entry, counts[*entry == 'u']++);
		if (*entry != '.' && !err)
			err = add_entry(view->dir, parent, class, entry, name);
	}
	if (count >= 0)
		free(entries);
	view->ports = counts[1];
	return err;
}

/* In shared mode a namespace has only a copy of each device, without counters. */
static int show_original(const struct member *member, const char *parent)
{
	char path[PATH_MAX];
	int tree, status;
	pid_t pid;

	snprintf(path, sizeof(path), "%s/infiniband", parent);
	pid = fork();
	if (!pid) {
		tree = open_tree(AT_FDCWD, path, OPEN_TREE_CLONE);
		_exit(tree < 0 || host_enter(member, CLONE_NEWNS) ||
		      move_mount(tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH) ? errno : 0);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		return -1;
	errno = WEXITSTATUS(status);
	return status ? -1 : 0;
}

/* A parent's name passes to another when its device has gone. */
static bool still_owns(const char *parent, const char *device)
{
	char path[PATH_MAX], *owner = NULL;
	struct dirent *entry;
	bool owns;
	DIR *dir;

	snprintf(path, sizeof(path), "%s/infiniband_verbs", parent);
	dir = opendir(path);
	entry = next_entry(dir);
	if (entry)
		owner = read_text("%s/%s/ibdev", path, entry->d_name);
	owns = owner && !strcmp(owner, device);
	free(owner);
	if (dir)
		closedir(dir);
	return owns;
}

static int add_device(struct view *view, const struct member *member, bool is_new)
{
	char *parent = read_text(HOST_DIR "/%s", member->host, member->device);
	int err = 0;

	if (parent && still_owns(parent, member->device))
		err = add_entry(view->dir, parent, "infiniband", member->device, member->device) ?:
		      add_class(view, parent, "infiniband_verbs") ?:
		      add_class(view, parent, "infiniband_mad") ?:
		      (is_new && !rdma_is_exclusive() ? show_original(member, parent) : 0);
	free(parent);
	return err;
}

/* Brings the view of @node's host up to date, after its device has come or gone. */
int host_show_devices(const struct node *node)
{
	const struct member *changed = host_of(node);
	struct view view = {};
	int err = 0;

	if (!changed)
		return 0;
	view.dir = open_host(changed->host);
	for (size_t i = 0; i < ARRAY_SIZE(folders) - 1; i++)
		clear_folder(view.dir, folders[i].own);
	for (const struct member *member = host_members(); member->device[0] && !err; member++) {
		if (member->host_number == changed->host_number)
			err = add_device(&view, member, member == changed);
	}
	if (err)
		fail_errno("cannot show %s in host %s", node->device, changed->host);
	close(view.dir);
	return err;
}
