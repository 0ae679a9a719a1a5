// SPDX-License-Identifier: GPL-2.0
/*
 * Tries the umad ABI between softib0 and softib1 and prints each result on a line.
 * It expects nothing itself: the transcript of the stock module is the oracle.
 */
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "mad/lib/umad.h"

#define NEAR		"softib0"
#define FAR		"softib1"
#define OLD_HEADER	((int)sizeof(struct ib_user_mad_hdr_old))
#define IS_SM		2
#define SILENT_LID	0x7777
#define I386_IOCTL	54

static int near_lid, far_lid;
static void *no_access;

static void show(const char *what, long result)
{
	if (result < 0)
		printf("%s: %s\n", what, strerrorname_np(errno));
	else
		printf("%s: %ld\n", what, result);
}

/* The high half of a transaction ID differs from run to run. */
static void show_bytes(const char *what, void *buffer, int header, long size)
{
	uint8_t *bytes = buffer;
	uint32_t hash = 0;

	show(what, size);
	if (size < header + MAD_HEADER)
		return;
	memset(bytes + header + 8, 0, 4);
	printf("%s, bytes: ", what);
	for (int i = 0; i < size; i++) {
		hash = hash * 31 + bytes[i];
		if (i < header + VENDOR_HEADER)
			printf("%02x", bytes[i]);
	}
	printf(" %08x\n", hash);
}

static void await(int fd)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };

	if (poll(&readable, 1, PATIENCE_MS) != 1)
		errx(1, "nothing to read");
}

/* Returns the message with its transaction ID whole. */
static struct message *show_next(const char *what, int fd)
{
	int length;
	struct message *message = receive_message(fd, PATIENCE_MS, &length);
	__be64 tid;

	if (!message)
		errx(1, "%s: nothing came", what);
	tid = message->tid;
	show_bytes(what, message, UMAD_HEADER, UMAD_HEADER + length);
	message->tid = tid;
	return message;
}

static void show_send(const char *what, int fd, const struct message *message, int length)
{
	show(what, write(fd, message, UMAD_HEADER + length));
}

static void show_poll(const char *what, int fd)
{
	struct pollfd file = { .fd = fd, .events = POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM };

	poll(&file, 1, 0);
	show(what, file.revents);
}

static int open_near(int flags)
{
	return open(node_path("umad", NEAR), O_RDWR | flags);
}

static void fresh_file(void)
{
	int fd = open_near(O_NONBLOCK);
	char buffer[512] = {};
	uint32_t id = 0;

	show_poll("poll when empty", fd);
	show("read when empty", read(fd, buffer, sizeof(buffer)));
	show("read less than the old header", read(fd, buffer, OLD_HEADER - 1));
	show("read the old header", read(fd, buffer, OLD_HEADER));
	show("write with no agent", write(fd, buffer, OLD_HEADER + MAD_BYTES));
	show("lseek", lseek(fd, 0, SEEK_SET));
	show("pread", pread(fd, buffer, sizeof(buffer), 0));
	show("mmap", (long)mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0));
	show("unknown ioctl", ioctl(fd, _IO(RDMA_IOCTL_MAGIC, 99)));
	show("unregister nothing", ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
	id = 32;
	show("unregister 32", ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
	show("unregister, bad address", ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, no_access));
	show("register, bad address", ioctl(fd, IB_USER_MAD_REGISTER_AGENT, no_access));
	show("register2, bad address", ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, no_access));
	show("enable P_Key", ioctl(fd, IB_USER_MAD_ENABLE_PKEY));
	show("enable P_Key again", ioctl(fd, IB_USER_MAD_ENABLE_PKEY));
	show("read less than the new header", read(fd, buffer, UMAD_HEADER - 1));
	close(fd);
}

static void try_registration(int fd, const struct ib_user_mad_reg_req2 *request)
{
	struct ib_user_mad_reg_req2 new = *request;
	struct ib_user_mad_reg_req old = {
		.qpn = new.qpn,
		.mgmt_class = new.mgmt_class,
		.mgmt_class_version = new.mgmt_class_version,
		.oui = { new.oui >> 16, new.oui >> 8, new.oui },
		.rmpp_version = new.rmpp_version,
	};
	int result;

	printf("qpn %u class %#x/%#x oui %#x rmpp %u flags %u, ", new.qpn, new.mgmt_class,
	       new.mgmt_class_version, new.oui, new.rmpp_version, new.flags);
	result = ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &new);
	printf("flags back %u, ", new.flags);
	show("register2", result ?: (long)new.id);
	if (!result)
		ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &new.id);
	if (request->flags)
		return;
	result = ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &old);
	show("  register", result ?: (long)old.id);
	if (!result)
		ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &old.id);
}

