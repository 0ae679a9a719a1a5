// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fabric/configfs.h"
#include "os/file.h"
#include "os/report.h"
#include "target.h"

#define CAPTURE_DEVICE	"/dev/softib_capture"
#define GATHER_MICROSECONDS	1000
#define CHUNK		(256 * 1024)
/* After a signal, how long the output may take over one chunk. */
#define STALL_SECONDS	5

static int stream;
static volatile sig_atomic_t stopping;

/* Lets the stream end after what is buffered, so that no record is cut in two. */
static void stop_stream(int signal)
{
	if (stopping || write(stream, "stop", strlen("stop")) < 0)
		_exit(STATUS_FAILED);
	stopping = true;
	alarm(STALL_SECONDS);
}

static void abandon_output(int signal)
{
	static const char message[] = "softib: the capture is cut short: nobody reads it\n";

	TEMP_FAILURE_RETRY(write(STDERR_FILENO, message, sizeof(message) - 1));
	_exit(STATUS_FAILED);
}

static void catch_signals(int device)
{
	stream = device;
	signal(SIGINT, stop_stream);
	signal(SIGTERM, stop_stream);
	signal(SIGHUP, stop_stream);
	signal(SIGALRM, abandon_output);
	signal(SIGPIPE, SIG_IGN);
}

static int copy(int device, int output, const char *path)
{
	struct pollfd source = { device, POLLIN };
	static char chunk[CHUNK];

	for (;;) {
		ssize_t len;

		if (TEMP_FAILURE_RETRY(poll(&source, 1, -1)) < 0)
			return fail_errno("cannot wait for packets");
		len = read(device, chunk, sizeof(chunk));
		if (!len)
			return 0;
		if (len < 0 && errno != EAGAIN)
			return fail_errno("cannot read " CAPTURE_DEVICE);
		if (len > 0 && write_all(output, chunk, len))
			return errno == EPIPE ? 0 : fail_errno("cannot write %s", path);
		if (stopping)
			alarm(STALL_SECONDS);
		/* Packets gather meanwhile, and do not each wake this process. */
		if (len < CHUNK)
			usleep(GATHER_MICROSECONDS);
	}
}

static void report_losses(const struct port *port)
{
	const struct node *node = port->node;
	struct port_handle handle;
	char *missed;

	/* The stream also ends when the fabric goes. */
	if (!path_exists(CONFIGFS_ROOT "/%s/%s", node->group, node->name) ||
	    configfs_open_port(&handle, port))
		return;
	missed = read_text(CONFIGFS_ROOT "/%s/%s/%u/capture_dropped", node->group, node->name,
			   port->number);
	configfs_close_port(&handle);
	if (missed && strcmp(missed, "0"))
		note("the capture was written too slowly, and lacks %s packets", missed);
	free(missed);
}

static int write_capture(int device, const struct port *port, const char *path)
{
	int output = STDOUT_FILENO, err;

	if (strcmp(path, "-"))
		output = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (output < 0)
		return fail_errno("cannot create %s", path);
	catch_signals(device);
	/* The fabric's workers have this priority, and would starve a reader of any lower one. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	note("capturing on %s:%u until interrupted", port->node->id, port->number);
	err = copy(device, output, path);
	alarm(0);
	if (output != STDOUT_FILENO && close(output) && !err)
		err = fail_errno("cannot write %s", path);
	return err;
}

static int capture_port(struct port *port, const void *path)
{
	int device = open(CAPTURE_DEVICE, O_RDWR | O_NONBLOCK | O_CLOEXEC), err;

	if (device < 0)
		return fail_errno("cannot open " CAPTURE_DEVICE);
	if (dprintf(device, "%s:%u", port->node->name, port->number) >= 0)
		err = write_capture(device, port, path);
	else if (errno == EBUSY)
		err = fail("that cable is already being captured; end the other capture first");
	else
		err = fail_errno("cannot capture");
	close(device);
	if (!err)
		report_losses(port);
	return err;
}

static enum status run(int argc, char **argv)
{
	const char *path = NULL;

	while (next_option(argc, argv, "w:", NULL) != -1)
		path = optarg;
	expect_operands(argc, argv, 1, 1);
	if (!path)
		usage_error("say where to write, with -w FILE or -w -");
	if (!strcmp(path, "-") && isatty(STDOUT_FILENO))
		usage_error("a capture is binary; pipe it into \"tshark -r -\", or use -w FILE");
	return target_act(argv[optind], TARGET_CABLED, capture_port, path);
}

const struct command command_capture = {
	.name = "capture",
	.summary = "write a cable's packets to a file for Wireshark",
	.usage = "softib capture NODE:PORT -w FILE",
	.help = "Writes the packets that cross that port's cable, in both directions, as a pcap\n"
		"file, until it is interrupted or the cable is removed.\n"
		"\n"
		"  -w FILE  where to write; - is standard output\n"
		"\n"
		"Example:\n"
		"  softib capture softib0:1 -w - | tshark -r -\n",
	.run = run,
};
