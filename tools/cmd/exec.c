// SPDX-License-Identifier: GPL-2.0
/* Both commands become the program that they run, so nothing stands between it and the caller. */
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "fabric/host.h"
#include "os/report.h"

/* As a shell's, and as ssh's own */
#define STATUS_CANNOT_RUN	126
#define STATUS_NOT_FOUND	127
#define STATUS_SSH_FAILED	255
#define SSH_OPTIONS	"+246AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:"

static char *user_shell(void)
{
	return getenv("SHELL") ?: "/bin/sh";
}

static int enter_named(const char *name)
{
	const struct member *member = host_find(name);
	char *folder, *path;
	int err = 0;

	if (!host_members()->device[0])
		return fail("there are no hosts; start them with \"softib up --hosts\"");
	if (!member)
		return fail("no host is named %s; \"softib show\" lists them", name);
	if (host_check(member))
		return -1;
	folder = getcwd(NULL, 0);
	if (host_enter(member, HOST_NAMESPACES))
		err = fail_errno("cannot enter host %s", member->host);
	else if (!folder || chdir(folder))
		note("warning: the working folder does not exist in %s", member->host);
	free(folder);
	/* bash keeps the name that it inherits. */
	if (getenv("HOSTNAME"))
		setenv("HOSTNAME", member->host, 1);
	/* Open MPI prefers UCX only on the adapters that are named here. */
	setenv("OMPI_MCA_opal_common_ucx_devices", "mlx*,softib*", 0);
	if (!strstr(getenv("PATH") ?: "", HOSTS_BIN) &&
	    asprintf(&path, "PATH=" HOSTS_BIN ":%s", getenv("PATH") ?: "/usr/bin:/bin") > 0)
		putenv(path);
	return err;
}

static _Noreturn void become(char **argv)
{
	int status;

	execvp(argv[0], argv);
	status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	fail_errno("cannot run %s", argv[0]);
	exit(status);
}

static enum status run(int argc, char **argv)
{
	char **command = argv + 2;

	if (argc < 2 || argv[1][0] == '-')
		usage_error("the host is missing");
	if (*command && !strcmp(*command, "--"))
		command++;
	if (require_root() || enter_named(argv[1]))
		return STATUS_FAILED;
	become(*command ? command : (char *[]){ user_shell(), NULL });
}

const struct command command_exec = {
	.name = "exec",
	.summary = "run a command, or a shell, in one of the hosts",
	.usage = "softib exec HOST [--] [COMMAND...]",
	.help = "The command sees that host's HCAs, network and name, and your files. It gets the\n"
		"arguments, the terminal and signals unchanged, and its exit status is ours. In a\n"
		"host, \"ssh HOST COMMAND\" reaches any other.\n"
		"\n"
		"Example:\n"
		"  softib up --hosts && softib exec host0 -- ping host1-ib\n",
	.takes_command = true,
	.run = run,
};

/* Of ssh's options, only those that decide who runs the command, and how, mean anything here. */
static void take_ssh_options(int argc, char **argv, const char **user, bool *background)
{
	int option;

	while ((option = getopt(argc, argv, SSH_OPTIONS)) != -1) {
		if (option == '?')
			exit(STATUS_SSH_FAILED);
		if (option == 'n' || option == 'f')
			dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		*user = option == 'l' ? optarg : *user;
		*background |= option == 'f';
	}
}

static char *join_words(char **words)
{
	char *line = NULL;
	size_t size;
	FILE *out = open_memstream(&line, &size);

	for (; out && *words; words++)
		fprintf(out, words[1] ? "%s " : "%s", *words);
	if (!out || fclose(out))
		exit(STATUS_SSH_FAILED);
	return line;
}

/* What the program is under the name that it has in a host. */
int ssh_main(int argc, char **argv)
{
	const struct passwd *account;
	const char *user = NULL;
	bool background = false;
	char *host, *at, *command;

	take_ssh_options(argc, argv, &user, &background);
	if (optind == argc) {
		fail("usage: ssh [OPTIONS] HOST [COMMAND]");
		return STATUS_SSH_FAILED;
	}
	host = argv[optind++];
	take_ssh_options(argc, argv, &user, &background);
	at = strrchr(host, '@');
	if (at) {
		*at = '\0';
		user = host;
		host = at + 1;
	}
	account = user ? getpwnam(user) : NULL;
	if (geteuid() || (user && (!account || account->pw_uid))) {
		fail("between hosts, ssh works only from root to root");
		return STATUS_SSH_FAILED;
	}
	if ((strcmp(host, "localhost") && enter_named(host)) || (background && daemon(1, 1)))
		return STATUS_SSH_FAILED;
	command = optind < argc ? join_words(argv + optind) : NULL;
	become((char *[]){ user_shell(), command ? "-c" : NULL, command, NULL });
}
