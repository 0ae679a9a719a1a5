// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "file.h"
#include "journal.h"
#include "modfile.h"
#include "module.h"
#include "program.h"
#include "report.h"
#include "wait.h"

#define INFO_MAX	512
#define MAX_MODULES	32
#define STAND_IN	"/etc/modprobe.d/softib-stand-in.conf"

bool module_is_loaded(const char *name)
{
	return path_exists("/sys/module/%s", name);
}

/* Whether a line of @text starts with the word @name. */
static bool has_line_for(const char *text, const char *name)
{
	size_t len = strlen(name);

	for (const char *at = text; (at = strstr(at, name)); at++) {
		if ((at == text || at[-1] == '\n') && at[len] == ' ')
			return true;
	}
	return false;
}

static bool is_needed(const char *name, const char *const *needed, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		if (!strcmp(name, needed[i]) ||
		    path_exists("/sys/module/%s/holders/%s", name, needed[i]))
			return true;
	}
	return false;
}

/*
 * Records the modules that have appeared since @before for the sake of @wanted, and not those
 * that somebody else loaded meanwhile. /proc/modules has each module ahead of what it needs.
 */
static int record_dependencies(const char *before, const char *const *wanted)
{
	char *after = read_text("/proc/modules"), *rest = after;
	const char *needed[2 * MAX_MODULES];
	unsigned int first = 0, count;
	int err = 0;

	for (; wanted[first]; first++)
		needed[first] = wanted[first];
	for (count = first; rest && count < ARRAY_SIZE(needed);) {
		char *line = strsep(&rest, "\n"), *name = strsep(&line, " ");

		if (line && !has_line_for(before, name) && is_needed(name, needed, count))
			needed[count++] = name;
	}
	while (count > first && !err)
		err = journal_add(CHANGE_DEPENDENCY, "%s", needed[--count]);
	free(after);
	return err;
}

static int refused_signature(const char *name)
{
	return fail("the kernel refused %s for its signature, as it does under Secure Boot.\n"
		    "Sign the modules and enrol the key: dkms signs them, and\n"
		    "\"mokutil --import /var/lib/dkms/mok.pub\" enrols its key at the next boot.",
		    name);
}

static int not_installed(const char *name)
{
	struct utsname system;

	uname(&system);
	if (strncmp(name, "softib", strlen("softib")))
		return fail("kernel %s has no module %s.\n"
			    "Use one with InfiniBand; on Ubuntu, install linux-modules-extra-%s.",
			    system.release, name, system.release);
	if (!path_exists("/lib/modules/%s/build", system.release))
		return fail("%s is not built for kernel %s, whose headers are missing.\n"
			    "Install linux-headers-%s.\n"
			    "Then run \"dkms autoinstall\", or \"make\" in a checkout.",
			    name, system.release, system.release);
	return fail("%s is not built for kernel %s.\n"
		    "Install softib-dkms, or run \"dkms autoinstall\", or \"make\" in a checkout.",
		    name, system.release);
}

static int explain_modprobe(const char *const *wanted, char *output)
{
	const char *name;

	while (wanted[1] && module_is_loaded(*wanted))
		wanted++;
	name = *wanted;
	if (strstr(output, strerror(EKEYREJECTED)) || strstr(output, strerror(ENOKEY)))
		return refused_signature(name);
	if (strstr(output, "not found"))
		return not_installed(name);
	output[strcspn(output, "\n")] = '\0';
	return fail("cannot load %s; dmesg may say why (%s)", name, output);
}

static int modprobe(const char *const argv[], const char *const *wanted, bool record)
{
	char *before = read_text("/proc/modules"), *output;
	int status;

	if (!before)
		return fail_errno("cannot read /proc/modules");
	status = program_run(argv, &output);
	/* Ctrl-C ends modprobe too. */
	if (status > 0 && !check_interrupt())
		explain_modprobe(wanted, output);
	if (record && record_dependencies(before, wanted))
		status = -1;
	free(output);
	free(before);
	return status ? -1 : 0;
}