static void registrations(void)
{
	static const uint8_t classes[] = { 0, 1, 3, 4, 0x12, 0x30, 0x50, 0x81 };
	struct ib_user_mad_reg_req2 request = { .mgmt_class_version = 1, .oui = TEST_OUI };
	int fd = open_near(0);

	ioctl(fd, IB_USER_MAD_ENABLE_PKEY);
	for (int i = 0; i < 8 * 3 * 3 * 3; i++) {
		request.mgmt_class = classes[i % 8];
		request.qpn = i / 8 % 3;
		request.rmpp_version = i / 24 % 3;
		request.flags = i / 72;
		try_registration(fd, &request);
	}

	request = (struct ib_user_mad_reg_req2){ .qpn = 1, .mgmt_class = CLASS_VENDOR };
	try_registration(fd, &request);
	request.oui = 0x1000001;
	try_registration(fd, &request);
	request.mgmt_class = 0;
	try_registration(fd, &request);
	request = (struct ib_user_mad_reg_req2){ .qpn = 1, .mgmt_class = CLASS_PLAIN };
	request.mgmt_class_version = 0x83;
	try_registration(fd, &request);
	close(fd);
}

static void agent_table(void)
{
	struct ib_user_mad_reg_req2 *page, request = { .qpn = 1 };
	int fd = open_agent(NEAR, CLASS_PLAIN, SERVER);
	uint32_t id = 5;

	show("enable P_Key after an agent", ioctl(fd, IB_USER_MAD_ENABLE_PKEY));
	page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	show("register2, read-only request", ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, page));
	while (!ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &request))
		;
	show("one agent too many", -1);
	show("last id", request.id);
	show("unregister 5", ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
	show("unregister 5 again", ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id));

	request.mgmt_class = CLASS_PLAIN;
	request.mgmt_class_version = TEST_VERSION;
	request.method_mask[0] = 1 << METHOD_SET;
	show("a method in use", ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &request));
	request.method_mask[0] = 1 << 20;
	show("a free method", ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &request) ?: (long)request.id);
	close(fd);
}

static void write_lengths(uint8_t mgmt_class, enum agent_flags flags, bool active)
{
	static const int lengths[] = { 0, 23, 24, 35, 36, 39, 40, 55, 56, 63, 64, 256, 257, 1000 };
	int fd = open_agent(NEAR, flags ? CLASS_SA : CLASS_PLAIN, flags);

	for (int i = 0; i < sizeof(lengths) / sizeof(*lengths); i++) {
		struct message *message = new_message(mgmt_class, METHOD_SEND, i, SILENT_LID, 1000);

		message->rmpp_flags = active;
		printf("class %#x agent %d active %d length %d, ", mgmt_class, flags, active,
		       lengths[i]);
		show_send("write", fd, message, lengths[i]);
		free(message);
	}
	close(fd);
}

static void bad_writes(void)
{
	struct message *message = new_message(CLASS_SA, METHOD_SEND, 1, SILENT_LID, 0);
	char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open_agent(NEAR, CLASS_SA, KERNEL_RMPP);

	munmap(pages + 4096, 4096);
	memcpy(pages, message, sizeof(*message));
	show("write, bad address", write(fd, no_access, sizeof(*message)));
	show("write that runs off its buffer", write(fd, pages, 6000));
	message->hdr.id = 1;
	show_send("write to a free id", fd, message, MAD_BYTES);
	message->hdr.id = 32;
	show_send("write to id 32", fd, message, MAD_BYTES);
	message->hdr.id = 0;
	message->hdr.grh_present = 1;
	message->hdr.gid_index = 250;
	show_send("write with a bad GID index", fd, message, MAD_BYTES);
	close(fd);
}

static void set_gid(struct message *message, const char *device)
{
	char path[128], text[64] = {}, *cursor = text;
	int fd;

	sprintf(path, "/sys/class/infiniband/%s/ports/1/gids/0", device);
	fd = open(path, O_RDONLY);
	if (read(fd, text, sizeof(text) - 1) <= 0)
		err(1, "%s", path);
	close(fd);
	for (int i = 0; i < 16; i += 2, cursor++) {
		unsigned long group = strtoul(cursor, &cursor, 16);

		message->hdr.gid[i] = group >> 8;
		message->hdr.gid[i + 1] = group;
	}
	message->hdr.grh_present = 1;
	message->hdr.hop_limit = 9;
	message->hdr.traffic_class = 0x20;
	message->hdr.flow_label = htobe32(0x12345);
}

