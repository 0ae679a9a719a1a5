// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "command.h"
#include "os/journal.h"
#include "os/module.h"
#include "os/report.h"

static enum status run(int argc, char **argv)
{
	next_option(argc, argv, "", NULL);
	expect_operands(argc, argv, 0, 0);
	if (require_root() || journal_open())
		return STATUS_FAILED;
	if (journal_is_empty() && module_is_loaded("softib"))
		note("\"softib up\" did not load softib.ko, so it stays; rmmod removes it");
	return status_of(undo_all(NULL));
}

const struct command command_down = {
	.name = "down",
	.summary = "undo all that \"up\" did",
	.usage = "softib down",
	.help = "Stops the OpenSM that \"up\" started, removes the fabric and the network\n"
		"namespaces, and unloads the modules that \"up\" loaded. Also cleans up after an\n"
		"\"up\" that was killed. If a module is in use it says by what; run it again once\n"
		"that has ended.\n",
	.run = run,
};
