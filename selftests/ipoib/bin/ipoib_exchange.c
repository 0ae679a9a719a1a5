// SPDX-License-Identifier: GPL-2.0
/*
 * Sends UDP datagrams from one network namespace to another and checks every
 * byte, and the order, of what arrives. Prints how many did.
 */
#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/random.h"

#define MAX_SIZE	65536
#define SOCKET_BUFFER	(64 << 20)

static const char usage[] =
	"usage: ipoib_exchange [-b] [-l] [-n ROUNDS] [-w MS] FROM TO ADDRESS SIZE...\n"
	"  FROM and TO are NAMESPACE/INTERFACE; ADDRESS may be a group or a broadcast address\n"
	"  -b  send everything before receiving anything\n"
	"  -l  allow loss\n"
	"  -w  how long to wait for a datagram";

struct exchange {
	int sender, receiver;
	struct addrinfo *to;
	char **sizes;
	unsigned int nr_sizes;
	int wait_ms;
	unsigned int next;	/* the lowest number that may still arrive */
	unsigned int arrived;
};

static void set_option(int fd, int level, int name, int value)
{
	if (setsockopt(fd, level, name, &value, sizeof(value)))
		err(2, "socket option %d", name);
}

/* Leaves the process in the namespace. */
static int open_socket(char *where, int family, unsigned int *ifindex)
{
	const char *namespace = strsep(&where, "/");
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "/run/netns/%s", namespace);
	fd = open(path, O_RDONLY);
	if (fd < 0 || !where || setns(fd, CLONE_NEWNET))
		err(2, "%s", path);
	close(fd);

	*ifindex = if_nametoindex(where);
	fd = socket(family, SOCK_DGRAM, 0);
	if (fd < 0 || !*ifindex)
		err(2, "%s", where);
	set_option(fd, SOL_SOCKET, SO_BINDTOIFINDEX, *ifindex);
	set_option(fd, SOL_SOCKET, SO_BROADCAST, 1);
	set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, SOCKET_BUFFER);
	set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, SOCKET_BUFFER);
	return fd;
}

static bool is_group(const struct addrinfo *info)
{
	if (info->ai_family == AF_INET6)
		return IN6_IS_ADDR_MULTICAST(&((struct sockaddr_in6 *)info->ai_addr)->sin6_addr);
	return IN_MULTICAST(ntohl(((struct sockaddr_in *)info->ai_addr)->sin_addr.s_addr));
}

static void open_sockets(struct exchange *x, char *from, char *to, const char *address)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM };
	struct group_req group = {};
	unsigned int ifindex;

	if (getaddrinfo(address, NULL, &hints, &x->to))
		errx(2, "%s is no address", address);
	x->sender = open_socket(from, x->to->ai_family, &ifindex);
	x->receiver = open_socket(to, x->to->ai_family, &group.gr_interface);
	/* Each run has a port of its own, since an earlier run's datagrams may still be queued. */
	if (bind(x->receiver, x->to->ai_addr, x->to->ai_addrlen) ||
	    getsockname(x->receiver, x->to->ai_addr, &x->to->ai_addrlen))
		err(2, "bind");

	memcpy(&group.gr_group, x->to->ai_addr, x->to->ai_addrlen);
	if (is_group(x->to) &&
	    setsockopt(x->receiver, x->to->ai_family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6,
		       MCAST_JOIN_GROUP, &group, sizeof(group)))
		err(2, "join");
}

/* A datagram starts with its number, which decides the rest. Returns the size. */
static size_t compose(const struct exchange *x, unsigned int number, char *data)
{
	size_t size = strtoul(x->sizes[number % x->nr_sizes], NULL, 0);
	uint64_t state = number + 1;

	if (size < sizeof(number) || size > MAX_SIZE)
		errx(2, "size %zu is out of range", size);
	random_fill(&state, data, size);
	memcpy(data, &number, sizeof(number));
	return size;
}

static void send_one(const struct exchange *x, unsigned int number)
{
	static char data[MAX_SIZE];
	size_t size = compose(x, number, data);

	if (sendto(x->sender, data, size, 0, x->to->ai_addr, x->to->ai_addrlen) < 0)
		err(1, "sending %zu bytes", size);
}

/* Returns when datagram @last has arrived, or nothing has for a while. */
static void receive_up_to(struct exchange *x, unsigned int last)
{
	static char data[MAX_SIZE], expected[MAX_SIZE];
	struct pollfd poller = { .fd = x->receiver, .events = POLLIN };
	unsigned int number;
	ssize_t size;

	while (x->next <= last && poll(&poller, 1, x->wait_ms) > 0) {
		size = recv(x->receiver, data, sizeof(data), 0);
		if (size < (ssize_t)sizeof(number))
			err(1, "receiving");
		memcpy(&number, data, sizeof(number));
		if (number < x->next || number > last)
			errx(1, "datagram %u came when %u was due", number, x->next);
		if (size != compose(x, number, expected) || memcmp(data, expected, size))
			errx(1, "datagram %u of %zd bytes is damaged", number, size);
		x->next = number + 1;
		x->arrived++;
	}
}

int main(int argc, char **argv)
{
	struct exchange x = { .wait_ms = 30000 };
	bool burst = false, lossy = false;
	unsigned int i, total = 1;
	int option;

	while ((option = getopt(argc, argv, "bln:w:")) != -1) {
		if (option == 'b')
			burst = true;
		else if (option == 'l')
			lossy = true;
		else if (option == 'n')
			total = atoi(optarg);
		else if (option == 'w')
			x.wait_ms = atoi(optarg);
		else
			errx(2, "%s", usage);
	}
	if (argc - optind < 4)
		errx(2, "%s", usage);
	open_sockets(&x, argv[optind], argv[optind + 1], argv[optind + 2]);
	x.sizes = &argv[optind + 3];
	x.nr_sizes = argc - optind - 3;
	total *= x.nr_sizes;

	for (i = 0; i < total; i++) {
		send_one(&x, i);
		if (burst && i < total - 1)
			continue;
		receive_up_to(&x, i);
		if (!lossy && x.arrived <= i)
			errx(1, "%u of %u arrived; the last had %s bytes", x.arrived, i + 1,
			     x.sizes[i % x.nr_sizes]);
	}
	printf("%u\n", x.arrived);
	return 0;
}
