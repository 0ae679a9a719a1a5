/* SPDX-License-Identifier: GPL-2.0 */
/* Loads and unloads kernel modules. Whatever is loaded goes into the journal. */
#ifndef SOFTIB_OS_MODULE_H
#define SOFTIB_OS_MODULE_H

#include <stdbool.h>

#define CONFIGFS_MOUNT	"/sys/kernel/config"
#define CONFIGFS_ROOT	CONFIGFS_MOUNT "/softib"

bool module_is_loaded(const char *name);
int module_load_own(const char *name, const char *parameter);
int module_load_installed(const char *name);
int module_load_shared(const char *name);
int module_load_optional(const char *name);
int module_restore(const char *name);
int module_unload(const char *name);

/* holders.c: says who keeps a module from being unloaded. */
void report_holders(const char *module);

/* ulp.c: chooses our umad and IPoIB modules or the stock ones, which exclude each other. */
enum ulp {
	ULP_SOFTIB,
	ULP_STOCK,
	ULP_DEFAULT,	/* ours, unless the machine has a real adapter */
};

int ulp_load(enum ulp choice);
int ulp_restore(const char *module);
bool ulp_serves_real_adapter(const char *module);

#endif
