/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands, and what they share in reading a command line. */
#ifndef SOFTIB_CMD_COMMAND_H
#define SOFTIB_CMD_COMMAND_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

#include "opensm/config.h"
#include "topology/diag.h"

enum status {
	STATUS_DONE,
	STATUS_FAILED,
	STATUS_USAGE,
};

struct command {
	const char *name;
	const char *summary;
	const char *usage;
	const char *help;
	bool takes_command;	/* all after its first operand is another program's */
	enum status (*run)(int argc, char **argv);	/* argv[0] is the command's name */
};

extern const struct command command_up, command_down, command_show, command_check;
extern const struct command command_generate, command_save, command_apply, command_wait;
extern const struct command command_sm, command_node, command_link, command_fault;
extern const struct command command_counter, command_capture, command_cable, command_exec;
extern const struct command command_inject, command_audit;

enum status command_run(const struct command *command, int argc, char **argv);
int next_option(int argc, char **argv, const char *letters, const struct option *options);
void expect_operands(int argc, char **argv, int least, int most);
__printf(1, 2) _Noreturn void usage_error(const char *format, ...);
uint64_t option_number(const char *option, int base, uint64_t least, uint64_t most);
struct rate option_rate(void);
void take_sm_option(struct sm_options *options, enum sm_option option);
int ssh_main(int argc, char **argv);
int require_root(void);

static inline enum status status_of(int err)
{
	return err ? STATUS_FAILED : STATUS_DONE;
}

/* node.c: injects a fatal error, and puts the recovered adapter back in its place. */
int crash_connectx(struct node *node);

/* undo.c: undoes what the journal records. */
int undo_all(const char *kept);

#endif
