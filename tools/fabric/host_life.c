// SPDX-License-Identifier: GPL-2.0
/* Starts the hosts and the Ethernet between them, and ends them with all their processes. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"
#include "os/file.h"
#include "os/neighbours.h"
#include "os/netlink.h"
#include "os/netns.h"
#include "os/process.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/attach.h"

/* It holds the bridge, and nothing else. */
#define SWITCH_NETNS	"softib-ethernet"
#define BRIDGE		"br0"
#define MODE_SECONDS	20

static bool has_rdma_devices(void)
{
	DIR *dir = opendir("/sys/class/infiniband");
	bool found = next_entry(dir);

	if (dir)
		closedir(dir);
	return found;
}

/* In shared mode the core copies each device into each namespace, which takes square memory. */
static int prefer_exclusive_mode(void)
{
	if (rdma_is_exclusive() || has_rdma_devices())
		return 0;
	if (journal_add(CHANGE_EXCLUSIVE, "netns"))
		return -1;
	/* It fails if the machine has other network namespaces. */
	rdma_set_shared(false);
	return 0;
}

static enum wait_result probe_shared(void *unused)
{
	return rdma_is_exclusive() && rdma_set_shared(true) ? WAIT_PENDING : WAIT_DONE;
}

/* The kernel takes a while to dispose of the hosts' namespaces. */
int hosts_restore_mode(const char *unused)
{
	if (wait_until(probe_shared, NULL, MODE_SECONDS) != WAIT_DONE)
		note("warning: with other network namespaces, RDMA devices stay exclusive.\n"
		     "When those are gone, run \"rdma system set netns shared\".");
	return 0;
}

static void put_name(FILE *out, uint32_t address, const char *host, const char *suffix)
{
	fprintf(out, "%s %s%s\n", inet_ntoa((struct in_addr){ htonl(address) }), host, suffix);
}

/* The hosts' own /etc/hosts starts with their names, and goes on as the machine's. */
static int write_tables(const struct member *members, unsigned int count)
{
	FILE *table = fopen(HOSTS_TABLE, "we"), *names = table ? fopen(HOSTS_NAMES, "we") : NULL;
	char *others = read_text("/etc/hosts");

	for (const struct member *member = members; names && member < members + count; member++) {
		fprintf(table, "%s %s %u %u\n", member->device, member->host, member->host_number,
			member->slot);
		if (member->slot)
			continue;
		put_name(names, host_ethernet_address(member), member->host, "");
		put_name(names, host_ipoib_address(member), member->host, HOST_IB_SUFFIX);
	}
	if (names)
		fprintf(names, "%s\n", others ?: "127.0.0.1 localhost");
	free(others);
	return !names || fclose(table) || fclose(names) ? fail_errno("cannot write " HOSTS_DIR) : 0;
}

static int make_folder(const struct member *members, unsigned int count)
{
	char program[PATH_MAX];

	if (mkdir(HOSTS_DIR, 0755) || mount("softib", HOSTS_DIR, "tmpfs", MS_NOSUID, "mode=755") ||
	    mkdir(HOSTS_BIN, 0755) || !realpath("/proc/self/exe", program) ||
	    symlink(program, HOSTS_BIN "/ssh"))
		return fail_errno("cannot prepare " HOSTS_DIR);
	return write_tables(members, count);
}

/* Each IPv6 address that came up would be announced to every other host. */
static void turn_ipv6_off(const char *interface)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/sys/net/ipv6/conf/%s/disable_ipv6", interface);
	write_text(path, 0, "1");
}

static int make_switch(void)
{
	int err = 0;

	if (netns_create(SWITCH_NETNS))
		return -1;
	if (netns_enter(netns_open(SWITCH_NETNS)))
		return fail_errno("cannot enter network namespace " SWITCH_NETNS);
	turn_ipv6_off("default");
	if (link_add_bridge(BRIDGE) || link_set_up(if_nametoindex(BRIDGE)))
		err = fail_errno("cannot make the hosts' Ethernet bridge");
	return netns_leave() ?: err;
}

/* From inside the host's new namespace, to which it returns. */
static int plug_ethernet(const struct member *member)
{
	struct in_addr address = { htonl(host_ethernet_address(member)) };
	int own = open("/proc/self/ns/net", O_RDONLY);
	char port[IFNAMSIZ];

	snprintf(port, sizeof(port), "port%u", member->host_number);
	if (setns(netns_open(SWITCH_NETNS), CLONE_NEWNET))
		return -1;
	/* When a host restarts, its old namespace may still be there. */
	if (if_nametoindex(port))
		link_delete(if_nametoindex(port));
	if (link_add_veth(port, if_nametoindex(BRIDGE), "eth0", own) ||
	    link_set_up(if_nametoindex(port)) || setns(own, CLONE_NEWNET))
		return -1;
	turn_ipv6_off("eth0");
	return link_set_up(if_nametoindex("lo")) ?:
	       link_add_address(if_nametoindex("eth0"), address, HOST_PREFIX_LEN) ?:
	       link_set_up(if_nametoindex("eth0"));
}

