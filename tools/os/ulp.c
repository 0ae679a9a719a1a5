// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "file.h"
#include "journal.h"
#include "module.h"
#include "report.h"

#define DEVICES		"/sys/class/infiniband"
#define PCI_DEVICES	"/sys/bus/pci/devices"

#define PCI_CLASS_INFINIBAND		0x0207
#define PCI_CLASS_OMNI_PATH		0x0208
#define PCI_CLASS_NETWORK_OTHER		0x0280
#define PCI_CLASS_SERIAL_INFINIBAND	0x0c06
#define PCI_VENDOR_MELLANOX		0x15b3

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

static unsigned long pci_number(const char *function, const char *attribute)
{
	char *text = read_text(PCI_DEVICES "/%s/%s", function, attribute);
	unsigned long number = text ? strtoul(text, NULL, 0) : 0;

	free(text);
	return number;
}

/* A ConnectX-3, whose ports may be of either kind, says only that it is a network controller. */
static bool is_adapter(const char *function)
{
	unsigned long class = pci_number(function, "class") >> CHAR_BIT;

	if (class == PCI_CLASS_NETWORK_OTHER)
		return pci_number(function, "vendor") == PCI_VENDOR_MELLANOX;
	return class == PCI_CLASS_INFINIBAND || class == PCI_CLASS_SERIAL_INFINIBAND ||
	       class == PCI_CLASS_OMNI_PATH;
}

static bool is_probed_adapter(const char *function)
{
	return is_adapter(function) && path_exists(PCI_DEVICES "/%s/infiniband", function);
}

static bool is_ours(const char *folder, const char *device)
{
	char path[PATH_MAX], target[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, device);
	return realpath(path, target) &&
	       (strstr(target, "/softib_hca.") || strstr(target, "/softib_connectx."));
}

/* Looks in a folder of sysfs for somebody else's device that @matches. */
static bool find_other(const char *folder, bool (*matches)(const char *device),
		       char name[NAME_MAX + 1])
{
	DIR *dir = opendir(folder);
	struct dirent *entry;

	do {
		entry = next_entry(dir);
	} while (entry && (!matches(entry->d_name) || is_ours(folder, entry->d_name)));
	if (entry)
		strcpy(name, entry->d_name);
	if (dir)
		closedir(dir);
	return entry;
}

/* PCI also shows an adapter whose driver has not probed, or that is in another namespace. */
static bool find_real_adapter(char name[NAME_MAX + 1])
{
	return find_other(DEVICES, ipoib_serves, name) || find_other(PCI_DEVICES, is_adapter, name);
}

static bool keep_for_other_adapter(const struct protocol *protocol, const char *module)
{
	char name[NAME_MAX + 1];

	if (!find_other(DEVICES, protocol->serves, name))
		return false;
	note("%s already serves %s, so it stays loaded and serves this fabric too", module, name);
	return true;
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

/* Ours would bind the real adapter's ports too. Where the user has loaded them, they stay. */
static int load_beside(const char *adapter)
{
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++) {
		const char *const *modules = protocols[i].modules;
		enum ulp choice = module_is_loaded(modules[ULP_SOFTIB]) ? ULP_SOFTIB : ULP_STOCK;

		note("%s is a real InfiniBand adapter, so the fabric uses %s %s", adapter,
		     choice == ULP_STOCK ? "the stock" : "the loaded", modules[choice]);
		if (load(&protocols[i], choice))
			return -1;
	}
	return 0;
}

int ulp_load(enum ulp choice)
{
	char adapter[NAME_MAX + 1];

	if (choice == ULP_DEFAULT && find_real_adapter(adapter))
		return load_beside(adapter);
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++) {
		if (load(&protocols[i], choice == ULP_DEFAULT ? ULP_SOFTIB : choice))
			return -1;
	}
	return 0;
}

/* A stock module that "up" loaded may be what a real adapter's interfaces now run on. */
bool ulp_serves_real_adapter(const char *module)
{
	char adapter[NAME_MAX + 1];

	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++) {
		if (!strcmp(module, protocols[i].modules[ULP_STOCK]))
			return find_other(DEVICES, ipoib_serves, adapter) ||
			       find_other(PCI_DEVICES, is_probed_adapter, adapter);
	}
	return false;
}

/* Loads again what "up" displaced, unless its counterpart has had to stay. */
int ulp_restore(const char *module)
{
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++) {
		if (!strcmp(module, protocols[i].modules[ULP_SOFTIB]) &&
		    module_is_loaded(protocols[i].modules[ULP_STOCK]))
			return 0;
	}
	return module_restore(module);
}
