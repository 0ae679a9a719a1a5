// SPDX-License-Identifier: GPL-2.0
/*
 * The files that a host sees in place of the machine's. The RDMA libraries find adapters by
 * listing a few folders, so a host gets folders of its own that lead only to its own adapters.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"
#include "os/file.h"
#include "os/netlink.h"
#include "os/netns.h"
#include "os/report.h"

#define NAME_LEN	(NAME_MAX + 1)
#define KERNEL_UEVENTS	1
/* "move", with which the uevent of a rename begins. */
#define MOVE_EVENT	0x6d6f7665

enum folder { FOLDER_DEVICES, FOLDER_VERBS, FOLDER_MAD, FOLDER_DEV, FOLDER_SHM };

/* Each stands over a folder of the machine. */
static const struct {
	const char *own, *machine;
} folders[] = {
	[FOLDER_DEVICES] = { "infiniband", "/sys/class/infiniband" },
	[FOLDER_VERBS] = { "infiniband_verbs", "/sys/class/infiniband_verbs" },
	[FOLDER_MAD] = { "infiniband_mad", "/sys/class/infiniband_mad" },
	[FOLDER_DEV] = { "dev", "/dev/infiniband" },
	[FOLDER_SHM] = { "shm", "/dev/shm" },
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
		/* In exclusive mode the kernel itself lists only the host's devices. */
		if (i == FOLDER_DEVICES && rdma_is_exclusive())
			continue;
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

/*
 * Remembers a new device's parent in sysfs, while this namespace can still see the device. The
 * parent's name passes to another when the device has gone, but its inode number does not.
 */
int host_note_parent(const struct node *node)
{
	const struct member *member = host_of(node);
	char path[PATH_MAX], parent[2 * PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/device", node->device);
	if (!member || rdma_find(node->guid) < 0 || !realpath(path, parent) ||
	    stat(parent, &status))
		return 0;
	sprintf(parent + strlen(parent), " %ju", (uintmax_t)status.st_ino);
	snprintf(path, sizeof(path), HOST_DIR "/%s", member->host, member->device);
	return write_text(path, 0644, parent) ? fail_errno("cannot write %s", path) : 0;
}

/* For the caller to free. NULL while the member has no device. */
static char *find_parent(const struct member *member)
{
	char *inode = read_text(HOST_DIR "/%s", member->host, member->device);
	char *parent = strsep(&inode, " ");
	struct stat status;

	if (parent && !stat(parent, &status) &&
	    (!inode || status.st_ino == strtoull(inode, NULL, 10)))
		return parent;
	free(parent);
	return NULL;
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

static void remove_dangling_links(int parent, const char *name)
{
	DIR *dir = fdopendir(openat(parent, name, O_RDONLY | O_CLOEXEC));
	struct dirent *entry;

	while ((entry = next_entry(dir))) {
		if (faccessat(dirfd(dir), entry->d_name, F_OK, 0))
			unlinkat(dirfd(dir), entry->d_name, 0);
	}
	if (dir)
		closedir(dir);
}

/* Lists the device under @parent by the name that it has now, which its uverbs device tells. */
static int add_name(int host_dir, const char *parent)
{
	char path[PATH_MAX], *name;
	struct dirent *entry;
	int err = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "%s/infiniband_verbs", parent);
	dir = opendir(path);
	entry = next_entry(dir);
	name = entry ? read_text("%s/%s/ibdev", path, entry->d_name) : NULL;
	if (name && add_entry(host_dir, parent, "infiniband", name, name) && errno != EEXIST)
		err = -1;
	free(name);
	if (dir)
		closedir(dir);
	return err;
}

/* Leaves alone the links that are right, which a program may be using. */
static int show_names(int host_dir, const char *host)
{
	int err = 0;

	remove_dangling_links(host_dir, folders[FOLDER_DEVICES].own);
	for (const struct member *member = host_members(); member->device[0] && !err; member++) {
		char *parent = strcmp(member->host, host) ? NULL : find_parent(member);

		err = parent ? add_name(host_dir, parent) : 0;
		free(parent);
	}
	return err;
}

static int open_rename_events(void)
{
	struct sock_filter only_moves[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MOVE_EVENT, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, sizeof(uint32_t)),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	struct sock_fprog filter = { ARRAY_SIZE(only_moves), only_moves };
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	int sock = socket(AF_NETLINK, SOCK_DGRAM, NETLINK_KOBJECT_UEVENT);

	if (setsockopt(sock, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) ||
	    bind(sock, (struct sockaddr *)&address, sizeof(address)))
		return -1;
	return sock;
}

/* The rest of a keeper's life. In shared mode the host's list of devices is ours to keep right. */
void host_follow_renames(const char *host)
{
	int events = rdma_is_exclusive() ? -1 : open_rename_events(), dir = open_host(host);
	char event;

	while (recv(events, &event, sizeof(event), 0) >= 0 || errno == ENOBUFS || errno == EINTR)
		show_names(dir, host);
	for (;;)
		pause();
}

static int add_device(struct view *view, const struct member *member, bool is_new)
{
	char *parent = find_parent(member);
	int err = 0;

	if (parent)
		err = add_class(view, parent, "infiniband_verbs") ?:
		      add_class(view, parent, "infiniband_mad");
	if (parent && !err && is_new && !rdma_is_exclusive())
		err = show_original(member, parent);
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
	for (enum folder folder = FOLDER_VERBS; folder <= FOLDER_DEV; folder++)
		clear_folder(view.dir, folders[folder].own);
	for (const struct member *member = host_members(); member->device[0] && !err; member++) {
		if (member->host_number == changed->host_number)
			err = add_device(&view, member, member == changed);
	}
	if (err || show_names(view.dir, changed->host))
		err = fail_errno("cannot show %s in host %s", node->device, changed->host);
	close(view.dir);
	return err;
}