/* As for OpenSM, the child writes its own journal entry. It tells @ready once all is set up. */
static _Noreturn void become_keeper(const struct member *member, int ready)
{
	char identity[IDENTITY_MAX], path[PATH_MAX];

	if (unshare(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC))
		_exit(fail_errno("cannot make the namespaces of host %s", member->host));
	process_identify(getpid(), identity);
	snprintf(path, sizeof(path), HOST_KEEPER, member->host);
	if (journal_add(CHANGE_HOST, "%s", identity))
		_exit(EXIT_FAILURE);
	if (write_text(path, 0644, identity) || sethostname(member->host, strlen(member->host)) ||
	    plug_ethernet(member) || host_mount_view(member->host) || chdir("/"))
		_exit(fail_errno("cannot set up host %s", member->host));
	prctl(PR_SET_NAME, "softib-host");
	if (write(ready, "", 1) != 1 || process_detach(open("/dev/null", O_WRONLY)))
		_exit(EXIT_FAILURE);
	host_follow_renames(member->host);
}

static int start_host(const struct member *member)
{
	int ends[2];
	char ready;
	pid_t pid;

	if (pipe(ends))
		return fail_errno("cannot start host %s", member->host);
	pid = fork();
	if (!pid)
		become_keeper(member, ends[1]);
	if (pid < 0)
		fail_errno("cannot start host %s", member->host);
	close(ends[1]);
	pid = read(ends[0], &ready, 1);
	close(ends[0]);
	return pid == 1 ? 0 : -1;
}

/* Before any of our devices exists. */
int hosts_start(const struct member *members, unsigned int count)
{
	mode_t mask = umask(022);
	unsigned int firsts = 0;
	int err;

	/* Each host has one first HCA, and an Ethernet interface beside those of its HCAs. */
	for (unsigned int i = 0; i < count; i++)
		firsts += !members[i].slot;
	err = prefer_exclusive_mode() ?: neighbours_make_room(count + firsts, firsts) ?:
	      make_folder(members, count) ?: make_switch();
	for (unsigned int i = 0; i < count && !err; i++) {
		if (!members[i].slot)
			err = check_interrupt() ?: host_prepare_view(members[i].host) ?:
			      start_host(&members[i]);
	}
	umask(mask);
	return err;
}

/* The hosts' UTS namespaces. Holding them open keeps their numbers from passing to others. */
static ino_t hosts[ATTACH_MAX_HCAS];
static unsigned int num_hosts;

static int note_namespace(const char *identity)
{
	int pidfd = process_open(identity), fd;
	char path[PATH_MAX];
	struct stat status;

	if (pidfd < 0)
		return 0;
	close(pidfd);
	snprintf(path, sizeof(path), "/proc/%d/ns/uts", atoi(identity));
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && !fstat(fd, &status) && num_hosts < ARRAY_SIZE(hosts))
		hosts[num_hosts++] = status.st_ino;
	return 0;
}

static bool shares_a_keepers_name(const char *pid)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%s/ns/uts", pid);
	if (stat(path, &status))
		return false;
	for (unsigned int i = 0; i < num_hosts; i++) {
		if (hosts[i] == status.st_ino)
			return true;
	}
	return false;
}

/* This works without the keeper. With @only, a host's folder of devices, no other host counts. */
static bool sees_a_hosts_devices(const char *pid, const struct stat *only)
{
	struct stat status, folder, outside;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%s/root/dev/infiniband", pid);
	if (stat(path, &status) || stat(HOSTS_DIR, &folder) || stat(RUN_DIR, &outside))
		return false;
	return folder.st_dev != outside.st_dev && status.st_dev == folder.st_dev &&
	       (!only || status.st_ino == only->st_ino);
}

/* Returns how many there were, or -1. */
static int kill_once(const struct stat *only)
{
	DIR *dir = opendir("/proc");
	struct dirent *entry;
	int count = 0;

	while (count >= 0 && (entry = next_entry(dir))) {
		int pidfd = syscall(SYS_pidfd_open, atoi(entry->d_name), 0);

		if (pidfd < 0)
			continue;
		if (!shares_a_keepers_name(entry->d_name) &&
		    !sees_a_hosts_devices(entry->d_name, only))
			close(pidfd);
		else if (process_kill_fd(pidfd))
			count = fail_errno("cannot stop process %s", entry->d_name);
		else
			count++;
	}
	if (dir)
		closedir(dir);
	return count;
}

/* Repeats until no process has forked meanwhile. */
static int kill_processes(const struct stat *only)
{
	int count;

	do {
		count = kill_once(only);
	} while (count > 0);
	return count;
}

/* For a host that has lost its keeper. Its HCAs must be off. */
int host_restart(const struct member *member)
{
	char path[PATH_MAX];
	struct stat devices;

	snprintf(path, sizeof(path), HOST_DIR "/dev", member->host);
	if (stat(path, &devices))
		return fail_errno("cannot find %s", path);
	return kill_processes(&devices) ?: start_host(member);
}

int hosts_stop(void)
{
	if (!path_exists(HOSTS_DIR))
		return 0;
	if (journal_for_each(CHANGE_HOST, note_namespace) || kill_processes(NULL))
		return -1;
	umount2(HOSTS_DIR, MNT_DETACH);
	return 0;
}
