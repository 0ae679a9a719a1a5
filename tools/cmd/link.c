// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fabric/configfs.h"
#include "target.h"

static int set_link(struct port *port, const void *state)
{
	struct port_handle handle;
	int err = 0;

	if (configfs_open_port(&handle, port))
		return -1;
	if (configfs_write(handle.dir, "link", "%s", (const char *)state))
		err = configfs_refused("cannot change the link");
	configfs_close_port(&handle);
	return err;
}

static enum status run(int argc, char **argv)
{
	const char *state;

	next_option(argc, argv, "", NULL);
	expect_operands(argc, argv, 2, 2);
	state = argv[optind + 1];
	if (strcmp(state, "up") && strcmp(state, "down"))
		usage_error("expected up or down, not \"%s\"", state);
	return target_act(argv[optind], TARGET_CABLED, set_link, state);
}

const struct command command_link = {
	.name = "link",
	.summary = "take a cable's link down, or let it come up",
	.usage = "softib link NODE:PORT up|down",
	.help = "Acts as pulling the cable in that port does, or as putting it back. It returns\n"
		"at once; the subnet manager then reroutes, or makes the port Active again.\n"
		"\n"
		"Example:\n"
		"  softib link softib1:1 down\n",
	.run = run,
};
