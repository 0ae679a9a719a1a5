// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"
#include "journal.h"
#include "netns.h"
#include "report.h"

#define NETNS_DIR	"/run/netns"
#define CURRENT_NETNS	"/proc/self/ns/net"

/* The namespace in which the program started. */
static int home = -1;

static int remember_home(void)
{
	if (home < 0)
		home = open(CURRENT_NETNS, O_RDONLY | O_CLOEXEC);
	return home < 0 ? -1 : 0;
}

/* Prints nothing. */
int netns_open(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), NETNS_DIR "/%s", name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Takes a descriptor, or the -1 of a failure to get one, and closes it. Prints nothing. */
int netns_enter(int fd)
{
	int err;

	if (fd < 0)
		return -1;
	err = remember_home() ?: setns(fd, CLONE_NEWNET);
	close_keeping_errno(fd);
	return err;
}

int netns_leave(void)
{
	return setns(home, CLONE_NEWNET) ? fail_errno("cannot leave a network namespace") : 0;
}

static int compare_inodes(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(ino_t));
}

/* Calls @visit in each namespace that has a name or a process. */
void netns_for_each(void (*visit)(void *context), void *context)
{
	glob_t paths = {};
	ino_t *seen;
	size_t count = 0;

	glob("{" NETNS_DIR "/*,/proc/[0-9]*/ns/net}", GLOB_BRACE | GLOB_NOSORT, NULL, &paths);
	seen = calloc(paths.gl_pathc, sizeof(*seen));
	for (size_t i = 0; seen && i < paths.gl_pathc; i++) {
		size_t known = count;
		struct stat status;

		if (stat(paths.gl_pathv[i], &status))
			continue;
		lsearch(&status.st_ino, seen, &count, sizeof(*seen), compare_inodes);
		if (count == known || netns_enter(open(paths.gl_pathv[i], O_RDONLY | O_CLOEXEC)))
			continue;
		visit(context);
		netns_leave();
	}
	free(seen);
	globfree(&paths);
}

/*
 * ip(8) makes the directory a shared mount at its first use. Were that to happen after ours are
 * in it, it would mount them all a second time, and they could no longer be deleted.
 */
static int share_directory(void)
{
	if (mkdir(NETNS_DIR, 0755) && errno != EEXIST)
		return -1;
	if (!mount(NULL, NETNS_DIR, NULL, MS_SHARED | MS_REC, NULL))
		return 0;
	return mount(NETNS_DIR, NETNS_DIR, NULL, MS_BIND | MS_REC, NULL) ?:
	       mount(NULL, NETNS_DIR, NULL, MS_SHARED | MS_REC, NULL);
}

int netns_create(const char *name)
{
	char path[PATH_MAX];
	int err = 0;

	if (path_exists(NETNS_DIR "/%s", name))
		return fail("network namespace %s exists; remove it with \"ip netns delete %s\"",
			    name, name);
	if (journal_add(CHANGE_NETNS, "%s", name))
		return -1;
	snprintf(path, sizeof(path), NETNS_DIR "/%s", name);
	if (share_directory() || mknod(path, S_IFREG, 0) || remember_home() ||
	    unshare(CLONE_NEWNET))
		return fail_errno("cannot create network namespace %s", name);
	if (mount(CURRENT_NETNS, path, NULL, MS_BIND, NULL))
		err = fail_errno("cannot mount %s", path);
	return netns_leave() ?: err;
}

int netns_delete(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), NETNS_DIR "/%s", name);
	umount2(path, MNT_DETACH);
	return unlink(path) && errno != ENOENT ? fail_errno("cannot remove %s", path) : 0;
}

/*
 * Gives the process mounts of its own, which follow the machine's, and a /sys that shows its
 * present network namespace. Prints nothing.
 */
int netns_remount_sys(void)
{
	static const char *const kept[] = {
		"/sys/fs/cgroup", "/sys/kernel/config", "/sys/kernel/debug", "/sys/kernel/tracing",
	};
	int trees[ARRAY_SIZE(kept)];

	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_SLAVE | MS_REC, NULL))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		trees[i] = open_tree(AT_FDCWD, kept[i],
				     OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
	if (umount2("/sys", MNT_DETACH) ||
	    mount("sysfs", "/sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		if (trees[i] >= 0 &&
		    move_mount(trees[i], "", AT_FDCWD, kept[i], MOVE_MOUNT_F_EMPTY_PATH))
			return -1;
	}
	return 0;
}

/* Whether each RDMA device is in one namespace, and not in all. */
bool rdma_is_exclusive(void)
{
	char *shared = read_text("/sys/module/ib_core/parameters/netns_mode");
	bool exclusive = shared && *shared == 'N';

	free(shared);
	return exclusive;
}