/* A request and its reply of @length bytes each. */
static void exchange(uint8_t mgmt_class, enum agent_flags flags, bool active, int length, bool grh)
{
	struct message *message = new_message(mgmt_class, METHOD_SET, -2, far_lid, length);
	int server = open_agent(FAR, mgmt_class, flags | SERVER);
	int client = open_agent(NEAR, mgmt_class, flags);

	printf("class %#x agent %d active %d length %d grh %d\n", mgmt_class, flags, active, length,
	       grh);
	fill_message(message, length, 1);
	message->rmpp_flags = active | 0x70;
	message->segment = htobe32(77);
	message->hdr.timeout_ms = PATIENCE_MS;
	message->hdr.sl = 3;
	if (grh)
		set_gid(message, FAR);
	show_send("  request", client, message, length);
	message = show_next("  server got", server);
	show("  high half of the ID kept", be64toh(message->tid) == (uint64_t)-2);
	message->method = METHOD_GET_RESP;
	show_send("  reply", server, message, length);
	show_next("  client got", client);
	close(client);
	close(server);
}

static void exchanges(void)
{
	exchange(CLASS_PLAIN, 0, false, MAD_BYTES, false);
	exchange(CLASS_PLAIN, 0, true, 41, true);
	exchange(CLASS_VENDOR, 0, true, MAD_BYTES, false);
	exchange(CLASS_VENDOR, USER_RMPP, true, 100, false);
	exchange(CLASS_VENDOR, KERNEL_RMPP, false, 100, false);
	exchange(CLASS_VENDOR, KERNEL_RMPP, true, 100, false);
	exchange(CLASS_VENDOR, KERNEL_RMPP, true, 30000, true);
	exchange(CLASS_SA, KERNEL_RMPP, true, 56, false);
	exchange(CLASS_SA, KERNEL_RMPP, true, 257, false);
	exchange(0x10, KERNEL_RMPP, true, 64 + 3 * 192, false);
}

static void short_reads(void)
{
	struct message *message = new_message(CLASS_SA, METHOD_SEND, 1, far_lid, 1000);
	int server = open_agent(FAR, CLASS_SA, SERVER | KERNEL_RMPP);
	int client = open_agent(NEAR, CLASS_SA, KERNEL_RMPP);
	static char buffer[2000];

	fill_message(message, 1000, 1);
	send_message(client, message, 1000);
	await(server);
	show_poll("poll when readable", server);
	show("read less than one MAD", read(server, buffer, UMAD_HEADER + MAD_BYTES - 1));
	show("read, bad address", read(server, no_access, sizeof(buffer)));
	show("read one MAD of many", read(server, buffer, UMAD_HEADER + MAD_BYTES));
	show_bytes("  left in the buffer", buffer, UMAD_HEADER, sizeof(buffer));
	show("read a byte too few", read(server, buffer, UMAD_HEADER + 999));
	show_bytes("  left in the buffer", buffer, UMAD_HEADER, sizeof(buffer));
	show_bytes("read it all", buffer, UMAD_HEADER, read(server, buffer, UMAD_HEADER + 1000));
	show_poll("poll afterwards", server);

	message->tid = htobe64(2);
	send_message(client, message, 60);
	await(server);
	show("read less than a short message", read(server, buffer, UMAD_HEADER + 59));
	show("unregister with a message queued",
	     ioctl(server, IB_USER_MAD_UNREGISTER_AGENT, &(uint32_t){ 0 }));
	show("read a short message", read(server, buffer, UMAD_HEADER + 60));
	close(client);
	close(server);
}

static void timeouts(void)
{
	struct message *message = new_message(CLASS_VENDOR, METHOD_GET, 1, far_lid, 1000);
	int server = open_agent(FAR, CLASS_VENDOR, SERVER | KERNEL_RMPP);
	int client = open_agent(NEAR, CLASS_VENDOR, KERNEL_RMPP);
	char buffer[UMAD_HEADER + MAD_HEADER];

	message->rmpp_flags = 0;
	message->hdr.timeout_ms = 20;
	message->hdr.retries = 2;
	message->hdr.length = 12345;
	send_message(client, message, MAD_BYTES);
	for (int i = 0; i < 3; i++)
		show_next("unanswered request", server);
	await(client);
	show("read less than a timeout", read(client, buffer, sizeof(buffer) - 1));
	show_bytes("timeout", buffer, UMAD_HEADER, read(client, buffer, sizeof(buffer)));
	show_poll("no fourth attempt", server);

	message->rmpp_flags = RMPP_ACTIVE;
	message->hdr.lid = htobe16(SILENT_LID);
	send_message(client, message, 1000);
	show_next("RMPP to nobody", client);

	message->method = METHOD_GET_RESP;
	message->rmpp_flags = 0;
	send_message(client, message, MAD_BYTES);
	show_next("a response with a timeout", client);
	close(client);
	close(server);
}

