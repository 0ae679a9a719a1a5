/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Running hosts. A process, the keeper, holds each one's namespaces, so that their cost does
 * not grow with the number of hosts, as that of namespaces kept by mounts would.
 */
#ifndef SOFTIB_FABRIC_HOST_H
#define SOFTIB_FABRIC_HOST_H

#include <sched.h>

#include "os/journal.h"
#include "topology/host.h"

/* A file system of its own: the table of members, and a folder for each host. */
#define HOSTS_DIR	RUN_DIR "/hosts"
#define HOSTS_TABLE	HOSTS_DIR "/table"
#define HOSTS_BIN	HOSTS_DIR "/bin"
#define HOSTS_NAMES	HOSTS_DIR "/names"
#define HOST_DIR	HOSTS_DIR "/%s.host"
#define HOST_KEEPER	HOST_DIR "/keeper"

#define HOST_NAMESPACES	(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWNS | CLONE_NEWIPC)

/* Host H has eth0 at 10.255.0.(H + 1), and ibN at 10.0.N.(H + 1). */
#define HOST_PREFIX_LEN	24

static inline uint32_t host_ethernet_address(const struct member *member)
{
	return 0x0aff0001 + member->host_number;
}

static inline uint32_t host_ipoib_address(const struct member *member)
{
	return 0x0a000001 + (member->slot << 8) + member->host_number;
}

struct device_name {
	char text[DEVICE_NAME_MAX + 1];
};

/* host.c. Those that give a descriptor or enter print nothing. */
struct device_name first_name(const struct node *node);
const struct member *host_members(void);	/* ends with one that has no device */
const struct member *host_of(const struct node *node);
const struct member *host_find(const char *name);
bool host_runs(const struct member *member);
int host_check(const struct member *member);
int host_open_netns(const struct member *member);
int host_enter(const struct member *member, int namespaces);

/* host_life.c */
int hosts_start(const struct member *members, unsigned int count);
int host_restart(const struct member *member);
int hosts_stop(void);
int hosts_restore_mode(const char *unused);

/* host_view.c */
int host_prepare_view(const char *host);
int host_mount_view(const char *host);
_Noreturn void host_follow_renames(const char *host);
int host_note_parent(const struct node *node);
int host_show_devices(const struct node *node);

#endif
