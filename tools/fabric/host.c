// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host.h"
#include "os/file.h"
#include "os/process.h"
#include "os/report.h"
#include "topology/attach.h"
#include "topology/name.h"
#include "topology/scan.h"

/* The name under which @node was attached. Its host and namespace know it by that. */
struct device_name first_name(const struct node *node)
{
	struct device_name name;

	if (node->attached == NOT_ATTACHED)
		strcpy(name.text, node->device);
	else
		snprintf(name.text, sizeof(name.text), DEVICE_PREFIX "%d", node->attached);
	return name;
}

const struct member *host_members(void)
{
	static struct member members[ATTACH_MAX_HCAS + 1];
	FILE *table = members->device[0] ? NULL : fopen(HOSTS_TABLE, "re");

	for (struct member *at = members; table && at < members + ATTACH_MAX_HCAS; at++) {
		if (fscanf(table, "%63s %60s %u %u", at->device, at->host, &at->host_number,
			   &at->slot) != 4)
			break;
	}
	if (table)
		fclose(table);
	return members;
}

/* NULL if it is in none. */
const struct member *host_of(const struct node *node)
{
	struct device_name name = first_name(node);

	for (const struct member *member = host_members(); member->device[0]; member++) {
		if (!strcmp(member->device, name.text))
			return member;
	}
	return NULL;
}

/* By any of its names and addresses. */
const struct member *host_find(const char *name)
{
	uint32_t address = ntohl(inet_addr(name));

	for (const struct member *member = host_members(); member->device[0]; member++) {
		const char *rest = name;

		if (scan_literal(&rest, member->host) && (!*rest || !strcmp(rest, HOST_IB_SUFFIX)))
			return member;
		if (address == host_ethernet_address(member) ||
		    address == host_ipoib_address(member))
			return member;
	}
	return NULL;
}

bool host_runs(const struct member *member)
{
	char *identity = read_text(HOST_KEEPER, member->host);
	bool runs = identity && process_runs(identity);

	free(identity);
	return runs;
}

int host_check(const struct member *member)
{
	if (host_runs(member))
		return 0;
	return fail("host %s is down, since its process softib-host was killed.\n"
		    "\"softib node %s on\" restarts it.", member->host, member->device);
}

static int open_keeper(const struct member *member, pid_t *pid)
{
	char *identity = read_text(HOST_KEEPER, member->host);
	int pidfd = identity ? process_open(identity) : -1;

	*pid = identity ? atoi(identity) : 0;
	free(identity);
	return pidfd;
}

int host_open_netns(const struct member *member)
{
	char path[PATH_MAX];
	pid_t pid;
	int pidfd = open_keeper(member, &pid);

	if (pidfd < 0)
		return -1;
	close(pidfd);
	snprintf(path, sizeof(path), "/proc/%d/ns/net", pid);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* @namespaces is CLONE_NEW* bits. Entering the mounts moves the process to their root folder. */
int host_enter(const struct member *member, int namespaces)
{
	pid_t pid;
	int pidfd = open_keeper(member, &pid), err;

	if (pidfd < 0)
		return -1;
	err = setns(pidfd, namespaces);
	close_keeping_errno(pidfd);
	return err;
}
