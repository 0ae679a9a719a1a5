// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "file.h"
#include "journal.h"
#include "module.h"
#include "report.h"

#define DEVICES	"/sys/class/infiniband"

struct protocol {
	const char *modules[2];		/* by enum ulp */
	const char *library;		/* what our module needs first */
	bool (*serves)(const char *device);
};

static bool umad_serves(const char *device)
{
	DIR *dir = opendir("/sys/class/infiniband_mad");
	struct dirent *entry;
	bool found = false;

	while (!found && (entry = next_entry(dir))) {
		char *owner = read_text("/sys/class/infiniband_mad/%s/ibdev", entry->d_name);

		found = owner && !strcmp(owner, device);
		free(owner);
	}
	if (dir)
		closedir(dir);
	return found;
}

/* The interface may be in any network namespace, so the port's link layer decides. */
static bool ipoib_serves(const char *device)
{
	bool found = false;
	char *layer;

	for (unsigned int port = 1; !found; port++) {
		layer = read_text(DEVICES "/%s/ports/%u/link_layer", device, port);
		if (!layer)
			break;
		found = !strcmp(layer, "InfiniBand");
		free(layer);
	}
	return found;
}

static const struct protocol protocols[] = {
	{ { "softib_umad", "ib_umad" }, "softib_mad", umad_serves },
	{ { "softib_ipoib", "ib_ipoib" }, NULL, ipoib_serves },
};

/* None of our own devices exists yet, so any that is found is somebody else's. */
static bool keep_for_other_adapter(const struct protocol *protocol, const char *module)
{
	DIR *dir = opendir(DEVICES);
	struct dirent *entry;

	do {
		entry = next_entry(dir);
	} while (entry && !protocol->serves(entry->d_name));
	if (entry)
		note("%s already serves %s, so it stays loaded and serves this fabric too",
		     module, entry->d_name);
	if (dir)
		closedir(dir);
	return entry;
}

static int displace(const char *module, enum ulp choice)
{
	if (journal_add(CHANGE_DISPLACED, "%s", module))
		return -1;
	if (!module_unload(module))
		return 0;
	fail("%s is in use and cannot make way; stop its users, or keep it with \"--ulp %s\"",
	     module, choice == ULP_STOCK ? "softib" : "stock");
	report_holders(module);
	return -1;
}

static int load(const struct protocol *protocol, enum ulp choice)
{
	const char *wanted = protocol->modules[choice], *rival = protocol->modules[!choice];

	if (module_is_loaded(rival)) {
		if (keep_for_other_adapter(protocol, rival))
			return 0;
		if (displace(rival, choice))
			return -1;
	}
	if (choice == ULP_STOCK)
		return module_load_installed(wanted);
	if (protocol->library && module_load_own(protocol->library, NULL))
		return -1;
	return module_load_own(wanted, NULL);
}

int ulp_load(enum ulp choice)
{
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++) {
		if (load(&protocols[i], choice))
			return -1;
	}
	return 0;
}
