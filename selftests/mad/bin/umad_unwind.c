// SPDX-License-Identifier: GPL-2.0
/* Fails each allocation and user copy in turn, in every call that umad has. Needs fail-nth. */
#include <limits.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "lib/fail_nth.h"
#include "mad/lib/umad.h"

#define TIMEOUT_S	900
#define LENGTH		30000
#define LANE_DEPTH	128
#define SILENT_LID	0x7777

/*
 * Runs @call with a fault at each point in turn until one run is spared, and expects that to
 * succeed. Some faults are survived, so @undo follows every success.
 */
#define SWEEP(call, undo) do {							\
	int control = fail_nth_open(), failures = 0;				\
	bool struck;								\
										\
	for (int n = 1; ; n++) {						\
		fail_nth_arm(control, n);					\
		result = (call);						\
		struck = fail_nth_disarm(control);				\
		if (result < 0) {						\
			ASSERT_TRUE(errno == ENOMEM || errno == EFAULT);	\
			failures++;						\
		} else {							\
			undo;							\
			if (!struck)						\
				break;						\
		}								\
	}									\
	close(control);								\
	EXPECT_GT(failures, 0);							\
	printf("figure: %d faults in %s\n", failures, #call);			\
	fflush(stdout);								\
} while (0)

static long result;

FIXTURE(unwind) {};

FIXTURE_SETUP(unwind)
{
}

FIXTURE_TEARDOWN(unwind)
{
}

TEST_F_TIMEOUT(unwind, opening, TIMEOUT_S)
{
	const char *path = node_path("umad", "softib0");

	SWEEP(open(path, O_RDWR), close(result));
	path = node_path("issm", "softib0");
	SWEEP(open(path, O_RDWR | O_NONBLOCK), close(result));
}

TEST_F_TIMEOUT(unwind, registering, TIMEOUT_S)
{
	struct ib_user_mad_reg_req2 new = { .qpn = 1, .mgmt_class = CLASS_SA, .rmpp_version = 1 };
	struct ib_user_mad_reg_req old = { .qpn = 1, .mgmt_class = CLASS_PLAIN };
	int fd = open(node_path("umad", "softib0"), O_RDWR);

	new.method_mask[0] = 1 << METHOD_GET;
	SWEEP(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &new),
	      ASSERT_EQ(0, ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &new.id)));
	SWEEP(ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &old),
	      ASSERT_EQ(0, ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &old.id)));
	EXPECT_EQ(0, new.id + old.id);
}

/* A failed write must leave its ID free, so only a success moves on to the next. */
static bool arrives_intact(int fd, struct message *sent, int length)
{
	struct message *message = receive_message(fd, PATIENCE_MS, NULL);
	bool intact = message && low_tid(message) == low_tid(sent) &&
		      message_is_filled(message, length, 1);

	sent->tid = htobe64(low_tid(sent) + 1);
	return intact;
}

TEST_F_TIMEOUT(unwind, writing_and_reading, TIMEOUT_S)
{
	int server = open_agent("softib1", CLASS_VENDOR, SERVER | KERNEL_RMPP);
	int client = open_agent("softib0", CLASS_VENDOR, KERNEL_RMPP);
	struct message *message = new_message(CLASS_VENDOR, METHOD_SEND, 0,
					      port_attribute("softib1", "lid"), LENGTH);
	struct message *copy = new_message(CLASS_VENDOR, 0, 0, 0, LENGTH);

	fill_message(message, LENGTH, 1);
	message->hdr.retries = 5;
	SWEEP(write(client, message, UMAD_HEADER + LENGTH),
	      ASSERT_TRUE(arrives_intact(server, message, LENGTH)));

	ASSERT_EQ(0, send_message(client, message, LENGTH));
	SWEEP(read(server, copy, UMAD_HEADER + LENGTH), struck = false);
	EXPECT_TRUE(message_is_filled(copy, LENGTH, 1));

	message->tid = htobe64(1000);
	message->rmpp_flags = 0;
	SWEEP(write(client, message, UMAD_HEADER + MAD_BYTES),
	      ASSERT_TRUE(arrives_intact(server, message, MAD_BYTES)));
}

TEST_F_TIMEOUT(unwind, opening_another_lane, TIMEOUT_S)
{
	struct message *message = new_message(CLASS_PLAIN, METHOD_GET, 0, SILENT_LID, 0);
	int fd = open_agent("softib0", CLASS_PLAIN, 0);

	message->hdr.timeout_ms = 1000 * TIMEOUT_S;
	for (int tid = 1; tid <= LANE_DEPTH; tid++) {
		ASSERT_EQ(0, send_message(fd, message, MAD_BYTES));
		message->tid = htobe64(tid);
	}
	SWEEP(write(fd, message, UMAD_HEADER + MAD_BYTES),
	      message->tid = htobe64(low_tid(message) + 1));
}

static int load_umad(int image)
{
	lseek(image, 0, SEEK_SET);
	if (!syscall(SYS_finit_module, image, "", 0))
		return 0;
	/* The loader has many names for a failed allocation. */
	errno = ENOMEM;
	return -1;
}

static int unload_umad(void)
{
	return syscall(SYS_delete_module, "softib_umad", 0);
}

/* A fault may also leave the module loaded and a port without nodes. */
TEST_F_TIMEOUT(unwind, loading, TIMEOUT_S)
{
	char path[PATH_MAX];
	int image;

	sprintf(path, "%s/softib_umad.ko", getenv("SOFTIB_MODULE_DIR"));
	image = open(path, O_RDONLY);
	ASSERT_EQ(0, unload_umad());
	SWEEP(load_umad(image), ASSERT_EQ(0, unload_umad()));
	EXPECT_NE(0, access("/sys/class/infiniband_mad", F_OK));
	ASSERT_EQ(0, load_umad(image));
}

TEST_HARNESS_MAIN
