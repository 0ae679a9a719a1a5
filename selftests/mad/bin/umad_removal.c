// SPDX-License-Identifier: GPL-2.0
/*
 * umad_removal DEVICE PEER COMMAND
 * Runs COMMAND, which removes DEVICE, while that has every kind of umad user, and checks that
 * each of them gets an error. Prints the milliseconds that COMMAND took.
 */
#include <err.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "mad/lib/umad.h"

#define LENGTH	200000
#define PAGE	getpagesize()

struct user {
	const char *name;
	int (*run)(void);	/* returns the errno that ended it */
	int expected;
	bool blocks;
	pthread_t thread;
	volatile pid_t id;
	int result;
};

static int idle, busy, remote, own_lid, peer_lid;
static char *issm, *absent_page;

static int read_forever(int fd)
{
	char *buffer = malloc(UMAD_HEADER + LENGTH);

	while (read(fd, buffer, UMAD_HEADER + LENGTH) > 0)
		;
	return errno;
}

static int blocked_reader(void)
{
	return read_forever(idle);
}

static int busy_reader(void)
{
	return read_forever(busy);
}

static int poller(void)
{
	struct pollfd file = { .fd = idle, .events = POLLIN };

	return poll(&file, 1, -1) == 1 && file.revents == POLLERR ? EIO : 0;
}

static int issm_waiter(void)
{
	return open(issm, O_RDWR) < 0 ? errno : 0;
}

static int busy_writer(void)
{
	struct message *message = new_message(CLASS_VENDOR, METHOD_SET, 0, peer_lid, LENGTH);
	int error;

	message->hdr.timeout_ms = PATIENCE_MS;
	for (uint32_t tid = 0; ; tid++) {
		message->tid = htobe64(tid);
		error = send_message(busy, message, LENGTH);
		if (error)
			return error;
		usleep(50000 * (tid + 1));
	}
}

static int stuck_writer(void)
{
	return send_message(busy, (void *)absent_page - PAGE, PAGE);
}

static struct user users[] = {
	{ "blocked reader", blocked_reader, EIO, true },
	{ "poller", poller, EIO, true },
	{ "issm waiter", issm_waiter, ENXIO, true },
	{ "busy reader", busy_reader, EIO },
	{ "busy writer", busy_writer, EIO },
};

static struct user stuck = { "writer in a page fault", stuck_writer, EIO };

static void *run_user(void *argument)
{
	struct user *user = argument;

	user->id = gettid();
	user->result = user->run();
	return NULL;
}

static bool is_asleep(pid_t id)
{
	char path[64], state = 0;
	FILE *file;

	sprintf(path, "/proc/self/task/%d/stat", id);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
		errx(1, "a user ended before the removal");
	fclose(file);
	return state == 'S';
}

static void start_user(struct user *user)
{
	pthread_create(&user->thread, NULL, run_user, user);
	while (!user->id || (user->blocks && !is_asleep(user->id)))
		usleep(1000);
}

static void join_user(struct user *user)
{
	pthread_join(user->thread, NULL);
	if (user->result != user->expected)
		errx(1, "%s: %s", user->name, strerror(user->result));
}

/* Returns the file that keeps the writer stuck, or -1 on a kernel without userfaultfd. */
static int start_stuck_writer(void)
{
	int faults = syscall(SYS_userfaultfd, O_CLOEXEC);
	struct uffdio_register range = { .range.len = PAGE, .mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };
	struct uffd_msg event;

	if (faults < 0)
		return -1;
	absent_page = PAGE + mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(absent_page - PAGE, new_message(CLASS_VENDOR, METHOD_SEND, -1, peer_lid, 0),
	       sizeof(struct message));
	range.range.start = (uintptr_t)absent_page;
	if (ioctl(faults, UFFDIO_API, &api) || ioctl(faults, UFFDIO_REGISTER, &range))
		err(1, "userfaultfd");
	start_user(&stuck);
	if (read(faults, &event, sizeof(event)) < 0)
		err(1, "no fault");
	return faults;
}

/* A fault that overlaps close() spins in the kernel, and on one CPU it may never yield. */
static void finish_stuck_writer(int faults)
{
	struct uffdio_zeropage page = { .range = { (uintptr_t)absent_page, PAGE } };

	if (ioctl(faults, UFFDIO_ZEROPAGE, &page))
		err(1, "supplying the page");
	join_user(&stuck);
	close(faults);
}

static void start_inbound_transfers(void)
{
	struct message *message = new_message(CLASS_VENDOR, METHOD_SEND, 0, own_lid, LENGTH);

	for (int tid = 0; tid < 3; tid++) {
		message->tid = htobe64(tid);
		if (send_message(remote, message, LENGTH))
			err(1, "write");
	}
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void check_revoked(int holder)
{
	struct ib_user_mad_reg_req2 request = { .qpn = 1 };

	if (!ioctl(idle, IB_USER_MAD_REGISTER_AGENT2, &request) || errno != EPIPE)
		err(1, "registering afterwards");
	if (!ioctl(idle, IB_USER_MAD_UNREGISTER_AGENT, &request.id) || errno != EINVAL)
		err(1, "unregistering afterwards");
	if (close(holder) || close(idle) || close(busy))
		err(1, "closing afterwards");
}

int main(int argc, char **argv)
{
	int holder, faults, count = sizeof(users) / sizeof(*users);
	long start;

	if (argc != 4)
		errx(2, "usage: umad_removal DEVICE PEER COMMAND");
	own_lid = port_attribute(argv[1], "lid");
	peer_lid = port_attribute(argv[2], "lid");
	idle = open_agent(argv[1], CLASS_PLAIN, SERVER);
	busy = open_agent(argv[1], CLASS_VENDOR, SERVER | KERNEL_RMPP);
	remote = open_agent(argv[2], CLASS_VENDOR, SERVER | KERNEL_RMPP);
	issm = strdup(node_path("issm", argv[1]));
	holder = open(issm, O_RDWR);

	faults = start_stuck_writer();
	for (int i = 0; i < count; i++)
		start_user(&users[i]);
	start_inbound_transfers();

	start = now_ms();
	if (system(argv[3]))
		errx(1, "the removal failed");
	printf("%ld\n", now_ms() - start);

	for (int i = 0; i < count; i++)
		join_user(&users[i]);
	if (faults >= 0)
		finish_stuck_writer(faults);
	check_revoked(holder);
	return 0;
}
