// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "file.h"
#include "module.h"
#include "report.h"

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool file_pins(const char *file, const char *module)
{
	if (strstr(module, "_umad"))
		return has_prefix(file, "/dev/infiniband/umad") ||
		       has_prefix(file, "/dev/infiniband/issm");
	return !strcmp(module, "softib") &&
	       (has_prefix(file, "/dev/infiniband/uverbs") || has_prefix(file, "/dev/softib") ||
		has_prefix(file, CONFIGFS_ROOT));
}

static void report_process(const char *pid, const char *module)
{
	char path[PATH_MAX], file[PATH_MAX];
	struct dirent *entry;
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%s/fd", pid);
	fds = opendir(path);
	while ((entry = next_entry(fds))) {
		ssize_t len = readlinkat(dirfd(fds), entry->d_name, file, sizeof(file) - 1);
		char *command;

		file[len > 0 ? len : 0] = '\0';
		if (!file_pins(file, module))
			continue;
		command = read_text("/proc/%s/comm", pid);
		note("  process %s (%s) has %s open", pid, command ?: "?", file);
		free(command);
		break;
	}
	if (fds)
		closedir(fds);
}

static void report_directories(const char *path, const char *kind, unsigned char type)
{
	DIR *dir = opendir(path);
	struct dirent *entry;

	while ((entry = next_entry(dir))) {
		if (entry->d_type == type)
			note("  %s %s uses it", kind, entry->d_name);
	}
	if (dir)
		closedir(dir);
}

/* One line for each process, module and configfs group. */
void report_holders(const char *module)
{
	DIR *processes = opendir("/proc");
	struct dirent *entry;
	char holders[PATH_MAX];

	while ((entry = next_entry(processes))) {
		if (isdigit((unsigned char)entry->d_name[0]))
			report_process(entry->d_name, module);
	}
	if (processes)
		closedir(processes);
	snprintf(holders, sizeof(holders), "/sys/module/%s/holders", module);
	report_directories(holders, "module", DT_LNK);
	if (!strcmp(module, "softib"))
		report_directories(CONFIGFS_ROOT, "configfs group", DT_DIR);
}