static int modprobe_one(const char *name, const char *parameter, bool record)
{
	const char *const plain[] = { "modprobe", name, parameter, NULL };
	const char *const unaliased[] = { "modprobe", "-C", "/dev/null", name, parameter, NULL };
	/* The opt-in file makes the stock modules' names mean ours. */
	bool aliased = !strncmp(name, "ib_", strlen("ib_")) && path_exists(STAND_IN);

	return modprobe(aliased ? unaliased : plain, (const char *const []){ name, NULL }, record);
}

/* @parameter may be NULL. */
int module_load_installed(const char *name, const char *parameter)
{
	if (module_is_loaded(name))
		return 0;
	return journal_add(CHANGE_MODULE, "%s", name) ?: modprobe_one(name, parameter, true);
}

/* For a module that stays if others come to use it. */
int module_load_shared(const char *name)
{
	if (module_is_loaded(name))
		return 0;
	return journal_add(CHANGE_DEPENDENCY, "%s", name) ?: modprobe_one(name, NULL, true);
}

/* The same, if the kernel has it. */
int module_load_optional(const char *name)
{
	char *output;
	int status = program_run((const char *const []){ "modprobe", "-n", name, NULL }, &output);

	free(output);
	return status > 0 ? 0 : status ?: module_load_shared(name);
}

static int load_dependencies(int fd)
{
	const char *argv[MAX_MODULES] = { "modprobe", "-a" }, **wanted = argv + 2;
	char depends[INFO_MAX] = "", *rest = depends;
	unsigned int count = 0;

	modfile_info(fd, "depends", depends, sizeof(depends));
	while (rest && count < MAX_MODULES - 3) {
		char *name = strsep(&rest, ",");

		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		if (!*name || module_is_loaded(name))
			continue;
		if (journal_add(CHANGE_DEPENDENCY, "%s", name))
			return -1;
		wanted[count++] = name;
	}
	return count ? modprobe(argv, wanted, true) : 0;
}

static int explain_insert(int fd, const char *path)
{
	char built[INFO_MAX] = "";
	struct utsname system;
	int cause = errno;

	if (cause == EKEYREJECTED || cause == ENOKEY)
		return refused_signature(path);
	uname(&system);
	modfile_info(fd, "vermagic", built, sizeof(built));
	built[strcspn(built, " ")] = '\0';
	if (*built && strcmp(built, system.release))
		return fail("%s was built for kernel %s, but this is %s; run \"make\" again",
			    path, built, system.release);
	return fail("cannot load %s: %s; dmesg may say why", path, strerror(cause));
}

static int insert(const char *path, const char *name, const char *parameter, bool record)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), err = 0;

	if (fd < 0)
		return fail_errno("cannot open %s", path);
	if (record)
		err = load_dependencies(fd) ?: journal_add(CHANGE_MODULE, "%s", name);
	if (!err && syscall(SYS_finit_module, fd, parameter ?: "", 0))
		err = explain_insert(fd, path);
	close(fd);
	return err;
}

/* One of softib's modules: from SOFTIB_MODULE_DIR, else our checkout, else by modprobe. */
int module_load_own(const char *name, const char *parameter)
{
	char dir[PATH_MAX], path[PATH_MAX];

	if (module_is_loaded(name))
		return 0;
	if (!modfile_directory(dir))
		return module_load_installed(name, parameter);
	if (!modfile_find(dir, name, path))
		return fail("%s.ko is not in %s; build it with \"make\"", name, dir);
	return insert(path, name, parameter, true);
}

/* Loads again what "up" displaced, without a record. */
int module_restore(const char *name)
{
	char dir[PATH_MAX], path[PATH_MAX];

	if (module_is_loaded(name))
		return 0;
	if (modfile_directory(dir) && modfile_find(dir, name, path))
		return insert(path, name, NULL, false);
	return modprobe_one(name, NULL, false);
}

/* Prints nothing. Fails with EWOULDBLOCK while the module is in use. */
int module_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) && errno != ENOENT ? -1 : 0;
}