static void duplicates(enum agent_flags flags)
{
	struct message *message = new_message(CLASS_SA, METHOD_GET, 7, SILENT_LID, 0);
	int fd = open_agent(NEAR, CLASS_SA, flags);

	printf("IDs in use, agent %d\n", flags);
	message->hdr.timeout_ms = PATIENCE_MS;
	message->rmpp_flags = 0;
	show_send("  request", fd, message, MAD_BYTES);
	show_send("  again", fd, message, MAD_BYTES);
	message->tid = htobe64(1ULL << 40 | 7);
	message->hdr.lid = htobe16(SILENT_LID + 1);
	show_send("  other high half and LID", fd, message, MAD_BYTES);
	message->rmpp_flags = RMPP_ACTIVE;
	show_send("  as RMPP", fd, message, MAD_BYTES);
	message->rmpp_flags = 0;
	message->mgmt_class = 0x06;
	show_send("  other class", fd, message, MAD_BYTES);
	message->method = METHOD_GET_RESP;
	show_send("  response", fd, message, MAD_BYTES);
	show_send("  response again", fd, message, MAD_BYTES);
	message->hdr.lid = htobe16(SILENT_LID);
	show_send("  response to another LID", fd, message, MAD_BYTES);
	close(fd);
}

/* An unsolicited reply is dropped unless it is RMPP for a client that runs RMPP itself. */
static void unsolicited(enum agent_flags flags, bool active)
{
	struct message *message = new_message(CLASS_VENDOR, METHOD_SEND, 1, far_lid, 0);
	int near = open_agent(NEAR, CLASS_VENDOR, flags | SERVER);
	int far = open_agent(FAR, CLASS_VENDOR, USER_RMPP | SERVER);

	message->rmpp_flags = 0;
	send_message(near, message, MAD_BYTES);
	message = receive_message(far, PATIENCE_MS, NULL);
	message->method = METHOD_GET_RESP;
	message->rmpp_version = RMPP_VERSION;
	message->rmpp_type = RMPP_DATA;
	message->rmpp_flags = active ? RMPP_ACTIVE | RMPP_FIRST | RMPP_LAST : 0;
	message->segment = htobe32(1);
	message->paylen = htobe32(RMPP_PAYLOAD_BYTES);
	send_message(far, message, MAD_BYTES);
	message->method = METHOD_SEND;
	message->rmpp_flags = 0;
	send_message(far, message, MAD_BYTES);
	printf("agent %d active %d, ", flags, active);
	show("first method heard", receive_message(near, PATIENCE_MS, NULL)->method);
	close(near);
	close(far);
}

static void subnet_management(void)
{
	struct message *message = new_message(CLASS_DR_SMP, METHOD_GET, 1, 0xffff, 0);
	int fd = open_agent(NEAR, CLASS_DR_SMP, 0);
	uint8_t *smp = mad_of(message);

	message->class_version = 1;
	message->attr_id = htobe16(0x11);
	memset(smp + 32, 0xff, 4);
	show_send("local NodeInfo, no timeout", fd, message, MAD_BYTES);
	show_next("  reply", fd);

	message->tid = htobe64(2);
	message->hdr.timeout_ms = PATIENCE_MS;
	message->class_specific = htobe16(1);
	smp[129] = 1;
	show_send("NodeInfo one hop away", fd, message, MAD_BYTES);
	show_next("  reply", fd);

	message->tid = htobe64(3);
	smp[129] = 2;
	show_send("out of a port that is not ours", fd, message, MAD_BYTES);
	close(fd);
}

