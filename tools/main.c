// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cmd/command.h"
#include "os/file.h"
#include "os/report.h"

static const struct command *const commands[] = {
	&command_up, &command_down, &command_show, &command_check, &command_audit, &command_exec,
	&command_generate, &command_save, &command_apply, &command_wait, &command_sm,
	&command_node, &command_link, &command_fault, &command_counter, &command_capture,
	&command_cable, &command_inject,
};

static void print_help(FILE *out)
{
	fputs("softib gives this machine an InfiniBand fabric, with no hardware.\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "%s %s\n", i ? "      " : "Usage:", commands[i]->usage);
	fputc('\n', out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n"
	      "NODE is softibN, a node's id in the file, its GUID or LID, a host with one\n"
	      "adapter, or a part of a description that only one node has.\n"
	      "Exit status: 0 done, 1 failed, 2 wrong usage.\n"
	      "\n"
	      "Examples:\n"
	      "  softib up --netns                      two HCAs and a switch\n"
	      "  ip netns exec softib0 ping 10.0.0.2    IPoIB between them\n"
	      "  softib fault softib0:1 --drop 1        a bad cable\n"
	      "  softib down\n"
	      "  softib up cluster.txt                  a clone of what ibnetdiscover saw\n"
	      "\n"
	      "See \"softib COMMAND --help\" and softib(8).\n", out);
}

static enum status dispatch(int argc, char **argv)
{
	if (!strcmp(argv[0], "help") && argc > 1) {
		argv[0] = argv[1];
		argv[1] = "--help";
	}
	if (!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h")) {
		print_help(stdout);
		return STATUS_DONE;
	}
	if (!strcmp(argv[0], "--version")) {
		puts("softib " SOFTIB_VERSION);
		return STATUS_DONE;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[0], commands[i]->name))
			return command_run(commands[i], argc, argv);
	}
	fail("unknown command \"%s\"; see \"softib --help\"", argv[0]);
	return STATUS_USAGE;
}

int main(int argc, char **argv)
{
	enum status status;

	if (!strcmp(program_invocation_short_name, "ssh"))
		return ssh_main(argc, argv);
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	/* Whole lines, so that they do not mix with those of other programs. */
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		return status_of(fail_errno("cannot write the output"));
	return status;
}
