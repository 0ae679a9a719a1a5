// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <libkmod.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "file.h"
#include "journal.h"
#include "module.h"
#include "report.h"

#define INFO_MAX	512
#define DKMS_KEY	"/var/lib/dkms/mok.pub"
#define UBUNTU_KEY	"/var/lib/shim-signed/mok/MOK.der"

/* One module that is being loaded, with what it needs. */
struct loading {
	const char *name;
	enum change change;	/* its kind in the journal; CHANGE_COUNT: no record */
	int err;
};

static struct kmod_ctx *kmod;
static struct loading current;

static int open_kmod(void)
{
	if (kmod)
		return 0;
	kmod = kmod_new(NULL, NULL);
	if (!kmod)
		return fail("cannot read the configuration of modules");
	kmod_set_log_priority(kmod, 0);
	return 0;
}

bool module_is_loaded(const char *name)
{
	return path_exists("/sys/module/%s", name);
}

static int explain_missing(const char *name, const char *release)
{
	if (strncmp(name, "softib", strlen("softib")))
		return fail("kernel %s has no module %s.\n"
			    "Use one with InfiniBand; on Ubuntu, install linux-modules-extra-%s.",
			    release, name, release);
	if (!path_exists("/lib/modules/%s/build", release))
		return fail("%s is not built for kernel %s, whose headers are missing.\n"
			    "Install linux-headers-%s.\n"
			    "Then run \"dkms autoinstall\", or \"make\" in a checkout.",
			    name, release, release);
	return fail("%s is not built for kernel %s.\n"
		    "Install softib-dkms, or run \"dkms autoinstall\", or \"make\" in a checkout.",
		    name, release);
}

/* One field of what modinfo(8) shows, or "". */
static void read_info(const struct kmod_module *module, const char *key, char value[INFO_MAX])
{
	struct kmod_list *fields = NULL, *field;

	*value = '\0';
	kmod_module_get_info(module, &fields);
	kmod_list_foreach(field, fields)
		if (!strcmp(kmod_module_info_get_key(field), key))
			snprintf(value, INFO_MAX, "%s", kmod_module_info_get_value(field));
	kmod_module_info_free_list(fields);
}

static int explain(const struct kmod_module *module, int cause)
{
	const char *name = kmod_module_get_name(module), *path = kmod_module_get_path(module);
	struct utsname system;
	char built[INFO_MAX];

	uname(&system);
	if (!path)
		return explain_missing(name, system.release);
	if (cause == EKEYREJECTED || cause == ENOKEY)
		return fail("the kernel refused %s for its signature, as under Secure Boot.\n"
			    "Sign the modules and enrol the key: dkms signs them, and \"mokutil\n"
			    "--import %s\" enrols its key at the next boot.",
			    name, path_exists(UBUNTU_KEY) ? UBUNTU_KEY : DKMS_KEY);
	read_info(module, "vermagic", built);
	built[strcspn(built, " ")] = '\0';
	if (*built && strcmp(built, system.release))
		return fail("%s was built for kernel %s, but this is %s; run \"make\" again",
			    path, built, system.release);
	return fail("cannot load %s: %s; dmesg may say why", path, strerror(cause));
}

/* libkmod calls this before it inserts each module. */
static void record(struct kmod_module *module, bool install, const char *options)
{
	const char *name = kmod_module_get_name(module);

	if (current.change != CHANGE_COUNT)
		current.err |= journal_add(strcmp(name, current.name) ? CHANGE_DEPENDENCY :
					   current.change, "%s", name);
}

/* The stand-in file has "install" commands that would give ours for a stock module. */
static int load_installed(const char *name, const char *parameter, enum change change,
			  bool optional)
{
	unsigned int flags = change == CHANGE_DEPENDENCY ? 0 : KMOD_PROBE_IGNORE_COMMAND;
	struct kmod_module *module;
	int err = 0;

	if (module_is_loaded(name))
		return 0;
	if (open_kmod() || kmod_module_new_from_name(kmod, name, &module))
		return fail("cannot look for module %s", name);
	current = (struct loading){ kmod_module_get_name(module), change };
	if (!optional || kmod_module_get_path(module))
		err = kmod_module_probe_insert_module(module, flags, parameter, NULL, NULL, record);
	err = err ? explain(module, -err) : current.err;
	kmod_module_unref(module);
	return err;
}

int module_load_installed(const char *name)
{
	return load_installed(name, NULL, CHANGE_MODULE, false);
}

/* For a module that stays if others come to use it. */
int module_load_shared(const char *name)
{
	return load_installed(name, NULL, CHANGE_DEPENDENCY, false);
}

/* The same, if the kernel has it. */
int module_load_optional(const char *name)
{
	return load_installed(name, NULL, CHANGE_DEPENDENCY, true);
}

static int load_dependencies(const struct kmod_module *module)
{
	char depends[INFO_MAX], *rest;

	read_info(module, "depends", depends);
	for (char *name = strtok_r(depends, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
		if (module_load_shared(name))
			return -1;
	}
	return 0;
}

/* With the parameters that modprobe.d and the kernel's command line give it, as modprobe would. */
static int insert(struct kmod_module *module, const char *parameter)
{
	char *all;
	int err;

	if (asprintf(&all, "%s %s", kmod_module_get_options(module) ?: "", parameter ?: "") < 0)
		return fail("out of memory");
	err = kmod_module_insert_module(module, 0, all);
	free(all);
	return err ? explain(module, -err) : 0;
}

static int load_file(const char *dir, const char *name, const char *parameter, bool recorded)
{
	struct kmod_module *module;
	char path[PATH_MAX + NAME_MAX];
	int err = 0;

	snprintf(path, sizeof(path), "%s/%s.ko", dir, name);
	if (open_kmod() || kmod_module_new_from_path(kmod, path, &module))
		return fail("%s.ko is not in %s; build it with \"make\"", name, dir);
	if (recorded)
		err = load_dependencies(module) ?: journal_add(CHANGE_MODULE, "%s", name);
	err = err ?: insert(module, parameter);
	kmod_module_unref(module);
	return err;
}

/* The folder of modules that are built but not installed, if those are the ones to use. */
static bool find_build(char dir[PATH_MAX])
{
	const char *chosen = getenv("SOFTIB_MODULE_DIR");
	struct utsname system;
	char program[PATH_MAX];

	if (chosen && *chosen) {
		snprintf(dir, PATH_MAX, "%s", chosen);
		return true;
	}
	if (!realpath("/proc/self/exe", program) || uname(&system))
		return false;
	snprintf(dir, PATH_MAX, "%s/build/%s/modules", dirname(dirname(program)), system.release);
	return path_exists("%s/softib.ko", dir);
}

/* One of softib's modules: from SOFTIB_MODULE_DIR, else our checkout, else as installed. */
int module_load_own(const char *name, const char *parameter)
{
	char dir[PATH_MAX];

	if (module_is_loaded(name))
		return 0;
	if (find_build(dir))
		return load_file(dir, name, parameter, true);
	return load_installed(name, parameter, CHANGE_MODULE, false);
}

/* Loads again what "up" displaced, without a record. */
int module_restore(const char *name)
{
	char dir[PATH_MAX];

	if (!module_is_loaded(name) && find_build(dir) && path_exists("%s/%s.ko", dir, name))
		return load_file(dir, name, NULL, false);
	return load_installed(name, NULL, CHANGE_COUNT, false);
}

/* Prints nothing. Fails with EWOULDBLOCK while the module is in use. */
int module_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) && errno != ENOENT ? -1 : 0;
}