#ifdef __x86_64__
static long ioctl32(int fd, unsigned int command, void *argument)
{
	long result;

	asm volatile("int $0x80" : "=a"(result) : "a"(I386_IOCTL), "b"(fd), "c"(command),
		     "d"(argument) : "memory", "r8", "r9", "r10", "r11");
	errno = -(int)result;
	return (int)result < 0 ? -1 : 0;
}
#else
/* Only x86 lets a 64-bit program make a 32-bit call. The old header is still compared. */
#define ioctl32		ioctl
#define MAP_32BIT	0
#endif

/* A 32-bit caller registers, by the first ioctl, for a method in the third word of its mask. */
static void old_32_bit_client(void)
{
	struct ib_user_mad_reg_req *request = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
						   MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	struct message *message = new_message(CLASS_VENDOR, 70, 1, near_lid, 500);
	int far = open_agent(FAR, CLASS_VENDOR, KERNEL_RMPP), near = open_near(0);
	const uint32_t mask[4] = { 0, 0, 1 << (70 - 64) };
	char buffer[OLD_HEADER + 500];

	request->qpn = 1;
	request->mgmt_class = CLASS_VENDOR;
	request->mgmt_class_version = TEST_VERSION;
	request->rmpp_version = RMPP_VERSION;
	memcpy(request->oui, message->payload + 1, 3);
	memcpy(request->method_mask, mask, sizeof(mask));
	show("32-bit register", ioctl32(near, IB_USER_MAD_REGISTER_AGENT, request));
	show("32-bit enable P_Key", ioctl32(near, IB_USER_MAD_ENABLE_PKEY, NULL));
	show("32-bit unknown ioctl", ioctl32(near, _IO(RDMA_IOCTL_MAGIC, 99), NULL));

	fill_message(message, 500, 1);
	message->hdr.timeout_ms = PATIENCE_MS;
	send_message(far, message, 500);
	await(near);
	show("old header, read", read(near, buffer, sizeof(buffer)));
	buffer[OLD_HEADER + 3] |= METHOD_RESPONSE;
	show("old header, write", write(near, buffer, sizeof(buffer)));
	show_next("old header, reply", far);
	show_bytes("old header, request", buffer, OLD_HEADER, sizeof(buffer));

	show("32-bit unregister", ioctl32(near, IB_USER_MAD_UNREGISTER_AGENT, &request->id));
	memset(request, 0, sizeof(struct ib_user_mad_reg_req2));
	show("32-bit register2", ioctl32(near, IB_USER_MAD_REGISTER_AGENT2, request));
	close(near);
	close(far);
}

static void on_alarm(int signal)
{
}

static void interrupt_after(int microseconds)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	ualarm(microseconds, microseconds);
}

static void blocking(void)
{
	int fd = open_near(0), sm = open(node_path("issm", FAR), O_RDWR), status;
	const char *issm = node_path("issm", FAR);
	char buffer[512];

	show("IsSM while open", port_attribute(FAR, "cap_mask") & IS_SM);
	show("issm, second open", open(issm, O_RDWR | O_NONBLOCK));
	show("issm, read", read(sm, buffer, 1));
	show("issm, lseek", lseek(sm, 0, SEEK_SET));
	interrupt_after(20000);
	show("issm, interrupted open", open(issm, O_RDWR));
	show("interrupted read", read(fd, buffer, sizeof(buffer)));
	interrupt_after(0);

	if (!fork()) {
		close(sm);
		_exit(open(issm, O_RDWR) < 0);
	}
	usleep(50000);
	show("issm, a waiter waits", waitpid(-1, &status, WNOHANG));
	close(sm);
	wait(&status);
	show("issm, the waiter's status", status);
	show("IsSM when closed", port_attribute(FAR, "cap_mask") & IS_SM);
	close(fd);
}

int main(void)
{
	near_lid = port_attribute(NEAR, "lid");
	far_lid = port_attribute(FAR, "lid");
	no_access = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	fresh_file();
	registrations();
	agent_table();
	for (int i = 0; i < 4 * 3 * 2; i++) {
		static const uint8_t classes[] = { CLASS_PLAIN, CLASS_SA, 0x06, CLASS_VENDOR };
		static const enum agent_flags agents[] = { 0, KERNEL_RMPP, USER_RMPP };

		write_lengths(classes[i % 4], agents[i / 4 % 3], i / 12);
	}
	bad_writes();
	exchanges();
	short_reads();
	timeouts();
	duplicates(KERNEL_RMPP);
	duplicates(USER_RMPP);
	for (int i = 0; i < 4; i++)
		unsolicited(i & 1 ? USER_RMPP : KERNEL_RMPP, i & 2);
	subnet_management();
	old_32_bit_client();
	blocking();
	return 0;
}
